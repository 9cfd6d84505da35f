"""Whatever stops a run, the same command ends with the same bits."""

import random
import signal
import time

import pytest
from cluster_support import (
    CASES,
    KINDS,
    STOPPED,
    Job,
    assert_same,
    checkpoint_ends,
    sample,
)
from conftest import LONG, Run


def test_the_cases_reach_the_hard_paths(simrun):
    assert Job(simrun, "restarts").reference().attrs["restarted_chains"] > 0
    assert Job(simrun, "annealing").reference().attrs["stopped_early"] == 1
    assert 50000 < Job(simrun, "trial").reference().attrs["trials"] < 150001


@pytest.mark.parametrize("case", CASES)
def test_a_run_resumes_from_early_and_late_checkpoints(simrun, case):
    job = Job(simrun, case)
    reference, calls = job.trace()
    ends = checkpoint_ends(calls)
    assert len(ends) == reference.attrs["checkpoints"] > 5
    rng = random.Random(case)
    for part in (ends[: len(ends) // 2], ends[-8:]):
        job.strike(rng.choice(part) + 1, signal.SIGKILL, status=-signal.SIGKILL)
        resumed = job.run()
        assert_same(resumed, reference)
        assert resumed.attrs["resumes"] == 1
        assert not job.part.exists()
        job.path.unlink()


@pytest.mark.parametrize("case", CASES if LONG else [*KINDS, "evaluation"])
def test_checkpoints_now_and_then_leave_no_trace(simrun, case):
    """Unlike one at every pause, each of these finds earlier work that is not yet written."""
    many_pauses_in_a_generation = ["world.steps=60", "run.launch_length=4"] if case == "ga" else []
    job = Job(simrun, case, *many_pauses_in_a_generation)
    reference = job.set_aside(job.run("run.checkpoint_every=none", ticks=1))
    seconds = reference.attrs["seconds_total"] - reference.attrs["seconds_build"]
    for parts in range(8, 40) if LONG else [9]:
        interval = seconds / parts
        run = job.run(f"run.checkpoint_every={interval}", "--overwrite", ticks=1)
        assert run.attrs["checkpoints"] > 1
        assert_same(run, reference)
        assert "unfinished" not in run.stderr


@pytest.mark.parametrize("case", CASES if LONG else ["annealing", "trial"])
def test_a_run_with_no_time_still_advances_from_pause_to_pause(simrun, case):
    job = Job(simrun, case)
    reference, stops = job.reference(), 0
    assert reference.attrs["checkpoints"] == 0
    while (run := job.run("run.time_limit=0s", status=None)).status == STOPPED:
        stops += 1
        assert "stopped by the time limit" in run.stderr
        assert stops < 500
    assert run.status == 0, run.stderr
    assert run.attrs["resumes"] == stops > 5
    assert_same(run, reference)


@pytest.mark.parametrize("case", KINDS)
def test_a_kill_before_any_write_of_a_checkpoint_or_of_the_finish(simrun, case):
    job = Job(simrun, case)
    reference, calls = job.trace()
    ends = checkpoint_ends(calls)
    cycle = range(ends[-4] + 1, ends[-3] + 1)
    finish = range(ends[-1] + 1, calls.index("rename result.h5") + 2)
    for at in sample(cycle, 2, case) + sample(finish, 3, case):
        job.strike(at, signal.SIGKILL, status=-signal.SIGKILL)
        assert not job.path.exists()
        resumed = job.run()
        assert "Resuming" in resumed.stderr
        assert_same(resumed, reference)
        job.path.unlink()


@pytest.mark.parametrize("case", KINDS)
def test_kills_at_random_moments(simrun, case):
    job = Job(simrun, case)
    started = time.monotonic()
    reference, _ = job.trace()
    span = min(reference.attrs["seconds_checkpoints"] * 2, time.monotonic() - started)
    rng, kills = random.Random(case), 0
    while kills < (50 if LONG else 3):
        with job.start("run.checkpoint_every=0") as process:
            # The line after the device's comes when the result is opened.
            for _ in range(rng.choice((1, 2, 2, 2))):
                process.stderr.readline()
            time.sleep(rng.uniform(0, span / 3))
            process.kill()
        kills += process.returncode == -signal.SIGKILL
        if job.path.exists():
            assert_same(Run(0, "", "", job.path), reference)
            job.path.unlink()
    assert_same(job.run(), reference)
