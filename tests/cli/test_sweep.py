"""Running the tasks of a sweep. tests/unit/test_sweep.c has the syntax of its values."""

import os
import signal
import subprocess

import pytest
from sweep_support import SCALED, SCALED_INI, tasks

SWEEP = SCALED_INI + "[sweep]\ndata.shift = [0, 10], [5, 6]\nrun.seed = 1..2\n"


def stamps(runs):
    return [run.path.stat().st_mtime_ns for run in runs]


def test_tasks_are_counted_and_listed_without_a_device(simrun):
    config = simrun.configure(SCALED, SWEEP)
    options = {"env": os.environ | {"OCL_ICD_VENDORS": str(simrun.folder)}}
    assert simrun(config, "--count-tasks", **options).stdout == "4\n"
    lines = simrun(config, "--list-tasks", "-o", "out/x.nc", **options).stdout.splitlines()
    assert len(lines) == 4
    assert lines[2].split("\t") == ["2", "out/x.task2.nc", "data.shift=5, 6", "run.seed=1"]
    plain = simrun.configure(SCALED, SCALED_INI)
    assert simrun(plain, "--count-tasks").stdout == "1\n"
    assert simrun(plain, "--list-tasks").stdout == "0\tmodel.h5\n"


@pytest.mark.parametrize("task", ["4", "-1", "", "one"])
def test_a_task_that_does_not_exist_is_refused(simrun, task):
    refusal = simrun(simrun.configure(SCALED, SWEEP), f"--task={task}", status=2)
    assert "the sweep has tasks 0 to 3" in refusal.stderr


def test_each_task_gives_the_numbers_of_a_plain_run_from_one_program(simrun):
    config = simrun.configure(SCALED, SWEEP)
    assert "Programs compiled: 1." in simrun(config).stderr
    runs = tasks(simrun, 4)
    assert len({run["samples/x"].tobytes() for run in runs}) == 4
    assert runs[3].attrs["task"] == 3
    assert runs[3].attrs["sweep"] == "data.shift\t5, 6\nrun.seed\t2"
    assert runs[3].datasets() == simrun.run(config, "data.shift=5,6", "run.seed=2").datasets()
    again = simrun.write("again.ini", runs[3].attrs["configuration"])
    assert runs[3].datasets() == simrun.run(again).datasets()


def test_finished_tasks_are_skipped_until_they_change(simrun):
    config = simrun.configure(SCALED, SWEEP)
    simrun(config, "--task", 2)
    assert [path.name for path in simrun.folder.glob("*.h5")] == ["model.task2.h5"]
    runs = tasks(simrun, 4)
    alone = stamps(runs[2:3])
    assert "3 run, 1 finished earlier" in simrun(config).stderr
    before = stamps(runs)
    assert before[2:3] == alone
    assert "Device" not in simrun(config).stderr
    assert "standard_error" in simrun(config, "--task", 1).stdout
    assert stamps(runs) == before

    assert "2 run, 2 finished earlier" in simrun(config, "sweep.run.seed=1,3").stderr
    assert runs[1].attrs["seed"] == 3
    assert (simrun.folder / "model.task1.1.h5").exists()
    simrun(config, "--task", 0, "--overwrite")
    assert stamps(runs)[0] != before[0]


def test_a_task_runs_again_when_its_sweep_gains_a_key(simrun):
    """Its result could not be stacked with the new tasks otherwise."""
    config = simrun.configure(SCALED, SWEEP)
    simrun(config, "--task", 0)
    simrun(config, "--task", 0, "sweep.data.scale=1,2")
    assert "data.scale\t1" in tasks(simrun, 1)[0].attrs["sweep"]


def test_a_failed_task_leaves_the_others_to_run(simrun):
    config = simrun.configure(SCALED, SCALED_INI)
    done = simrun(config, "sweep.data.scale=1,-1,2", status=1)
    assert "the scale is negative" in done.stderr
    assert "1 of 3 tasks failed; --task 1" in done.stderr
    assert [run.path.exists() for run in tasks(simrun, 3)] == [True, False, True]


def test_check_finds_bad_data_in_a_later_task(simrun):
    config = simrun.configure(SCALED, SCALED_INI + "[sweep]\ndata.scale = 1, 2, big\n")
    for command in (("check", config), (config,)):
        refusal = simrun(*command, status=2).stderr
        assert "model.ini:10:" in refusal
        assert "ask 2: data.scale = big" in refusal


def test_a_signal_stops_the_whole_sweep_and_a_later_run_goes_on(simrun):
    config = simrun.configure(SCALED, SCALED_INI + "[sweep]\nrun.seed = 1..10000\n")
    with subprocess.Popen(
        [simrun.binary, config],
        cwd=simrun.folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        next(line for line in process.stderr if line.startswith("Task 1:"))
        process.send_signal(signal.SIGTERM)
        process.communicate()
    assert process.returncode == 75
    finished = len(list(simrun.folder.glob("*.h5")))
    assert 1 <= finished < 10000
    resumed = simrun(config, f"sweep.run.seed=1..{finished + 1}")
    assert f"1 run, {finished} finished earlier" in resumed.stderr
    last = tasks(simrun, finished + 1)[-1]
    assert last.datasets() == simrun.run(config, f"run.seed={finished + 1}").datasets()
