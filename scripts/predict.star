# Adds a saved model's values and their intervals to a table, matching columns by name.
# The table's own cells are written as they were.
#
#   ersatz run predict --model runs.safetensors --data new.csv
load("ersatz:curves.star", "curve")
load("ersatz:tables.star", "columns", "complete", "is_complete", "is_workbook", "lines", "overwrite", "read", "stem", "support")

saved = param("model", "", "the saved model")
path = param("data", "", "the table of points")
output = param("output", "", "where to write it with the predictions; by default its name with -predicted.csv or .xlsx")
target = param("target", "", "only these outputs: names, a range p1:p200 or a pattern p_*")
outputs_path = param("outputs", "", "a second file for the predictions, which then stay out of the table")
chart = param("chart", "", "where to draw the first rows, if there are many outputs; by default beside the table")
level = param("level", 0.95, "the share of new runs that each interval should hold")
output = output or stem(path) + ("-predicted.xlsx" if is_workbook(path) else "-predicted.csv")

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

def with_columns(rows, added):
    """Adds columns, each under the first of its names that is free, or else the last with a number."""
    taken, new = set([name.lower() for name in rows.columns]), {}
    for names, values in added:
        free = [name for name in names if name.lower() not in taken]
        free = free or [name for name in ["%s_%d" % (names[-1], k + 2) for k in range(len(taken))] if name.lower() not in taken]
        taken.add(free[0].lower())
        new[free[0]] = values
    return rows.assign(new)

p = model.predict(good, level) if model.has_intervals else None
if not p:
    print("%s has no intervals; fit it again to get them" % saved)
parts = {"": p.mean, "_low": p.low, "_high": p.high} if p else {"": model(good)}
parts = {suffix: values.reshape(len(good), -1) for suffix, values in parts.items()}
names = model.outputs or ["y%d" % (k + 1) for k in range(parts[""].shape[1])]
positions = {name: k for k, name in enumerate(names)}
names = columns(table(parts[""], names), target) or names
wanted, added = [positions[name] for name in names], []
for name, k in zip(names, wanted):
    for suffix, values in parts.items():
        predicted = full(len(rows), nan)
        predicted[known] = values[:, k]
        added.append(([name + suffix, name + "_predicted" + suffix], predicted))

draws = p and len(names) > 8
chart = chart or output.rsplit(".", 1)[0] + ".png"
io.protect({name: "the predictions for " + path.removeprefix("./") for name in [outputs_path, draws and chart] if name}, overwrite)
if draws:
    titles = [lines(good.filter(arange(len(good)) == i)) if good.lines != None else "row %d" % i for i in range(min(len(good), 6))]
    plot.panels([curve(title, names, *[values[i][wanted] for values in parts.values()]) for i, title in enumerate(titles)], out=chart)
if outputs_path:
    io.write(outputs_path, table({names[0]: values for names, values in added}))
    print("Wrote the predictions to " + outputs_path)
else:
    rows = with_columns(rows, added)

outside = zeros(len(rows)) > 0
for name, (low, high), bound in zip(inputs.columns, model.ranges or [], model.bounds or []):
    low, high = low - (high - low) / 20, high + (high - low) / 20  # runs stop a little short of their bounds
    if bound[0] == "category":
        continue
    low, high = max(low, support(bound)[0]), min(high, support(bound)[1])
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

rows = with_columns(rows, [(["outside_range"], outside)])
io.write(output, rows)
if len(names) <= 8:
    print(rows)
print("Wrote %d rows to %s" % (len(rows), output))
