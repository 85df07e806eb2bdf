# The pieces of the papers' experiments, as scripts use them.

def test_index_sets_have_the_papers_sizes():
    assert.eq([len(poly.hyperbolic_cross(d, s=s)) for d, s in [(1, 2999), (2, 474), (4, 90), (8, 26)]], [3000, 3001, 3079, 3023])

def test_mapped_rule():
    rule = quad.sparse_grid(1, level=1, bounds=(0.9, 1.1))
    assert.close(rule.weights, [1 / 6, 2 / 3, 1 / 6])
    assert.close(rule.points[:, 0], [0.9, 1, 1.1])

def test_reversed_bounds_name_the_input():
    assert.fails(lambda: sample.uniform(5, bounds=[(0, 1), (5518, 5408)]), "input 1.*5518")

def test_no_unlucky_draw():
    I = poly.hyperbolic_cross(2, size=60)
    for seed in range(100):
        X = sample.uniform(50 + seed % 13, 2, seed=seed)
        assert.close(poly.cs(X, X[:, 0] + 2 * X[:, 1], I)([0.3, 0.4]), 1.1)

def test_zero_tolerance_runs_every_epoch():
    X = sample.uniform(20, 1)
    net = dnn.train(X, zeros(20), layers=1, width=4, tol=0, epochs=1000)
    assert.eq((net.epochs, net.status), (1000, "epoch limit"))

def test_bad_training_is_reported():
    X = sample.uniform(20, 2)
    assert.fails(lambda: dnn.train(X, ones(19)), "20 rows but y has 19")
    assert.fails(lambda: dnn.train(X, where(arange(20) == 7, nan, 1)), "NaN in row 7")
    assert.eq(dnn.train(X, X[:, 0], optimizer="sgd", rate=1e3).status, "diverged")

def test_absurd_sizes_are_refused():
    assert.fails(lambda: quad.sparse_grid(50, level=12), "memory|too large")
    assert.fails(lambda: poly.tensor(30, 5), "too large")

def test_a_wrong_grid_is_not_believed():
    # The squared norm of the half-space function is 1/2, and this grid's sum for it is negative.
    e = quad.error(funcs.halfspace, lambda X: zeros(len(X)), quad.sparse_grid(8, level=6))
    assert.close(e.l2, sqrt(0.5), rtol=0.02)
    assert.eq(e.method, "qmc")

def test_awkward_charts():
    for y in [[5, 5, 5], [1e-3], [0, 1, nan, 10]]:
        plot.line(y, logy=True).show()
    assert.fails(lambda: plot.line([0, 0], logy=True), "positive")
