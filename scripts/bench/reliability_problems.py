"""Reliability problems, and their probabilities by closed forms or by numpy.

HELD_OUT has the problems of the TNO black-box reliability challenge (RP) and three classics, with the formulas and
distributions that otbenchmark lists. The method's settings were chosen on TUNING alone.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import integrate, special, stats

Array = Any
Marginal = tuple[str, float, float]
FUNCTIONS = {name: getattr(np, name) for name in "abs cos exp maximum minimum pi sin sqrt sum where".split()}


@dataclass
class Problem:
    name: str
    bounds: list[Marginal]
    formula: str  # of X or its columns x1, x2 ..., in both Python and Starlark
    exact: float | None = None

    def source(self) -> str:
        columns = "".join(f"    x{j + 1} = X[:, {j}]\n" for j in range(len(self.bounds)) if f"x{j + 1}" in self.formula)
        return f"def g(X):\n{columns}    return {self.formula}\n"

    def inputs(self, Z: Array) -> Array:
        return np.column_stack([at_score(marginal, z) for marginal, z in zip(self.bounds, Z.T, strict=True)])

    def values(self, Z: Array) -> Array:
        scope = dict(FUNCTIONS)
        exec(self.source(), scope)
        return scope["g"](self.inputs(Z))


def at_score(marginal: Marginal, z: Array) -> Array:
    kind, a, b = marginal
    if kind == "normal":
        return a + b * z
    if kind == "lognormal":
        return np.exp(a + b * z)
    if kind == "uniform":
        return a + (b - a) * special.ndtr(z)
    if kind == "gumbel":
        return a - b * np.log(-special.log_ndtr(z))
    return b * (-special.log_ndtr(-z)) ** (1 / a)  # Weibull


class Proposal:
    """Equal parts of the standard normal, a wide one, and one that is shifted to the mean of the failures."""

    def __init__(self, problem: Problem) -> None:
        d = len(problem.bounds)
        self.scales = [1.0, 1 + 2.5 / math.sqrt(d), 1.0]
        self.shifts = np.zeros((3, d))
        rng = np.random.default_rng(0)
        for _ in range(12):  # the cross-entropy method
            Z = self.shifts[2] + rng.standard_normal((20_000, d))
            g = problem.values(Z)
            Z = Z[g <= max(0, np.quantile(g, 0.1))]
            self.shifts[2] = special.softmax(-Z @ self.shifts[2]) @ Z

    def draw(self, count: int, seed: int) -> tuple[Array, Array]:
        """So many points of each part, and the standard normal density over the proposal's."""
        d = self.shifts.shape[1]
        normal = special.ndtri(stats.qmc.Sobol(d, seed=seed, bits=52).random(count))
        parts = list(zip(self.shifts, self.scales, strict=True))
        Z = np.vstack([shift + scale * normal for shift, scale in parts])
        logs = [-(((Z - shift) / scale) ** 2).sum(axis=1) / 2 - d * math.log(scale) for shift, scale in parts]
        return Z, 3 / sum(np.exp(log - logs[0]) for log in logs)


def truth(problem: Problem) -> list[float]:
    """The probability, and its relative standard error."""
    if problem.exact is not None:
        return [problem.exact, 0.0]
    proposal, estimates = Proposal(problem), []
    for seed in range(16):
        Z, weights = proposal.draw(2**17, seed)
        estimates.append(np.mean(weights * (problem.values(Z) < 0)))
    return [float(np.mean(estimates)), float(stats.sem(estimates) / np.mean(estimates))]


def normal(*moments: tuple[float, float]) -> list[Marginal]:
    return [("normal", mean, std) for mean, std in moments]


def standard(d: int) -> list[Marginal]:
    return normal((0, 1)) * d


def lognormal(*moments: tuple[float, float]) -> list[Marginal]:
    """Lognormal inputs with these means and standard deviations of their own."""
    variances = [(mean, math.log1p((std / mean) ** 2)) for mean, std in moments]
    return [("lognormal", math.log(mean) - v / 2, math.sqrt(v)) for mean, v in variances]


def gumbel(mean: float, std: float) -> list[Marginal]:
    scale = std * math.sqrt(6) / math.pi
    return [("gumbel", mean - np.euler_gamma * scale, scale)]


def uniform(low: float, high: float) -> list[Marginal]:
    return [("uniform", low, high)]


def least(*formulas: str) -> str:
    return formulas[0] if len(formulas) == 1 else f"minimum({formulas[0]}, {least(*formulas[1:])})"


def tail(beta: float) -> float:
    return float(special.ndtr(-beta))


HELD_OUT = [
    Problem("RP8", lognormal(*[(120, 12)] * 4, (50, 10), (40, 8)), "x1 + 2*x2 + 2*x3 + x4 - 5*x5 - 5*x6"),
    Problem(
        "RP14",
        uniform(70, 80) + normal((39, 0.1)) + gumbel(1500, 350) + normal((400, 0.1), (250_000, 35_000)),
        "x1 - 32 / (pi * x2**3) * sqrt(x3**2 * x4**2 / 16 + x5**2)",
    ),
    Problem("RP22", standard(2), "2.5 - (x1 + x2) / sqrt(2) + 0.1 * (x1 - x2)**2"),
    Problem("RP24", normal((10, 3)) * 2, "2.5 - 0.2357 * (x1 - x2) + 0.00463 * (x1 + x2 - 20)**4"),
    Problem("RP25", standard(2), "maximum(x1**2 - 8*x2 + 16, -16*x1 + x2 + 32)"),
    Problem("RP28", normal((78064, 11710), (0.0104, 0.00156)), "x1 * x2 - 146.14"),
    Problem("RP31", standard(2), "2 - x2 + 256 * x1**4"),
    Problem("RP33", standard(3), "minimum(3 * sqrt(3) - x1 - x2 - x3, 3 - x3)"),
    Problem("RP35", standard(2), "minimum(2 - x2 + exp(-0.1 * x1**2) + (0.2 * x1)**4, 4.5 - x1 * x2)"),
    Problem(
        "RP38",
        normal(*[(mean, mean / 10) for mean in [350, 50.8, 3.81, 173, 9.38, 33.1, 0.036]]),
        "15.59e4 - x1 * x2**3 / (2 * x3**3) * (x4**2 - 4*x5*x6*x7**2 + x4 * (x6 + 4*x5 + 2*x6*x7))"
        " / (x4 * x5 * (x4 + x6 + 2*x6*x7))",
    ),
    Problem("RP53", normal((1.5, 1), (2.5, 1)), "sin(2.5 * x1) + 2 - (x1**2 + 4) * (x2 - 1) / 20"),
    Problem("RP54", [("weibull", 1, 1)] * 20, "sum(X, axis=1) - 8.951", float(special.gammainc(20, 8.951))),
    Problem(
        "RP55",
        uniform(-1, 1) * 2,
        "minimum(0.2 + 0.6 * (x1 - x2)**4 - abs(x1 - x2) / sqrt(2), 5 / sqrt(2) - 2.2 - abs(x1 - x2))",
    ),
    Problem("RP57", standard(2), "minimum(maximum(3 - x1**2 + x2**3, 2 - x1 - 8*x2), (x1 + 3)**2 + (x2 + 3)**2 - 4)"),
    Problem(
        "RP60",
        lognormal((2200, 220), (2100, 210), (2300, 230), (2000, 200), (1200, 480)),
        f"minimum(x1 - x5, maximum({least('x2', 'x3', 'x4')} - x5 / 2, maximum(x4, minimum(x2, x3)) - x5))",
    ),
    Problem(
        "RP63",
        standard(100),
        "0.1 * sum(X[:, 1:]**2, axis=1) - 4.5 - x1",
        integrate.quad(lambda s: stats.chi2.pdf(s, 99) * tail(0.1 * s - 4.5), 0, 200)[0],
    ),
    Problem("RP75", standard(2), "3 - x1 * x2"),
    Problem("RP77", normal((10, 0.5), (0, 1), (4, 1)), "where(x3 <= 5, x1 - x2 - x3, x3 - x2)"),
    Problem("RP89", standard(2), "minimum(8 - x1**2 - x2, 6 - x1 / 5 - x2)"),
    Problem(
        "RP91",
        normal((0.07433, 0.005), (0.1, 0.01), (13, 60), (4751, 48), (-684, 11)),
        least(
            "0.847 + 0.96*x2 + 0.986*x3 - 0.216*x4 + 0.077*x2**2 + 0.11*x3**2 + 7/378*x4**2 - x3*x2 - 0.106*x2*x4"
            " - 0.11*x3*x4",
            "84000 * x1 / sqrt(x3**2 + x4**2 - x3*x4 + 3*x5**2) - 1",
            "84000 * x1 / abs(x4) - 1",
        ),
    ),
    Problem("RP107", standard(10), "5 * sqrt(10) - sum(X, axis=1)", tail(5)),
    Problem(
        "RP110",
        standard(2),
        "minimum(where(x1 <= 3.5, 0.85 - 0.1*x1, 4 - x1), where(x2 <= 2, 2.3 - x2, 0.5 - 0.1*x2))",
        tail(4) + tail(5) - tail(4) * tail(5),
    ),
    Problem("RP111", standard(2), "12.5 - abs(x1 * x2)"),
    Problem(
        "four branches",
        standard(2),
        "minimum(3 + 0.1 * (x1 - x2)**2 - abs(x1 + x2) / sqrt(2), 7 / sqrt(2) - abs(x1 - x2))",
    ),
    Problem("R - S", normal((4, 1), (2, 1)), "x1 - x2", tail(math.sqrt(2))),
    Problem("axial beam", lognormal((300, 30)) + normal((75_000, 5000)), "x1 - x2 / (100 * pi)"),
]

TUNING = [
    Problem("plane", standard(5), "6 - sum(X, axis=1) / sqrt(5)", tail(6)),
    Problem("two sides", standard(2), "minimum(3.5 - 0.8*x1 - 0.6*x2, 3 * (3.8 + x1))"),
    Problem("three sides", standard(4), least("4 - x1 + 0.1*x2**2", "8 + 1.4*x2 + 1.4*x3", "4.2 + 0.6*x1 - 0.8*x4")),
    Problem("wedge", standard(3), "maximum(2.2 - x1 + 0.2*x3, 5 - 2*x2 - x3)"),
    Problem("bowl", standard(2), "5 - x2 - 0.5 * (x1 - 0.1)**2"),
    Problem("waves", standard(2), "3.2 - x1 + 0.6 * cos(2 * x2 + 1) + 0.3 * x2"),
    Problem("cubic", normal((10, 5), (9.9, 5)), "x1**3 + x2**3 - 18"),
    Problem("steep", standard(2), "exp(0.4 * (x1 + 2) + 6.2) - exp(0.3 * x2 + 5) - 200"),
    Problem("cliff", standard(2), "where(x2 > 1, 3.4 - x1 - 0.3*x2, 4.5 - x1)"),
    Problem("island", standard(2), "minimum(4 - x1, (x1 + 1.5)**2 + (x2 - 3)**2 - 1)"),
    Problem("corner", uniform(0, 1) * 4, "3.8 - sum(X, axis=1)", 0.2**4 / 24),
    Problem("shell", standard(3), "30 - sum(X**2, axis=1)", float(stats.chi2.sf(30, 3))),
    Problem(
        "oscillator",
        normal((1, 0.05), (1, 0.1), (0.1, 0.01), (0.5, 0.05), (1, 0.2), (1, 0.2)),
        "3*x4 - abs(2 * x5 / (x2 + x3) * sin(sqrt((x2 + x3) / x1) * x6 / 2))",
    ),
    Problem("deflection", lognormal((1, 0.3), (2, 0.1), (5, 0.6), (1, 0.08)), "9 - x1 * x2**3 / (x3 * x4**3)"),
    Problem("loads", lognormal((1, 0.2)) * 12, "14.6 - sum(X, axis=1)"),
]
