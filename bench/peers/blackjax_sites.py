"""The regressions of families/sites.py by BlackJAX, with one vmap over the sites.

Usage: blackjax_sites.py FOLDER DATA.h5 chees|nuts
"""

import sys
from collections.abc import Callable
from typing import Any

import blackjax
import h5py
import jax
import jax.numpy as jnp
import optax

from peers.result import begin, save

PRIOR_SD = 2.5

# Chains, then transitions of warm-up and of sampling: about the least that give an ESS of 1,000.
CHEES = 32, 100, 128
NUTS = 8, 150, 200


def draw(step: Callable[[Any, Any], Any], state: Any, key: Any, count: int) -> Any:
    def transition(state: Any, key: Any) -> tuple[Any, Any]:
        state = step(key, state)[0]
        return state, state.position

    return jax.lax.scan(transition, state, jax.random.split(key, count))[1]


def chees(density: Callable[[Any], Any], dimension: int, key: Any) -> Any:
    chains, warmup, draws = CHEES
    keys = jax.random.split(key, 3)
    starts = jax.random.uniform(keys[0], (chains, dimension), minval=-2, maxval=2)
    adaptation = blackjax.chees_adaptation(
        density, chains, max_leapfrog_steps=32, adaptation_info_fn=lambda *_: None
    )
    (states, tuned), _ = adaptation.run(
        keys[1], starts, 0.1, optax.adam(0.25, b1=0, b2=0.95), warmup
    )
    step = blackjax.dynamic_hmc(density, **tuned).step
    return jax.vmap(lambda state, key: draw(step, state, key, draws))(
        states, jax.random.split(keys[2], chains)
    )


def nuts(density: Callable[[Any], Any], dimension: int, key: Any) -> Any:
    chains, warmup, draws = NUTS

    def chain(key: Any) -> Any:
        keys = jax.random.split(key, 3)
        start = jax.random.uniform(keys[0], (dimension,), minval=-2, maxval=2)
        adaptation = blackjax.window_adaptation(
            blackjax.nuts,
            density,
            is_mass_matrix_diagonal=False,
            adaptation_info_fn=lambda *_: None,
            max_num_doublings=5,  # every chain under vmap waits for the deepest tree
        )
        (state, tuned), _ = adaptation.run(keys[1], start, warmup)
        return draw(blackjax.nuts(density, **tuned).step, state, keys[2], draws)

    return jax.vmap(chain)(jax.random.split(key, chains))


def main(folder: str, path: str, sampler: str) -> None:
    begin()
    with h5py.File(path) as file:
        sites = int(file["site"][-1]) + 1
        design = file["X"][...].reshape(sites, -1, file["X"].shape[1])
        signs = 2.0 * file["y"][...].reshape(sites, -1) - 1

    def fit(design: Any, signs: Any, key: Any) -> Any:
        def density(beta: Any) -> Any:
            return jax.nn.log_sigmoid(signs * (design @ beta)).sum() - beta @ beta / 2 / PRIOR_SD**2

        return {"chees": chees, "nuts": nuts}[sampler](density, design.shape[1], key)

    keys = jax.random.split(jax.random.key(1), sites)
    beta = jax.jit(jax.vmap(fit, out_axes=2))(design, jnp.asarray(signs), keys)
    save(folder, 1, {"beta": beta}, software=f"BlackJAX {blackjax.__version__}")


if __name__ == "__main__":
    main(*sys.argv[1:])
