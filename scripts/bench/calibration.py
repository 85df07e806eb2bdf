"""Effective draws a second of calibrate, beside NumPyro's NUTS on the same surrogate, rebuilt in JAX.

Both sides use all the cores, in double precision, and are timed from the prior to the draws. NumPyro's compilation is
not counted, nor is the first call of a model's predict. NumPyro gets the best of parallel and vectorised chains, with a
dense and a diagonal mass matrix, and starts at the true parameters. Sizes are ArviZ's bulk ones, of the worst input.
"""

import itertools
import json
import tempfile
import time
from collections.abc import Callable

import harness
import numpy as np
import numpyro

numpyro.set_host_device_count(harness.cores())
numpyro.enable_x64()

import arviz  # noqa: E402
import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
from jax import Array  # noqa: E402
from numpyro.infer.hmc import hmc  # noqa: E402

# The simulators take parameters in [-1, 1], and last a condition. Only the first was used to develop calibrate.
SIMULATORS = {
    "decay": (3, "(2 + X[:, 0]) * exp(-(1 + 0.6 * X[:, 1]) * (X[:, 3] + 1)) + 0.3 * X[:, 2]"),
    "wave": (
        4,
        "(1.5 + 0.5 * X[:, 0]) * exp(-0.3 * (1 + X[:, 1]) * X[:, 4])"
        " * sin((2.5 + 0.5 * X[:, 2]) * X[:, 4] + 0.5 * X[:, 3])",
    ),
}
MODELS = {
    "polynomial": "poly.lstsq(X, y, poly.total_degree(d, 5), bounds=(-1, 1))",
    "matern": 'kernel.gp(X[:300], y[:300], kernel="matern52", bounds=(-1, 1))',
    "gaussian": 'kernel.gp(X[:300], y[:300], kernel="gaussian", bounds=(-1, 1))',
    "network": 'dnn.train(X, y, layers=1, width=24, activation="tanh", optimizer="lbfgs", precision="double", '
    "epochs=1500)",
}
PROCESS = '{"coefficients": model.coefficients, "lengths": model.length_scales, "centres": X[:300]}'
NUMBERS = {
    "polynomial": '{"coefficients": model.coefficients, "indices": model.indices.array()}',
    "matern": PROCESS,
    "gaussian": PROCESS,
    "network": '{"%s%d" % (n, k): a for n in ["weights", "biases"] for k, a in enumerate(getattr(model, n))}',
}
NOISE, CONDITIONS, WARM_UP = 0.05, 16, 300
Function = Callable[[Array], Array]


def ours(command: str, simulator: str, family: str, draws: int, folder: str) -> list[float]:
    """Fits the surrogate, saves its numbers and the draws, and returns the seconds without and with its error."""
    parameters, formula = SIMULATORS[simulator]
    source = f"""
d = {parameters + 1}
simulator = lambda X: {formula}
X = sample.sobol(1024, d, seed=1)
y = simulator(X)
model = {MODELS[family]}
truth = 0.6 * sample.uniform(1, d - 1, seed=2)[0]
at = array([list(truth) + [t] for t in linspace(-1, 1, {CONDITIONS})])
observed = table({{"t": at[:, -1], "y": simulator(at) + {NOISE} * ravel(sample.normal(len(at), 1, seed=3))}})
bounds = {{name: (-1, 1) for name in ["p%d" % j for j in range(d - 1)] + ["t"]}}
saved = {NUMBERS[family]} | {{"at": at, "values": model(at), "observed": observed["y"]}}
def run(name, counted):
    p = calibrate(model, observed, noise={NOISE}, bounds=bounds, draws={draws}, model_error=counted, warn=False)
    assert.true(p.converged)
    saved[name] = p.draws.reshape(p.chains, -1, d - 1)
times = [seconds(lambda: run("plain", False)), seconds(lambda: run("counted", True))]
io.write({json.dumps(folder + "/numbers.npz")}, saved)
times"""
    return harness.run_script(command, source)


def rebuild(family: str, numbers: dict[str, Array]) -> Function:
    """The surrogate's values in the experiments, as a function of the parameters. What only depends on the conditions
    is worked out beforehand, which calibrate does not do."""
    t = numbers["at"][:, -1]
    if family == "polynomial":
        indices = numbers["indices"].astype(int)
        degree, scale = int(indices.max()), np.sqrt(2 * indices + 1).prod(axis=1)
        by_condition = np.polynomial.legendre.legvander(t, degree)[:, indices[:, -1]] * scale * numbers["coefficients"]
        terms, which = np.unique(indices[:, :-1], axis=0, return_inverse=True)
        matrix, selectors = by_condition @ np.eye(len(terms))[which.ravel()], np.eye(degree + 1)[terms.T]

        def polynomial(x: Array) -> Array:
            rows = [jnp.ones_like(x), x]
            for k in range(1, degree):
                rows.append(((2 * k + 1) * x * rows[k] - k * rows[k - 1]) / (k + 1))
            table, product = jnp.stack(rows), 1
            for j, selector in enumerate(selectors):
                product = product * (selector @ table[:, j])
            return matrix @ product

        return polynomial
    if family != "network":
        centres, lengths, coefficients = numbers["centres"], numbers["lengths"], numbers["coefficients"]
        squares = ((t[:, None] - centres[:, -1]) / lengths[-1]) ** 2
        matrix = np.exp(-squares / 2) * coefficients

        def process(x: Array) -> Array:
            own = (((x - centres[:, :-1]) / lengths[:-1]) ** 2).sum(axis=1)
            if family == "gaussian":  # it factors, so all the conditions share one exponential for each centre
                return matrix @ jnp.exp(-own / 2)
            s = jnp.sqrt(5 * (own + squares))
            return ((1 + s + s**2 / 3) * jnp.exp(-s)) @ coefficients

        mean = np.mean(numbers["values"] - process(numbers["at"][0, :-1]))
        return lambda x: process(x) + mean

    def network(x: Array) -> Array:
        first = numbers["weights0"]
        z = first[:, :-1] @ x + (np.outer(t, first[:, -1]) + numbers["biases0"])
        for layer in range(1, sum(name.startswith("weights") for name in numbers)):
            z = jnp.tanh(z) @ numbers[f"weights{layer}"].T + numbers[f"biases{layer}"]
        return z[:, 0]

    return network


def size(draws: Array) -> float:
    """The least effective size of draws with the shape (chains, length, inputs)."""
    return min(float(arviz.ess(np.asarray(draws[:, :, j]), method="bulk")) for j in range(draws.shape[2]))


def theirs(f: Function, numbers: dict[str, Array], draws: int, parallel: bool, dense: bool) -> tuple[float, Array]:
    """The seconds that NUTS takes as one compiled loop, and its draws."""

    def potential(u: Array) -> Array:
        x = jnp.tanh(u)
        return (((f(x) - numbers["observed"]) / NOISE) ** 2).sum() / 2 - jnp.log1p(-(x**2)).sum()

    chains = harness.cores() if parallel else 8

    def chain(key: Array) -> Array:
        start, advance = hmc(potential, algo="NUTS")
        state = start(jnp.arctanh(numbers["at"][0, :-1]), WARM_UP, dense_mass=dense, rng_key=key)
        _, path = jax.lax.scan(lambda s, _: (advance(s), s.z), state, length=WARM_UP + draws // chains)
        return jnp.tanh(path[WARM_UP:])

    keys = jax.random.split(jax.random.PRNGKey(0), chains)
    run = jax.pmap(chain) if parallel else jax.jit(jax.vmap(chain))
    result = run(keys).block_until_ready()
    return harness.seconds(lambda: run(keys).block_until_ready(), 2), np.asarray(result)


flags = harness.parser(__doc__)
flags.add_argument("--simulator", choices=SIMULATORS, default="wave")
flags.add_argument("--families", nargs="+", choices=MODELS, default=list(MODELS))
flags.add_argument("--draws", type=int, default=16_000)
flags.add_argument("--quick", action="store_true", help="try only parallel chains with a dense mass matrix")
args = flags.parse_args()

began = time.perf_counter()
harness.header("Surrogate", "NumPyro", "its best setting", "calibrate", "Gain", "counting the model's error", "Gain")
for family in args.families:
    with tempfile.TemporaryDirectory() as scratch:
        plain, counted = ours(args.ersatz, args.simulator, family, args.draws, scratch)
        numbers = dict(np.load(scratch + "/numbers.npz"))
    f = rebuild(family, numbers)
    np.testing.assert_allclose(f(numbers["at"][0, :-1]), numbers["values"], atol=1e-4 * NOISE)
    rates = {}
    for parallel, dense in [(True, True)] if args.quick else itertools.product([True, False], repeat=2):
        seconds, draws = theirs(f, numbers, args.draws, parallel, dense)
        name = ("parallel" if parallel else "vectorised") + (", dense" if dense else ", diagonal")
        rates[name] = size(draws) / seconds
        gap = (draws.mean(axis=(0, 1)) - numbers["plain"].mean(axis=(0, 1))) / draws.std(axis=(0, 1))
        assert np.all(abs(gap) < 5 * np.sqrt(1 / size(draws) + 1 / size(numbers["plain"]))), "the posteriors differ"
    best = max(rates, key=lambda name: rates[name])
    peer, rate, rate_counted = rates[best], size(numbers["plain"]) / plain, size(numbers["counted"]) / counted
    harness.row(family, peer, best, rate, f"{rate / peer:.1f}x", rate_counted, f"{rate_counted / peer:.1f}x")
print(f"\n{args.draws} draws on {harness.cores()} cores; this took {time.perf_counter() - began:.0f} s")
