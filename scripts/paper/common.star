# What the scripts of the papers share; it draws nothing itself.

full = param("full", False, "the paper's size, which is for a GPU or a cluster")
tiny = param("tiny", False, "a size that only shows that the script runs")
io.protect(overwrite=param("overwrite", False, "replace charts that this script did not draw, or that have changed"))

def size(default, paper):
    """A number or a list, for the default size or the paper's. A tiny run cuts it down."""
    if tiny:
        return default[:2] if type(default) == "list" else min(default, 8)
    return paper if full else default

trials = param("trials", 1 if tiny else size(3, 20), "draws at each setting")
sizes = param("sizes", [20, 30] if tiny else size([125, 250, 500, 750], list(range(50, 1001, 50))), "numbers of samples")
terms = 30 if tiny else 3000

def problem(f, d):
    """A function, with the paper's index set and test grid, and its true coefficients.

    The grid gives those badly if the function is rough, and equation 11's eta is then far too large. The true ones
    have the least error, which tells whether Sobol points have done better.
    """
    grid, I = quad.sparse_grid(d, 2 if tiny else {1: 16, 2: 15, 4: 12, 8: 9}[d]), poly.hyperbolic_cross(d, size=terms)
    candidates = [poly.project(f, I, rule) for rule in [grid, quad.sobol(d, 64 if tiny else 2**22)]]
    T = sample.sobol(16384, d, seed=0)
    truth = min(candidates, key=lambda c: norm(poly.polynomial(c, I)(T) - f(T)))
    return struct(f=f, d=d, I=I, truth=truth, grid=grid if full else None)

def log_sin(k):
    return problem(lambda X: funcs.log_sin(X, k), 1)

def error(p, model):
    if tiny:
        T = sample.sobol(64, p.d, seed=0)
        return norm(model(T) - p.f(T)) / norm(p.f(T))
    return quad.error(p.f, model, p.grid, d=p.d).rel_l2

def networks(shapes, epochs=20000, **options):
    """Methods that train networks, labelled LxN. The paper's size has the recipe's epochs."""
    epochs = size(epochs, None)
    return {"%dx%d" % s: dict(layers=s[0], width=s[1], epochs=epochs, **options) for s in shapes}

sensing = {"weighted l1": {"weighted": True}, "unweighted l1": {"weighted": False}}

def models(seeds, p, method, m, noise=0):
    """A model for each seed: by compressed sensing with the eta of equation 11, or networks trained together."""
    points = [sample.uniform(m, p.d, seed=seed) for seed in seeds]
    data = [(X, p.f(X) + noise * sample.normal(m, seed=seed)) for X, seed in zip(points, seeds)]
    if "weighted" in method:
        return [poly.cs(X, y, p.I, truth=p.truth, **method) for X, y in data]
    options = dict(method)
    batches = options.pop("batches", 1)
    return dnn.train_all(data, batch=(m + batches - 1) // batches, **options)

def cell(seeds, function, method, m, noise):
    return [
        dict({"error": error(function, g)}, **({} if "weighted" in method else {"seconds": g.time, "largest weight": g.max_weight}))
        for g in models(seeds, function, method, m, noise)
    ]

def study(name, functions, methods, sizes=sizes, noise=[0]):
    """Runs every method on every function, and prints the errors. A full run is stored as it goes."""
    params = {"function": functions, "method": methods, "m": sizes, "noise": noise}
    results = sweep(cell, params, trials, batch=True, out=name + "-cells" if full else None)
    print("Relative L2 error, mean of %d trials" % trials)
    print(results.pivot(["function", "noise", "method"] if len(noise) > 1 else ["function", "method"], "m", "error", stat="mean").text())
    return results

def curves(results, y="error", **options):
    """The mean of a column against the number of samples, for each method."""
    known = results.filter(~isnan(results[y]))
    return plot.line(known, "m", y, by="method", stat="mean", band=False, logy=y == "error", xlabel="samples", **options)

def coefficients(p):
    """Charts of a function's Legendre coefficients, in their order and by size."""
    sizes = maximum(abs(p.truth), 1e-20)
    return [plot.line(c, logy=True, xlabel=order, ylabel="|coefficient|")
            for c, order in [(sizes, "term, in lexicographic order"), (sort(sizes)[::-1], "term, by size")]]

def ratios(name, f):
    """Error, largest weight and time for each ratio of depth to width."""
    shapes = [(L, int(L / beta)) for beta in [0.5, 0.2, 0.1, 0.05, 0.025] for L in [1, 2, 3, 5, 10, 20]]
    shapes = size([(2, 4), (10, 20), (5, 25), (2, 20), (3, 30), (1, 40), (2, 80)], shapes)
    results = study(name, {name: problem(f, 8)}, networks(shapes, 15000))
    if full:
        results = results.assign(ratio=["L/N = %g" % (int(s.split("x")[0]) / int(s.split("x")[1])) for s in results["method"]])
        for y in ["error", "largest weight", "seconds"]:
            curves(results, y, panels="ratio", out="%s-%s.png" % (name, y.split(" ")[-1]))
    else:
        plot.panels([curves(results, y) for y in ["error", "largest weight", "seconds"]], out=name + ".png")

def compare(name, p, shapes, option, values, epochs=20000):
    """The error for each value of one option of training, with a panel for each shape of network."""
    methods = {"%s %s" % (shape, value): m for value in values for shape, m in networks(shapes, epochs, **{option: value}).items()}
    results = study(name, {name: p}, methods)
    shape, value = zip(*[label.split(" ") for label in results["method"]])
    curves(results.assign(shape=shape, method=["%s: %s" % (option, v) for v in value]), panels="shape", out=name + ".png")
