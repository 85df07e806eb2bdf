# Fits one case of fit_cases.py, and prints what fit_trust.py scores: a line for each name, with its numbers.
#
# Errors are over the standard deviation of the truth. What a release's models do not offer is left out, so that
# releases can be compared.
path = param("case", "", "the case's JSON file")
told = param("bounds", False, "give fit the true bounds")

case = io.read(path)
X, y, T, truth, runs = [array(case[key]) for key in ["X", "y", "T", "truth", "runs"]]
options = {"bounds": [tuple(pair) for pair in case["bounds"]]} if told else {}

began = time.now()
model = fit(X, y, quiet=True, **options)
print("seconds", (time.now() - began).nanoseconds / 1e9)

def rms(values):
    return sqrt(mean(values**2))

spread = rms(truth - mean(truth))
estimate = model.rmse if hasattr(model, "rmse") else model.error_estimate * rms(y)
print("error", rms(model(T) - truth) / spread)
print("estimate", estimate / spread)
print("warnings", len(getattr(model, "warnings", [])))
if hasattr(model, "outliers"):
    print("outliers", *list(model.outliers))
if hasattr(model, "predict"):
    interval = model.predict(T)
    print("coverage", mean((interval.low <= runs) * (runs <= interval.high)))
