"""Robots in MuJoCo itself, with the file's own solver, on every core."""

import os
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

import h5py
import mujoco
import numpy as np
from mujoco import rollout

from peers.robot_controls import START_NOISE, parse_arguments

WORLDS_PER_CORE = 32
WHOLE = mujoco.mjtState.mjSTATE_FULLPHYSICS


def state_of(model: Any, data: Any) -> Any:
    state = np.zeros(mujoco.mj_stateSize(model, WHOLE))
    mujoco.mj_getState(model, data, state, WHOLE)
    return state


def random_trial(model: Any, job: Namespace, random: np.random.Generator) -> tuple[Any, Any]:
    controls = job.most_ctrl * random.uniform(-1, 1, (job.holds, model.nu))
    return state_of(model, mujoco.MjData(model)), controls


def walking_trial(model: Any, job: Namespace, random: np.random.Generator) -> tuple[Any, Any]:
    """The timed run replays these controls exactly, so it is not charged for the policy."""
    data = mujoco.MjData(model)
    data.qvel = START_NOISE * random.uniform(-1, 1, model.nv)
    start, controls = state_of(model, data), []
    for _ in range(job.holds):
        controls.append(job.policy(np, data, job.most_ctrl))
        data.ctrl = controls[-1]
        mujoco.mj_step(model, data, job.hold)
    return start, controls


def main(job: Namespace) -> None:
    model, cores = mujoco.MjModel.from_xml_path(job.robot), len(os.sched_getaffinity(0))
    worlds = WORLDS_PER_CORE * cores
    pool = [mujoco.MjData(model) for _ in range(cores)]
    states = np.ones((worlds, job.holds * job.hold, mujoco.mj_stateSize(model, WHOLE)))
    trial, copies = (walking_trial, cores) if job.policy else (random_trial, 1)
    for repeat in range(job.repeats):
        random = np.random.default_rng(repeat)
        trials = [trial(model, job, random) for _ in range(worlds // copies)] * copies
        starts, held = map(np.array, zip(*trials, strict=True))
        controls = held.repeat(job.hold, axis=1)
        began = time.perf_counter()
        rollout.rollout(model, pool, starts, controls, state=states, persistent_pool=True)
        seconds = time.perf_counter() - began
        with h5py.File(Path(job.folder) / f"peer-{repeat}.h5", "w") as file:
            file["evaluation/fitness"] = states[:, -1, 1 + job.reported]  # after the time
            file.attrs.update(
                software=f"MuJoCo {mujoco.__version__}",
                device="host",
                variant=f"{cores} cores",
                sampling_steps=worlds * job.holds,
                seconds_sampling=seconds,
            )


if __name__ == "__main__":
    main(parse_arguments())
