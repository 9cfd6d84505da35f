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
from blackjax.mcmc.hmc import HMCState

from peers.compiling import Compiled
from peers.reference_models import Model
from peers.whitening import STAGE_LENGTH, AnyFrame, run

MOST_STEPS = 32  # until whitening has worked, longer trajectories only cost time
LEARNING_RATE = 0.25  # the trajectory's length starts afresh in each stage


class Chees:
    software = f"BlackJAX {blackjax.__version__}"
    stretches: tuple[int, ...] = 1, 3  # ChEES serves the average coordinate, not the slowest

    def __init__(
        self,
        model: Model,
        positions: Array,
        frame: AnyFrame,
        key: Array,
        most_steps: int = MOST_STEPS,
    ) -> None:
        self.model, self.most_steps = model, most_steps
        self.stage = Compiled(self.adapt, positions, frame, key)
        self.part = Compiled(self.draw_part, *self.stage.result_shapes, frame, key, 0)

    def density_in(self, frame: AnyFrame) -> Callable[[Any], Any]:
        return lambda whitened: self.model.log_density(frame.position(whitened))

    def adapt(self, positions: Any, frame: AnyFrame, key: Any) -> tuple[Any, Any, Any]:
        adaptation = blackjax.chees_adaptation(
            self.density_in(frame),
            len(positions),
            max_leapfrog_steps=self.most_steps,
            adaptation_info_fn=lambda *_: None,
        )
        optimiser = optax.adam(LEARNING_RATE, b1=0, b2=0.95)
        (states, tuned), _ = adaptation.run(key, positions, 0.5, optimiser, STAGE_LENGTH)
        return HMCState(*states[:3]), tuned["step_size"], tuned["integration_steps_params"][0]

    def tune(self, positions: Array, frame: AnyFrame, key: Any) -> tuple[Any, Any]:
        self.states, self.step_size, self.steps = self.stage(positions, frame, key)
        return self.states.position, self.states.logdensity

    def gradients(self) -> Array:
        return np.asarray(self.states.logdensity_grad)

    def describe(self) -> str:
        return f"up to {float(self.steps):.1f} steps of {float(self.step_size):.2g}"

    def draw_part(
        self, states: Any, step_size: Any, most_steps: Any, frame: AnyFrame, key: Any, part: Any
    ) -> Any:
        kernel, density = blackjax.hmc.build_kernel(), self.density_in(frame)
        chains, dimension = states.position.shape

        # All chains share one count of steps, which spares the loop a mask.
        def transition(states: Any, draw: Any) -> tuple[Any, Any]:
            steps = jnp.ceil(halton_sequence(draw, 16) * most_steps).astype(int)
            settings = density, step_size, np.ones(dimension), steps
            keys = jax.random.split(jax.random.fold_in(key, draw), chains)
            states = jax.vmap(lambda key, state: kernel(key, state, *settings)[0])(keys, states)
            return states, states.position

        return jax.lax.scan(transition, states, part * STAGE_LENGTH + np.arange(STAGE_LENGTH))

    def sample(self, parts: int, frame: AnyFrame, key: Any, stretch: int = 1) -> list[Any]:
        drawn, steps = [], stretch * np.asarray(self.steps)
        for part in range(parts):
            self.states, draws = self.part(self.states, self.step_size, steps, frame, key, part)
            drawn.append(draws)
        return drawn


if __name__ == "__main__":
    run(Chees)
