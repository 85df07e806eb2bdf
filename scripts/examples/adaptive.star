# Points from sample.next against as many uniform ones.
first, rounds, each = param("first", 60, "uniform points to start from"), param("rounds", 3, "of new points"), param("each", 30, "points in a round")
effort = param("effort", 0.05, "of each fit")
functions = {
    "front": (lambda X: tanh(10 * (X[:, 1] - 0.4 * sin(3 * X[:, 0]))), 2),
    "runge": (lambda X: 1 / (1 + 10 * sum(X**2, axis=1)), 2),
    "cone": (lambda X: norm(X - 0.2, axis=1), 3),
    "rational": (funcs.rational, 4),
}

def cell(seed, function):
    f, d = function
    uniform = sample.uniform(first + rounds * each, d, seed=seed)
    X = uniform[:first]
    for _ in range(rounds):
        X = vstack([X, sample.next(fit(X, f(X), effort=effort), each)])
    return [{"points": name, "error": quad.error(f, fit(P, f(P), effort=effort), bounds=[(-1, 1)] * d).rel_l2}
            for name, P in [("uniform", uniform), ("sample.next", X)]]

print(sweep(cell, {"function": functions}, param("trials", 5, "draws")).pivot("function", "points", "error"))
