# The accuracy of fit and of its 95% intervals on real runs, beside the best peer's.
#
# The folder has NAME.npz with X, y, X_test and y_test, and peers.json, which gives each peer's error by set, and for
# the Gaussian processes their coverage and interval score. The error is the RMSE, and the interval score the mean of
# the width plus 40 times any overshoot, both over the standard deviation of y_test. Sets with several outputs are
# passed over, and so are intervals for a release that has none.
folder = param("folder", "", "where the sets are")
chosen = param("sets", "", "only these, with commas between")

# 2 / (1 - 0.95), the weight at which the true quantiles score best (Gneiting and Raftery, 2007).
OVERSHOOT_WEIGHT = 40

def rms(values):
    return sqrt(mean(values**2))

def judge_intervals(interval, y):
    """Returns the coverage and the interval score, in the output's units."""
    overshoot = maximum(interval.low - y, 0) + maximum(y - interval.high, 0)
    return mean(overshoot == 0), mean(interval.high - interval.low + OVERSHOOT_WEIGHT * overshoot)

all_peers = io.read(folder + "/peers.json")
gains, coverages, score_gains, times = [], [], [], []
for name in chosen.split(",") if chosen else all_peers:
    if name not in all_peers:
        fail("there is no set %s; there are %s" % (name, ", ".join(all_peers.keys())))
    runs, peers = io.read("%s/%s.npz" % (folder, name)), all_peers[name]
    T, y = runs["X_test"], runs["y_test"]
    if len(y.shape) > 1:
        continue
    began = time.now()
    model = fit(runs["X"], runs["y"], quiet=True)
    times.append((time.now() - began).nanoseconds / 1e9)

    spread = rms(y - mean(y))
    error = rms(model(T) - y) / spread
    best = min(peers.keys(), key=lambda peer: peers[peer]["error"])
    gains.append(peers[best]["error"] / error)
    line = "%-14s %5.1f s  error %.4f  best peer %.4f %-17s gain %.2f" % (
        name, times[-1], error, peers[best]["error"], "(%s)" % best, gains[-1])
    if hasattr(model, "predict"):
        coverage, score = judge_intervals(model.predict(T), y)
        process = min([p for p in peers.values() if "interval_score" in p], key=lambda p: p["interval_score"])
        coverages.append(coverage)
        score_gains.append(process["interval_score"] / (score / spread))
        line += "  coverage %.3f (process %.3f)  interval score %.3f (process %.3f)  gain %.2f" % (
            coverage, process["coverage"], score / spread, process["interval_score"], score_gains[-1])
    print(line)

if not gains:
    fail("none of these sets has a single output")
print("error: geometric mean gain %.2f, worst %.2f; %.1f s in all" % (geomean(gains), min(gains), sum(times)))
if coverages:
    print("intervals: geometric mean gain %.2f, worst %.2f; least coverage %.3f" %
          (geomean(score_gains), min(score_gains), min(coverages)))
