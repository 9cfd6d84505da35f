"""Robots in MJX, by vmap and scan, with the few iterations and contacts that its manual advises."""

import time
from argparse import Namespace
from functools import partial
from typing import Any

import jax
import mujoco
from mujoco import mjx

from peers.result import begin, save
from peers.robot_controls import START_NOISE, parse_arguments

# Newton's iterations, and those of each line search.
EFFORTS = ((1, 4), (4, 8))
MOST_CONTACTS = 8


def tuned_model(path: str, iterations: int, searches: int) -> Any:
    spec = mujoco.MjSpec.from_file(path)
    for other in list(spec.numerics):  # MJX would read one of their numbers in place of ours
        spec.delete(other)
    spec.add_numeric(name="max_contact_points", size=1, data=[MOST_CONTACTS])
    model = spec.compile()
    model.opt.solver = mujoco.mjtSolver.mjSOL_NEWTON
    model.opt.iterations, model.opt.ls_iterations = iterations, searches
    return mjx.put_model(model)


def rollout(model: Any, job: Namespace, key: Any) -> Any:
    def noise(number: Any, like: Any) -> Any:
        return jax.random.uniform(jax.random.fold_in(key, number), like.shape, minval=-1)

    def hold(data: Any, number: Any) -> tuple[Any, None]:
        if job.policy:
            data = data.replace(ctrl=job.policy(jax.numpy, data, job.most_ctrl))
        else:
            data = data.replace(ctrl=job.most_ctrl * noise(number, data.ctrl))
        return jax.lax.fori_loop(0, job.hold, lambda _, now: mjx.step(model, now), data), None

    start = mjx.make_data(model)
    if job.policy:
        start = start.replace(qvel=START_NOISE * noise(0, start.qvel))
    return jax.lax.scan(hold, start, jax.numpy.arange(job.holds))[0].qpos


def main(job: Namespace) -> None:
    begin()
    keys = jax.random.split(jax.random.key(0), job.worlds)
    programs = {}
    for iterations, searches in EFFORTS:
        each = partial(rollout, tuned_model(job.robot, iterations, searches), job)
        programs[iterations] = jax.jit(jax.vmap(each)).lower(keys).compile()
    for iterations, run in programs.items():
        for repeat in range(job.repeats):
            start = time.perf_counter()
            qpos = run(keys).block_until_ready()
            seconds = time.perf_counter() - start
            save(
                job.folder,
                f"{iterations}-{repeat}",
                {},
                {"evaluation/fitness": qpos[:, job.reported]},
                software=f"MJX {mujoco.__version__}",
                variant=f"iterations = {iterations}",
                sampling_steps=job.worlds * job.holds,
                seconds_sampling=seconds,
            )


if __name__ == "__main__":
    main(parse_arguments())
