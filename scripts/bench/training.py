"""Time an epoch of training in Ersatz, PyTorch and JAX. Pin the cores with taskset.

The peers count at their best, one trial at a time or all batched, and without compilation. Ersatz is timed through a
script, over a real training on equation 13 (or 12, for d=1), with its set-up.
"""

import os

import harness
import numpy as np

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # the card is shared
import trainers  # noqa: E402

flags = harness.parser(__doc__)
flags.add_argument("--shapes", default="2x20,10x20,5x50,10x100,20x200", help="LxN, or LxN:m or LxN:m:d")
flags.add_argument("--precisions", default="single,double")
flags.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
flags.add_argument("--trials", type=int, default=4)
flags.add_argument("--work", type=float, default=1, help="scales the number of epochs")
args = flags.parse_args()


def ours(depth: int, width: int, m: int, d: int, precision: str, epochs: int) -> float:
    source = f"""
f = funcs.log_sin if {d} == 1 else funcs.exp_cos
data = [(X, f(X)) for X in [sample.uniform({m}, {d}, seed=k) for k in range({args.trials})]]
train = lambda epochs: dnn.train_all(data, {depth}, {width}, precision="{precision}", device="{args.device}",
                                     epochs=epochs, tol=0)
train(1)
[seconds(lambda: train({epochs}), 1)]"""
    return harness.run_script(args.ersatz, source)[0] / epochs / int(args.trials)


def theirs(depth: int, width: int, m: int, d: int, precision: str, epochs: int) -> dict[str, float]:
    rng, dtype = np.random.default_rng(0), {"single": "f4", "double": "f8"}[precision]
    sizes, times = [d, *[width] * (depth + 1), 1], {"PyTorch": np.inf, "JAX": np.inf}
    for trials in {args.trials} if args.device == "gpu" else {1, args.trials}:
        layers = [
            (rng.normal(0, 0.1, (trials, a, b)).astype(dtype), rng.normal(0, 0.1, (trials, 1, b)).astype(dtype))
            for a, b in zip(sizes, sizes[1:], strict=False)
        ]
        X = rng.uniform(-1, 1, (trials, m, d)).astype(dtype)
        Y = np.exp(-np.cos(X).mean(axis=2, keepdims=True) / 8)
        for name, trainer in {"PyTorch": trainers.with_pytorch, "JAX": trainers.with_jax}.items():
            run = trainer(layers, X, Y, epochs, args.device == "gpu")
            times[name] = min(times[name], harness.seconds(run) / epochs / trials)
    return times


print(f"Microseconds per epoch and trial, with {args.trials} trials on {harness.cores()} cores ({args.device})\n")
harness.header("Network", "Precision", "Ersatz", "PyTorch", "JAX", "Gain")
gains = []
for shape in args.shapes.split(","):
    numbers = [int(n) for n in shape.replace("x", ":").split(":")]
    depth, width, m, d = numbers + [750, 8][len(numbers) - 2 :]
    # About how many epochs of all the trials take a second.
    pace = args.work * (3e11 if args.device == "gpu" else 2e10) / (m * (depth * width + d + 60) * width * args.trials)
    for precision in args.precisions.split(","):
        own = ours(depth, width, m, d, precision, int(min(max(3 * pace, 300 * args.work), 20000)))
        peers = theirs(depth, width, m, d, precision, int(min(max(pace / 10, 3), 200)))
        gains.append(min(peers.values()) / own)
        harness.row(shape, precision, 1e6 * own, *(1e6 * t for t in peers.values()), f"{gains[-1]:.1f}x")
print(f"\nGeometric mean of the gains: {harness.geometric_mean(gains):.1f}x")
