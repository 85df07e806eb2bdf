# The flags that name a saved model or a table of runs, for the scripts that decide with one; it does nothing itself.
load("ersatz:tables.star", "column", "columns", "complete", "listed", "named_texts", "read", "useful")

saved = param("model", "", "a saved model")
data = param("data", "", "a table of runs: a row for each, and a column per input and output")
_chosen = param("inputs", "", "its inputs' columns; by default all the others that are no label of the run")
_ignored = param("ignore", "", "its columns to pass over")

def spelt(entries, names):
    """A dict by name, with its keys as a list of names spells them."""
    known = table({name: [0] for name in names or []})
    return {column(known, name) if names else name: entry for name, entry in entries.items()}

def outputs_of(model, target):
    """The names among the outputs of a model or a simulator that a flag lists."""
    if target and not model.outputs:
        fail("the outputs have no names, so %r cannot be one" % target)
    return columns(table({name: [0] for name in model.outputs}), target) if target else []

def fixed_inputs(model, text):
    """The dict that fixed= takes, from "load=5,metal=tin"."""
    categories = [name for name, bound in zip(model.inputs or [], model.bounds or []) if bound[0] == "category"]
    texts = spelt(named_texts(text, "--fixed"), model.inputs)
    return {name: text if name in categories else float(text) for name, text in texts.items()}

def runs_of(target, bounds):
    """The table of --data, and the names of its inputs and outputs. target lists the latter, by default the last."""
    runs = read(data, target)
    outputs = list(set(columns(runs, target))) or runs.columns[-1:]
    inputs = columns(runs, _chosen) or runs.drop(list(set(outputs + columns(runs, _ignored)))).columns
    return runs, useful(runs.select(inputs), data, wanted=inputs if _chosen else list(spelt(bounds, runs.columns))), outputs

def surrogate(target, bounds):
    """The model of --model, or one that is fitted to --data. Of the bounds, the fit takes the categories."""
    if bool(saved) == bool(data):
        fail("give either the runs with --data FILE or a model with --model FILE")
    if saved:
        model = io.read(saved)
        return model if hasattr(model, "gradient") else fail("%s holds no model" % saved)
    runs, inputs, outputs = runs_of(target, bounds)
    runs = complete(runs.select(inputs, outputs), data)
    kinds = {name: entry for name, entry in spelt(bounds, inputs).items() if entry[0] == "category"}
    print("Fitting %s to %d runs, from %s" % (listed(outputs), len(runs), listed(inputs)))
    model = fit(runs.select(inputs), runs.select(outputs), bounds=kinds or None, quiet=True)
    errors = ["%.2g" % rmse for rmse in ravel(model.rmse)]
    print("RMSE %s\n" % (", ".join(errors) if len(errors) <= 8 else "up to %.2g" % max(model.rmse)))
    return model
