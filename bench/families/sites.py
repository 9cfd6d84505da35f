"""Many small logistic regressions in one run, against BlackJAX under vmap."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
from answers import Array
from ess import bulk_ess
from harness import ROOT, Bench, NoFigureError, Run, WrongAnswerError
from scipy import special, stats
from table import AtMost, Figure, Peer, Row

SITES, ROWS, COLUMNS, TARGET_ESS, PRIOR_SD = 1000, 200, 5, 1000, 2.5
CHECKED_SITES, WEIGHED_POINTS = 20, 20000


def simulate(sites: int) -> tuple[Array, Array]:
    random = np.random.default_rng(0)
    design = random.normal(size=(sites, ROWS, COLUMNS)).astype(np.float32)
    chances = special.expit(design @ random.normal(size=(sites, COLUMNS, 1)))[..., 0]
    return design, (random.random(chances.shape) < chances).astype(np.int32)


def exact_moments(design: Array, y: Array) -> tuple[Array, Array]:
    """The mean and the sd, by weighing draws from a Student distribution at the mode."""
    mode = np.zeros(COLUMNS)
    for _ in range(20):
        chance = special.expit(design @ mode)
        curvature = design.T * chance * (1 - chance) @ design + np.eye(COLUMNS) / PRIOR_SD**2
        mode += np.linalg.solve(curvature, design.T @ (y - chance) - mode / PRIOR_SD**2)
    proposal = stats.multivariate_t(mode, np.linalg.inv(curvature), df=8, seed=0)
    points = proposal.rvs(WEIGHED_POINTS)
    levels = special.log_expit(points @ design.T * (2 * y - 1)).sum(axis=1)
    levels += stats.norm.logpdf(points, scale=PRIOR_SD).sum(axis=1)
    weights = special.softmax(levels - proposal.logpdf(points))
    mean = weights @ points
    return mean, np.sqrt(weights @ (points - mean) ** 2)


def finished_fits(run: Run, design: Array, y: Array) -> int:
    """Those that reach the target. Some are also held to their exact moments."""
    draws = run.draws["beta"]
    with ThreadPoolExecutor() as pool:
        scalars = np.moveaxis(draws.reshape(*draws.shape[:2], -1), 2, 0)
        ess = np.reshape(list(pool.map(bulk_ess, scalars)), (-1, COLUMNS)).min(axis=1)
    finished = np.flatnonzero(ess >= TARGET_ESS)
    for site in finished[:: max(len(finished) // CHECKED_SITES, 1)]:
        mean, sd = exact_moments(design[site], y[site])
        own = draws[:, :, site].reshape(-1, COLUMNS)
        miss = max(np.max(abs(own.mean(axis=0) - mean) / sd), np.max(abs(own.std(axis=0) / sd - 1)))
        if miss > 6 / np.sqrt(TARGET_ESS):
            raise WrongAnswerError(run, f"site {site} is off by {miss:.2f} sd")
    return len(finished)


def many_sites(bench: Bench) -> Iterator[Row]:
    """Whole processes are timed. simrun's driver has its build from an earlier run."""
    sites = max(round(SITES * bench.scale), 2)
    design, y = simulate(sites)
    data, config = bench.scratch / "sites.h5", bench.scratch / "sites.ini"
    with h5py.File(data, "w") as file:
        file["X"], file["y"] = design.reshape(-1, COLUMNS), y.ravel()
        file["site"] = np.repeat(np.arange(sites), ROWS)
    config.write_text(
        f"[model]\nfile = {ROOT}/bench/models/sites.cl\ndata = sites.h5\neach = site\n"
        f"[mcmc]\ntarget_ess = {TARGET_ESS}\n"
    )

    def measure(run: Run) -> tuple[float, int]:
        return run.seconds, finished_fits(run, design, y)

    def peer(sampler: str) -> Peer:
        name = f"BlackJAX under vmap, {sampler}"
        try:
            (run,) = bench.peer("blackjax_sites", [data, sampler], whole_process=True)
        except NoFigureError as reason:
            return Peer(name, str(reason))
        seconds, finished = measure(run)
        return Peer(name, Figure([finished / seconds], detail=f"{finished} in {seconds:.1f} s"))

    cold = bench.simrun(config, [], cache="sites")
    runs = bench.repeat(lambda seed: measure(bench.simrun(config, [f"run.seed={seed}"], "sites")))
    name, device = f"{sites:,} logistic regressions of {ROWS} × {COLUMNS}", cold.short_device
    least = min(finished for _, finished in runs)
    seconds = Figure([each for each, _ in runs], "s", f"{least} reach ESS {TARGET_ESS:,}")
    yield Row(f"{name}: whole process", device, seconds, target=None if bench.cpu else AtMost(3))
    yield Row("The same with a cold kernel cache", device, Figure([cold.seconds], "s"))
    rates = Figure([finished / each for each, finished in runs])
    peers = [peer("chees"), peer("nuts")]
    yield Row("Fits to that ESS per second", device, rates, peers, bench.gpu_target(10))


BENCHMARKS = {"many_sites": many_sites}
