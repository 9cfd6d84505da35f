"""Every shipped example, as configured, against an exact answer or its generating values."""

import csv
import json
import subprocess
import sys
from shutil import copy

import answers
import numpy as np
import pytest
from answers import DATA, Answer, weighted_answer, worst_error
from conftest import ROOT
from scipy import stats


def assert_moments(draws, exact):
    share, where = worst_error(draws, exact)
    assert share <= 1, where


def assert_posterior(run, exact):
    assert_moments({name: run[f"posterior/{name}"] for name in exact}, exact)


def columns(name):
    with open(DATA / name, newline="") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, map(np.array, zip(*rows, strict=True)), strict=True))


def grid(*bounds, points):
    """Points evenly spaced in the logarithm of each coordinate."""
    axes = (np.geomspace(low, high, points) for low, high in bounds)
    return [axis.ravel() for axis in np.meshgrid(*axes)]


def test_eight_schools(simrun):
    assert_posterior(simrun.run("configs/model.ini"), answers.eight_schools())


def test_logistic(simrun):
    assert_posterior(simrun.run("configs/logistic.ini"), answers.logistic())


def test_gaussian(simrun):
    mean, sd = np.arange(-4, 6), np.array([0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100])
    correlation = 0.9 ** np.abs(np.subtract.outer(range(10), range(10)))
    x = simrun.run("configs/gaussian.ini")["posterior/x"]
    whitened = (x - mean) / sd @ np.linalg.inv(np.linalg.cholesky(correlation)).T
    exact = {"x": Answer(mean, sd), "whitened": Answer(np.zeros(10), np.ones(10))}
    assert_moments({"x": x, "whitened": whitened}, exact)


def test_mixed_model(simrun):
    """Given tau and sigma the coefficients are Gaussian, which leaves a grid in two dimensions."""
    table = columns("harvests.csv")
    farms, farm = np.unique(table["farm"], return_inverse=True)
    fertiliser = table["fertiliser"].astype(float)
    design = np.column_stack([np.ones(len(farm)), fertiliser, np.eye(len(farms))[farm]])
    seen = table["harvest"] != ""
    assert not seen.all()
    x, y = design[seen], table["harvest"][seen].astype(float)

    tau, sigma = grid((0.01, 8), (0.4, 2), points=80)
    prior_sd = np.column_stack([np.full((len(tau), 2), 10), np.outer(tau, np.ones(len(farms)))])
    precision = x.T @ x / sigma[:, None, None] ** 2 + np.eye(x.shape[1]) / prior_sd[:, None] ** 2
    covariance = np.linalg.inv(precision)
    mean = covariance @ (x.T @ y) / sigma[:, None] ** 2
    log_weights = (
        -(y @ y - mean @ (x.T @ y)) / (2 * sigma**2)
        - len(y) * np.log(sigma)
        - np.log(prior_sd).sum(axis=1)
        - np.linalg.slogdet(precision)[1] / 2
        - (tau**2 + sigma**2) / 8
        + np.log(tau * sigma)
    )
    weights = np.exp(log_weights - log_weights.max())
    variance = np.diagonal(covariance, axis1=1, axis2=2)
    exact = {
        name: weighted_answer(weights, mean[:, at], variance[:, at])
        for name, at in {"intercept": 0, "slope": 1, "effect": slice(2, None)}.items()
    }
    exact |= {"tau": weighted_answer(weights, tau), "sigma": weighted_answer(weights, sigma)}
    unseen = design[~seen]
    spread = np.einsum("ia,gab,ib->gi", unseen, covariance, unseen) + sigma[:, None] ** 2

    run = simrun.run("configs/mixed_model.ini")
    assert_posterior(run, exact)
    assert [label.decode() for label in run["posterior/FARMS"]] == list(farms)
    filled = run["posterior_predictive/harvest"][..., ~seen]
    assert_moments(
        {"filled": filled}, {"filled": weighted_answer(weights, mean @ unseen.T, spread)}
    )


def test_gaussian_process(simrun):
    """Three parameters fit on a grid."""
    x, y = (column.astype(float) for column in columns("gaussian_process.csv").values())
    length_scale, amplitude, noise = grid((0.2, 8), (0.1, 8), (0.03, 3), points=36)
    kernel = np.exp(-0.5 * (np.subtract.outer(x, x) / length_scale[:, None, None]) ** 2)
    covariance = amplitude[:, None, None] ** 2 * kernel + noise[:, None, None] ** 2 * np.eye(len(x))
    log_weights = (
        -np.linalg.slogdet(covariance)[1] / 2
        - np.linalg.inv(covariance) @ y @ y / 2
        + stats.norm.logpdf(np.log([length_scale, amplitude]), 0, 0.5).sum(axis=0)
        + stats.norm.logpdf(np.log(noise), -1, 1)
    )
    weights = np.exp(log_weights - log_weights.max())
    points = {"length_scale": length_scale, "amplitude": amplitude, "noise": noise}
    exact = {name: weighted_answer(weights, values) for name, values in points.items()}
    assert_posterior(simrun.run("configs/gaussian_process.ini"), exact)


@pytest.mark.parametrize("example", ["mixture", "hidden_markov", "epidemic"])
def test_generating_values_are_recovered(simrun, example):
    run = simrun.run(f"configs/{example}.ini")
    for name, value in json.loads((DATA / "truth.json").read_text())[example].items():
        draws = run[f"posterior/{name}"].astype(float)
        mean, sd = draws.mean(axis=(0, 1)), draws.std(axis=(0, 1))
        assert np.all(np.abs(mean - value) < 4 * sd), name
        # The prior alone, or chains that sit apart, would pass the line above by being wide.
        assert np.all(sd < 0.5 * np.abs(value)), name
        assert np.all(draws.mean(axis=1).std(axis=0) < 0.25 * sd), name


@pytest.mark.parametrize("example", ["survival", "ordinal", "pharmacokinetics"])
def test_the_posterior_is_cmdstans(simrun, example):
    """bench/stan_examples.py has stored its moments."""
    stored = json.loads((ROOT / "tests/models/cmdstan_moments.json").read_text())[example]
    exact = {
        name: Answer(np.array(own["mean"]), np.array(own["sd"]), own["effective_draws"])
        for name, own in stored.items()
    }
    shorter = ["mcmc.chains=16", "mcmc.target_ess=2000"] if example == "pharmacokinetics" else []
    assert_posterior(simrun.run(f"configs/{example}.ini", *shorter), exact)


def test_the_script_writes_the_committed_data(tmp_path):
    subprocess.run([sys.executable, copy(DATA / "generate.py", tmp_path)], check=True)
    written = [path for path in tmp_path.iterdir() if path.suffix != ".py"]
    assert len(written) == 14
    for path in written:
        assert path.read_bytes() == (DATA / path.name).read_bytes(), path.name
