"""Centred hierarchies of many weakly known effects, whose necks only rescaling reaches."""

import signal

import numpy as np
import pytest
from cluster_support import Job, assert_same, checkpoint_ends
from exact import assert_mean, assert_moments

COUNT = 80
HEAD = """
    #include <simrun/posterior.h>
    typedef struct { real y[J], x[J], noise; } Data;
    typedef struct { real slope, scale LOWER(0), effect[J]; } Params;
    #define OBSERVATIONS J
    real log_likelihood(shared const Params *p, global const Data *d, int j) {
        return normal_lpdf(d->y[j], p->effect[j], d->noise);
    }
    real log_prior(shared const Params *p, global const Data *d) {
        real total = normal_lpdf(p->slope, 0, 2) + lognormal_lpdf(p->scale, MEDIAN, WIDTH);
        for (int j = 0; j < J; j++)
            total += EFFECT;
        return total;
    }
"""
X = np.linspace(-1, 1, COUNT)
STEPS = np.minimum.outer(np.arange(COUNT), np.arange(COUNT))

# The effects' prior, that of the scale's logarithm, and the effects' covariance for a scale.
MODELS = {
    "regression": (
        "normal_lpdf(p->effect[j], p->slope * d->x[j], p->scale)",
        (-1.5, 1.5),
        lambda scale: 4 * np.outer(X, X) + scale**2 * np.eye(COUNT),
    ),
    "walk with a precision": (
        "normal_lpdf(p->effect[j], j ? p->effect[j - 1] : 0, j ? rsqrt(p->scale) : 2)",
        (8, 2),
        lambda precision: 4 + STEPS / precision,
    ),
}


def source(name):
    effect, (median, width), _ = MODELS[name]
    return HEAD.replace("EFFECT", effect).replace("MEDIAN, WIDTH", f"{median}, {width}")


def data(spread, noise=1):
    draws = np.random.default_rng(1).normal(size=COUNT)
    return {"y": draws / draws.std() * np.hypot(spread, noise), "x": X, "noise": noise}


def exact_weights(name, y):
    """Over a grid of the scale's logarithm, with the effects and the slope integrated out."""
    _, (median, width), covariance = MODELS[name]
    grid = median + width * np.linspace(-6, 6, 601)
    level = -(((grid - median) / width) ** 2) / 2
    for i, place in enumerate(grid):
        whole = covariance(np.exp(place)) + np.eye(COUNT)
        level[i] -= (np.linalg.slogdet(whole)[1] + y @ np.linalg.solve(whole, y)) / 2
    weights = np.exp(level - level.max())
    return grid, weights / weights.sum()


@pytest.mark.parametrize(("name", "spread"), [("regression", 0.7), ("walk with a precision", 0)])
def test_the_neck_has_its_share_of_the_mass(simrun, name, spread):
    given = data(spread)
    run = simrun.model(source(name), "mcmc.chains=64", "mcmc.draws=600", "mcmc.thin=16", data=given)
    assert (run.attrs["funnels"], run.attrs["sampler"]) == (1, "chees")
    assert "scale and effect will also be rescaled together" in run.stderr
    grid, weights = exact_weights(name, given["y"])
    draws, mean = np.log(run["posterior/scale"]), weights @ grid
    assert_moments(draws, mean, weights @ (grid - mean) ** 2, "the scale's logarithm")
    for share in (0.01, 0.99):
        last = np.searchsorted(np.cumsum(weights), share)
        edge = grid[last : last + 2].mean()
        assert_mean(draws < edge, weights[: last + 1].sum(), f"the share below {edge}", 0.003)


def test_effects_that_the_data_tell_apart_are_left_alone(simrun):
    settings = "mcmc.chains=64", "mcmc.warmup=200", "mcmc.draws=1"
    run = simrun.model(source("regression"), *settings, data=data(1, noise=0.2))
    assert (run.attrs["funnels"], run.attrs["retries"]) == (0, 0)


def test_a_killed_run_and_other_launches_give_the_same_bits(simrun):
    job = Job(simrun, "chees")
    job.config = simrun.configure(source("regression"), data=data(0.7))
    job.settings = {"mcmc.chains": 64, "mcmc.warmup": 150, "mcmc.draws": 50}
    job.settings["run.launch_length"] = 12
    reference, calls = job.trace()
    assert reference.attrs["funnels"] == 1
    job.strike(checkpoint_ends(calls)[-3] + 1, signal.SIGKILL, status=-signal.SIGKILL)
    assert_same(job.run("run.launch_length=5"), reference)
