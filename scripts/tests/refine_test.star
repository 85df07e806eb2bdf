# refine, and the choice of points beside runs that fail.

T = sample.sobol(2048, 2, seed=9)

def quick(f, **options):
    return refine(f, effort=0.01, quiet=True, **options)

def fails(X):
    return (X[:, 0] > 0.6) & (X[:, 1] > 0.6)

def steep(X):
    """It is steepest in the corner that fails, which is 4% of the square."""
    return where(fails(X), nan, 1 / (2.3 - X[:, 0] - X[:, 1]))

def test_it_meets_its_target_and_keeps_away_from_failures():
    model = quick(steep, d=2, rmse=1e-3, batch=8)
    assert.eq([model.converged, model.calls], [True, len(model.runs)])
    good = T[~fails(T)]
    assert.lt(sqrt(mean((model(good) - steep(good))**2)), 2e-3)
    failed = sum(isnan(model.runs["y"]).reshape(-1, 8), axis=1)
    assert.lt(mean(failed[argmax(failed > 0) + 1:]) / 8, 0.15)  # once it has met the first
    assert.contains(model.warnings[-1], "runs failed")

    io.write("steep.safetensors", model)
    opened = io.read("steep.safetensors")
    assert.eq(opened.predict([[0.95, 0.95], [0, 0]]).outside, [True, False])
    best = minimize(opened, maximize=True)
    assert.lt(min(best.x), 0.7)  # and not the corner, where the model is greatest
    assert.contains(best.warnings[0], "at the edge of where")

def test_the_next_points_learn_where_runs_fail():
    X = sample.sobol(96, 2, seed=1)
    good = X[~fails(X)]
    model = kernel.gp(good, steep(good))
    assert.lt(3, sum(fails(sample.next(model, 24))))
    assert.lt(sum(fails(sample.next(model, 24, failed=X[fails(X)]))), 2)

def test_a_peak_that_one_run_has_touched_is_no_bad_row():
    f = lambda X: X[:, 0] + exp(-(30 * (X[:, 0] - 0.3))**2)
    X = concatenate([linspace(-1, 0.1, 22), [0.3], linspace(0.5, 1, 11)]).reshape(-1, 1)
    assert.eq(fit(X, f(X), effort=0.01, quiet=True, warn=False).outliers, [22])
    model = quick(f, d=1, rmse=0.01, runs=(X, f(X)))
    assert.lt(sqrt(mean((model(T[:, :1]) - f(T[:, :1]))**2)), 0.02)

def test_the_points_do_not_depend_on_the_budget():
    f = lambda X: column_stack([X[:, 0] * X[:, 1], X[:, 0] + X[:, 2]])
    bounds = {"a": (0, 1), "n": ("integer", 1, 5), "metal": ("category", ["tin", "zinc"])}
    short, long = quick(f, bounds=bounds, rmse=1e-6, budget=23), quick(f, bounds=bounds, rmse=[1e-3, 1e-3])
    assert.eq(short.runs["a"], long.runs["a"][:23])
    assert.eq([short.converged, long.converged], [False, True])
    assert.contains(short.warnings[-1], "too few to confirm")
    assert.eq(long.runs.columns, ["a", "n", "metal", "y1", "y2"])
    assert.close(long([0.5, 3, "zinc"]), [1.5, 1.5])

def test_what_cannot_be_had_is_said():
    model = quick(lambda X: sin(40 * X[:, 0] * X[:, 1]), d=2, rmse=1e-3, budget=16)
    assert.contains(model.warnings[-1], "The target was not reached")
    assert.fails(lambda: quick(lambda X: nan * X[:, 0], d=2, rmse=1), "64 of the first 64 runs failed")
    assert.fails(lambda: quick(steep, d=2, budget=3), "too small")
    assert.fails(lambda: quick(steep, d=2), "give rmse")
    assert.fails(lambda: quick(steep, d=2, rmse=[1, 2]), "rmse has 2 values")
