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

def test_nan_wins_every_extreme():
    for values in [[1, nan], [nan, 1], [-inf, nan, inf], list(range(300)) + [nan, -1]]:
        first = [isnan(x) for x in values].index(True)
        for f in [min, max]:
            for result in [f(values), f(tuple(values)), f(array(values)), f(values, axis=0), f(values, key=abs)]:
                assert.true(isnan(result))
            assert.eq(f(range(len(values)), key=lambda i: values[i]), first)
        assert.eq([argmin(values), argmax(values)], [first, first])
    for result in [min(1, nan), max(nan, 1), min(2, nan, 1), minimum(1, nan), clip(nan, 0, 1), median([1, nan, 2])]:
        assert.true(isnan(result))
    assert.eq(isnan(min(array([[1, 2], [nan, 0]]), axis=0)), [True, False])
    assert.eq([min(["b", "a"]), max({1: 0, 2: 0}), min(3, -4, key=abs), min([2**60 + 1, 2**61])], ["a", 2, 3, 2**60 + 1])
    assert.fails(lambda: min([]), "empty")
    assert.fails(lambda: min([nan, "a"]), "not implemented")
    assert.fails(lambda: min([1], key=lambda x: fail("no key")), "no key")

def test_functions_at_the_edges():  # the values are mpmath's
    for f, x, want in [
        (exp, 709.5, 1.3549863193146328e308),
        (cosh, -710.0, 1.1169973830808555e308),
        (sin, pi, 1.2246467991473532e-16),
        (log2, 1 + pow(2.0, -40), 1.3121234959619935e-12),
        (arccos, 1 - pow(2.0, -40), 1.3486991523487112e-06),
    ]:
        assert.close(f(x), want, rtol=1e-15)
        assert.close(f(array([x])), want, rtol=1e-15)
    assert.close(array([5e-324])**0.3, 1.018908996936868e-97, rtol=1e-15)
    assert.close(array([1 + 1e-9])**1e9, 2.7182820520115603, rtol=1e-15)
    assert.eq(round(array([1e300, 0.125]), 10), [1e300, 0.125])
    assert.eq(round(array([1250, 1350]), -2), [1200, 1400])
    assert.eq(logspace(-300, 300, 3), [1e-300, 1, 1e300])

def test_whole_numbers_are_exact():
    n = 3000000
    squares = (n - 1) * n * (2 * n - 1) // 6
    assert.true(sum(arange(n)**2) == squares)
    assert.true(arange(n) @ arange(n) == squares)
    assert.true(prod(arange(1, 26)) == 15511210043330985984000000)
    assert.eq((2**arange(100)).tolist(), [2**k for k in range(100)])
    assert.eq((10**arange(23) % 7).tolist(), [10**k % 7 for k in range(23)])
    assert.eq(arange(0, 10**18 + 1, 10**17).tolist(), [k * 10**17 for k in range(11)])
    odd = 2**60 + 1
    assert.eq([floor(odd), ceil(odd), round(odd), abs(-odd), square(odd), sign(odd)], [odd] * 4 + [odd**2, 1])
    assert.true(square(2**30 + 1) == 2**60 + 2**31 + 1)
    assert.eq(clip(arange(3), 1, odd), [1, 1, 2])
    assert.true(all(arange(3) < odd))
    assert.true(odd not in arange(1) + 2**60)

def test_whole_numbers_are_never_rounded():
    a, odd = arange(3) + 2**40, 2**53 + 1

    def store():
        a[0] = odd

    for f in [
        lambda: a * a % 7,
        lambda: a**2,
        lambda: square(a),
        lambda: outer(a, a),
        lambda: 3**arange(40),
        lambda: 2**(arange(1) + 10**15),
        lambda: cumprod(a),
        lambda: cumsum(arange(1000000)**2),
        lambda: sum(arange(1000000)**2, keepdims=True),
        lambda: stack([a, a]) @ a,
        lambda: arange(2) + 2**53,
        lambda: a % odd,
        lambda: arange(1) + 2**53 == odd,
        lambda: arange(2**53, 2**53 + 3),
        lambda: array([[odd]], dtype="int"),
        lambda: full(2, odd, dtype="int"),
        lambda: hstack([a, odd]),
        lambda: where(a > 0, odd, 0),
        lambda: maximum(a, odd),
        lambda: clip(a, odd, None),
        store,
    ]:
        assert.fails(f, r"past 2\*\*53")
    assert.close(a.astype("double") * a, 2.0**80)

def test_long_sums_in_single_precision():
    n = 3000000
    a = full(n, 0.1, dtype="single")
    assert.close(a @ a, n / 100, rtol=1e-4)
    assert.close([sum(a), cumsum(a)[-1], n * mean(a), sqrt(n) * norm(a)], n / 10, rtol=1e-6)
    assert.eq(std(a), 0)

def test_results_share_nothing_with_arguments():
    for name, f in {
        "clip": lambda a: clip(a, None, None),
        "ravel of a column": lambda a: a[:, 0].ravel(),
        "ravel of a reversal": lambda a: a[0, ::-1].ravel(),
        "flatten": lambda a: a.flatten(),
        "array": array,
        "astype": lambda a: a.astype(a.dtype),
        "plus": lambda a: +a,
        "power": lambda a: a**1,
        "round": round,
        "floor": floor,
        "where": lambda a: where(True, a, a),
        "sum of one": lambda a: sum([a]),
        "product of one": lambda a: prod([a]),
        "sum over one row": lambda a: sum(a[:1], axis=0),
        "max over one column": lambda a: max(a[:, :1], axis=1),
        "median of one": lambda a: median(a[:, :1], axis=1),
        "cumsum": lambda a: cumsum(a[:, :1], axis=1),
        "sort": sort,
        "unique": unique,
        "concatenate": lambda a: concatenate([a]),
        "stack": lambda a: stack([a]),
        "hstack": lambda a: hstack([a]),
        "meshgrid": lambda a: meshgrid(a[0], [1])[0],
        "positions": lambda a: a[[0, 1]],
        "mask": lambda a: a[a > 0],
    }.items():
        for dtype in ["int", "single", "double"]:
            a = array([[1, 2], [3, 4]], dtype=dtype)
            f(a)[:] = 0
            assert.eq(a, [[1, 2], [3, 4]], name)
    a = zeros((2, 2))
    a.ravel()[3] = 1
    assert.eq(a[1, 1], 1)

def test_powers_of_numbers():  # the values are mpmath's
    assert.close(5e-324**0.3, 1.018908996936868e-97, rtol=1e-15)
    assert.close((1 + 1e-9)**1e9, 2.7182820520115603, rtol=1e-15)
    assert.close(pow(-1 - 1e-9, 1e9), 2.7182820520115603, rtol=1e-15)
    assert.eq([10.0**-300, 10**-23, 9**1.5], [1e-300, 1e-23, 27])

def test_dot_is_the_operator():
    a, k = full(3000000, 0.1, dtype="single"), arange(3000000)
    assert.true(dot(a, a) == a @ a)
    assert.true(k.dot(k) == k @ k)
