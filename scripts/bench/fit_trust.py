"""How far fit can be trusted on the cases that fit_cases.py wrote: its error, estimate, intervals and outliers.

Tune on one half, and report only the other. Errors are RMSEs against the noiseless truth, over its standard
deviation, and the gain is the peer's error over ours. Seconds are those of the fit; CPU seconds are those of the
whole process, with its predictions. A dash marks what the given release does not offer. A fit that fails is listed,
left out of the summary, and makes the exit status 1.
"""

import json
import math
import resource
import subprocess
from dataclasses import dataclass
from pathlib import Path

import harness
from designs import DESIGNS
from simulators import HALVES

# Errors below this share of the spread are rounding, and count as equal.
ROUNDING = 1e-12

# No gain counts for more in a mean, so that a function that is fitted exactly cannot hide the others.
GREATEST_GAIN = 100

# An estimate is close within the first factor of the true error, and misleads when it is too low by the second.
CLOSE_FACTOR = 3
MISLEADING_FACTOR = 10

# The share of new runs that a fit's 95% intervals must cover.
ENOUGH_COVERAGE = 0.85


class FitFailed(Exception):
    """The script stopped, its predictions were not finite, or its estimate was not a number."""


@dataclass(frozen=True)
class Result:
    design: str
    error: float
    peer: float
    estimate: float
    warnings: int
    coverage: float | None
    bad: set[int]
    outliers: set[int] | None
    seconds: float
    cpu_seconds: float

    @property
    def gain(self) -> float:
        return max(self.peer, ROUNDING) / max(self.error, ROUNDING)

    @property
    def optimism(self) -> float:
        """The true error over its estimate."""
        return max(self.error, ROUNDING) / max(self.estimate, ROUNDING)


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def names_of(path: Path) -> tuple[str, str]:
    function, _, design = path.stem.rpartition("-")
    return function, design


def run_case(ersatz: str, path: Path, bounds: bool) -> Result:
    command = [ersatz, "run", str(Path(__file__).with_name("fit_case.star")), "--case", str(path)]
    if bounds:
        command.append("--bounds")
    began = cpu_seconds()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise FitFailed(done.stderr.strip())
    printed = {name: list(map(float, numbers)) for name, *numbers in map(str.split, done.stdout.splitlines())}
    error, estimate = printed["error"][0], printed["estimate"][0]
    if not math.isfinite(error) or math.isnan(estimate):
        raise FitFailed(f"the error is {error} and its estimate {estimate}")
    case = json.loads(path.read_text())
    return Result(
        design=names_of(path)[1],
        error=error,
        peer=case["peer"],
        estimate=estimate,
        warnings=int(printed["warnings"][0]),
        coverage=printed["coverage"][0] if "coverage" in printed else None,
        bad=set(case["bad"]),
        outliers=set(map(int, printed["outliers"])) if "outliers" in printed else None,
        seconds=printed["seconds"][0],
        cpu_seconds=cpu_seconds() - began,
    )


def share(passed: list[bool]) -> str:
    return f"{sum(passed) / len(passed):.0%}" if passed else "-"


def named_rows(results: list[Result]) -> tuple[str, str]:
    """How many of the bad rows were named as outliers, and how many good ones."""
    pairs = [(result.outliers, result.bad) for result in results if result.outliers is not None]
    if not pairs:
        return "-", "-"
    found = sum(len(named & bad) for named, bad in pairs)
    spoilt = sum(len(bad) for _, bad in pairs)
    return f"{found} of {spoilt}", str(sum(len(named - bad) for named, bad in pairs))


def print_case(name: str, result: Result) -> None:
    harness.row(
        name,
        *(f"{error:.1e}" for error in (result.error, result.estimate, result.peer)),
        f"{result.gain:.3g}",
        "-" if result.coverage is None else f"{result.coverage:.0%}",
        str(result.warnings),
        *named_rows([result]),
        result.seconds,
        result.cpu_seconds,
    )


def print_summary(name: str, results: list[Result]) -> None:
    harness.row(
        name,
        str(len(results)),
        harness.geometric_mean([min(result.gain, GREATEST_GAIN) for result in results]),
        min(result.gain for result in results),
        share([1 / CLOSE_FACTOR <= result.optimism <= CLOSE_FACTOR for result in results]),
        str(sum(result.optimism >= MISLEADING_FACTOR and not result.warnings for result in results)),
        share([result.coverage >= ENOUGH_COVERAGE for result in results if result.coverage is not None]),
        *named_rows(results),
        sum(result.seconds for result in results),
        sum(result.cpu_seconds for result in results),
    )


def select(folder: Path, functions: list[str] | None, designs: list[str]) -> list[Path]:
    paths = sorted(folder.glob("*.json"))
    if not paths:
        raise SystemExit(f"{folder} has no cases; fit_cases.py writes them")
    known = {names_of(path)[0] for path in paths}
    wanted = set(functions or known)
    if wanted - known:
        raise SystemExit(f"{folder} has no {', '.join(sorted(wanted - known))}; it has {', '.join(sorted(known))}")
    return [path for path in paths if names_of(path)[0] in wanted and names_of(path)[1] in designs]


def main() -> None:
    flags = harness.parser(__doc__)
    flags.add_argument("folder", type=Path)
    flags.add_argument("--half", choices=HALVES, default="tune")
    flags.add_argument("--functions", nargs="+", help="only these")
    flags.add_argument("--designs", nargs="+", choices=list(DESIGNS), default=list(DESIGNS))
    flags.add_argument("--bounds", action="store_true", help="give fit the true bounds")
    args = flags.parse_args()
    paths = select(args.folder / args.half, args.functions, args.designs)

    last_columns = ("Bad rows named", "Good rows named", "Seconds", "CPU")
    harness.header("Case", "Error", "Estimate", "Peer", "Gain", "Coverage", "Warnings", *last_columns)
    results, failures = [], []
    for path in paths:
        try:
            results.append(run_case(args.ersatz, path, args.bounds))
        except FitFailed as failure:
            failures.append(f"{path.stem} failed: {failure}")
            harness.row(path.stem, "failed")
        else:
            print_case(path.stem, results[-1])

    print()
    trust_columns = (
        f"Estimates within {CLOSE_FACTOR}x",
        f"{MISLEADING_FACTOR}x too low, unwarned",
        f"Fits covering {ENOUGH_COVERAGE:.0%}",
    )
    harness.header("Design", "Cases", "Gain", "Worst", *trust_columns, *last_columns)
    groups = {design: [result for result in results if result.design == design] for design in args.designs}
    for name, group in (groups | {"all": results}).items():
        if group:
            print_summary(name, group)
    if failures:
        raise SystemExit("\n".join(failures))


if __name__ == "__main__":
    main()
