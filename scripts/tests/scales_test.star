# Results that must not depend on the size of the outputs, or on inputs that the samples say nothing about.

def test_small_outputs_do_not_converge_at_once():
    X = sample.uniform(50, 1, seed=1)
    y = 1e-3 * sin(9 * X[:, 0])
    assert.eq(dnn.train(X, y, layers=1, width=10, epochs=2000).status, "epoch limit")
    assert.eq(dnn.train(X, y, layers=1, width=10, epochs=2000, tol=5e-7).status, "converged")

def test_moments_of_a_wide_lognormal():
    m = uq.moments(lambda X: X, bounds=[("lognormal", 0, 2), ("lognormal", 0, 3)])
    squares = array([4, 9])
    assert.close(m.mean, exp(squares / 2), rtol=1e-3)
    assert.close(m.variance, exp(2 * squares) - exp(squares), rtol=1e-3)

def test_exact_indices_at_any_scale():
    for size in [1e170, 1e-170]:
        p = poly.polynomial([5 * size, 3 * size, 4 * size], [[0, 0], [1, 0], [0, 1]])
        assert.close(uq.sobol(p).first, [0.36, 0.64])
        assert.close(uq.moments(p).std / size, 5)

def test_a_constant_input_of_a_process_has_no_index():
    X = sample.uniform(40, 2, seed=1)
    for level in [0, 0.3, 1e6]:
        s = uq.sobol(kernel.gp(column_stack([X, level * ones(40)]), X[:, 0] + 2 * X[:, 1]))
        assert.eq([s.first[2], s.total[2]], [0, 0])
        assert.close(s.first[:2], [0.2, 0.8], atol=0.05)
