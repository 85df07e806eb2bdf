"""What the benchmarks share. Each runs Ersatz and its peers in turn, in one run and on the same cores."""

import argparse
import json
import math
import os
import subprocess
import time
from collections.abc import Callable

# A script's own way to time a function: the least of some runs.
TIMER = """
def seconds(f, runs=3):
    least = inf
    for _ in range(runs):
        began = time.now()
        f()
        least = min(least, (time.now() - began).nanoseconds / 1e9)
    return least
"""


def parser(description: str | None) -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    flags.add_argument("--ersatz", default="ersatz", help="the command to time")
    return flags


def cores() -> int:
    return len(os.sched_getaffinity(0))


def seconds(f: Callable[[], object], runs: int = 3) -> float:
    """The least time of some runs."""
    least = math.inf
    for _ in range(runs):
        began = time.perf_counter()
        f()
        least = min(least, time.perf_counter() - began)
    return least


def run_script(command: str, source: str) -> list[float]:
    """Run a script whose last line of output is a list of numbers."""
    done = subprocess.run([command, "-c", TIMER + source], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return [float(x) for x in json.loads(done.stdout.splitlines()[-1])]


def header(*names: str) -> None:
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells: str | float) -> None:
    """Print a row of a Markdown table, with three digits of each number."""
    texts = [c if isinstance(c, str) else f"{c:.3g}" if c < 100 else f"{c:,.0f}" for c in cells]
    print("| " + " | ".join(texts) + " |", flush=True)


def geometric_mean(values: list[float]) -> float:
    return math.exp(sum(map(math.log, values)) / len(values))
