# The accuracy of fit on problems in files, beside the best peer's.
#
# The folder has NAME_train.csv and NAME_test.csv, with the output in the column y, and peers.json, which gives
# each peer's relative test error by problem.
folder = param("folder", "", "where the problems are")

gains = []
for name, peers in io.read(folder + "/peers.json").items():
    train, test = [io.read("%s/%s_%s.csv" % (folder, name, part)) for part in ["train", "test"]]
    began = time.now()
    model = fit(train, "y", quiet=True)
    seconds, error = (time.now() - began).seconds, norm(model(test) - test["y"]) / norm(test["y"])
    best = sorted(peers, key=peers.get)[0]
    gains.append(peers[best] / max(error, 1e-300))
    print("%-15s error %.1e  estimate %.1e  %4.1f s  best peer %.1e (%s)  gain %.3g" %
          (name, error, model.error_estimate, seconds, peers[best], best, gains[-1]))
print("geometric mean gain, counting none above 100: %.1f" % geomean(minimum(gains, 100)))
