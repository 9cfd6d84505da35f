"""The run that BlackJAX and NumPyro make of a large posterior.

It goes in stages as `whitening` does. A dense frame would need more chains than coordinates, so
this one is a diagonal with a few directions, learnt from positions and gradients as simrun's is.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import large_data
import numpy as np
from answers import Array
from large_data import watched

from peers import STARTED, progress
from peers.compiling import Compiled
from peers.large_models import MODELS
from peers.reference_models import Model
from peers.result import begin, save
from peers.whitening import STAGE_LENGTH, AnyFrame, Sampler, without_stragglers

FITTED_POINTS = 512
LEAST_RATIO = 2  # of variances: a direction nearer 1 than this is left alone


class LowRankFrame(NamedTuple):
    centre: Any
    scales: Any
    directions: Any  # orthonormal rows
    stretches: Any

    def stretched(self, vectors: Any, power: int) -> Any:
        if len(self.directions) == 0:
            return vectors
        return (
            vectors + (vectors @ self.directions.T * (self.stretches**power - 1)) @ self.directions
        )

    def position(self, whitened: Any) -> Any:
        return self.centre + self.scales * self.stretched(whitened, 1)


def matrix_power(matrix: Array, power: float) -> Array:
    values, vectors = np.linalg.eigh(matrix)
    return np.asarray(vectors * np.maximum(values, 1e-12) ** power @ vectors.T)


def fit(positions: Array, gradients: Array, rank: int) -> LowRankFrame:
    """The directions are the principal components of position plus gradient."""
    centre = positions.mean(axis=0)
    scales = np.sqrt((positions.std(axis=0) + 1e-10) / (gradients.std(axis=0) + 1e-10))
    if rank == 0:
        return LowRankFrame(centre, scales, np.zeros((0, len(centre))), np.ones(0))
    x, g = (positions - centre) / scales, (gradients - gradients.mean(axis=0)) * scales
    residuals = x + g
    basis = np.linalg.qr(residuals.T @ np.linalg.eigh(residuals @ residuals.T)[1][:, -rank:])[0]
    root = matrix_power(np.cov(x @ basis, rowvar=False), 0.5)
    curvature = root @ np.cov(g @ basis, rowvar=False) @ root + 0.01 * np.eye(rank)
    variances, vectors = np.linalg.eigh(root @ matrix_power(curvature, -0.5) @ root)
    variances = np.where(np.abs(np.log(variances)) > np.log(LEAST_RATIO), variances, 1)
    return LowRankFrame(centre, scales, (basis @ vectors).T, np.sqrt(variances))


def warm_up(sampler: Sampler, positions: Array, frame: LowRankFrame, keys: Array) -> LowRankFrame:
    """A stage for each key. The frame is fitted to the ends of the latest half, at most."""
    rng, history = np.random.default_rng(keys[0]), []
    for stage, key in enumerate(keys, 1):
        whitened, log_densities = map(np.asarray, sampler.tune(positions, frame, key))
        progress(f"stage {stage}: {sampler.describe()}")
        if stage == len(keys):
            break
        chains = without_stragglers(log_densities, positions.shape[1], rng)
        ends = frame.position(whitened[chains].astype(float))
        history.append((ends, frame.stretched(sampler.gradients()[chains], -1) / frame.scales))
        recent = zip(*history[stage // 2 :], strict=True)
        points, gradients = (np.concatenate(parts)[-FITTED_POINTS:] for parts in recent)
        frame = fit(points, gradients, len(frame.directions))
        positions = frame.stretched((ends - frame.centre) / frame.scales, -1)
    return frame


def run(make_sampler: Callable[[Model, Array, AnyFrame, Array, int], Sampler]) -> None:
    """The command line is FOLDER NAME DATA.json CHAINS RANK MOST_STEPS STAGES PARTS SEED.

    Compiled functions are kept in FOLDER for the next process. Each of the sampler's variants is a
    run of its own, with the time from the start of the process to the end of warm-up.
    """
    folder, name, data = sys.argv[1:4]
    chains, rank, most_steps, stages, parts, seed = map(int, sys.argv[4:])
    jax.config.update("jax_compilation_cache_dir", f"{folder}/jax-cache")
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    if name != "sparse":  # whose wide predictor gains by TF32, unlike a frame
        jax.config.update("jax_default_matmul_precision", "float32")
    begin()
    model, rng = MODELS[name](large_data.read(Path(data))), np.random.default_rng(seed)
    keys = rng.integers(2**32, size=(stages + 1, 2), dtype=np.uint32)
    size = model.dimension
    frame = LowRankFrame(np.zeros(size), np.ones(size), np.eye(rank, size), np.ones(rank))
    positions = rng.uniform(-2, 2, (chains, size))
    sampler = make_sampler(model, positions, frame, keys[0], most_steps)

    def watched_fields(part: Any, frame: LowRankFrame) -> Any:
        return watched(jax.vmap(jax.vmap(model.fields), in_axes=1)(frame.position(part)))

    fields = Compiled(
        watched_fields, jax.ShapeDtypeStruct((STAGE_LENGTH, chains, size), jnp.float32), frame
    )
    frame = jax.device_put(warm_up(sampler, positions, frame, keys[:-1]))
    ready = time.monotonic() - STARTED
    for variant, stretch in enumerate(sampler.stretches):
        began, key = time.perf_counter(), keys[-1] + variant
        drawn = sampler.sample(-(-parts // stretch), frame, key, stretch)
        jax.block_until_ready(drawn)
        seconds = time.perf_counter() - began
        kept = [fields(part, frame) for part in drawn]
        save(
            folder,
            variant,
            {field: np.concatenate([part[field] for part in kept], axis=1) for field in kept[0]},
            software=sampler.software,
            seconds_ready=ready,
            seconds_sampling=seconds,
        )
