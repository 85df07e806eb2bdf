# Adds a saved model's values and their intervals to a table, matching columns by name.
# The table's own cells are written as they were.
#
#   ersatz run predict --model runs.safetensors --data new.csv
load("ersatz:tables.star", "complete", "is_complete", "lines", "overwrite", "read", "stem")

saved = param("model", "", "the saved model")
path = param("data", "", "the table of points")
output = param("output", "", "where to write it with the predictions; by default its name with -predicted.csv")
level = param("level", 0.95, "the share of new runs that each interval should hold")
output = output or stem(path) + "-predicted.csv"

if not saved:
    fail("give the model with --model FILE")
model = io.read(saved)
if not hasattr(model, "gradient"):
    fail("%s holds no model" % saved)
rows = read(path, ",".join([name.split("(")[0] for name in model.inputs or []]))
io.protect({output: "the predictions for " + path.removeprefix("./")}, overwrite)
inputs = rows.select(model.inputs or rows.columns)
good = complete(inputs, path, "gets no prediction")
known = is_complete(inputs)

def with_column(rows, names, values):
    """Adds a column under the first of the names that is free, or else the last with a number."""
    taken = set([name.lower() for name in rows.columns])
    numbered = ["%s_%d" % (names[-1], k + 2) for k in range(len(taken))]
    return rows.assign({[name for name in names + numbered if name.lower() not in taken][0]: values})

p = model.predict(good, level) if model.has_intervals else None
if not p:
    print("%s has no intervals; fit it again to get them" % saved)
parts = {"": p.mean, "_low": p.low, "_high": p.high} if p else {"": model(good)}
for k, name in enumerate(model.outputs or ["y%d" % (k + 1) for k in range(parts[""].size // len(good))]):
    for suffix, values in parts.items():
        predicted = full(len(rows), nan)
        predicted[known] = values.reshape(len(good), -1)[:, k]
        rows = with_column(rows, [name + suffix, name + "_predicted" + suffix], predicted)

outside = zeros(len(rows)) > 0
for name, (low, high), bound in zip(inputs.columns, model.ranges or [], model.bounds or []):
    low, high = low - (high - low) / 20, high + (high - low) / 20  # runs stop a little short of their bounds
    if bound[0] == "category":
        continue
    if bound[0] not in ["normal", "lognormal"]:
        low, high = max(low, bound[-2]), min(high, bound[-1])
    beyond = (inputs[name] < low) | (inputs[name] > high)
    if any(beyond):
        place = lines(inputs.filter(beyond))
        print("%s: %r is outside the fitted range %.4g to %.4g on %s" % (path, name, low, high, place))
    outside = outside | beyond
if p:
    unlike = p.outside & ~outside[known]
    if any(unlike):
        print("%s: the runs do not support the inputs on %s" % (path, lines(good.filter(unlike))))
    outside[known] = outside[known] | p.outside

rows = with_column(rows, ["outside_range"], outside)
io.write(output, rows)
print(rows)
print("Wrote %d rows to %s" % (len(rows), output))
