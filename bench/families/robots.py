"""Gymnasium's jointed robots: steps against MuJoCo and MJX, cold starts, and learning to run.

A step is one `mj_step`. With RK4 that is four evaluations of the dynamics.
"""

import importlib
import importlib.util
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from harness import ROOT, Bench, NoFigureError, Run, SkippedError, WrongAnswerError
from table import AtLeast, AtMost, Figure, Peer, Row

HOLD, HOLDS = 5, 100  # steps under one random control, and such controls in a trial
SEEDS = 5
REPLAYS = 20
POLICY = ("weights", "mean", "scale")


@dataclass
class Task:
    name: str
    gymnasium_name: str
    height: int  # its place in qpos
    most_ctrl: float
    frame_skip: int
    goal: float
    seconds: float  # allowed for reaching the goal

    @property
    def file(self) -> Path:
        package = importlib.util.find_spec("gymnasium")
        if not package or not package.origin:
            raise SkippedError("the robots' files come with the gymnasium package")
        return Path(package.origin).parent / f"envs/mujoco/assets/{self.name}.xml"

    def run(self, bench: Bench, settings: list[str], cache: str = "cache") -> Run:
        own = [f"model.robot={self.file}", "world.record=0"]
        return bench.simrun(f"gymnasium/{self.name}.ini", [*own, *settings], cache)


TASKS = (
    Task("half_cheetah", "HalfCheetah", 1, 1, 5, 3430, 20),
    Task("hopper", "Hopper", 1, 1, 4, 3120, 20),
    Task("ant", "Ant", 2, 1, 5, 3580, 20),
    Task("humanoid", "Humanoid", 2, 0.4, 5, 6000, 120),
)


def many_worlds(bench: Bench, task: Task) -> int:
    return 256 if bench.cpu else 32768 if task.name == "humanoid" else 131072


def flailing_runs(bench: Bench, task: Task) -> list[Run]:
    config = bench.scratch / "flailing.ini"
    config.write_text(
        f"[model]\nfile = {ROOT}/bench/models/flailing.cl\nrobot = {task.file}\n"
        f"[sizes]\nHOLD = {HOLD}\nHEIGHT = {task.height}\n[data]\nmost_ctrl = {task.most_ctrl}\n"
        f"[world]\nsteps = {HOLDS}\ntrials = {many_worlds(bench, task)}\n"
    )
    return bench.repeat(lambda seed: bench.simrun(config, [f"run.seed={seed}"]))


def end_alike(ours: Run, theirs: Run) -> bool:
    """The mean heights are within five standard errors and 1 cm. A NaN fails this."""
    a, b = (run.datasets["evaluation/fitness"].astype(float) for run in (ours, theirs))
    return bool(abs(a.mean() - b.mean()) < 5 * np.sqrt(a.var() / a.size + b.var() / b.size) + 0.01)


def step_rate(run: Run) -> float:
    if not np.isfinite(run.datasets["evaluation/fitness"]).all():
        raise WrongAnswerError(run, "a robot exploded")
    return HOLD * run.rate("sampling_steps")


def mjx_peers(bench: Bench, ours: Run, arguments: list[object]) -> list[Peer]:
    """A variant whose solver stops too early to give the same motion is left out."""
    try:
        runs = bench.peer("mjx_rollouts", [*arguments, 1, 16 if bench.cpu else 8192])
    except NoFigureError as reason:
        return [Peer("MJX", str(reason))]
    return [
        Peer(f"MJX, {run.attributes['variant']}", Figure([step_rate(run)]))
        for run in runs
        if end_alike(ours, run)
    ] or [Peer("MJX", "its robots end elsewhere")]


def robot_steps(task: Task, bench: Bench) -> Iterator[Row]:
    ours = flailing_runs(bench, task)
    arguments: list[object] = [task.file, task.most_ctrl, task.height, HOLD, HOLDS]

    def checked_rate(reference: Run) -> float:
        if not end_alike(ours[0], reference):
            raise WrongAnswerError(ours[0], "the robots end at another height than in MuJoCo")
        return step_rate(reference)

    peers = bench.peer_variants(
        "MuJoCo", "mujoco_rollouts", [*arguments, bench.repeats], checked_rate
    )
    rates, device = [*map(step_rate, ours)], ours[0].short_device
    yield Row(
        f"{task.gymnasium_name} under random controls, {many_worlds(bench, task):,} worlds: "
        "steps per second",
        device,
        Figure(rates),
        peers + mjx_peers(bench, ours[0], arguments),
        None if task.name == "humanoid" else bench.gpu_target(20),
    )
    if task.name == "humanoid":
        yield Row(
            "Humanoid under random controls: evaluations of the dynamics per second",
            device,
            Figure([4 * rate for rate in rates]),
            target=bench.gpu_target(1e7),
        )


def robot_cold_start(bench: Bench) -> Iterator[Row]:
    settings = ["evolve.optimizer=none", "world.population=1", "world.steps=1"]
    for task in TASKS:
        run = task.run(bench, settings, cache=f"cold-{task.name}")
        yield Row(
            f"{task.gymnasium_name}: from a cold start through the first step",
            run.short_device,
            Figure([run.seconds], "s"),
            target=AtMost(30 if task.name == "humanoid" else 10),
        )


def score(run: Run) -> float:
    return float(run.datasets["best/test_fitness"])


def score_in_gymnasium(task: Task, champion: Run) -> float:
    env = importlib.import_module("gymnasium").make(f"{task.gymnasium_name}-v5")
    weights, mean, scale = (champion.datasets[f"best/{name}"] for name in POLICY)
    total = 0.0
    for seed in range(REPLAYS):
        seen, has_ended = env.reset(seed=seed)[0], False
        while not has_ended:
            ctrl = np.clip(weights @ ((seen - mean) * scale), -task.most_ctrl, task.most_ctrl)
            seen, reward, has_fallen, is_over, _ = env.step(ctrl)
            total, has_ended = total + reward, has_fallen or is_over
    return total / REPLAYS


def champion_rows(task: Task, bench: Bench, champion: Run) -> Iterator[Row]:
    genome = bench.scratch / "champion.h5"
    with h5py.File(genome, "w") as file:
        for name in POLICY:
            file[name] = champion.datasets[f"best/{name}"]
    worlds = many_worlds(bench, task)
    settings = ["evolve.optimizer=none", f"world.genomes={genome}", f"world.trials={worlds}"]
    running = task.run(bench, [*settings, "world.steps=200"], cache=f"learn-{task.name}-1")
    yield Row(
        f"{task.gymnasium_name} under that champion, {worlds:,} worlds: steps per second",
        running.short_device,
        Figure([task.frame_skip * running.rate("sampling_steps")]),
    )
    if "mujoco_rollouts" not in bench.skipped and "all" not in bench.skipped:
        yield Row(
            f"{task.gymnasium_name}: the share by which that champion's score differs in Gymnasium",
            champion.short_device,
            Figure(
                [abs(score_in_gymnasium(task, champion) / score(champion) - 1)], is_derived=True
            ),
            target=AtMost(0.1),
        )


def robot_learning(task: Task, bench: Bench) -> Iterator[Row]:
    """Every seed starts cold. The median of five seeds is what three of them reach."""
    runs = bench.repeat(
        lambda seed: task.run(bench, [f"run.seed={seed}"], cache=f"learn-{task.name}-{seed}"),
        at_least=1 if bench.cpu or task.name == "humanoid" else SEEDS,
    )
    name, device, scores = task.gymnasium_name, runs[0].short_device, [*map(score, runs)]
    listed = ", ".join(f"{each:.0f}" for each in scores)
    yield Row(
        f"{name}, ars: the champion's score",
        device,
        Figure(scores, detail=listed),
        target=AtLeast(task.goal),
    )
    yield Row(
        f"{name}, ars: the whole process",
        device,
        Figure([run.seconds for run in runs], "s"),
        target=None if bench.cpu else AtMost(task.seconds),
    )
    yield from champion_rows(task, bench, sorted(runs, key=score)[len(runs) // 2])


BENCHMARKS = {
    **{f"robot_steps_{task.name}": partial(robot_steps, task) for task in TASKS},
    "robot_cold_start": robot_cold_start,
    **{f"robot_learning_{task.name}": partial(robot_learning, task) for task in TASKS},
}
