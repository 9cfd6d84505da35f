"""A reference posterior by NumPyro's vectorised NUTS. `whitening.run` gives the command line."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import numpyro
from answers import Array
from numpyro.infer.hmc import hmc

from peers.compiling import Compiled
from peers.reference_models import Model
from peers.whitening import STAGE_LENGTH, AnyFrame, run

# In warm-up and after it. Every chain waits for the deepest tree, which among thousands is nearly
# always the deepest allowed, and seven steps cross a whitened posterior.
DEPTHS = 5, 3


class Nuts:
    """One compiled stage serves for sampling too: a state stops adapting after its first."""

    software = f"NumPyro {numpyro.__version__}"
    stretches: tuple[int, ...] = (1,)  # a tree finds its own length

    def __init__(
        self,
        model: Model,
        positions: Array,
        frame: AnyFrame,
        key: Array,
        depths: tuple[int, int] = DEPTHS,
    ) -> None:
        def potential_in(frame: AnyFrame) -> Callable[[Any], Any]:
            return lambda whitened: -model.log_density(frame.position(whitened))

        initialise, transition = hmc(potential_fn_gen=potential_in, algo="NUTS")

        def start_chain(position: Any, frame: AnyFrame, key: Any) -> Any:
            settings = {"step_size": 0.5, "adapt_mass_matrix": False, "max_tree_depth": depths}
            return initialise(position, STAGE_LENGTH, model_args=(frame,), rng_key=key, **settings)

        def chain_stage(state: Any, frame: AnyFrame) -> Any:
            def step(state: Any, _: None) -> tuple[Any, Any]:
                state = transition(state, model_args=(frame,))
                return state, state.z

            return jax.lax.scan(step, state, length=STAGE_LENGTH)

        def start(positions: Any, frame: AnyFrame, key: Any) -> Any:
            keys = jax.random.split(key, len(positions))
            return jax.vmap(start_chain, (0, None, 0))(positions, frame, keys)

        self.start = Compiled(start, positions, frame, key)
        stage = jax.vmap(chain_stage, (0, None), (0, 1))
        self.stage = Compiled(stage, self.start.result_shapes, frame)

    def tune(self, positions: Array, frame: AnyFrame, key: Any) -> tuple[Any, Any]:
        self.states, _ = self.stage(self.start(positions, frame, key), frame)
        return self.states.z, -np.asarray(self.states.potential_energy)

    def gradients(self) -> Array:
        return -np.asarray(self.states.z_grad)

    def describe(self) -> str:
        steps, sizes = map(np.asarray, (self.states.num_steps, self.states.adapt_state.step_size))
        return f"{steps.mean():.1f} steps of {np.median(sizes):.2g}, and at most {steps.max()}"

    def sample(self, parts: int, frame: AnyFrame, key: Any, stretch: int = 1) -> list[Any]:
        # One chain's small step would hold up all the others.
        sizes = np.asarray(self.states.adapt_state.step_size)
        pooled = self.states.adapt_state._replace(step_size=np.full_like(sizes, np.median(sizes)))
        self.states, drawn = self.states._replace(adapt_state=pooled), []
        for _ in range(parts):
            self.states, draws = self.stage(self.states, frame)
            drawn.append(draws)
        return drawn


if __name__ == "__main__":
    run(Nuts)
