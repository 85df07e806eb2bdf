"""minimize beside its peers, on one core. The regret is the median over seeds, and counts as at least 1e-6.

With a budget, of 20 + 10 d runs, the peer is BoTorch's default loop: SingleTaskGP and LogExpectedImprovement after a
Sobol design. The first run of both sides is the centre of the box. Without one, the peer is SciPy's differential
evolution, which is also given whole populations at once.
"""

import json
import os
import statistics
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import harness
import numpy as np
import torch
from botorch.acquisition import LogExpectedImprovement
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf
from gpytorch.mlls import ExactMarginalLogLikelihood
from scipy.optimize import differential_evolution

SOURCE = Path(__file__).with_name("objectives.star").read_text()
LEAST_REGRET = 1e-6


def botorch(f: Callable[[Any], Any], bounds: list[tuple[float, float]], budget: int, seed: int) -> list[float]:
    """The least value that was found, and the seconds that it took."""
    began = time.perf_counter()
    torch.manual_seed(seed)
    low, high = np.array(bounds, dtype=float).T
    d = len(bounds)
    cube = torch.tensor([[0.0] * d, [1.0] * d], dtype=torch.double)

    def gain(U: torch.Tensor) -> torch.Tensor:
        return -torch.tensor(f(low + (high - low) * U.numpy())).unsqueeze(1)

    design = torch.quasirandom.SobolEngine(d, scramble=True, seed=seed).draw(2 * d + 1, dtype=torch.double)
    U = torch.cat([cube.mean(0, keepdim=True), design])
    Y = gain(U)
    while len(U) < budget:
        process = SingleTaskGP(U, Y)
        fit_gpytorch_mll(ExactMarginalLogLikelihood(process.likelihood, process))
        point, _ = optimize_acqf(LogExpectedImprovement(process, Y.max()), cube, q=1, num_restarts=10, raw_samples=512)
        U = torch.cat([U, point])
        Y = torch.cat([Y, gain(point)])
    return [-float(Y.max()), time.perf_counter() - began]


def scipy(f: Callable[[Any], Any], bounds: list[tuple[float, float]], _: None, seed: int) -> list[float]:
    began = time.perf_counter()
    best = differential_evolution(lambda X: f(X.T), bounds, rng=seed, vectorized=True, updating="deferred")
    return [float(best.fun), time.perf_counter() - began]


def ersatz(command: str, name: str, budget: int | None, seed: int) -> list[float]:
    script = f"""
f, bounds, _ = problems["{name}"]
began = time.now()
best = minimize(f, bounds=bounds, budget={budget}, seed={seed})
print([best.value, (time.now() - began).nanoseconds / 1e9])
"""
    return harness.run_script(command, SOURCE + script)


def main() -> None:
    flags = harness.parser(__doc__)
    flags.add_argument("--seeds", type=int, default=5)
    flags.add_argument("--cheap", action="store_true", help="without a budget")
    flags.add_argument("--keep", type=Path, help="a file that keeps the peer's results for another run")
    args = flags.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    names = vars(np).copy()
    exec(SOURCE, names)
    kept = json.loads(args.keep.read_text()) if args.keep and args.keep.exists() else {}

    harness.header("Problem", "Inputs", "Peer's regret", "Ours", "Gain", "Peer's seconds", "Ours")
    peer: Callable[..., list[float]] = scipy if args.cheap else botorch
    gains, speeds = [], []
    for name, (f, bounds, least) in names["problems"].items():
        budget = None if args.cheap else 20 + 10 * len(bounds)
        theirs = kept.setdefault(name, [])
        while len(theirs) < args.seeds:
            theirs.append(peer(f, bounds, budget, len(theirs)))
            if args.keep:
                args.keep.write_text(json.dumps(kept))
        both = theirs[: args.seeds], [ersatz(args.ersatz, name, budget, seed) for seed in range(args.seeds)]
        regrets = [max(statistics.median(value for value, _ in runs) - least, LEAST_REGRET) for runs in both]
        seconds = [statistics.median(taken for _, taken in runs) for runs in both]
        gains.append(regrets[0] / regrets[1])
        speeds.append(seconds[0] / seconds[1])
        harness.row(name, len(bounds), *regrets, gains[-1], *seconds)
    print(f"\nGeometric means: {harness.geometric_mean(gains):.3g}x less regret, ", end="")
    print(f"{harness.geometric_mean(speeds):.3g}x less time")


if __name__ == "__main__":
    main()
