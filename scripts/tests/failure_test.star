# uq.failure as scripts call it.

NORMAL = ("normal", 0, 1)
TAIL_3 = 1.349898e-3  # of the standard normal

def holds(result, truth):
    assert.true(result.low <= truth and truth <= result.high, "%s does not hold %g" % (result, truth))

def test_correlated_inputs():
    # The sum has a variance of 3.
    r = uq.failure(lambda X: sum(X, axis=1), bounds=[NORMAL] * 2, correlation=[[1, 0.5], [0.5, 1]], above=3 * sqrt(3))
    holds(r, TAIL_3)
    assert.close(r.beta, 3, atol=0.01)
    assert.close(r.x, [1.5 * sqrt(3)] * 2, atol=0.02)

def test_outputs_are_in_series():
    g = lambda X: hstack([X[:, :1], 1e6 * X[:, 1:]])
    holds(uq.failure(g, bounds=[NORMAL] * 2, above=[3, 3e6]), 1 - (1 - TAIL_3)**2)
    holds(uq.failure(g, bounds=[NORMAL] * 2, above=3, below=-3, output=0), 2 * TAIL_3)
    holds(uq.failure(g, bounds=[NORMAL] * 2, above=[3, 3e6], budget=16, batch=4), 1 - (1 - TAIL_3)**2)

def test_a_budget_with_categories():
    bounds = {"load": NORMAL, "steel": ("category", ["hard", "mild"])}
    r = uq.failure(lambda X: where(X[:, 1] == 1, 3, 7) - X[:, 0], bounds=bounds, budget=24, batch=4)
    holds(r, TAIL_3 / 2)
    assert.eq(r.runs.columns, ["load", "steel", "g"])
    assert.eq(len(r.runs), r.calls)
    assert.eq(r.regions["steel"], ["mild"])

def test_a_model_of_noisy_runs_has_a_wider_interval():
    X = sample.latin(40, 1, seed=1)
    model = kernel.gp(X, X[:, 0] + 0.1 * sample.uniform(40, 1, seed=2)[:, 0])
    r = uq.failure(model, bounds=(-1, 1), above=0.8)
    holds(r, 0.1)
    assert.true(r.high - r.low > 0.02)

    # The same, with the model inside a function and its sign turned.
    inside = uq.failure(lambda X: 0.8 - model(X), d=1)
    assert.close([inside.low, inside.high], [r.low, r.high], rtol=0.05)

def test_bad_input():
    g = lambda X: X[:, 0]
    assert.fails(lambda: uq.failure(g), "give d")
    assert.fails(lambda: uq.failure(g, d=2, correlation=[[1, 2], [2, 1]]), "a correlation is above -1")
    assert.fails(lambda: uq.failure(g, d=1, budget=0), "budget")
    assert.fails(lambda: uq.failure(g, d=1, tol=0), "tolerance")
    assert.fails(lambda: uq.failure(g, d=1, above=nan), "finite")
    assert.fails(lambda: uq.failure(g, d=1, above=[1, 2]), "2 limits for 1 outputs")
    assert.fails(lambda: uq.failure(g, d=1, output=1), "no output 1")
    assert.fails(lambda: uq.failure(g, d=5000), "at most 1000 inputs")
