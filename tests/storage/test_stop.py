"""Signals, time limits, changes, damage, rivals and full disks."""

import os
import shutil
import signal
import subprocess
import time

import pytest
from cluster_support import (
    STOPPED,
    Job,
    assert_same,
    checkpoint_ends,
    fingerprint,
    sample,
    stop_part_way,
)
from conftest import BINARY, ROOT, Run

ENDLESS = ["mcmc.thin=1000000", "run.launch_length=auto"]


def await_line(process, words):
    assert any(words in line for line in process.stderr), f"no line has {words!r}"


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGUSR1"])
def test_a_signal_leaves_a_checkpoint_and_status_75(simrun, name):
    job = Job(simrun, "nuts", *ENDLESS)
    with job.start() as process:
        await_line(process, "Warm-up took")
        process.send_signal(getattr(signal, name))
        assert f"stopped by {name}" in process.stderr.read()
    assert process.returncode == STOPPED
    assert sorted(fingerprint(job.part)) == ["checkpoint.1.h5", "result.h5"]
    assert not job.path.exists()


def test_the_checkpoint_does_not_need_a_reader_of_the_log(simrun):
    job = Job(simrun, "nuts", *ENDLESS)
    with job.start() as process:
        await_line(process, "Warm-up took")
        process.stderr.close()
        process.send_signal(signal.SIGINT)
    assert process.returncode == STOPPED
    assert (job.part / "checkpoint.1.h5").exists()


def test_a_signal_during_the_first_build_is_not_lost(simrun):
    job = Job(simrun, "trial", "trial.quantiles=0.5", "trial.save=0")
    with job.start(environment={"POCL_CACHE_DIR": str(simrun.folder / "cold")}) as process:
        await_line(process, "Device:")
        time.sleep(0.3)
        process.send_signal(signal.SIGUSR1)
        assert "stopped by SIGUSR1" in process.stderr.read()
    assert process.returncode == STOPPED


def test_a_second_interrupt_ends_a_kernel_that_never_does(simrun):
    job = Job(simrun, "trial")
    job.config = simrun.configure(
        """
        #include <simrun/trial.h>
        typedef struct { real x; } Outcome;
        void trial(Outcome *out, global const Data *d, Context *c) {
            while (rng_uniform(c->rng) > 0)
                out->x++;
        }
        """
    )
    with job.start() as process:
        await_line(process, "Device:")
        process.send_signal(signal.SIGINT)
        await_line(process, "again stops at once")
        time.sleep(0.6)
        process.send_signal(signal.SIGINT)
        assert "stopped at once" in process.stderr.read()
    assert process.returncode == STOPPED


@pytest.mark.parametrize("limit", ["2s", "00:00:02"])
def test_the_time_limit_stops_an_endless_run(simrun, limit):
    job = Job(simrun, "nuts", *ENDLESS)
    assert "stopped by the time limit" in job.run(f"run.time_limit={limit}", status=STOPPED).stderr
    assert (job.part / "checkpoint.1.h5").exists()


@pytest.fixture
def local_job(simrun):
    """Eight schools with an include, from files that a test may change or move."""
    home = simrun.folder / "home"
    simrun.write("home/extra.h", "// Nothing yet.\n")
    simrun.write("home/start.json", '{"mu": 1}')
    source = (ROOT / "models/eight_schools.cl").read_text()
    simrun.write("home/model.cl", source + '#include "extra.h"\n')
    shutil.copy(ROOT / "models/data/schools.csv", home)
    job = Job(simrun, "nuts")
    job.config = simrun.write(
        "home/model.ini", "[model]\nfile=model.cl\ndata=schools.csv\n[init]\nmu=@start.json\n"
    )
    return job


def test_any_change_is_named_and_the_old_work_is_kept(local_job):
    job, home = local_job, local_job.config.parent
    reference = stop_part_way(job)
    before = fingerprint(job.part)
    edits = [
        ("model.cl", "\n", "\n// A remark.\n", "\n  model: other contents"),
        ("extra.h", "yet", "still", "extra.h: other contents"),
        ("schools.csv", "28", "29", "data.y: other contents"),
        ("start.json", "1", "2", "init.mu: other contents"),
    ]
    for name, old, new, message in edits:
        text = (home / name).read_text()
        (home / name).write_text(text.replace(old, new, 1))
        refused = job.run(status=2)
        assert message in refused.stderr
        assert refused.stderr.count("\n  ") == 1
        (home / name).write_text(text)
    refused = job.run("run.seed=7", "mcmc.draws=9", status=2)
    assert "run.seed: 1, now 7\n  mcmc.draws: 515, now 9\n" in refused.stderr
    assert fingerprint(job.part) == before

    job.config = home.rename(home.with_name("moved")) / "model.ini"
    resumed = job.run("run.launch_length=9", "run.checkpoint_every=1h", "run.time_limit=1d")
    assert "Resuming" in resumed.stderr
    assert resumed.datasets() == reference.datasets()


def test_an_input_that_changes_during_the_run_is_a_change(local_job):
    job = local_job
    with job.start(at=9, signal=int(signal.SIGSTOP)) as process:
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        (job.config.parent / "start.json").write_text('{"mu": 2}')
        process.send_signal(signal.SIGTERM)
        process.send_signal(signal.SIGCONT)
        process.stderr.read()
    assert process.returncode == STOPPED
    assert "init.mu: other contents" in job.run(status=2).stderr


def test_overwrite_sets_changed_work_aside_where_it_can_still_resume(simrun):
    job = Job(simrun, "nuts")
    reference = stop_part_way(job)
    other = job.run("run.seed=2", "--overwrite")
    assert "run.seed: 1, now 2" in other.stderr
    assert other.attrs["resumes"] == 0
    assert "out.2.h5" in job.run("run.seed=3").stderr  # the name out.1.h5 is spoken for
    job.path = simrun.folder / "out.1.h5"
    resumed = job.run("--overwrite")
    assert "Resuming" in resumed.stderr
    assert_same(resumed, reference)


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 4
    path.write_bytes(data)


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


def empty(path):
    os.truncate(path, 0)


@pytest.mark.parametrize("damage", [flip_a_bit, cut_short, empty])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(simrun, damage):
    job = Job(simrun, "nuts")
    reference = stop_part_way(job)
    older, newer = sorted(job.part.glob("checkpoint.*"), key=lambda path: path.read_bytes()[-16:-8])
    damage(newer)
    resumed = job.run()
    assert f"{newer}: warning: this checkpoint is damaged" in resumed.stderr
    assert f"Resuming from {older}" in resumed.stderr
    assert_same(resumed, reference)


def test_with_no_whole_checkpoint_the_run_starts_again_and_keeps_the_rest(simrun):
    job = Job(simrun, "nuts")
    reference = stop_part_way(job)
    for path in job.part.glob("checkpoint.*"):
        flip_a_bit(path)
    before = fingerprint(job.part)
    again = job.run()
    assert "no other is whole" in again.stderr
    assert_same(again, reference)
    assert fingerprint(simrun.folder / "out.1.h5.part") == before


def test_a_failure_promises_a_resumption_only_if_there_can_be_one(simrun):
    job = Job(simrun, "nuts")
    _, calls = job.trace()
    assert "resumes" not in job.strike(checkpoint_ends(calls)[0] - 1, status=1).stderr
    assert "resumes" in job.strike(checkpoint_ends(calls)[1] - 1, status=1).stderr


def test_a_kill_after_publishing_leaves_nothing_that_misleads(simrun):
    job = Job(simrun, "ga")
    reference, calls = job.trace()
    job.strike(calls.index("rename result.h5") + 2, signal.SIGKILL, status=-signal.SIGKILL)
    assert_same(Run(0, "", "", job.path), reference)
    assert "unfinished" not in simrun("summary", job.path).stderr
    assert "finished already" in job.run().stderr
    assert not job.part.exists()


@pytest.mark.parametrize("case", ["nuts", "annealing"])
def test_a_full_disk_stops_the_run_clearly_and_loses_nothing(simrun, case):
    job = Job(simrun, case)
    reference, calls = job.trace()
    ends = checkpoint_ends(calls)
    for at in sample(range(ends[-3] + 1, calls.index("rename result.h5")), 4, case):
        failed = job.strike(at, status=1)
        assert "No space left on device" in failed.stderr
        assert "resumes from the last checkpoint" in failed.stderr
        assert not job.path.exists()
        resumed = job.run()
        assert "Resuming" in resumed.stderr
        assert_same(resumed, reference)
        job.path.unlink()


def test_two_jobs_aimed_at_one_file_leave_one_result_and_one_refusal(simrun):
    job = Job(simrun, "nuts")
    reference = job.reference()
    with job.start(at=9, signal=int(signal.SIGSTOP)) as first:
        os.waitid(os.P_PID, first.pid, os.WSTOPPED)
        assert "another run is writing" in job.run(status=2).stderr
        first.send_signal(signal.SIGCONT)
        first.stderr.read()
    assert first.returncode == 0
    assert_same(Run(0, "", "", job.path), reference)


@pytest.mark.parametrize(("checkpoints", "calls_before"), [(0, 0), (8, 0), (8, 5), (8, 20)])
def test_without_locks_the_later_job_ousts_the_earlier(simrun, checkpoints, calls_before):
    job = Job(simrun, "nuts")
    reference, calls = job.trace()
    at = checkpoint_ends(calls)[checkpoints] - calls_before
    pause = {"at": at, "signal": int(signal.SIGSTOP), "no_locks": 1}
    with job.start("run.checkpoint_every=0", **pause) as first:
        os.waitid(os.P_PID, first.pid, os.WSTOPPED)
        assert "cannot lock" in job.run("run.time_limit=0s", status=STOPPED, no_locks=1).stderr
        first.send_signal(signal.SIGCONT)
        assert "another run has taken" in first.stderr.read()
    assert first.returncode == 1
    resumed = job.run(no_locks=1)
    assert_same(resumed, reference)
    assert "Resuming" in resumed.stderr


@pytest.mark.parametrize("no_locks", [0, 1])
def test_a_job_that_is_ousted_while_finishing_cannot_touch_the_newcomers_file(simrun, no_locks):
    job = Job(simrun, "nuts")
    reference, calls = job.trace()
    pause = {"at": calls.index("rename undo") + 4, "signal": int(signal.SIGSTOP), "no_locks": 1}
    with job.start("run.checkpoint_every=0", **pause) as first:
        os.waitid(os.P_PID, first.pid, os.WSTOPPED)
        newcomer = job.run(no_locks=no_locks)  # with a lock, as if it were local to a node
        first.send_signal(signal.SIGCONT)
        assert "another run has taken" in first.stderr.read()
    assert_same(newcomer, reference)


def test_a_job_that_is_ousted_during_its_last_sync_publishes_nothing(simrun):
    job = Job(simrun, "nuts")
    _, calls = job.trace()
    pause = {"at": calls.index("rename result.h5"), "signal": int(signal.SIGSTOP), "no_locks": 1}
    with job.start("run.checkpoint_every=0", **pause) as first:
        os.waitid(os.P_PID, first.pid, os.WSTOPPED)
        job.run("run.seed=2", "run.time_limit=0s", "--overwrite", status=STOPPED, no_locks=1)
        first.send_signal(signal.SIGCONT)
        assert "another run has taken" in first.stderr.read()
    assert not job.path.exists()


def test_eight_jobs_share_a_cold_driver_cache(simrun):
    cache = str(simrun.folder / "cold")
    config = simrun.configure(
        """
        #include <simrun/trial.h>
        typedef struct { real x; } Outcome;
        void trial(Outcome *out, global const Data *d, Context *c) { out->x = rng_uniform(c->rng); }
        """,
        "[trial]\ntrials = 100\nbins = 0",
    )
    processes = [
        subprocess.Popen(
            [BINARY, config, "-q", "-o", simrun.folder / f"{k}.h5"],
            env={**os.environ, "POCL_CACHE_DIR": cache, "CUDA_CACHE_PATH": cache},
            stdout=subprocess.PIPE,
        )
        for k in range(8)
    ]
    tables = {process.communicate()[0] for process in processes}
    assert [process.returncode for process in processes] == [0] * 8
    assert len(tables) == 1


def test_a_time_limit_needs_its_unit(simrun):
    assert "90m" in Job(simrun, "nuts").run("run.time_limit=240", status=2).stderr
