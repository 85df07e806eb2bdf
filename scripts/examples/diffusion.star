# A field as the output: -(a u')' = 1 on (0, 1) with u(0) = u(1) = 0, where log a is a sine series in d parameters.
d, runs, nodes = param("d", 8, "parameters"), param("runs", 200, "solves"), param("nodes", 255, "of the grid")
terms, steps = param("terms", 1500, "for sensing"), param("steps", 3000, "of the network's training")
effort = param("effort", 1.0, "of fit")

def solve(X):
    """Finite differences, a row for each row of X. The flux a u' is c - x, with the c that makes u(1) = 0."""
    x = (arange(nodes + 1) + 0.5) / (nodes + 1)
    modes = array([sin(j * pi * x) / (j * j) for j in range(1, d + 1)])
    resistance = exp(-X @ modes) / (nodes + 1)
    c = (resistance @ x) / sum(resistance, axis=1)
    return cumsum(resistance * (reshape(c, (-1, 1)) - x), axis=1)[:, :nodes]

X, T = sample.uniform(runs, d, seed=1), sample.sobol(1024, d, seed=2)
U, truth = solve(X), solve(T)

methods = {
    "joint sensing": lambda: poly.cs(X, U, poly.hyperbolic_cross(d, size=terms), joint=True),
    "network": lambda: dnn.train(X, U, layers=2, activation="tanh", optimizer="lbfgs", epochs=steps),
    "fit": lambda: fit(X, U, effort=effort, quiet=True),
}
for name, method in methods.items():
    began = time.now()
    model = method()
    seconds = (time.now() - began).seconds
    error = sqrt(sum((model(T) - truth)**2) / sum(truth**2))
    print("%-14s relative error %.1e in %.1f s" % (name, error, seconds))
