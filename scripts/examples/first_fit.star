# A first comparison: a sparse polynomial and a network, from the same 1,000 samples.
f = lambda X: exp(-sum(cos(X), axis=1) / 64)
X = sample.uniform(param("m", 1000, "samples"), 8, seed=1)
grid = quad.sparse_grid(8, level=param("level", 9, "of the test grid"))

cs = poly.cs(X, f(X), poly.hyperbolic_cross(8, s=26))
net = dnn.train(X, f(X), layers=5, width=50, epochs=param("epochs", 50000, "the most epochs"))
for model in [cs, net]:
    print("%-64s %.1e" % (model, quad.error(f, model, grid).rel_l2))
