"""What gradients and cheap runs are worth to fit, beside SMT's gradient-enhanced and multi-fidelity kriging.

The functions are those of one half of simulators.py that have no kink, jump or pole in their box, in that half's order.
Each gets 5 costly runs an input, and 15 cheap runs for each of those, in separate Latin hypercubes. Gradients are
central differences. With u the point in the unit cube and s the function's standard deviation, the cheap simulator is

    0.8 f(u + 0.02 sin(pi u)) + 0.2 s (sum(u - 1/2) / sqrt(d) + mean(u^2))

Errors are root mean squares at 2,000 random points, over s. SMT sees the unit cube, and gets the better of its
settings by that error: two kernels for MFK, and for GEKPLS two or all components.
"""

import contextlib
import io
import json
import tempfile
import warnings
from pathlib import Path

import harness
import numpy as np
from scipy.stats import qmc
from simulators import HALVES, Array, Simulator, half
from smt.applications import MFK
from smt.surrogate_models import GEKPLS

NOT_SMOOTH = {"crater", "undamped_oscillator", "park", "dette_exponential"}
RUNS_PER_INPUT = 5
CHEAP_PER_RUN = 15
TEST_POINTS = 2000
STEP = 1e-6

SCRIPT = """
case = io.read(%s)
X, y, G, Xc, yc, T, truth = [array(case[key]) for key in ["X", "y", "G", "Xc", "yc", "T", "truth"]]
figures = []
for data in [{}, {"gradients": G}, {"cheap": (Xc, yc)}]:
    model = fit(X, y, bounds=[tuple(pair) for pair in case["bounds"]], effort=case["effort"], quiet=True, **data)
    interval = model.predict(T)
    figures.append(sqrt(mean((model(T) - truth)**2)))
    figures.append(mean((interval.low <= truth) * (truth <= interval.high)))
print(figures)
"""


class Case:
    """The runs of one function, with the points in the unit cube."""

    def __init__(self, simulator: Simulator, seed: int) -> None:
        self.simulator = simulator
        self.low, high = np.array(simulator.bounds).T
        self.width = high - self.low
        d = len(self.low)
        rng = np.random.default_rng(seed)
        self.runs = qmc.LatinHypercube(d, rng=rng).random(RUNS_PER_INPUT * d)
        self.cheap_runs = qmc.LatinHypercube(d, rng=rng).random(CHEAP_PER_RUN * len(self.runs))
        self.tests = rng.random((TEST_POINTS, d))
        self.truth = self.costly(self.tests)
        self.spread = float(np.std(self.truth))
        rises = [self.costly(self.runs + step) - self.costly(self.runs - step) for step in STEP * np.eye(d)]
        self.gradients = np.column_stack(rises) / (2 * STEP)

    def placed(self, U: Array) -> Array:
        return np.asarray(self.low + self.width * U)

    def costly(self, U: Array) -> Array:
        return self.simulator(self.placed(U))

    def cheap(self, U: Array) -> Array:
        tilt = np.sum(U - 0.5, axis=1) / np.sqrt(U.shape[1]) + np.mean(U**2, axis=1)
        return np.asarray(0.8 * self.costly(U + 0.02 * np.sin(np.pi * U)) + 0.2 * self.spread * tilt)


def ersatz_figures(command: str, case: Case, effort: float) -> list[float]:
    """The error and the coverage of fit: alone, with gradients, and with cheap runs."""
    arrays = {
        "X": case.placed(case.runs),
        "y": case.costly(case.runs),
        "G": case.gradients / case.width,
        "Xc": case.placed(case.cheap_runs),
        "yc": case.cheap(case.cheap_runs),
        "T": case.placed(case.tests),
        "truth": case.truth,
        "bounds": np.array(case.simulator.bounds),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "case.json"
        path.write_text(json.dumps({"effort": effort} | {key: a.tolist() for key, a in arrays.items()}))
        return harness.run_script(command, SCRIPT % json.dumps(str(path)))


def peer_error(model: GEKPLS | MFK, case: Case) -> float:
    """The error of one of SMT's models that has its other data, or infinity if it cannot be trained."""
    model.set_training_values(case.runs, case.costly(case.runs) / case.spread)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            model.train()
            values = model.predict_values(case.tests).ravel()
    except (ValueError, np.linalg.LinAlgError):
        return np.inf
    return float(np.sqrt(np.mean((values - case.truth / case.spread) ** 2)))


def gekpls_error(case: Case, components: int) -> float:
    d = len(case.low)
    cube = np.array([[0.0, 1.0]] * d)
    model = GEKPLS(n_comp=components, theta0=[1e-2] * components, extra_points=components, xlimits=cube)
    for j in range(d):
        model.set_training_derivatives(case.runs, case.gradients[:, j] / case.spread, j)
    return peer_error(model, case)


def mfk_error(case: Case, kernel: str, starts: int) -> float:
    model = MFK(theta0=[1.0] * len(case.low), corr=kernel, n_start=starts)
    model.set_training_values(case.cheap_runs, case.cheap(case.cheap_runs) / case.spread, name=0)
    return peer_error(model, case)


def main() -> None:
    flags = harness.parser(__doc__)
    flags.add_argument("--half", choices=HALVES, default="report")
    flags.add_argument("--count", type=int, default=6, help="how many of the functions, from the first")
    flags.add_argument("--effort", type=float, default=1)
    flags.add_argument("--starts", type=int, default=10, help="of MFK's search; 10 is its default")
    flags.add_argument("--seed", type=int, default=1)
    args = flags.parse_args()

    harness.header("Function", "Inputs", "fit", "Gradients", "GEKPLS", "Cheap runs", "MFK", "Coverage of the three")
    table = []
    for simulator in [s for s in half(args.half) if s.name not in NOT_SMOOTH][: args.count]:
        case = Case(simulator, args.seed)
        d = len(case.low)
        figures = ersatz_figures(args.ersatz, case, args.effort)
        alone, enhanced, guided = (error / case.spread for error in figures[::2])
        gekpls = min(gekpls_error(case, components) for components in (2, d))
        mfk = min(mfk_error(case, kernel, args.starts) for kernel in ("squar_exp", "matern52"))
        table.append([alone, enhanced, gekpls, guided, mfk])
        harness.row(simulator.name, d, *table[-1], ", ".join(f"{share:.0%}" for share in figures[1::2]))
    harness.row("Geometric mean", "", *(harness.geometric_mean(list(c)) for c in zip(*table, strict=True)), "")


if __name__ == "__main__":
    main()
