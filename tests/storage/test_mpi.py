"""simrun-mpi under a real mpirun."""

import os
import re
import shutil
import signal
import subprocess
from itertools import takewhile

import pytest
from cluster_support import (
    CASES,
    KINDS,
    SHORTER,
    STOPPED,
    Job,
    assert_same,
    checkpoint_ends,
    with_faults,
)
from conftest import BINARY, LONG, Run
from mpi_support import ONE_MACHINE, USUAL, mpich

pytestmark = pytest.mark.skipif(
    not (shutil.which("mpirun") and USUAL.binary.exists()), reason="needs mpirun and simrun-mpi"
)


def mpirun(job, *groups, status=0, env=None, wrapper=(), mpi=USUAL):
    """Each group is a count of ranks, then their settings."""
    command = [mpi.launcher]
    for ranks, *settings in groups:
        command += ["-n", str(ranks), *wrapper, mpi.binary, *job.arguments(*settings), ":"]
    done = subprocess.run(
        command[:-1],
        cwd=job.simrun.folder,
        env={**(env or os.environ), **ONE_MACHINE},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert status in (None, done.returncode), f"status {done.returncode}:\n{done.stderr}"
    return Run(done.returncode, done.stdout, done.stderr, job.path)


@pytest.mark.parametrize("case", CASES)
def test_any_number_of_ranks_gives_the_same_bits(simrun, case):
    job = Job(simrun, case)
    reference = job.reference()
    for ranks in (1, 2, 3):
        run = mpirun(job, [ranks, "--overwrite"])
        assert_same(run, reference)
        assert run.attrs["ranks"] == ranks
        assert run.stderr.count("Device:") == 1
        assert run.stdout == reference.stdout
    assert sorted(path.name for path in simrun.folder.iterdir()) == ["out.h5", "reference.h5"]


@pytest.mark.parametrize("case", CASES if LONG else [*KINDS, "evaluation"])
def test_a_job_resumes_on_other_numbers_of_ranks(simrun, case):
    job = Job(simrun, case)
    reference, calls = job.trace()
    ends = checkpoint_ends(calls)
    job.strike(ends[len(ends) // 3], signal.SIGTERM, status=STOPPED)
    for ranks in (3, 3, 2):
        stopped = mpirun(job, [ranks, "run.time_limit=0s"], status=STOPPED)
        assert stopped.stderr.count("stopped by the time limit") == 1
    resumed = job.run() if case != "ga" else mpirun(job, [2])
    assert_same(resumed, reference)
    assert resumed.attrs["resumes"] == 4


def test_one_rank_can_stop_them_all(simrun):
    job = Job(simrun, "nuts")
    reference = job.reference()
    mpirun(job, [1], [1, "run.time_limit=0s"], status=STOPPED)
    faults = with_faults(at=40, signal=int(signal.SIGUSR1))
    stopped = mpirun(job, [2, "run.checkpoint_every=0"], status=STOPPED, env=faults)
    assert "stopped by SIGUSR1" in stopped.stderr
    assert_same(mpirun(job, [2]), reference)


@pytest.fixture(params=["usual", "mpich"])
def mpi(request):
    return USUAL if request.param == "usual" else mpich()


def test_the_printed_command_stops_the_job_and_it_resumes(simrun, mpi):
    job = Job(simrun, "nuts", "mcmc.thin=1000000", "run.time_limit=5m")
    command = [mpi.launcher, "-n", "2", mpi.binary, *job.arguments()]
    env = {**os.environ, **ONE_MACHINE}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        start = "".join(takewhile(lambda line: "Sampler:" not in line, process.stderr))
        (stop,) = re.findall(r"^To stop at a checkpoint, .*: (kill -USR1 \d+)$", start, re.M)
        subprocess.run(["sh", "-c", stop], check=True)
        assert "stopped by SIGUSR1" in process.stderr.read()
    assert process.returncode == STOPPED
    assert "Resuming" in mpirun(job, [3, "run.time_limit=0s"], status=STOPPED, mpi=mpi).stderr


@pytest.mark.parametrize("case", KINDS)
def test_mpich_gives_the_same_bits(simrun, case):
    job = Job(simrun, case)
    reference = job.reference()
    mpirun(job, [3, "run.time_limit=0s"], status=STOPPED, mpi=mpich())
    resumed = mpirun(job, [2], mpi=mpich())
    assert (resumed.attrs["resumes"], resumed.attrs["ranks"]) == (1, 2)
    assert_same(resumed, reference)


def test_ranks_on_one_machine_take_its_devices_in_turn(simrun):
    if "Portable" not in simrun("devices").stdout:
        pytest.skip("needs PoCL, which can show two devices")
    env = {**os.environ, "POCL_DEVICES": "pthread pthread"}
    run = mpirun(Job(simrun, "ga", "device.platform=pocl"), [3], env=env)
    assert "Ranks: 3, on devices 0, 1, 0\n" in run.stderr


FRAGILE = """
    #include <simrun/chain.h>
    typedef struct { int sweeps; } State;
    typedef struct { int sweeps; } Draw;
    void start(shared State *s, global const Data *d, Context *c) {}
    void sweep(shared State *s, global const Data *d, Context *c) {
        if (++s->sweeps == 8 && c->world == 4)
            fail_run(c, "the fifth chain broke");
    }
    void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
        out->sweeps = s->sweeps;
    }
"""


def test_a_failing_rank_ends_the_job_with_its_message_and_leaves_the_work(simrun):
    job = Job(simrun, "lanes", "mcmc.warmup=0", "mcmc.thin=1", "run.launch_length=1")
    job.config = simrun.configure(FRAGILE)
    failed = mpirun(job, [2, "run.checkpoint_every=0"], status=1)
    assert failed.stderr.count("chain 4 failed at sweep 7: the fifth chain broke") == 1
    assert "simrun: rank 1 on " in failed.stderr
    assert "Resuming" in job.run(status=1).stderr


def test_a_killed_rank_leaves_a_run_that_resumes(simrun):
    job = Job(simrun, "nuts")
    reference, calls = job.trace()
    faults = with_faults(at=checkpoint_ends(calls)[4] + 1, signal=int(signal.SIGKILL))
    assert mpirun(job, [3, "run.checkpoint_every=0"], status=None, env=faults).status != 0
    resumed = mpirun(job, [2])
    assert "Resuming" in resumed.stderr
    assert_same(resumed, reference)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([[3, "mcmc.chians=4"]], "did you mean"),
        ([[1], [1, "mcmc.chians=4"]], "rank 1 on"),
        ([[1], [1, "run.seed=2"]], "run.seed: 1 there, but here 2"),
        ([[3, "mcmc.chains=2"]], "2 chains are enough for only"),
    ],
)
def test_bad_input_on_any_rank_gives_one_message(simrun, groups, message):
    refused = mpirun(Job(simrun, "nuts"), *groups, status=2)
    assert refused.stderr.count("simrun: ") == refused.stderr.count(message) == 1
    assert list(simrun.folder.iterdir()) == []


def test_plain_simrun_needs_no_mpi():
    libraries = subprocess.run(["ldd", BINARY], capture_output=True, text=True, check=True).stdout
    assert "libmpi" not in libraries


def test_a_sweep_runs_its_tasks_on_all_ranks_and_skips_finished_ones(simrun):
    job = Job(simrun, "ga")
    job.settings["sweep.run.seed"] = "1..2"
    mpirun(job, [2])
    assert "2 finished earlier" in mpirun(job, [3]).stderr
    alone = Job(simrun, "ga", "run.seed=2").reference()
    assert Run(0, "", "", simrun.folder / "out.task1.h5").datasets() == alone.datasets()


def test_a_sweep_ends_when_the_root_cannot_print(simrun):
    job = Job(simrun, "ga")
    job.settings["sweep.run.seed"] = "1..4"
    failed = mpirun(job, [2], status=1, wrapper=["sh", "-c", 'exec "$@" >/dev/full', "sh"])
    assert "No space left on device" in failed.stderr


@pytest.mark.parametrize("case", KINDS)
def test_a_longer_run_goes_on_with_other_numbers_of_ranks(simrun, case):
    job = Job(simrun, case)
    reference = job.reference()
    mpirun(job, [3, SHORTER[case]])
    longer = mpirun(job, [2])
    assert longer.attrs["resumes"] == 1
    assert_same(longer, reference)
    assert "finished already" in mpirun(job, [2]).stderr
