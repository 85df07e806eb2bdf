"""Kriging with the U criterion (AK-MCS; Echard, Gayton and Lemaire, 2011), as a peer for uq.failure.

It starts from a Latin hypercube of 12 points, and has a constant trend and an anisotropic Gaussian kernel of the
greatest likelihood. Its population has 400 / p points, for an error of 5%, thinned where they are densest. Its estimate
is judged against the true function on the same points, so it pays nothing for sampling error.
"""

import math
from dataclasses import dataclass

import numpy as np
from reliability_problems import Array, Problem, Proposal
from scipy import linalg, optimize, spatial, special, stats

INITIAL = 12
NUGGET = 1e-10


def kernel(A: Array, B: Array, lengths: Array) -> Array:
    return np.exp(-spatial.distance.cdist(A / lengths, B / lengths, "sqeuclidean") / 2)


class Kriging:
    def __init__(self, X: Array, y: Array, log_lengths: Array) -> None:
        self.X, self.lengths = X, np.exp(log_lengths)
        self.K = kernel(X, X, self.lengths)
        factor = np.linalg.cholesky(self.K + NUGGET * np.eye(len(y)))
        self.whiten = linalg.lapack.dtrtri(factor, lower=1)[0]
        self.ones, white = self.whiten.sum(axis=1), self.whiten @ y
        self.trend = self.ones @ white / (self.ones @ self.ones)
        white -= self.trend * self.ones
        self.variance = max(white @ white / len(y), 1e-300)
        self.coefficients = self.whiten.T @ white
        self.loss = len(y) * math.log(self.variance) / 2 + np.log(np.diag(factor)).sum()

    def gradient(self) -> Array:
        W = (self.whiten.T @ self.whiten - np.outer(self.coefficients, self.coefficients) / self.variance) * self.K
        T = self.X / self.lengths
        return W.sum(axis=1) @ T**2 - (T * (W @ T)).sum(axis=0)

    def mean(self, X: Array) -> Array:
        return self.trend + kernel(X, self.X, self.lengths) @ self.coefficients

    def u(self, X: Array) -> Array:
        k = kernel(X, self.X, self.lengths)
        white = k @ self.whiten.T
        share = 1 - np.einsum("ij,ij->i", white, white) + (1 - white @ self.ones) ** 2 / (self.ones @ self.ones)
        return np.abs(self.trend + k @ self.coefficients) / np.sqrt(self.variance * np.maximum(share, 1e-16))


def likeliest(X: Array, y: Array, starts: list[Array]) -> Kriging:
    def loss(log_lengths: Array) -> tuple[float, Array]:
        model = Kriging(X, y, log_lengths)
        return model.loss, model.gradient()

    limits, options = [(-3, 7)] * X.shape[1], {"maxfun": 25, "ftol": 1e-4}
    found = [optimize.minimize(loss, start, jac=True, bounds=limits, options=options) for start in starts]
    return Kriging(X, y, min(found, key=lambda result: result.fun).x)


@dataclass
class Course:
    history: list[tuple[int, float]]  # calls, and the estimate over the truth
    stop: int | None  # the calls at which min U >= 2 first held, with some failure predicted


def ak_mcs(problem: Problem, probability: float, budget: int, seed: int) -> Course:
    """Go on to the usual stop, and past it for as long as the estimate is more than 10% off."""
    d, rng = len(problem.bounds), np.random.default_rng(seed)
    Z, weights = Proposal(problem).draw(2**12, seed)
    usual = problem.inputs(rng.standard_normal((4096, d)))
    centre, scale = usual.mean(axis=0), usual.std(axis=0)
    points, values = (problem.inputs(Z) - centre) / scale, problem.values(Z)
    population = np.flatnonzero(rng.random(len(Z)) < max(400 / probability, 1e4) * weights / len(Z))

    first = special.ndtri(stats.qmc.LatinHypercube(d, seed=seed).random(INITIAL))
    X, y = (problem.inputs(first) - centre) / scale, problem.values(first)
    course, log_lengths = Course([], None), np.zeros(d)
    while True:
        fresh = [np.full(d, start) for start in [0.0, 2.0]] if len(y) < 30 or len(y) % 5 == 0 else []
        model = likeliest(X, y / np.std(y), [log_lengths, *fresh])
        log_lengths = np.log(model.lengths)
        ratio = float(weights @ (model.mean(points) < 0) / (weights @ (values < 0)))
        course.history.append((len(y), ratio))
        u = model.u(points[population])
        settled = u.min() >= 2 and ratio > 0
        if settled and course.stop is None:
            course.stop = len(y)
        if len(y) >= budget or settled and abs(ratio - 1) <= 0.1:
            return course
        chosen = population[u.argmin()]
        X, y = np.vstack([X, points[chosen]]), np.append(y, values[chosen])
        population = population[population != chosen]
