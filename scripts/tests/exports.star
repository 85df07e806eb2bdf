# The models that are hard to export, each with points to try it at.

# Names that would end a comment or a string, or give orders to a compiler, if they were written as they are.
hostile = [
    "*/ abort(); /*", "what??/", "path\\", "a\nexit(3)", "b\rexit(3)", "c\u2028throw 3", "\"\"\" '''", "\n%{\n",
    "coding: utf-7", "\n!$ stop 3", "</script><!--", "\u202eevil\u2066", "\u00e9" * 200, "x " * 200 + "&", "%s @ POINT",
]

def quick(*samples, **options):
    return fit(effort=0.02, quiet=True, warn=False, *samples, **options)

def smooth(X):
    return exp(X[:, 0]) + sin(2 * X[:, 1]) * X[:, -1]

def hard_models():
    X, T = sample.latin(120, 3, bounds=(0, 1), seed=1), sample.uniform(200, 3, bounds=(0, 1), seed=2)
    y, t = smooth(X), linspace(0, 1, 40)
    p = poly.lstsq(X, y, poly.total_degree(3, 5))
    models = {
        "stiff_two": kernel.gp(X, column_stack([y, X[:, 0]**2]), kernel="gaussian"),
        "stiff_ridge": kernel.ridge(X, y, kernel="polynomial"),
        "smooth_fit": quick(X, y, families=["gp"]),
        "enhanced_fit": quick(X[:20], p(X[:20]), gradients=p.gradient(X[:20]), families=["gp"]),
        "guided": quick(X[:12], y[:12], cheap=(X, 0.8 * y + X[:, 0]), families=["gp"]),
        "curve": quick(X[:40], exp(-(1 + X[:40, :1]) * t) + X[:40, 1:2] * t, families=["poly"]),
    }
    for kind in ["gaussian", "matern52", "matern32"]:
        models["stiff_" + kind] = kernel.gp(X, y, kernel=kind)
    for kind in ["gaussian", "matern52"]:
        models["enhanced_" + kind] = kernel.gp(X[:30], p(X[:30]), gradients=p.gradient(X[:30]), kernel=kind)
    noisy = column_stack([y, y**2]) + sample.normal(120, 2, std=0.01, seed=1)  # in a corner of the domain
    stiff = poly.lstsq(X / 8, noisy, poly.total_degree(3, 6))
    models["emulated"] = dnn.emulate(p, delta=1e-3)
    cases = {name: (model, T) for name, model in models.items()}
    degrees = concatenate([90 * eye(100)[:1], eye(100)])  # whose table is too large for the stack
    cases["wide"] = poly.polynomial(ones(101), degrees), sample.uniform(5, 100, seed=1)
    cases["stiff_polynomial"] = stiff, X / 8
    cases["one_input"] = kernel.gp(X[:30, :1], exp(X[:30, 0])), T[:, :1]

    inputs = {name: ("loguniform", 1, 100) for name in hostile[:2]} | {hostile[2]: ("category", sorted(hostile))}
    P = sample.latin(90, bounds=inputs, seed=1)
    runs = sample.table(P, inputs).assign({hostile[3]: P[:, 0]**1.5 / (1 + P[:, 1]) * (1 + P[:, 2] % 3)})
    cases["categories"] = quick(runs, hostile[3], bounds=inputs), sample.latin(50, bounds=inputs, seed=2)
    P = sample.latin(40, len(hostile), seed=1)
    cases["named"] = poly.lstsq(table(P, hostile), sum(P, axis=1), poly.total_degree(len(hostile), 1)), P
    return cases
