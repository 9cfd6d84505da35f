"""A European call by the scheme of models/heston.cl, in JAX: FOLDER DATA PATHS STEPS REPEATS.

Compiling is not timed. Unrolling the loop lets XLA keep a path in registers for several steps.
"""

import json
import sys
import time
from typing import Any

import jax
import jax.numpy as jnp

from peers.result import begin, save

UNROLLINGS = (1, 8)


@jax.custom_jvp
def root(variance: Any) -> Any:
    return jnp.sqrt(variance)


@root.defjvp
def root_slope(primals: Any, tangents: Any) -> Any:
    """A truncated variance would give the plain root's gradient a NaN."""
    sd = jnp.sqrt(primals[0])
    return sd, jnp.where(sd > 0, 0.5 / sd, 0) * tangents[0]


def payments(
    data: dict[str, Any], key: Any, paths: int, steps: int, unroll: int, recomputes: bool = False
) -> Any:
    """With `recomputes`, a gradient keeps only each step's state, and draws its numbers again."""
    rate, rho, maturity = data["rate"], data["rho"], data["option_maturity"]
    dt = maturity / steps

    def step(state: tuple[Any, Any], keys: Any) -> tuple[tuple[Any, Any], None]:
        x, v = state
        z1, z2 = jax.random.normal(keys[0], (paths,)), jax.random.normal(keys[1], (paths,))
        variance = jnp.maximum(v, 0) * dt
        sd = root(variance)
        x += rate * dt - variance / 2 + sd * z1
        v += data["kappa"] * (data["theta"] * dt - variance)
        v += sd * data["sigma"] * (rho * z1 + (1 - rho**2) ** 0.5 * z2)
        return (x, v), None

    start = jnp.zeros(paths), jnp.full(paths, data["v0"], jnp.float32)
    body = jax.checkpoint(step) if recomputes else step
    (x, _), _ = jax.lax.scan(body, start, jax.random.split(key, (steps, 2)), unroll=unroll)
    gain = data["spot"] * jnp.exp(x) - data["option_strike"]
    return jnp.exp(-rate * maturity) * jnp.maximum(gain, 0)


def pricer(data: dict[str, float], paths: int, steps: int, unroll: int) -> Any:
    def price(key: Any) -> tuple[Any, Any]:
        paid = payments(data, key, paths, steps, unroll)
        return paid.mean(), paid.std() / paths**0.5

    return jax.jit(price).lower(jax.random.key(0)).compile()


def main(folder: str, data: dict[str, float], paths: int, steps: int, repeats: int) -> None:
    begin()
    for unroll in UNROLLINGS:
        price = pricer(data, paths, steps, unroll)
        for seed in range(1, repeats + 1):
            key = jax.block_until_ready(jax.random.key(seed))
            start = time.perf_counter()
            mean, error = jax.block_until_ready(price(key))
            seconds = time.perf_counter() - start
            save(
                folder,
                f"{unroll}-{seed}",
                {},
                {"mean/price": mean, "standard_error/price": error},
                software=f"JAX {jax.__version__}",
                variant=f"unrolled by {unroll}",
                trials=paths,
                seconds_sampling=seconds,
            )


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]), *map(int, sys.argv[3:]))
