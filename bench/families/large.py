"""Posteriors of hundreds to thousands of parameters, whose data `large_data` simulates."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean, median

import large_data
import numpy as np
from agreement import worst_difference
from ceilings import share
from ess import smallest_bulk_ess
from harness import (
    LOG_DENSITIES,
    Bench,
    BenchError,
    NoFigureError,
    Run,
    SkippedError,
    WrongAnswerError,
)
from peers import cmdstan
from problems import EIGHT_SCHOOLS
from table import AtLeast, AtMost, Figure, Peer, Row, cells_of, has_every_peer, number

from families.cpu import require_cpu

TARGET_ESS = 10_000  # simrun's default
DENSITY_TOLERANCE = 0.01  # in the standard deviation that a normal posterior's log density has
RATE_WARMUP, TRIAL_THIN = 48, 30  # transitions; so short a warm-up turns on no retries
RATE_SECONDS = 2  # of sampling, so that writing the one draw hardly counts
JAX_PEERS = {"BlackJAX ChEES": "blackjax_large", "NumPyro NUTS": "numpyro_large"}
PEER_PARTS = 8  # of 50 draws
CPU_PEER_CHAINS = 32
LONE_CHAIN_DRAWS = 2000


@dataclass
class Case:
    title: str
    rate_ratio: float  # the target, over JAX on a GPU
    # For the JAX peers. Their chains are about as many as a step takes no longer for, and their
    # frame has directions only where simrun's metric gains by them.
    chains: int
    rank: int
    most_steps: int
    stages: int
    seconds: float = 10  # the target for a default run


CASES = {
    "slopes": Case("Varying slopes", 30, 64, 8, 32, 6),
    "items": Case("Item response", 2, 1024, 16, 32, 10),
    "sparse": Case("Sparse regression", 1, 512, 0, 64, 10),
    "volatility": Case("Stochastic volatility", 2, 256, 8, 64, 10),
    "ratings": Case("Crossed ratings", 20, 64, 8, 32, 6),
    "spatial": Case("Spatial counts", 2, 256, 8, 64, 10),
    "survey": Case("Five crossed factors", 10, 64, 16, 32, 6, seconds=30),
}
CORE = tuple(CASES)[:5]  # which make up the mean, and meet CmdStan and nutpie


@cache
def config(bench: Bench, name: str, times: int = 1) -> Path:
    return large_data.write(bench.scratch, name, times * bench.scale)


def data_path(bench: Bench, name: str, times: int = 1) -> Path:
    return config(bench, name, times).with_suffix(".json")


def rate_runs(bench: Bench, name: str, chains: int, times: int = 1) -> list[Run]:
    """Too short to converge, and with the diagonal metric that JAX's steps have."""

    def run(seed: int, warmup: int, thin: int) -> Run:
        settings = f"mcmc.chains={chains} mcmc.warmup={warmup} mcmc.thin={thin} run.seed={seed}"
        settings += " mcmc.draws=1 mcmc.sampler=chees mcmc.metric=diagonal mcmc.max_steps=32"
        return bench.simrun(config(bench, name, times), settings.split())

    run(0, 1, 1)  # PoCL compiles a kernel at its first launch
    each = run(0, RATE_WARMUP, TRIAL_THIN).attributes["seconds_sampling"] / TRIAL_THIN
    thin = max(TRIAL_THIN, round(RATE_SECONDS / each))
    return bench.repeat(lambda seed: run(seed, RATE_WARMUP, thin))


def leapfrog_arguments(bench: Bench, name: str, ours: Run, times: int = 1) -> list[object]:
    points = bench.scratch / "points.npz"
    np.savez(points, allow_pickle=False, **{field: x[:, -1] for field, x in ours.draws.items()})
    return [name, data_path(bench, name, times), points]


def check_densities(ours: Run, theirs: Run) -> None:
    """At the first of our points, they must differ by one constant."""
    exact = theirs.datasets[LOG_DENSITIES]
    spread = np.std(ours.datasets[LOG_DENSITIES][: len(exact), -1:] - exact)
    if not spread < DENSITY_TOLERANCE * np.sqrt(theirs.attributes["dimension"] / 2):
        raise WrongAnswerError(ours, f"its log density is off JAX's by an sd of {spread:.3g}")


def gradient_rate(name: str, bench: Bench) -> Iterator[Row]:
    chains = 16 if bench.cpu else 1024
    ours = rate_runs(bench, name, chains)

    def checked_rate(theirs: Run) -> float:
        check_densities(ours[0], theirs)
        return theirs.gradient_rate

    arguments = [*leapfrog_arguments(bench, name, ours[0]), bench.repeats]
    yield Row(
        f"{CASES[name].title}, {chains:,} chains: gradients per second",
        ours[0].short_device,
        Figure([run.gradient_rate for run in ours]),
        bench.peer_variants("JAX", "jax_leapfrog", arguments, checked_rate),
        AtLeast(1 if bench.cpu else CASES[name].rate_ratio),
    )


def scaling(bench: Bench) -> Iterator[Row]:
    chains, rates, is_checked = 4 if bench.cpu else 256, [], True
    for times in (1, 10):
        ours = rate_runs(bench, "ratings", chains, times)
        rates.append(median(run.gradient_rate for run in ours))
        try:
            arguments = [*leapfrog_arguments(bench, "ratings", ours[0], times), 0]
            check_densities(ours[0], *bench.peer("jax_leapfrog", arguments))
        except NoFigureError:
            is_checked = False
    yield Row(
        f"Crossed ratings, {chains} chains: a gradient's cost at ten times the size, over before",
        ours[0].short_device,
        Figure([rates[0] / rates[1]], is_derived=True),
        target=AtMost(15),
        is_provisional=not is_checked,
    )


def nuts_rate(bench: Bench) -> Iterator[Row]:
    """A small model, whose trees go through the same vector space as a large one's."""
    ours = bench.repeat(lambda seed: EIGHT_SCHOOLS.thinned_run(bench, seed, "mcmc.sampler=nuts"))
    rate = Figure([run.gradient_rate for run in ours])
    measure = f"Eight schools by NUTS, {ours[0].chains:,} chains: gradients per second"
    used = share(bench, EIGHT_SCHOOLS.work, rate.median)
    yield Row(measure, ours[0].short_device, rate, (), bench.gpu_target(4e9), used)


def cold_build(name: str, bench: Bench) -> Iterator[Row]:
    """What an empty cache adds to a run of one draw. Some drivers compile at the first launch."""

    def added_seconds(seed: int) -> tuple[Run, float]:
        run = partial(bench.simrun, config(bench, name), ["mcmc.warmup=1", "mcmc.draws=1"])
        cold, warm = (run(cache=f"{name}-cold-{seed}") for _ in range(2))
        return cold, cold.seconds - warm.seconds + warm.attributes["seconds_build"]

    runs, seconds = zip(*bench.repeat(added_seconds), strict=True)
    target = None if bench.cpu else AtMost(5)
    yield Row(
        f"{CASES[name].title}: a cold build", runs[0].short_device, Figure(seconds, "s"), (), target
    )


@cache
def default_runs(bench: Bench, name: str, times: int = 1) -> list[Run]:
    """After one that fills the driver's cache, with any kernels that warm-up turns to."""

    def run_once(seed: int) -> Run:
        run = bench.simrun(config(bench, name, times), [f"run.seed={seed}"])
        if not run.attributes["converged"]:
            raise WrongAnswerError(run, "it did not converge")
        return replace(run, draws=large_data.watched(run.draws))

    run_once(1)
    return bench.repeat(run_once)


def diagnostics(bench: Bench) -> Iterator[Row]:
    """The volatility model saves two numbers for each time, so twice its size has 10,003."""
    runs = default_runs(bench, "volatility", 2)
    ratios = [
        run.attributes["seconds_diagnostics"] / run.attributes["seconds_sampling"] for run in runs
    ]
    seconds = median(run.attributes["seconds_diagnostics"] for run in runs)
    yield Row(
        "Stochastic volatility at twice the size: seconds of diagnostics over those of sampling",
        runs[0].short_device,
        Figure(ratios, detail=f"{number(seconds)} s"),
        target=None if bench.cpu else AtMost(1),
    )


def seconds_to_target(run: Run) -> float:
    """As if a peer knew when to stop, and spent nothing to find out."""
    needed = TARGET_ESS / smallest_bulk_ess(run)
    return float(run.attributes["seconds_ready"] + needed * run.attributes["seconds_sampling"])


class Jury:
    """Times peers, and compares their answers with ours."""

    def __init__(self, bench: Bench, ours: Run) -> None:
        self.bench, self.ours = bench, ours
        self.agreed = self.disagreed = 0

    def agrees(self, run: Run) -> bool:
        difference, where = worst_difference(self.ours.draws, run.draws)
        self.agreed += difference <= 1
        self.disagreed += difference > 1
        if difference > 1:
            print(f"{run.software} disagrees: {where}\n{run.log}", file=sys.stderr)
        return difference <= 1

    def speed(self, sample: Callable[[int], Sequence[Run]]) -> Figure | str:
        """`sample` takes a seed, and makes a run of each variant. The best that agrees counts."""

        def best(seed: int) -> float:
            times = [seconds_to_target(run) for run in sample(seed) if self.agrees(run)]
            if not times:
                raise NoFigureError("another answer")
            return min(times)

        try:
            return speed(self.bench.repeat(best))
        except NoFigureError as reason:
            return str(reason)

    def conclude(self) -> None:
        if self.disagreed and not self.agreed:
            raise BenchError("no peer agrees with simrun's answer")


def speed(seconds: Sequence[float]) -> Figure:
    return Figure([TARGET_ESS / one for one in seconds], detail=f"{number(median(seconds))} s")


def time_to_answer(name: str, bench: Bench) -> Iterator[Row]:
    case, ours = CASES[name], default_runs(bench, name)
    jury, seconds = Jury(bench, ours[0]), [run.seconds for run in ours]
    chains = CPU_PEER_CHAINS if bench.cpu else case.chains
    tuning = [name, data_path(bench, name), chains, case.rank, case.most_steps]

    def sample(module: str, seed: int) -> list[Run]:
        if seed == 1:
            bench.peer(module, [*tuning, 1, 1, 0])  # which fills JAX's cache
        return bench.peer(module, [*tuning, case.stages, PEER_PARTS, seed])

    peers = [Peer(peer, jury.speed(partial(sample, module))) for peer, module in JAX_PEERS.items()]
    jury.conclude()
    device, measure = ours[0].short_device, f"{case.title}: a default run, to ESS {TARGET_ESS:,}"
    target = None if bench.cpu else AtMost(case.seconds)
    figure = Figure(seconds, "s", f"{ours[0].chains:,} chains")
    yield Row(measure, device, figure, (), target, is_provisional=not jury.agreed)
    yield Row("That ESS per second", device, speed(seconds), peers, bench.gpu_target(1))


def mean_ratio(bench: Bench) -> Iterator[Row]:
    """Of the rows in the table, which earlier commands may have measured."""
    wanted = {f"`{bench.arguments(f'large_answer_{name}')}`" for name in CORE}
    rows = [
        row for row in map(cells_of, bench.page) if row.get("Arguments") in wanted and row["Ratio"]
    ]
    if len(rows) < len(CORE):
        raise SkippedError(f"only {len(rows)} of the {len(CORE)} posteriors have a ratio")
    yield Row(
        f"The geometric mean of the ratios for {', '.join(CORE)}",
        ", ".join(sorted({row["Device"] for row in rows})),
        Figure([geometric_mean(float(row["Ratio"]) for row in rows)], is_derived=True),
        target=bench.gpu_target(10),
        is_provisional=not all(map(has_every_peer, rows)),
    )


def efficiency(name: str, bench: Bench) -> Iterator[Row]:
    """One chain suits these peers best, since each would have a warm-up of its own."""
    require_cpu(bench)
    ours, data = default_runs(bench, name), data_path(bench, name)
    jury = Jury(bench, ours[0])

    def stan(seed: int) -> list[Run]:
        program, values = cmdstan.build(bench, name), large_data.read(data)
        run = cmdstan.sample(
            bench, program, values, chains=1, draws=LONE_CHAIN_DRAWS, metric="diag_e", seed=seed
        )
        return [replace(run, draws=large_data.watched(run.draws))]

    def nutpie(seed: int) -> list[Run]:
        return bench.peer("nutpie_nuts", [name, data, LONE_CHAIN_DRAWS, seed])

    peers = [Peer("CmdStan", jury.speed(stan)), Peer("nutpie", jury.speed(nutpie))]
    jury.conclude()
    measure = f"{CASES[name].title}, to ESS {TARGET_ESS:,}: ESS per CPU-second"
    yield Row(
        measure, ours[0].short_device, speed([run.cpu_seconds for run in ours]), peers, AtLeast(1)
    )


BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    **{f"large_rate_{name}": partial(gradient_rate, name) for name in CASES},
    "large_scaling": scaling,
    "large_nuts": nuts_rate,
    **{f"large_build_{name}": partial(cold_build, name) for name in CASES},
    **{f"large_answer_{name}": partial(time_to_answer, name) for name in CASES},
    "large_mean": mean_ratio,
    "large_diagnostics": diagnostics,
    **{f"large_cpu_{name}": partial(efficiency, name) for name in CORE},
}
