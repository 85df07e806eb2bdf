# Adaptive sparse-grid interpolation against the isotropic grid, at equal numbers of calls, in 20 inputs.
d = 20
decay = param("decay", 3.0, "input j has the weight j**-decay")
degree = param("degree", 3, "the highest total degree of the isotropic grid, up to 4")
weights = arange(1, d + 1)**-decay
leja = [0, 1, -1, 0.57735, -0.65871]  # the first Leja points of [-1, 1]
T = sample.sobol(8192, d, seed=1)

def f(X):
    return 1 / (2 + X @ weights)

def error(p):
    return norm(p(T) - f(T)) / norm(f(T))

def compare(s):
    I = poly.total_degree(d, s)
    X = array([[leja[k] for k in nu] for nu in I])
    isotropic = error(poly.lstsq(X, f(X), I, bounds=(-1, 1)))  # with a point for each term, it interpolates
    adaptive = error(poly.interpolate(f, d, budget=len(I)))
    return {"calls": len(I), "isotropic": isotropic, "adaptive": adaptive, "ratio": isotropic / adaptive}

print(table([compare(s) for s in range(2, degree + 1)]))
