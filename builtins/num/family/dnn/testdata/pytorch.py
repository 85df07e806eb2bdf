"""Write pytorch.json: 100 full-batch steps in double precision for each option of the trainer.

Run it in this folder with PyTorch installed.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, optim
from torch.nn import functional

STEPS = 100
SIZES = [3, 7, 7, 7, 2]
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "relu6": functional.relu6,
    "elu": functional.elu,
    "selu": functional.selu,
    "softplus": functional.softplus,
    "softsign": functional.softsign,
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "sin": torch.sin,
}
OPTIMIZERS: dict[str, Callable[[list[Tensor]], optim.Optimizer]] = {
    "adam": lambda p: optim.Adam(p, eps=1e-7),
    "adamw": lambda p: optim.AdamW(p, eps=1e-7, weight_decay=1e-2),
    "adamax": lambda p: optim.Adamax(p, eps=1e-7),
    "adagrad": lambda p: optim.Adagrad(p, eps=1e-7),
    "rmsprop": lambda p: optim.RMSprop(p, alpha=0.9, eps=1e-7),
    "sgd": optim.SGD,
    "pgd": optim.SGD,
}

torch.set_default_dtype(torch.float64)
torch.manual_seed(0)
x = (8 * torch.rand(37, SIZES[0]) - 4).round(decimals=3)
y = torch.stack([x.sum(1).sin(), x[:, 0].abs()], 1).round(decimals=3)
start = [(0.5 * torch.randn(b, a + 1)).round(decimals=3) for a, b in zip(SIZES, SIZES[1:], strict=False)]


def flat(tensors: list[Tensor]) -> list[float]:
    return torch.cat([t.detach().flatten() for t in tensors]).tolist()


def train(
    activation: str = "relu",
    optimizer: str = "adam",
    schedule: str = "exponential",
    residual: bool = False,
    l1: float = 0.0,
    l2: float = 0.0,
) -> tuple[list[float], list[float]]:
    """Return the loss at every tenth step, and the last parameters."""
    params = [p.clone().requires_grad_() for p in start]
    stepper = OPTIMIZERS[optimizer](params)
    losses = []
    for k in range(STEPS + 1):
        h = x
        for layer, p in enumerate(params[:-1]):
            out = ACTIVATIONS[activation](h @ p[:, :-1].T + p[:, -1])
            h = h + out if residual and layer > 0 else out
        error = functional.mse_loss(h @ params[-1][:, :-1].T + params[-1][:, -1], y)
        loss = error + sum(l1 * p.abs().sum() + l2 * p.square().sum() for p in params)
        losses.append(loss.item())
        if k == STEPS:
            break
        share = k / STEPS
        rate = {"exponential": 1e-3 * 0.1**share, "linear": 1e-3 - 9e-4 * share, "constant": 1e-3}[schedule]
        stepper.param_groups[0]["lr"] = rate
        stepper.zero_grad()
        (error if optimizer == "pgd" else loss).backward()
        stepper.step()
        if optimizer == "pgd":
            for p in params:
                p.data = functional.softshrink(p.data, rate * l1) / (1 + 2 * rate * l2)
    return losses[::10], flat(params)


settings: list[dict[str, Any]] = [
    *({"activation": name} for name in ACTIVATIONS),
    *({"optimizer": name} for name in OPTIMIZERS if name != "adam"),
    {"schedule": "linear"},
    {"schedule": "constant"},
    {"residual": True},
    {"residual": True, "activation": "tanh"},
    {"l1": 0.01, "l2": 0.02},
    {"optimizer": "pgd", "l1": 0.5, "l2": 0.02},
]
reference = {
    "sizes": SIZES,
    "x": flat([x]),
    "y": flat([y]),
    "start": flat(start),
    "end": train()[1],
    "cases": [{"options": s, "losses": train(**s)[0]} for s in settings],
}
Path("pytorch.json").write_text(json.dumps(reference) + "\n")
