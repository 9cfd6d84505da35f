"""Parallel tempering of a chain with a score, against exact sums."""

import numpy as np
import pytest
from exact import assert_mean
from scipy import special

MAGNET = "tests/models/magnet.ini"
TOTALS = np.arange(-40, 41, 2)
SCORES = 2.5 * TOTALS**2 / 80 + 0.015 * TOTALS


@pytest.mark.parametrize(("beta", "settings"), [(1, []), (0.7, ["anneal.beta_start=0"])])
def test_a_cold_magnet_points_each_way_as_often_as_it_should(simrun, beta, settings):
    run = simrun.run(MAGNET, f"anneal.beta_end={beta}", *settings)
    chances = special.softmax(beta * SCORES + np.log(special.comb(40, np.arange(41))))
    total = run["posterior/total"]
    assert_mean(total > 0, chances[TOTALS > 0].sum(), "the share that points up", 0.01)
    assert_mean(np.abs(total), chances @ np.abs(TOTALS), "the magnetisation", 0.05)
    assert run.attrs["rungs"] > 2 * run.attrs["barrier"] > 2
    np.testing.assert_allclose(run["best/score"], SCORES.max(), rtol=1e-6)
    assert (run["best/total"] == 40).all()


@pytest.mark.parametrize(
    ("config", "setting", "message"),
    [
        (MAGNET, "anneal.sweeps=100", "so it has no schedule"),
        (MAGNET, "anneal.beta_start=2", "put beta_start below 1"),
        ("configs/ising.ini", "mcmc.sampler=tempering", "the model has no `real score"),
    ],
)
def test_what_tempering_cannot_do_is_refused(simrun, config, setting, message):
    assert message in simrun.run(config, setting, status=2).stderr
