# Imaizumi and Fukumizu, Figure 4: networks against linear estimators, and the rates at which they converge.
load("ersatz:paper/common.star", "full", "size", "tiny", "trials")

noises = param("noise", [0.5, 0.05], "standard deviations; the paper's is 0.5")
counts = [20, 30] if tiny else size([100, 200, 400, 800, 1500], list(range(100, 1501, 100)))
restarts, epochs = size(20, 100), size(10000, 50000)
T = sample.sobol(size(16384, 65536), 2, seed=0, bounds=(0, 1))

def cell(seed, noise, n):
    X = sample.uniform(n, 2, seed=seed, bounds=(0, 1))
    y = funcs.piecewise(X) + noise * sample.normal(n, seed=seed)
    return [{"method": name, "loss": mean((model(T) - funcs.piecewise(T))**2)} for name, model in {
        "network": dnn.train(X, y, layers=2, width=3, restarts=restarts, epochs=epochs, rate=1e-2, init="he", seed=seed),
        "Gaussian kernel": kernel.ridge(X, y),
        "polynomial kernel": kernel.ridge(X, y, kernel="polynomial"),
        "series": kernel.series(X, y, bounds=(0, 1)),
    }.items()]

results = sweep(cell, {"noise": noises, "n": counts}, trials if tiny else size(5, 100), out="piecewise-cells" if full else None)
print(results.pivot(["noise", "method"], "n", "loss", stat="geomean").text())
for part in results.group(["noise", "method"]):
    slope = lstsq(column_stack([log(part["n"]), ones(len(part))]), log(part["loss"]))[0]
    print("noise %-5g %-18s squared error falls like n^%.2f" % (part[0]["noise"], part[0]["method"], slope))
plot.line(results, "n", "loss", by="method", panels="noise", stat="geomean", logx=True, logy=True, ylabel="squared L2 error", out="piecewise_rates.png")
