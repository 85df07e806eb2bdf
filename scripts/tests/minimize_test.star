# minimize as scripts see it. The searches themselves are tested in Go.

box = {"width": (1, 4), "height": (1, 4)}

def beam(X):
    """The mass and the stress. Under a stress of 1, the lightest has a width of 1 and a height of sqrt(6)."""
    return column_stack([X[:, 0] * X[:, 1], 6 / (X[:, 0] * X[:, 1]**2)])

def test_outputs_limits_and_fixed_inputs():
    best = minimize(beam, bounds=box, output=0, limits={1: (None, 1)})
    assert.close(best.x, [1, sqrt(6)], atol=1e-7)
    assert.eq(list(best.point), ["width", "height"])
    assert.close(minimize(beam, bounds=box, output=0, limits={1: (None, 1)}, fixed={"width": 1.5}).value, 3, atol=1e-7)
    assert.eq(minimize(beam, bounds=box, output=1, maximize=True).value, 6)
    assert.fails(lambda: minimize(beam, bounds=box), "has 2 outputs; say with output=")
    assert.fails(lambda: minimize(beam, bounds=box, output=0, fixed={"widht": 2}), "widht")
    assert.fails(lambda: minimize(beam, bounds=box, output=0, limits={1: (2, 1)}), "no value of 1 lies from 2 to 1")

def test_a_budget_caps_the_points():
    seen = []
    def f(X):
        seen.append(len(X))
        return sum((X - 0.3)**2, axis=1)
    best = minimize(f, d=2, budget=22, batch=4)
    assert.eq([best.calls, sum(seen), len(best.runs), max(seen[1:])], [22, 22, 22, 4])
    assert.eq(best.value, min(best.runs["value"]))
    assert.lt(best.value, 1e-6)

    again = minimize(f, d=2, budget=3, runs=best.runs)
    assert.eq([again.calls, len(again.runs), again.warnings], [3, 25, []])
    assert.contains(minimize(f, d=2, budget=4).warnings[0], "4 runs are too few")

def test_impossible_constraints_give_no_number():
    best = minimize(lambda X: X[:, 0], bounds=(0, 1), constraints=[lambda X: -X[:, 0], lambda X: 3 - X[:, 0]])
    assert.eq([best.feasible, best.x, best.value], [False, None, None])
    assert.contains(best.warnings[0], "x1=1, where constraint 1 is above 0 by 2")

def test_a_model_is_searched_where_its_runs_lie():
    X = sample.uniform(40, 2, seed=1)
    X[:, 1] = X[:, 0] + 0.02 * X[:, 1]
    model = poly.lstsq(X, X[:, 0] - X[:, 1] + X[:, 0]**2, poly.total_degree(2, 2))
    best = minimize(model)
    assert.lt(abs(best.x[1] - best.x[0]), 0.05)
    assert.eq(best.warnings, [])
    loose = minimize(model, bounds=(-1, 1))
    assert.close(loose.x, [-0.5, 1], atol=1e-6)
    assert.contains(loose.warnings[0], "do not support this point")

def test_confidence_leaves_a_margin_for_the_error():
    X = sample.uniform(30, 1, seed=1)
    model = poly.lstsq(X, column_stack([-X, X + 0.1 * sample.normal(30, 1, seed=2)]), poly.total_degree(1, 1))
    assert.contains(minimize(model, output=0, limits={1: (None, 0.5)}).warnings[0], "may break its limit")
    careful = minimize(model, output=0, limits={1: (None, 0.5)}, confidence=0.95)
    assert.close(model.predict(careful.x, level=0.9, noise=False).high[0, 1], 0.5, atol=1e-4)
