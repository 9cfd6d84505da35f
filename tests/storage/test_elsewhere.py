"""A stopped run goes on with another device, or a later release."""

import re
import signal

import numpy as np
import pytest
from cluster_support import (
    STOPPED,
    Job,
    assert_same,
    checkpoint_ends,
    checkpoints,
    committed,
    edited_checkpoint,
    stop_part_way,
)

# PoCL's other device has another name, one core and so smaller waves, but the same arithmetic.
OTHER_DEVICE = {"POCL_DEVICES": "basic"}
NOTICE = "the numbers from here on differ from an unbroken run's"


@pytest.fixture(autouse=True)
def needs_pocl(simrun):
    if "Portable" not in simrun("devices").stdout:
        pytest.skip("needs PoCL, which can show another device")


def on_pocl(simrun, case, *settings):
    return Job(simrun, case, "device.platform=pocl", *settings)


def legs(run):
    return [line.split("\t") for line in run.attrs["legs"].splitlines()]


@pytest.mark.parametrize("case", ["chees", "annealing", "trial", "cmaes", "evaluation"])
def test_a_run_moves_to_another_device_and_back(simrun, case):
    job = on_pocl(simrun, case)
    reference = stop_part_way(job, 0.4)
    first = committed(job)
    assert NOTICE in job.run("run.time_limit=0s", status=STOPPED, environment=OTHER_DEVICE).stderr
    second = committed(job)
    back = job.run()
    assert NOTICE in back.stderr
    assert [int(leg[0]) for leg in legs(back)] == [0, first, second]
    here, there, here_again = (leg[3] for leg in legs(back))
    assert there != here == here_again == reference.attrs["device"]
    if case != "chees":  # whose forces are worked out again, by another kernel
        assert back.datasets() == reference.datasets()


def test_worlds_under_way_go_on_in_waves_of_another_size(simrun):
    job = on_pocl(simrun, "evaluation", "world.record=0")
    reference, calls = job.trace()
    job.strike(checkpoint_ends(calls)[1], signal.SIGTERM, status=STOPPED)
    with edited_checkpoint(checkpoints(job)[-1]) as file:
        # Only worlds that go on, rather than start again, can show this mark.
        courses = file["state/world_courses"][()].view(np.int32).reshape(-1, 2)
        marked = np.flatnonzero(courses[:, 1])
        courses[marked, 0] += 1000
        file["state/world_courses"][()] = courses.reshape(-1).view(np.uint8)
    for _ in range(3):
        job.run("run.time_limit=0s", status=STOPPED, environment=OTHER_DEVICE)
    run = job.run(environment=OTHER_DEVICE)
    assert len(marked) > 1000
    assert run.attrs["sampling_steps"] == reference.attrs["sampling_steps"] + 1000 * len(marked)
    # The cart-pole's fitness is its steps.
    gains = (run["evaluation/fitness"] - reference["evaluation/fitness"]).ravel()
    np.testing.assert_array_equal(np.flatnonzero(gains), marked)


def test_chains_keep_their_places_under_another_layout_and_auto_is_adopted(simrun):
    job = on_pocl(simrun, "chees", "mcmc.slices=2", "mcmc.chains=auto", "mcmc.thin=1")
    reference = stop_part_way(job, 0.8)
    count = committed(job)
    for path in checkpoints(job):
        with edited_checkpoint(path) as file:
            file.attrs["device"] = "an earlier device"
    moved = job.run("mcmc.slices=1", environment={"POCL_MAX_PTHREAD_COUNT": "64"})
    assert "on an earlier device before" in moved.stderr
    ours, theirs = moved["posterior/mu"], reference["posterior/mu"]
    assert ours.shape == theirs.shape and 0 < count < ours.shape[1]
    np.testing.assert_array_equal(ours[:, :count], theirs[:, :count])
    # The same random numbers move each chain from the same place, up to rounding.
    np.testing.assert_allclose(ours[:, count], theirs[:, count], atol=1e-2)


def as_of_an_earlier_release(job, change):
    for path in checkpoints(job):
        with edited_checkpoint(path) as file:
            file.attrs["numerics"] = "1-00000000"
            change(file)


def test_a_key_that_a_checkpoint_lacks_does_not_strand_it(simrun):
    def forget_key(file):
        for name in ("request", "identity"):
            file.attrs[name], found = re.subn(r"anneal\.schedule\t.*\n", "", file.attrs[name])
            assert found == 1

    job = on_pocl(simrun, "annealing")
    reference = stop_part_way(job, 0.5)
    as_of_an_earlier_release(job, forget_key)
    assert "schedule: geometric, now linear" in job.run("anneal.schedule=linear", status=2).stderr
    resumed = job.run()
    assert "numerics 1-00000000" in resumed.stderr and NOTICE in resumed.stderr
    assert resumed.datasets() == reference.datasets()


@pytest.mark.parametrize(("case", "share"), [("chees", 0.72), ("nuts", 0.15), ("smc", 0.45)])
def test_lost_tuning_is_redone_and_no_draw_is_dropped(simrun, case, share):
    job = on_pocl(simrun, case)
    reference = stop_part_way(job, share)
    count = committed(job)
    assert (count > 0) == (case == "chees")
    as_of_an_earlier_release(job, lambda file: file.pop("state/factor"))
    assert "warm up again" in job.run("run.time_limit=0s", status=STOPPED).stderr
    assert committed(job) == count
    resumed = job.run()
    mu = resumed["posterior/mu"]
    np.testing.assert_array_equal(mu[:, :count], reference["posterior/mu"][:, :count])
    assert resumed.attrs["sampling_transitions"] == reference.attrs["sampling_transitions"]
    assert resumed["sample_stats/acceptance_rate"][:, count:].mean() > 0.7
    means = mu[:, count:].mean(axis=1, dtype=float)
    assert means.mean() == pytest.approx(4.397, abs=5 * means.std() / len(means) ** 0.5)


def test_a_checkpoint_of_a_later_format_is_refused_and_left_alone(simrun):
    job = on_pocl(simrun, "nuts")
    reference = stop_part_way(job)
    with edited_checkpoint(checkpoints(job)[-1]) as file:
        file.attrs["checkpoint_format"] += 1
    assert "use a newer simrun" in job.run(status=2).stderr
    with edited_checkpoint(checkpoints(job)[-1]) as file:
        file.attrs["checkpoint_format"] -= 1
    assert_same(job.run(), reference)


def test_trials_advance_though_the_device_changes_at_every_pause(simrun):
    job = on_pocl(simrun, "trial", "trial.save=0", "trial.trials=40000", "run.launch_length=60")
    reference, calls = job.trace()
    for turn in range(3 * len(checkpoint_ends(calls))):
        run = job.run("run.time_limit=0s", status=None, environment=[{}, OTHER_DEVICE][turn % 2])
        if run.status != STOPPED:
            break
    assert run.status == 0 and turn > 5
    assert run.datasets() == reference.datasets()
