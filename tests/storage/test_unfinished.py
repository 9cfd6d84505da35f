"""The summary of a job that is running, or has stopped."""

import json

import numpy as np
import pytest
from cluster_support import STOPPED, Job, assert_same, fingerprint, stop_part_way
from conftest import Run


def summarise(simrun, path):
    run = simrun("summary", path, "--json")
    assert "the run is unfinished" in run.stderr
    summary = json.loads(run.stdout)
    assert summary["unfinished"] is True
    return summary


def rows(summary):
    return {row["name"]: row for row in summary["quantities"]}


@pytest.mark.parametrize(("case", "field"), [("nuts", "mu"), ("lanes", "energy")])
def test_a_stopped_run_shows_its_committed_draws(simrun, case, field):
    job = Job(simrun, case)
    reference = stop_part_way(job, 0.6 if case == "lanes" else 0.9)
    before = fingerprint(job.part)
    summary = summarise(simrun, job.path)
    draws = summary["run"]["draws"]
    assert 0 < draws < 515
    mean = reference[f"posterior/{field}"][:, :draws].mean(dtype=float)
    assert rows(summary)[field]["mean"] == pytest.approx(mean, rel=1e-9)
    assert summarise(simrun, f"{job.part}/") == summary
    assert "has not finished" in simrun("summary", job.part / "result.h5", status=2).stderr
    simrun("report", job.path)
    assert "unfinished" in job.path.with_suffix(".html").read_text()
    assert fingerprint(job.part) == before


def test_a_stopped_trial_run_shows_its_estimates_so_far(simrun):
    job = Job(simrun, "trial", "trial.save=150001")
    job.settings["trial.trials"] = "400001"
    job.settings["trial.target_error"] = "1e-9"
    job.settings["run.launch_length"] = "100000"
    reference = job.reference()
    job.run("run.time_limit=0s", status=STOPPED)
    summary = summarise(simrun, job.path)
    assert summary["run"]["trials"] == 163840  # ten blocks hold the saved ones
    assert rows(summary)["die"]["mean"] == pytest.approx(3.5, abs=5 * 1.71 / 163840**0.5)
    simrun("report", job.path)
    assert_same(job.run(), reference)


@pytest.mark.parametrize(
    ("case", "group", "share"), [("ga", "evolution", 0.25), ("evaluation", "evaluation", 0.5)]
)
def test_stopped_worlds_show_the_fitness_so_far(simrun, case, group, share):
    job = Job(simrun, case)
    fitness = stop_part_way(job, share)[f"{group}/fitness"]
    means = [row["mean"] for row in summarise(simrun, job.path)["quantities"]]
    assert 0 < len(means) < len(fitness)
    np.testing.assert_allclose(means, fitness[: len(means)].mean(1, dtype=float), rtol=1e-9)
    assert "nan" not in simrun("summary", job.path).stdout
    simrun("report", job.path)


def test_a_run_in_warm_up_has_nothing_to_show(simrun):
    job = Job(simrun, "nuts")
    job.run("run.time_limit=0s", status=STOPPED)
    assert "nothing to show yet" in simrun("summary", job.path, status=2).stderr


def test_an_earlier_result_keeps_its_name_and_the_summary_tells_of_the_later_run(simrun):
    job = Job(simrun, "nuts")
    job.run()
    job.run("run.time_limit=0s", "--overwrite", status=STOPPED)
    summary = simrun("summary", job.path, "--json")
    assert "unfinished" not in json.loads(summary.stdout)
    assert f"name {job.part} to read that one" in summary.stderr


def test_summaries_do_not_disturb_a_running_job(simrun):
    job = Job(simrun, "nuts", "mcmc.thin=20", "run.launch_length=50")
    reference, seen = job.reference(), []
    with job.start("run.checkpoint_every=0", "-q") as process:
        while process.poll() is None and len(seen) < 4:
            summary = simrun("summary", job.part, "--json", status=None)
            if summary.status == 0:
                seen.append(json.loads(summary.stdout)["run"]["draws"])
    assert process.returncode == 0
    assert seen
    assert seen == sorted(seen)
    assert_same(Run(0, "", "", job.path), reference)
