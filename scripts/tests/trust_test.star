# fit on runs as people make them: on grids, with bad rows, and with inputs that they cannot tell apart.

T = sample.sobol(2048, 3, seed=1)

def quick(X, y, **options):
    return fit(X, y, effort=0.03, quiet=True, warn=False, **options)

def rmse(model, X, y):
    return sqrt(mean((model(X) - y)**2))

def grid(levels):
    return array([[a, b, c] for a in levels for b in levels for c in levels])

def interpolate_on_grid(f, n):
    """The tensor polynomial through a function's values on an even grid."""
    G = grid(linspace(-1, 1, n))
    return poly.lstsq(G, f(G), poly.tensor(3, n - 1))

def test_a_grid_is_judged_between_its_levels():
    G = grid(linspace(-1, 1, 6))
    for f in [lambda X: exp(0.7 * X[:, 0]) * cos(X[:, 1]) + X[:, 2]**2 / 2,
              lambda X: sin(X[:, 0] + 0.3) / (3 + X[:, 1]) + cosh(X[:, 2])]:
        model = quick(G, f(G))
        error = rmse(model, T, f(T))
        assert.lt(error, 1.01 * rmse(interpolate_on_grid(f, 6), T, f(T)))
        assert.between(model.rmse / error, 1 / 3, 10)

def test_four_levels_of_ishigami_tell_little():
    G = pi * grid(linspace(-1, 1, 4))[sample.permutation(64, seed=1)[:55]]
    f = lambda X: sin(X[:, 0]) * (1 + 0.1 * X[:, 2]**4) + 7 * sin(X[:, 1])**2
    X = vstack([G, G[:40], G[10:30]])  # Morris's paths meet the same points again
    model = quick(X, f(X))
    assert.eq(model.outliers, [])
    assert.between(model.rmse / rmse(model, pi * T, f(pi * T)), 1 / 3, 3)

def test_one_input_at_a_time():
    f = lambda X: 1 + X[:, 0] + X[:, 1] / 2 + X[:, 2] / 5 + 2 * X[:, 1] * X[:, 2]
    X = vstack([linspace(-1, 1, 7).reshape(-1, 1) * axis for axis in eye(3)])
    model = quick(table(X, ["a", "b", "c"]), f(X))
    assert.contains(model.warnings[0], '"a", "b" and "c" one at a time')
    assert.between(model.rmse / rmse(model, T, f(T)), 1 / 3, 3)
    assert.eq(model.predict([[0.5, 0, 0], [0, 0.5, 0.5]]).outside, [False, True])

def test_tied_inputs():
    X = sample.uniform(40, 3, seed=1)
    X[:, 2] = X[:, 0]
    model = quick(table(X, ["a", "b", "c"]), sum(X, axis=1))
    assert.contains(model.warnings[0], '"c" is determined by "a"')
    assert.lt(0.01, model.error_estimate)
    p = model.predict([[0.5, 0.1, 0.5], [0.5, 0.1, -0.5]])
    assert.eq(p.outside, [False, True])
    assert.close([p.low[0], p.high[0]], [1.1, 1.1])
    assert.between(0.1, p.low[1], p.high[1])

def test_codes_for_failure_are_set_aside():
    f, X = lambda X: X[:, 0] + X[:, 1]**2 * X[:, 2], sample.uniform(80, 3, seed=1)
    for rows, code in [([17], -9999), (sort(argsort(X[:, 0])[:6]).tolist(), 1e30)]:  # one, and a failing region
        y = f(X)
        y[rows] = code
        model = quick(X, y)
        assert.eq(model.outliers, rows)
        assert.lt(rmse(model, T, f(T)), 1e-12)
        assert.contains(model.warnings[0], "row %d" % rows[0])

def test_a_bad_row_in_noise_is_found_and_good_ones_stay():
    f = lambda X: sin(2 * X[:, 0]) + X[:, 1] * X[:, 2]
    for seed in range(3):
        X = sample.uniform(120, 3, seed=seed)
        y = f(X) + sample.normal(120, std=0.03, seed=seed)
        assert.eq(quick(X, y, families=["poly"]).outliers, [])
        y[5] += 1
        assert.eq(quick(X, y, families=["poly"]).outliers, [5])

def test_a_narrow_peak_is_no_outlier():
    f = lambda X: X[:, 0] + X[:, 1]**2 + 3 * exp(-sum((X - 0.3)**2, axis=1) / (2 * 0.05**2))
    for seed in range(4):
        X = sample.uniform(200, 2, seed=seed)
        assert.eq(quick(X, f(X), families=["gp"]).outliers, [])

def test_intervals_follow_noise_that_varies():
    X, std = sample.uniform(600, 3, seed=1), lambda X: 0.1 * exp(X[:, 0])
    f = lambda X: X[:, 1] + X[:, 2]**2
    p = quick(X, f(X) + std(X) * sample.normal(600, seed=1), families=["poly"]).predict(T, level=0.9)
    runs = f(T) + std(T) * sample.normal(len(T), seed=2)
    held = (p.low < runs) & (runs < p.high)
    for side in [T[:, 0] < -0.5, T[:, 0] > 0.5]:
        assert.between(mean(held[side]), 0.84, 0.96)

def test_a_logarithm_does_not_blow_up_where_the_bounds_reach_zero():
    f, X = lambda X: X[:, 1]**1.5 / (1 + X[:, 0]), sample.latin(60, bounds=[(0, 4), (1, 3)], seed=1)
    edge = array([[0, 1.5], [0, 2.5]])
    assert.close(quick(X, f(X), bounds=[(0, 4), (1, 3)])(edge), f(edge), rtol=0.01)

def test_the_distribution_is_saved():
    X = sample.uniform(50, 2, seed=1)
    X[:, 1] = X[:, 0] + 0.1 * X[:, 1]
    y = sin(3 * X[:, 0]) + X[:, 1]
    y[7] = -9999
    model = quick(X, y)
    io.write("m.safetensors", model)
    opened = io.read("m.safetensors")
    for name in ["rmse", "r2", "outliers", "warnings"]:
        assert.eq(getattr(opened, name), getattr(model, name))
    for name in ["low", "high", "outside"]:
        assert.eq(getattr(opened.predict(T[:50, :2]), name), getattr(model.predict(T[:50, :2]), name))

def test_rounding_makes_no_outliers_on_a_grid():
    G = grid(linspace(-1, 1, 8))
    assert.eq(quick(G, exp(sin(9 * G[:, 0])) + G[:, 1] * G[:, 2], families=["poly"]).outliers, [])

def test_two_bad_rows_do_not_hide_each_other():
    f = lambda X: (3 + X[:, 0])**2 / (2 + X[:, 1]) * sqrt(1.2 + X[:, 2])
    for seed in range(3):
        X = sample.latin(120, 3, seed=seed)
        y = f(X)
        y[[20, 70]] += std(y) * array([3, -1.5])
        assert.eq(quick(X, y, families=["poly"]).outliers, [20, 70])
