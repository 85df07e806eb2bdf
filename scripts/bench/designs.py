"""Six ways in which people lay out the runs of a simulator, each with the points at which a fit is then tested."""

import itertools
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from simulators import Array, Simulator

TEST_POINTS = 2000

# The share of the second input that is the first, where it follows it. Their correlation is then 0.97.
FOLLOWING = 0.8

# The levels of a full factorial by its inputs. A larger one has 3 levels, and only some of its rows are run.
GRID_LEVELS = {3: 6, 4: 4, 5: 4, 6: 3}
PARTIAL_GRID_ROWS = 700

SWEEP_LEVELS = 8


@dataclass(frozen=True)
class Design:
    """Draws points in the unit box. The noise and the blunders are in standard deviations of the output."""

    train: Callable[[Generator, int], Array]
    test: Callable[[Generator, int], Array]
    noise: float = 0
    blunders: tuple[float, ...] = ()


@dataclass(frozen=True)
class Case:
    """Runs to fit, and at the test points T both the function itself and what new runs would give."""

    X: Array
    y: Array
    T: Array
    truth: Array
    runs: Array
    bounds: Array
    bad: list[int]


def latin_hypercube(random: Generator, rows: int, inputs: int) -> Array:
    strata = np.column_stack([random.permutation(rows) for _ in range(inputs)])
    return (strata + random.random((rows, inputs))) / rows


def per_input(rows: int) -> Callable[[Generator, int], Array]:
    return lambda random, inputs: latin_hypercube(random, rows * inputs, inputs)


def uniform(random: Generator, inputs: int) -> Array:
    return random.random((TEST_POINTS, inputs))


def following(draw: Callable[[Generator, int], Array]) -> Callable[[Generator, int], Array]:
    def dependent(random: Generator, inputs: int) -> Array:
        points = draw(random, inputs)
        points[:, 1] = FOLLOWING * points[:, 0] + (1 - FOLLOWING) * points[:, 1]
        return points

    return dependent


def grid(random: Generator, inputs: int) -> Array:
    levels = np.linspace(0, 1, GRID_LEVELS.get(inputs, 3))
    points = np.array(list(itertools.product(levels, repeat=inputs)))
    if inputs in GRID_LEVELS:
        return points
    return points[np.sort(random.choice(len(points), PARTIAL_GRID_ROWS, replace=False))]


def sweep(random: Generator, inputs: int) -> Array:
    settings = per_input(6)(random, inputs)[:, :-1]
    return np.array([[*setting, level] for setting in settings for level in np.linspace(0, 1, SWEEP_LEVELS)])


DESIGNS = {
    "latin": Design(per_input(10), uniform),
    "dependent": Design(following(per_input(25)), following(uniform)),
    "grid": Design(grid, uniform),
    "sweep": Design(sweep, uniform),
    "noisy": Design(per_input(30), uniform, noise=0.05),
    "spoilt": Design(per_input(30), uniform, blunders=(3, -1.5)),
}


def draw_case(simulator: Simulator, design_name: str, seed: int) -> Case:
    """A case depends on its names and the seed alone, and not on which others are drawn."""
    design = DESIGNS[design_name]
    random = np.random.default_rng([seed, zlib.crc32(f"{simulator.name}-{design_name}".encode())])
    bounds = np.array(simulator.bounds, dtype=np.float64)
    low, high = bounds.T
    X = np.clip(low + (high - low) * design.train(random, len(bounds)), low, high)
    T = low + (high - low) * design.test(random, len(bounds))
    truth = simulator(T)
    spread = truth.std()
    y = simulator(X) + design.noise * spread * random.standard_normal(len(X))
    runs = truth + design.noise * spread * random.standard_normal(len(T))
    bad = random.choice(len(X), len(design.blunders), replace=False)
    y[bad] += spread * np.array(design.blunders)
    return Case(X, y, T, truth, runs, bounds, sorted(bad.tolist()))
