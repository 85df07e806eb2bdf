"""uq.failure on reliability problems: how often its interval holds the truth, and its calls beside AK-MCS.

    python reliability.py cheap    without a budget
    python reliability.py budget   with one, beside AK-MCS
    python reliability.py speed    beside the subset sampling of OpenTURNS, at equal accuracy

"To 10%" is the number of calls from which the estimate stays within 10% of the truth. A run of ours that ends further
off counts as never; one of AK-MCS counts as the budget. The truths and the runs of AK-MCS are kept in --cache.
"""

import dataclasses
import hashlib
import json
import math
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import harness
import numpy as np
import reliability_peer
import reliability_problems
from reliability_problems import HELD_OUT, TUNING, Array, Problem

BUDGET = 150
SMALL_BUDGET = 30  # at which the interval is checked too
MOST_INPUTS = 20  # with a budget


@dataclasses.dataclass
class Bench:
    ersatz: str
    cache: Path
    seeds: range

    def cached[T](self, key: object, compute: Callable[[], T]) -> T:
        path = self.cache / (hashlib.sha256(repr(key).encode()).hexdigest()[:20] + ".json")
        if not path.exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(compute()))
        kept: T = json.loads(path.read_text())
        return kept

    def truth(self, problem: Problem) -> float:
        return float(self.cached(problem, lambda: reliability_problems.truth(problem))[0])

    def peer(self, problem: Problem, seed: int) -> reliability_peer.Course:
        def run() -> dict[str, Any]:
            return dataclasses.asdict(reliability_peer.ak_mcs(problem, self.truth(problem), BUDGET, seed))

        return reliability_peer.Course(**self.cached((problem, BUDGET, seed), run))

    def ours(self, problem: Problem, seed: int, budget: int | None) -> tuple[float, Array]:
        """The seconds, and rows of calls, probability, low and high, of which the last is the result."""
        source = f"""{problem.source()}
began = time.now()
r = uq.failure(g, bounds={[(kind, float(a), float(b)) for kind, a, b in problem.bounds]}, budget={budget}, seed={seed})
took = (time.now() - began).nanoseconds / 1e9
rows = list(ravel(r.history.array())) if r.history else [r.calls, r.probability, r.low, r.high]
print([took] + rows)"""
        seconds, *rows = harness.run_script(self.ersatz, source)
        return seconds, np.reshape(rows, (-1, 4))


def holds(row: Array, truth: float) -> bool:
    return bool(row[2] <= truth <= row[3])


def calls_to_accuracy(history: list[tuple[int, float]], otherwise: float) -> float:
    reached = otherwise
    for calls, ratio in reversed(history):
        if abs(ratio - 1) > 0.1:
            break
        reached = calls
    return reached


def cheap(bench: Bench, problems: list[Problem]) -> None:
    harness.header("problem", "inputs", "truth", "held", "half-width, %", "calls", "seconds")
    held = []
    for problem in problems:
        truth = bench.truth(problem)
        runs = [bench.ours(problem, seed, None) for seed in bench.seeds]
        results = np.array([rows[-1] for _, rows in runs])
        own = [holds(row, truth) for row in results]
        held += own
        calls, _, low, high = np.median(results, axis=0)
        seconds = statistics.median(seconds for seconds, _ in runs)
        count = f"{sum(own)}/{len(own)}"
        harness.row(problem.name, len(problem.bounds), truth, count, 50 * (high - low) / truth, calls, seconds)
    print(f"\nThe interval held the truth in {sum(held)} of {len(held)} runs.")


def budget(bench: Bench, problems: list[Problem]) -> None:
    harness.header("problem", "held", f"at {SMALL_BUDGET}", "to 10%", "AK-MCS", "ratio", "stop", "AK-MCS", "seconds")
    held, early, ratios, stops, to_stop = [], [], [], [], []
    for problem in [problem for problem in problems if len(problem.bounds) <= MOST_INPUTS]:
        truth, figures = bench.truth(problem), []
        for seed in bench.seeds:
            (seconds, rows), peer = bench.ours(problem, seed, BUDGET), bench.peer(problem, seed)
            held.append(holds(rows[-1], truth))
            early.append(holds(rows[rows[:, 0] <= SMALL_BUDGET][-1], truth))
            ours = calls_to_accuracy([(row[0], row[1] / truth) for row in rows], math.inf)
            figures.append([ours, calls_to_accuracy(peer.history, BUDGET), rows[-1, 0], peer.stop or BUDGET, seconds])
        ours, theirs, stop, their_stop, seconds = np.median(figures, axis=0)
        ratios.append(ours / theirs)
        stops.append(stop / their_stop)
        to_stop.append(ours / their_stop)
        counts = [f"{sum(flags[-len(figures) :])}/{len(figures)}" for flags in [held, early]]
        harness.row(problem.name, *counts, ours, theirs, ratios[-1], stop, their_stop, seconds)
    print(f"\nThe interval held in {sum(held)} of {len(held)} runs, and in {sum(early)} after {SMALL_BUDGET} calls.")
    print(f"Median ratio of calls to 10%: {np.median(ratios):.2f}; of calls to the stop: {np.median(stops):.2f}.")
    print(f"Our calls to 10% over those of AK-MCS to its stop: {np.median(to_stop):.2f}.")


def subset_sampling(problem: Problem, seed: int) -> tuple[float, float]:
    """The seconds that OpenTURNS takes with 20,000 points a level, and its estimate."""
    import openturns as ot

    d = len(problem.bounds)
    g = ot.PythonFunction(d, 1, func_sample=lambda Z: problem.values(np.asarray(Z))[:, None])
    event = ot.ThresholdEvent(ot.CompositeRandomVector(g, ot.RandomVector(ot.Normal(d))), ot.Less(), 0.0)
    ot.RandomGenerator.SetSeed(seed)
    algorithm = ot.SubsetSampling(event)
    algorithm.setMaximumOuterSampling(10)
    algorithm.setBlockSize(2000)
    began = time.perf_counter()
    algorithm.run()
    return time.perf_counter() - began, algorithm.getResult().getProbabilityEstimate()


def speed(bench: Bench, problems: list[Problem]) -> None:
    harness.header("problem", "seconds", "error, %", "OpenTURNS", "error, %", "times faster at equal error")
    gains = []
    for problem in problems:
        ours = [(seconds, rows[-1, 1]) for seconds, rows in (bench.ours(problem, seed, None) for seed in bench.seeds)]
        figures = []
        for runs in [ours, [subset_sampling(problem, seed) for seed in bench.seeds]]:
            seconds, estimates = np.transpose(runs)
            figures += [np.median(seconds), 100 * np.sqrt(np.mean((estimates / bench.truth(problem) - 1) ** 2))]
        gains.append(figures[2] / figures[0] * (figures[3] / figures[1]) ** 2)  # its variance falls as 1 / time
        harness.row(problem.name, *figures, gains[-1])
    print(f"\nMedian: {np.median(gains):.0f} times faster. Least: {min(gains):.1f}.")


def main() -> None:
    parts = {"cheap": cheap, "budget": budget, "speed": speed}
    flags = harness.parser(__doc__)
    flags.add_argument("part", choices=list(parts))
    flags.add_argument("--tuning", action="store_true", help="use the problems on which the settings were chosen")
    flags.add_argument("--only", nargs="*", help="the names of some problems")
    flags.add_argument("--seeds", type=int, default=5)
    flags.add_argument("--cache", type=Path, default=Path.home() / ".cache/ersatz/reliability")
    args = flags.parse_args()
    problems = [p for p in (TUNING if args.tuning else HELD_OUT) if not args.only or p.name in args.only]
    parts[args.part](Bench(args.ersatz, args.cache, range(args.seeds)), problems)


if __name__ == "__main__":
    main()
