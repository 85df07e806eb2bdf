# Anisotropic and given rules, and sweeps that compare on the same points.

def test_equal_costs_give_the_isotropic_grid():
    plain, same = quad.sparse_grid(3, 4), quad.sparse_grid(3, 4, anisotropy=[1, 1, 1])
    f = lambda X: exp(X @ [1, 2, -3])
    assert.eq(len(same), 177)
    assert.close(same.weights @ f(same.points), plain.weights @ f(plain.points), rtol=1e-13)

def test_a_costly_input_gets_fewer_levels():
    a = [1, 1.5, 3.1, 7]
    grid = quad.sparse_grid(4, 6, anisotropy=a)
    assert.eq([len(unique(x)) for x in grid.points.T], [65, 17, 3, 1])
    x, y, z, _ = grid.points.T
    assert.close([grid.weights @ g for g in [x**64, x**8 * y**4, x**4 * z**2]], [1 / 65, 1 / 45, 1 / 15], atol=1e-14)

    grid = quad.sparse_grid(4, 6, bounds=("normal", 0, 1), anisotropy=a)
    x, y, z, _ = grid.points.T
    assert.close([grid.weights @ g for g in [x**12, x**6 * y**4, x**4 * z**2]], [10395, 45, 3], rtol=1e-12)
    assert.fails(lambda: quad.sparse_grid(2, 3, anisotropy=[1, 0.5]), "at least 1")
    assert.fails(lambda: quad.sparse_grid(200, 20, anisotropy=linspace(1, 1.5, 200)), "sparse grid of up to")

def test_a_rule_of_ones_own_projects():
    rule = quad.rule([1 - sqrt(0.6), 1, 1 + sqrt(0.6)], [5, 8, 5], bounds=(0, 2))
    assert.close(poly.project(lambda X: X[:, 0]**2, poly.tensor(1, 2), rule), [4 / 3, 2 / sqrt(3), 2 / sqrt(45)])
    assert.fails(lambda: quad.rule([0, 5], [1, 1]), "outside its bounds")

def test_compared_methods_share_a_seed():
    cell = lambda seed, m, method="": {"first": sample.uniform(1)[0], "given": seed}
    both = sweep(cell, {"m": [1, 2], "method": ["a", "b"]}, trials=2, same="method", out="compared")
    alone = sweep(cell, {"m": [1, 2]}, trials=2)
    for method in ["a", "b"]:
        assert.eq(both.filter(method=method).select("first", "given").array(), alone.select("first", "given").array())
    assert.fails(lambda: sweep(cell, {"m": [1], "method": ["a"]}, out="compared"), "same=")
    assert.fails(lambda: sweep(cell, {"m": [1]}, same="n"), "each name in same")
