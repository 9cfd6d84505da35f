"""A reference posterior by NumPyro's vectorised NUTS. `whitening.run` gives the command line."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from answers import Array
from numpyro.infer.hmc import hmc

from peers.reference_models import Model
from peers.whitening import STAGE_LENGTH, Frame, run

DEPTH = 5  # every chain waits for the deepest tree, and whitening keeps most trees shallow


class Nuts:
    """One compiled stage serves for sampling too: a state stops adapting after its first."""

    software = f"NumPyro {numpyro.__version__}"

    def __init__(self, model: Model) -> None:
        def potential_in(frame: Frame) -> Callable[[Any], Any]:
            return lambda whitened: -model.log_density(frame.position(whitened))

        initialise, transition = hmc(potential_fn_gen=potential_in, algo="NUTS")

        def start(position: Any, frame: Frame, key: Any) -> Any:
            settings = {"step_size": 0.5, "adapt_mass_matrix": False, "max_tree_depth": DEPTH}
            return initialise(position, STAGE_LENGTH, model_args=(frame,), rng_key=key, **settings)

        def stage(state: Any, frame: Frame) -> Any:
            def step(state: Any, _: None) -> tuple[Any, Any]:
                state = transition(state, model_args=(frame,))
                return state, state.z

            return jax.lax.scan(step, state, length=STAGE_LENGTH)

        self.start = jax.jit(jax.vmap(start, (0, None, 0)))
        self.stage = jax.jit(jax.vmap(stage, (0, None), (0, 1)))

    def tune(self, positions: Array, frame: Frame, key: Any) -> tuple[Any, Any]:
        states = self.start(positions, frame, jax.random.split(key, len(positions)))
        self.states, _ = self.stage(with_fixed_types(states), frame)
        return self.states.z, -np.asarray(self.states.potential_energy)

    def sample(self, draws: int, frame: Frame, key: Any) -> Any:
        # One chain's small step would hold up all the others.
        sizes = np.asarray(self.states.adapt_state.step_size)
        pooled = self.states.adapt_state._replace(step_size=np.full_like(sizes, np.median(sizes)))
        states, parts = self.states._replace(adapt_state=pooled), []
        for _ in range(draws // STAGE_LENGTH):
            states, part = self.stage(with_fixed_types(states), frame)
            parts.append(part)
        return jnp.concatenate(parts)


def with_fixed_types(states: Any) -> Any:
    """A weakly typed field would make JAX compile the stage a second time."""
    return jax.tree.map(lambda x: x.astype(x.dtype) if getattr(x, "weak_type", 0) else x, states)


if __name__ == "__main__":
    run(Nuts)
