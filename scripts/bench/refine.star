# refine on functions that it was not tuned on: its true error against its target, and its runs against those with which
# fit reaches the same true error on a Sobol design. The target is a share of the function's standard deviation.
#
#   ersatz run scripts/bench/refine.star

def franke(X):
    x, y = 9 * X[:, 0], 9 * X[:, 1]
    return (0.75 * exp(-((x - 2)**2 + (y - 2)**2) / 4) + 0.75 * exp(-(x + 1)**2 / 49 - (y + 1) / 10) +
            0.5 * exp(-((x - 7)**2 + (y - 3)**2) / 4) - 0.2 * exp(-(x - 4)**2 - (y - 7)**2))

def peaks(X):
    x, y = X[:, 0], X[:, 1]
    return (3 * (1 - x)**2 * exp(-x**2 - (y + 1)**2) - 10 * (x / 5 - x**3 - y**5) * exp(-x**2 - y**2) -
            exp(-(x + 1)**2 - y**2) / 3)

def xiong(X):
    return sin(30 * (X[:, 0] - 0.9)**4) * cos(2 * (X[:, 0] - 0.9)) + (X[:, 0] - 0.9) / 2

def otl_circuit(X):
    first, second, feedback, collector, emitter, gain = X.T
    through = gain * (emitter + 9)
    return ((12 * second / (first + second) + 0.74) * through + 11.35 * feedback + 0.74 * feedback * through / collector) / (through + feedback)

def resonance(X):
    return 1 / sqrt((1 - X[:, 0]**2)**2 + (2 * X[:, 1] * X[:, 0])**2)

local = {
    "Gramacy and Lee": (lambda X: X[:, 0] * exp(-sum(X**2, axis=1)), [(-2, 6)] * 2),
    "Franke": (franke, [(0, 1)] * 2),
    "peaks": (peaks, [(-5, 5)] * 2),
    "Xiong": (xiong, [(0, 1)]),
    "a resonance": (resonance, [(0, 3), (0.08, 0.5)]),
    "Easom": (lambda X: -prod(cos(X), axis=1) * exp(-sum((X - pi)**2, axis=1)), [(-1, 9)] * 2),
    "Genz's continuous": (lambda X: exp(-6 * sum(abs(X - array([0.3, 0.6])), axis=1)), [(0, 1)] * 2),
    "Genz's product peak": (lambda X: prod(1 / (1 / 49 + (X - array([0.3, 0.7, 0.6]))**2), axis=1), [(0, 1)] * 3),
}
smooth = {
    "Ishigami": (lambda X: sin(X[:, 0]) * (1 + 0.1 * X[:, 2]**4) + 7 * sin(X[:, 1])**2, [(-pi, pi)] * 3),
    "Friedman": (lambda X: 10 * sin(pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5)**2 + 10 * X[:, 3] + 5 * X[:, 4], [(0, 1)] * 5),
    "a circuit": (otl_circuit, [(50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300)]),
    "an impedance": (lambda X: sqrt(X[:, 0]**2 + (X[:, 1] * X[:, 2] - 1 / (X[:, 1] * X[:, 3]))**2), [(0, 100), (125, 1759), (0, 1), (1, 11)]),
}
trials, effort = param("trials", 2), 0.2

def sobol_runs(f, bounds, seed, error_of, error, start):
    """The size at which a Sobol design reaches an error, between sizes a factor of 1.5 apart. It counts as at most 5 x start."""
    X = sample.sobol(5 * start, bounds=bounds, seed=seed)
    at = lambda n: error_of(fit(X[:n], f(X[:n]), bounds=bounds, effort=effort, quiet=True, warn=False))
    last, last_error = start, at(start)
    factor = 1.5 if last_error > error else 1 / 1.5
    for _ in range(4):
        n = min(int(last * factor), len(X))
        this = at(n)
        if (this > error) != (last_error > error):
            return last * (n / last)**(log(last_error / error) / log(last_error / this))
        last, last_error = n, this
    return last

def cell(name, seed):
    f, bounds = (local | smooth)[name]
    T = sample.sobol(16384, bounds=bounds, seed=99)
    error_of = lambda model: sqrt(mean((model(T) - f(T))**2))
    target = std(f(T)) * (0.02 if name in local else 0.003)
    model = refine(f, bounds=bounds, rmse=target, budget=400, seed=seed, effort=effort)
    row = {"runs": model.calls, "converged": model.converged, "error / target": error_of(model) / target}
    needed = sobol_runs(f, bounds, seed, error_of, error_of(model), model.calls) if name in local else nan
    return row | {"Sobol's runs": needed, "gain": needed / model.calls}

results = sweep(cell, {"name": list(local | smooth)}, trials=trials)
print(results.markdown())
print("Within twice the target: %d of %d" % (sum(results["error / target"] < 2), len(results)))
gains = results["gain"][isfinite(results["gain"])]
print("Gain over Sobol's design: %.2f as a geometric mean, %.2f as a median" % (geomean(gains), median(gains)))
