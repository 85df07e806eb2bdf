# Runs a simulator where a surrogate needs it most, until its error is small enough. It resumes if it is stopped.
# Without --command it does one round by hand: it judges the runs so far, and writes the points to run next.
#
#   ersatz run refine --command ./solver --bounds speed=1:20,mass=0.1:10 --rmse 0.01 --budget 200
#   ersatz run refine --data runs.csv --target lift --rmse 0.01
load("ersatz:simulators.star", "simulator")
load("ersatz:surrogates.star", "data", "runs_of", "saved", "spelt", "surrogate")
load("ersatz:tables.star", "literal", "named_bounds", "named_correlation", "named_texts", "overwrite", "read", "split_failed")

bounds = named_bounds(param("bounds", "", "each input's range, as in speed=1:20,n=integer:1:8,material=category:steel:brass"))
pairs = param("correlation", "", "pairs of inputs, as in speed:mass=0.6, or a file with the matrix")
wanted = param("rmse", "", "the error to reach, in the output's units: 0.01, or lift=0.01,drag=0.001")
target = param("target", "", "the outputs' columns in --data; by default the last")
budget = param("budget", 0, "the most runs of the simulator")
batch = param("batch", 0, "how many points are chosen at once; 0 lets that grow with the runs")
seed = param("seed", 0, "another gives other points")
output = param("output", "", "where to write the runs; by default refined.csv, or next.csv for the points to run by hand")
rmse = {name: float(text) for name, text in named_texts(wanted, "--rmse").items()} if "=" in wanted else float(wanted) if wanted else None

def automatically(f, output):
    path, chart = output.rsplit(".", 1)[0] + ".safetensors", output.rsplit(".", 1)[0] + ".png"
    io.protect({output: "", path: "", chart: ""}, overwrite)
    model = refine(f, rmse=spelt(rmse, f.outputs) if type(rmse) == "dict" else rmse, budget=budget or None, batch=batch or None,
                   correlation=named_correlation(pairs, f.inputs), runs=read(data) if data else None, seed=seed)
    io.write(output, model.runs)
    io.write(path, model)
    plot.panels([plot.line(model.rounds, "runs", name, ylabel="RMSE of " + literal(name), logy=True) for name in model.rounds.columns[1:13]], out=chart)
    print("%sWrote %d runs to %s, and the model to %s" % ("The error is met. " if model.converged else "", len(model.runs), output, path))

def by_hand(model, output):
    errors = dict(zip(model.outputs or ["y"], ravel(model.rmse)))
    targets = spelt(rmse, list(errors)) if type(rmse) == "dict" else {name: rmse or 0 for name in errors}
    if all([errors[name] <= targets[name] for name in targets]):
        print("The estimated error meets the target. A few more runs, at the points below, would confirm it.")
    runs, failed = split_failed(*runs_of(target, bounds)) if data else (None, None)
    count, given = batch or max(6, len(runs or []) * 15 // 100), spelt(bounds, model.inputs)
    points = sample.next(model, count, X=runs, failed=failed, bounds=given or None, seed=seed,
                         correlation=named_correlation(pairs, model.inputs))
    names = model.inputs or ["x%d" % (j + 1) for j in range(len(model.bounds))]
    io.write(output, points if type(points) == "table" else sample.table(points, dict(zip(names, model.bounds)) | given))
    print("Wrote %d points to %s. Run them, add them to the runs, and call this again." % (count, output))

f = simulator(bounds)
if f and saved:
    fail("a saved model has not kept its runs' values; give those with --data")
if f:
    automatically(f, output or "refined.csv")
else:
    io.protect({output or "next.csv": ""}, overwrite)
    model = surrogate(target, bounds)
    by_hand(model if getattr(model, "rmse", None) != None else fail("%s has no error estimate; fit it again" % saved), output or "next.csv")
