# Joint sensing of 255 outputs against sensing each alone, both cross-validated. The error is relative, in L2.
chosen = param("problems", "affine,layers,oscillator,plume", "with commas between")
runs, terms = param("runs", 200, "of each"), param("terms", 1500, "at least")
alone = param("alone", True, "whether to sense each output alone too")

x = (arange(256) + 0.5) / 256

def column(X, j):
    return X[:, j:j + 1]

def diffuse(a):
    """Solves -(a u')' = 1 with u(0) = u(1) = 0, for each row of a."""
    c = ((1 / a) @ x) / sum(1 / a, axis=1)
    return cumsum((reshape(c, (-1, 1)) - x) / a, axis=1)[:, :255] / 256

def affine(X):
    return diffuse(2 + X @ array([cos(j * pi * x) / (j * j) for j in range(1, 9)]))

def layers(X):
    return diffuse(exp(X @ array([where(floor(10 * x) == j, 0.5, 0) for j in range(10)])))

def oscillator(X):
    t = 3 * x[1:]
    phase = (4 + 0.6 * column(X, 0)) * t + 0.3 * column(X, 1)
    return (1 + 0.2 * column(X, 2)) * exp(-(0.5 + 0.2 * column(X, 3)) * t) * cos(phase) + 0.1 * column(X, 4) * t

def plume(X):
    distance = (x[1:] - 0.5 - 0.1 * column(X, 0)) / (0.2 + 0.04 * column(X, 1))
    return exp(0.3 * column(X, 2) - distance**2) / (1 + 0.3 * column(X, 3) * x[1:])

problems = {"affine": (affine, 8), "layers": (layers, 10), "oscillator": (oscillator, 5), "plume": (plume, 4)}

def measure(f, d, joint):
    X, T = sample.uniform(runs, d, seed=1), sample.sobol(2048, d, seed=2)
    Y, truth, I = f(X), f(T), poly.hyperbolic_cross(d, size=terms)
    began = time.now()
    p = poly.cs(X, Y, I, joint=joint)
    seconds = (time.now() - began).seconds
    return seconds, sqrt(sum((p(T) - truth)**2) / sum(truth**2))

for name in chosen.split(","):
    if name not in problems:
        fail("there is no problem %s; there are %s" % (name, ", ".join(problems.keys())))
    f, d = problems[name]
    seconds, error = measure(f, d, True)
    line = "%-10s joint %6.2f s, error %.2e" % (name, seconds, error)
    if alone:
        slower, other = measure(f, d, False)
        line += "; alone %6.2f s, error %.2e; %.1f times faster" % (slower, other, slower / seconds)
    print(line)
