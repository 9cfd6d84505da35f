"""Parallel tempering of a chain with a score, against exact sums."""

import numpy as np
import pytest
from conftest import ROOT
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


BONDS = np.random.default_rng(1).normal(size=(2, 4, 4))


def glass(simrun):
    ini = "[mcmc]\nsampler = tempering\nchains = 64\n[anneal]\nbeta_start = 0\nbeta_end = 4\n"
    source = (ROOT / "tests/models/spin_glass.cl").read_text()
    return simrun.configure(source, ini, {"right": BONDS[0], "down": BONDS[1]})


def enumerate_glass(betas):
    """The mean score, and the free energy from beta = 0, over all 65,536 states."""
    spins = (2 * (np.arange(2**16)[:, None] >> np.arange(16) & 1) - 1).reshape(-1, 4, 4)
    fields = BONDS[0] * np.roll(spins, -1, 2) + BONDS[1] * np.roll(spins, -1, 1)
    scores = (spins * fields).sum(axis=(1, 2))
    exponents = np.outer(betas, scores)
    free_energies = 16 * np.log(2) - special.logsumexp(exponents, axis=1)
    return special.softmax(exponents, axis=1) @ scores, free_energies


def test_a_spin_glass_has_its_exact_energy_and_free_energy_at_every_beta(simrun):
    run = simrun.run(glass(simrun))
    betas = run["tempering/beta"]
    assert (betas[0], betas[-1], len(betas)) == (4, 0, run.attrs["rungs"])
    for name, exact in zip(("score", "free_energy"), enumerate_glass(betas), strict=True):
        errors = run[f"tempering/{name}_standard_error"]
        assert np.all(errors < 0.04)
        assert np.all(abs(run[f"tempering/{name}"] - exact) <= 4 * errors + 1e-12)
    assert run.attrs["free_energy"] == run["tempering/free_energy"][0]
    assert run["posterior/energy"].mean(dtype=float) == pytest.approx(-run["tempering/score"][0])

    # Were each sweep a fresh draw, trips would come at this rate (Syed and others, 2022).
    rates = run["tempering/swap_rate"][1:]
    most = 64 * 1000 / (2 + 2 * np.sum((1 - rates) / rates))
    assert np.ptp(rates) < 0.25 and 0.3 * most < run.attrs["round_trips"] < most
    assert simrun.summary(run)["tempering"]["round_trips"] == run.attrs["round_trips"]


def test_seeds_pool_their_free_energies_and_round_trips(simrun):
    simrun(glass(simrun), "sweep.run.seed=1..3", "mcmc.draws=300", "-o", "seed.h5")
    merged = simrun("merge", "-o", "all.h5", *simrun.folder.glob("seed.task*.h5"))
    merged.path = simrun.folder / "all.h5"
    error = merged.attrs["free_energy_standard_error"]
    assert error == pytest.approx(np.linalg.norm(merged["runs/free_energy_standard_error"]) / 3)
    assert abs(merged.attrs["free_energy"] - enumerate_glass([4])[1][0]) < 4 * error < 0.1
    assert merged.attrs["round_trips"] == merged["runs/round_trips"].sum()


def test_chains_that_make_no_round_trips_draw_a_warning(simrun):
    assert "made only 0 round trips" in simrun.run(glass(simrun), "mcmc.draws=5").stderr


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
