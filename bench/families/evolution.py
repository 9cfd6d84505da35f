"""What the optimizers cost beside rollouts of HalfCheetah, and beside evosax's."""

from collections.abc import Iterator
from functools import partial

from harness import ROOT, Bench, Run, WrongAnswerError
from table import AtMost, Figure, Row

from families.robots import TASKS

GENERATIONS, GENES = 16, 1014
SETTINGS = {"es": [], "ga": [], "map_elites": ["evolve.descriptors=effort,height"]}


def improving(run: Run) -> Run:
    fitness = run.datasets["evolution/fitness"]
    if not fitness[-1].mean() > fitness[0].mean():
        raise WrongAnswerError(run, "the last generation is no fitter than the first")
    return run


def optimizer_cost(name: str, bench: Bench) -> Iterator[Row]:
    population, steps = (1024, 100) if bench.cpu else (65536, 1000)
    config = bench.scratch / "network.ini"
    config.write_text(
        f"[model]\nfile = {ROOT}/bench/models/cheetah_network.cl\nrobot = {TASKS[0].file}\n"
        f"[world]\nsteps = {steps}\ntrials = 1\n[output]\nresumable = no\n"
        f"[evolve]\noptimizer = {name}\npopulation = {population}\ngenerations = {GENERATIONS}\n"
        "test_trials = 1\n"
    )
    runs = bench.repeat(
        lambda seed: improving(bench.simrun(config, [*SETTINGS[name], f"run.seed={seed}"]))
    )
    outside = [float(run.attributes["seconds_optimizer"]) for run in runs]
    whole = [float(run.attributes["seconds_generations"]) for run in runs]
    title, device = f"{name}, {population:,} genomes of {GENES:,} genes", runs[0].short_device
    yield Row(
        f"{title}, on HalfCheetah: generations per second",
        device,
        Figure([GENERATIONS / seconds for seconds in whole]),
    )
    yield Row(
        "The share of a generation outside rollouts",
        device,
        Figure([part / seconds for part, seconds in zip(outside, whole, strict=True)]),
        target=None if bench.cpu else AtMost(0.2),
    )
    peers = []
    if name != "map_elites":  # evosax has none
        arguments = [name, population, GENES]
        peers = bench.peer_variants(
            "evosax", "evosax_steps", arguments, lambda run: improving(run).rate("generations")
        )
    rates = Figure([GENERATIONS / seconds for seconds in outside])
    yield Row("Generations per second without their rollouts", device, rates, peers)


BENCHMARKS = {f"optimizer_{name}": partial(optimizer_cost, name) for name in SETTINGS}
