# What calibrate takes and gives. Its posteriors are tested beside the mathematics.

def line(X):
    return X[:, 0] + X[:, 1] * X[:, 2]

def quick(f, observed, **options):
    return calibrate(f, observed, draws=1000, warn=False, **options)

def test_measurements_may_come_in_any_form():
    options = {"bounds": {"a": ("normal", 0, 1), "b": ("normal", 0, 1)}}
    rows = [[1, 2], [3, nan]]
    p = quick(lambda X: X, rows, noise=[1, 0.5], **options)
    assert.close(p.mean, [4 / 3, 8 / 5], atol=0.08)
    assert.close(p.std, sqrt(array([1 / 3, 1 / 5])), rtol=0.1)
    for observed in [table({"u": [1, 3], "v": [2, nan]}), {"u": [1, 3], "v": [2, nan]}]:
        assert.eq(quick(lambda X: X, observed, noise={"v": 0.5, "u": 1}, **options).draws, p.draws)
    assert.eq(quick(lambda X: X, rows, noise=[[1, 0.5], [1, nan]], **options).draws, p.draws)
    assert.eq(p.table["input"], ["a", "b"])
    assert.eq([p.converged, p.fits, p.noise, p.warnings], [True, True, None, []])

def test_conditions_and_categories_go_by_name():
    bounds = {"offset": (-9, 9), "kind": ("category", ["flat", "gentle", "steep"]), "t": (0, 1)}
    p = quick(line, table({"t": [0, 1], "y": [1, 3]}), noise=0.01, bounds=bounds)
    assert.eq(p.inputs, ["offset", "kind"])
    assert.eq(set(p.draws_table["kind"]), set(["steep"]))
    assert.eq(p.table["likeliest"][1], "steep (100%)")
    assert.eq(p.warnings, [])
    p = quick(line, table({"kind": ["flat", "Steep"], "y": [1, 2]}), noise=0.01, bounds=bounds)
    assert.close(p.mean, [1, 0.5], atol=2e-3)

def test_a_correlated_prior_carries_information():
    p = quick(lambda X: X[:, 0], 1, noise=1e-3, bounds=("normal", 0, 1), d=2, correlation=[[1, 0.8], [0.8, 1]])
    assert.close([p.mean[1], p.std[1]], [0.8, 0.6], atol=0.07)
    assert.eq(p.uninformed, [])

def test_a_models_error_is_not_averaged_away_by_repeats():
    x = linspace(0, 1, 6)
    model = kernel.gp(x, x + 0.05 * sin(9 * x), kernel="matern32", bounds=(0, 1))
    options = {"noise": 1e-4, "bounds": (0.45, 0.55)}
    y = model([0.5])[0]
    assert.lt(quick(model, [y] * 20, model_error=False, **options).std[0], 1e-4)
    # The posterior by quadrature, from the model's own intervals.
    grid = linspace(0.45, 0.55, 2001)
    at = model.predict(grid, noise=False)
    variance = ((at.high - at.low) / (2 * 1.96))**2 + 1e-8 / 20
    density = exp(-(at.mean - y)**2 / variance / 2) / sqrt(variance)
    assert.close(quick(model, [y] * 20, **options).std, [sqrt(sum(density * (grid - 0.5)**2) / sum(density))], rtol=0.1)

def test_a_posterior_beyond_the_runs_is_pointed_out():
    X = sample.sobol(20, 1, seed=1)
    model = poly.lstsq(X, 2 * X[:, 0], poly.total_degree(1, 1))
    assert.eq(quick(model, 1, noise=0.1).unsupported, 0)
    p = quick(model, 8, noise=0.1, bounds=(-5, 5))
    assert.gt(p.unsupported, 0.9)
    assert.true("no support" in p.warnings[0])

def test_bad_input_is_explained():
    box = {"bounds": [(0, 1)] * 3}
    assert.fails(lambda: quick(line, 1, **box), "the noise cannot be inferred")
    assert.fails(lambda: quick(line, 1, noise=0, **box), "above 0")
    assert.fails(lambda: quick(line, nan, noise=1, **box), "no measurement")
    assert.fails(lambda: quick(lambda X: X, [1, 2], noise=1, **box), "f has 3 output")
    assert.fails(lambda: quick(lambda X: X, [1, 2, 3], noise=[1, 2], **box), "noise must be")
    assert.fails(lambda: quick(line, table({"t": [0], "y": [1]}), noise=1, **box), "dict of bounds")
    assert.fails(lambda: quick(lambda X: X[:, 0] * nan, 1, noise=1, **box), "not finite")
    assert.fails(lambda: quick(line, 1, noise=1, correlation=full((3, 3), 2), **box), "correlation matrix")
