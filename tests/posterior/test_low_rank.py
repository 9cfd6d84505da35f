"""The low-rank metric, on a normal distribution with one wide direction and one narrow."""

import numpy as np
import pytest
from exact import assert_moments

RIDGES = "tests/models/ridges.ini"
SUMS = np.array([150, 0.3])


def assert_exact(run):
    index = np.arange(run["posterior/x"].shape[-1])
    z = (run["posterior/x"].astype(float) - index) / (1 + index % 3)
    z = z.reshape(128, -1, *z.shape[2:])  # so that each of 200 standard errors is well known
    sums = z.sum(axis=-1)
    assert_moments(sums, 0, SUMS**2, "the sums")
    assert_moments(z - sums[..., None] / len(index), 0, 1 - 1 / len(index), "the rest")


def test_auto_learns_the_directions_that_a_diagonal_lacks(simrun):
    run = simrun.run(RIDGES, "mcmc.chains=32", "mcmc.draws=300")
    assert run.attrs["metric"] == "low_rank"
    assert 2 <= run.attrs["metric_rank"] <= 4
    assert_exact(run)
    assert run["sample_stats/n_steps"].mean() < 12  # a diagonal metric needs hundreds


def test_without_such_directions_it_is_the_diagonal(simrun):
    level = f"data.sums={53**0.5},{53**0.5}"
    runs = [
        simrun.run(RIDGES, level, "mcmc.chains=32", "mcmc.draws=20", f"mcmc.metric={metric}")
        for metric in ("auto", "diagonal")
    ]
    assert runs[0].attrs["metric_rank"] == 0
    assert np.array_equal(runs[0]["posterior/x"], runs[1]["posterior/x"])


@pytest.mark.parametrize(
    "settings",
    [
        "mcmc.sampler=nuts mcmc.chains=4 mcmc.draws=2400",
        "mcmc.sampler=chees device.precision=double",
        "mcmc.sampler=chees mcmc.slices=2 mcmc.slice_groups=2",
        "mcmc.sampler=metropolis sizes.HALF=5",
        "mcmc.sampler=ensemble sizes.HALF=5",
        "mcmc.sampler=tempering sizes.HALF=5",
        "mcmc.sampler=smc sizes.HALF=5 mcmc.chains=1024",
    ],
)
def test_every_sampler_is_exact_with_a_low_rank_metric(simrun, settings):
    common = "mcmc.metric=low_rank", "mcmc.chains=64", "mcmc.draws=300"
    run = simrun.run(RIDGES, *common, *settings.split())
    assert run.attrs["metric_rank"] > 0
    assert_exact(run)


def test_tempering_forgets_the_direction_between_modes(simrun):
    run = simrun.run("tests/models/two_modes.ini", "mcmc.metric=low_rank")
    assert (run.attrs["sampler"], run.attrs["metric_rank"]) == ("tempering", 0)
    assert run.attrs["converged"]
