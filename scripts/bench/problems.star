# Test problems for fit: smooth ones, kinks, fronts, noise and unused inputs.

def problem(f, m, bounds, noise=0):
    """noise is a share of the function's standard deviation."""
    return struct(f=f, m=m, bounds=bounds, noise=noise)

def draw(p, seed):
    """Returns training points, their values with noise, test points and their true values."""
    X, T = sample.uniform(p.m, bounds=p.bounds, seed=seed), sample.sobol(8192, bounds=p.bounds, seed=1000 + seed)
    return X, p.f(X) + p.noise * std(p.f(T)) * sample.normal(p.m, seed=seed), T, p.f(T)

def cube(d):
    return [(-1, 1)] * d

def unit(d):
    return [(0, 1)] * d

def columns(f):
    return lambda X: f(*X.T)

def borehole(rw, r, tu, hu, tl, hl, length, kw):
    return 2 * pi * tu * (hu - hl) / (log(r / rw) * (1 + 2 * length * tu / (log(r / rw) * rw**2 * kw) + tu / tl))

def piston(mass, area, v0, k, p0, ta, t0):
    a = p0 * area + 19.62 * mass - k * v0 / area
    v = area / (2 * k) * (sqrt(a**2 + 4 * k * p0 * v0 * ta / t0) - a)
    return 2 * pi * sqrt(mass / (k + area**2 * p0 * v0 * ta / (t0 * v**2)))

def circuit(r1, r2, rf, c1, c2, beta):
    gain = beta * (c2 + 9)
    return ((12 * r2 / (r1 + r2) + 0.74) * gain + 11.35 * rf + 0.74 * rf * gain / c1) / (gain + rf)

def wing(sw, fuel, aspect, sweep, q, taper, thick, load_factor, gross, paint):
    c = cos(sweep * pi / 180)
    return (0.036 * sw**0.758 * fuel**0.0035 * (aspect / c**2)**0.6 * q**0.006 * taper**0.04 * (100 * thick / c)**-0.3 *
            (load_factor * gross)**0.49 + sw * paint)

def arm(X):
    angles = cumsum(X[:, :3], axis=1)
    return hypot(sum(X[:, 3:] * cos(angles), axis=1), sum(X[:, 3:] * sin(angles), axis=1))

def franke(x, y):
    bump = lambda a, b, s: exp(-((9 * x - a)**2 + (9 * y - b)**2) / s)
    return 0.75 * bump(2, 2, 4) + 0.75 * exp(-(9 * x + 1)**2 / 49 - (9 * y + 1) / 10) + 0.5 * bump(7, 3, 4) - 0.2 * bump(4, 7, 1)

def friedman(X):
    return 10 * sin(pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5)**2 + 10 * X[:, 3] + 5 * X[:, 4]

def decay(X, power):
    return X @ (1 / arange(1, X.shape[1] + 1)**power)

ishigami = columns(lambda a, b, c: sin(a) * (1 + 0.1 * c**4) + 7 * sin(b)**2)
borehole_box = [(0.05, 0.15), (100, 50000), (63070, 115600), (990, 1110), (63.1, 116), (700, 820), (1120, 1680), (9855, 12045)]

problems = {
    "log_sin": problem(funcs.log_sin, 750, cube(1)),
    "exp_cos": problem(funcs.exp_cos, 1000, cube(8)),
    "rational": problem(funcs.rational, 750, cube(8)),
    "halfspace4": problem(funcs.halfspace, 750, cube(4)),
    "halfspace8": problem(funcs.halfspace, 750, cube(8)),
    "ishigami": problem(ishigami, 200, [(-pi, pi)] * 3),
    "borehole": problem(columns(borehole), 300, borehole_box),
    "piston": problem(columns(piston), 400, [(30, 60), (0.005, 0.02), (0.002, 0.01), (1e3, 5e3), (9e4, 1.1e5), (290, 296), (340, 360)]),
    "circuit": problem(columns(circuit), 150, [(50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300)]),
    "wing": problem(columns(wing), 250, [(150, 200), (220, 300), (6, 10), (-10, 10), (16, 45), (0.5, 1), (0.08, 0.18), (2.5, 6), (1700, 2500), (0.025, 0.08)]),
    "arm": problem(arm, 800, [(0, 2 * pi)] * 3 + unit(3)),
    "franke": problem(columns(franke), 300, unit(2)),
    "waves": problem(lambda X: cos(1 + 6 * decay(X, 0.5)), 400, unit(6)),
    "peak": problem(lambda X: prod(1 / (0.1 + (X - 0.4)**2), axis=1), 500, unit(5)),
    "runge": problem(lambda X: 1 / (1 + 10 * sum(X**2, axis=1)), 400, cube(3)),
    "chirp": problem(lambda X: sin(30 * X[:, 0]**2) * exp(-X[:, 0]), 200, cube(1)),
    "ripple": problem(lambda X: sin(7 * X[:, 0] * X[:, 1]) + cos(5 * X[:, 1] + X[:, 2]), 600, cube(3)),
    "diffusion": problem(lambda X: 1 / (2.5 + decay(X, 1.5)), 500, cube(30)),
    "unused": problem(lambda X: exp(X[:, 3] * X[:, 17]) + sin(3 * X[:, 31]), 300, cube(50)),
    "kinks": problem(lambda X: exp(-sum(abs(X - 0.3) * arange(1, 5), axis=1) / 2), 500, unit(4)),
    "sobol_g": problem(lambda X: prod((abs(4 * X - 2) + arange(6)**2) / (1 + arange(6)**2), axis=1), 500, unit(6)),
    "hinge": problem(lambda X: maximum(sin(2 * X[:, 0]) + X[:, 1], X[:, 2] * X[:, 0]), 500, cube(3)),
    "cone": problem(lambda X: norm(X - 0.2, axis=1), 300, cube(3)),
    "front": problem(lambda X: tanh(20 * (X[:, 1] - 0.4 * sin(3 * X[:, 0]))), 500, cube(2)),
    "disc": problem(lambda X: where(norm(X, axis=1) < 0.7, 1 + X[:, 0], 0), 600, cube(2)),
    "piecewise": problem(funcs.piecewise, 500, unit(2)),
    "friedman_noisy": problem(friedman, 400, unit(10), noise=0.1),
    "franke_noisy": problem(columns(franke), 400, unit(2), noise=0.2),
    "borehole_noisy": problem(columns(borehole), 200, borehole_box, noise=0.01),
    "step_noisy": problem(funcs.piecewise, 1000, unit(2), noise=0.3),
    "few": problem(lambda X: exp(X[:, 0]) * cos(2 * X[:, 1]), 20, cube(2)),
    "scarce": problem(columns(borehole), 40, borehole_box),
}
