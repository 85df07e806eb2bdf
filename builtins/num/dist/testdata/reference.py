"""Writes reference.json: values from scipy, and recurrences from exact moments in mpmath's long arithmetic."""

import json
import math
import sys
from pathlib import Path

import mpmath as mp
from scipy import stats

SCORES = [-20, -8.5, -3.3, -0.2, 0.7, 4.1, 8.5, 20]
DEGREES = [1, 2, 10, 60]
INF = math.inf
MARGINALS: dict[str, list[list[float]]] = {
    "truncnormal": [[1, 2, 0, 4], [0, 1, 10, INF], [0, 1, -INF, -10], [5, 1, 0, 1000], [0, 1, 10, 10.5]],
    "weibull": [[0.5, 2], [3, 1], [80, 1]],
    "gumbel": [[0, 2]],
    "gamma": [[0.3, 2], [500, 1]],
    "beta": [[0.3, 0.7, 0, 1], [0.5, 1.5, -1, 0], [2, 300, 0, 1], [400, 500, 0, 1], [0.05, 0.05, 0, 1]],
    "triangular": [[0, 0, 2], [-1, 0, 0], [0, 1, 4]],
}


def quantile(kind: str, p: list[float], z: float) -> float:
    """The value at a normal score. Where scipy would lose digits to a difference, it is from the closed form."""
    if kind == "truncnormal":
        low, high = (mp.ncdf((mp.mpf(end) - p[0]) / p[1]) for end in p[2:])
        return float(p[0] + p[1] * mp.sqrt(2) * mp.erfinv(2 * (low + mp.ncdf(z) * (high - low)) - 1))
    if kind == "triangular":
        width = p[2] - p[0]
        if mp.ncdf(z) * width < p[1] - p[0]:
            return float(p[0] + mp.sqrt(mp.ncdf(z) * width * (p[1] - p[0])))
        return float(p[2] - mp.sqrt(mp.ncdf(-z) * width * (p[2] - p[1])))
    if kind == "beta" and p[3] == 0:
        return -quantile(kind, [p[1], p[0], 0, -p[2]], -z)
    law = {
        "weibull": lambda: stats.weibull_min(p[0], scale=p[1]),
        "gumbel": lambda: stats.gumbel_r(p[0], p[1]),
        "gamma": lambda: stats.gamma(p[0], scale=p[1]),
        "beta": lambda: stats.beta(p[0], p[1], p[2], p[3] - p[2]),
    }[kind]()
    x = float(law.ppf(stats.norm.cdf(z)) if z < 0 else law.isf(stats.norm.sf(z)))
    return 0 if 0 < x <= sys.float_info.min else x  # which is scipy's sign of underflow


def moments(kind: str, parameters: list[float], n: int) -> list[mp.mpf]:
    """The first n moments, in proportion, of the distribution or of a shifted copy."""
    p = [mp.mpf(x) for x in parameters]
    if kind == "weibull":
        return [p[1] ** k * mp.gamma(1 + k / p[0]) for k in range(n)]
    if kind == "gamma":
        return [p[1] ** k * mp.rf(p[0], k) for k in range(n)]
    if kind == "beta":
        return [(p[3] - p[2]) ** k * mp.rf(p[0], k) / mp.rf(p[0] + p[1], k) for k in range(n)]
    if kind == "triangular":
        width, mode = p[2] - p[0], p[1] - p[0]
        return [sum(width**i * mode ** (k - i) for i in range(k + 1)) / ((k + 1) * (k + 2)) for k in range(n)]
    if kind == "gumbel":
        cumulants = [0, mp.euler] + [mp.factorial(k - 1) * mp.zeta(k) for k in range(2, n)]
        m = [mp.mpf(1)]
        for k in range(1, n):
            m.append(sum(math.comb(k - 1, i - 1) * cumulants[i] * m[k - i] for i in range(1, k + 1)))
    else:
        low, high = ((end - p[0]) / p[1] for end in p[2:])
        m = [mp.ncdf(high) - mp.ncdf(low)]
        for k in range(1, n):
            ends = sum(sign * z ** (k - 1) * mp.npdf(z) for sign, z in [(1, low), (-1, high)] if mp.isfinite(z))
            m.append(ends + (k - 1) * m[max(k - 2, 0)])
    return [x * p[1] ** k for k, x in enumerate(m)]


def couplings(m: list[mp.mpf]) -> dict[int, list[float]]:
    """a_k - a_0 and b_k, by Chebyshev's algorithm."""
    older, old = [mp.mpf(0)] * len(m), m
    a, square, found = m[1] / m[0], mp.mpf(0), {}
    for k in range(1, max(DEGREES) + 1):
        older, old = old, [old[i + 1] - a * old[i] - square * older[i] for i in range(len(old) - 1)]
        a, square = old[k + 1] / old[k] - older[k] / older[k - 1], old[k] / older[k - 1]
        if k in DEGREES:
            found[k] = [float(a - m[1] / m[0]), float(mp.sqrt(square))]
    return found


mp.mp.dps = 500
cases = [
    {
        "spec": {"kind": kind, "a": p[0], "b": p[1], "more": [x if math.isfinite(x) else str(x) for x in p[2:]]},
        "values": [[z, quantile(kind, p, z)] for z in SCORES],
        "recurrence": couplings(moments(kind, p, 2 * max(DEGREES) + 3)),
    }
    for kind, members in MARGINALS.items()
    for p in members
]
Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(json.dumps(case) for case in cases) + "\n]\n")
