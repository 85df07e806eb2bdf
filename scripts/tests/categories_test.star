# Inputs that are categories or integers.
load("ersatz:tables.star", "complete", "named_bounds")

metals = ["steel", "brass", "tin"]
inputs = {"x": (0, 1), "metal": ("category", metals), "n": ("integer", 1, 4)}

def f(X):
    """Brass, in the middle, is the odd one."""
    return X[:, 0] * X[:, 2] + where(X[:, 1] == 1, 5, 0)

points = sample.latin(45, bounds=inputs, seed=1)
runs = sample.table(points, inputs).assign(y=f(points))

def quick(X, y="y", bounds=None):
    return fit(X, y, bounds=bounds, effort=0.01, families=["poly"], quiet=True)

def at(metal):
    return table({"n": [3] * len(metal), "Metal": metal, "x": [0.5] * len(metal)})

def rows(t):
    return [tuple(row.values()) for row in t]

def test_samplers_give_positions_and_whole_numbers():
    assert.eq(sorted(runs["metal"]), sorted(metals * 15))
    assert.eq(runs["metal"], [metals[int(k)] for k in points[:, 1]])
    assert.eq(type(runs[0]["n"]), "int")
    assert.eq(sort(sample.sobol(8, bounds=("integer", -3, 4))), arange(-3, 5))
    assert.eq(sample.table([1, 0], ("category", [8, 2.5]))["x1"], [2.5, 8])
    assert.fails(lambda: sample.table([[0, 3, 1]], inputs), "not the position")

def test_malformed_bounds():
    assert.fails(lambda: sample.latin(3, bounds=("category", "a", "b")), r"is written \(.category., \[names\]\)")
    assert.fails(lambda: sample.latin(3, bounds=("category", [])), "1 to 1000 names")
    assert.fails(lambda: sample.latin(3, bounds=("category", [[1]])), "a string or a number")
    assert.fails(lambda: sample.latin(3, bounds=("integer", 0.5, 2)), "whole numbers")

def test_a_gauss_rule_has_every_value():
    rule = quad.gauss(None, n=2, bounds=inputs)
    assert.eq(rule.bounds, list(inputs.values()))
    assert.eq(len(rule.weights), 2 * 3 * 4)
    assert.close(sum(rule.weights * f(rule.points)), 0.5 * 2.5 + 5 / 3)
    assert.close(quad.error(f, lambda X: X[:, 0] * X[:, 2], bounds=inputs).l2, 5 / sqrt(3), rtol=1e-3)
    assert.fails(lambda: quad.sparse_grid(None, level=2, bounds=inputs), "use a Gauss rule")

def test_polynomials_in_an_integer():
    n, dice = arange(1, 5), ("integer", 1, 4)
    p = poly.lstsq(n, n**3, poly.tensor(1, 3), bounds=dice)
    assert.close([p(n)[2], p.coefficients[0], sum(p.coefficients**2)], [27, mean(n**3), mean(n**6)])
    assert.fails(lambda: poly.lstsq(n, n, poly.tensor(1, 4), bounds=dice), "degree can be at most 3")
    assert.fails(lambda: poly.lstsq(n / 2, n, poly.tensor(1, 2), bounds=dice), "not a whole number")
    assert.fails(lambda: poly.lstsq(n, n, poly.tensor(1, 2), bounds=("category", [4, 3, 2, 1])), "use fit")

def test_a_column_of_text_is_a_category():
    model = quick(runs)
    assert.eq(model.bounds[1], ("category", ["brass", "steel", "tin"]))
    new = at(["tin", " Brass", "STEEL"])
    assert.close(model(new), [1.5, 6.5, 1.5])
    assert.close(model.predict(new).mean, [1.5, 6.5, 1.5])
    assert.close(model.gradient(new), [[3, 0, 0.5]] * 3, atol=1e-9)
    assert.close([model([0.5, "brass", 3]), model([0.5, 0, 3])], [6.5, 6.5])
    assert.fails(lambda: model(at(["tin", "lead"])), 'row 1: column "Metal" has the unknown name "lead".*"brass", "steel", "tin"')
    assert.fails(lambda: model(at([""])), 'row 0: column "Metal" is empty; its names are "brass"')
    assert.fails(lambda: model([0.5, 0.5, 3]), "not the position")

def test_numbers_can_be_declared_a_category():
    grades = [304, 316, 410]
    model = quick(runs.assign(metal=[grades[int(k)] for k in points[:, 1]]), bounds={"metal": ("category", grades)})
    assert.close(model(at([316.0, 410])), [6.5, 1.5])
    assert.fails(lambda: model(at([1])), 'unknown name "1"')

def test_two_names_have_no_slope():
    model = quick(runs.filter(metal=["steel", "brass"]))
    assert.close(model.gradient([0.5, "brass", 3]), [3, 0, 0.5], atol=1e-9)

def test_one_name_is_constant():
    model = quick(runs.filter(metal="brass"))
    assert.close(model(at(["brass"])), [6.5])
    assert.eq(sample.next(model, 2)["metal"], ["brass", "brass"])

def test_what_fitting_refuses():
    assert.fails(lambda: quick(runs.assign(id=["r%d" % i for i in range(45)])), '"id" has 45 different texts.*leave it out')
    assert.fails(lambda: quick(runs.assign(x=list(runs["x"][1:]) + ["0.o"])), 'row 44: column "x" has the text "0.o"')
    assert.fails(lambda: quick(runs.assign(metal=[""] + runs["metal"][1:])), 'row 0: column "metal" is empty')
    assert.fails(lambda: quick(runs, bounds={"metal": ("category", metals[:2])}), 'unknown name "tin"')
    assert.fails(lambda: quick(runs, bounds={"n": ("integer", 1, 3)}), 'input "n" is 4, which is not a whole number from 1 to 3')
    assert.fails(lambda: quick(points + 0.5, f(points), [(0, 2), inputs["metal"], (0, 5)]), "not the position")
    for other in [kernel.gp, kernel.ridge, poly.fit]:
        assert.fails(lambda: other(runs, "y"), "categories, use fit")
    assert.fails(lambda: kernel.gp(points, f(points), bounds=inputs), "categories, use fit")

def test_names_and_next_points_survive_saving():
    model = quick(runs, bounds=inputs)
    io.write("mixed.safetensors", model)
    opened = io.read("mixed.safetensors")
    assert.eq(opened.bounds, list(inputs.values()))
    assert.close(opened(at(metals)), [1.5, 6.5, 1.5])
    chosen = sample.next(model, 12)
    assert.eq(rows(sample.next(opened, 12)), rows(chosen))
    assert.eq([row for row in chosen if row["metal"] not in metals or row["n"] not in [1, 2, 3, 4]], [])
    assert.eq(len(set(rows(chosen))), 12)

def test_bounds_name_a_models_categories_in_any_order():
    model = quick(runs)
    assert.eq(sample.next(model, 3, bounds={"metal": ("category", ["Tin"])})["metal"], ["tin"] * 3)
    assert.close(uq.moments(model, bounds=inputs).mean, 0.5 * 2.5 + 5 / 3, rtol=1e-2)
    assert.fails(lambda: quad.error(f, model, bounds=inputs), "in the model's order")  # f has another
    assert.close(quad.error(f, quick(runs, bounds=inputs)).l2, 0, atol=1e-9)
    assert.fails(lambda: sample.next(model, 3, bounds={"metal": (0, 2)}), "must be a category")

def test_next_exhausts_a_finite_domain_before_it_repeats():
    finite = {"metal": inputs["metal"], "n": ("integer", 1, 8)}
    every = sample.table(quad.gauss(None, n=1, bounds=finite).points, finite)
    done = every.filter(arange(24) % 5 != 0)
    model = quick(done, 2 * done["n"], finite)
    chosen = rows(sample.next(model, 29))
    assert.eq(sorted(chosen[:5]), sorted(rows(every.filter(arange(24) % 5 == 0))))
    assert.eq(sorted(chosen[5:]), sorted(rows(every)))

def test_next_keeps_tied_inputs_tied():
    X = sample.uniform(40, 2, seed=1)
    X = column_stack([X, X[:, 0] + X[:, 1]])
    model = quick(X, X[:, 0] * X[:, 1])
    tied, free = sample.next(model, 8), sample.next(model, 8, bounds=(-1, 1))
    assert.close(tied[:, 2], tied[:, 0] + tied[:, 1], atol=1e-6)
    assert.lt(0.5, max(abs(free[:, 2] - free[:, 0] - free[:, 1])))

def test_what_the_scripts_share():
    assert.eq(named_bounds("x=0:1,metal=category:steel:brass:tin,n=integer:1:4"), inputs)
    assert.eq(rows(complete(table({"m": ["a", " ", "b"], "v": [1, 2, nan]}), "runs.csv")), [("a", 1)])
