"""jax_heston's price with its derivatives, by jax.grad: FOLDER DATA INPUTS PATHS STEPS REPEATS.

Compiling is not timed. Unlike simrun, it finds no errors for the derivatives.
"""

import json
import sys
import time
from typing import Any

import jax

from peers.jax_heston import payments
from peers.result import begin, save

VARIANTS = {"taped": (1, False), "recomputed": (1, True), "recomputed, unrolled by 8": (8, True)}


def differentiator(data: dict[str, float], inputs: dict[str, float], *shape: Any) -> Any:
    def price(moving: dict[str, Any], key: Any) -> Any:
        return payments(data | moving, key, *shape).mean()

    return jax.jit(jax.value_and_grad(price)).lower(inputs, jax.random.key(0)).compile()


def main(
    folder: str, data: dict[str, float], names: str, paths: int, steps: int, repeats: int
) -> None:
    begin()
    inputs = {name: float(data[name]) for name in names.split(",")}
    for number, (variant, options) in enumerate(VARIANTS.items()):
        differentiate = differentiator(data, inputs, paths, steps, *options)
        for seed in range(1, repeats + 1):
            key = jax.block_until_ready(jax.random.key(seed))
            start = time.perf_counter()
            _, slopes = jax.block_until_ready(differentiate(inputs, key))
            seconds = time.perf_counter() - start
            save(
                folder,
                f"{number}-{seed}",
                {},
                {f"mean/price_by_{name}": slope for name, slope in slopes.items()},
                software=f"JAX {jax.__version__}",
                variant=variant,
                trials=paths,
                seconds_sampling=seconds,
            )


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]), sys.argv[3], *map(int, sys.argv[4:]))
