# fit with many outputs.

X, T, t = sample.latin(40, 3, seed=1), sample.uniform(200, 3, seed=2), linspace(0, 1, 60)

def quick(X, Y, **options):
    return fit(X, Y, effort=0.02, quiet=True, warn=False, **options)

def column(x):
    return x.reshape(-1, 1)

def of_rank_3(X):
    return 5 + column(X[:, 0]) * sin(3 * t) + column(X[:, 1]**2) * t + column(X[:, 0] * X[:, 2]) * t**3

def decay(X):
    return column(2 + X[:, 0]) * exp(-column(2 + X[:, 1]) * t) + column(X[:, 2]) * t

def rms(errors):
    return sqrt(mean(errors**2))

def test_the_rank_is_found_and_the_fit_is_exact():
    model = quick(X, of_rank_3(X))
    assert.eq(model.rank, 3)
    assert.close(model(T), of_rank_3(T), atol=1e-11)
    assert.close(model.gradient(T)[:, :, 1], column(2 * T[:, 1]) * t, atol=1e-10)
    assert.eq(model.rmse.shape, (60,))
    assert.lt(len(str(model)), 100)

def test_bands_hold_and_are_saved():
    model = quick(X, decay(X), families=["gp"])
    p = model.predict(T)
    assert.lt(0.85, mean((p.low <= decay(T)) & (decay(T) <= p.high)))
    assert.between(rms(model.rmse) / rms(p.mean - decay(T)), 1 / 3, 3)
    io.write("m.safetensors", model)
    opened = io.read("m.safetensors")
    assert.eq(opened.predict(T).high, p.high)
    assert.eq(opened.rmse, model.rmse)
    assert.eq(sample.next(opened, 4), sample.next(model, 4))

def test_noise_is_averaged_out_and_is_in_the_bands():
    noisy = lambda X, seed: of_rank_3(X) + sample.normal(len(X), 60, std=0.02, seed=seed)
    model = quick(X, noisy(X, 1), families=["poly"])
    assert.lt(rms(model(T) - of_rank_3(T)), 0.012)
    assert.close(rms(model.noise), 0.02, rtol=0.2)
    p, runs = model.predict(T), noisy(T, 2)
    assert.between(mean((p.low <= runs) & (runs <= p.high)), 0.9, 0.99)

def test_parts_in_other_units_and_constant_ones():
    f = lambda X: hstack([1e8 * of_rank_3(X), 1e-6 * column(X[:, 2]**3) * (1 + t), full((len(X), 5), 7.0)])
    model = quick(X, f(X), families=["poly"])
    assert.close(model(T)[:, 70:120], f(T)[:, 70:120], atol=1e-16)
    assert.eq(model(T)[:, 120:], f(T)[:, 120:])
    assert.eq(quick(X, full((40, 20), 3.0))(T), full((200, 20), 3.0))

def test_unrelated_outputs_are_fitted_alone():
    f = lambda X: column_stack([10**k * X[:, k % 3]**(1 + k // 3) * (1 + X[:, (k + 1) % 3]) for k in range(9)])
    model = quick(X, f(X), families=["poly"])
    assert.eq(model.rank, None)
    assert.close(model(T)[:, :3], f(T)[:, :3], atol=1e-10)

def test_bad_runs_are_set_aside():
    Y = of_rank_3(X)
    Y[3, 17] = -9999
    Y[25] += 4
    model = quick(X, Y, families=["poly"])
    assert.eq(model.outliers, [3, 25])
    assert.contains(model.warnings[0], "row 3, row 25")
    assert.close(model(T), of_rank_3(T), atol=1e-11)

def test_gaps_and_shapes_are_named():
    Y = decay(X)
    assert.fails(lambda: quick(X, Y.T), "40 rows but y has 60")
    Y[7, 31] = nan
    assert.fails(lambda: quick(X, Y), "row 7")

def test_statistics_of_a_fitted_field():
    model = quick(X, of_rank_3(X), bounds=(-1, 1))
    assert.close(uq.moments(model).mean, 5 + t / 3, atol=1e-4)
    variances = [sum(sin(3 * t)**2) / 3, sum(t**2) * 4 / 45, sum(t**6) / 9]  # of each term, over all the outputs
    assert.close(uq.sobol(model).aggregate.first, array(variances[:2] + [0]) / sum(variances), atol=2e-3)

def test_gradients_of_a_field_are_checked():
    G = quick(X, of_rank_3(X)).gradient(X)
    assert.eq(quick(X, of_rank_3(X), gradients=G).warnings, [])
    assert.contains(quick(X, of_rank_3(X), gradients=-G).warnings[0], "gradients")

def test_nothing_is_learnt_of_a_field_of_noise():
    model = quick(X, sample.normal(40, 300, seed=1), families=["poly"])
    assert.true(not model.learnt)
    assert.close(rms(model.rmse), 1, rtol=0.1)
