# The accuracy of fit, and of its error estimate, on a wide set of problems.
load("problems.star", "draw", "problems")

names = param("problems", list(problems), "which to run")
seeds = param("seeds", [1], "a draw for each")
method = {"fit": lambda X, y: fit(X, y, quiet=True), "dnn": dnn.fit}[param("method", "fit", "fit or dnn")]

rows = []
for name in names:
    for seed in seeds:
        X, y, T, truth = draw(problems[name], seed)
        began = time.now()
        model = method(X, y)
        seconds, error = (time.now() - began).seconds, norm(model(T) - truth) / norm(truth)
        ratio = max(model.error_estimate, 1e-12) / max(error, 1e-12)
        rows.append({"error": error, "ratio": ratio, "seconds": seconds})
        best = model.leaderboard.sort("weight", reverse=True)[0]
        print("%-15s error %.1e  estimate %.1e (%5.2fx) %5.1f s  %s" % (name, error, model.error_estimate, ratio, seconds, best["model"]))

results = table(rows)
print("geometric mean error %.2e; estimate within 3x in %d of %d; longest %.0f s" %
      (geomean(maximum(results["error"], 1e-12)), sum(abs(log(results["ratio"])) <= log(3)), len(results), max(results["seconds"])))
