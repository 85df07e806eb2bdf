# Theorem 5.5: a ReLU network whose last layer alone is trained does as well as compressed sensing.
load("ersatz:paper/common.star", "error", "full", "problem", "sizes", "trials")

p = problem(funcs.exp_cos, 8)

def cell(seed, m):
    X = sample.uniform(m, 8, seed=seed)
    net, cs = dnn.emulate(p.I, X=X, y=p.f(X)), poly.cs(X, p.f(X), p.I, truth=p.truth)
    return [{"method": "network", "error": error(p, net), "depth": net.depth, "size": net.size}, {"method": "weighted l1", "error": error(p, cs)}]

results = sweep(cell, {"m": sizes}, trials, out="theorem-cells" if full else None)
print(results.summarize(["m", "method"], error="median", depth="median", size="median").text())
plot.line(results, "m", "error", by="method", logy=True, xlabel="samples", out="theorem.png")
