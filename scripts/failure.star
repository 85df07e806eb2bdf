# Estimates how likely an output is to pass a limit, from a table of runs or a saved model.
#
#   ersatz run failure --data runs.csv --target stress --above 250 --bounds load=normal:5:0.5,width=1.9:2.1
#   ersatz run failure --model runs.safetensors --below 0
#   ersatz run failure --command ./solver --bounds load=gumbel:5:0.5 --above 250 --budget 80
load("ersatz:simulators.star", "simulator")
load("ersatz:surrogates.star", "fixed_inputs", "outputs_of", "spelt", "surrogate")
load("ersatz:tables.star", "listed", "named_bounds", "named_correlation")

target = param("target", "", "the output, or several of which any may fail; by default the table's last or all the model's")
above = param("above", "", "it fails above this limit; or a limit for each output, as in 250,0.3")
below = param("below", "", "it fails below this limit, likewise")
given = named_bounds(param("bounds", "", "the inputs' distributions, as in load=normal:5:0.5; by default as in the runs"))
pairs = param("correlation", "", "pairs of inputs, as in load:width=0.6, or a file with the matrix")
given_values = param("fixed", "", "inputs that are not random, as in width=2,material=steel")
budget = param("budget", 0, "the most runs of a simulator")
batch = param("batch", 1, "how many of them are chosen at once")
seed = param("seed", 0, "another gives another sample")
sides = [(side, text) for side, text in [("above", above), ("below", below)] if text]
limits = {side: [float(x.strip()) for x in text.split(",")] for side, text in sides}
if not limits:
    fail("give the limit with --above or --below")
model = simulator(given)
if model and not budget:
    fail("give the most runs with --budget")
options = {"budget": budget, "batch": batch} if model else {}
model = model or surrogate(target, given)
outputs, bounds, fixed = outputs_of(model, target), spelt(given, model.inputs), fixed_inputs(model, given_values)
result = uq.failure(model, bounds=bounds or None, output=outputs or None, fixed=fixed, seed=seed,
                    correlation=named_correlation(pairs, model.inputs or list(bounds)), **(limits | options))

event = " or ".join([side + " " + text for side, text in sides])
print("Failure: %s %s" % (listed(outputs or model.outputs or ["the output"]), event))
others = [name for name in model.inputs or [] if name not in bounds and name not in fixed]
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
