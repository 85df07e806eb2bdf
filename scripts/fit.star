# Fits a surrogate to a table of runs, reports its error and the inputs' importance, and saves it with a report.
#
#   ersatz run fit --data runs.csv --target y
#   ersatz run fit --data runs.csv --target p1:p200
load("ersatz:curves.star", "held_out_curves")
load("ersatz:tables.star", "column", "columns", "complete", "listed", "literal", "named_bounds", "named_correlation",
     "overwrite", "read", "stem", "useful", "with_outputs")

path = param("data", "", "the table: a row per run, and a column per input and output")
target = param("target", "", "the output's column, or several, or a range p1:p200, or a pattern p_*; by default the last")
outputs_path = param("outputs", "", "a second file, with the outputs of the same runs")
chosen = param("inputs", "", "the inputs' columns; by default all the others that are no label of the run")
ignored = param("ignore", "", "columns to pass over")
given = named_bounds(param("bounds", "", "ranges, as in speed=1:20,mass=loguniform:0.1:10,n=integer:1:8"))
pairs = param("correlation", "", "pairs of inputs, as in speed:mass=0.6,speed:load=-0.2, or a file with the matrix")
effort = param("effort", 1.0, "scales the time that networks get")
saved = param("model", "", "where to save the model; by default the data's name with .safetensors")
chart = param("chart", "", "where to draw the held-out runs; by default the data's name with -fit.png")
page = param("report", "", "where to write the report for a browser; by default the model's name with -report.html")
saved = saved or stem(path) + ("-model" if path.lower().endswith(".safetensors") else "") + ".safetensors"
chart = chart or stem(path) + "-fit.png"
page = page or stem(saved) + "-report.html"

runs, outputs = read(path, target), []
if outputs_path:
    runs, outputs = with_outputs(runs, path, outputs_path)
targets = columns(runs, target) or outputs or runs.columns[-1:]
io.protect({saved: "the model of %s from %s" % (listed(targets), path.removeprefix("./")), chart: "", page: ""},
           overwrite)
bounds = {column(runs, name): entry for name, entry in given.items()}
inputs = columns(runs, chosen) or runs.drop(list(set(targets + outputs + columns(runs, ignored)))).columns
inputs = useful(runs.select(inputs), path, wanted=inputs if chosen else list(bounds))
runs = complete(runs.select(inputs, targets), path)

print("%d runs of %s from %s\n" % (len(runs), listed(targets), ", ".join(inputs)))
bounds = {name: entry for name, entry in bounds.items() if name in inputs}
model = fit(runs.select(inputs), runs.select(targets), effort=effort, bounds=bounds or None, quiet=True, warn=False,
            correlation=named_correlation(pairs, inputs))
io.write(saved, model)

def report(name, rmse, r2, noise):
    share = "above 0.999999" if r2 > 0.999999 else "%.6g" % round(r2, 6 if r2 > 0.999 else 3)
    print("%s: RMSE %.2g, R² %s%s" % (name, rmse, share, ", with noise of about %.2g in the runs" % noise if noise else ""))

if model.rank:
    variance = mean(var(runs.select(targets).array(), axis=0))
    rmse, noise = sqrt(mean(model.rmse**2)), sqrt(mean(model.noise**2))
    report("All outputs, fitted through %d of them" % model.rank, rmse, 1 - (rmse**2 + noise**2) / variance if variance else 1, noise)
for k in [argmax(model.rmse)] if model.rank else range(len(targets)):
    report(("The worst, " if model.rank else "") + targets[k], ravel(model.rmse)[k], ravel(model.r2)[k], ravel(model.noise)[k])
for warning in model.warnings:
    print("Warning: " + warning)

if any(ravel(model.r2) > 0) and any(ravel(model.rmse) > 0):
    indices = uq.sobol(model)
    importance = (indices.aggregate if model.rank else indices).table
    shares = [name for name in importance.columns if name not in ["output", "input"]]
    importance = importance.filter(isfinite(importance[shares[0]]))
    print("\nImportance, as a share of the variance: " + ("with dependent inputs, the Shapley effects sum to 1"
          if "shapley" in shares else "alone (first) and with other inputs (total)"))
    print(importance.assign({name: round(maximum(importance[name], 0), 3) for name in shares}).text())
if not model.rank:
    print("\n" + model.leaderboard.text())

charts = held_out_curves(model, runs) if model.held_out_curves else []
for k in [] if charts else argsort(ravel(model.r2))[:12]:  # the worst outputs
    held = model.held_out.filter(output=targets[k]) if len(targets) > 1 else model.held_out
    ends = [min(held["actual"]), max(held["actual"])]
    points = plot.scatter(held, "actual", "predicted", xlabel="held-out " + literal(targets[k]), ylabel="predicted")
    charts.append(plot.overlay([points, plot.line(ends, ends)]))
plot.panels(charts, out=chart)
io.write(page, model)
print("\nSaved the model as %s, and its report as %s" % (saved, page))
