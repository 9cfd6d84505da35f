"""Independent trials: Heston paths against the same scheme in JAX, and published prices."""

import json
from collections.abc import Iterator
from math import hypot

from ceilings import Work, share
from harness import Bench, BenchError, Run, WrongAnswerError
from options import EUROPEAN_CALL, KAISERSLAUTERN, Case
from table import AtLeast, AtMost, Figure, Row

EULER_STEP = Work(operations=25, random_words=2)
STANDARD_ERRORS = 4
EULER_STEPS = 1024
# The bias of the European call at that many steps is below this.
EULER_BIAS = 0.003
PRICING_STEPS = 4096
COARSENING = 4
SEEDS = 200
BLACK_SCHOLES_CALL = 10.45058357
ASIAN_DATES = 64
ASIAN_ERROR = 1e-4
HESTON_INPUTS = "spot,rate,v0,theta,kappa,sigma,rho"
GREEK_STEPS = 256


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


def asian(bench: Bench) -> Iterator[Row]:
    """A CPU would take hours over the plain trials, so there their time is scaled from fewer."""
    option = ["data.option_asian=yes", f"data.steps={ASIAN_DATES}", "trial.antithetic=no"]

    def run(sequence: str, error: float, seed: int) -> Run:
        settings = [f"trial.sequence={sequence}", f"trial.target_error={error}", f"run.seed={seed}"]
        return bench.simrun("black_scholes.ini", [*option, *settings])

    run("sobol", 0.1, 0)  # PoCL finishes compiling at the first launch
    ours = bench.repeat(lambda seed: run("sobol", ASIAN_ERROR, seed))

    def seconds(other: Run) -> float:
        (mean, error), (own, own_error) = price(other), price(ours[0])
        if not abs(mean - own) <= STANDARD_ERRORS * hypot(error, own_error):
            raise WrongAnswerError(other, f"{mean:.5f} +- {error:.5f}, against {own:.5f}")
        return float(other.attributes["seconds_sampling"])

    run("random", 0.1, 0)
    plain = run("random", 1e-2 if bench.cpu else ASIAN_ERROR, 1)
    plain_seconds = seconds(plain) * (price(plain)[1] / ASIAN_ERROR) ** 2
    rate = Figure([1 / seconds(each) for each in ours])
    title, device = f"An Asian call with {ASIAN_DATES} dates, to 1e-4", ours[0].short_device
    gain = Figure([plain_seconds * rate.median], is_derived=True)
    yield Row(f"{title}: plain trials' time over Sobol points'", device, gain, (), AtLeast(100))
    arguments = [ASIAN_DATES, ASIAN_ERROR, bench.repeats]
    peers = bench.peer_variants("JAX", "jax_asian", arguments, lambda each: 1 / seconds(each))
    whole = [peer for peer in peers if "ready" not in peer.name]
    yield Row(f"{title}: prices per second", device, rate, whole, AtLeast(1))
    ready = [peer for peer in peers if "ready" in peer.name]
    yield Row(f"{title}: the same, if JAX's points cost nothing", device, rate, ready)


def greeks(bench: Bench) -> Iterator[Row]:
    paths, peer_paths = (2**15, 2**13) if bench.cpu else (2**24, 2**20)
    option = [*EUROPEAN_CALL.settings(GREEK_STEPS), f"trial.trials={paths}"]

    def runs(inputs: str) -> list[Run]:
        settings = [*option, f"trial.derivatives={inputs}"]
        bench.simrun("heston.ini", [*settings, "trial.trials=64"])
        return bench.repeat(
            lambda seed: bench.simrun("heston.ini", [*settings, f"run.seed={seed}"])
        )

    ours = runs(HESTON_INPUTS)

    def path_rate(run: Run) -> float:
        for name in (f"price_by_{name}" for name in ("spot", "rate", "theta")):
            slope, own = float(run.datasets[f"mean/{name}"]), ours[0].datasets[f"mean/{name}"]
            error = ours[0].datasets[f"standard_error/{name}"] * (1 + paths / peer_paths) ** 0.5
            if not abs(slope - own) <= STANDARD_ERRORS * error:
                raise WrongAnswerError(run, f"{name} is {slope:.4g}, against {own:.4g}")
        return run.rate("trials")

    rate = Figure([*map(path_rate, ours)])
    alone = Figure([run.rate("trials") for run in runs("none")])
    title, device = f"Heston with 7 derivatives, {GREEK_STEPS} steps", ours[0].short_device
    cost = Figure([alone.median / rate.median], is_derived=True)
    yield Row(
        f"{title}: time over the price's alone", device, cost, (), None if bench.cpu else AtMost(4)
    )
    arguments = [
        json.dumps(EUROPEAN_CALL.data()),
        HESTON_INPUTS,
        peer_paths,
        GREEK_STEPS,
        bench.repeats,
    ]
    peers = bench.peer_variants("jax.grad", "jax_heston_grad", arguments, path_rate)
    yield Row(f"{title}: paths per second", device, rate, peers, bench.gpu_target(3))


BENCHMARKS = {
    "heston": heston_steps,
    "kaiserslautern": kaiserslautern,
    "coverage": coverage,
    "asian": asian,
    "greeks": greeks,
}
