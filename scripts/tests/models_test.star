# What every kind of model can do.
load("models.star", "every_model", "points")

def test_gradients_agree_with_differences():
    for name, model in every_model().items():
        h, tolerance = (1e-2, 0.02) if name == "single" else (1e-5, 1e-4)
        for j, step in enumerate(h * eye(2)):
            slopes = model.gradient(points).reshape(len(points), -1, 2)[:, :, j]
            differences = (model(points + step) - model(points - step)).reshape(len(points), -1) / (2 * h)
            assert.close(slopes, differences, rtol=tolerance, atol=tolerance)

def test_a_saved_model_gives_the_same_bits():
    for name, model in every_model().items():
        io.write(name + ".safetensors", model)
        opened = io.read(name + ".safetensors")
        assert.eq(opened(points), model(points))
        assert.eq([opened.inputs, opened.outputs, opened.bounds, opened.ranges], [model.inputs, model.outputs, model.bounds, model.ranges])
        assert.eq(getattr(opened, "error_estimate", None) or 0, getattr(model, "error_estimate", None) or 0)

def test_numbers_round_trip():
    A = concatenate([sample.normal(26, seed=1) * 10.0**arange(-130, 130, 10), [5e-324, 1.7976931348623157e308, -0.0, 1 / 3]]).reshape(10, 3)
    for extension in ["csv", "tsv", "txt"]:
        io.write("a." + extension, A)
        assert.eq(io.read("a." + extension).array(), A)
    for a in [A, A.T, A.reshape(5, 2, 3), A > 0, arange(6).reshape(2, 3), ones((2, 2), dtype="single") / 3, zeros((0, 3))]:
        io.write("a.npy", a)
        copies = [io.read("a.npy")]
        for extension in ["npz", "mat", "safetensors"]:
            io.write("a." + extension, {"a": a})
            copies.append(io.read("a." + extension)["a"])
        for b in copies:
            assert.eq(b, a)
            assert.eq(b.dtype, a.dtype)
    io.write("a.json", {"A": A, "rows": table({"x": [1.5, nan]})})
    assert.eq(io.read("a.json"), {"A": A.tolist(), "rows": [{"x": 1.5}, {"x": None}]})

def test_text_stays_text():
    texts = ["=1+1", "@x", "-a", "'=", "# not a comment", 'say "hi", twice\nplease', "été"]
    io.write("t.csv", table({"=name": texts, "n": arange(7)}))
    assert.eq(io.read("t.csv")["=name"], texts)
