# Adaptive sparse-grid interpolation.

def wave(X):
    return exp(X @ array([1, 0.3, 0.05]))

def error(f, p):
    T = sample.sobol(1024, bounds=p.bounds, seed=3)
    return norm(p(T) - f(T)) / norm(f(T))

def test_it_interpolates_in_batches_within_the_budget():
    batches = []
    def f(X):
        batches.append(len(X))
        return wave(X)
    for budget in [14, 15, 57, 200]:
        batches.clear()
        p = poly.interpolate(f, 3, budget=budget)
        assert.eq(sum(batches), budget)
        assert.eq(p.calls, budget)
        assert.false(p.converged)
        assert.eq(len(p.points), len(p.indices))
        assert.close(p.values, wave(p.points))
        assert.close(p(p.points), p.values, rtol=1e-12)
    assert.lt(len(batches), 50)
    assert.between(p.error / error(wave, p), 0.3, 3)

def test_coefficients_are_orthonormal_and_moments_exact():
    p = poly.interpolate(lambda X: X[:, 0]**2, 1)
    assert.close(p.coefficients[:3], [1 / 3, 0, 2 / sqrt(45)], atol=1e-14)
    p = poly.interpolate(lambda X: exp(X[:, 0]) * X[:, 1], bounds=[("normal", 0, 0.5), ("gamma", 2, 1)], tol=1e-11)
    assert.true(p.converged)
    moments = uq.moments(p)
    assert.close(moments.mean, 2 * exp(0.125))
    assert.close(moments.variance, 6 * exp(0.5) - 4 * exp(0.25))

def test_symmetry_and_zeros_do_not_stall_it():
    first = poly.interpolate(wave, 3, budget=14).points[0]
    for f in [
        lambda X: sin(pi * X[:, 0]) * sin(pi * X[:, 1]),
        lambda X: cos(2 * X[:, 0] * X[:, 2]),
        lambda X: prod(X, axis=1),
        lambda X: 1 + prod(X - first, axis=1),
        lambda X: exp(X[:, 0]) + prod((X - first) * (X**2 - 1), axis=1),
    ]:
        p = poly.interpolate(f, 3, budget=3000, tol=1e-8)
        assert.true(p.converged)
        assert.lt(error(f, p), 1e-8)

def test_marginals():
    f = lambda X: sin(X[:, 0] / 3 + X[:, 1])
    for marginal in [("lognormal", 0, 0.2), ("beta", 0.5, 0.5, 0, 1), ("gamma", 0.3, 1), ("triangular", 0, 1, 4),
                     ("loguniform", 1, 10), ("integer", 1, 9), ("category", ["a", "b", "c"])]:
        p = poly.interpolate(f, bounds=[marginal, (0, 1)], tol=1e-7)
        assert.true(p.converged, str(marginal))
        assert.lt(error(f, p), 1e-7, str(marginal))

def test_a_finite_domain_is_exhausted():
    p = poly.interpolate(lambda X: 2**X[:, 0] / X[:, 1], bounds=[("integer", 0, 3), ("integer", 1, 3)], tol=1e-12)
    assert.eq(len(p.points), 12)
    assert.true(p.converged)

def test_each_output_meets_the_tolerance_in_its_own_units():
    small = lambda X: 1e-9 * cos(3 * X[:, 2])
    p = poly.interpolate(lambda X: vstack([1e9 * wave(X), small(X)]).T, 3, tol=1e-8)
    T = sample.sobol(256, 3, seed=1)
    assert.true(p.converged)
    assert.eq(len(p.error), 2)
    assert.lt(norm(p(T)[:, 1] - small(T)) / norm(small(T)), 1e-8)

def test_what_the_grid_misses_is_not_called_converged():
    hidden = lambda X: 1 + where(abs(X[:, 0] + 0.5) < 0.2, 1, 0)
    p = poly.interpolate(hidden, 1, budget=200, tol=1e-3)
    assert.false(p.converged)
    assert.gt(p.error, 1e-3)

def test_bad_input():
    assert.fails(lambda: poly.interpolate(lambda X: sqrt(X[:, 0]), 2), "f is NaN at the point")
    assert.fails(lambda: poly.interpolate(wave, 3, budget=13), "budget must be from 14")
    assert.fails(lambda: poly.interpolate(wave, 3, tol=0), "tol must be positive")
    assert.fails(lambda: poly.interpolate(wave, 1001), "at most 1000 inputs")
    assert.fails(lambda: poly.interpolate(wave), "give d")
