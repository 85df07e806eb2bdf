# Gradients and cheap runs as data.

X = sample.sobol(16, 2, seed=1)
T = sample.sobol(512, 2, seed=2)
many = sample.sobol(128, 2, seed=3)

def f(X):
    return sin(4 * X[:, 0] + X[:, 1]) + X[:, 1]

def slopes(X):
    wave = cos(4 * X[:, 0] + X[:, 1])
    return column_stack([4 * wave, wave + 1])

def quick(families=["gp"], **data):
    return fit(X, f(X), bounds=(-1, 1), families=families, effort=0.01, quiet=True, warn=False, **data)

def error(model):
    return sqrt(mean((model(T) - f(T))**2))

def test_a_process_interpolates_its_gradients():
    for name in ["gaussian", "matern52"]:
        gp = kernel.gp(X, f(X), kernel=name, gradients=slopes(X))
        assert.close(gp.gradient(X), slopes(X), atol=1e-2)
        assert.lt(3 * error(gp), error(kernel.gp(X, f(X), kernel=name)))
        assert.lt(max(gp.predict(X).std), 1e-2)
    assert.fails(lambda: kernel.gp(X, f(X), kernel="matern32", gradients=slopes(X)), "with gradients the kernel")

def test_gradients_cut_the_error():
    noisy = slopes(X) + sample.normal(16, 2, std=0.05, seed=1)
    for families in [["gp"], ["dnn"]]:
        alone = error(quick(families))
        assert.lt(3 * error(quick(families, gradients=slopes(X))), alone)
        assert.lt(error(quick(families, gradients=noisy)), max(alone, 0.05))

def test_wrong_gradients_are_named_and_left_out():
    G = slopes(X)
    alone = quick()(T)
    for wrong in [-G, 10 * G, column_stack([G[:, 1], G[:, 0]])]:
        model = quick(gradients=wrong)
        assert.true("The gradients of output 0 were not used" in " ".join(model.warnings))
        assert.close(model(T), alone)

def test_a_category_has_no_derivative():
    points = column_stack([many[:24], arange(24) % 2])
    G = column_stack([slopes(points), 99 * ones(24)])
    model = fit(points, f(points) + points[:, 2], gradients=G, effort=0.01, quiet=True, warn=False)
    assert.true("gradients" not in " ".join(model.warnings))
    assert.lt(sqrt(mean((model(column_stack([T, zeros(512)])) - f(T))**2)), 0.05)

def test_cheap_runs_cut_the_error():
    cheap = (1.05 * many, 2 * f(1.05 * many) - many[:, 0])
    model = fit(X, f(X), cheap=cheap, families=["gp"], effort=0.01, quiet=True, warn=False)
    assert.lt(5 * error(model), error(quick()))
    assert.lt(5 * error(quick(cheap=(many, -2 * f(many) - many[:, 0]), gradients=slopes(X))), error(quick()))

def test_useless_cheap_runs_do_no_harm():
    alone = error(quick())
    for values in [ones(128), sample.normal(128, seed=1), cos(5 * many[:, 1])]:
        assert.lt(error(quick(cheap=(many, values))), 1.5 * alone)

def test_bad_cheap_runs_are_refused():
    values = f(many)
    assert.fails(lambda: quick(cheap=(many, values[1:])), "in the cheap runs: .*128.*127")
    values[5] = nan
    assert.fails(lambda: quick(cheap=(many, values)), "in the cheap runs: .*row 5")
