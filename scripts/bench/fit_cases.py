"""Write the cases that fit_trust.py runs, each with the error of scikit-learn's Gaussian process.

A case is FOLDER/HALF/FUNCTION-DESIGN.json. It has the runs X and y, the test points T with the function's values
there (truth) and those of new runs (runs), the bounds, the spoilt rows (bad), and the peer's RMSE over the standard
deviation of the truth (peer). The peer is spared the spoilt rows. Cases that exist are kept, so give each seed a
folder of its own.
"""

import argparse
import json
import warnings
from pathlib import Path

import designs
import numpy as np
import simulators
from simulators import Array
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from threadpoolctl import threadpool_limits

# The length scales, in the unit box, from which the peer's likelihood is climbed.
STARTING_LENGTHS = (0.3, 1, 3)

# The starts are compared on at most this many rows, for speed. The best goes on with all of them.
RESTART_ROWS = 300

# With more rows the covariance may be singular to rounding, so the noise goes on from at least this share of the
# signal's variance: a few times a thousand rows times the machine's epsilon.
SAFE_NOISE = 1e-12


def length_bounds(X: Array) -> Array:
    """No length scale is below the spacing of its input's levels, where the likelihood of a grid may drive it."""
    spacings = [np.diff(np.unique(column)).min() for column in X.T]
    return np.array([(max(spacing, 1e-2), 1e3) for spacing in spacings])


def fit_peer(X: Array, y: Array) -> GaussianProcessRegressor:
    rows = np.random.default_rng(0).permutation(len(y))[:RESTART_ROWS]
    bounds = length_bounds(X)
    tries = []
    for length in STARTING_LENGTHS:
        signal = ConstantKernel(1, (1e-3, 1e5)) * RBF(np.maximum(length, bounds[:, 0]), bounds)
        kernel = signal + WhiteKernel(1e-2, (1e-10, 1))
        tries.append(GaussianProcessRegressor(kernel, normalize_y=True).fit(X[rows], y[rows]))
    best = max(tries, key=lambda process: process.log_marginal_likelihood_value_)
    if len(rows) == len(y):
        return best
    signal, noise = best.kernel_.k1, best.kernel_.k2
    noise.noise_level = max(noise.noise_level, SAFE_NOISE * signal.k1.constant_value)
    return GaussianProcessRegressor(signal + noise, normalize_y=True).fit(X, y)


def peer_error(case: designs.Case) -> float:
    low, high = case.bounds.T
    X = np.delete(case.X, case.bad, axis=0)
    peer = fit_peer((X - low) / (high - low), np.delete(case.y, case.bad))
    misses = peer.predict((case.T - low) / (high - low)) - case.truth
    return float(np.sqrt(np.mean(misses**2)) / case.truth.std())


def write_case(path: Path, case: designs.Case, seed: int) -> None:
    fields = {name: np.asarray(value).tolist() for name, value in vars(case).items()}
    fields |= {"peer": peer_error(case), "seed": seed}
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(fields, allow_nan=False))
    partial.replace(path)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    flags.add_argument("folder", type=Path)
    flags.add_argument("--halves", nargs="+", choices=simulators.HALVES, default=simulators.HALVES)
    flags.add_argument("--seed", type=int, default=0, help="another gives fresh draws")
    args = flags.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    threadpool_limits(1)

    for half in args.halves:
        (args.folder / half).mkdir(parents=True, exist_ok=True)
        for simulator in simulators.half(half):
            for design in designs.DESIGNS:
                path = args.folder / half / f"{simulator.name}-{design}.json"
                if not path.exists():
                    write_case(path, designs.draw_case(simulator, design, args.seed), args.seed)
                    print(path, flush=True)
                elif json.loads(path.read_text())["seed"] != args.seed:
                    raise SystemExit(f"{path} was drawn with another seed; give --seed {args.seed} a folder of its own")


if __name__ == "__main__":
    main()
