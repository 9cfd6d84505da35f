"""What earlier releases stored still opens: tests/formats/checkpoint_N.tar.xz.

Each archive has a folder for each case, with its model, a stopped run and a finished result.
`python3 tests/test_formats.py N` makes the archive of a new format. Never make an old one again.
"""

import ctypes
import ctypes.util
import json
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from cluster_support import STOPPED, Job, checkpoint_ends
from conftest import ROOT, Run, Simrun

FORMATS = ROOT / "tests/formats"
SHORT = "mcmc.chains=17 mcmc.warmup=100 mcmc.draws=40 run.launch_length=10"

# The case, settings, the checkpoint to stop at, and the dataset that grows.
STORED = {
    "warm_up": ("chees", SHORT, 50, "posterior/mu"),
    "posterior": ("chees", SHORT, -3, "posterior/mu"),
    "chain": ("annealing", "mcmc.chains=2 mcmc.draws=300", 3, "posterior/length"),
    "trial": ("trial", "trial.save=50 run.launch_length=100000", 2, "samples/die"),
    "world": ("cmaes", "world.steps=50 run.launch_length=20", 12, "evolution/fitness"),
}


def store(folder, case, settings, checkpoint):
    job = Job(Simrun(folder), case, *settings.split())
    text = job.config.read_text()
    for line in text.splitlines():
        if line.startswith(("file", "data")) and not line.endswith(".h5"):
            source = job.config.parent / line.split("= ")[1]
            shutil.copy(source, folder)
            text = text.replace(line, f"{line[:4]} = {source.name}")
    job.config = job.simrun.write("run.ini", text).relative_to(folder)
    job.simrun.write("arguments.json", json.dumps(job.arguments()[:-2]))
    _, calls = job.trace()
    job.strike(checkpoint_ends(calls)[checkpoint], signal.SIGTERM, status=STOPPED)
    (folder / "calls.log").unlink()


def xxh3(data):
    function = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_64bits
    function.restype = ctypes.c_uint64
    return function(data, ctypes.c_size_t(len(data))).to_bytes(8, "little")


def move_to_device(checkpoint, attrs):
    """Makes the checkpoint name this machine's device, by the format in docs/cluster.md."""
    data = checkpoint.read_bytes()
    assert xxh3(data[:-8]) == data[-8:]
    with h5py.File(checkpoint, "r+") as file:
        identity = file["state/identity"][()].tobytes().decode().partition("\ndevice\t")[0]
        identity += f"\ndevice\t{attrs['device']}\ndriver\t{attrs['driver']}\n"
        del file["state/identity"]
        file["state/identity"] = np.frombuffer(identity.encode(), np.uint8)
        committed = int(file.attrs["committed"])
    data = checkpoint.read_bytes() + data[-16:-8]
    checkpoint.write_bytes(data + xxh3(data))
    return committed


@pytest.mark.parametrize("name", STORED)
@pytest.mark.parametrize("archive", sorted(path.name for path in FORMATS.glob("checkpoint_*")))
def test_stored_work_opens_and_resumes(simrun, archive, name):
    subprocess.run(["tar", "-xf", FORMATS / archive, "-C", simrun.folder, name], check=True)
    simrun.folder /= name
    arguments = json.loads((simrun.folder / "arguments.json").read_text())
    simrun("summary", "reference.h5")
    simrun("report", "reference.h5")
    simrun("summary", "out.h5.part", status=2 if name == "warm_up" else 0)

    simrun(*arguments, "-o", "fresh.h5")
    fresh, stored, resumed = (
        Run(0, "", "", simrun.folder / f"{stem}.h5") for stem in ("fresh", "reference", "out")
    )
    if "Portable" not in fresh.attrs["driver"]:
        pytest.skip("the stored runs were laid out for PoCL")
    checkpoints = (simrun.folder / "out.h5.part").glob("checkpoint.*")
    committed = max(move_to_device(path, fresh.attrs) for path in checkpoints)
    simrun(*arguments, "-o", "out.h5")
    assert resumed.attrs["resumes"] == 1

    # Another processor or release may round otherwise, so only the stored part must be equal.
    dataset = STORED[name][3]
    ours, theirs = resumed[dataset], stored[dataset]
    kept = np.s_[:, :committed] if dataset.startswith("posterior") else np.s_[:committed]
    np.testing.assert_array_equal(ours[kept], theirs[kept])
    assert np.isfinite(ours).all()
    assert committed > 0 or name == "warm_up"
    if name in ("warm_up", "posterior"):
        assert ours.mean() == pytest.approx(4.4, abs=5 * 3.3 / 17**0.5)
    if name == "trial":
        assert resumed["mean/die"] == stored["mean/die"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, (case, settings, checkpoint, _) in STORED.items():
            (Path(scratch) / name).mkdir()
            store(Path(scratch) / name, case, settings, checkpoint)
        archive = FORMATS / f"checkpoint_{sys.argv[1]}.tar.xz"
        subprocess.run(["tar", "-cJf", archive, "-C", scratch, *STORED], check=True)
