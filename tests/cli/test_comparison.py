"""A merged sweep's summary and page compare its settings, against NumPy on the same runs."""

import re

import h5py
import numpy as np
import pytest
from conftest import ROOT
from page_support import decode, make_page
from sweep_support import SCALED, SCALED_INI, merge, tasks

OPTIMIZERS = ["cmaes", "es", "ga", "pso"]


def table_of(run):
    rows = run.stdout.split("\n\n")[-2].splitlines()
    return [re.split(r"  +", row.strip()) for row in rows]


def figures(page, name):
    """Each setting's mean, error, lowest seed and highest."""
    (quantity,) = (one for one in page.data["comparison"]["quantities"] if one["name"] == name)
    return np.array(quantity["values"], float).T


@pytest.fixture(scope="module")
def study(module_simrun):
    sweep = f"sweep.evolve.optimizer={','.join(OPTIMIZERS)}", "sweep.run.seed=1..5"
    settings = "evolve.generations=6", "world.trials=1", "evolve.test_trials=2"
    module_simrun(ROOT / "tests/models/wager.ini", *settings, *sweep)
    runs = tasks(module_simrun, 20, "wager")
    return runs, merge(module_simrun, runs)


def test_the_summary_has_a_row_for_each_setting(simrun, study):
    runs, merged = study
    scores = np.reshape([run["best/test_fitness"] for run in runs], (4, 5))
    heading, *rows = table_of(simrun("summary", merged.path))
    assert heading == ["evolve.optimizer", "seeds", "test_fitness"]
    assert [row[:2] for row in rows] == [[name, "5"] for name in OPTIMIZERS]
    means, errors = np.array([row[2].split(" ± ") for row in rows], float).T
    np.testing.assert_allclose(errors, scores.std(axis=1, ddof=1) / 5**0.5, rtol=0.05)
    assert (abs(means - scores.mean(axis=1)) < 0.05 * errors).all()
    assert simrun("summary", merged.path, "--each").stdout.count("generations of") == 20


def test_the_page_opens_with_the_settings_compared(simrun, study, browser):
    runs, merged = study
    page = make_page(simrun, merged.path)
    scores = np.reshape([run["best/test_fitness"] for run in runs], (4, 5))
    expected = scores.mean(1), scores.std(1, ddof=1) / 5**0.5, scores.min(1), scores.max(1)
    np.testing.assert_allclose(figures(page, "test_fitness"), expected, rtol=1e-9)
    best = np.reshape([run["generation_best/fitness"] for run in runs], (4, 5, 6))
    for curve, seeds in zip(page.data["comparison"]["curves"], best, strict=True):
        shown = [decode(curve[name]) for name in ("means", "lowest", "highest")]
        np.testing.assert_allclose(shown, [seeds.mean(0), seeds.min(0), seeds.max(0)], rtol=1e-9)
    assert page.data["comparison"]["table"] == table_of(simrun("summary", merged.path))
    assert [run["is_best_seed"] for run in page.data["runs"]] == [1] * 4

    browser.open(page.path)
    assert browser("document.querySelector('section').id") == "comparison"
    assert min(browser.pixels("#comparison canvas")) > 100
    assert browser.texts("#comparison .legend span") == [
        f"evolve.optimizer = {n}" for n in OPTIMIZERS
    ]


def test_a_partial_merge_counts_the_seeds_that_it_has(simrun, study):
    merged = merge(simrun, study[0][:3] + study[0][10:], "all.h5", "--partial")
    summary = simrun("summary", merged.path)
    assert [row[:2] for row in table_of(summary)[1:]] == [["cmaes", "3"], ["ga", "5"], ["pso", "5"]]
    assert "partial merge" in summary.stderr


def test_a_champion_of_an_earlier_release_draws_a_warning(simrun, study):
    path = simrun.folder / "old.h5"
    path.write_bytes(study[0][0].path.read_bytes())
    with h5py.File(path, "r+") as file:
        del file["final"], file.attrs["checksums"]
    done = simrun("merge", "--partial", "-o", "all.h5", path, study[0][1].path)
    assert "luck has a part in best_seed" in done.stderr


def test_pooled_trials_keep_each_seeds_mean(simrun, browser):
    sweep = "sweep.data.scale=1,2,4", "sweep.data.reach=1,2", "sweep.run.seed=1..3"
    simrun(simrun.configure(SCALED, SCALED_INI), *sweep)
    runs = tasks(simrun, 18)
    merged = merge(simrun, runs)
    means = np.reshape([run["mean/x"] for run in runs], (3, 2, 3, 2))
    assert np.array_equal(merged["mean_of_run/x"], means)
    page, seeds = make_page(simrun, merged.path), means[..., 1].reshape(6, 3)
    pooled = [merged[f"{group}/x"][..., 1].ravel() for group in ("mean", "standard_error")]
    np.testing.assert_allclose(
        figures(page, "x[1]"), [*pooled, seeds.min(1), seeds.max(1)], rtol=1e-9
    )
    heading, *rows = table_of(simrun("summary", merged.path, "--fields", "die"))
    assert heading == ["data.scale", "data.reach", "seeds", "die"]
    assert rows[3][:3] == ["2", "2", "3"]
    browser.open(page.path)
    assert len(browser.pixels("#comparison canvas")) == 2
    assert browser.texts("#comparison .legend span")[:2] == ["data.reach = 1", "data.reach = 2"]
    browser.set("[aria-label=Quantity]", "selectedIndex = 2")
    assert (
        browser("document.querySelector('#comparison canvas').ariaLabel")
        == "die against data.scale"
    )


def test_posteriors_give_their_verdicts_first(simrun):
    settings = "mcmc.chains=64", "mcmc.warmup=200", "sweep.mcmc.draws=4,300", "sweep.run.seed=1..2"
    simrun(ROOT / "configs/model.ini", *settings, "-o", "model.h5")
    runs = tasks(simrun, 4)
    merged = merge(simrun, runs)
    means = [run["posterior/theta"].mean(axis=(0, 1), dtype=float) for run in runs]
    np.testing.assert_allclose(merged["mean_of_run/theta"].reshape(4, -1), means, rtol=1e-12)
    summary = simrun("summary", merged.path)
    assert summary.stdout.startswith("Not converged under 1 of 2 settings.")
    assert [row[:3] for row in table_of(summary)[1:]] == [["4", "2", "NO"], ["300", "2", "yes"]]
    assert "mcmc.draws = 4: the chains have not converged" in summary.stderr
    assert "There are more quantities" in summary.stdout
    lowest = figures(make_page(simrun, merged.path), "theta[3]")[2]
    np.testing.assert_allclose(lowest, np.reshape(means, (2, 2, -1))[..., 3].min(axis=1), rtol=1e-9)


def test_swept_text_stays_text(simrun, study, browser):
    path, attack = simrun.folder / "all.h5", "</script><img src=x onerror=alert(1)>"
    path.write_bytes(study[1].path.read_bytes())
    with h5py.File(path, "r+") as file:
        file["stack/evolve_optimizer"][0] = attack
    browser.open(make_page(simrun, path).path)
    assert browser.texts("#comparison td")[0] == attack
    assert browser("document.images.length") == 0
