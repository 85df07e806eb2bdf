# Infers a simulator's inputs from measurements of its outputs, through a saved model or a table of runs.
# An input that the measurements also have as a column is a known condition, and the others are calibrated.
#
#   ersatz run calibrate --model runs.safetensors --observed tests.csv --noise 0.05
#   ersatz run calibrate --data runs.csv --target p1:p200 --observed tests.csv
load("ersatz:tables.star", "columns", "complete", "listed", "named_bounds", "overwrite", "read", "stem", "useful")

path = param("observed", "", "the measurements: a row for each, with columns named as the outputs and the conditions")
saved = param("model", "", "the saved model")
runs_path = param("data", "", "or a table of runs, to which a model is then fitted")
target = param("target", "", "its outputs' columns, or a range p1:p200, or a pattern p_*; by default the last")
ignored = param("ignore", "", "its columns to pass over")
noise = param("noise", "", "a measurement's standard deviation, as in 0.05 or lift=0.05,drag=0.002; by default inferred")
prior = named_bounds(param("bounds", "", "the prior, as in k=1:20,mass=normal:5:0.5; by default the model's bounds"))
count = param("draws", 4000, "how many draws")
effort = param("effort", 1.0, "scales the time after which the chains are given up")
seed = param("seed", 0, "another gives other draws")
output = param("output", "", "where to write them; by default the measurements' name with -draws.csv")
chart = param("chart", "", "where to draw them; by default that name with .png")
output = output or stem(path) + "-draws.csv"
chart = chart or output.rsplit(".", 1)[0] + ".png"

def fitted(runs):
    targets = columns(runs, target) or runs.columns[-1:]
    inputs = useful(runs.drop(list(set(targets + columns(runs, ignored)))), runs_path, wanted=list(prior))
    runs = complete(runs.select(inputs, targets), runs_path)
    print("Fitting %s to %d runs, from %s" % (listed(targets), len(runs), ", ".join(inputs)))
    return fit(runs.select(inputs), runs.select(targets), quiet=True)

if not path or bool(saved) == bool(runs_path):
    fail("give the measurements with --observed FILE, and either a model with --model FILE or runs with --data FILE")
observed = read(path)
io.protect({name: "the posterior from " + path.removeprefix("./") for name in [output, chart]}, overwrite)
model = io.read(saved) if saved else fitted(read(runs_path, target))
if not hasattr(model, "gradient"):
    fail("%s holds no model" % saved)
levels = {name.strip(): float(level) for name, _, level in [part.rpartition("=") for part in noise.split(",") if part]}
p = calibrate(model, observed, noise=levels.get("", levels or None), bounds=prior or None, draws=count, effort=effort,
              seed=seed, warn=False)

print("The posterior, with 95%% of it between low and high:\n%s" % p.table)
if not noise:
    print("The noise is about " + ", ".join(["%.2g" % level for level in ravel(p.noise) if isfinite(level)]))
for warning in p.warnings:
    print("Warning: " + warning)
io.write(output, p.draws_table)

shown = [j for j, centre in enumerate(p.table["mean"]) if isfinite(centre)] or range(len(p.inputs))  # not categories
strength = abs(p.correlation)
pairs = sorted([(-strength[j, k], j, k) for k in shown for j in shown if j < k and isfinite(strength[j, k])])[:3]
some = p.draws[::len(p.draws) // 1000]
plot.panels([plot.hist(p.draws[:, j], xlabel=p.inputs[j]) for j in shown[:12]] +
            [plot.scatter(some[:, j], some[:, k], xlabel=p.inputs[j], ylabel=p.inputs[k]) for _, j, k in pairs], out=chart)
print("Wrote %d draws to %s" % (len(p.draws), output))
if not p.converged:
    fail("the chains have not converged; try a larger --effort")
