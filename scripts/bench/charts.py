"""Time a figure of four panels beside matplotlib, from the arrays to the file. Neither side's start-up is counted."""

import os
import tempfile
from functools import partial
from typing import Any

import harness

args = harness.parser(__doc__).parse_args()

OURS = r"""
m, x = 10**linspace(1, 4, 12), linspace(-1, 1, 100)
Y = column_stack([m**(-k / 3) for k in range(1, 7)])
Z = sin(3 * x).reshape(1, 100) * cos(2 * x).reshape(100, 1)
P = sample.normal(2000, 2)
def draw(out):
    plot.panels([
        plot.line(m, Y, band=(Y / 2, 2 * Y), label=["$k = %d$" % k for k in range(6)], logx=True, logy=True,
                  xlabel="$m$", ylabel=r"$\|f - \hat f\|_2$"),
        plot.bar(["a", "b", "c", "d"], [3, 1, 4, 2], yerr=0.3),
        plot.contour(x, x, Z, filled=True),
        plot.scatter(P[:, 0], P[:, 1]),
    ], size=(7, 5), dpi=300, out=out)
print([seconds(lambda: draw("ours." + kind), 5) for kind in ["png", "svg", "pdf"]])
"""
THEIRS = r"""
import matplotlib, numpy as np
matplotlib.use("agg")
import matplotlib.pyplot as plt
m, x = np.logspace(1, 4, 12), np.linspace(-1, 1, 100)
Y = np.column_stack([m**(-k / 3) for k in range(1, 7)])
Z = np.outer(np.cos(2 * x), np.sin(3 * x))
P = np.random.default_rng(0).normal(size=(2000, 2))
def draw(out):
    figure, ((a, b), (c, d)) = plt.subplots(2, 2, figsize=(7, 5), layout="constrained")
    for k, y in enumerate(Y.T):
        a.loglog(m, y, "o-", label=f"$k = {k}$")
        a.fill_between(m, y / 2, 2 * y, alpha=0.2)
    a.set(xlabel="$m$", ylabel=r"$\|f - \hat f\|_2$")
    b.bar(["a", "b", "c", "d"], [3, 1, 4, 2], yerr=0.3)
    figure.colorbar(c.contourf(x, x, Z, 10))
    d.plot(P[:, 0], P[:, 1], ".")
    figure.legend(loc="outside right upper")
    figure.savefig(out, dpi=300)
    plt.close(figure)
"""

command = os.path.abspath(args.ersatz) if os.sep in args.ersatz else args.ersatz
peer: dict[str, Any] = {}
exec(THEIRS, peer)
harness.header("Format", "Ersatz, ms", "matplotlib, ms", "Ratio")
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for kind, ours in zip(["png", "svg", "pdf"], harness.run_script(command, OURS), strict=True):
        theirs = harness.seconds(partial(peer["draw"], "theirs." + kind), 5)
        harness.row(kind, 1000 * ours, 1000 * theirs, theirs / ours)
