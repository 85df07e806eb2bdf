# Fits a surrogate to a table of runs, reports its error and the inputs' importance, and saves it.
#
#   ersatz run fit --data runs.csv --target y
load("ersatz:tables.star", "column", "columns", "complete", "named_bounds", "overwrite", "read", "stem")

path = param("data", "", "the table: a row per run, and a column per input and output")
target = param("target", "", "the output's column, or several; by default the last")
chosen = param("inputs", "", "the inputs' columns; by default all the others")
ignored = param("ignore", "", "columns to pass over")
given = named_bounds(param("bounds", "", "ranges, as in speed=1:20,mass=loguniform:0.1:10,load=normal:5:0.5"))
effort = param("effort", 1.0, "scales the time that networks get")
saved = param("model", "", "where to save the model; by default the data's name with .safetensors")
chart = param("chart", "", "where to draw the held-out runs; by default the data's name with -fit.png")
saved = saved or stem(path) + ("-model" if path.lower().endswith(".safetensors") else "") + ".safetensors"
chart = chart or stem(path) + "-fit.png"

runs = read(path, target)
targets = columns(runs, target) or runs.columns[-1:]
inputs = columns(runs, chosen) or runs.drop(targets, columns(runs, ignored)).columns
io.protect({saved: "the model of %s from %s" % (", ".join(targets), path.removeprefix("./")), chart: ""}, overwrite)
runs = complete(runs.select(inputs, targets), path)
for name in inputs + targets:
    if min(runs[name]) == max(runs[name]):
        print("%s: column %r is %g on every line%s" % (path, name, runs[name][0], "" if name in targets else ", so it is left out"))
inputs = [name for name in inputs if min(runs[name]) < max(runs[name])]
if not inputs:
    fail("%s has no input that varies" % path)

print("%d runs of %s from %s\n" % (len(runs), ", ".join(targets), ", ".join(inputs)))
model = fit(runs.select(inputs), runs.select(targets), effort=effort, bounds={column(runs, name): b for name, b in given.items() if column(runs, name) in inputs})
io.write(saved, model)

for name, estimate, noise in zip(targets, model.error_estimates, ravel(model.noise)):
    print("\nEstimated relative error of %s: %.1e%s" % (name, estimate, ", with noise of about %.2g in the runs" % noise if noise else ""))
if not model.learnt:
    print("Nothing was learnt: no model predicts held-out runs better than their mean.")
varying = [k for k, name in enumerate(targets) if min(runs[name]) < max(runs[name]) and model.error_estimates[k] > 0]
if varying and (model.learnt or len(targets) > 1):
    print("\nImportance, as a share of the variance: alone (first) and with other inputs (total)")
    importance = uq.sobol(model).table
    importance = importance.filter(isfinite(importance["total"]))
    print(importance.assign(first=round(maximum(importance["first"], 0), 4), total=round(importance["total"], 4))
          .select([name for name in importance.columns if name != "error"]))

charts = []
for k in argsort(-model.error_estimates)[:12]:  # the worst outputs
    name = targets[k]
    held = model.held_out.filter(output=name) if len(targets) > 1 else model.held_out
    ends = [min(held["actual"]), max(held["actual"])]
    charts.append(plot.overlay([plot.scatter(held, "actual", "predicted", xlabel="held-out " + name, ylabel="predicted"), plot.line(ends, ends)]))
plot.panels(charts, out=chart)
print("\nSaved the model as " + saved)
