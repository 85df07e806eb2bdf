# Infers a simulator's inputs from measurements of its outputs, through a saved model or a table of runs.
# An input that the measurements also have as a column is a known condition, and the others are calibrated.
#
#   ersatz run calibrate --model runs.safetensors --observed tests.csv --noise 0.05
#   ersatz run calibrate --data runs.csv --target p1:p200 --observed tests.csv
load("ersatz:surrogates.star", "spelt", "surrogate")
load("ersatz:tables.star", "literal", "named_bounds", "named_correlation", "overwrite", "read", "stem")

path = param("observed", "", "the measurements: a row for each, with columns named as the outputs and the conditions")
target = param("target", "", "the outputs' columns in --data, or a range p1:p200, or a pattern p_*; by default the last")
noise = param("noise", "", "a measurement's standard deviation, as in 0.05 or lift=0.05,drag=0.002; by default inferred")
prior = named_bounds(param("bounds", "", "the prior, as in k=1:20,mass=normal:5:0.5; by default the model's bounds"))
linked = param("correlation", "", "pairs of parameters in the prior, as in k:mass=0.6, or a file with the matrix")
count = param("draws", 4000, "how many draws")
effort = param("effort", 1.0, "scales the time after which the chains are given up")
seed = param("seed", 0, "another gives other draws")
output = param("output", "", "where to write them; by default the measurements' name with -draws.csv")
chart = param("chart", "", "where to draw them; by default that name with .png")
output = output or stem(path) + "-draws.csv"
chart = chart or output.rsplit(".", 1)[0] + ".png"

if not path:
    fail("give the measurements with --observed FILE")
observed = read(path)
io.protect({name: "the posterior from " + path.removeprefix("./") for name in [output, chart]}, overwrite)
model = surrogate(target, prior)
free = [name for name in model.inputs or [] if name.lower() not in [column.lower() for column in observed.columns]]
levels = {name.strip(): float(level) for name, _, level in [part.rpartition("=") for part in noise.split(",") if part]}
p = calibrate(model, observed, noise=levels.get("", levels or None), bounds=spelt(prior, model.inputs) or None,
              correlation=named_correlation(linked, free), draws=count, effort=effort, seed=seed, warn=False)

print("The posterior, with 95%% of it between low and high:\n%s" % p.table.text())
if not noise:
    print("The noise is about " + ", ".join(["%.2g" % level for level in ravel(p.noise) if isfinite(level)]))
for warning in p.warnings:
    print("Warning: " + warning)
io.write(output, p.draws_table)

shown = [j for j, centre in enumerate(p.table["mean"]) if isfinite(centre)] or range(len(p.inputs))  # not categories
strength = abs(p.correlation)
pairs = sorted([(-strength[j, k], j, k) for k in shown for j in shown if j < k and isfinite(strength[j, k])])[:3]
some = p.draws[::len(p.draws) // 1000]
labels = [literal(name) for name in p.inputs]
plot.panels([plot.hist(p.draws[:, j], xlabel=labels[j]) for j in shown[:12]] +
            [plot.scatter(some[:, j], some[:, k], xlabel=labels[j], ylabel=labels[k]) for _, j, k in pairs], out=chart)
print("Wrote %d draws to %s" % (len(p.draws), output))
if not p.converged:
    fail("the chains have not converged; try a larger --effort")
