"""The flailing robots in MJX, by vmap and scan, with the few iterations that its manual advises."""

import sys
import time
from functools import partial
from typing import Any

import jax
import mujoco
from mujoco import mjx

from peers.result import begin, save

# Newton's iterations, and those of each line search.
EFFORTS = ((1, 4), (4, 8))


def rollout(model: Any, most_ctrl: float, hold: int, steps: int, key: Any) -> Any:
    def step(data: Any, number: Any) -> tuple[Any, None]:
        draw = jax.random.uniform(jax.random.fold_in(key, number // hold), data.ctrl.shape)
        return mjx.step(model, data.replace(ctrl=most_ctrl * (2 * draw - 1))), None

    return jax.lax.scan(step, mjx.make_data(model), jax.numpy.arange(steps * hold))[0].qpos


def main(folder: str, path: str, most_ctrl: float, *counts: int) -> None:
    height, hold, steps, repeats, worlds = counts
    begin()
    model = mujoco.MjModel.from_xml_path(path)
    model.opt.solver = mujoco.mjtSolver.mjSOL_NEWTON
    keys = jax.random.split(jax.random.key(0), worlds)
    for iterations, searches in EFFORTS:
        model.opt.iterations, model.opt.ls_iterations = iterations, searches
        each = partial(rollout, mjx.put_model(model), most_ctrl, hold, steps)
        run = jax.jit(jax.vmap(each)).lower(keys).compile()
        for repeat in range(repeats):
            start = time.perf_counter()
            qpos = run(keys).block_until_ready()
            seconds = time.perf_counter() - start
            save(
                folder,
                f"{iterations}-{repeat}",
                {},
                {"evaluation/fitness": qpos[:, height]},
                software=f"MJX {mujoco.__version__}",
                variant=f"iterations = {iterations}",
                sampling_steps=worlds * steps,
                seconds_sampling=seconds,
            )


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], float(sys.argv[3]), *map(int, sys.argv[4:]))
