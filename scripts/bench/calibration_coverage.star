# How often calibrate's 90% intervals hold the true parameters, over simulated experiments.
#
# Each draws parameters from the prior, runs the simulator, and adds noise. A surrogate is fitted anew, on another
# design, after every few. The last column is what the same experiments give if its error is not counted.
trials = param("trials", 100, "experiments for each row")
chosen = param("set", "held-out", "held-out, or tuning: the problems on which calibrate was developed")
only = param("only", "", "only the rows whose names have this text")
ablated = param("ablated", True, "fill the last column")
t = linspace(0, 1, 24)

def decay(X, t):
    return (2 + X[:, 0:1]) * exp(-(3 + 2 * X[:, 1:2]) * t) + 0.3 * sin(3 * X[:, 2:3] + X[:, 0:1]) * t + 0.6 * X[:, 2:3]

def pulse(X, t):
    return (2 + X[:, 0:1]) * exp(-((t - 0.5 - 0.2 * X[:, 1:2]) / 0.25)**2)

def growth(X, t):
    return (3 + X[:, 0:1]) / (1 + exp(-(8 + 3 * X[:, 1:2]) * (t - 0.5 - 0.2 * X[:, 2:3])))

def resonance(X, t):
    ratio = (0.3 + 1.4 * t) / (1 + 0.2 * X[:, 0:1])
    return 1 / sqrt((1 - ratio**2)**2 + ((0.6 + 0.15 * X[:, 1:2]) * ratio)**2)

problems = {"tuning": [(decay, 3), (pulse, 2)], "held-out": [(growth, 3), (resonance, 2)]}[chosen]

# What is measured; the times; the repeats; the noise; whether that is given; the surrogate's runs for each input.
cases = [
    ("a curve, exact function", t, 1, 0.05, True, 0),
    ("a curve, exact function, noise inferred", t, 1, 0.05, False, 0),
    ("3 outputs 4 times, exact function, noise inferred", t[4::7], 4, 0.05, False, 0),
    ("a curve, coarse process", t[::2], 1, 0.003, True, 7),
    ("3 outputs 4 times, coarse process", t[4::7], 4, 0.003, True, 6),
    ("12 conditions, coarse process", t[::2], 1, 0.003, True, 12),
    ("12 conditions, coarse process, noise inferred", t[::2], 1, 0.01, False, 12),
    ("a curve, coarse fit", t[::2], 1, 0.003, True, 7),
]

def surrogate(f, d, name, times, runs, seed):
    if "conditions" in name:
        X = sample.latin(runs * (d + 1), bounds=[(-1, 1)] * d + [(0, 1)], seed=seed)
        return kernel.gp(X, f(X, X[:, d:])[:, 0])
    X = sample.latin(runs * d, d, seed=seed)
    return fit(X, f(X, times), families=["poly", "gp"], quiet=True, warn=False) if "fit" in name else kernel.gp(X, f(X, times))

def coverage(name, times, repeats, noise, is_given, runs):
    held, converged = {True: [], False: []}, 0
    for trial in range(trials):
        f, d = problems[trial // 5 % 2]
        if trial % 5 == 0:
            model = surrogate(f, d, name, times, runs, trial) if runs else lambda X: f(X, times)
        truth = sample.uniform(1, d, seed=1000 + trial)
        observed = f(truth, times) + noise * sample.normal(repeats, len(times), seed=2000 + trial)
        bounds = {"p%d" % j: (-1, 1) for j in range(d)}
        if "conditions" in name:
            observed, bounds = table({"t": times, "y": observed[0]}), bounds | {"t": (0, 1)}
        for counted in [True, False] if runs and ablated else [True]:
            p = calibrate(model, observed, noise=noise if is_given else None, bounds=bounds, draws=1000,
                          effort=1 if counted else 0.01, model_error=counted, seed=trial, warn=False)
            low, high = p.interval(0.9)
            held[counted] += list((low <= truth[0]) & (truth[0] <= high))
            converged += int(counted and p.converged)
    shares = ["%.1f%%" % (100 * mean(array(held[counted]))) if held[counted] else "" for counted in [True, False]]
    print("| %s | %d | %d | %s | %s |" % (name, converged, len(held[True]), shares[0], shares[1]))

print("| Measured | Converged, of %d | Intervals | Coverage | Without the model's error |\n|---|---|---|---|---|" % trials)
for case in cases:
    if only in case[0] + ".":
        coverage(*case)
