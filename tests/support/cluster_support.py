"""Small runs of every kind, sampler and optimizer, and ways to interrupt them.

Under `make check-long` the tests try every moment that they otherwise sample.
"""

import ctypes
import ctypes.util
import hashlib
import os
import random
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import BINARY, LONG, ROOT, Run

STOPPED = 75

# No count of worlds divides by 2 or 3. Launches are short, and draws take two batches.
DRAWS = "mcmc.warmup=90 mcmc.draws=515 mcmc.thin=2 run.launch_length=75"
SCHOOLS = f"configs/model.ini mcmc.chains=71 {DRAWS}"
CARTPOLE = "configs/cartpole.ini world.steps=520 world.record=2 run.launch_length=110"
EVOLUTION = f"{CARTPOLE} evolve.population=13 world.trials=5 evolve.generations=7"
ELITES = (
    "tests/models/landscapes.ini data.noise=0.05 world.steps=4 world.trials=5 world.record=2 "
    "run.launch_length=3 evolve.population=13 evolve.generations=7"
)
CASES = {
    "chees": f"configs/model.ini mcmc.chains=263 {DRAWS} mcmc.sampler=chees",
    **{name: f"{SCHOOLS} mcmc.sampler={name}" for name in ("nuts", "metropolis", "ensemble")},
    "auto": f"{SCHOOLS} mcmc.sampler=nuts mcmc.draws=auto mcmc.target_ess=2000",
    "smc": f"{SCHOOLS} mcmc.sampler=smc",
    "packs": f"{SCHOOLS} mcmc.layout=pack",
    "restarts": f"tests/models/two_wells.ini mcmc.chains=71 {DRAWS}",
    "modes": "tests/models/two_modes.ini mcmc.chains=71 mcmc.target_ess=3000 run.launch_length=75",
    "low_rank": f"tests/models/ridges.ini mcmc.chains=37 {DRAWS}",
    "replicas": f"tests/models/magnet.ini mcmc.chains=29 {DRAWS}",
    "lanes": f"configs/ising.ini mcmc.chains=5 {DRAWS}",
    "annealing": "configs/salesman.ini mcmc.chains=7 mcmc.thin=3 mcmc.draws=3000 anneal.sweeps=300 "
    "anneal.patience=200 run.launch_length=40",
    "trial": "tests/models/dice.ini run.launch_length=700",
    "sobol": "tests/models/calls.ini sizes.CONTROLS=1 trial.sequence=sobol trial.trials=50003 "
    "trial.derivatives=spot,sigma trial.covariance=yes run.launch_length=190",
    "evaluation": f"{CARTPOLE} evolve.optimizer=none world.population=101 world.trials=97 "
    "run.launch_length=20",
    **{name: f"{EVOLUTION} evolve.optimizer={name}" for name in ("ga", "pso", "es", "cmaes")},
    "ars": "configs/hopper.ini world.steps=60 world.record=2 run.launch_length=25 "
    "evolve.population=13 world.trials=5 evolve.generations=7",
    "map_elites": f"{ELITES} evolve.optimizer=map_elites evolve.descriptors=place evolve.cells=23",
    "nsga2": f"{ELITES} evolve.optimizer=nsga2 evolve.objectives=place",
    "breeding": f"{ELITES} evolve.optimizer=map_elites evolve.descriptors=place evolve.cells=23 "
    "evolve.breeding=device",
    # Its trials rise, some fail for every genome, and its final has several rounds.
    "wager": "tests/models/wager.ini data.gain=1 data.loss=20 data.chance=0.1 data.storm=0.01 "
    "data.reckless=0.97 evolve.population=13 evolve.generations=7",
}
KINDS = ["chees", "annealing", "trial", "ga"]

# The shorter run of each case. `es` and `ars` cool towards the run's end, so they are left out.
SHORTER = {
    **dict.fromkeys(("chees", "nuts", "metropolis", "ensemble", "smc", "lanes"), "mcmc.draws=123"),
    "annealing": "mcmc.draws=120",
    "trial": "trial.trials=40002",
    **dict.fromkeys(
        ("ga", "pso", "cmaes", "map_elites", "nsga2", "breeding", "wager"), "evolve.generations=3"
    ),
}

# The attributes that may tell of interruptions, ranks and places.
HISTORY = ("seconds_", "checkpoints", "resumes", "ranks", "configuration")


def contents(run):
    attributes = {k: repr(v) for k, v in run.attrs.items() if not k.startswith(HISTORY)}
    return {**attributes, **{f"/{name}": data for name, data in run.datasets().items()}}


def assert_same(run, other):
    ours, theirs = contents(run), contents(other)
    assert [name for name in {*ours, *theirs} if ours.get(name) != theirs.get(name)] == []


def sample(choices, count, seed):
    choices = list(choices)
    return choices if LONG else random.Random(seed).sample(choices, min(count, len(choices)))


@cache
def fault_library():
    if not shutil.which("cc"):
        pytest.skip("no C compiler to make the library that injects faults")
    folder = tempfile.TemporaryDirectory()
    source, library = ROOT / "tests/faults/faults.c", Path(folder.name) / "faults.so"
    command = ["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", library, source, "-ldl"]
    subprocess.run(command, check=True)
    return library, folder


def with_faults(**settings):
    """An environment for tests/faults/faults.c, which explains the settings."""
    faults = {f"FAULT_{name.upper()}": str(value) for name, value in settings.items()}
    libraries = [*os.environ.get("LD_PRELOAD", "").split(), str(fault_library()[0])]
    return {**os.environ, "LD_PRELOAD": " ".join(libraries), **faults}


class Job:
    """One case, aimed at one file again and again."""

    def __init__(self, simrun, case, *settings):
        config, *usual = CASES[case].split()
        self.simrun = simrun
        self.config = ROOT / config
        self.settings = dict(each.split("=", 1) for each in (*usual, *settings))
        self.path = simrun.folder / "out.h5"
        self.part = simrun.folder / "out.h5.part"

    def arguments(self, *settings):
        flags = [each for each in settings if each.startswith("-")]
        changes = dict(each.split("=", 1) for each in settings if each not in flags)
        pairs = [f"{key}={value}" for key, value in {**self.settings, **changes}.items()]
        return [str(self.config), *pairs, *flags, "-o", str(self.path)]

    def run(self, *settings, status=0, environment=(), **faults):
        env = {**with_faults(**faults), **dict(environment)}
        run = self.simrun(*self.arguments(*settings), status=status, env=env)
        return Run(run.status, run.stdout, run.stderr, self.path)

    def start(self, *settings, environment=(), **faults):
        return subprocess.Popen(
            [BINARY, *self.arguments(*settings)],
            cwd=self.simrun.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            env={**with_faults(**faults), **dict(environment)},
        )

    def set_aside(self, run):
        run.path = self.path.replace(self.simrun.folder / "reference.h5")
        return run

    def reference(self):
        return self.set_aside(self.run())

    def trace(self):
        """A run with a checkpoint at every pause, and its calls that change files."""
        log = self.simrun.folder / "calls.log"
        run = self.set_aside(self.run("run.checkpoint_every=0", log=log))
        return run, log.read_text().splitlines()

    def strike(self, at, number=0, status=None):
        return self.run("run.checkpoint_every=0", status=status, at=at, signal=int(number))


def checkpoint_ends(calls):
    """The numbers of the calls that complete a checkpoint."""
    return 1 + np.flatnonzero([call.startswith("rename checkpoint") for call in calls])


def stop_part_way(job, share=0.9):
    """Leaves a stopped run with two checkpoints. Returns the uninterrupted run."""
    reference, calls = job.trace()
    ends = checkpoint_ends(calls)
    job.strike(ends[int(share * len(ends))], signal.SIGTERM, status=STOPPED)
    return reference


def fingerprint(folder):
    return {path.name: hashlib.sha256(path.read_bytes()).digest() for path in folder.iterdir()}


def checkpoints(job):
    """The paths of a stopped job's checkpoints, the newest last."""
    return sorted(
        job.part.glob("checkpoint.*"),
        key=lambda path: int.from_bytes(path.read_bytes()[-16:-8], "little"),
    )


def committed(job):
    with h5py.File(checkpoints(job)[-1]) as file:
        return int(file.attrs["committed"])


def xxh3(data):
    function = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_64bits
    function.restype = ctypes.c_uint64
    return function(data, ctypes.c_size_t(len(data))).to_bytes(8, "little")


@contextmanager
def edited_checkpoint(path):
    """Opens it for changes, and seals it again by the format in docs/guide/cluster.md."""
    old = path.read_bytes()
    assert xxh3(old[:-8]) == old[-8:]
    path.write_bytes(old[:-16])
    with h5py.File(path, "r+") as file:
        yield file
    data = path.read_bytes() + old[-16:-8]
    path.write_bytes(data + xxh3(data))
