# Joint sensing, and gradients as data for polynomials.

I = poly.hyperbolic_cross(3, size=150)
X, T = sample.uniform(60, 3, seed=1), sample.sobol(256, 3, seed=2)
t = linspace(0.2, 1, 30)

def curve(X):
    return exp(outer(X @ array([0.6, 0.3, 0.1]), t))

def sparse(outputs):
    """A polynomial whose outputs share the constant and the linear terms, and one more."""
    used = where(sum(I.array(), axis=1) <= 1, 1, 0) + where(arange(len(I)) == 2, 1, 0)
    return poly.polynomial(reshape(used, (-1, 1)) * sample.normal(len(I), outputs, seed=3), I)

def test_shared_terms_are_recovered_however_it_is_posed():
    p = sparse(40)
    for options in [{}, {"eta": 0}, {"mu": 30}, {"truth": p.coefficients}, {"weighted": False}]:
        found = poly.cs(X, p(X), I, joint=True, **options)
        assert.true(found.converged)
        assert.close(found.coefficients, p.coefficients, atol=1e-10)

def test_eta_is_the_root_mean_square_over_all_outputs():
    p = poly.cs(X, curve(X), I, eta=0.01, joint=True)
    assert.eq(p.eta, 0.01)
    assert.close(sqrt(mean((p(X) - curve(X))**2)), 0.01, rtol=1e-6)
    assert.close(p.solution.x, norm(p.coefficients, axis=1))
    assert.lt(len(str(p)), 80)

def test_one_output_is_plain_sensing():
    y = curve(X)[:, -1]
    assert.close(poly.cs(X, y, I, eta=1e-3, joint=True)(T), poly.cs(X, y, I, eta=1e-3)(T), atol=1e-9)

def test_constant_outputs():
    assert.eq(poly.cs(X, zeros((60, 3)), I, joint=True)(T), zeros((256, 3)))
    Y = column_stack([X[:, 0], full(60, 2), zeros(60)])
    assert.close(poly.cs(X, Y, I, joint=True)([[0.5, 0, 0]]), [[0.5, 2, 0]], atol=1e-10)

def covered(p, truth):
    band = p.predict(T)
    return mean(abs(truth - band.mean) <= band.high - band.mean)

def test_joint_intervals_cover():
    assert.ge(covered(poly.cs(X, curve(X), I, joint=True), curve(T)), 0.85)

def test_gradients_stand_in_for_runs():
    p = sparse(2)
    few = X[:6]
    for joint in [False, True]:
        found = poly.cs(few, p(few), I, eta=0, joint=joint, gradients=p.gradient(few))
        assert.close(found.coefficients, p.coefficients, atol=1e-10)
    cubic = poly.lstsq([[0], [1]], [0, 1], poly.tensor(1, 3), gradients=[0, 0])
    assert.close(cubic([[0.25]]), [3 / 16 - 2 / 64])

def test_intervals_with_gradients_cover():
    y, truth = curve(X)[:, -1], curve(T)[:, -1]
    G = outer(y, [0.6, 0.3, 0.1])
    assert.ge(covered(poly.cs(X, y, I, gradients=G), truth), 0.85)
    assert.ge(covered(poly.lstsq(X, y, poly.total_degree(3, 4), gradients=G), truth), 0.85)

def test_bad_input():
    Y = curve(X)
    assert.fails(lambda: poly.cs(X, Y, I, joint=True, solver="spgl1"), "solver of its own")
    assert.fails(lambda: poly.cs(X, Y, I, joint=True, eta=-1), "got -1")
    assert.fails(lambda: poly.cs(X[:4], Y[:4], I, joint=True), "at least 5 samples")
    assert.fails(lambda: poly.cs(X[:4], Y[:4, 0], I, gradients=X[:4]), "at least 5 samples, got 4")
    assert.fails(lambda: poly.lstsq(X, Y, I, gradients=X), "gradients has the shape")
    Y[7, 3] = float("nan")
    assert.fails(lambda: poly.cs(X, Y, I, joint=True), "row 7")
