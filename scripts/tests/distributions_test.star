# The marginals and correlation=, against closed forms.
load("ersatz:tables.star", "named_bounds", "named_correlation", "support")

EULER = 0.5772156649015329
# Each has its mean and its variance.
MARGINALS = [
    (("truncnormal", 1, 2, 1, inf), 1 + sqrt(8 / pi), 4 - 8 / pi),
    (("truncnormal", 50, 1, 0, 1000), 50, 1),
    (("weibull", 0.5, 1), 2, 20),
    (("gumbel", 1, 2), 1 + 2 * EULER, 4 * pi**2 / 6),
    (("gamma", 0.3, 2), 0.6, 1.2),
    (("gamma", 500, 1), 500, 500),
    (("beta", 0.5, 0.25, 0, 3), 2, 8 / 7),
    (("beta", 200, 200, -1, 1), 0, 1 / 401),
    (("triangular", 0, 0, 3), 1, 0.5),
]

def test_rules_and_statistics_have_each_marginals_moments():
    for bound, mu, variance in MARGINALS:
        for rule in [quad.gauss(1, 2, bounds=bound), quad.gauss(1, 80, bounds=bound), quad.sparse_grid(2, 2, bounds=bound)]:
            x = rule.points[:, 0] - mu
            assert.close([rule.weights @ x, rule.weights @ x**2], [0, variance], rtol=1e-11, atol=1e-11)
        X = sample.latin(20, 1, seed=1, bounds=bound)
        io.write("line.safetensors", poly.fit(X, X[:, 0], bounds=bound))
        line = io.read("line.safetensors")
        exact = uq.moments(line)
        assert.eq([exact.method, line.bounds], ["exact", [bound]])
        assert.close([exact.mean, exact.variance], [mu, variance], rtol=1e-9, atol=1e-9)

def test_sampled_moments_reach_a_heavy_tail():
    m = uq.moments(lambda X: X[:, 0]**2, bounds=[("weibull", 0.5, 1)])  # the powers have the means (2k)!
    assert.close([m.mean, m.variance], [24, 40320 - 24**2], rtol=1e-3)
    m = uq.moments(lambda X: exp(3 * X[:, 0]), bounds=[("truncnormal", 0, 1, -100, 100)])  # lognormal, but for 1e-2000
    assert.close([m.mean, m.variance], [exp(4.5), exp(18) - exp(9)], rtol=1e-3)

def test_polynomials_are_orthonormal():
    I = poly.tensor(1, 20)
    for bound, _, _ in MARGINALS:
        basis = poly.polynomial(eye(21), I, bounds=bound)
        assert.close(poly.project(basis, I, quad.gauss(1, 30, bounds=bound)), eye(21), atol=1e-9)
    assert.fails(lambda: poly.polynomial([1], [[150]], bounds=("weibull", 0.5, 1)), "go up to degree")

def test_sparse_grids_are_exact_to_their_degree():
    rule = quad.sparse_grid(None, 3, bounds=[("gamma", 2, 1), ("normal", 0, 1), (0, 1)])
    x, y, z = rule.points.T
    assert.close([sum(rule.weights), rule.weights @ (x**3 * y**2 * z**2), rule.weights @ x**7], [1, 8, 40320])
    assert.eq(len(quad.sparse_grid(5, 2, bounds=("normal", 0, 1))), 61)  # as Heiss and Winschel count them

R = [[1, 0.6, 0], [0.6, 1, 0], [0, 0, 1]]
SEA = {"wind": ("weibull", 2, 8), "wave": ("gumbel", 2, 0.5), "depth": ("triangular", 10, 12, 20)}

def correlation_of(X):
    Z = (X - mean(X, axis=0)) / std(X, axis=0)
    return Z.T @ Z / len(Z)

def test_samplers_have_the_copula():
    spearman = 6 / pi * arcsin(array(R) / 2)
    for sampler in [sample.uniform, sample.latin, sample.sobol, sample.halton]:
        X = sampler(8192, bounds=SEA, correlation={("wave", "wind"): 0.6}, seed=1)
        assert.eq(X, sampler(8192, bounds=SEA, correlation=R, seed=1))
        assert.close(correlation_of(column_stack([argsort(argsort(x)) for x in X.T])), spearman, atol=0.04)
        assert.close(mean(X, axis=0), [4 * sqrt(pi), 2 + EULER / 2, 14], rtol=0.02)
    assert.close(correlation_of(sample.normal(20000, correlation=R, seed=1)), R, atol=0.03)
    for x in sample.latin(50, bounds=(0, 50), correlation=R).T:
        assert.eq(sort(floor(x)), arange(50))

def test_rules_and_errors_have_the_copula():
    for rule in [quad.gauss(3, 2, ("normal", 0, 1), R), quad.sparse_grid(3, 1, ("normal", 0, 1), R)]:
        assert.close((rule.points.T * rule.weights) @ rule.points, R, atol=1e-14)
        assert.eq(rule.correlation, R)
    first, second = lambda X: X[:, 0], lambda X: X[:, 1]
    assert.close(quad.error(first, second, rule).l2, sqrt(0.8))
    assert.close(quad.error(first, second, bounds=("normal", 0, 1), correlation=R).l2, sqrt(0.8), rtol=0.02)
    assert.fails(lambda: poly.project(first, poly.tensor(3, 1), rule), "no correlation")

def test_statistics_of_a_linear_gaussian_model():
    p = poly.polynomial([1, 2, 3], eye(3), bounds=("normal", 0, 1), correlation=R)
    variance = 14 + 4 * 0.6
    assert.close(uq.moments(p).variance, variance, rtol=1e-3)
    assert.close(uq.quantiles(p, 0.975).values, 1.959964 * sqrt(variance), rtol=3e-3)
    assert.close(uq.moments(p, bounds=("normal", 0, 2)).variance, 4 * variance, rtol=1e-3)
    assert.eq([uq.moments(p, correlation={}).method, uq.moments(p, correlation={}).variance], ["exact", 14])
    # The mean of what an input explains first, (a + rho b)^2, and second, a^2 (1 - rho^2).
    effects = array([(2.2**2 + 0.64) / 2, (2.6**2 + 4 * 0.64) / 2, 9]) / variance
    s = uq.sobol(p)
    assert.close([s.first, s.shapley, s.total], [effects] * 3, atol=0.006)

def test_a_product_of_correlated_lognormals():
    m = uq.moments(lambda X: X[:, 0] * X[:, 1], bounds=("lognormal", 0, 1), correlation=[[1, 0.5], [0.5, 1]])
    assert.close([m.mean, m.variance], [exp(1.5), exp(6) - exp(3)], rtol=2e-3)
    far = uq.sobol(lambda X: X[:, 0] * X[:, 2], bounds=("lognormal", 0, 1.5), correlation=R)
    assert.eq(far.shapley_error, [inf] * 3)

def test_a_fit_keeps_its_distribution():
    runs = sample.table(sample.sobol(40, bounds=SEA, correlation=R, seed=1), SEA)
    y = runs["wind"]**2 + runs["depth"]
    model = fit(runs, y, bounds=SEA, correlation={("wind", "wave"): 0.6}, families=["poly"], quiet=True)
    io.write("sea.safetensors", model)
    opened = io.read("sea.safetensors")
    assert.eq([opened.correlation, opened.bounds, opened(runs)], [array(R), model.bounds, model(runs)])
    assert.close(uq.moments(opened).mean, 64 + 14, rtol=1e-3)
    assert.gt(uq.sobol(opened).shapley[1], 0.1)  # it has no effect, but tells of the wind
    assert.eq(uq.moments(opened, correlation={}).method, "exact")
    assert.gt(correlation_of(sample.next(opened, 100))[0, 1], 0.3)
    assert.eq(kernel.gp(runs, y, correlation=R).correlation, R)
    assert.eq(kernel.gp(runs, y).correlation, None)

def test_inputs_without_bounds_keep_the_runs_marginals():
    X = sample.sobol(256, bounds=("normal", 0, 1), correlation=R, seed=1)
    m = uq.moments(poly.fit(X, X[:, 0] + X[:, 1], correlation={(0, 1): -0.5}))
    assert.eq(m.distribution, "runs")
    assert.close(m.variance, 1, rtol=0.05)

def test_what_is_no_correlation_is_refused():
    for correlation, message in [
        ([[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]], "contradict each other"),
        (4 * eye(3), "1 on its diagonal"),
        (eye(2), "there are 3 inputs"),
        ({("wind", "wave"): 60}, "above -1 and below 1"),
        ({("wind", "waves"): 0.5}, "must be one of"),
        ({("wind", "wave"): 0.5, (1, 0): 0.4}, "both 0.5 and 0.4"),
        ({"wind": 0.5}, "a pair of inputs"),
    ]:
        assert.fails(lambda: sample.sobol(4, bounds=SEA, correlation=correlation), message)
    assert.fails(lambda: sample.sobol(4, bounds=[(0, 1), ("category", ["a", "b"])], correlation={(0, 1): 0.5}), "no order")
    assert.fails(lambda: fit(arange(9) - 4, arange(9), bounds=("gamma", 2, 1)), "outside its bounds")

def test_the_scripts_spellings():
    bounds = named_bounds("wind=weibull:2:8,e=truncnormal:1:2:0:inf,t=Triangular:1:2:4,n=-1:1")
    assert.eq(bounds.values(), [("weibull", 2, 8), ("truncnormal", 1, 2, 0, inf), ("triangular", 1, 2, 4), (-1, 1)])
    assert.eq([support(bound) for bound in bounds.values()], [(0, inf), (0, inf), (1, 4), (-1, 1)])
    names = ["wind, 10:m", "wave", "depth"]
    assert.eq(named_correlation("WAVE:wind, 10:m=0.6, wave:depth=0", names), R)
    for text in [
        "1,0.6,0\n0.6,1,0\n0,0,1\n",
        "depth,Wave,wind\n1,0,0\n0,1,0.6\n0,0.6,1\n",
        ";wind;wave\nwind;1;\nwave;0,6;1\n",
        "input,wind,wave\nwave,0.6,1\nwind,1,0.6\n",
    ]:
        io.write("matrix.txt", text)
        assert.eq(named_correlation("matrix.txt", list(SEA)), R)
    assert.fails(lambda: named_correlation("matrix.txt", names), "must name the same inputs")
    assert.fails(lambda: named_correlation("wave:deep=0.1", names), "not two of the inputs")
    assert.fails(lambda: named_correlation("wave:depth", names), "name:name=number")
