"""Independent trials: Heston paths against the same scheme in JAX, and published prices."""

import json
from collections.abc import Callable
from math import hypot

from harness import Bench, BenchError, Run, outcome, show, show_ratio
from options import EUROPEAN_CALL, KAISERSLAUTERN, Case

SPEED_TARGET = 3
STANDARD_ERRORS = 4
EULER_STEPS = 1024
# The bias of the European call at that many steps is below this.
EULER_BIAS = 0.003
PRICING_STEPS = 4096
COARSENING = 4
SEEDS = 200
BLACK_SCHOLES_CALL = 10.45058357


def price(run: Run) -> tuple[float, float]:
    return float(run.datasets["mean/price"]), float(run.datasets["standard_error/price"])


def step_rate(run: Run) -> float:
    mean, error = price(run)
    if abs(mean - EUROPEAN_CALL.price) > STANDARD_ERRORS * error + EULER_BIAS:
        software = run.attributes.get("software", "simrun")
        raise BenchError(f"wrong answer from {software}: {mean:.4f} +- {error:.4f}")
    return float(run.attributes["trials"] * EULER_STEPS / run.attributes["seconds_sampling"])


def heston_steps(bench: Bench) -> None:
    paths = 2**14 if bench.cpu else 2**24
    print(f"A European call under Heston, {paths} paths of {EULER_STEPS} Euler steps")
    settings = [*EUROPEAN_CALL.settings(EULER_STEPS), f"trial.trials={paths}"]
    ours = bench.repeat(lambda seed: bench.simrun("heston.ini", [*settings, f"run.seed={seed}"]))
    data = json.dumps(EUROPEAN_CALL.data())
    peers = bench.peer("jax_heston", [data, paths, EULER_STEPS, bench.repeats])
    bench.show_devices(ours[0], peers[0])
    our_rate = show("simrun", [step_rate(run) for run in ours], "steps/s")
    rates = []
    for unroll in sorted({run.attributes["unroll"] for run in peers}):
        runs = [run for run in peers if run.attributes["unroll"] == unroll]
        rates.append(show(f"JAX, steps unrolled by {unroll}", [*map(step_rate, runs)], "steps/s"))
    show_ratio("simrun / the faster JAX", our_rate / max(rates), bench.gpu_target(SPEED_TARGET))


def check_price(bench: Bench, number: int, case: Case) -> bool:
    """The bias falls as 1 / steps, so a run with fewer steps measures it."""
    trials = 2**12 if bench.cpu else 2**25

    def run(steps: int, seed: int) -> tuple[float, float]:
        settings = [*case.settings(steps), f"trial.trials={trials}", f"run.seed={seed}"]
        return price(bench.simrun("heston.ini", settings))

    mean, error = run(PRICING_STEPS, number)
    coarse_mean, coarse_error = run(PRICING_STEPS // COARSENING, 100 + number)
    bias = (coarse_mean - mean) / (COARSENING - 1)
    bias_error = hypot(error, coarse_error) / (COARSENING - 1)
    combined = hypot(error, case.precision)
    off = (mean - case.price) / combined
    met = abs(off) <= STANDARD_ERRORS and abs(bias) + 2 * bias_error <= STANDARD_ERRORS * combined
    print(
        f"  {number:>4}{case.price:>11.6g}{mean:>11.6g}{error:>9.2g}{off:>8.1f}"
        f"{bias / combined:>8.1f} +- {bias_error / combined:.1f}  {outcome(met)}"
    )
    return met


def kaiserslautern(bench: Bench) -> None:
    print(f"Kaiserslautern prices at {PRICING_STEPS} steps; off and bias in combined errors")
    print(f"  {'case':>4}{'published':>11}{'simrun':>11}{'error':>9}{'off':>8}{'bias':>8}")
    missed = [n for n, case in KAISERSLAUTERN.items() if not check_price(bench, n, case)]
    if missed:
        raise BenchError(f"cases {missed} are over {STANDARD_ERRORS} combined standard errors")


def coverage(bench: Bench) -> None:
    print(f"95% intervals for a Black-Scholes call of 10000 trials, over {SEEDS} seeds")
    for antithetic in ("no", "yes"):
        settings = ["trial.trials=10000", f"trial.antithetic={antithetic}"]
        runs = (
            bench.simrun("black_scholes.ini", [*settings, f"run.seed={seed}"])
            for seed in range(SEEDS)
        )
        covered = sum(
            abs(mean - BLACK_SCHOLES_CALL) < 1.96 * error for mean, error in map(price, runs)
        )
        print(f"  antithetic = {antithetic}: {covered} cover the price")
        if abs(covered - 0.95 * SEEDS) > 3 * (0.95 * 0.05 * SEEDS) ** 0.5:
            raise BenchError("that is over 3 standard deviations from 95%")


BENCHMARKS: dict[str, Callable[[Bench], None]] = {
    "heston": heston_steps,
    "kaiserslautern": kaiserslautern,
    "coverage": coverage,
}
