"""On a CPU: effective draws for the processor time spent, against CmdStan, and a small run."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from statistics import median

import answers
import problems
from answers import Array
from ceilings import whole_process_share
from ess import smallest_bulk_ess
from harness import Bench, NoFigureError, Run, SkippedError, checked
from peers import cmdstan
from problems import Problem
from table import AtLeast, AtMost, Figure, Peer, Row, number

# Both sides keep as many draws. Few long chains suit Stan, since each has a warm-up of its own.
CHAINS, STAN_CHAINS = 64, 4


def require_cpu(bench: Bench) -> None:
    if not bench.cpu:
        raise SkippedError("it needs --cpu")


def schools_data() -> Mapping[str, Array | int]:
    y, sigma = answers.schools_data()
    return {"J": len(y), "y": y, "sigma": sigma}


def logistic_data() -> Mapping[str, Array | int]:
    design, y = answers.logistic_data()
    return {"N": len(y), "D": design.shape[1], "X": design, "y": y}


def efficiency(runs: list[Run]) -> Figure:
    seconds = median(run.cpu_seconds for run in runs)
    rates = [smallest_bulk_ess(run) / run.cpu_seconds for run in runs]
    return Figure(rates, detail=f"{number(seconds)} CPU-s")


def in_pieces(run: Run) -> Run:
    """The check takes its errors from the spread between chains, so it needs more than four."""
    cut = {name: data.reshape(CHAINS, -1, *data.shape[2:]) for name, data in run.draws.items()}
    return replace(run, draws=cut)


def against_cmdstan(
    problem: Problem, data: Callable[[], Mapping[str, Array | int]], draws: int, bench: Bench
) -> Iterator[Row]:
    """Whole processes, with warm-up and output, but with neither side's compiling."""
    require_cpu(bench)

    def run_simrun(seed: int) -> Run:
        settings = [f"mcmc.chains={CHAINS}", "mcmc.warmup=500", f"mcmc.draws={draws}"]
        settings += [f"run.seed={seed}"]
        return checked(bench.simrun(problem.config, settings), problem.answer())

    def run_stan(metric: str, seed: int) -> Run:
        program, each = cmdstan.build(bench, problem.name), CHAINS * draws // STAN_CHAINS
        run = cmdstan.sample(
            bench, program, data(), chains=STAN_CHAINS, draws=each, metric=metric, seed=seed
        )
        checked(in_pieces(run), problem.answer())
        return run

    def stan_with(metric: str) -> Figure | str:
        try:
            return efficiency(bench.repeat(partial(run_stan, metric)))
        except NoFigureError as reason:
            return str(reason)

    device, ours = run_simrun(0).short_device, bench.repeat(run_simrun)
    metrics = {"diagonal": "diag_e", "dense": "dense_e"}
    peers = [Peer(f"CmdStan, {name}", stan_with(metric)) for name, metric in metrics.items()]
    measure = f"{problem.title}, {CHAINS * draws:,} draws: ESS per CPU-second"
    used = whole_process_share(bench, problem.work, ours)
    yield Row(measure, device, efficiency(ours), peers, AtLeast(4), used)


def small_run(bench: Bench) -> Iterator[Row]:
    require_cpu(bench)

    def run(seed: int) -> Run:
        made = bench.simrun("model.ini", [f"run.seed={seed}"], cache="small-cache")
        return checked(made, answers.eight_schools())

    def row(measure: str, runs: list[Run], target: AtMost | None = None) -> Row:
        cpu_seconds = median(run.cpu_seconds for run in runs)
        seconds = Figure([run.seconds for run in runs], "s", f"{number(cpu_seconds)} CPU-s")
        used = whole_process_share(bench, problems.EIGHT_SCHOOLS.work, runs)
        return Row(measure, runs[0].short_device, seconds, (), target, used)

    cold, warm = run(0), bench.repeat(run)
    yield row("Eight schools with the default settings, start to exit", warm, AtMost(1))
    yield row("The same, with a cold driver cache", [cold])


BENCHMARKS = {
    "schools_cmdstan": partial(against_cmdstan, problems.EIGHT_SCHOOLS, schools_data, 1000),
    "schools_cmdstan_long": partial(against_cmdstan, problems.EIGHT_SCHOOLS, schools_data, 5000),
    "logistic_cmdstan": partial(against_cmdstan, problems.LOGISTIC, logistic_data, 1000),
    "small_run": small_run,
}
