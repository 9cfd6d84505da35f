"""Eleven posteriors of posteriordb, against the better of NumPyro's NUTS and BlackJAX's ChEES.

tests/posterior/test_posteriordb.py describes the folder of their data and reference moments.
"""

import csv
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
from answers import Answer, worst_gap
from ceilings import Work, whole_process_share
from ess import smallest_bulk_ess
from harness import ROOT, Bench, NoFigureError, Run, SkippedError, WrongAnswerError
from problems import EIGHT_SCHOOLS, regression_work
from table import Figure, Peer, Row, cells_of, has_every_peer, number

FOLDER = Path(os.environ.get("SIMRUN_POSTERIORDB", ROOT / "../shared/posteriordb")).resolve()
MEAN_TOLERANCE, SD_TOLERANCE = 0.06, 0.08  # in reference standard deviations
PEERS = {"BlackJAX ChEES": "blackjax_chees", "NumPyro NUTS": "numpyro_whitened"}
DRAWS_MULTIPLE = 50
CPU_PEER_CHAINS = 256


@dataclass
class Case:
    work: Work  # of a gradient
    # A JAX step takes some tens of microseconds however few the chains. About this many fill that
    # time, and more would only lengthen warm-up.
    peer_chains: int = 16384


# A gradient through a recursion is counted as three times its value.
CASES = {
    "ark": Case(regression_work(195, 6)),
    "blr": Case(regression_work(100, 5)),
    "diamonds": Case(regression_work(5000, 25), 2048),
    "earnings": Case(regression_work(1192, 4), 8192),
    "eight_schools": Case(EIGHT_SCHOOLS.work),
    "garch11": Case(Work(3 * 200 * 10)),
    "gauss_mix": Case(Work(1000 * 25), 8192),
    "gp_regr": Case(Work(3 * (11**3 // 3 + 3 * 11**2))),
    "hmm": Case(Work(3 * 100 * 18)),
    "kidiq": Case(regression_work(434, 3)),
    "lotka_volterra": Case(Work(3 * 100 * 50)),
}


def reference(name: str) -> dict[str, Answer]:
    """The file has a row for each element of a vector, in order."""
    moments: dict[str, list[tuple[float, float]]] = {}
    with open(FOLDER / f"{name}.reference.csv", newline="") as file:
        for row in csv.DictReader(file):
            field = row["name"].partition("[")[0]
            moments.setdefault(field, []).append((float(row["mean"]), float(row["sd"])))
    return {field: Answer(*np.transpose(rows)) for field, rows in moments.items()}


def checked_speed(name: str, run: Run) -> float:
    gap, where = worst_gap(run.draws, reference(name), MEAN_TOLERANCE, SD_TOLERANCE)
    if gap > 1:
        raise WrongAnswerError(run, where)
    return smallest_bulk_ess(run) / run.seconds


def describe(runs: list[Run]) -> str:
    return f"{runs[0].chains:,} chains; {number(median(run.seconds for run in runs))} s"


def peer_figure(bench: Bench, name: str, module: str, all_draws: int) -> Figure | str:
    chains = CPU_PEER_CHAINS if bench.cpu else CASES[name].peer_chains
    draws = DRAWS_MULTIPLE * -(-all_draws // (chains * DRAWS_MULTIPLE))

    def run_once(seed: int) -> tuple[Run, float]:
        (run,) = bench.peer(
            module, [FOLDER / f"{name}.data.json", chains, draws, seed], whole_process=True
        )
        return run, checked_speed(name, run)

    try:
        runs, speeds = zip(*bench.repeat(run_once), strict=True)
    except NoFigureError as reason:
        return str(reason)
    except WrongAnswerError as error:
        print(error, file=sys.stderr)
        return "wrong answer"
    compiling = median(run.attributes["seconds_build"] for run in runs)
    return Figure(speeds, detail=f"{describe(list(runs))}, {number(compiling)} compiling")


def compare(name: str, bench: Bench) -> Iterator[Row]:
    data, config = FOLDER / f"{name}.data.json", bench.scratch / "reference.ini"
    if not data.exists():
        raise SkippedError(f"there is no {data}; name its folder with SIMRUN_POSTERIORDB")
    config.write_text("[model]\n")
    settings = [f"model.file={ROOT}/tests/models/posteriordb/{name}.cl", f"model.data={data}"]
    settings += ["mcmc.warmup=500", "mcmc.draws=1000"]  # as the peers have

    def run_once(seed: int) -> tuple[Run, float]:
        run = bench.simrun(config, [*settings, f"run.seed={seed}"], cache=f"{name}-cache")
        return run, checked_speed(name, run)

    cold, _ = run_once(0)
    runs, speeds = zip(*bench.repeat(run_once), strict=True)
    all_draws = cold.chains * next(iter(cold.draws.values())).shape[1]
    yield Row(
        f"{name}: ESS per second",
        cold.short_device,
        Figure(speeds, detail=f"{describe(list(runs))}, {number(cold.seconds)} cold"),
        [Peer(peer, peer_figure(bench, name, module, all_draws)) for peer, module in PEERS.items()],
        bench.gpu_target(1),
        whole_process_share(bench, CASES[name].work, runs),
    )


def mean_ratio(bench: Bench) -> Iterator[Row]:
    """Of the rows in the table, which earlier commands may have measured."""
    wanted = {f"`{bench.arguments(f'reference_{name}')}`" for name in CASES}
    rows = [row for row in map(cells_of, bench.page) if row.get("Arguments") in wanted]
    ratios = [float(row["Ratio"]) for row in rows if row["Ratio"]]
    if len(ratios) < len(CASES):
        raise SkippedError(f"only {len(ratios)} of the {len(CASES)} posteriors have a ratio")
    shares = [float(row["Of ceiling"].removesuffix("%")) / 100 for row in rows]
    yield Row(
        "The geometric mean of those ratios and shares",
        ", ".join(sorted({row["Device"] for row in rows})),
        Figure([geometric_mean(ratios)], is_derived=True),
        target=bench.gpu_target(20),
        ceiling_share=geometric_mean(shares),
        is_provisional=not all(map(has_every_peer, rows)),
    )


BENCHMARKS = {f"reference_{name}": partial(compare, name) for name in CASES}
BENCHMARKS["reference_mean"] = partial(mean_ratio)
