"""An Asian call in JAX, from SciPy's Sobol points: FOLDER DATES ERROR REPEATS.

As in simrun, 32 scramblings go through a Brownian bridge, and their points double until the error
is met. Only the last size is timed, and compiling is not.
"""

import sys
import time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy.stats import qmc

from peers.result import begin, save

SCRAMBLINGS = 32
SPOT, STRIKE, RATE, VOLATILITY = 100, 100, 0.05, 0.2


def bridge(dates: int) -> Any:
    """The matrix from normal draws to the walk at each date, for a power of 2 of them."""
    walk = np.zeros((dates + 1, dates))
    walk[dates, 0] = 1
    draw, width = 1, dates
    while width > 1:
        for first in range(0, dates, width):
            walk[first + width // 2] = (walk[first] + walk[first + width]) / 2
            walk[first + width // 2, draw] = (width / dates) ** 0.5 / 2
            draw += 1
        width //= 2
    return jnp.asarray(walk[1:].T)


@jax.jit
def prices(points: Any, matrix: Any) -> Any:
    dates = points.shape[-1]
    normals = jax.scipy.special.ndtri(jnp.clip(points, 2**-30, 1 - 2**-24))
    walk = jnp.matmul(normals, matrix, precision="highest")
    drift = (RATE - VOLATILITY**2 / 2) * jnp.arange(1, dates + 1) / dates
    average = SPOT * jnp.exp(drift + VOLATILITY * walk).mean(axis=-1)
    return np.exp(-RATE) * jnp.maximum(average - STRIKE, 0).mean(axis=-1)


def attempt(matrix: Any, count: int, seed: int) -> tuple[Any, float, float]:
    """Each scrambling's price, and the seconds that SciPy and then JAX take."""
    generator = np.random.default_rng(seed)
    start = time.perf_counter()
    sets = [qmc.Sobol(len(matrix), seed=generator).random(count) for _ in range(SCRAMBLINGS)]
    points = jax.block_until_ready(jnp.asarray(np.array(sets, dtype=np.float32)))
    making = time.perf_counter() - start
    jax.block_until_ready(prices(points, matrix))
    start = time.perf_counter()
    found = np.asarray(prices(points, matrix), dtype=float)
    return found, making, time.perf_counter() - start


def main(folder: str, dates: int, target: float, repeats: int) -> None:
    begin()
    matrix, count = bridge(dates), 512
    for seed in range(1, repeats + 1):
        while True:
            found, making, pricing = attempt(matrix, count, seed)
            error = found.std(ddof=3) / SCRAMBLINGS**0.5
            if error <= target:
                break
            count *= 2
        for variant, seconds in (
            ("with SciPy's time", making + pricing),
            ("points ready", pricing),
        ):
            save(
                folder,
                f"{variant[0]}-{seed}",
                {},
                {"mean/price": found.mean(), "standard_error/price": error},
                software=f"JAX {jax.__version__}",
                variant=variant,
                seconds_sampling=seconds,
            )
        count //= 2


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]), int(sys.argv[4]))
