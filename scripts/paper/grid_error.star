# The error of networks in 8 inputs as the paper's sparse grid reports it, beside the true one.
load("ersatz:paper/common.star", "models", "networks", "sizes", "tiny", "trials")

grid = quad.sparse_grid(8, 2 if tiny else 9)
rows = []
for name, f in {"exp_cos": funcs.exp_cos, "rational": funcs.rational, "halfspace": funcs.halfspace}.items():
    for net in models(range(trials + 2), struct(f=f, d=8), networks([(2, 20)], 50000)["2x20"], min(750, sizes[-1])):
        e = quad.error(f, net, grid)
        rows.append({"function": name, "true": e.rel_l2, "grid": e.grid_rel_l2})

results = table(rows)
print("The grid's figure is missing where its sum is negative.")
print(results.text())
plot.scatter(results.filter(~isnan(results["grid"])), "true", "grid", by="function", logx=True, logy=True, out="grid_error.png")
