# Figure 6: how trials of one training differ.
load("ersatz:paper/common.star", "models", "networks", "problem", "size", "sizes", "study")

p, methods = problem(funcs.halfspace, 2), networks(size([(5, 50)], [(10, 100)]), 50000)
results = study("fig06", {"halfspace": p}, methods)

nets = models(range(size(8, 20)), p, methods.values()[0], min(750, sizes[-1]))
print("%d of %d trials reached the tolerance" % (len([n for n in nets if n.status == "converged"]), len(nets)))
losses = plot.overlay([plot.line(n.history, logy=True, xlabel="epoch", ylabel="loss") for n in nets])
plot.panels([losses, plot.box(results, "m", "error", logy=True, xlabel="samples")], out="fig06.png")
