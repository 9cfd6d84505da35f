"""Sampling a posterior: simrun against NumPyro, and against HMC written in JAX."""

from collections.abc import Callable
from functools import partial

import answers
from ess import smallest_bulk_ess
from harness import Bench, Run, checked, show, show_ratio
from problems import DRAWS, EIGHT_SCHOOLS, LOGISTIC, Problem, chains


def effective_draws(bench: Bench) -> None:
    count, warmup, draws = chains(bench), 500, 500
    print(f"Eight schools, {count} chains of {warmup} + {draws}: smallest bulk ESS, whole process")

    def run_simrun(seed: int) -> Run:
        settings = f"mcmc.chains={count} mcmc.warmup={warmup} mcmc.draws={draws} run.seed={seed}"
        run = bench.simrun("model.ini", settings.split(), cache="ess-cache")
        return checked(run, answers.eight_schools())

    def run_numpyro(seed: int) -> Run:
        (run,) = bench.peer("numpyro_nuts", [count, warmup, draws, seed])
        return checked(run, answers.eight_schools())

    cold = run_simrun(0)
    ours, peers = bench.repeat(run_simrun), bench.repeat(run_numpyro)
    bench.show_devices(cold, peers[0])
    our_ess = [smallest_bulk_ess(run.draws) for run in ours]
    peer_ess = [smallest_bulk_ess(run.draws) for run in peers]

    def show_speed(label: str, sizes: list[float], seconds: list[float]) -> float:
        show(label, seconds, "s")
        return show("", [ess / time for ess, time in zip(sizes, seconds, strict=True)], "ESS/s")

    warm = show_speed("simrun, driver cache warm", our_ess, [run.seconds for run in ours])
    for stage in ("startup", "build", "warmup", "sampling"):
        show(f"  of which {stage}", [run.attributes[f"seconds_{stage}"] for run in ours], "s")
    first = show_speed("simrun, cache cold", [smallest_bulk_ess(cold.draws)], [cold.seconds])
    peer = show_speed("NumPyro vectorised NUTS", peer_ess, [run.seconds for run in peers])
    seconds = [run.seconds - run.attributes["seconds_build"] for run in peers]
    compiled = show_speed("NumPyro, less its tracing and compiling", peer_ess, seconds)
    show_ratio("simrun warm / NumPyro", warm / peer, bench.gpu_target(15))
    show_ratio("simrun cold / NumPyro", first / peer)
    show_ratio("simrun warm / NumPyro less compiling", warm / compiled)


def gradient_rate(problem: Problem, target: float, bench: Bench) -> None:
    print(f"{problem.name}, {chains(bench)} chains: gradients per second while sampling")
    ours = bench.repeat(partial(problem.thinned_run, bench))
    # A rate does not depend on the length of the run, so the slower side runs a shorter one.
    thin = problem.thin(bench) // (1 if bench.cpu else round(2 * target))
    peers = bench.peer("jax_hmc", [problem.name, chains(bench), DRAWS, thin, bench.repeats])
    bench.show_devices(ours[0], peers[0])

    our_rate = show("simrun", [run.gradient_rate for run in ours], "gradients/s")
    for precision in sorted({run.attributes["precision"] for run in peers}):
        runs = [run for run in peers if run.attributes["precision"] == precision]
        rates = [checked(run, problem.answer()).gradient_rate for run in runs]
        peer_rate = show(f"HMC in JAX, {precision}", rates, "gradients/s")
        goal = bench.gpu_target(target) if precision == "float32" else None
        show_ratio(f"simrun / JAX in {precision}", our_rate / peer_rate, goal)


BENCHMARKS: dict[str, Callable[[Bench], None]] = {
    "schools_ess": effective_draws,
    "schools_rate": partial(gradient_rate, EIGHT_SCHOOLS, 5),
    "logistic_rate": partial(gradient_rate, LOGISTIC, 1.5),
}
