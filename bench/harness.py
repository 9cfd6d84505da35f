"""Runs simrun and its peers, each in a process of its own, and prints their figures."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

import h5py
import numpy as np
from answers import Answer, Array, worst_error

ROOT = Path(__file__).resolve().parent.parent
PATIENCE_SECONDS = 30  # no repeat starts after this long
# Millions of draws would show any fixed-length warm-up's last trace. In standard deviations.
NEGLIGIBLE_ERROR = 0.02

ANSWER_GROUPS = ("mean", "standard_error", "best", "evaluation", "evolution")

T = TypeVar("T")


class BenchError(Exception):
    """A run failed, or gave a wrong answer."""


@dataclass
class Run:
    seconds: float  # of the whole process
    attributes: dict[str, Any]
    draws: dict[str, Array]  # (chain, draw, ...)
    datasets: dict[str, Array]  # of the ANSWER_GROUPS, by path

    @property
    def device(self) -> str:
        return str(self.attributes["device"])

    @property
    def gradient_rate(self) -> float:
        return float(self.attributes["sampling_gradients"] / self.attributes["seconds_sampling"])


@dataclass
class Bench:
    binary: Path
    scratch: Path
    cpu: bool
    repeats: int
    settings: list[str]

    def simrun(self, config: str, settings: Sequence[str], cache: str = "cache") -> Run:
        """The drivers keep their builds in the folder `cache`, so a new name is a cold start."""
        result, folder = self.scratch / "simrun.h5", self.scratch / cache
        folder.mkdir(exist_ok=True)
        command = [str(self.binary), str(ROOT / "configs" / config), *settings, *self.settings]
        command += ["-o", str(result), "--overwrite", "-q"]
        seconds = timed(command, {"CUDA_CACHE_PATH": str(folder), "POCL_CACHE_DIR": str(folder)})
        return take_run(result, seconds)

    def peer(self, module: str, arguments: Sequence[object]) -> list[Run]:
        """A peer writes a file for each run that it times, laid out like simrun's."""
        command = [sys.executable, "-m", f"peers.{module}", str(self.scratch), *map(str, arguments)]
        platform = "cpu" if self.cpu else "cuda"  # naming it makes a missing GPU an error
        modules = os.pathsep.join([str(ROOT / "bench"), *sys.path])
        seconds = timed(command, {"JAX_PLATFORMS": platform, "PYTHONPATH": modules})
        return [take_run(path, seconds) for path in sorted(self.scratch.glob("peer-*.h5"))]

    def repeat(self, measure: Callable[[int], T]) -> list[T]:
        """Call `measure` with the seeds 1, 2 and so on."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        results = [measure(1)]
        while len(results) < self.repeats and time.monotonic() < deadline:
            results.append(measure(len(results) + 1))
        return results

    def show_devices(self, ours: Run, peers: Run) -> None:
        print(f"simrun on {ours.device}; {peers.attributes['software']} on {peers.device}")
        if not self.cpu and peers.device not in ours.device:
            raise BenchError("the devices differ; choose simrun's with --set device.platform=NAME")

    def gpu_target(self, ratio: float) -> float | None:
        return None if self.cpu else ratio


def timed(command: list[str], environment: dict[str, str]) -> float:
    start = time.perf_counter()
    process = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if process.returncode:
        raise BenchError(f"{' '.join(command)}\n{process.stderr[-2000:]}")
    return seconds


def take_run(path: Path, seconds: float) -> Run:
    with h5py.File(path) as file:
        attributes = {name: np.asarray(value).flat[0] for name, value in file.attrs.items()}
        posterior = file.get("posterior", {})
        draws = {name: field[...] for name, field in posterior.items() if field.ndim > 1}
        groups = [file[name] for name in ANSWER_GROUPS if name in file]
        datasets = {field.name[1:]: field[...] for group in groups for field in group.values()}
    path.unlink()
    return Run(seconds, attributes, draws, datasets)


def checked(run: Run, answers: Mapping[str, Answer]) -> Run:
    share, where = worst_error(run.draws, answers, NEGLIGIBLE_ERROR)
    if share > 1:
        raise BenchError(f"wrong answer from {run.attributes.get('software', 'simrun')}: {where}")
    return run


def show(label: str, values: Sequence[float], unit: str) -> float:
    """Print and return the median."""
    middle = median(values)
    spread = f"{len(values)} runs, {min(values):.3g} to {max(values):.3g}"
    print(f"  {label:<44}{middle:>10.3g} {unit:<12} {spread if len(values) > 1 else '1 run'}")
    return middle


def show_ratio(label: str, ratio: float, target: float | None = None) -> None:
    verdict = "" if target is None else f"target {target:g}: {outcome(ratio >= target)}"
    print(f"  {label:<44}{ratio:>10.3g} {'times':<12} {verdict}".rstrip())


def outcome(met: bool) -> str:
    return "met" if met else "MISSED"
