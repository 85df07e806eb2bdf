# Imaizumi and Fukumizu, Figures 2 and 3: 2-3-3-3-1 networks fitted to noisy samples of a function with a jump.
load("ersatz:paper/common.star", "size")

m, noise = param("m", 100, "samples"), param("noise", 0.5, "its standard deviation")
X = sample.uniform(m, 2, seed=1, bounds=(0, 1))
y = funcs.piecewise(X) + noise * sample.normal(m, seed=1)

net = dnn.train(X, y, layers=2, width=3, restarts=size(100, 100), epochs=size(20000, 50000), rate=1e-2, init="he")
bayes = dnn.bayes(X, y, layers=2, width=3, noise=noise, bound=3, draws=size(10000, 100000))
fits = {"function": funcs.piecewise, "least squares": net, "posterior mean": bayes}
for name, model in fits.items()[1:]:
    print("%-15s L2 error %.3f  %s" % (name, quad.error(funcs.piecewise, model, bounds=(0, 1)).l2, model))
plot.panels([plot.heatmap(f, bounds=(0, 1), title=name) for name, f in fits.items()], out="piecewise_fit.png")
