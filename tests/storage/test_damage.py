"""Stored draws and data that have changed on the disk are made again, or refused."""

import os
import random
import shutil

import h5py
import numpy as np
import pytest
from cluster_support import KINDS, STOPPED, Job, assert_same, committed, stop_part_way

GROWING = {
    "chees": "posterior/theta",
    "annealing": "posterior/length",
    "trial": "samples/die",
    "ga": "evolution/fitness",
}


def flip_a_bit_of(path, dataset):
    with h5py.File(path) as file:
        stored = file[dataset]
        at = stored.id.get_chunk_info(0).byte_offset if stored.chunks else stored.id.get_offset()
    flip(path, at)


def flip(path, at):
    with path.open("r+b") as file:
        byte = os.pread(file.fileno(), 1, at)[0]
        os.pwrite(file.fileno(), bytes([byte ^ 1]), at)


@pytest.mark.parametrize("case", KINDS)
def test_a_flipped_bit_in_committed_values_is_made_again(simrun, case):
    job = Job(simrun, case)
    reference = stop_part_way(job)
    flip_a_bit_of(job.part / "result.h5", GROWING[case])
    assert GROWING[case] in simrun("summary", job.part, status=2).stderr
    again = job.run()
    assert f"/{GROWING[case]} is damaged" in again.stderr
    assert_same(again, reference)
    assert (simrun.folder / "out.1.h5.part/result.h5").exists()


@pytest.mark.parametrize(("stops", "resumes"), [(1, True), (3, False)])
def test_a_result_older_than_its_checkpoints_is_never_published(simrun, stops, resumes):
    job = Job(simrun, "nuts")
    reference = stop_part_way(job, 0.55)
    assert committed(job) > 0
    old = shutil.copy(job.part / "result.h5", simrun.folder / "old.h5")
    for _ in range(stops):
        job.run("run.time_limit=0s", status=STOPPED)
    shutil.copy(old, job.part / "result.h5")
    again = job.run()
    assert "older than the checkpoint" in again.stderr
    assert ("Resuming" in again.stderr) == resumes
    assert_same(again, reference)


@pytest.mark.parametrize("dataset", ["constant_data/y", "posterior/chain"])
def test_damaged_data_and_coordinates_cost_no_draws(simrun, dataset):
    job = Job(simrun, "nuts")
    reference = stop_part_way(job)
    flip_a_bit_of(job.part / "result.h5", dataset)
    resumed = job.run()
    assert resumed.attrs["resumes"] == 1
    assert_same(resumed, reference)


@pytest.mark.parametrize("damage", [os.unlink, lambda path: os.truncate(path, 1000)])
@pytest.mark.parametrize("share", [0.2, 0.9])
def test_a_result_that_is_gone_or_cut_short_costs_only_its_draws(simrun, share, damage):
    job = Job(simrun, "nuts")
    reference = stop_part_way(job, share)
    had_draws = committed(job) > 0
    damage(job.part / "result.h5")
    again = job.run()
    assert ("Resuming" in again.stderr) != had_draws
    assert ("made again" in again.stderr) == had_draws
    assert_same(again, reference)


def test_no_flipped_bit_anywhere_changes_a_published_number(simrun):
    job = Job(simrun, "nuts", "mcmc.chains=4", "mcmc.draws=40", "run.launch_length=4")
    reference = stop_part_way(job)
    whole = shutil.copytree(job.part, simrun.folder / "whole")
    used = np.flatnonzero(np.fromfile(whole / "result.h5", np.uint8))
    for at in random.Random(1).sample(list(used), 12):
        shutil.rmtree(job.part, ignore_errors=True)
        shutil.copytree(whole, job.part)
        flip(job.part / "result.h5", at)
        assert job.run("--overwrite").datasets() == reference.datasets(), at


@pytest.mark.parametrize("dataset", ["posterior/mu", "constant_data/y"])
def test_a_damaged_finished_result_is_not_used(simrun, dataset):
    job = Job(simrun, "nuts", "mcmc.draws=20")
    reference = job.reference()
    job.run("run.seed=2").path.rename(simrun.folder / "other.h5")
    flip_a_bit_of(job.run().path, dataset)
    for command in (["summary"], ["report"], ["merge", "-o", "both.h5", "other.h5"]):
        assert f"/{dataset} does not match" in simrun(*command, job.path, status=2).stderr
    again = job.run()
    assert "made again" in again.stderr
    assert_same(again, reference)


def test_a_longer_run_does_not_go_on_from_damaged_draws_or_state(simrun):
    job = Job(simrun, "nuts", "mcmc.draws=30")
    reference = job.reference()
    for damage in (
        lambda path: flip_a_bit_of(path, "posterior/mu"),
        lambda path: flip(path, path.stat().st_size - 100),
        lambda path: flip(path, path.read_bytes().index(b"posterior/mu\t") + 12),
    ):
        damage(job.run("mcmc.draws=20", "--overwrite").path)
        longer = job.run()
        assert longer.attrs["resumes"] == 0
        assert_same(longer, reference)


def odd_key(number):
    number = (number + 1) * 0x9E3779B97F4A7C15 % 2**64
    number = (number ^ number >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    number = (number ^ number >> 27) * 0x94D049BB133111EB % 2**64
    return number ^ number >> 31 | 1


def test_checksums_follow_the_manuals_formula(simrun):
    run = Job(simrun, "nuts", "mcmc.chains=3", "mcmc.draws=9").run()
    lines = [line.split("\t") for line in run.attrs["checksums"].splitlines()]
    assert {name for name, *_ in lines} == set(run.datasets())
    for name, axis, _, checksum in lines:
        values = run[name]
        words = np.frombuffer(values.tobytes(), np.uint8 if values.itemsize == 1 else np.uint32)
        rows = words.reshape(len(values) if axis == "1" else 1, -1).tolist()
        total = sum(
            odd_key(2**64 - 1 - row) * (odd_key(place) % 2**32) * word
            for row, each in enumerate(rows)
            for place, word in enumerate(each)
        )
        assert total % 2**64 == int(checksum, 16), name
