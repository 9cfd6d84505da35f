"""Gymnasium's jointed robots: steps against MuJoCo and MJX, cold starts, and learning to run.

A step is one `mj_step`. With RK4 that is four evaluations of the dynamics.
"""

import importlib
import importlib.util
from collections.abc import Callable, Iterator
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
    height: int  # its place in qpos, from which on the policy sees the positions
    most_ctrl: float
    frame_skip: int
    goal: float
    seconds: float  # allowed for reaching the goal
    top_speed: float = np.inf  # that the policy sees
    walking_steps: int = HOLDS  # of the task: at least 2 s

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
    Task("hopper", "Hopper", 1, 1, 4, 3120, 20, top_speed=10, walking_steps=250),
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


def step_rate(run: Run, hold: int = HOLD) -> float:
    if not np.isfinite(run.datasets["evaluation/fitness"]).all():
        raise WrongAnswerError(run, "a robot exploded")
    return hold * run.rate("sampling_steps")


def mjx_peers(
    bench: Bench, arguments: list[object], hold: int, is_right: Callable[[Run], bool]
) -> list[Peer]:
    """A variant counts even if its solver stops too early to give the same motion."""
    try:
        runs = bench.peer("mjx_rollouts", [*arguments, 1, "--worlds", 16 if bench.cpu else 8192])
    except NoFigureError as reason:
        return [Peer("MJX", str(reason))]
    return [
        Peer(
            f"MJX, {run.attributes['variant']}",
            Figure(
                [hold * run.rate("sampling_steps")],
                detail="" if is_right(run) else "its robots end elsewhere",
            ),
        )
        for run in runs
    ]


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
        peers + mjx_peers(bench, arguments, HOLD, partial(end_alike, ours[0])),
        None if task.name == "humanoid" else bench.gpu_target(20),
    )
    if task.name == "humanoid":
        yield Row(
            "Humanoid under random controls: evaluations of the dynamics per second",
            device,
            Figure([4 * rate for rate in rates]),
            target=bench.gpu_target(1e7),
        )


def walks(run: Run) -> bool:
    """Its robots have come a metre on average. A NaN fails this."""
    return bool(run.datasets["evaluation/fitness"].mean() > 1)


def robot_walking(task: Task, bench: Bench) -> Iterator[Row]:
    champion, policy = task.run(bench, ["run.seed=0"]), bench.scratch / "champion.h5"
    with h5py.File(policy, "w") as file:
        file.attrs.update(first=task.height, top_speed=task.top_speed)
        for name in POLICY:
            file[name] = champion.datasets[f"best/{name}"]
    worlds, hold = many_worlds(bench, task), task.frame_skip
    settings = ["evolve.optimizer=none", f"world.genomes={policy}", f"world.trials={worlds}"]
    settings += [f"world.steps={task.walking_steps}"]
    ours = bench.repeat(lambda seed: task.run(bench, [*settings, f"run.seed={seed}"]))
    arguments = ["--policy", policy, task.file, task.most_ctrl, 0, hold, task.walking_steps]

    def checked_rate(reference: Run) -> float:
        if not walks(reference):
            raise WrongAnswerError(champion, "the champion does not walk in MuJoCo")
        return step_rate(reference, hold)

    peers = bench.peer_variants(
        "MuJoCo", "mujoco_rollouts", [*arguments, bench.repeats], checked_rate
    )
    yield Row(
        f"{task.gymnasium_name} under a learnt policy, {worlds:,} worlds: steps per second",
        champion.short_device,
        Figure([step_rate(run, hold) for run in ours]),
        peers + mjx_peers(bench, arguments, hold, walks),
        bench.gpu_target(20),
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
            inputs = ((seen - mean) * scale)[: weights.shape[1]]
            ctrl = np.clip(weights @ inputs, -task.most_ctrl, task.most_ctrl)
            seen, reward, has_fallen, is_over, _ = env.step(ctrl)
            total, has_ended = total + reward, has_fallen or is_over
    return total / REPLAYS


def listed(scores: list[float]) -> str:
    return ", ".join(f"{each:.0f}" for each in scores)


def robot_learning(task: Task, bench: Bench) -> Iterator[Row]:
    """Every seed starts cold. The median of five seeds is what three of them reach."""
    runs = bench.repeat(
        lambda seed: task.run(bench, [f"run.seed={seed}"], cache=f"learn-{task.name}-{seed}"),
        at_least=1 if bench.cpu or task.name == "humanoid" else SEEDS,
    )
    name, device, scores = task.gymnasium_name, runs[0].short_device, [*map(score, runs)]
    yield Row(
        f"{name}, ars: the champion's score",
        device,
        Figure(scores, detail=listed(scores)),
        target=AtLeast(task.goal),
    )
    yield Row(
        f"{name}, ars: the whole process",
        device,
        Figure([run.seconds for run in runs], "s"),
        target=None if bench.cpu else AtMost(task.seconds),
    )
    if "mujoco_rollouts" in bench.skipped or "all" in bench.skipped:
        return
    replayed = [score_in_gymnasium(task, run) for run in runs]
    worst = np.abs(np.divide(replayed, scores) - 1).max()
    yield Row(
        f"{name}: the greatest share by which a champion's score differs in Gymnasium",
        device,
        Figure([worst], detail=listed(replayed), is_derived=True),
        target=AtMost(0.1),
    )


BENCHMARKS = {
    **{f"robot_steps_{task.name}": partial(robot_steps, task) for task in TASKS},
    **{f"robot_walking_{task.name}": partial(robot_walking, task) for task in TASKS[:3]},
    "robot_cold_start": robot_cold_start,
    **{f"robot_learning_{task.name}": partial(robot_learning, task) for task in TASKS},
}
