# fit and its families, against closed forms.

def relative(model, f, X):
    return norm(model(X) - f(X)) / norm(f(X))

def test_a_plane_is_always_exact():
    f, T = lambda X: X[:, 0] + 2 * X[:, 1], sample.sobol(64, 2, seed=0)
    for seed in range(100):
        X = sample.uniform(50 + seed % 13, 2, seed=seed)
        assert.lt(relative(poly.fit(X, f(X)), f, T), 1e-13)
        assert.lt(relative(fit(X, f(X), quiet=True), f, T), 1e-13)

def test_ishigami_indices():
    X = sample.uniform(200, 3, seed=1, bounds=(-pi, pi))
    model = fit(X, sin(X[:, 0]) * (1 + 0.1 * X[:, 2]**4) + 7 * sin(X[:, 1])**2, effort=0.05, quiet=True)
    one, two, both = (1 + 0.1 * pi**4 / 5)**2 / 2, 49 / 8, 0.01 * pi**8 * (1 / 18 - 1 / 50)
    variance, s = one + two + both, uq.sobol(model)
    assert.close(s.first, array([one, two, 0]) / variance, atol=1e-3)
    assert.close(s.total, array([one + both, two, both]) / variance, atol=1e-3)
    assert.close([uq.moments(model).mean, uq.moments(model).variance], [3.5, variance], rtol=1e-3)

def test_indices_by_sampling():
    s = uq.sobol(lambda X: X[:, 0] + X[:, 1] * X[:, 2], d=3)
    assert.eq(s.method, "qmc")
    assert.close(s.first, [0.75, 0, 0], atol=1e-3)
    assert.close(s.total, [0.75, 0.25, 0.25], atol=1e-3)
    assert.between(max(s.total_error), 1e-12, 1e-3)

def test_wild_scales():
    ranges = array([1e-9, 1, 1e8])
    X = sample.uniform(60, bounds=[(0, r) for r in ranges], seed=1)
    for model in [fit(X, X @ (1 / ranges), quiet=True), poly.fit(X, X @ (1 / ranges))]:
        assert.close(uq.sobol(model).first, [1 / 3] * 3, rtol=1e-10)

def test_many_inputs():
    X = sample.uniform(100, 15, seed=1)
    assert.close(uq.sobol(fit(X, sum(X, axis=1), quiet=True)).total, [1 / 15] * 15, rtol=1e-10)
    X, f = sample.uniform(300, 100, seed=1), lambda X: X[:, 7] * X[:, 93] + X[:, 50]**3
    assert.lt(relative(poly.fit(X, f(X)), f, sample.uniform(100, 100, seed=2)), 1e-12)

def test_a_constant_has_no_indices():
    X = sample.uniform(30, 2, seed=1)
    for model in [fit(X, full(30, 3), quiet=True), poly.lstsq(X, full(30, 3), poly.total_degree(2, 3)), lambda X: full(len(X), 3)]:
        assert.false(uq.sobol(model, d=2).defined)

def test_other_distributions():
    bounds = [("normal", 1, 2), ("lognormal", 0, 0.5), ("loguniform", 1, 100)]
    X = sample.latin(80, bounds=bounds, seed=1)
    m = uq.moments(fit(X, X[:, 0]**2 + log(X[:, 1]) + log10(X[:, 2]), bounds=bounds, quiet=True))
    assert.eq(m.method, "exact")
    assert.close([m.mean, m.variance], [5 + 1, 48 + 0.25 + 1 / 3], rtol=1e-10)
    assert.close(uq.quantiles(lambda X: X[:, 0], 0.975, bounds=bounds).values, 1 + 2 * 1.959964, atol=0.01)
    assert.close(uq.moments(lambda X: X[:, 1], bounds=bounds).mean, exp(0.125), rtol=1e-4)

def test_noise_teaches_nothing():
    for seed in range(3):
        model = fit(sample.uniform(200, 3, seed=seed), sample.normal(200, seed=seed), effort=0.02, quiet=True)
        assert.false(model.learnt)
        assert.between(model.error_estimate, 0.9, 1.1)
        assert.contains(str(model), "nothing was learnt")

def test_noise_is_told_from_error():
    f, X = lambda X: sin(2 * X[:, 0]) + X[:, 1], sample.uniform(400, 2, seed=1)
    model = fit(X, f(X) + sample.normal(400, std=0.1, seed=1), effort=0.03, quiet=True)
    assert.close(model.noise, 0.1, rtol=0.2)
    assert.between(model.error_estimate / quad.error(f, model).rel_l2, 1 / 3, 3)

def test_several_outputs_by_name():
    t = table(sample.uniform(40, 2, bounds=(1, 2), seed=1), ["a", "b"])
    model = fit(t.assign(total=t["a"] + t["b"], ratio=-t["a"] / t["b"]), ["total", "ratio"], quiet=True)
    assert.close(model(table({"other": ["text"], "b": [1.6], "a": [1.2]})), [[2.8, -0.75]])
    assert.close(model.gradient([1.2, 1.6]), [[1, 1], [-1 / 1.6, 1.2 / 1.6**2]])

def test_networks_reach_many_digits():
    f, X = lambda X: exp(X[:, 0]) * sin(3 * X[:, 0]), sample.uniform(200, 1, seed=1)
    T = linspace(-0.95, 0.95, 101).reshape(-1, 1)
    assert.lt(relative(dnn.fit(X, f(X), effort=0.1), f, T), 1e-8)
    for optimizer, bound in [("lm", 1e-7), ("lbfgs", 1e-4)]:
        net = dnn.train(X, f(X), width=[12], activation="tanh", init="xavier", optimizer=optimizer)
        assert.eq(net.precision, "double")
        assert.lt(relative(net, f, T), bound)
    assert.fails(lambda: dnn.train(X, f(X), optimizer="lm", batch=10), "all samples")

def test_second_order_steps_solve_a_linear_problem():
    X, y = sample.uniform(30, 3, seed=1), sample.normal(30, seed=1)
    A = column_stack([X, ones(30)])
    for optimizer in ["lm", "lbfgs"]:
        net = dnn.train(X, y, width=[], optimizer=optimizer, l2=0.1)
        assert.eq(net.status, "stalled")
        assert.close(concatenate([net.weights[0][0], net.biases[0]]), solve(A.T @ A + 3 * eye(4), A.T @ y), atol=1e-7)
        assert.eq(dnn.train(X, y, width=[], optimizer=optimizer, tol=0, epochs=100).epochs, 100)

def test_a_jump_is_placed_between_its_samples():
    X = sample.uniform(300, 2, seed=1)
    model = dnn.fit(X, funcs.halfspace(X), effort=0.1)
    error = quad.error(funcs.halfspace, model).rel_l2
    assert.lt(error, 0.12)  # 1 point in 140 on the wrong side
    assert.between(model.error_estimate / error, 1 / 3, 3)

def test_the_adaptive_polynomial_beats_sensing():
    X, I = sample.uniform(500, 8, seed=1), poly.hyperbolic_cross(8, s=26)
    cs = poly.cs(X, funcs.exp_cos(X), I, f=funcs.exp_cos, rule=quad.sparse_grid(8, 7))
    assert.lt(quad.error(funcs.exp_cos, poly.fit(X, funcs.exp_cos(X))).rel_l2, quad.error(funcs.exp_cos, cs).rel_l2 / 3)

def test_next_points_beat_uniform_ones():
    f, X = lambda X: 1 / (1 + 10 * sum(X**2, axis=1)), sample.uniform(120, 2, seed=1)
    chosen = vstack([X[:60], sample.next(kernel.gp(X[:60], f(X[:60])), 60, seed=1)])
    assert.lt(quad.error(f, kernel.gp(chosen, f(chosen))).rel_l2, quad.error(f, kernel.gp(X, f(X))).rel_l2)

def test_the_posterior_of_a_line():
    # With a wide bound the posterior is normal, about least squares. With a tight one, it is found by quadrature.
    x = linspace(-1, 1, 20)
    y = 0.8 * x + 0.1 + sample.normal(20, std=0.5, seed=1)
    for bound, sparsity in [(10, 0), (0.5, 0), (1, 0.7)]:
        rule = quad.gauss(1, 200, bounds=(-bound, bound))
        nodes, prior = concatenate([rule.points[:, 0], [0]]), concatenate([(1 - sparsity) * rule.weights, [sparsity]])
        means = []
        for column in [x, ones(20)]:  # they are orthogonal, so the slope and the intercept are independent
            weights = prior * exp((2 * nodes * (column @ y) - nodes**2 * (column @ column)) / (2 * 0.25))
            means.append(weights @ nodes / sum(weights))
        p = dnn.bayes(x, y, width=[], bound=bound, sparsity=sparsity, noise=0.5, draws=2000, keep=8000)
        assert.true(p.converged)
        assert.close([p(1) - p(0), p(0)], means, atol=0.01)

def test_emulation_is_within_delta():
    I, T = poly.hyperbolic_cross(5, s=40), vstack([sample.uniform(200, 5, seed=1, bounds=(2, 3)), full((1, 5), 3)])
    for basis in ["legendre", "chebyshev"]:
        p = poly.polynomial(sample.normal(len(I), seed=1) / poly.weights(I)**4, I, basis=basis, bounds=(2, 3))
        for delta in [1e-2, 1e-8]:
            assert.close(dnn.emulate(p, delta=delta)(T), p(T), rtol=0, atol=delta)

def test_an_emulation_is_a_plain_relu_network():
    net = dnn.emulate(poly.polynomial([1, 2, 3], [[0, 0], [2, 1], [0, 3]]), delta=1e-3)
    h = array([0.3, -0.6])
    for depth, (rows, columns, values, biases) in enumerate(net.layers):
        W = zeros((len(biases), len(h)))
        W[rows, columns] = values
        h = W @ h + biases if depth == net.depth else maximum(W @ h + biases, 0)
    assert.close(h[0], net([0.3, -0.6]), rtol=1e-12)

def test_the_network_of_the_theorem_matches_sensing():
    X, I = sample.uniform(150, 4, seed=1), poly.hyperbolic_cross(4, size=400)
    cs = poly.cs(X, funcs.exp_cos(X), I, f=funcs.exp_cos, rule=quad.sparse_grid(4, 8))
    T = sample.sobol(4096, 4, seed=1)
    assert.lt(relative(dnn.emulate(I, X=X, y=funcs.exp_cos(X)), funcs.exp_cos, T), 2 * relative(cs, funcs.exp_cos, T))
