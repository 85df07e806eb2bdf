# Standard problems of global optimisation, which Ersatz and Python both read. Each has its usual box, and the least value
# that the literature gives, to full precision. None of them was used to tune minimize.

def branin(X):
    x, y = X[:, 0], X[:, 1]
    return (y - 5.1 / (4 * pi**2) * x**2 + 5 / pi * x - 6)**2 + 10 * (1 - 1 / (8 * pi)) * cos(x) + 10

def goldstein_price(X):
    x, y = X[:, 0], X[:, 1]
    first = 1 + (x + y + 1)**2 * (19 - 14 * x + 3 * x**2 - 14 * y + 6 * x * y + 3 * y**2)
    return first * (30 + (2 * x - 3 * y)**2 * (18 - 32 * x + 12 * x**2 + 48 * y - 36 * x * y + 27 * y**2))

def six_hump_camel(X):
    x, y = X[:, 0], X[:, 1]
    return (4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + (4 * y**2 - 4) * y**2

def hartmann(X, steepness, centres):
    total = 0
    for depth, a, p in zip([1, 1.2, 3, 3.2], steepness, centres):
        total = total - depth * exp(-sum(array(a) * (X - array(p) / 1e4)**2, axis=1))
    return total

def hartmann3(X):
    centres = [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    return hartmann(X, [[3, 10, 30], [0.1, 10, 35]] * 2, centres)

def hartmann6(X):
    steepness = [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14], [3, 3.5, 1.7, 10, 17, 8],
                 [17, 8, 0.05, 10, 0.1, 14]]
    centres = [[1312, 1696, 5569, 124, 8283, 5886], [2329, 4135, 8307, 3736, 1004, 9991],
               [2348, 1451, 3522, 2883, 3047, 6650], [4047, 8828, 8732, 5743, 1091, 381]]
    return hartmann(X, steepness, centres)

def shekel(X):
    total = 0
    for width, centre in zip([0.1, 0.2, 0.2, 0.4, 0.4], [[4] * 4, [1] * 4, [8] * 4, [6] * 4, [3, 7, 3, 7]]):
        total = total - 1 / (sum((X - array(centre))**2, axis=1) + width)
    return total

def rosenbrock(X):
    return sum(100 * (X[:, 1:] - X[:, :-1]**2)**2 + (X[:, :-1] - 1)**2, axis=1)

def ackley(X):
    return 20 + exp(1) - 20 * exp(-0.2 * sqrt(mean(X**2, axis=1))) - exp(mean(cos(2 * pi * X), axis=1))

def michalewicz(X):
    return -sum(sin(X) * sin((arange(X.shape[1]) + 1) * X**2 / pi)**20, axis=1)

def styblinski_tang(X):
    return sum(X**4 - 16 * X**2 + 5 * X, axis=1) / 2

def levy(X):
    w = 1 + (X - 1) / 4
    middle = sum((w[:, :-1] - 1)**2 * (1 + 10 * sin(pi * w[:, :-1] + 1)**2), axis=1)
    return sin(pi * w[:, 0])**2 + middle + (w[:, -1] - 1)**2 * (1 + sin(2 * pi * w[:, -1])**2)

def griewank(X):
    return sum(X**2, axis=1) / 4000 - prod(cos(X / sqrt(arange(X.shape[1]) + 1)), axis=1) + 1

# Boxes that have the minimum at or near their centre are moved off it.
problems = {
    "branin": (branin, [(-5, 10), (0, 15)], 5 / (4 * pi)),
    "goldstein_price": (goldstein_price, [(-2, 2)] * 2, 3),
    "six_hump_camel": (six_hump_camel, [(-3, 3), (-2, 2)], -1.0316284534898774),
    "hartmann3": (hartmann3, [(0, 1)] * 3, -3.862779787332663),
    "rosenbrock": (rosenbrock, [(-5, 10)] * 4, 0),
    "shekel": (shekel, [(0, 10)] * 4, -10.153199679058229),
    "ackley": (ackley, [(-20, 45)] * 5, 0),
    "michalewicz": (michalewicz, [(0, pi)] * 5, -4.687658179088148),
    "hartmann6": (hartmann6, [(0, 1)] * 6, -3.3223680114155147),
    "styblinski_tang": (styblinski_tang, [(-5, 5)] * 6, -39.16616570377141 * 6),
    "levy": (levy, [(-5, 15)] * 8, 0),
    "griewank": (griewank, [(-400, 800)] * 10, 0),
}
