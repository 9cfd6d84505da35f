"""The flailing robots in MuJoCo itself, with the file's own solver, on every core."""

import os
import sys
import time
from pathlib import Path

import h5py
import mujoco
import numpy as np
from mujoco import rollout

WORLDS_PER_CORE = 32


def main(folder: str, path: str, most_ctrl: float, *counts: int) -> None:
    height, hold, steps, repeats = counts
    model, cores = mujoco.MjModel.from_xml_path(path), len(os.sched_getaffinity(0))
    worlds, whole = WORLDS_PER_CORE * cores, mujoco.mjtState.mjSTATE_FULLPHYSICS
    pool = [mujoco.MjData(model) for _ in range(cores)]
    start = np.zeros(mujoco.mj_stateSize(model, whole))
    mujoco.mj_getState(model, pool[0], start, whole)
    states = np.ones((worlds, steps * hold, len(start)))
    for repeat in range(repeats):
        draws = np.random.default_rng(repeat).uniform(-1, 1, (worlds, steps, model.nu))
        controls = most_ctrl * draws.repeat(hold, axis=1)
        began = time.perf_counter()
        rollout.rollout(model, pool, start, controls, state=states, persistent_pool=True)
        seconds = time.perf_counter() - began
        with h5py.File(Path(folder) / f"peer-{repeat}.h5", "w") as file:
            file["evaluation/fitness"] = states[:, -1, 1 + height]  # a state starts with its time
            file.attrs.update(
                software=f"MuJoCo {mujoco.__version__}",
                device="host",
                variant=f"{cores} cores",
                sampling_steps=worlds * steps,
                seconds_sampling=seconds,
            )


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], float(sys.argv[3]), *map(int, sys.argv[4:]))
