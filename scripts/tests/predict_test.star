# What the models of single families know of their own error.

def test_a_process_fits_each_output_alone():
    X, T = sample.uniform(40, 3, seed=1), sample.uniform(200, 3, seed=2)
    f = lambda X: column_stack([X[:, 0] + X[:, 1], sin(5 * X[:, 2])])
    both, alone = kernel.gp(X, f(X)), kernel.gp(X, f(X)[:, 1])
    assert.eq(both(T)[:, 1], alone(T))
    assert.close(both(0.9 * T), f(0.9 * T), atol=1e-4)
    assert.eq([both.length_scales[1], both.noise[1]], [alone.length_scales, alone.noise])
    assert.eq([both.coefficients.shape, both.variance(T).shape], [(40, 2), (200, 2)])
    assert.eq(kernel.gp(X, f(X), kernel="matern52").kernel, "matern52")
    io.write("both.onnx", both)
    io.write("both.safetensors", both)
    opened = io.read("both.safetensors")
    assert.eq([type(opened), opened(T), opened.signal], ["kernel_model", both(T), both.signal])

def smooth(X):
    return exp(mean(X, axis=1)) * cos(2 * X[:, 0]) + 1 / (2 + X[:, 1])

def share_within(p, y):
    return mean((p.low <= y) & (y <= p.high))

FAMILIES = {
    "gp": kernel.gp,
    "ridge": kernel.ridge,
    "polynomial ridge": lambda X, y: kernel.ridge(X, y, kernel="polynomial"),
    "series": kernel.series,
    "fit": poly.fit,
    "lstsq": lambda X, y: poly.lstsq(X, y, poly.total_degree(2, 5)),
    "cs": lambda X, y: poly.cs(X, y, poly.hyperbolic_cross(2, size=150)),
    "lm": lambda X, y: dnn.train(X, y, width=[8], activation="tanh", optimizer="lm", epochs=100),
    "adam": lambda X, y: dnn.train(X, y, width=[12, 12], epochs=1000, rate=0.02),
}

def test_intervals_hold_their_share_and_are_not_much_wider_than_that_needs():
    X, T = sample.uniform(80, 2, seed=4), sample.uniform(500, 2, seed=5)
    f = lambda X: column_stack([smooth(X), 1e3 * smooth(-X)])
    noise = lambda X, seed: column_stack([zeros(len(X)), sample.normal(len(X), std=50, seed=seed)])
    y, runs = f(X) + noise(X, 6), f(T) + noise(T, 7)
    for name, make in FAMILIES.items():
        unit = array([1, 1e3 if name in ["lm", "adam"] else 1])
        model = make(X, y / unit)
        p, q = model.predict(T), model.predict(T, noise=False)
        assert.eq(p.mean, model(T))
        held = mean((p.low * unit <= runs) & (runs <= p.high * unit), axis=0)
        held_without_noise = mean((q.low * unit <= f(T)) & (f(T) <= q.high * unit), axis=0)
        width = mean(p.std * unit, axis=0) / sqrt(mean((p.mean * unit - runs)**2, axis=0))
        if min(held) < 0.85 or min(held_without_noise) < 0.8 or max(width) > 5:
            fail(name, held, held_without_noise, width)
        assert.eq(model.predict([[0.1, 0.2], [1.5, 0]]).outside, [False, True])

def test_least_squares_has_the_intervals_of_linear_regression():
    x, y = array([-1, -0.7, -0.4, -0.1, 0.2, 0.5, 0.8, 1]), array([0.1, 0.9, 1, 1.9, 2.2, 3.2, 3.3, 4.1])
    at, squares = array([-0.5, 0.3, 2]), sum((x - mean(x))**2)
    slope = sum((x - mean(x)) * y) / squares
    line = lambda t: mean(y) + slope * (t - mean(x))
    variance, leverage = sum((y - line(x))**2) / 6, 1 / 8 + (at - mean(x))**2 / squares
    t975, t90 = 2.446911851, 1.439755747  # quantiles of Student's t with 6 degrees of freedom
    for unit in [1, 1e170, 1e-170]:
        model = poly.lstsq(x, unit * y, poly.tensor(1, 1))
        assert.close(model.predict(at).high / unit, line(at) + t975 * sqrt(variance * (1 + leverage)), rtol=1e-8)
        p = model.predict(at, level=0.8, noise=False)
        assert.close(p.low / unit, line(at) - t90 * sqrt(variance * leverage), rtol=1e-8)

def test_a_process_has_the_posterior_of_its_kernel():
    x, at = linspace(0, 3, 30), array([0.05, 1.3, 3.5])
    gp = kernel.gp(x, sin(2 * x) + sample.normal(30, std=0.1, seed=1), kernel="gaussian")
    k = lambda a, b: gp.signal**2 * exp(-((a.reshape(-1, 1) - b) / gp.bandwidth)**2 / 2)
    variance = gp.signal**2 - sum(k(x, at) * solve(k(x, x) + gp.noise**2 * eye(30), k(x, at)), axis=0)
    assert.close(gp.predict(at, noise=False).std**2, variance, rtol=1e-7)
    assert.close(gp.predict(at).std**2, variance + gp.noise**2, rtol=1e-7)

def test_a_linear_posterior_has_the_variance_of_linear_regression():
    x, at = linspace(-1, 1, 50), array([0, 1])
    p = dnn.bayes(x, 2 * x + sample.normal(50, std=0.1, seed=1), width=[], noise=0.1, draws=500)
    variance = 0.01 * (1 / 50 + at**2 / sum(x**2))
    assert.close(p.predict(at, noise=False).std, sqrt(variance), rtol=0.15)
    assert.close(p.predict(at).std, sqrt(variance + 0.01), rtol=0.01)

def test_validation_samples_widen_a_network_that_learnt_its_noise():
    X, V, T = [sample.uniform(m, 6, seed=m) for m in [100, 200, 400]]
    runs = lambda X: smooth(X) + sample.normal(len(X), std=0.1, seed=len(X))
    net = dnn.train(X, runs(X), width=[10], activation="tanh", optimizer="lm", epochs=50, validation=(V, runs(V)))
    assert.lt(0.88, share_within(net.predict(T), runs(T)))

def test_intervals_survive_saving():
    X, T = sample.uniform(40, 2, seed=1), 1.2 * sample.uniform(30, 2, seed=2)
    y = column_stack([smooth(X), X[:, 0]]) + sample.normal(40, 2, std=0.01, seed=3)
    for model in [kernel.gp(X, y), kernel.ridge(X, y), poly.fit(X, y), dnn.bayes(X, y, width=[], draws=300)]:
        io.write("model.safetensors", model)
        p, q = model.predict(T), io.read("model.safetensors").predict(T)
        assert.eq([q.low, q.high, q.outside], [p.low, p.high, p.outside])

def test_intervals_are_of_the_samples_as_they_were():
    X = sample.uniform(40, 2, seed=1)
    y = smooth(X)
    before, after = [poly.lstsq(X, y, poly.total_degree(2, 3)) for _ in range(2)]
    expected = before.predict([0, 0]).std
    y[:] = 0
    X[:] = 0
    assert.eq(after.predict([0, 0]).std, expected)

def test_a_model_that_cannot_know_says_why():
    X, I = linspace(-1, 1, 20), poly.tensor(1, 2)
    given = poly.polynomial([1, 2, 3], I)
    io.write("cs.safetensors", poly.cs(X, X, I))
    io.write("net.safetensors", dnn.train(X, X, width=[2], epochs=2))
    many = linspace(-1, 1, 2**18 + 1)
    for model, reason in [
        (given, "coefficients were given"),
        (dnn.emulate(given), "emulates a polynomial"),
        (dnn.network([[[1]]], [[0]]), "weights were given"),
        (io.read("cs.safetensors"), "does not hold its samples"),
        (io.read("net.safetensors"), "does not hold its samples"),
        (poly.lstsq(many, many, I), "did not keep its samples"),
        (kernel.ridge([0.5], [1]), "one point"),
    ]:
        assert.fails(lambda: model.predict(0.5), reason)
    assert.fails(lambda: poly.fit(X, X).predict(0.5, level=95), "level must be above 0 and below 1")

def test_undetermined_terms_widen_the_intervals():
    X, T = sample.uniform(30, 2, seed=1), sample.uniform(300, 2, seed=2)
    assert.lt(0.85, share_within(poly.lstsq(X, smooth(X), poly.total_degree(2, 12)).predict(T), smooth(T)))

def test_statistics_do_not_claim_a_cube_that_the_samples_do_not_fill():
    X, I = sample.uniform(100, 2, bounds=(0, 1), seed=1), poly.total_degree(2, 2)
    for make in [poly.lstsq, poly.cs]:
        model = make(X, X[:, 0], I)
        io.write("model.safetensors", model)
        for m in [model, io.read("model.safetensors")]:
            assert.close(uq.moments(m).mean, 0.5, atol=0.05)
            assert.close(sum(m.coefficients**2), 1 / 3)  # the basis is still that of the cube
        assert.close(uq.moments(make(X, X[:, 0], I, bounds=(-1, 1))).mean, 0, atol=1e-6)
    for X in [sample.uniform(8, 2, seed=1), quad.gauss(2, 2).points]:
        assert.eq(poly.lstsq(X, X[:, 0], poly.total_degree(2, 1)).bounds, [(-1, 1), (-1, 1)])
