# Writes points at which to run a simulator: a first design, or the next points for a fitted model.
#
#   ersatz run design --bounds speed=1:20,mass=loguniform:0.1:10 --count 100
#   ersatz run design --bounds n=integer:1:8,material=category:steel:brass
#   ersatz run design --bounds wind=weibull:2:8,wave=gumbel:2:0.5 --correlation wind:wave=0.6
#   ersatz run design --model runs.safetensors --count 20
load("ersatz:tables.star", "named_bounds", "named_correlation", "overwrite", "read", "split_failed")

bounds = named_bounds(param("bounds", "", "each input's range, as in speed=1:20,mass=loguniform:0.1:10,load=normal:5:0.5,n=integer:1:8,material=category:steel:brass"))
pairs = param("correlation", "", "pairs of inputs, as in speed:mass=0.6,speed:load=-0.2, or a file with the matrix")
count = param("count", 64, "how many points")
method = param("method", "sobol", "sobol, latin, halton, uniform or chebyshev")
saved = param("model", "", "a fitted model, for the points that should help it most")
path = param("data", "", "the runs so far, with empty outputs where they failed; by default those that it was fitted to")
seed = param("seed", 0, "another gives other points")
output = param("output", "design.csv", "where to write them, as .csv or .xlsx")
io.protect({output: ""}, overwrite)

def next_points(model):
    names, runs, failed = model.inputs, None, None
    if path or not names:
        runs = read(path, ",".join([name.split("(")[0] for name in names or []]))
        names = names or runs.columns
        runs, failed = split_failed(runs, names, model.outputs or [])
    points = sample.next(model, count, X=runs, bounds=bounds or None, seed=seed, failed=failed,
                         correlation=named_correlation(pairs, names))
    if type(points) == "table":
        return table(dict(zip(names, [points[name] for name in points.columns])))
    if bounds and not model.inputs:
        return sample.table(points, dict(zip(names, bounds.values())))
    return sample.table(points, dict(zip(names, model.bounds or [(-1, 1)] * len(names))) | bounds)

if saved:
    points = next_points(io.read(saved))
elif not bounds:
    fail("give the inputs with --bounds, as in speed=1:20,mass=0.1:10, or a fitted model with --model")
elif method not in ["sobol", "latin", "halton", "uniform", "chebyshev"]:
    fail("--method must be sobol, latin, halton, uniform or chebyshev, got %r" % method)
else:
    correlation = named_correlation(pairs, list(bounds))
    points = sample.table(getattr(sample, method)(count, bounds=bounds, seed=seed, correlation=correlation), bounds)

io.write(output, points)
print("Wrote %d points to %s" % (count, output))
