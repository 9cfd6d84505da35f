"""The commands of docs/guide/slurm.md and the scripts in slurm/, under a real one-node Slurm.

All jobs are submitted together, since a requeued one waits some seconds for its next turn.
"""

import re
import subprocess
import time
from contextlib import contextmanager

import pytest
from conftest import BINARY, ROOT, Run
from manual import ENVIRONMENT, code
from mpi_support import USUAL, mpich, why_no_mpich

# One chain takes seconds however many cores there are, which leaves time to signal it.
MODEL = """
    #include <simrun/chain.h>
    typedef struct { real pull; } Data;
    typedef struct { real x; } State;
    typedef struct { real x; } Draw;
    void start(shared State *s, global const Data *d, Context *c) {}
    void sweep(shared State *s, global const Data *d, Context *c) {
        for (int i = 0; i < 100; i++)
            s->x += rng_normal(c->rng) - d->pull * s->x;
    }
    void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
        out->x = s->x;
    }
"""
RUN = """
    [model]
    file = ../model.cl
    [data]
    pull = 0.5
    [run]
    checkpoint_every = 0.1
    [mcmc]
    chains = 3
    warmup = 0
    draws = 100
    thin = 2000
"""
SWEEP = "[sweep]\n    data.pull = 0.125, 0.25, 0.5\n"
HAS_MPI = USUAL.binary.exists()

# In the first of these, rank 1 is lost before MPI starts. In the second it is slow to exit, so
# after a stop --kill-on-bad-exit signals it. That must not change the status and lose the requeue.
LOSING = "#!/bin/sh\n[ $SLURM_PROCID = 0 ] || exit 3\nexec sleep 1000\n"
LINGERING = f"""#!/bin/sh
[ $SLURM_PROCID = 0 ] || export LD_PRELOAD="$LD_PRELOAD $PWD/../slow_exit.so"
exec {USUAL.binary} "$@"
"""
SLOW_EXIT = "#include <unistd.h>\n__attribute__((destructor)) void wait_a_while(void) { sleep(2); }"


def write_stand_ins(simrun):
    simrun.write("losing-mpi", LOSING).chmod(0o755)
    simrun.write("lingering-mpi", LINGERING).chmod(0o755)
    source = simrun.write("slow_exit.c", SLOW_EXIT)
    subprocess.run(["cc", "-shared", "-fPIC", "-o", source.with_suffix(".so"), source], check=True)


class Cluster:
    def __init__(self, folder, process):
        self.enter = ["nsenter", f"--target={process.pid}", "--net", "--uts"]
        self.environment = ENVIRONMENT | {"SLURM_CONF": str(folder / "slurm.conf")}

    def shell(self, commands, folder=None):
        command = [*self.enter, "sh", "-ec", commands]
        return subprocess.check_output(command, cwd=folder, env=self.environment, text=True)

    def wait_for(self, jobs, file=None):
        """Until the jobs that squeue's options choose have ended, or the file exists."""
        deadline = time.monotonic() + 300
        while not (file and file.exists()) and (queue := self.shell(f"squeue --noheader {jobs}")):
            assert time.monotonic() < deadline, queue
            time.sleep(0.1)

    def outcome(self, folder):
        """The state, exit status and restarts of each job from this folder, by task."""
        found = []
        for line in self.shell("scontrol --oneliner show jobs").splitlines():
            job = dict(re.findall(r"(\w+)=(\S*)", line))
            if job["WorkDir"].endswith(f"/{folder}"):
                summary = job["JobState"], int(job["ExitCode"].split(":")[0]), int(job["Restarts"])
                found.append((job.get("ArrayTaskId", "none"), summary))
        return [summary for _, summary in sorted(found)]


@contextmanager
def started_cluster(folder):
    command = [ROOT / "tests/support/slurm.sh", folder, "sh", "-c", "echo ready && cat"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:  # ends when its input closes
        if not process.stdout.readline():
            problem = process.stderr.read()
            assert process.wait() == 77, problem
            pytest.skip(problem)
        yield Cluster(folder, process)


@pytest.fixture(scope="module")
def cluster(module_simrun):
    """Runs a job from each of these folders to its end, interrupting it once."""
    single, array, mpi = code("docs/guide/slurm.md", "sh")
    two_ranks = mpi.replace("--nodes=4", "--nodes=1 --ntasks-per-node=2 --gres=gpu:2")
    warn = "scancel --signal=USR1 ${job}"
    jobs = {  # folder: how to submit, the run to wait for, and what to do to it
        "warned": (single, "run", warn),
        "preempted": (single, "run", "scontrol requeue $job"),
        "cancelled": (single, "run", "scancel $job"),
        "capped": (f"MAX_REQUEUES=0 {single}", "run", warn),
        "array": (array, "sweep.task2", warn + "_0"),
        "faulty": (single.replace("run.ini", "run.ini mcmc.drawz=1"), None, None),
        "losing": (f"SIMRUN=../losing SLURM_MPI_TYPE=none {two_ranks}", None, None),
    }
    if HAS_MPI:
        jobs["mpi"] = (two_ranks, "run", warn)
        jobs["lingering"] = (f"SIMRUN=../lingering {two_ranks}", "run", warn)
    if not why_no_mpich():
        setting = f"SIMRUN={mpich().binary.with_name('simrun')} SLURM_MPI_TYPE=pmi2"
        jobs["mpich"] = (f"{setting} {two_ranks}", "run", warn)

    top = module_simrun.folder
    write_stand_ins(module_simrun)
    module_simrun.write("model.cl", MODEL)
    with started_cluster(top / "cluster") as cluster:
        for name, (submit, run, interrupt) in jobs.items():
            module_simrun.write(f"{name}/run.ini", RUN)
            module_simrun.write(f"{name}/sweep.ini", f"{RUN}    {SWEEP}")
            (top / name / "slurm").symlink_to(ROOT / "slurm")
            job = cluster.shell(submit + "echo ${array:-}", top / name).split()[-1]
            if run:
                checkpoint = top / name / f"{run}.h5.part/checkpoint.1.h5"
                cluster.wait_for(f"--jobs={job}", checkpoint)
                assert checkpoint.exists(), log(module_simrun, name)
                cluster.shell(f"job={job}; {interrupt}")
        cluster.wait_for("--all")
        yield cluster


@pytest.fixture(scope="module")
def unbroken(cluster, module_simrun):
    return module_simrun.run(module_simrun.folder / "warned/run.ini")


def result(simrun, name):
    return Run(0, "", "", simrun.folder / name)


def log(simrun, folder):
    return "".join(path.read_text() for path in (simrun.folder / folder).glob("slurm-*.out"))


@pytest.mark.parametrize(
    ("folder", "signal", "ranks"),
    [
        ("warned", "SIGUSR1", 1),
        ("preempted", "SIGTERM", 1),
        ("mpi", "SIGUSR1", 2),
        ("lingering", "SIGUSR1", 2),
        ("mpich", "SIGUSR1", 2),
    ],
)
def test_a_requeued_job_gives_the_same_bits(
    cluster, module_simrun, unbroken, folder, signal, ranks
):
    if not (module_simrun.folder / folder).exists():
        pytest.skip(why_no_mpich() if folder == "mpich" else "simrun-mpi was not built")
    printed = log(module_simrun, folder)
    assert cluster.outcome(folder) == [("COMPLETED", 0, 1)], printed
    assert re.search(f"stopped by {signal}.*Resuming from", printed, re.S)
    requeued = result(module_simrun, f"{folder}/run.h5")
    assert requeued.datasets() == unbroken.datasets()
    assert requeued.attrs["ranks"] == ranks


def test_a_cancelled_job_stays_cancelled_and_can_be_resumed(cluster, module_simrun, unbroken):
    assert [(state, restarts) for state, _, restarts in cluster.outcome("cancelled")] == [
        ("CANCELLED", 0)
    ]
    assert "stopped by SIGTERM" in log(module_simrun, "cancelled")
    again = subprocess.run(
        [BINARY, "run.ini"], cwd=module_simrun.folder / "cancelled", capture_output=True, text=True
    )
    assert "Resuming from" in again.stderr
    assert result(module_simrun, "cancelled/run.h5").datasets() == unbroken.datasets()


def test_a_faulty_or_endless_job_is_not_requeued(cluster):
    assert cluster.outcome("faulty") == [("FAILED", 2, 0)]
    assert cluster.outcome("capped") == [("FAILED", 75, 0)]


def test_a_lost_rank_ends_the_job(cluster):
    assert [(state, restarts) for state, _, restarts in cluster.outcome("losing")] == [
        ("FAILED", 0)
    ]


def test_a_sweep_larger_than_an_array_requeues_one_task_and_then_merges(
    cluster, module_simrun, unbroken
):
    assert sorted(cluster.outcome("array")) == [("COMPLETED", 0, 0)] * 3 + [("COMPLETED", 0, 1)]
    stacked = result(module_simrun, "array/sweep.h5")["posterior/x"]
    for task in range(3):
        alone = result(module_simrun, f"array/sweep.task{task}.h5")
        assert stacked[task].tobytes() == alone["posterior/x"].tobytes()
        assert alone.attrs["resumes"] == (task == 2)
    assert stacked[2].tobytes() == unbroken["posterior/x"].tobytes()
