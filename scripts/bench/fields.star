# The accuracy and the time of fit on real runs with many outputs, beside principal components with a process each.
#
# The folder is that of campaigns.star. The error is the Frobenius norm of the misses, over that of y_test less its
# column means. The time of one output is the mean of three, spread over the columns.
folder = param("folder", "", "where the sets are")

def timed_fit(X, y):
    began = time.now()
    return fit(X, y, quiet=True, warn=False), (time.now() - began).nanoseconds / 1e9

gains = []
for name, peers in io.read(folder + "/peers.json").items():
    if "pca_gp" not in peers:
        continue
    runs = io.read("%s/%s.npz" % (folder, name))
    X, Y, truth = runs["X"], runs["y"], runs["y_test"]
    model, seconds = timed_fit(X, Y)
    one = mean([timed_fit(X, Y[:, k * Y.shape[1] // 6])[1] for k in [1, 3, 5]])
    p = model.predict(runs["X_test"])
    error = sqrt(sum((p.mean - truth)**2) / sum((truth - mean(truth, axis=0))**2))
    gains.append(peers["pca_gp"]["error"] / error)
    print("%-14s error %.4f  gain %.2f  coverage %.3f  rank %s  %.1f s, %.1f times one output" %
          (name, error, gains[-1], mean((p.low <= truth) & (truth <= p.high)), model.rank, seconds, seconds / one))
print("geometric mean gain %.2f" % geomean(gains))
