"""Rigid bodies: a crowd at a wall against Box2D on every core, and the cost of larger crowds."""

import os
import subprocess
from collections.abc import Iterator

from harness import ROOT, Bench, BenchError, Run, WrongAnswerError
from table import AtMost, Figure, Peer, Row

STEPS = 400
ROBOTS = 200


def crowd_runs(bench: Bench, robots: int, wanders: bool) -> list[Run]:
    """Every size has about as many robots in all."""
    worlds = max((8192 if bench.cpu else 2**20) // robots, 2)
    config = bench.scratch / "crowd.ini"
    config.write_text(
        f"[model]\nfile = {ROOT}/bench/models/crowd.cl\n"
        f"[sizes]\nAGENTS = {robots}\nWANDERS = {wanders:d}\n"
        f"[world]\nsteps = {STEPS}\ntrials = {worlds}\n"
    )
    return bench.repeat(lambda seed: bench.simrun(config, [f"run.seed={seed}"]))


def body_rate(run: Run) -> float:
    if run.datasets["evaluation/fitness"].any():
        raise WrongAnswerError(run, "a robot passed through a wall")
    return run.rate("sampling_steps") * float(run.attributes["agents"])


def box2d(bench: Bench) -> Figure | str:
    """$BOX2D_CROWD names a build of the peer, for a machine that lacks Box2D or a compiler."""
    if "box2d_crowd" in bench.skipped or "all" in bench.skipped:
        return "not run"
    program = os.environ.get("BOX2D_CROWD")
    if not program:
        program = str(bench.scratch / "box2d_crowd")
        source = str(ROOT / "bench/peers/box2d_crowd.cpp")
        subprocess.run(["c++", "-O3", "-pthread", source, "-lbox2d", "-o", program], check=True)
    cores = len(os.sched_getaffinity(0))
    worlds = 8 * cores

    def rate(_seed: int) -> float:
        command = [program, str(worlds), str(ROBOTS), str(STEPS)]
        seconds, escaped = subprocess.check_output(command, text=True).split()
        if escaped != "0":
            raise BenchError("a robot passed through Box2D's wall")
        return worlds * ROBOTS * STEPS / float(seconds)

    return Figure(bench.repeat(rate), detail=f"{cores} cores")


def crowd_rate(bench: Bench) -> Iterator[Row]:
    ours = crowd_runs(bench, ROBOTS, wanders=False)
    yield Row(
        f"A crowd of {ROBOTS} at a wall: body-steps per second",
        ours[0].short_device,
        Figure([*map(body_rate, ours)]),
        [Peer("Box2D 2.4", box2d(bench))],
        bench.gpu_target(10),
    )


def crowd_scaling(bench: Bench) -> Iterator[Row]:
    runs = [crowd_runs(bench, robots, wanders=True) for robots in (50, 400, 4096)]
    rates = [Figure([*map(body_rate, each)]).median for each in runs]
    yield Row(
        "Roaming robots with sensors, 50, 400 and 4,096 in a world: the highest cost of one, over "
        "the lowest",
        runs[0][0].short_device,
        Figure([max(rates) / min(rates)], is_derived=True),
        target=AtMost(2),
    )


BENCHMARKS = {"crowd_rate": crowd_rate, "crowd_scaling": crowd_scaling}
