"""Full-batch Adam on ReLU networks in PyTorch and JAX, as fast as we can make them.

A trainer takes the first weights, the points and the values, each with an axis of trials in front. It returns a
function that runs so many epochs and waits for them.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
from harness import cores

Layers = list[tuple[np.ndarray, np.ndarray]]
Run = Callable[[], object]

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_default_matmul_precision", "highest")
torch.set_num_threads(cores())
torch.set_flush_denormal(True)


def with_pytorch(layers: Layers, points: np.ndarray, values: np.ndarray, epochs: int, gpu: bool) -> Run:
    """Fused Adam, and on a GPU an epoch replayed as a CUDA graph."""

    def tensor(a: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(a.copy()).to("cuda" if gpu else "cpu")

    X, Y = tensor(points), tensor(values)
    maps = [(tensor(w).requires_grad_(), tensor(b).requires_grad_()) for w, b in layers]
    optimizer = torch.optim.Adam([t for pair in maps for t in pair], eps=1e-7, fused=True, capturable=gpu)

    def step() -> None:
        optimizer.zero_grad()
        units = X
        for depth, (w, b) in enumerate(maps, 1):
            units = torch.baddbmm(b, units, w)
            units = units.relu_() if depth < len(maps) else units
        (torch.nn.functional.mse_loss(units, Y) * len(X)).backward()
        optimizer.step()

    graph = torch.cuda.CUDAGraph() if gpu else None
    if graph is not None:
        with torch.cuda.stream(torch.cuda.Stream()):  # a capture needs the optimiser's state to exist
            step()
            step()
        torch.cuda.synchronize()
        with torch.cuda.graph(graph):
            step()

    def run() -> None:
        for _ in range(epochs):
            step() if graph is None else graph.replay()
        if gpu:
            torch.cuda.synchronize()

    return run


def with_jax(layers: Layers, points: np.ndarray, values: np.ndarray, epochs: int, gpu: bool) -> Run:
    """All the epochs as one compiled loop."""

    def objective(maps: list[Any], X: jax.Array, Y: jax.Array) -> jax.Array:
        for w, b in maps[:-1]:
            X = jnp.maximum(X @ w + b, 0)
        return jnp.mean(jnp.square(X @ maps[-1][0] + maps[-1][1] - Y))

    def train(start: list[Any], X: jax.Array, Y: jax.Array) -> object:
        def step(done: jax.Array, state: tuple[Any, ...]) -> tuple[Any, ...]:
            maps, first, second = state
            slopes, k = jax.grad(objective)(maps, X, Y), (done + 1).astype(X.dtype)
            first = jax.tree.map(lambda m, g: m + 0.1 * (g - m), first, slopes)
            second = jax.tree.map(lambda v, g: v + 0.001 * (g * g - v), second, slopes)
            size = 1e-3 * jnp.sqrt(1 - 0.999**k) / (1 - 0.9**k)
            return jax.tree.map(lambda w, m, v: w - size * m / (jnp.sqrt(v) + 1e-7), maps, first, second), first, second

        still = jax.tree.map(jnp.zeros_like, start)
        return jax.lax.fori_loop(0, epochs, step, (start, still, still))[0]

    arguments, compiled = (layers, points, values), jax.jit(jax.vmap(train))
    if len(points) == 1:
        arguments, compiled = jax.tree.map(lambda a: a[0], arguments), jax.jit(train)
    placed = jax.device_put(arguments, jax.devices("gpu" if gpu else "cpu")[0])
    return lambda: jax.block_until_ready(compiled(*placed))
