# Beyond the paper: its recipe and compressed sensing beside poly.fit and dnn.fit, from the same samples.
load("ersatz:paper/common.star", "error", "full", "log_sin", "networks", "problem", "size", "tiny")

draws = param("draws", size(1, 5), "of each function's samples")
effort, recipe = 0.01 if tiny else 1, networks([(5, 50)], 50000)["5x50"]
functions = {
    "log_sin": (log_sin(1), 750),
    "exp_cos": (problem(funcs.exp_cos, 8), 1000),
    "rational": (problem(funcs.rational, 8), 750),
    "halfspace, d=4": (problem(funcs.halfspace, 4), 750),
    "halfspace, d=8": (problem(funcs.halfspace, 8), 750),
}

def cell(seed, function):
    p, m = function
    X = sample.uniform(20 if tiny else m, p.d, seed=seed)
    return [{"method": name, "error": max(error(p, model), 1e-16)} for name, model in {
        "paper's 5x50": dnn.train(X, p.f(X), **recipe),
        "weighted l1": poly.cs(X, p.f(X), p.I, truth=p.truth),
        "poly.fit": poly.fit(X, p.f(X)),
        "dnn.fit": dnn.fit(X, p.f(X), effort=effort),
    }.items()]

results = sweep(cell, {"function": functions}, draws, out="closing-cells" if full else None)
print("Relative L2 error, median of %d draws" % draws)
print(results.pivot("function", "method", "error").text())
plot.box(results, "function", "error", by="method", logy=True, size=(9, 4), out="closing_the_gap.png")
