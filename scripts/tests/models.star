# One small model of each kind, on inputs in [1, 2].

def every_model():
    t = table(sample.uniform(40, 2, bounds=(1, 2), seed=1), ["a", "b"])
    X = t.array()
    y = sin(3 * X[:, 0]) * X[:, 1] + 3
    two, p = column_stack([y, X[:, 0]]), poly.fit(t, y)
    models = {
        "polynomial": p,
        "logarithmic": poly.lstsq(X, two, poly.total_degree(2, 3), bounds=[("loguniform", 1, 2), ("normal", 1.5, 0.3)]),
        "sparse": dnn.emulate(p, delta=1e-8),
        "single": dnn.train(t, y, layers=1, width=4, epochs=20),
        "ridge": kernel.ridge(X, two, kernel="polynomial"),
        "series": kernel.series(X, y),
        "posterior": dnn.bayes(X, two, width=[2], activation="tanh", draws=8, keep=4),
        "constant": fit(X, ones(40), quiet=True),
        "fit": fit(t.assign(y=y, z=X[:, 0]**2.5 / X[:, 1]), ["y", "z"], effort=0.01, quiet=True),
        "fit_gp": fit(X, y, families=["gp"], quiet=True),
    }
    for name in ["gaussian", "matern52", "matern32"]:
        models[name] = kernel.gp(X, y + sample.normal(40, std=0.01, seed=1), kernel=name)
    for name in ["relu", "relu6", "elu", "selu", "softplus", "softsign", "sigmoid", "tanh", "sin"]:
        models[name] = dnn.train(X, two, width=[3, 3], activation=name, block="residual", init="he", precision="double", epochs=5)
    return models

points = sample.uniform(25, 2, bounds=(1, 2), seed=2)
