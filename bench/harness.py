"""Runs simrun and its peers, each in a process of its own, and reads their results."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import h5py
import numpy as np
from answers import Answer, Array, worst_error, worst_gap
from table import AtLeast, Figure, Peer

ROOT = Path(__file__).resolve().parent.parent
# Millions of draws would show any fixed-length warm-up's last trace. In standard deviations.
NEGLIGIBLE_ERROR = 0.02
GROSS_ERROR = 0.5  # wrong whatever the standard errors, which a few wild chains would inflate
# Beyond this, only evenly spaced blocks of chains are read, to keep checking cheaper than running.
MOST_DRAWS_READ = 2**20
BLOCKS_READ, FEWEST_IN_BLOCK = 16, 4
LOG_CHARACTERS = 4000

# Loads the compiler, and the libraries for matrix products and factors.
FIRST_USE = "import jax.numpy as jnp; x = jnp.eye(64); print(jnp.linalg.cholesky(x @ x[None]))"

ANSWER_GROUPS = ("mean", "standard_error", "best", "evaluation", "evolution")
LOG_DENSITIES = "sample_stats/lp"

T = TypeVar("T")


class BenchError(Exception):
    """A run failed, or gave a wrong answer."""


class WrongAnswerError(BenchError):
    def __init__(self, run: "Run", finding: str) -> None:
        super().__init__(f"wrong answer from {run.software}: {finding}\n{run.log}".rstrip())


class SkippedError(Exception):
    """A benchmark cannot run here."""


class NoFigureError(BenchError):
    """A run was skipped or ran out of time. The message is short enough for the table."""


@dataclass
class Cost:
    """Of a whole process."""

    seconds: float
    cpu_seconds: float
    peak_bytes: int  # of host memory
    log: str = field(default="", kw_only=True)  # the end of its standard error


@dataclass
class Run(Cost):
    file_bytes: int
    attributes: dict[str, Any]
    chains: int  # in the file, of which `draws` may hold only some
    draws: dict[str, Array]  # (chain, draw, ...)
    datasets: dict[str, Array]  # of the ANSWER_GROUPS, and the draws' log densities, by path

    @property
    def device(self) -> str:
        return str(self.attributes["device"])

    @property
    def short_device(self) -> str:
        name = self.device
        gpu = re.search(r"NVIDIA ([A-Z]+\d+)\b", name)
        return gpu[1] if gpu else "PoCL" if name.startswith(("pthread-", "cpu-")) else name

    @property
    def software(self) -> str:
        return str(self.attributes.get("software", "simrun"))

    def rate(self, count: str) -> float:
        """Of the attribute `count`, per second of sampling."""
        return float(self.attributes[count] / self.attributes["seconds_sampling"])

    @property
    def gradient_rate(self) -> float:
        return self.rate("sampling_gradients")


@dataclass(eq=False)
class Bench:
    binary: Path
    scratch: Path
    cpu: bool
    repeats: int
    settings: list[str]
    peer_seconds: float = 0  # allowed for each process of a peer, or 0 for no limit
    skipped: list[str] = field(default_factory=list)  # peers' modules, or "all"
    is_verbose: bool = False
    patience: float = 30  # seconds, after which no repeat starts
    scale: float = 1  # of the large posteriors' data
    device: str = ""  # of simrun's last run
    loaded: set[str] = field(default_factory=set)  # peers' modules
    page: list[str] = field(default_factory=list)  # lines of Markdown, with the rows so far

    def arguments(self, name: str) -> str:
        """Those that repeat a benchmark, and so identify its rows."""
        options = ["--cpu"] * self.cpu + [f"--set {setting}" for setting in self.settings]
        options += [f"--scale {self.scale:g}"] * (
            self.scale != 1 and name.startswith(("large_", "many_"))
        )
        return " ".join([*options, name])

    def simrun(
        self,
        config: str | Path,
        settings: Sequence[str],
        cache: str = "cache",
        launcher: Sequence[str] = (),
    ) -> Run:
        """The drivers keep their builds in the folder `cache`, so a new name is a cold start.

        A `launcher` stands in place of the program, as `mpirun -n 2 simrun-mpi` does.
        """
        result, folder = self.scratch / "simrun.h5", self.scratch / cache
        folder.mkdir(exist_ok=True)
        command = [*(launcher or [str(self.binary)]), str(ROOT / "configs" / config)]
        command += [*settings, *self.settings, "-o", str(result), "--overwrite", "-q"]
        cost = metered(command, {"CUDA_CACHE_PATH": str(folder), "POCL_CACHE_DIR": str(folder)})
        run = take_run(result, cost)
        self.device = run.device
        return run

    def peer(
        self, module: str, arguments: Sequence[object], whole_process: bool = False
    ) -> list[Run]:
        """A peer writes a file for each run that it times, laid out like simrun's.

        If its `whole_process` is to be timed, its libraries are first read into the disk's cache.
        """
        if module in self.skipped or "all" in self.skipped:
            raise NoFigureError("not run")
        for stale in self.scratch.glob("peer-*.h5"):
            stale.unlink()
        command = [sys.executable, "-m", f"peers.{module}", str(self.scratch), *map(str, arguments)]
        platform = "cpu" if self.cpu else "cuda"  # naming it makes a missing GPU an error
        modules = os.pathsep.join([str(ROOT / "bench"), *sys.path])
        # The host's matrices are small, and BLAS's idle threads would spin beside the compiler's.
        environment = {
            "JAX_PLATFORMS": platform,
            "PYTHONPATH": modules,
            "OPENBLAS_NUM_THREADS": "1",
        }
        if whole_process and module not in self.loaded:
            metered([sys.executable, "-c", f"import peers.{module}; {FIRST_USE}"], environment)
            self.loaded.add(module)
        cost = metered(command, environment, self.peer_seconds)
        if self.is_verbose:
            print(f"{module} exited at {cost.seconds:.1f} s:\n{cost.log}", file=sys.stderr)
        runs = [take_run(path, cost) for path in sorted(self.scratch.glob("peer-*.h5"))]
        if not self.cpu and runs[0].device != "host" and runs[0].device not in self.device:
            raise BenchError(
                f"simrun ran on {self.device} and its peer on {runs[0].device}; "
                "choose simrun's with --set device.platform=NAME"
            )
        return runs

    def peer_variants(
        self, name: str, module: str, arguments: Sequence[object], figure: Callable[[Run], float]
    ) -> list[Peer]:
        """Run a peer that times several variants of itself. `figure` checks the answer too."""
        try:
            runs = self.peer(module, arguments)
        except NoFigureError as reason:
            return [Peer(name, str(reason))]
        figures: dict[str, list[float]] = {}
        for run in runs:
            figures.setdefault(run.attributes["variant"], []).append(figure(run))
        return [Peer(f"{name}, {variant}", Figure(values)) for variant, values in figures.items()]

    def repeat(self, measure: Callable[[int], T], at_least: int = 1) -> list[T]:
        """Call `measure` with the seeds 1, 2 and so on."""
        deadline = time.monotonic() + self.patience
        results = [measure(1)]
        while len(results) < at_least or (
            len(results) < self.repeats and time.monotonic() < deadline
        ):
            results.append(measure(len(results) + 1))
        return results

    def gpu_target(self, bound: float) -> AtLeast | None:
        return None if self.cpu else AtLeast(bound)


def metered(
    command: Sequence[str], environment: Mapping[str, str] | None = None, seconds_allowed: float = 0
) -> Cost:
    meter = [sys.executable, "-IS", str(ROOT / "bench" / "meter.py"), str(seconds_allowed)]
    variables = {**os.environ, **(environment or {})}
    process = subprocess.run([*meter, *command], env=variables, capture_output=True, text=True)
    log = process.stderr[-LOG_CHARACTERS:].rstrip()
    if process.returncode:
        raise BenchError(f"{' '.join(command)}\n{log}")
    costs = json.loads(process.stdout)
    if costs is None:
        reason = f"stopped unfinished at {seconds_allowed:g} s"
        print(f"{' '.join(command)} was {reason}:\n{log}", file=sys.stderr)
        raise NoFigureError(reason)
    return Cost(*costs, log=log)


def some_chains(data: h5py.Dataset) -> Array:
    chains, length = data.shape[:2]
    block = max(FEWEST_IN_BLOCK, MOST_DRAWS_READ // (length * BLOCKS_READ))
    if block * BLOCKS_READ >= chains:
        return np.asarray(data)
    firsts = np.linspace(0, chains - block, BLOCKS_READ, dtype=int)
    return np.concatenate([data[first : first + block] for first in firsts])


def take_run(path: Path, cost: Cost) -> Run:
    with h5py.File(path, rdcc_nbytes=0) as file:  # a cache would read every chunk whole
        attributes = {name: np.asarray(value).flat[0] for name, value in file.attrs.items()}
        fields = {name: data for name, data in file.get("posterior", {}).items() if data.ndim > 1}
        chains = max(map(len, fields.values()), default=0)
        draws = {name: some_chains(data) for name, data in fields.items()}
        groups = [file[name] for name in ANSWER_GROUPS if name in file]
        datasets = {data.name[1:]: data[...] for group in groups for data in group.values()}
        if (densities := file.get(LOG_DENSITIES)) is not None:
            datasets[LOG_DENSITIES] = some_chains(densities)
    file_bytes = path.stat().st_size
    path.unlink()
    costs = cost.seconds, cost.cpu_seconds, cost.peak_bytes
    return Run(*costs, file_bytes, attributes, chains, draws, datasets, log=cost.log)


def checked(run: Run, answers: Mapping[str, Answer]) -> Run:
    share, where = max(
        worst_error(run.draws, answers, NEGLIGIBLE_ERROR),
        worst_gap(run.draws, answers, GROSS_ERROR, GROSS_ERROR),
    )
    if share > 1:
        raise WrongAnswerError(run, where)
    return run
