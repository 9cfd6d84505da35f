"""The swarm's speed and what its evolution achieves, against srs2d's figures."""

import json
import resource
from collections.abc import Callable
from statistics import mean

from harness import Bench, BenchError, Run, outcome, show

DISTANCES = "data.distances=0.7,0.9,1.1,1.3,1.5"
GENOME = "hidden_weights", "hidden_bias", "retention", "output_weights", "output_bias"
ROBOTS, TRIALS, STEPS = 10, 15, 6000

GPU_TARGET, CPU_TARGET = 2e9, 2e6  # robot-steps per second, and per CPU-second
SECONDS_TARGET = 60
PUBLISHED_FITNESS = 0.163
RANDOM_FITNESS_LIMIT = 0.002  # srs2d's random genomes average 0.00003


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def random_genomes(bench: Bench, genomes: int, seed: int) -> Run:
    sizes = "world.genomes=random", f"world.population={genomes}", f"world.trials={TRIALS}"
    run = bench.simrun("swarm_evaluation.ini", [DISTANCES, *sizes, f"run.seed={seed}"])
    fitness = run.datasets["evaluation/fitness"].mean()
    if run.attributes["sampling_steps"] != genomes * TRIALS * STEPS:
        raise BenchError(f"the swarm ran {run.attributes['sampling_steps']} steps")
    if not 0 <= fitness < RANDOM_FITNESS_LIMIT:
        raise BenchError(f"random genomes scored {fitness}")
    return run


def steps(bench: Bench) -> None:
    genomes = 32 if bench.cpu else 1024
    device = random_genomes(bench, genomes, 0).device  # this run fills the driver's cache
    print(f"{genomes * TRIALS} worlds of {ROBOTS} robots with random genomes, on {device}")

    # CPU time is that of the whole process, start-up included.
    def rate(seed: int) -> float:
        before = children_cpu_seconds()
        run = random_genomes(bench, genomes, seed)
        used = children_cpu_seconds() - before if bench.cpu else run.attributes["seconds_sampling"]
        return float(ROBOTS * run.attributes["sampling_steps"] / used)

    unit, target = ("per CPU-s", CPU_TARGET) if bench.cpu else ("per s", GPU_TARGET)
    measured = show("robot-steps", bench.repeat(rate), unit)
    print(f"  target {target:g}: {outcome(measured >= target)}")


def fitness_on_unseen_trials(bench: Bench, evolved: Run, seed: int) -> float:
    champion = bench.scratch / "champion.json"
    fields = {name: [evolved.datasets[f"best/{name}"].tolist()] for name in GENOME}
    champion.write_text(json.dumps(fields))
    run = bench.simrun("swarm_evaluation.ini", [f"world.genomes={champion}", f"run.seed={seed}"])
    return float(run.datasets["evaluation/fitness"].mean())


def evolution(bench: Bench) -> None:
    if bench.cpu:
        print("skipped: a whole evolution takes hours on a CPU")
        return
    print("configs/swarm.ini, and each champion on 500 unseen trials at 1.2 m")
    seconds, scores = [], []
    for seed in range(1, 6):
        run = bench.simrun("swarm.ini", [f"run.seed={seed}"])
        seconds.append(run.seconds)
        scores.append(fitness_on_unseen_trials(bench, run, seed))
        print(f"  seed {seed} on {run.device}: {scores[-1]:.3f} in {run.seconds:.1f} s", flush=True)
    whole = show("a whole evolution", seconds, "s")
    print(f"  target {SECONDS_TARGET} s: {outcome(whole < SECONDS_TARGET)}")
    verdict = outcome(mean(scores) > PUBLISHED_FITNESS)
    print(f"  mean fitness {mean(scores):.3f}; target {PUBLISHED_FITNESS}: {verdict}")


BENCHMARKS: dict[str, Callable[[Bench], None]] = {
    "swarm_steps": steps,
    "swarm_evolution": evolution,
}
