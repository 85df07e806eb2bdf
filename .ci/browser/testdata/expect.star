# Writes what a saved model gives at some points, with a row for each.
model, X = io.read(param("model", "", "its file")), array(io.read("points.json"))
expected = {"Values": model(X).reshape(len(X), -1)}
if model.has_intervals:
    p = model.predict(X, noise=False)
    expected["HalfWidths"] = (p.high - p.mean).reshape(len(X), -1)
    expected["Outside"] = p.outside
io.write("expected.json", expected)
