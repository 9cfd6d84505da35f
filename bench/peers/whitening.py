"""The run that both peers make of a reference posterior.

Left to themselves, BlackJAX learns at most a diagonal metric and NumPyro one for each chain alone,
and a single stuck chain spoils either. So warm-up goes in stages. Between them, stragglers are
replaced, and the coordinates are changed to give all chains together a unit covariance.
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from answers import Array

from peers import progress
from peers.compiling import Compiled
from peers.reference_models import Model, load
from peers.result import begin, save

STAGES, STAGE_LENGTH = 10, 50
STRAGGLER_MARGIN = 20  # in log density, beyond the dimension


class AnyFrame(Protocol):
    def position(self, whitened: Any) -> Any: ...


class Frame(NamedTuple):
    centre: Any
    factor: Any

    def position(self, whitened: Any) -> Any:
        return self.centre + jnp.sum(self.factor * whitened, axis=1)  # fuses, unlike a product


class Sampler(Protocol):
    """Positions are whitened, and have the chain axis first."""

    software: str
    stretches: tuple[int, ...]  # of the learnt trajectory, which are worth a trial in sampling

    def tune(self, positions: Array, frame: AnyFrame, key: Any) -> tuple[Any, Any]:
        """Make one stage, and return its last positions and log densities."""

    def gradients(self) -> Array:
        """Of the log density, at those positions."""

    def describe(self) -> str:
        """The step size and the steps of a transition, as they now stand."""

    def sample(self, parts: int, frame: AnyFrame, key: Any, stretch: int = 1) -> list[Any]:
        """Go on from the last stage. A part is (STAGE_LENGTH, chain, dimension)."""


def without_stragglers(log_densities: Array, dimension: int, rng: np.random.Generator) -> Array:
    """The number of each chain, or of another that takes its place."""
    log_densities = np.nan_to_num(log_densities, nan=-1e30, posinf=-1e30, neginf=-1e30)
    behind = log_densities < np.quantile(log_densities, 0.9) - dimension - STRAGGLER_MARGIN
    chains = np.arange(len(behind))
    chains[behind] = rng.choice(chains[~behind], behind.sum())
    return chains


def regroup(
    whitened: Array, log_densities: Array, frame: Frame, rng: np.random.Generator
) -> tuple[Array, Frame]:
    positions = frame.centre + whitened.astype(float) @ frame.factor.T
    positions = positions[without_stragglers(log_densities, positions.shape[1], rng)]
    covariance = np.cov(positions.T)
    covariance += 1e-8 * np.diag(np.diag(covariance))  # few chains may be left to span it
    frame = Frame(positions.mean(axis=0), np.linalg.cholesky(covariance))
    return np.linalg.solve(frame.factor, (positions - frame.centre).T).T, frame


def run(make_sampler: Callable[[Model, Array, Frame, Array], Sampler]) -> None:
    """The command line is FOLDER NAME.data.json CHAINS DRAWS SEED.

    A sampler is made with the arguments of its first stage, so that it can start compiling.
    """
    folder, model = sys.argv[1], load(sys.argv[2])
    chains, draws, seed = map(int, sys.argv[3:])
    # TF32 would round diamonds' coefficients by about the posterior's narrowest width.
    jax.config.update("jax_default_matmul_precision", "float32")
    clock, rng = begin(), np.random.default_rng(seed)
    keys = rng.integers(2**32, size=(STAGES + 1, 2), dtype=np.uint32)  # JAX would compile for it

    frame = Frame(np.zeros(model.dimension), np.eye(model.dimension))
    positions = rng.uniform(-2, 2, (chains, model.dimension))
    sampler = make_sampler(model, positions, frame, keys[0])

    def fields_by_chain(parts: list[Any], frame: Frame) -> Any:
        of_chain = jax.vmap(lambda draw: model.fields(frame.position(draw)))
        return jax.vmap(of_chain, in_axes=1)(jnp.concatenate(parts))

    part = jax.ShapeDtypeStruct((STAGE_LENGTH, *positions.shape), np.float32)
    fields = Compiled(fields_by_chain, [part] * (draws // STAGE_LENGTH), frame)
    for stage in range(STAGES):
        reached, log_densities = map(np.asarray, sampler.tune(positions, frame, keys[stage]))
        progress(f"stage {stage + 1}: {sampler.describe()}")
        if stage < STAGES - 1:
            positions, frame = regroup(reached, log_densities, frame, rng)
    parts = jax.block_until_ready(sampler.sample(draws // STAGE_LENGTH, frame, keys[STAGES]))
    progress(f"sampled {draws} draws: {sampler.describe()}")
    kept = fields(parts, frame)
    save(folder, seed, kept, software=sampler.software, seconds_build=clock.seconds())
