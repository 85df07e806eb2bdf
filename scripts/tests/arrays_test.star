# Arrays behave as numpy's do.

def test_broadcasting():
    A = arange(6).reshape(2, 3)
    assert.eq(A + array([10, 20, 30]), [[10, 21, 32], [13, 24, 35]])
    assert.eq(A * array([[1], [-1]]), [[0, 1, 2], [-3, -4, -5]])
    assert.eq(2 ** arange(4), [1, 2, 4, 8])
    assert.eq(array([-7, 7]) % 3, [2, 1])
    assert.eq(array([-7, 7]) // 2, [-4, 3])
    assert.fails(lambda: A + ones(2), r"\(2, 3\) and \(2,\)")

def test_indexing():
    A = arange(24).reshape(2, 3, 4)
    assert.eq(A[1, 2, 3], 23)
    assert.eq(A[:, 1, ::-2], [[7, 5], [19, 17]])
    assert.eq(A[..., 0], [[0, 4, 8], [12, 16, 20]])
    assert.eq(A[0][[2, 0], [1, 3]], [9, 3])
    assert.eq(A[0, :, None, 0].shape, (3, 1))
    assert.eq(A[A > 20], [21, 22, 23])
    assert.fails(lambda: A[2], "out of")

def test_views_share_and_masks_assign():
    A = zeros((2, 3))
    column = A[:, 1]
    column[:] = [1, 2]
    A[A == 0] = -1
    A[0, 1:] += 10
    assert.eq(A, [[-1, 11, 9], [-1, 2, -1]])
    a = arange(5)
    a[1:] = a[:-1]
    assert.eq(a, [0, 0, 1, 2, 3])

def test_reductions():
    A = array([[3, 1, 2], [6, 9, 0]])
    assert.eq([sum(A), max(A), argmin(A), median(A)], [21, 9, 5, 2.5])
    assert.eq(A.sum(axis=0), [9, 10, 2])
    assert.eq(A.T.max(axis=0), [3, 9])
    assert.eq(mean(A, axis=1, keepdims=True), [[2], [5]])
    assert.close(var(A, axis=1), [2 / 3, 14])
    assert.eq(sort(A, axis=1), [[1, 2, 3], [0, 6, 9]])
    assert.eq(cumsum(A, axis=0), [[3, 1, 2], [9, 10, 2]])
    assert.true(isnan(max(array([1, nan, 2]))))
    assert.close(var(1e9 + arange(1000)), (1000**2 - 1) / 12)

def test_large_arrays():
    n = 300007
    a = arange(n)
    assert.eq(sum(a), n * (n - 1) // 2)
    assert.eq(sort(sample.permutation(n)), a)
    assert.eq(median(sample.permutation(n)), (n - 1) / 2)
    assert.close(sin(a)**2 + cos(a)**2, 1, rtol=1e-14)

def test_single_precision_stays_single():
    a = ones((3, 3), dtype="single") + eye(3, dtype="single")
    for result in [2.5 * a, exp(a), a @ a, a.sum(axis=0), solve(a, a[0]), where(a > 1, a, 0), funcs.exp_cos(a), l1.bpdn(a, a[0]).x]:
        assert.eq(result.dtype, "single")
    assert.eq((a + ones(3)).dtype, "double")

def test_linear_algebra():
    hilbert = 1 / (arange(4)[:, None] + arange(4) + 1)
    assert.close(solve(hilbert, eye(4))[0], [16, -120, 240, -140])
    assert.close(lstsq([[1, 1]], [2]), [1, 1])
    assert.fails(lambda: solve([[1, 2], [2, 4]], [1, 1]), "singular")
    assert.fails(lambda: ones((2, 3)) @ ones((2, 3)), r"\(2, 3\)")

def test_tables():
    t = table({"m": [20, 10, 10], "kind": ["a_b", "c|d", "a_b"], "e": [1e-2, 1e-4, 1e-6]})
    assert.close(t.summarize("kind", e="geomean")["e"], [1e-4, 1e-4])
    assert.eq(t.sort(["m", "e"])["e"], [1e-6, 1e-4, 1e-2])
    assert.eq(t[t["e"] < 1e-3]["kind"], ["c|d", "a_b"])
    assert.contains(t.latex(), r"a\_b")
    assert.contains(t.markdown(), r"c\|d")
    assert.fails(t.array, 'column "kind" has the text "a_b"')

def test_large_arrays_take_the_same_values():
    n = 100001
    shuffled = sample.permutation(n, seed=1) - 50000.0
    assert.eq(sort(shuffled), arange(n) - 50000)
    assert.eq(shuffled[argsort(shuffled)], arange(n) - 50000)
    for x in [shuffled, concatenate([sort(shuffled)[1:], [-50000]])]:
        assert.eq([quantile(x, q) for q in [0, 0.25, 0.5, 1]], [-50000, -25000, 0, 50000])
    assert.eq(median(shuffled % 3), 1)
    assert.eq(log10(10.0**arange(-20, 21)), arange(-20, 21))
    A, x = sample.normal(203, 203, seed=1), arange(203)
    assert.close(solve(A, A @ x), x, atol=1e-8)
    A[7] = A[3] + A[5]
    assert.fails(lambda: solve(A, x), "singular")
