"""Time the l1 solvers beside the Python port of SPGL1, from your own installation. Pin one core with taskset.

The folder has a CSV file of samples for each problem, with the values last, and optima.json with the degree s of its
hyperbolic cross, its eta, whether it is weighted, and its optimal objective.
"""

import functools
import json
import logging
import tempfile
from pathlib import Path

import harness
import numpy as np
import spgl1
from scipy.sparse.linalg import aslinearoperator

flags = harness.parser(__doc__)
flags.add_argument("folder", type=Path)
args = flags.parse_args()
logging.disable()

harness.header("Problem", "SPGL1, ms", "its objective's miss", "l1.bpdn", "Gain", "l1.spgl1", "Gain")
gains = []
for name, p in json.loads((args.folder / "optima.json").read_text()).items():
    with tempfile.TemporaryDirectory() as scratch:
        source = f"""
t = io.read({json.dumps(str(args.folder / name))} + ".csv").array()
I = poly.hyperbolic_cross(t.shape[1] - 1, s={p["s"]})
A, b = poly.legendre(t[:, :-1], I) / sqrt(len(t)), t[:, -1] / sqrt(len(t))
u = poly.weights(I) if {p["weighted"]} else ones(len(I))
io.write({json.dumps(scratch)} + "/p.npz", {{"A": A, "b": b, "u": u}})
def solved(s):
    assert.true(s.converged)
[seconds(lambda: solved(solver(A, b, {p["eta"]}, weights=u)), 5) for solver in [l1.bpdn, l1.spgl1]]"""
        exact, projected = harness.run_script(args.ersatz, source)
        A, b, u = dict(np.load(scratch + "/p.npz")).values()
    tolerances = {"bp_tol": 1e-10, "ls_tol": 1e-10, "opt_tol": 1e-10, "iter_lim": 100_000}
    operator = aslinearoperator(A)
    operator.imag = np.zeros(1)  # the port asks numpy whether its operator is real
    peer = functools.partial(spgl1.spgl1, operator, b, 0, p["eta"], weights=u, **tolerances)
    miss, theirs = abs(u @ abs(peer()[0]) / p["objective"] - 1), harness.seconds(peer, 1)
    gains.append(theirs / exact)
    harness.row(
        name, 1e3 * theirs, miss, 1e3 * exact, f"{gains[-1]:.0f}x", 1e3 * projected, f"{theirs / projected:.0f}x"
    )
print(f"\nGeometric mean of the gains of l1.bpdn: {harness.geometric_mean(gains):.0f}x")
