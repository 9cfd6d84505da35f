"""Cart-pole rollouts against JAX. Every policy balances, so both sides run the same steps."""

from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
from harness import Bench, BenchError, Run, show, show_ratio

STEPS = 500
HIDDEN = 16
SPEED_TARGET = 5
BALANCING_GAINS = np.array([0.1, 0.3, 3, 0.7])  # on x, speed, angle and spin


def write_genomes(path: Path, count: int) -> None:
    """Each hidden unit is a variation on one linear controller."""
    uniform = np.random.default_rng(1).uniform
    genomes = {
        "hidden_weights": BALANCING_GAINS * uniform(0.5, 1.5, (count, HIDDEN, 4)),
        "hidden_bias": uniform(-0.01, 0.01, (count, HIDDEN)),
        "output_weights": uniform(0.5, 1.5, (count, HIDDEN)),
        "output_bias": uniform(-0.01, 0.01, count),
    }
    with h5py.File(path, "w") as file:
        for name, values in genomes.items():
            file[name] = values.astype(np.float32)


def step_rate(run: Run) -> float:
    if not np.all(run.datasets["evaluation/fitness"] == STEPS):
        raise BenchError(f"a pole fell in {run.attributes.get('software', 'simrun')}")
    return float(run.attributes["sampling_steps"] / run.attributes["seconds_sampling"])


def cartpole_at(bench: Bench, worlds: int) -> None:
    print(f"cart-pole, {worlds} worlds of {STEPS} steps, each with its own 4-{HIDDEN}-1 policy")
    genomes = bench.scratch / "genomes.h5"
    write_genomes(genomes, worlds)
    settings = ["evolve.optimizer=none", f"world.genomes={genomes}", f"world.steps={STEPS}"]
    settings += ["world.trials=1", "world.record=0", f"sizes.HIDDEN={HIDDEN}"]
    ours = bench.repeat(lambda seed: bench.simrun("cartpole.ini", [*settings, f"run.seed={seed}"]))
    peers = bench.peer("jax_cartpole", [genomes, STEPS, bench.repeats])
    bench.show_devices(ours[0], peers[0])
    rate = show("simrun", [step_rate(run) for run in ours], "steps/s")
    for unroll in sorted({run.attributes["unroll"] for run in peers}):
        name = "JAX" if unroll == 1 else f"JAX, scan unrolled {unroll} times"
        rates = [step_rate(run) for run in peers if run.attributes["unroll"] == unroll]
        target = bench.gpu_target(SPEED_TARGET) if unroll == 1 else None
        show_ratio(f"simrun / {name}", rate / show(name, rates, "steps/s"), target)


def cartpole(bench: Bench) -> None:
    for worlds in (4096,) if bench.cpu else (4096, 262144):
        cartpole_at(bench, worlds)


BENCHMARKS: dict[str, Callable[[Bench], None]] = {"cartpole": cartpole}
