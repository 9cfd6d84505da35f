"""A finished run is not made again, and a longer one goes on from it."""

import signal

import numpy as np
import pytest
from cluster_support import (
    CASES,
    KINDS,
    SHORTER,
    STOPPED,
    Job,
    assert_same,
    checkpoint_ends,
    fingerprint,
    sample,
)
from conftest import Run


@pytest.mark.parametrize("case", SHORTER)
def test_a_longer_run_goes_on_from_a_finished_one_and_equals_one_long_run(simrun, case):
    job = Job(simrun, case)
    reference = job.reference()
    job.run(SHORTER[case])
    longer = job.run()
    assert f"Resuming from {job.path}\n" in longer.stderr
    assert "differ" not in longer.stderr
    assert longer.attrs["resumes"] == 1
    assert_same(longer, reference)
    assert not job.part.exists()


@pytest.mark.parametrize("share", [0.6, 1])
@pytest.mark.parametrize("case", KINDS)
def test_a_longer_run_goes_on_from_a_stopped_one(simrun, case, share):
    job = Job(simrun, case)
    reference = job.reference().path.rename(simrun.folder / "long.h5")
    short = Job(simrun, case, SHORTER[case])
    ends = checkpoint_ends(short.trace()[1])
    short.strike(ends[int(share * (len(ends) - 1))] + 1, signal.SIGKILL, status=-signal.SIGKILL)
    longer = job.run()
    assert longer.attrs["resumes"] == 1
    assert_same(longer, Run(0, "", "", reference))


@pytest.mark.parametrize("case", ["nuts", "ga"])
def test_a_kill_while_a_stopped_run_is_lengthened_loses_nothing(simrun, case):
    job, short = Job(simrun, case), Job(simrun, case, SHORTER[case])
    reference = job.reference()
    reference.path = reference.path.rename(simrun.folder / "long.h5")
    _, calls = short.trace()
    last = checkpoint_ends(calls)[-1]
    short.strike(last, signal.SIGKILL, status=-signal.SIGKILL)
    log = simrun.folder / "longer.log"
    job.run("run.checkpoint_every=0", log=log)
    calls = log.read_text().splitlines()
    replaced = calls.index("rename result.h5") + 1
    for at in [replaced, replaced + 1, *sample(range(1, checkpoint_ends(calls)[1]), 2, case)]:
        job.path.unlink()
        short.strike(last, signal.SIGKILL, status=-signal.SIGKILL)
        job.strike(at, signal.SIGKILL, status=-signal.SIGKILL)
        resumed = job.run()
        assert "Resuming" in resumed.stderr and "damaged" not in resumed.stderr
        assert_same(resumed, reference)


def test_going_on_may_itself_be_stopped_and_repeated(simrun):
    job = Job(simrun, "nuts")
    reference = job.reference()
    job.run("mcmc.draws=7")
    job.run("mcmc.draws=300")
    job.run("run.time_limit=0s", status=STOPPED)
    assert job.run().attrs["resumes"] == 3
    assert_same(job.run(), reference)


def test_finalists_from_many_generations_do_not_depend_on_the_length(simrun):
    job = Job(simrun, "ga", "world.steps=30", "world.record=0", "evolve.generations=150")
    reference = job.reference()
    job.run("evolve.generations=70")
    assert_same(job.run(), reference)


@pytest.mark.parametrize(
    ("case", "shorter", "dataset", "kept"),
    [
        ("es", "evolve.generations=3", "evolution/fitness", np.s_[:3]),
        ("annealing", "mcmc.draws=20", "posterior/length", np.s_[:, :20]),
    ],
)
def test_a_schedule_that_follows_the_length_keeps_the_shorter_run(
    simrun, case, shorter, dataset, kept
):
    job = Job(simrun, case, *(["anneal.sweeps=auto"] if case == "annealing" else []))
    before = job.run(shorter)[dataset]
    after = job.run()[dataset]
    assert after.size > before.size
    np.testing.assert_array_equal(after[kept], before)


@pytest.mark.parametrize("case", KINDS)
def test_the_same_command_prints_the_summary_and_does_no_work(simrun, case):
    job = Job(simrun, case)
    first = job.run()
    before = fingerprint(simrun.folder)
    again = job.run()
    assert again.stdout == first.stdout
    assert "finished already" in again.stderr and "Device" not in again.stderr
    assert fingerprint(simrun.folder) == before
    assert "Wrote" in job.run("--overwrite").stderr
    assert fingerprint(simrun.folder).keys() == before.keys()


def test_what_is_not_the_same_run_starts_again_and_keeps_the_earlier_result(simrun):
    job = Job(simrun, "nuts", "mcmc.draws=20")
    job.run()
    others = [["mcmc.draws=10"], ["run.seed=2"], ["run.seed=2", "--profile"], ["device.device=0"]]
    for number, settings in enumerate(others, 1):
        other = job.run(*settings)
        assert other.attrs["resumes"] == 0
        assert f"out.{number}.h5" in other.stderr
    assert job.run("mcmc.draws=30", "--overwrite").attrs["resumes"] == 0


def test_typing_a_default_counts_where_it_changes_the_run(simrun):
    smc = Job(simrun, "smc")
    del smc.settings["mcmc.draws"]
    assert smc.run()["posterior/mu"].shape[1] == 100
    assert smc.run("mcmc.draws=1000")["posterior/mu"].shape[1] == 1000

    chain = Job(simrun, "lanes", "anneal.patience=0", "mcmc.draws=5")
    assert chain.run().attrs["anneal_sweeps"] == 0
    assert chain.run("anneal.schedule=geometric").attrs["anneal_sweeps"] > 0


def test_a_result_without_its_state_is_made_again_from_the_start(simrun):
    job = Job(simrun, "nuts")
    reference = job.reference()
    job.run("mcmc.draws=9", "output.resumable=no")
    longer = job.run()
    assert "no state to go on from" in longer.stderr
    assert_same(longer, reference)


def test_the_tasks_of_a_sweep_go_on(simrun):
    settings = CASES["nuts"].split()[1:]
    arguments = [Job(simrun, "nuts").config, *settings, "sweep.run.seed=1..2", "-o", "out.h5"]
    simrun(*arguments, "mcmc.draws=10")
    assert simrun(*arguments, "mcmc.draws=20").stderr.count("Resuming from out.task") == 2
    results = sorted(simrun.folder.glob("out.task*.h5"))
    assert len(results) == 4
    assert "2 in all" in simrun("merge", "-o", "all.h5", *results).stderr
    assert Run(0, "", "", simrun.folder / "all.h5")["posterior/mu"].shape == (2 * 71, 20)


def test_a_run_that_kept_a_shorter_schedule_does_not_merge_with_one_long_run(simrun):
    job = Job(simrun, "lanes", "anneal.beta_end=2", "mcmc.draws=20")
    unbroken = job.run("run.seed=2").path.rename(simrun.folder / "unbroken.h5")
    job.run("mcmc.draws=10")
    refused = simrun("merge", "-o", "all.h5", unbroken, job.run().path, status=2)
    assert "anneal.sweeps: 130 and 110" in refused.stderr
