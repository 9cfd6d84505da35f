"""What earlier releases stored still opens: tests/formats/checkpoint_N.tar.xz.

Each archive has a folder for each case, with its model, a stopped run and a finished result.
`PYTHONPATH=tests:tests/support python3 tests/storage/test_formats.py N` makes the archive of a new
format. Never make an old one again.
"""

import json
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
from cluster_support import STOPPED, Job, checkpoint_ends, committed
from conftest import ROOT, Run, Simrun

FORMATS = ROOT / "tests/formats"
SHORT = "mcmc.chains=17 mcmc.warmup=100 mcmc.draws=40 run.launch_length=10"

# The case, settings, the checkpoint to stop at, and the dataset that grows.
STORED = {
    "warm_up": ("chees", SHORT, 7, "posterior/mu"),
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


ARCHIVES = sorted(path.name for path in FORMATS.glob("checkpoint_*"))


def unpack(simrun, archive, name):
    """Returns the arguments of the stopped run."""
    subprocess.run(["tar", "-xf", FORMATS / archive, "-C", simrun.folder, name], check=True)
    simrun.folder /= name
    return json.loads((simrun.folder / "arguments.json").read_text())


@pytest.mark.parametrize("archive", ARCHIVES)
def test_a_changed_model_takes_the_genomes_of_a_stopped_run(simrun, archive):
    arguments = unpack(simrun, archive, "world")
    [model] = simrun.folder.glob("*.cl")
    model.write_text(model.read_text() + "real unused_so_far(void) { return 1; }\n")
    simrun(*arguments, "-o", "out.h5", status=2)
    simrun(*arguments, "world.genomes=out.h5.part", "-o", "on.h5")

    # The first genome won a generation, so it has the best score on that generation's trials.
    done = committed(SimpleNamespace(part=simrun.folder / "out.h5.part"))
    reference = Run(0, "", "", simrun.folder / "reference.h5")
    again = "evolve.optimizer=none", "world.genomes=out.h5.part"

    def won(generation):
        trials = f"world.trials={reference.attrs['trials']}", f"world.trial_set={generation + 2}"
        simrun(*arguments, *again, *trials, "-o", "again.h5", "--overwrite")
        fitness = Run(0, "", "", simrun.folder / "again.h5")["evaluation/fitness"][0].mean()
        return fitness == pytest.approx(reference["evolution/fitness"][generation].max())

    assert any(map(won, reversed(range(done))))

    wider = simrun(*arguments, *again, "device.precision=double", "-o", "wide.h5", status=2)
    assert "keep that run's Genome, [sizes] and [device] precision" in wider.stderr


@pytest.mark.parametrize("name", STORED)
@pytest.mark.parametrize("archive", ARCHIVES)
def test_stored_work_opens_and_resumes(simrun, archive, name):
    arguments = unpack(simrun, archive, name)
    simrun("summary", "reference.h5")
    simrun("report", "reference.h5")
    simrun("summary", "out.h5.part", status=2 if name == "warm_up" else 0)

    count = committed(SimpleNamespace(part=simrun.folder / "out.h5.part"))
    log = simrun(*arguments, "-o", "out.h5").stderr
    stored, resumed = (
        Run(0, "", "", simrun.folder / f"{stem}.h5") for stem in ("reference", "out")
    )
    assert resumed.attrs["resumes"] == 1
    if archive == ARCHIVES[0]:
        assert "differ from an unbroken run's" in log
        legs = [line.split("\t")[:2] for line in resumed.attrs["legs"].splitlines()]
        assert legs == [["0", "0.1.0"], [str(count), resumed.attrs["simrun_version"]]]

    # Another processor or release may round otherwise, so only the stored part must be equal.
    dataset = STORED[name][3]
    ours, theirs = resumed[dataset], stored[dataset]
    kept = np.s_[:, :count] if dataset.startswith("posterior") else np.s_[:count]
    np.testing.assert_array_equal(ours[kept], theirs[kept])
    assert np.isfinite(ours).all()
    assert count > 0 or name == "warm_up"
    if name in ("warm_up", "posterior"):
        assert ours.mean() == pytest.approx(4.4, abs=5 * 3.3 / 17**0.5)
    if name == "trial":
        assert resumed["mean/die"] == stored["mean/die"]
    if name == "world":
        assert resumed.attrs["sampling_trials"] == stored.attrs["sampling_trials"]
        assert (resumed["evolution/trials"] == stored.attrs["trials"]).all()
        best = resumed["generation_best/fitness"]
        assert np.isnan(best[:count]).all() and np.array_equal(
            best[count:], ours[count:].max(axis=1)
        )


@pytest.mark.parametrize("archive", ARCHIVES)
def test_stored_results_merge_with_new_ones_and_finished_tasks_stand(simrun, archive):
    arguments = unpack(simrun, archive, "posterior")
    simrun(*arguments, "run.seed=2", "-o", "new.h5")
    simrun("merge", "-o", "both.h5", "reference.h5", "new.h5")
    assert Run(0, "", "", simrun.folder / "both.h5")["posterior/mu"].shape == (34, 40)

    with h5py.File(simrun.folder / "reference.h5", "r+") as file:
        file.attrs["request"] += "sweep.run.seed\t1\n"
    (simrun.folder / "reference.h5").rename(simrun.folder / "old.task0.h5")
    log = simrun(*arguments, "sweep.run.seed=1..2", "-o", "old.h5").stderr
    assert "Tasks: 1 run, 1 finished earlier" in log


@pytest.mark.parametrize(
    ("name", "longer"),
    [
        ("posterior", "mcmc.draws=50"),
        ("trial", "trial.trials=2e5"),
        ("world", "evolve.generations=9"),
    ],
)
@pytest.mark.parametrize("archive", ARCHIVES[1:])
def test_a_longer_run_goes_on_from_a_stored_result(simrun, archive, name, longer):
    arguments = unpack(simrun, archive, name)
    simrun(*arguments, longer, "-o", "reference.h5")
    ours, theirs = (Run(0, "", "", simrun.folder / f"reference{n}.h5") for n in ("", ".1"))
    assert ours.attrs["resumes"] == 1
    stored = theirs[STORED[name][3]]
    np.testing.assert_array_equal(ours[STORED[name][3]][tuple(map(slice, stored.shape))], stored)


def test_a_single_run_of_an_earlier_release_is_made_again(simrun):
    arguments = unpack(simrun, ARCHIVES[0], "posterior")
    assert "is now reference.1.h5" in simrun(*arguments, "-o", "reference.h5").stderr


@pytest.mark.parametrize("name", ["posterior", "chain", "world"])
def test_draws_that_never_reached_a_file_of_format_1_are_made_again(simrun, name):
    arguments = unpack(simrun, ARCHIVES[0], name)
    dataset = STORED[name][3]
    with h5py.File(simrun.folder / "out.h5.part/result.h5", "r+") as file:
        for group in {dataset.split("/")[0], "sample_stats"} & set(file):
            for each in file[group].values():
                if not h5py.h5ds.is_scale(each.id):
                    each[np.s_[1:] if name == "world" else np.s_[:, 1:]] = 0
    assert "damaged" in simrun("summary", "out.h5.part", status=2).stderr
    assert "made again" in simrun(*arguments, "-o", "out.h5").stderr
    assert Run(0, "", "", simrun.folder / "out.h5")[dataset].all()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, (case, settings, checkpoint, _) in STORED.items():
            (Path(scratch) / name).mkdir()
            store(Path(scratch) / name, case, settings, checkpoint)
        archive = FORMATS / f"checkpoint_{sys.argv[1]}.tar.xz"
        subprocess.run(["tar", "-cJf", archive, "-C", scratch, *STORED], check=True)
