"""Published functions that behave as simulators do, in two halves: one to tune fit on, and one to report.

Each takes a vector per input. The box is the one in common use for the function, or three standard deviations either
way where its inputs are given as normal. "Our box" marks a published model for which the ranges were chosen here.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

Array = NDArray[np.float64]
Formula = Callable[..., object]

HALVES = ("tune", "report")

# The same steps at every point keep a solution smooth in its inputs, which adaptive steps would not.
RUNGE_KUTTA_STEPS = 1000


@dataclass(frozen=True)
class Simulator:
    name: str
    formula: Formula
    bounds: tuple[tuple[float, float], ...]

    def __call__(self, X: Array) -> Array:
        return np.asarray(self.formula(*X.T), dtype=np.float64)


SIMULATORS: list[Simulator] = []


def half(name: str) -> list[Simulator]:
    """Every second function, by number of inputs and then by name, so that no result has a say in the split."""
    ordered = sorted(SIMULATORS, key=lambda simulator: (len(simulator.bounds), simulator.name))
    return ordered[HALVES.index(name) :: 2]


def box(*bounds: tuple[float, float]) -> Callable[[Formula], Formula]:
    """Add a formula to the benchmark, with a range for each of its inputs."""

    def register(formula: Formula) -> Formula:
        SIMULATORS.append(Simulator(formula.__name__, formula, bounds))
        return formula

    return register


def integrate(rates: Callable[..., list[Array]], start: list[Array | float], end: float) -> list[Array]:
    """The state of an autonomous system at the end, by the classical Runge-Kutta method."""
    step = end / RUNGE_KUTTA_STEPS
    state = np.array(np.broadcast_arrays(*start), dtype=np.float64)
    for _ in range(RUNGE_KUTTA_STEPS):
        k1 = np.array(rates(*state))
        k2 = np.array(rates(*(state + step / 2 * k1)))
        k3 = np.array(rates(*(state + step / 2 * k2)))
        k4 = np.array(rates(*(state + step * k3)))
        state = state + step / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return list(state)


@box((0, 1), (0, 1), (0, 1))
def dette_exponential(x1: Array, x2: Array, x3: Array) -> Array:
    """Flat near zero to every order. Dette and Pepelyshev (2010), Technometrics 52."""
    with np.errstate(divide="ignore"):
        return 100 * (np.exp(-2 / x1**1.75) + np.exp(-2 / x2**1.5) + np.exp(-2 / x3**1.25))


@box((0, 1), (0, 1), (0, 1))
def hartmann(x1: Array, x2: Array, x3: Array) -> Array:
    """Four overlapping wells. Hartman (1973), Naval Research Logistics Quarterly 20."""
    depths = np.array([1, 1.2, 3, 3.2])
    steepness = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
    centres = np.array([[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]) / 1e4
    offsets = np.column_stack([x1, x2, x3])[:, None, :] - centres
    return np.asarray(-np.exp(-np.sum(steepness * offsets**2, axis=2)) @ depths)


@box((100, 470), (80, 300), (10, 120))
def hougen_watson(hydrogen: Array, pentane: Array, isopentane: Array) -> Array:
    """The rate of an isomerisation, by partial pressures. Bates and Watts (1988), Nonlinear Regression Analysis."""
    adsorption = 1 + 0.0628 * hydrogen + 0.04 * pentane + 0.1124 * isopentane
    return (1.2526 * pentane - isopentane / 1.1914) / adsorption


@box((-1, 1), (-1, 1), (-1, 1))
def kraichnan_orszag(first: Array, second: Array, third: Array) -> Array:
    """The first of three coupled modes at time 3. Wan and Karniadakis (2005), J. Computational Physics 209."""

    def rates(a: Array, b: Array, c: Array) -> list[Array]:
        return [a * c, -b * c, b**2 - a**2]

    return integrate(rates, [first, second, third], 3)[0]


@box((0.05, 0.5), (0.01, 0.05), (1e-6, 2e-4))
def pipe_friction(speed: Array, diameter: Array, roughness: Array) -> Array:
    """Darcy's factor for water, laminar to turbulent. Churchill (1977), Chemical Engineering 84. Our box."""
    reynolds = speed * diameter / 1e-6
    turbulent = (2.457 * np.log((7 / reynolds) ** 0.9 + 0.27 * roughness / diameter)) ** 16
    transitional = (37530 / reynolds) ** 16
    return 8 * ((8 / reynolds) ** 12 + (turbulent + transitional) ** -1.5) ** (1 / 12)


@box((5, 10), (0.125, 1), (5, 10))
def welded_beam(height: Array, weld: Array, length: Array) -> Array:
    """The shear stress in a weld. Deb (2000), Computer Methods in Applied Mechanics and Engineering 186."""
    radius = np.hypot(length, weld + height) / 2
    polar_moment = 2**0.5 * weld * length * (length**2 / 12 + (weld + height) ** 2 / 4)
    direct = 6000 / (2**0.5 * weld * length)
    torsional = 6000 * (14 + length / 2) * radius / polar_moment
    return np.sqrt(direct**2 + torsional**2 + direct * torsional * length / radius)


@box((60, 140), (0.02, 2), (0, 0.08), (0.05, 0.6))
def black_scholes(price: Array, years: Array, rate: Array, volatility: Array) -> Array:
    """A call struck at 100. Black and Scholes (1973), J. Political Economy 81. Our box."""
    deviation = volatility * np.sqrt(years)
    strike = 100 * np.exp(-rate * years)
    d1 = np.log(price / strike) / deviation + deviation / 2
    return np.asarray(price * ndtr(d1) - strike * ndtr(d1 - deviation))


@box((0.4, 0.7), (0.02, 0.036), (0.6, 1), (0.018, 0.03))
def lotka_volterra(birth: Array, predation: Array, death: Array, growth: Array) -> Array:
    """The prey after 10 years, about one cycle. Volterra (1926), Nature 118. Our box."""

    def rates(prey: Array, predators: Array) -> list[Array]:
        return [prey * (birth - predation * predators), predators * (growth * prey - death)]

    return integrate(rates, [np.full_like(birth, 30), 4], 10)[0]


@box((0, 1), (0, 1), (0, 1), (0, 1))
def park(x1: Array, x2: Array, x3: Array, x4: Array) -> Array:
    """Park (1991), Tuning Complex Computer Codes to Data and Optimal Designs, in a form that holds at x1 = 0."""
    return (np.sqrt(x1**2 + (x2 + x3**2) * x4) - x1) / 2 + (x1 + 3 * x4) * np.exp(1 + np.sin(x3))


@box((7, 13), (0.02, 0.12), (0.01, 3), (30.01, 30.295))
def pollutant(mass: Array, diffusion: Array, place: Array, delay: Array) -> Array:
    """Two spills in a channel, at place 1.5, time 36. Bliznyuk et al. (2008), J. Comp. Graph. Statistics 17."""

    def spill(distance: Array | float, age: Array | float) -> Array:
        return mass / np.sqrt(diffusion * age) * np.exp(-(distance**2) / (4 * diffusion * age))

    return spill(1.5, 36) + spill(1.5 - place, 36 - delay)


@box((0.0625, 6.1875), (0.0625, 6.1875), (10, 200), (10, 200))
def pressure_vessel(shell: Array, head: Array, radius: Array, length: Array) -> Array:
    """The cost of a vessel, a cubic. Sandgren (1990), J. Mechanical Design 112."""
    material = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    return material + shell**2 * (3.1661 * length + 19.84 * radius)


@box((0.2, 0.8), (3, 7), (4, 10), (1e-4, 1e-3))
def seir(contact: Array, latent_days: Array, infectious_days: Array, seeded: Array) -> Array:
    """The infectious share on day 60. Anderson and May (1991), Infectious Diseases of Humans. Our box."""

    def rates(susceptible: Array, exposed: Array, infectious: Array) -> list[Array]:
        infections = contact * susceptible * infectious
        onsets = exposed / latent_days
        return [-infections, infections - onsets, onsets - infectious / infectious_days]

    return integrate(rates, [1 - seeded, 0, seeded], 60)[2]


@box((0, 40), (20, 42), (16, 21), (1, 4), (0.5, 2.5))
def bearing_capacity(cohesion: Array, degrees: Array, weight: Array, width: Array, depth: Array) -> Array:
    """The load that a strip footing bears. Vesic (1973), J. Soil Mechanics and Foundations Division 99. Our box."""
    angle = np.radians(degrees)
    n_q = np.exp(np.pi * np.tan(angle)) * np.tan(np.pi / 4 + angle / 2) ** 2
    n_c = (n_q - 1) / np.tan(angle)
    n_gamma = 2 * (n_q + 1) * np.tan(angle)
    return np.asarray(cohesion * n_c + weight * depth * n_q + weight * width * n_gamma / 2)


@box((2.465e7, 3.335e7), (200, 800), (700, 1300), (3.25, 4.75), (1.25, 2.75))
def cantilever(modulus: Array, sideways: Array, downward: Array, width: Array, thickness: Array) -> Array:
    """The tip's displacement under two loads. Wu, Shin, Sues and Cesare (2001), AIAA paper 2001-1522."""
    return 4 * 100**3 / (modulus * width * thickness) * np.hypot(downward / thickness**2, sideways / width**2)


@box((0.1, 0.3), (0.1, 0.3), (2, 4), (-1.2, -0.8), (0.8, 1.2))
def fitzhugh_nagumo(a: Array, b: Array, c: Array, voltage: Array, recovery: Array) -> Array:
    """A nerve's voltage at time 5, as its spike falls. FitzHugh (1961), Biophysical Journal 1. Our box."""

    def rates(v: Array, r: Array) -> list[Array]:
        return [c * (v - v**3 / 3 + r), (a - v - b * r) / c]

    return integrate(rates, [voltage, recovery], 5)[0]


@box((38.7, 39.3), (399.7, 400.3), (450, 2550), (145, 355), (70, 80))
def reducer_shaft(diameter: Array, span: Array, force: Array, torque: Array, strength: Array) -> Array:
    """A shaft's margin of strength, in MPa. Du and Sudjianto (2004), AIAA Journal 42."""
    return strength - 32 / (np.pi * diameter**3) * np.hypot(force * span / 4, 1000 * torque)


@box((4.8, 5.1), (400, 3600), (100, 900), (3, 7), (10, 20))
def short_column(strength: Array, moment: Array, force: Array, width: Array, depth: Array) -> Array:
    """A column's limit state. Kuschel and Rackwitz (1997), Mathematical Methods of Operations Research 46."""
    capacity = width * depth * strength
    return 1 - 4 * moment / (capacity * depth) - (force / capacity) ** 2


@box((0.05989, 0.23958), (-24.54, -15.33), (1, 2), (0.16625, 0.665), (93.75, 375))
def solar_cell(short_circuit: Array, log_saturation: Array, ideality: Array, series: Array, shunt: Array) -> Array:
    """A single diode's greatest power. Constantine, Zaharatos and Campanelli (2015), Stat. Anal. and Data Mining 8."""
    thermal = 0.02585 * ideality

    def lost(junction: Array) -> Array:
        return np.exp(log_saturation) * np.expm1(junction / thermal) + junction / shunt

    def power(junction: Array) -> Array:
        current = short_circuit + lost(short_circuit * series) - lost(junction)
        return current * (junction - current * series)

    # A ternary search over the junction's voltage, up to where the diode takes all the current.
    low = short_circuit * series
    high = thermal * (np.log(short_circuit) - log_saturation)
    for _ in range(60):
        third = (high - low) / 3
        rising = power(low + third) < power(high - third)
        low = np.where(rising, low + third, low)
        high = np.where(rising, high, high - third)
    return power(low)


@box((2e-4, 2e-3), (0.01, 0.04), (-11.5, -11), (2.8, 3.3), (80, 160), (1, 1.3))
def crack_growth(initial: Array, critical: Array, log_c: Array, m: Array, stress: Array, geometry: Array) -> Array:
    """The cycles until a crack is critical. Paris and Erdogan (1963), J. Basic Engineering 85. Our box."""
    power = 1 - m / 2
    return np.asarray((critical**power - initial**power) / (power * 10**log_c * (geometry * stress * np.pi**0.5) ** m))


@box((0, 1), (0, 1), (0, 1), (0, 1), (0, 1), (0, 1))
def gramacy_lee(x1: Array, x2: Array, x3: Array, x4: Array, _x5: Array, _x6: Array) -> Array:
    """Ever faster waves along one input, and two inputs unused. Gramacy and Lee (2009), Technometrics 51."""
    return np.exp(np.sin((0.9 * (x1 + 0.48)) ** 10)) + x2 * x3 + x4


@box((0.85, 1.15), (0.7, 1.3), (0.07, 0.13), (0.35, 0.65), (0.4, 1.6), (0.4, 1.6))
def undamped_oscillator(mass: Array, k1: Array, k2: Array, limit: Array, force: Array, duration: Array) -> Array:
    """The margin of a mass on two springs, after a pulse. Bucher and Bourgund (1990), Structural Safety 7."""
    frequency = np.sqrt((k1 + k2) / mass)
    return 3 * limit - np.abs(2 * force / (k1 + k2) * np.sin(frequency * duration / 2))


@box((0.01, 20), (0.01, 6), (1e-4, 0.04), (730, 3200), (1500, 2500), (25, 77), (0.005, 0.0055))
def crater(
    length: Array, diameter: Array, density: Array, speed: Array, threshold: Array, strength: Array, tile_density: Array
) -> Array:
    """How deep foam digs into a tile; zero below a speed. Stellingwerf et al. (2004), AIAA paper 2004-1881."""
    projectile = (length / diameter) ** 0.45 * diameter * density**0.27
    excess = np.maximum(speed - threshold, 0)
    return np.asarray(0.0195 * projectile * excess ** (2 / 3) / (strength**0.25 * tile_density ** (1 / 6)))


@box((1.2, 1.8), (0.008, 0.012), (0.65, 1.45), (0.0065, 0.0145), (0.02, 0.1), (0.007, 0.046), (80, 120))
def damped_oscillator(m1: Array, m2: Array, k1: Array, k2: Array, zeta1: Array, zeta2: Array, noise: Array) -> Array:
    """Equipment in resonance with its support. Igusa and Der Kiureghian (1985), J. Eng. Mechanics 111. Our box."""
    omega1 = np.sqrt(k1 / m1)
    omega2 = np.sqrt(k2 / m2)
    omega = (omega1 + omega2) / 2
    zeta = (zeta1 + zeta2) / 2
    detuning = (omega1 - omega2) / omega
    alone = np.pi * noise / (4 * zeta2 * omega2**3)
    resonance = zeta * zeta2 / (zeta1 * zeta2 * (4 * zeta**2 + detuning**2) + m2 / m1 * zeta**2)
    coupling = (zeta1 * omega1**3 + zeta2 * omega2**3) * omega1 / (4 * zeta * omega**4)
    return np.asarray(np.sqrt(alone * resonance * coupling))


@box((500, 3000), (15, 54), (49, 51), (54, 56), (7, 9), (55, 56), (4990, 5010), (295, 305))
def flood(
    flow: Array, strickler: Array, bed: Array, upstream: Array, dyke: Array, bank: Array, length: Array, width: Array
) -> Array:
    """A river's height over its dyke. Iooss and Lemaitre (2015), A Review on Global Sensitivity Analysis Methods."""
    depth = (flow / (width * strickler * np.sqrt((upstream - bed) / length))) ** 0.6
    return np.asarray(bed + depth - dyke - bank)
