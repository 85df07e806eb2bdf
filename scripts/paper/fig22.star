# Figure 22: noise in the samples.
load("ersatz:paper/common.star", "full", "log_sin", "networks", "problem", "sensing", "size", "sizes", "study")

functions = {"log_sin, K=10": log_sin(10), "exp_cos, d=8": problem(funcs.exp_cos, 8), "rational, d=8": problem(funcs.rational, 8)}
methods = sensing | networks(size([(3, 30)], [(10, 100)]), 10000)
results = study("fig22", functions, methods, sizes if full else sizes[1:], noise=[0, 1e-3, 1e-2, 1e-1])

plot.panels([
    plot.line(part, "m", "error", by="noise", stat="mean", band=False, logy=True, xlabel="samples",
              title="%s: %s" % (part[0]["function"], part[0]["method"]))
    for part in results.group(["function", "method"])
], columns=3, out="fig22.png")
