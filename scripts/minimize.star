# Finds the inputs that make an output least, from a table of runs, a saved model or a simulator.
#
#   ersatz run minimize --data runs.csv --target mass --limits stress=:250,frequency=40:
#   ersatz run minimize --model runs.safetensors --target lift --maximize --fixed speed=12
#   ersatz run minimize --command ./solver --bounds a=0:1,b=2:5 --budget 60
load("ersatz:simulators.star", "simulator")
load("ersatz:surrogates.star", "fixed_inputs", "outputs_of", "spelt", "surrogate")
load("ersatz:tables.star", "named_bounds", "named_texts", "overwrite")

target = param("target", "", "the output to make least; by default a table's last column")
maximize = param("maximize", False, "make it greatest")
limits = named_texts(param("limits", "", "ranges for other outputs, with an end left out if it is open: stress=:250"), "--limits")
confidence = param("confidence", 0.95, "the probability with which each limit should hold, in spite of a model's error; 0.5 leaves no margin")
fixed = param("fixed", "", "inputs that are given, as in load=2000,material=steel")
bounds = named_bounds(param("bounds", "", "where to search, as in a=0:1,n=integer:1:8; by default where the runs lie"))
budget = param("budget", 0, "the most runs of a simulator")
batch = param("batch", 1, "how many of them are chosen at once")
seed = param("seed", 0, "another gives another search")
output = param("output", "best.csv", "where to write the best point")
io.protect({output: ""}, overwrite)

def ends(text):
    if text.count(":") != 1:
        fail("each of --limits is name=low:high, name=:high or name=low:, got %r" % text)
    return [float(end) if end.strip() else None for end in text.split(":")]

if limits and not target:
    fail("say with --target which output to make least")
f = simulator(bounds)
if f and not budget:
    fail("give the most runs with --budget")
options = {"budget": budget, "batch": batch} if f else {}
f = f or surrogate(",".join([target] + list(limits)), bounds)
if not options and limits and confidence != 0.5 and f.has_intervals:
    options["confidence"] = confidence
limits = {name: ends(text) for name, text in spelt(limits, f.outputs).items()}
best = minimize(f, bounds=spelt(bounds, f.inputs) or None, output=(outputs_of(f, target) or [None])[0],
                maximize=maximize, limits=limits, fixed=fixed_inputs(f, fixed), seed=seed, **options)
if not best.feasible:
    fail("no point meets the limits" + (" with a confidence of %g" % confidence if "confidence" in options else ""))

row = table([best.point | dict(zip(f.outputs or ["y"], ravel(f(best.x)).tolist()))])
print(row)
if best.std != None:
    print("\nThe model puts the optimum's value between %.6g and %.6g. Run the simulator there to confirm it." % (best.low, best.high))
io.write(output, row)
print("Wrote the best point to " + output)
