# The gap: networks against compressed sensing, on a smooth and a discontinuous function.
#
# After Figures 12 and 18 of Adcock and Dexter. --full runs it at the paper's size.

full = param("full", False, "the paper's size, which takes about an hour on 2 cores")
sizes = param("sizes", list(range(100, 1001, 100)) if full else [125, 250, 500, 1000], "numbers of samples")
trials = param("trials", 20 if full else 5, "draws of each")
epochs = param("epochs", 50000, "the most epochs of training")
layers = param("layers", 5 if full else 2, "the network's depth")
width = param("width", 50 if full else 20, "its width")
io.protect({"gap.png": ""}, param("overwrite", False, "replace a gap.png that is not this script's"))

def problem(f, d, level):
    I, grid = poly.hyperbolic_cross(d, size=3000), quad.sparse_grid(d, level)
    return struct(f=f, d=d, I=I, truth=poly.project(f, I, grid), grid=grid if full else None)

def cell(seeds, function, m):
    f, d, I = function.f, function.d, function.I
    data = [(X, f(X)) for X in [sample.uniform(m, d, seed=seed) for seed in seeds]]
    networks = dnn.train_all(data, layers=layers, width=width, epochs=epochs)
    return [
        [
            {"method": name, "error": quad.error(f, model, function.grid).rel_l2}
            for name, model in [
                ("weighted l1", poly.cs(X, y, I, truth=function.truth)),
                ("unweighted l1", poly.cs(X, y, I, truth=function.truth, weighted=False)),
                ("%dx%d network" % (layers, width), network),
            ]
        ]
        for (X, y), network in zip(data, networks)
    ]

functions = {"smooth, d=8": problem(funcs.exp_cos, 8, 9), "discontinuous, d=2": problem(funcs.halfspace, 2, 15)}
results = sweep(cell, {"function": functions, "m": sizes}, trials, batch=True, out="gap-cells" if full else None)

print("Relative L2 error, median of %d trials" % trials)
print(results.pivot(["function", "m"], "method", "error").text())
plot.line(results, "m", "error", by="method", panels="function", logy=True,
          xlabel="samples", ylabel="relative L2 error", out="gap.png")
