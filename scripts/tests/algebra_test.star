# Factorisations by their defining identities, and numpy's helpers by its documented values.

def test_factorisations():
    for m, n in [(1, 1), (7, 3), (3, 7), (150, 140)]:
        A, k = sample.normal(m, n, seed=m), min(m, n)
        U, s, Vt = svd(A)
        assert.close((U[:, :k] * s) @ Vt[:k], A, atol=1e-11)
        assert.close(U.T @ U, eye(m), atol=1e-12)
        assert.close(Vt @ Vt.T, eye(n), atol=1e-12)
        assert.eq([x.shape for x in svd(A, full_matrices=False)], [(m, k), (k,), (k, n)])
        for mode, inner in [("reduced", k), ("complete", m)]:
            Q, R = qr(A, mode)
            assert.close(Q @ R, A, atol=1e-11)
            assert.close(Q.T @ Q, eye(inner), atol=1e-12)
            assert.eq(R[arange(inner).reshape(-1, 1) > arange(n)].sum(), 0)
        S = A.T @ A + eye(n)
        w, V = eigh(S)
        assert.close(S @ V, V * w, atol=1e-9)
        assert.close(w[::-1][:k], 1 + s**2, atol=1e-9)
        L = cholesky(S)
        assert.close(L @ L.T, S, atol=1e-10)
        assert.eq(L[0, 1:], zeros(n - 1))
        assert.close(inv(S) @ S, eye(n), atol=1e-10)
    assert.eq(svd(eye(2).astype("single"))[1].dtype, "single")

def test_the_condition_of_hilberts_matrix():
    assert.close(cond(1 / (1 + arange(4) + arange(4).reshape(-1, 1))), 15513.7387, rtol=1e-8)
    assert.eq(cond(zeros((2, 2))), inf)

def test_what_has_no_factors():
    assert.fails(lambda: eigh([[1, 2], [0, 1]]), "must be symmetric")
    assert.fails(lambda: cholesky([[1, 2], [2, 1]]), "not positive definite")
    assert.fails(lambda: inv([[1, 2], [2, 4]]), "singular")
    assert.fails(lambda: qr([[1, nan]]), "NaN")
    assert.fails(lambda: svd(zeros((10**6, 2))), "the thin factors are smaller")

def test_lookups():
    assert.eq(interp(2.5, [1, 2, 3], [3, 2, 0]), 1)
    assert.close(interp([0, 1, 1.5, 2.72, 3.14], [1, 2, 3], [3, 2, 0]), [3, 3, 2.5, 0.56, 0])
    assert.eq(interp([[0, 3, 4]], [1, 3], [3, 0], left=-1, right=9), [[-1, 0, 9]])
    assert.fails(lambda: interp(1, [2, 1], [0, 0]), "xp must ascend")
    assert.eq(searchsorted([11, 12, 13, 14, 15], [-10, 20, 12, 13]), [0, 5, 1, 2])
    assert.eq([searchsorted([1, 2, 2, nan], v, side="right") for v in [2, nan]], [3, 4])

def test_correlations():
    X = array([[1, 1, 0.1], [2, 3, 0.1], [3, 2, 0.1]])
    R = corrcoef(1e200 * X, rowvar=False)
    assert.close(R[:2, :2], [[1, 0.5], [0.5, 1]])
    assert.true(all(isnan(R[2])))
    assert.close(corrcoef(X.T[:2], -X[:, 0])[2], [-1, -0.5, 1])

def test_christoffel_points_are_stable():
    cases = [(poly.total_degree(2, 20), (-1, 1)), (poly.total_degree(2, 12), [("normal", 1, 2), ("gamma", 2, 1)]),
             (poly.tensor(2, 4), [("integer", 0, 5), ("loguniform", 1, 100)])]
    for I, bounds in cases:
        chosen = sample.christoffel(8 * len(I), I, seed=1, bounds=bounds)
        A = poly.polynomial(eye(len(I)), I, bounds=bounds)(chosen.points) * sqrt(chosen.weights).reshape(-1, 1)
        assert.lt(cond(A), 4)

def test_christoffel_weights_undo_the_sampling():
    chosen = sample.christoffel(20000, poly.tensor(1, 30), seed=1)
    x = chosen.points[:, 0]
    assert.close([mean(chosen.weights * x**k) for k in [0, 1, 2, 4]], [1, 0, 1 / 3, 1 / 5], atol=0.01)
    assert.close(mean(x**2), 0.5, atol=0.01)  # nearly the arcsine law

def test_weights_of_least_squares():
    p = poly.lstsq([0, 0.5, 1], [1, 4, 100], poly.tensor(1, 0), weights=[2, 1, 0])
    assert.close(p(0.3), 2)
    assert.fails(lambda: poly.lstsq([0, 1], [1, 4], poly.tensor(1, 0), weights=[1, -1]), "weights must")
    assert.fails(lambda: poly.lstsq([0, 1], [1, 4], poly.tensor(1, 0), weights=[1]), "1 weights for 2")
