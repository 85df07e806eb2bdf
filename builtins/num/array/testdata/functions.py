"""Prints the functions' true values, rounded to double, at hard and at random arguments.

    python functions.py 24 > functions.txt

The number says how many random arguments of each kind to take. It needs mpmath.
"""

import math
import random
import sys
from collections.abc import Callable

import mpmath as mp

mp.mp.prec = 1400  # enough to reduce the largest double by pi
random.seed(1)
COUNT = int(sys.argv[1])
LARGEST = sys.float_info.max


def between(lo: float, hi: float) -> list[float]:
    return [random.uniform(lo, hi) for _ in range(COUNT)]


def sizes(lo: float, hi: float) -> list[float]:
    """Returns numbers from 2^lo to 2^hi."""
    return [2.0**e for e in between(lo, hi)]


def signed(values: list[float]) -> list[float]:
    return [random.choice([-1, 1]) * x for x in values]


def near(centre: float) -> list[float]:
    return [centre + x for x in signed(sizes(-53, -1))]


def show(name: str, arguments: tuple[float, ...], value: mp.mpf | mp.mpc) -> None:
    if mp.im(value) == 0:
        print(name, *map(repr, arguments), repr(float(mp.nstr(mp.re(value), 40))))


def unary(name: str, f: Callable[[mp.mpf], mp.mpf | mp.mpc], arguments: list[float]) -> None:
    for x in [5e-324, 1e-310, *arguments]:
        show(name, (x,), f(mp.mpf(x)))


def main() -> None:
    positive = [*sizes(-1074, 1023.9), *between(0, 4), LARGEST]
    small = signed(sizes(-1074, 0))
    growth = [*small, *between(-25, 25), *between(-746, 711), *between(708, 711), 709.5, 709.78, 710.47, -745.1]
    zeros = [float(mp.pi / 2 * round(n)) for n in [1, 2, 3, 4, 29, *sizes(0, 50)]]
    # No double is nearer to a multiple of pi/2 than the last of these.
    angles = [*signed(positive), *between(-7, 7), *signed(zeros), 1e22, 6381956970095103 * 2.0**797]
    unit = [*small, *between(-1, 1), *signed([1 - x for x in sizes(-53, -1)])]
    poles = [x - random.randrange(1, 180) for x in signed(sizes(-40, -1))]

    unary("sqrt", mp.sqrt, positive)
    unary("cbrt", lambda x: mp.sign(x) * mp.cbrt(abs(x)), signed(positive))
    for name in ["exp", "expm1", "sinh", "cosh", "tanh"]:
        unary(name, getattr(mp, name), growth + between(-2, 2))
    unary("log", mp.log, positive + near(1))
    unary("log2", lambda x: mp.log(x, 2), positive + near(1))
    unary("log10", mp.log10, positive + near(1))
    unary("log1p", mp.log1p, positive + unit)
    for name in ["sin", "cos", "tan"]:
        unary(name, getattr(mp, name), angles)
    for name in ["sin", "cos", "tanh"]:
        unary("arc" + name, getattr(mp, "a" + name), unit)
    for name in ["tan", "sinh"]:
        unary("arc" + name, getattr(mp, "a" + name), signed(positive))
    unary("arccosh", mp.acosh, positive + near(1))
    unary("erf", mp.erf, small + between(-7, 7))
    unary("gamma", mp.gamma, [*small, *between(-33, 33), *between(-185, 172), *poles, 171.6])

    powers = [(5e-324, 0.3), (1 + 1e-9, 1e9), (-1 - 1e-9, 1e9 + 1), (LARGEST, 1.0), (2.0, -1074.0), (0.3, -589.5)]
    for x in positive + near(1) + between(0.6, 1.5):
        if x != 1:
            powers.append((x, random.uniform(-750, 712) / math.log(x)))
        powers.append((x, random.uniform(-8, 8)))
        powers.append((-x, float(random.randrange(-20, 21))))
    for x, y in powers:
        show("pow", (x, y), mp.power(x, y))
    points = zip(signed(positive), signed(positive[::-1]), strict=True)
    for x, y in [*points, *zip(between(-2, 2), between(-2, 2), strict=True), (-1e-300, -1e300), (1e308, 1e308)]:
        show("arctan2", (x, y), mp.atan2(x, y))
        show("hypot", (x, y), mp.hypot(x, y))


main()
