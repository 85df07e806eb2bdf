# Writes points at which to run a simulator: a first design, or the next points for a fitted model.
#
#   ersatz run design --bounds speed=1:20,mass=loguniform:0.1:10 --count 100
#   ersatz run design --model runs.safetensors --data runs.csv --count 20
load("ersatz:tables.star", "named_bounds", "overwrite", "read")

bounds = named_bounds(param("bounds", "", "each input's range, as in speed=1:20,mass=loguniform:0.1:10,load=normal:5:0.5"))
count = param("count", 64, "how many points")
method = param("method", "sobol", "sobol, latin, halton, uniform or chebyshev")
saved = param("model", "", "a fitted model, for the points that should help it most")
path = param("data", "", "the runs that it was fitted to")
seed = param("seed", 0, "another gives other points")
output = param("output", "design.csv", "where to write them")
io.protect({output: ""}, overwrite)

if saved:
    model = io.read(saved)
    runs = read(path, ",".join([name.split("(")[0] for name in model.inputs or []]))
    runs = runs.select(model.inputs or runs.columns)
    names, points = runs.columns, sample.next(model, count, X=runs.filter(all(isfinite(runs.array()), axis=1)), bounds=bounds or None, seed=seed)
elif not bounds:
    fail("give the inputs with --bounds, as in speed=1:20,mass=0.1:10, or a fitted model with --model")
elif method not in ["sobol", "latin", "halton", "uniform", "chebyshev"]:
    fail("--method must be sobol, latin, halton, uniform or chebyshev, got %r" % method)
else:
    names, points = list(bounds), getattr(sample, method)(count, bounds=bounds, seed=seed)

io.write(output, table(points, names))
print("Wrote %d points to %s" % (count, output))
