"""Each tutorial's files, commands and Python, in order, against the answers that it prints."""

import re

import h5py
import numpy as np
import pytest
from conftest import ROOT
from manual import blocks, shell
from scipy import special, stats


@pytest.fixture
def follow(simrun, monkeypatch):
    def follow(kind):
        """Returns the variables of the page's Python."""
        monkeypatch.chdir(simrun.folder)
        variables = {}
        for language, text, name in blocks(f"docs/tutorials/{kind}.md"):
            if name:
                simrun.write(name, text)
            elif language == "sh":
                assert "warning" not in shell(text, simrun.folder).lower()
            else:
                assert language == "python"
                exec(text, variables)
        assert len(list(simrun.folder.glob("*.html"))) == 1
        return variables

    return follow


def assert_table(simrun, kind, result, exact, error):
    """The page's table holds the exact means, and the run meets them."""
    page = (ROOT / f"docs/tutorials/{kind}.md").read_text()
    printed = dict(re.findall(r"^\| `(.+)` \| ([\d.]+) \|$", page, re.M))
    assert {name: float(text) for name, text in printed.items()} == pytest.approx(exact, rel=1e-4)
    rows = simrun("summary", result, "--csv").stdout.replace('"', "").splitlines()
    table = np.genfromtxt(rows, delimiter=",", names=True, dtype=None, encoding="utf-8")
    assert list(table["name"]) == list(exact)
    assert np.all(abs(table["mean"] - list(exact.values())) < 5 * table[error])


def assert_share(happened, exact):
    """Of (chain, draw), with the error from the spread of the chains."""
    assert abs(happened.mean() - exact) < 5 * stats.sem(happened.mean(axis=1))


def test_posterior(simrun, follow):
    variables = follow("posterior")
    exact = {"rate[north]": 29 / 9, "rate[south]": 15 / 9, "rate[west]": 4 / 3, "ratio": 29 / 14}
    assert_table(simrun, "posterior", "pumps.h5", exact, "mcse_mean")
    assert_share(variables["ratio"] > 1, stats.beta(29, 15).sf(0.5))


def test_trial(simrun, follow):
    def ruin(chance):
        return 1 / (1 + (chance / (1 - chance)) ** 10)

    follow("trial")
    exact = {"ruined": ruin(0.48), "bets": (20 * ruin(0.48) - 10) / (1 - 2 * 0.48)}
    assert_table(simrun, "trial", "ruin.h5", exact, "standard_error")
    with h5py.File("edge.h5") as file:
        assert file["mean/ruined"][:] == pytest.approx(ruin(np.array([0.45, 0.48, 0.5])), abs=0.005)
    with h5py.File("asian.h5") as plain, h5py.File("sobol.h5") as sobol:
        assert 2.8e6 < plain.attrs["trials"] < 3.4e6 and sobol.attrs["trials"] == 16384
        for file in (plain, sobol):
            assert abs(file["mean/price"][()] - 6.156) < 4 * file["standard_error/price"][()]


def test_chain(simrun, follow):
    variables = follow("chain")
    with h5py.File("change.h5") as file:
        counts = file["constant_data/count"][:]
    week = np.arange(len(counts))
    earlier = counts.cumsum() - counts
    shape, rate = 1 + np.array([earlier, counts.sum() - earlier]), 0.5 + np.array([week, 16 - week])
    weights = special.softmax((special.gammaln(shape) - shape * np.log(rate)).sum(axis=0))
    before, after = shape / rate @ weights
    exact = {"week": week @ weights, "before": before, "after": after}
    assert_table(simrun, "chain", "both.h5", exact, "mcse_mean")
    assert variables["week"].shape == (64, 2000)
    assert_share(abs(variables["week"] - 8) <= 1, weights[7:10].sum())


def test_world(follow):
    assert follow("world")["path"].shape == (60, 12)
    with h5py.File("flock.h5") as calm, h5py.File("windy.h5") as windy:
        assert windy["best/fitness"][()] < 4 < calm["best/test_fitness"][()] < 6.5


def test_workflow(follow):
    pytest.importorskip("arviz")
    variables = follow("workflow")
    assert (variables["low"], variables["high"]) == pytest.approx((0.5, 9.5), abs=0.4)
    assert variables["loo"].n_data_points == 35
    ranking = variables["ranking"]
    assert ranking.index[0] == "differ"
    assert abs(ranking["elpd_diff"]["alike"]) > 3 * ranking["dse"]["alike"]
    fit = variables["fit"].posterior
    gap = fit["level"].sel(FARMS="cedar") - fit["level"].sel(FARMS="yew")
    gap = gap + 2 * fit["beta"].sel(K="rain") - fit["beta"].sel(K="sun")
    crop = variables["crop"].values
    noise = (crop[..., 1] - crop[..., 0] - gap.values) / fit["sigma"].values
    assert_share(noise > 1, stats.norm.sf(1 / np.sqrt(2)))
