"""Bare leapfrog steps of a large posterior in JAX: FOLDER NAME DATA.json POINTS.npz REPEATS.

There is a chain at each of simrun's points. It draws no random numbers, accepts nothing and writes
nothing, and compiling is not timed. Each run holds the log densities there, in double precision.
"""

import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import large_data
import numpy as np
from answers import Array
from harness import LOG_DENSITIES

from peers.large_models import MODELS, LargeModel
from peers.result import begin, save

STEPS = 20  # in one call
STEP_SIZE = 0.02  # over the root mean square of a coordinate's gradient
LEAST_SECONDS = 1
CHECKED_POINTS = 16


def leapfrog(model: LargeModel, step_sizes: Array) -> Any:
    def step(_: int, state: tuple[Any, Any]) -> tuple[Any, Any]:
        position = state[0] + step_sizes * state[1]
        return position, state[1] + step_sizes * jax.vmap(jax.grad(model.log_density))(position)

    return jax.jit(lambda state: jax.lax.fori_loop(0, STEPS, step, state))


def timed_calls(advance: Any, start: tuple[Any, Any]) -> tuple[int, float]:
    """Calls are queued in ever longer batches, so that the device does not wait for the host."""
    calls, seconds = 0, 0.0
    while seconds < LEAST_SECONDS:
        calls, began = max(1, 2 * calls), time.perf_counter()
        for _ in range(calls):
            end = advance(start)
        jax.block_until_ready(end)
        seconds = time.perf_counter() - began
    if not np.isfinite(end[1]).all():
        sys.exit("the steps left the posterior")
    return calls, seconds


def main(folder: str, name: str, data: str, points: str, repeats: str) -> None:
    begin()
    model = MODELS[name](large_data.read(Path(data)))
    positions = model.positions(np.load(points))
    with jax.enable_x64():  # on data of its own, since JAX remembers the type that it gave an array
        twin = MODELS[name](large_data.read(Path(data)))
        evaluate = jax.jit(jax.vmap(jax.value_and_grad(twin.log_density)))
        log_densities, gradients = map(np.asarray, evaluate(positions[:CHECKED_POINTS]))
    report = partial(
        save,
        folder,
        draws={},
        datasets={LOG_DENSITIES: log_densities[:, None]},
        software=f"JAX {jax.__version__}",
        dimension=model.dimension,
    )
    if int(repeats) == 0:
        report(0)
        return
    start = (
        jnp.asarray(positions),
        jnp.asarray(np.random.default_rng(1).normal(size=positions.shape)),
    )
    precisions = ["float32"] + ["tensorfloat32"] * (
        name == "sparse" and jax.default_backend() == "gpu"
    )
    for precision in precisions:
        jax.config.update("jax_default_matmul_precision", precision)
        advance = leapfrog(model, STEP_SIZE / np.sqrt(np.mean(gradients**2, axis=0)))
        jax.block_until_ready(advance(start))
        for repeat in range(int(repeats)):
            calls, seconds = timed_calls(advance, start)
            report(
                f"{precision}-{repeat}",
                variant=precision,
                sampling_gradients=len(positions) * calls * STEPS,
                seconds_sampling=seconds,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
