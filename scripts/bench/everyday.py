"""Time everyday operations beside numpy, scipy, pandas and scikit-learn, at a usual size and at ten times the data."""

import os
import re
import tempfile
import warnings
from typing import Any

import harness

flags = harness.parser(__doc__)
flags.add_argument("--only", default="", help="run the operations whose names match this pattern")
args = flags.parse_args()

# Both sides have these values. n is the usual size or ten times it, and a matrix's side k grows as its root.
OUR_DATA = """
k, m = int(sqrt(n)), n // 10
x, y, X = sample.uniform(n, bounds=(1, 2)), sample.normal(n), sample.uniform(m, 10)
A, B, T = sample.normal(k, k), sample.normal(k, k), sample.uniform(m, 8)
S = sample.uniform(k // 2, 8)
s = funcs.rational(S)
"""
THEIR_DATA = """
import numpy as np, pandas as pd, scipy.io, scipy.linalg, torch
from scipy.stats import qmc
from sklearn.gaussian_process import GaussianProcessRegressor as GP, kernels
from sklearn.kernel_ridge import KernelRidge
rng, k, m = np.random.default_rng(0), int(n**0.5), n // 10
x, y, X = rng.uniform(1, 2, n), rng.normal(size=n), rng.uniform(-1, 1, (m, 10))
A, B, T = rng.normal(size=(k, k)), rng.normal(size=(k, k)), rng.uniform(-1, 1, (m, 8))
S = rng.uniform(-1, 1, (k // 2, 8))
s = ((1 + 4.0 ** np.arange(1, 5) * S[:, :4] ** 2).prod(1) / (100 + 5 * S[:, 4:]).prod(1)) ** (1 / 8)
def legendre(P, I):
    out = np.ones((len(I), len(P)))
    for j in range(I.shape[1]):
        table = np.polynomial.legendre.legvander(P[:, j], I.max()) * np.sqrt(2 * np.arange(I.max() + 1) + 1)
        out *= np.ascontiguousarray(table.T)[I[:, j]]
    return out.T
"""
CROSS = 'I = poly.hyperbolic_cross(8, s=26); io.write("I.npy", I.array())'
LOAD_CROSS = 'I = np.load("I.npy")'
NETWORK = """
net = torch.nn.Sequential(*[f for a in [8] + 5 * [50] for f in (torch.nn.Linear(a, 50), torch.nn.ReLU())],
                          torch.nn.Linear(50, 1)).requires_grad_(False)"""
PROCESS = "GP(kernels.ConstantKernel() * kernels.RBF(np.ones(8)) + kernels.WhiteKernel(0.01), normalize_y=True)"

# The name, our code and theirs. What stands before the last line is set-up, and is not timed.
CASES = [
    ("arithmetic", "2 * x * y + x / 3 - y", "2 * x * y + x / 3 - y"),
    ("exp, log, sin", "exp(y) + log(x) + sin(y)", "np.exp(y) + np.log(x) + np.sin(y)"),
    ("power", "x**1.7", "x**1.7"),
    ("arctan, log1p, log10", "arctan(y) + log1p(x) + log10(x)", "np.arctan(y) + np.log1p(x) + np.log10(x)"),
    ("mask", "x[y > 0]", "x[y > 0]"),
    ("sum by axis", "sum(X, axis=1), sum(X, axis=0)", "X.sum(1), X.sum(0)"),
    ("std, max, cumsum", "std(y), max(y), cumsum(y)", "y.std(), y.max(), y.cumsum()"),
    ("sort", "sort(y)", "np.sort(y)"),
    ("argsort", "argsort(y)", "np.argsort(y)"),
    ("median", "median(y)", "np.median(y)"),
    ("stack, transpose", "column_stack([x, y]), A.T.copy()", "np.column_stack([x, y]), A.T.copy()"),
    ("A @ B", "A @ B", "A @ B"),
    ("solve", "solve(A, B[0])", "np.linalg.solve(A, B[0])"),
    ("lstsq", "lstsq(A[:, : k // 3], B[0])", "scipy.linalg.lstsq(A[:, : k // 3], B[0], lapack_driver='gelsy')"),
    ("uniform points", "sample.uniform(m, 10)", "rng.uniform(-1, 1, (m, 10))"),
    ("normal points", "sample.normal(n)", "rng.normal(size=n)"),
    ("Sobol points", "sample.sobol(m, 10)", "2 * qmc.Sobol(10).random(m) - 1"),
    ("Latin hypercube", "sample.latin(m, 10)", "2 * qmc.LatinHypercube(10).random(m) - 1"),
    ("Legendre matrix", CROSS + "\npoly.legendre(T[: m // 100], I)", LOAD_CROSS + "\nlegendre(T[: m // 100], I)"),
    (
        "polynomial's values",
        CROSS + "; p = poly.polynomial(y[:3023], I)\np(T[: m // 100])",
        LOAD_CROSS + "\nlegendre(T[: m // 100], I) @ y[:3023]",
    ),
    ("network's values", "net = dnn.train(S, s, epochs=0)\nnet(T)", NETWORK + "\nnet(torch.from_numpy(T).float())"),
    (
        "Gaussian process",
        "kernel.gp(S[: k // 4], s[: k // 4], 'gaussian')",
        PROCESS + ".fit(S[: k // 4], s[: k // 4])",
    ),
    (
        "its values",
        "g = kernel.gp(S[:100], s[:100], 'gaussian')\ng(T)",
        "g = " + PROCESS + ".fit(S[:100], s[:100])\ng.predict(T)",
    ),
    (
        "kernel ridge",
        "kernel.ridge(S, s, bandwidth=1, penalty=0.1)",
        "KernelRidge(alpha=0.1, kernel='rbf', gamma=0.5).fit(S, s)",
    ),
    (
        "group means",
        "t = table({'g': floor(100 * x[:m]), 'y': y[:m]})\nt.summarize('g', y='mean')",
        "t = pd.DataFrame({'g': np.floor(100 * x[:m]), 'y': y[:m]})\nt.groupby('g').y.mean()",
    ),
    ("write CSV", "t = table(X[: m // 5])\nio.write('w.csv', t)", "t = pd.DataFrame(X[: m // 5])\nt.to_csv('w.csv')"),
    ("read CSV", "io.write('r.csv', table(X))\nio.read('r.csv')", "pd.read_csv('r.csv')"),
    ("read npy", "io.write('r.npy', X)\nio.read('r.npy')", "np.load('r.npy')"),
    ("read MAT", "io.write('r.mat', {'X': X})\nio.read('r.mat')", "scipy.io.loadmat('r.mat')"),
]


def compare(ours: str, theirs: str, n: int, values: dict[str, Any]) -> tuple[float, float]:
    runs = 7 if n == 10**6 else 3
    setup, _, timed = ours.rpartition("\n")
    own = harness.run_script(args.ersatz, f"n = {n}\n{OUR_DATA}\n{setup}\n[seconds(lambda: ({timed}), {runs})]")[0]
    setup, _, timed = theirs.rpartition("\n")
    exec(setup, values)
    return own, harness.seconds(lambda: eval(timed, values), runs // 2 + 1)


warnings.simplefilter("ignore")
data: dict[int, dict[str, Any]] = {n: {"n": n} for n in (10**6, 10**7)}
for values in data.values():
    exec(THEIR_DATA, values)
harness.header("Operation", "Ersatz, ms", "Peer", "Gain", "Ersatz at 10x", "Peer", "Gain")
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    for name, ours, theirs in CASES:
        if re.search(args.only, name):
            times = [compare(ours, theirs, n, values) for n, values in data.items()]
            harness.row(name, *(c for own, peer in times for c in (1e3 * own, 1e3 * peer, f"{peer / own:.1f}x")))
