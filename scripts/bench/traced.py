"""Time an epoch of a 5x50 network with a traced activation, with its built-in twin, and in PyTorch.

Each trains by full-batch Adam on 750 points of 8 inputs. PyTorch has its own fused activation and optimiser. Pin the
cores with taskset.
"""

import harness
import torch

flags = harness.parser(__doc__)
flags.add_argument("--epochs", type=int, default=100)
flags.add_argument("--precisions", default="single,double")
args = flags.parse_args()
torch.set_num_threads(harness.cores())
torch.set_flush_denormal(True)

SAMPLES, INPUTS, LAYERS, WIDTH = 750, 8, 5, 50
TWINS = {
    "tanh": ("tanh(x)", torch.nn.Tanh),
    "sigmoid": ("1 / (1 + exp(-x))", torch.nn.Sigmoid),
    "elu": ("where(x > 0, x, expm1(x))", torch.nn.ELU),
    "softplus": ("log1p(exp(x))", torch.nn.Softplus),
    "softsign": ("x / (1 + abs(x))", torch.nn.Softsign),
    "relu": ("maximum(x, 0)", torch.nn.ReLU),
}


def ours(options: str, precision: str) -> float:
    source = f"""
X = sample.uniform({SAMPLES}, {INPUTS}, seed=1)
y = funcs.exp_cos(X)
[seconds(lambda: dnn.train(X, y, {LAYERS}, {WIDTH}, {options}, precision="{precision}", device="cpu",
                           epochs={args.epochs}, tol=0))]"""
    return harness.run_script(args.ersatz, source)[0] / int(args.epochs)


def theirs(activation: type[torch.nn.Module], precision: str) -> float:
    torch.set_default_dtype({"single": torch.float32, "double": torch.float64}[precision])
    network = torch.nn.Sequential()
    for inputs in [INPUTS] + [WIDTH] * LAYERS:
        network.append(torch.nn.Linear(inputs, WIDTH)).append(activation())
    network.append(torch.nn.Linear(WIDTH, 1))
    X = 2 * torch.rand(SAMPLES, INPUTS) - 1
    Y = torch.exp(-X.cos().mean(dim=1, keepdim=True) / 8)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    epochs = max(1, int(args.epochs) // 3)

    def run() -> None:
        for _ in range(epochs):
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(network(X), Y).backward()
            optimizer.step()

    return harness.seconds(run) / epochs


print(f"Microseconds per epoch on {harness.cores()} cores\n")
harness.header("Function", "Precision", "Traced", "Built in", "PyTorch", "Traced / built in", "Gain")
for precision in args.precisions.split(","):
    for name, (expression, module) in TWINS.items():
        traced = ours(f"activation=lambda x: {expression}", precision)
        twin = ours(f'activation="{name}"', precision)
        peer = theirs(module, precision)
        ratios = f"{traced / twin:.2f}", f"{peer / traced:.1f}x"
        harness.row(expression, precision, 1e6 * traced, 1e6 * twin, 1e6 * peer, *ratios)
