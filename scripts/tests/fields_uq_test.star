# Statistics of functions and models with many outputs.

# A line from one input to the other: output t is (1 - t) x0 + 2 t x1.
def line(outputs):
    t = linspace(0, 1, outputs)
    slopes = column_stack([1 - t, 2 * t]).T
    return slopes, sum(slopes**2, axis=0) / 3

def test_a_function_with_many_outputs():
    slopes, variances = line(40)
    f = lambda X: X @ slopes
    m, s = uq.moments(f, d=2), uq.sobol(f, d=2)
    assert.close(m.variance, variances, rtol=1e-3)
    assert.close(s.total[:, 0], slopes[0]**2 / 3 / variances, atol=1e-3)
    assert.close(s.aggregate.first, [0.2, 0.8], atol=1e-3)
    assert.lt(s.aggregate.total_error, 1e-3)
    q = uq.quantiles(f, [0.25, 0.9], d=2)
    assert.close(q.values[-1], [-1, 1.6], atol=0.01)
    for result in [m, q]:
        assert.contains(str(result), "40 outputs")
        assert.lt(len(str(result)), 120)

def test_a_polynomial_with_many_outputs():
    slopes, variances = line(20000)
    p = poly.polynomial(slopes / sqrt(3), [[1, 0], [0, 1]])
    assert.close(uq.moments(p).variance, variances)
    s = uq.sobol(p)
    assert.close(s.aggregate.total, [0.2, 0.8])
    assert.eq(s.aggregate.method, "exact")
    assert.eq([len(s.table), len(s.aggregate.table)], [40000, 2])
    assert.contains(str(s), "aggregate of 20000 outputs")
    assert.lt(len(str(s).splitlines()), 8)

def test_the_aggregate_of_one_output_is_its_indices():
    s = uq.sobol(lambda X: X[:, 0] + X[:, 0] * X[:, 1], d=2)
    assert.close(s.aggregate.total, s.total, rtol=1e-14)
    assert.close(s.aggregate.aggregate.first_error, s.first_error, rtol=1e-10)
    assert.eq(s.aggregate.shapley, None)

def test_constant_outputs_do_not_spoil_the_aggregate():
    s = uq.sobol(lambda X: column_stack([X[:, 0], 0 * X[:, 0], 1e20 + 1e4 * X[:, 0], 3 * X[:, 1]]), d=2)
    assert.false(s.defined)
    assert.true(s.aggregate.defined)
    assert.close(s.aggregate.first, [0.1, 0.9], atol=1e-3)
    assert.false(uq.sobol(lambda X: 0 * X, d=2).aggregate.defined)

def test_what_a_function_returns_is_left_alone():
    returned = []

    def f(X):
        Y = X + 5
        returned.append(Y)
        return Y

    uq.sobol(f, d=2)
    assert.ge(min(returned[-1]), 4)
