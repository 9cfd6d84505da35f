"""The swarm's speed and what its evolution achieves, against srs2d's figures."""

import json
from collections.abc import Iterator
from statistics import mean

from ceilings import Work, share
from harness import Bench, BenchError, Run, SkippedError
from table import AtLeast, AtMost, Figure, Row

DISTANCES = "data.distances=0.7,0.9,1.1,1.3,1.5"
GENOME = "hidden_weights", "hidden_bias", "retention", "output_weights", "output_bias"
ROBOTS, TRIALS, STEPS = 10, 15, 6000
# With nothing in sight: the network, two distances to each other robot, walls, targets and moving.
ROBOT_STEP = Work(2 * (3 * 13 + 4 * 16) + 30 + 2 * 9 * 6 + 100)

PUBLISHED_FITNESS = 0.163
RANDOM_FITNESS_LIMIT = 0.002  # srs2d's random genomes average 0.00003


def random_genomes(bench: Bench, genomes: int, seed: int) -> Run:
    sizes = "world.genomes=random", f"world.population={genomes}", f"world.trials={TRIALS}"
    run = bench.simrun("swarm_evaluation.ini", [DISTANCES, *sizes, f"run.seed={seed}"])
    fitness = run.datasets["evaluation/fitness"].mean()
    if run.attributes["sampling_steps"] != genomes * TRIALS * STEPS:
        raise BenchError(f"the swarm ran {run.attributes['sampling_steps']} steps")
    if not 0 <= fitness < RANDOM_FITNESS_LIMIT:
        raise BenchError(f"random genomes scored {fitness}")
    return run


def steps(bench: Bench) -> Iterator[Row]:
    genomes = 32 if bench.cpu else 1024
    if bench.cpu:
        random_genomes(bench, genomes, 0)  # CPU time is the whole process's, so fill the cache
    runs = bench.repeat(lambda seed: random_genomes(bench, genomes, seed))
    measure = f"Swarm, {genomes * TRIALS:,} worlds of {ROBOTS} robots: robot-steps per"
    rate = Figure([ROBOTS * run.rate("sampling_steps") for run in runs])
    device, used = runs[0].short_device, share(bench, ROBOT_STEP, rate.median)
    if bench.cpu:
        rate = Figure([ROBOTS * run.attributes["sampling_steps"] / run.cpu_seconds for run in runs])
        yield Row(f"{measure} CPU-second", device, rate, (), AtLeast(2e6), used)
    else:
        yield Row(f"{measure} second", device, rate, (), AtLeast(5e9), used)


def fitness_on_unseen_trials(bench: Bench, evolved: Run, seed: int) -> float:
    champion = bench.scratch / "champion.json"
    fields = {name: [evolved.datasets[f"best/{name}"].tolist()] for name in GENOME}
    champion.write_text(json.dumps(fields))
    run = bench.simrun("swarm_evaluation.ini", [f"world.genomes={champion}", f"run.seed={seed}"])
    return float(run.datasets["evaluation/fitness"].mean())


def evolution(bench: Bench) -> Iterator[Row]:
    if bench.cpu:
        raise SkippedError("a whole evolution takes hours on a CPU")
    runs = [bench.simrun("swarm.ini", [f"run.seed={seed}"]) for seed in range(1, 6)]
    scores = [fitness_on_unseen_trials(bench, run, seed) for seed, run in enumerate(runs, 1)]
    device, seconds = runs[0].short_device, Figure([run.seconds for run in runs], "s")
    yield Row("The whole evolution of `configs/swarm.ini`", device, seconds, target=AtMost(60))
    yield Row(
        "Its champions' mean fitness on 500 unseen trials, against srs2d's published GA",
        device,
        Figure([mean(scores)], detail="seeds gave " + ", ".join(f"{s:.3f}" for s in scores)),
        target=AtLeast(PUBLISHED_FITNESS),
    )


BENCHMARKS = {"swarm_steps": steps, "swarm_evolution": evolution}
