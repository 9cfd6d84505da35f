"""A reference posterior by BlackJAX's ChEES-HMC. `whitening.run` gives the command line."""

from collections.abc import Callable
from typing import Any

import blackjax
import jax
import jax.numpy as jnp
import numpy as np
import optax
from answers import Array
from blackjax.mcmc.dynamic_hmc import halton_sequence

from peers.reference_models import Model
from peers.whitening import STAGE_LENGTH, Frame, run

MOST_STEPS = 32  # until whitening has worked, longer trajectories only cost time
LEARNING_RATE = 0.25  # the trajectory's length starts afresh in each stage


class Chees:
    software = f"BlackJAX {blackjax.__version__}"

    def __init__(self, model: Model) -> None:
        self.model, self.stage = model, jax.jit(self.adapt)

    def density_in(self, frame: Frame) -> Callable[[Any], Any]:
        return lambda whitened: self.model.log_density(frame.position(whitened))

    def adapt(self, positions: Any, frame: Frame, key: Any) -> tuple[Any, Any, Any]:
        adaptation = blackjax.chees_adaptation(
            self.density_in(frame),
            len(positions),
            max_leapfrog_steps=MOST_STEPS,
            adaptation_info_fn=lambda *_: None,
        )
        optimiser = optax.adam(LEARNING_RATE, b1=0, b2=0.95)
        (states, tuned), _ = adaptation.run(key, positions, 0.5, optimiser, STAGE_LENGTH)
        return states, tuned["step_size"], tuned["integration_steps_params"][0]

    def tune(self, positions: Array, frame: Frame, key: Any) -> tuple[Any, Any]:
        self.states, self.step_size, self.steps = self.stage(positions, frame, key)
        return self.states.position, self.states.logdensity

    def sample(self, draws: int, frame: Frame, key: Any) -> Any:
        kernel, density = blackjax.hmc.build_kernel(), self.density_in(frame)
        chains, dimension = self.states.position.shape

        # All chains share one count of steps, which spares the loop a mask.
        def transition(states: Any, draw: Any) -> tuple[Any, Any]:
            steps = jnp.ceil(halton_sequence(draw, 16) * self.steps).astype(int)
            settings = density, self.step_size, np.ones(dimension), steps
            keys = jax.random.split(jax.random.fold_in(key, draw), chains)
            states = jax.vmap(lambda key, state: kernel(key, state, *settings)[0])(keys, states)
            return states, states.position

        start = blackjax.mcmc.hmc.HMCState(*self.states[:3])
        return jax.lax.scan(transition, start, np.arange(draws))[1]


if __name__ == "__main__":
    run(Chees)
