# The paper's comparison on the authors' own data, from github.com/ndexter/MLFA.
#
#   ersatz run examples/mlfa --train exp_cos_..._uniform_random_pts.mat --test exp_cos_..._sparse_grid_pts.mat
train = io.read(param("train", "", "a MAT file of samples"))
test = io.read(param("test", "", "a MAT file of the same function on a sparse grid"))
trials, epochs = param("trials", 3, "how many of the file's 20"), param("epochs", 50000, "the most epochs")

data = [(train["X"][:, :, k], train["Y"][:, 0, k]) for k in range(trials)]
I = poly.hyperbolic_cross(train["X"].shape[1], size=param("terms", 3000, "of the polynomials"))
models = {
    "weighted l1": [poly.cs(X, y, I) for X, y in data],
    "unweighted l1": [poly.cs(X, y, I, weighted=False) for X, y in data],
    "5x50 network": dnn.train_all(data, layers=5, width=50, epochs=epochs),
}

# The grid's weights can be negative, so its figure can be far off or have no root. The plain mean cannot.
T, truth, w = test["X"], test["Y"][:, 0], test["W"][:, 0]
print(table([
    {"method": name, "by the grid's weights": sqrt(w @ (g(T) - truth)**2 / (w @ truth**2)), "at its points": norm(g(T) - truth) / norm(truth)}
    for name, fits in models.items()
    for g in fits
]).summarize("method", **{"by the grid's weights": "mean", "at its points": "mean"}))
