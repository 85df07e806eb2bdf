# Statistics of fitted models: the distribution that they follow, and the errors that they state.

def quick(X, y, **options):
    return fit(X, y, effort=0.01, quiet=True, **options)

def variance(y):
    return mean((y - mean(y))**2)

def shafts():
    U = sample.uniform(150, 3, seed=1)
    bore = 50 + 25 * U[:, 0]
    X = column_stack([bore, bore - 0.5 + 0.22 * U[:, 1], 0.48 * U[:, 2]])
    return X, X[:, 0] - X[:, 1] + X[:, 2]

def test_an_input_that_follows_another():
    X, y = shafts()
    model = quick(X, y)
    m, s, q = uq.moments(model), uq.sobol(model), uq.quantiles(model, 0.5)
    assert.eq([m.distribution, s.distribution, q.distribution], ["runs"] * 3)
    assert.close([m.mean, q.values], [mean(y)] * 2, atol=0.02)
    parts = [variance(X[:, 0] - X[:, 1]), variance(X[:, 2])]
    assert.close(m.variance, sum(parts), rtol=0.02)
    assert.close([s.first[2], s.shapley[2], s.total[2]], [parts[1] / sum(parts)] * 3, atol=0.02)
    assert.close(sum(s.shapley), 1)
    assert.eq(s.table.columns, ["input", "first", "total", "shapley", "error"])
    assert.contains(str(s), "runs' own distribution")

def test_declared_bounds_keep_their_meaning():
    X, y = shafts()
    box = [(25, 75), (24, 75), (-0.5, 0.5)]
    for m in [uq.moments(quick(X, y), bounds=box), uq.moments(quick(X, y, bounds=box))]:
        assert.eq(m.distribution, "bounds")
        assert.close(m.variance, (50 * 50 + 51 * 51 + 1) / 12, rtol=0.01)
        assert.lt(m.variance / 4, m.variance_error)

def test_runs_that_fill_a_box_stay_exact():
    grid = array([[a, b] for a in linspace(-1, 1, 7) for b in linspace(-1, 1, 7)])
    for X in [sample.uniform(60, 2, seed=1), sample.latin(60, 2, seed=1), sample.sobol(64, 2, seed=1), grid]:
        model = quick(X, X[:, 0] + 2 * X[:, 1])
        m, s = uq.moments(model), uq.sobol(model)
        assert.eq([m.method, s.method, s.distribution, s.shapley], ["exact", "exact", "bounds", None])
        assert.close(s.first, [0.2, 0.8])
        assert.lt(max([m.mean_error, m.variance_error, max(s.total_error)]), 1e-10)
        assert.eq(s.table.columns, ["input", "first", "total"])

def test_the_tails_beyond_normal_runs_raise_no_doubt():
    for seed in range(3):
        X = sample.uniform(40, 8, seed=seed, bounds=("normal", 0, 1))
        assert.lt(uq.moments(quick(X, X[:, 0] + X[:, 1], bounds=("normal", 0, 1))).mean_error, 1e-10)

def test_a_category_keeps_its_counts():
    runs = table({"x": linspace(0, 1, 90), "kind": ["a", "b", "a", "a", "c", "a"] * 15})
    model = quick(runs, runs["x"] + where(runs["kind"] == "a", 0, 3))
    assert.close(uq.moments(model).mean, 1.5, atol=0.01)
    assert.close(uq.sobol(model).shapley, [1 / 25, 24 / 25], atol=0.01)
    assert.close(uq.moments(model, bounds={"x": (0, 0.5)}).mean, 1.25, atol=0.01)

def test_columns_that_stand_for_a_category():
    x, kind = sample.uniform(90, 1, seed=1)[:, 0], arange(90) % 3
    y = x + where(kind == 0, 300, 310)
    model = quick(column_stack([x] + [where(kind == k, 1, 0) for k in range(3)]), y)
    m = uq.moments(model)
    assert.close([m.mean, m.variance], [mean(y), variance(x) + 200 / 9], atol=0.1)
    # The first column explains all of the step, and either other one a quarter alone and the rest with its partner.
    assert.close(uq.sobol(model).shapley[1:], array([7, 2.5, 2.5]) / 12 * 200 / 9 / m.variance, atol=0.02)

def test_a_derived_input_takes_nothing_from_a_sweep():
    designs = sample.uniform(20, 3, seed=1, bounds=(2, 3))
    X = array([[a, b, c, a * b / c, speed] for a, b, c in designs for speed in linspace(0.1, 0.5, 6)])
    s = uq.sobol(quick(X, X[:, 3] / 100 + X[:, 4]**2))
    assert.lt(0.98, s.shapley[4])

def test_what_the_runs_cannot_tell_is_never_confident():
    star = array([[x if j == moved else 0 for j in range(3)] for moved in range(3) for x in linspace(-1, 1, 9)])
    y = 1 + star @ array([1, 0.5, 0.2])
    for model in [quick(star, y), poly.fit(star, y)]:
        assert.lt(0.15, min(uq.sobol(model).total_error))
    X = sample.uniform(60, 2, seed=1)
    X = column_stack([X, X[:, 0]])
    s = uq.sobol(quick(X, sum(X, axis=1)))
    assert.close(s.shapley, [0.4, 0.2, 0.4], atol=0.05)
    for errors in [s.first_error, s.total_error, s.shapley_error]:
        assert.lt(0.3, min(errors[0], errors[2]))

def test_noise_shows_in_the_errors():
    X = sample.latin(60, 2, seed=1)
    model = quick(X, X[:, 0] + 2 * X[:, 1] + 0.3 * sample.normal(60, seed=2))
    m, s = uq.moments(model), uq.sobol(model)
    for got, want, error in [(m.mean, 0, m.mean_error), (m.variance, 5 / 3, m.variance_error), (s.first[0], 0.2, s.first_error[0])]:
        assert.between(error, max(0.005, abs(got - want) / 3), 0.3)

def test_least_squares_on_a_part_of_the_cube():
    X = sample.latin(50, 2, seed=1, bounds=(0, 1))
    assert.close(uq.moments(poly.lstsq(X, X[:, 0], poly.total_degree(2, 2))).mean, 0.5, atol=0.01)
