"""Print sklearn.json: what scikit-learn gives for the estimators of this package."""

import itertools
import json

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_score

rng = np.random.default_rng(0)
X, T = rng.uniform(size=(60, 2)), rng.uniform(size=(5, 2))
y = np.sin(6 * X[:, 0]) + X[:, 1] + 0.1 * rng.normal(size=60)
found: dict[str, list[float]] = {"X": X.ravel().tolist(), "T": T.ravel().tolist(), "y": y.tolist()}
scoring = {"cv": LeaveOneOut(), "scoring": "neg_mean_squared_error"}

for name, estimator, grid in [
    ("gaussian", KernelRidge(kernel="rbf"), {"gamma": [0.5 / h**2 for h in [0.01, *np.linspace(0.1, 2, 20)]]}),
    ("polynomial", KernelRidge(kernel="poly", gamma=1, coef0=1), {"degree": [1, 2, 3, 4, 5]}),
]:
    search = GridSearchCV(estimator, {**grid, "alpha": [0.01, 0.4, 0.8, 1.2, 1.6, 2]}, **scoring).fit(X, y)
    found[name] = [*search.predict(T), -search.best_score_]


def waves(points: np.ndarray, highest: int) -> np.ndarray:
    """The products of a sine or cosine in each input, without the constant."""
    angles = 2 * np.pi * points[:, :, None] * np.arange(1, highest + 1)
    factors = np.concatenate([np.ones((len(points), 2, 1)), np.sin(angles), np.cos(angles)], axis=2)
    return np.stack([a * b for a, b in itertools.product(factors[:, 0].T, factors[:, 1].T)], axis=1)[:, 1:]


scores = {f: -cross_val_score(LinearRegression(), waves(X, f), y, **scoring).mean() for f in (1, 2)}
best = min(scores, key=lambda f: scores[f])
found["series"] = [*LinearRegression().fit(waves(X, best), y).predict(waves(T, best)), scores[best]]

lengths = [0.3, 0.9]
for name, kernel in {
    "gaussian": RBF(lengths),
    "matern52": Matern(lengths, nu=2.5),
    "matern32": Matern(lengths),
}.items():
    mean, deviation = GaussianProcessRegressor(kernel, alpha=0.01, optimizer=None).fit(X, y).predict(T, return_std=True)
    found["process " + name] = [*mean, *deviation**2]
print(json.dumps(found))
