# Fits a surrogate to a table of runs, reports its error and the inputs' importance, and saves it.
#
#   ersatz run fit --data runs.csv --target y
load("ersatz:tables.star", "column", "columns", "complete", "named_bounds", "overwrite", "read", "stem", "useful")

path = param("data", "", "the table: a row per run, and a column per input and output")
target = param("target", "", "the output's column, or several; by default the last")
chosen = param("inputs", "", "the inputs' columns; by default all the others that are no label of the run")
ignored = param("ignore", "", "columns to pass over")
given = named_bounds(param("bounds", "", "ranges, as in speed=1:20,mass=loguniform:0.1:10,n=integer:1:8"))
effort = param("effort", 1.0, "scales the time that networks get")
saved = param("model", "", "where to save the model; by default the data's name with .safetensors")
chart = param("chart", "", "where to draw the held-out runs; by default the data's name with -fit.png")
saved = saved or stem(path) + ("-model" if path.lower().endswith(".safetensors") else "") + ".safetensors"
chart = chart or stem(path) + "-fit.png"

runs = read(path, target)
targets = columns(runs, target) or runs.columns[-1:]
io.protect({saved: "the model of %s from %s" % (", ".join(targets), path.removeprefix("./")), chart: ""}, overwrite)
bounds = {column(runs, name): entry for name, entry in given.items()}
inputs = columns(runs, chosen) or runs.drop(targets, columns(runs, ignored)).columns
inputs = useful(runs.select(inputs), path, wanted=inputs if chosen else list(bounds))
runs = complete(runs.select(inputs, targets), path)

print("%d runs of %s from %s\n" % (len(runs), ", ".join(targets), ", ".join(inputs)))
bounds = {name: entry for name, entry in bounds.items() if name in inputs}
model = fit(runs.select(inputs), runs.select(targets), effort=effort, bounds=bounds or None, quiet=True, warn=False)
io.write(saved, model)

for name, rmse, r2, noise in zip(targets, ravel(model.rmse), ravel(model.r2), ravel(model.noise)):
    print("%s: RMSE %.2g, R² %s%s" % (name, rmse, "above 0.999999" if r2 > 0.999999 else "%.6g" % round(r2, 6 if r2 > 0.999 else 3),
                                     ", with noise of about %.2g in the runs" % noise if noise else ""))
for warning in model.warnings:
    print("Warning: " + warning)

if any(ravel(model.r2) > 0) and any(ravel(model.rmse) > 0):
    importance = uq.sobol(model).table
    shares = [name for name in importance.columns if name not in ["output", "input"]]
    importance = importance.filter(isfinite(importance[shares[0]]))
    print("\nImportance, as a share of the variance: " + ("with dependent inputs, the Shapley effects sum to 1"
          if "shapley" in shares else "alone (first) and with other inputs (total)"))
    print(importance.assign({name: round(maximum(importance[name], 0), 3) for name in shares}))
print("\n" + str(model.leaderboard))

charts = []
for k in argsort(ravel(model.r2))[:12]:  # the worst outputs
    held = model.held_out.filter(output=targets[k]) if len(targets) > 1 else model.held_out
    ends = [min(held["actual"]), max(held["actual"])]
    points = plot.scatter(held, "actual", "predicted", xlabel="held-out " + targets[k], ylabel="predicted")
    charts.append(plot.overlay([points, plot.line(ends, ends)]))
plot.panels(charts, out=chart)
print("\nSaved the model as " + saved)
