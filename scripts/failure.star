# Estimates how likely an output is to pass a limit, from a table of runs or a saved model.
#
#   ersatz run failure --data runs.csv --target stress --above 250 --bounds load=normal:5:0.5,width=1.9:2.1
#   ersatz run failure --model runs.safetensors --below 0
load("ersatz:tables.star", "column", "columns", "complete", "listed", "named_bounds", "read", "useful")

path = param("data", "", "the table: a row per run, and a column per input and output")
saved = param("model", "", "a saved model, in place of the table")
target = param("target", "", "the output, or several of which any may fail; by default the table's last or all the model's")
above = param("above", "", "it fails above this limit; or a limit for each output, as in 250,0.3")
below = param("below", "", "it fails below this limit, likewise")
given = named_bounds(param("bounds", "", "the inputs' distributions, as in load=normal:5:0.5; by default as in the runs"))
chosen = param("inputs", "", "the inputs' columns; by default all the others that are no label of the run")
ignored = param("ignore", "", "columns to pass over")
seed = param("seed", 0, "another gives another sample")
sides = [(side, text) for side, text in [("above", above), ("below", below)] if text]
limits = {side: [float(x.strip()) for x in text.split(",")] for side, text in sides}
if not limits:
    fail("give the limit with --above or --below")
if bool(path) == bool(saved):
    fail("give either the runs with --data FILE or a model with --model FILE")

def fitted():
    runs = read(path, target)
    targets = columns(runs, target) or runs.columns[-1:]
    bounds = {column(runs, name): entry for name, entry in given.items()}
    inputs = columns(runs, chosen) or runs.drop(list(set(targets + columns(runs, ignored)))).columns
    inputs = useful(runs.select(inputs), path, wanted=inputs if chosen else list(bounds))
    runs = complete(runs.select(inputs, targets), path)
    categories = {name: entry for name, entry in bounds.items() if entry[0] == "category" and name in inputs}
    model = fit(runs.select(inputs), runs.select(targets), bounds=categories or None, quiet=True)
    print("%d runs of %s from %s: RMSE %.2g\n" % (len(runs), listed(targets), listed(inputs), max(ravel(model.rmse))))
    return model

model = io.read(saved) if saved else fitted()
if not hasattr(model, "gradient"):
    fail("%s holds no model" % saved)

def blank(names):
    return table({name: [0] for name in names})

outputs = columns(blank(model.outputs), target) if model.outputs else []
bounds = {column(blank(model.inputs), name): entry for name, entry in given.items()} if model.inputs else given
if target and not outputs:
    fail("the outputs of %s have no names, so leave --target out" % saved)
result = uq.failure(model, bounds=bounds or None, output=outputs or None, seed=seed, **limits)

event = " or ".join([side + " " + text for side, text in sides])
print("Failure: %s %s" % (listed(outputs or model.outputs or ["the output"]), event))
others = [name for name in model.inputs or [] if name not in bounds]
if others:
    source = "the runs' own distribution" if result.distribution == "runs" else "the model's bounds"
    print("Not in --bounds, and so taken from %s: %s" % (source, listed(others)))
if result.probability == 0:
    print("No failure was found. The probability is below %.2g" % result.high)
else:
    print("Probability %.3g, with 95%% between %.3g and %.3g; reliability index %.2f" %
          (result.probability, result.low, result.high, result.beta))
if result.regions:
    print("\nThe likeliest failure in each region:\n" + str(result.regions))
