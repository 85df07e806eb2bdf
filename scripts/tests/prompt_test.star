# What makes tables and models easy to look at and to try.

def cells(t, column):
    return [line.split()[column] for line in str(t).split("\n")[1:]]

def test_describe():
    t = table({"x": [1, 2, nan, 9, 2], "metal": ["tin", "zinc", "", "zinc", "lead"]})
    x, metal = t.describe()
    assert.eq([x[name] for name in ["column", "count", "missing", "distinct"]], ["x", 4, 1, 3])
    assert.close([x[name] for name in ["mean", "std", "min", "q25", "median", "q75", "max"]],
                 [3.5, sqrt(41 / 3), 1, 1.75, 2, 3.75, 9])
    assert.eq([metal[name] for name in ["count", "missing", "distinct", "commonest"]], [4, 1, 3, "zinc"])
    assert.eq(t.head(0).describe()["count"], [0, 0])

def test_a_column_keeps_one_format():
    t = table({"a": [0.5, 12, 0.125], "b": [1e-5, 1, 300], "c": [2500.01, 2500.02, 2500.04], "d": [1.0, 20.0, -0.0]})
    assert.eq(cells(t, 0), ["0.500", "12.000", "0.125"])
    assert.eq(cells(t, 1), ["1.00e-05", "1.00e+00", "3.00e+02"])
    assert.eq(cells(t, 2), ["2500.01", "2500.02", "2500.04"])
    assert.eq(cells(t, 3), ["1", "20", "0"])
    io.write("mixed.csv", "id,x\n007,1\n12,2.5\n")
    assert.eq([cells(io.read("mixed.csv"), j) for j in range(2)], [["007", "12"], ["1.0", "2.5"]])

def test_a_large_table_fits_a_screen():
    t = table(arange(31 * 500).reshape(31, 500) / 7)
    lines = str(t).split("\n")
    assert.lt(len(lines), 25)
    assert.lt(max([len(line) for line in lines]), 121)
    assert.eq([lines[0].split()[0], lines[0].split()[-1], lines[-1]], ["x1", "x500", "(31 rows, 500 columns)"])
    assert.eq([len(line.split()) for line in t.text().split("\n")], [500] * 32)

def test_a_model_takes_names():
    X = sample.uniform(12, 3, seed=1)
    model = poly.lstsq(table(X, ["load", "X", "wing span"]), X @ [1, 2, 3], poly.total_degree(3, 1))
    assert.close(model(load=1, X=2, **{"wing span": 3}), 14)
    assert.close(model({"Wing Span": 3, "load": 1, "X": 2, "note": "passed over"}), 14)
    assert.close(model({"load": [0, 1], "X": 0, "wing span": 1}), [3, 4])
    assert.close(model.gradient({"load": 0, "X": 0, "wing span": 1}), [1, 2, 3])
    assert.close(model.predict(load=1, X=0, level=0.5, **{"wing span": 0}).high, 1)
    assert.close(poly.lstsq(X, X[:, 1], poly.total_degree(3, 1))(x1=0, x2=5, x3=0), 5)
    assert.fails(lambda: model(laod=1, X=2), "did you mean load")
    assert.fails(lambda: model(load=1, X=2), '"wing span" has no value')
    assert.fails(lambda: model(), "a keyword for each input")

def test_reserved_words_as_keywords():
    assert.eq(dict(load=1, lambda=lambda x, y=2: x, yield=3 == 3).keys(), ["load", "lambda", "yield"])
