"""Independent trials: Heston paths against the same scheme in JAX, and published prices."""

import json
from collections.abc import Iterator
from math import hypot

from ceilings import Work, share
from harness import Bench, BenchError, Run, WrongAnswerError
from options import EUROPEAN_CALL, KAISERSLAUTERN, Case
from table import Figure, Row

EULER_STEP = Work(operations=25, random_words=2)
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
    if not abs(mean - EUROPEAN_CALL.price) <= STANDARD_ERRORS * error + EULER_BIAS:
        raise WrongAnswerError(run, f"{mean:.4f} +- {error:.4f}")
    return run.rate("trials") * EULER_STEPS


def heston_steps(bench: Bench) -> Iterator[Row]:
    paths = 2**14 if bench.cpu else 2**24
    settings = [*EUROPEAN_CALL.settings(EULER_STEPS), f"trial.trials={paths}"]
    ours = bench.repeat(lambda seed: bench.simrun("heston.ini", [*settings, f"run.seed={seed}"]))
    rate = Figure([*map(step_rate, ours)])
    arguments = [json.dumps(EUROPEAN_CALL.data()), paths, EULER_STEPS, bench.repeats]
    yield Row(
        f"Heston, {paths:,} paths: Euler steps per second",
        ours[0].short_device,
        rate,
        bench.peer_variants("JAX", "jax_heston", arguments, step_rate),
        bench.gpu_target(4),
        share(bench, EULER_STEP, rate.median),
    )


def check_price(bench: Bench, number: int, case: Case) -> tuple[float, float, float, str]:
    """The error, the bias and the bias's error, in combined standard errors, and the device.

    The bias falls as 1 / steps, so a run with fewer steps measures it.
    """
    trials = 2**12 if bench.cpu else 2**25

    def run(steps: int, seed: int) -> Run:
        settings = [*case.settings(steps), f"trial.trials={trials}", f"run.seed={seed}"]
        return bench.simrun("heston.ini", settings)

    fine = run(PRICING_STEPS, number)
    mean, error = price(fine)
    coarse_mean, coarse_error = price(run(PRICING_STEPS // COARSENING, 100 + number))
    combined = hypot(error, case.precision)
    off = abs(mean - case.price) / combined
    bias = abs(coarse_mean - mean) / (COARSENING - 1) / combined
    bias_error = hypot(error, coarse_error) / (COARSENING - 1) / combined
    if not (off <= STANDARD_ERRORS and bias + 2 * bias_error <= STANDARD_ERRORS):
        raise BenchError(
            f"case {number} gave {mean:.6g} for {case.price}: {off:.1f} combined standard errors "
            f"off, with a bias of {bias:.1f} +- {bias_error:.1f}"
        )
    return off, bias, bias_error, fine.short_device


def kaiserslautern(bench: Bench) -> Iterator[Row]:
    cases = [check_price(bench, number, case) for number, case in KAISERSLAUTERN.items()]
    _, bias, bias_error, device = max(cases, key=lambda case: case[1])
    yield Row(
        f"Twelve published Heston prices, with {PRICING_STEPS:,} steps",
        device,
        f"All within {max(cases)[0]:.1f} combined standard errors. The time-step bias is at most "
        f"{bias:.1f} ± {bias_error:.1f} of them",
    )


def coverage(bench: Bench) -> Iterator[Row]:
    counts = []
    for antithetic in ("no", "yes"):
        settings = ["trial.trials=10000", f"trial.antithetic={antithetic}"]
        runs = [
            bench.simrun("black_scholes.ini", [*settings, f"run.seed={seed}"])
            for seed in range(SEEDS)
        ]
        counts.append(
            sum(abs(mean - BLACK_SCHOLES_CALL) < 1.96 * error for mean, error in map(price, runs))
        )
        if abs(counts[-1] - 0.95 * SEEDS) > 3 * (0.95 * 0.05 * SEEDS) ** 0.5:
            raise BenchError(f"{counts[-1]} of {SEEDS} is over 3 standard deviations from 95%")
    yield Row(
        f"95% intervals for a Black-Scholes call, over {SEEDS} seeds",
        runs[0].short_device,
        f"{counts[0]} cover the price, and {counts[1]} with antithetic pairs",
    )


BENCHMARKS = {"heston": heston_steps, "kaiserslautern": kaiserslautern, "coverage": coverage}
