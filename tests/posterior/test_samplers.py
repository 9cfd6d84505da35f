"""Every sampler against the same exact answers."""

import numpy as np
import pytest
from conftest import ROOT
from exact import STANDARD_ERRORS, assert_mean, assert_moments

SAMPLERS = ["chees", "nuts", "metropolis", "ensemble", "tempering", "smc"]
Y = np.random.default_rng(1).normal(1.5, 2, 43)
OUTER = 3 / (2 * np.sqrt(np.pi))  # the mean of the largest of three normals
OUTER_VARIANCE = 1 + np.sqrt(3) / (2 * np.pi) - OUTER**2
SHARES = np.array([[2, 3, 5], [1, 1, 1]]) / [[10], [3]]
MOMENTS = {
    "mu": (Y.sum() / (4 + len(Y)), 4 / (4 + len(Y))),
    "above": (2.5, 0.75),
    "below": (-1.5, 0.25),
    "between": (3.2, 0.36),
    "a": (1 / 3, 1 / 18),
    "b": (1 / 3, 1 / 18),
    "c": (4 / 3, 19 / 18),
    "sorted": ([-OUTER, 0, OUTER], [OUTER_VARIANCE, 1 - np.sqrt(3) / np.pi, OUTER_VARIANCE]),
    "rising": ([0.5, 1.5], [0.25, 1.25]),
    "shares": (SHARES, SHARES * (1 - SHARES) / [[11], [4]]),
    "correlations": (0, 1 / 6),
}


@pytest.fixture
def constraints(simrun):
    source = (ROOT / "tests/models/constraints.cl").read_text()
    return simrun.configure(source, data={"y": Y})


def assert_exact(run):
    for name, (mean, variance) in MOMENTS.items():
        assert_moments(run[f"posterior/{name}"], np.array(mean), np.array(variance), name)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_every_constraint_has_its_exact_moments(simrun, constraints, sampler):
    chains = 1024 if sampler == "smc" else 100
    run = simrun.run(constraints, f"mcmc.sampler={sampler}", f"mcmc.chains={chains}")
    assert run.attrs["sampler"] == sampler
    assert run.attrs["sampling_non_finite"] == 0
    assert_exact(run)


@pytest.mark.parametrize(
    "settings",
    [
        "mcmc.sampler=chees mcmc.slices=3 device.shared=local",
        "mcmc.sampler=nuts mcmc.slices=4 device.shared=global mcmc.metric=diagonal",
        "mcmc.sampler=metropolis mcmc.slices=2",
        "mcmc.sampler=chees device.precision=double mcmc.metric=diagonal",
    ],
)
def test_every_layout_gives_the_exact_moments(simrun, constraints, settings):
    assert_exact(simrun.run(constraints, "mcmc.chains=67", "mcmc.draws=600", *settings.split()))


def test_transforms_have_the_right_gradients(simrun, constraints):
    assert simrun("check", constraints, "--only=gradient").stdout.count("agrees") == len(MOMENTS)


def test_auto_takes_nuts_for_few_chains_and_chees_for_many(simrun):
    for chains, sampler in [(1, "nuts"), (4, "nuts"), (64, "chees")]:
        run = simrun.run("configs/model.ini", f"mcmc.chains={chains}", "mcmc.draws=10")
        assert run.attrs["sampler"] == sampler


SCALED = """
    #include <simrun/posterior.h>
    typedef struct { real x[4]; } Params;
    real log_prior(shared const Params *p, global const Data *d) {
        real a = (p->x[0] - 5000) / 1000, b = p->x[1] * 1000;
        real c = (p->x[2] - p->x[3]) * 100, e = p->x[3] - 50;
        return -0.5 * (a * a + b * b + c * c + e * e);
    }
"""


@pytest.mark.parametrize("sampler", ["chees", "nuts"])
def test_the_metric_undoes_scales_and_correlations(simrun, sampler):
    run = simrun.model(SCALED, f"mcmc.sampler={sampler}", "mcmc.chains=64")
    assert_moments(run["posterior/x"], [5000, 0, 50, 50], np.array([1e6, 1e-6, 1.0001, 1]), "x")
    assert run["sample_stats/n_steps"].mean() < 8


WALLED = """
    #include <simrun/posterior.h>
    typedef struct { real half_normal, flat; } Params;
    real log_prior(shared const Params *p, global const Data *d) {
        if (p->half_normal < 0)
            return -INFINITY;
        return -0.5 * p->half_normal * p->half_normal + 0 * sqrt(1 - p->flat * p->flat);
    }
"""


@pytest.mark.parametrize("sampler", ["chees", "nuts", "metropolis"])
def test_a_model_may_reject_points_and_nan_is_counted(simrun, sampler):
    run = simrun.model(WALLED, f"mcmc.sampler={sampler}", "mcmc.chains=64")
    assert_moments(run["posterior/half_normal"], np.sqrt(2 / np.pi), 1 - 2 / np.pi, "half_normal")
    assert_moments(run["posterior/flat"], 0, 1 / 3, "flat")
    assert run.attrs["sampling_non_finite"] > 0
    assert "NaN" in run.stderr
    assert run["sample_stats/n_steps"].mean() < 20


def test_walls_far_from_the_start_bound_a_level_density(simrun):
    source = WALLED.replace("p->flat * p->flat", "p->flat * p->flat / 1e8")
    run = simrun.model(source, "mcmc.chains=64")
    assert_moments(run["posterior/half_normal"], np.sqrt(2 / np.pi), 1 - 2 / np.pi, "half_normal")
    assert_moments(run["posterior/flat"], 0, 1e8 / 3, "flat")


PREDICTING = """
    #include <simrun/posterior.h>
    typedef struct { real y[N]; real doubled[N] DERIVED; } Data;
    typedef struct { real mu; bool positive DERIVED; } Params;
    typedef struct { real next[2]; int from_chain, from_draw, untouched; } Predicted;
    #define OBSERVATIONS N
    void prepare(global Data *d) {
        for (int i = 0; i < N; i++)
            d->doubled[i] = 2 * d->y[i];
    }
    void derive(shared Params *p, global const Data *d) { p->positive = p->mu > 0; }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        return normal_lpdf(d->doubled[i], p->mu, 1);
    }
    void predict(global Predicted *out, shared const Params *p, global const Data *d, Context *c) {
        for (int k = 0; k < 2; k++)
            out->next[k] += p->mu + rng_normal(c->rng);
        out->from_chain = c->world;
        out->from_draw = c->step;
    }
"""


def test_prepare_derive_predict_and_pointwise_terms_reach_the_result(simrun):
    y = np.array([0.5, -0.25, 0.125, 0])
    run = simrun.model(PREDICTING, "mcmc.chains=64", "output.log_likelihood=yes", data={"y": y})
    mu = run["posterior/mu"].astype(float)
    assert_moments(mu, 2 * y.mean(), 1 / 4, "mu")
    assert_moments(run["posterior_predictive/next"], 2 * y.mean(), 5 / 4, "next")
    np.testing.assert_array_equal(run["constant_data/doubled"], 2 * y)
    np.testing.assert_array_equal(run["posterior/positive"], mu > 0)
    chain, draw = np.indices(mu.shape)
    np.testing.assert_array_equal(run["posterior_predictive/from_chain"], chain)
    np.testing.assert_array_equal(run["posterior_predictive/from_draw"], draw)
    assert not run["posterior_predictive/untouched"].any()
    terms = -0.5 * (2 * y - mu[..., None]) ** 2 - 0.5 * np.log(2 * np.pi)
    np.testing.assert_allclose(run["log_likelihood/observations"], terms, rtol=1e-5)
    np.testing.assert_allclose(run["sample_stats/lp"], terms.sum(axis=-1), rtol=1e-5)
    kinetic = run["sample_stats/energy"] + run["sample_stats/lp"]
    assert_mean(kinetic, 0.5, "kinetic energy", 0.01)


def test_chains_start_from_the_given_values(simrun, constraints):
    given = {
        "above": 4,
        "b": 0.001,
        "sorted": [-3, 0.5, 7],
        "rising": [2, 9],
        "shares": [0.2, 0.3, 0.5, 0.9, 0.05, 0.05],
        "factor": [1, 0, 0, 0.6, 0.8, 0, -0.36, 0.48, 0.8],
    }
    settings = [f"init.{name}={str(value).strip('[]')}" for name, value in given.items()]
    still = ["mcmc.warmup=0", "mcmc.draws=1", "mcmc.sampler=metropolis", "mcmc.max_steps=1"]
    run = simrun.run(constraints, "mcmc.chains=64", *still, *settings)
    for name, value in given.items():
        draws = run[f"posterior/{name}"].reshape(64, -1)
        stayed = np.isclose(draws, np.ravel(value), rtol=1e-4, atol=1e-6).all(axis=1)
        assert stayed.sum() > 10, name


def test_pointwise_terms_give_arviz_the_exact_leave_one_out_densities(simrun, constraints):
    arviz = pytest.importorskip("arviz")
    run = simrun.run(constraints, "mcmc.chains=100", "mcmc.draws=200", "output.log_likelihood=yes")
    found = arviz.loo(arviz.from_netcdf(run.path), pointwise=True, reff=1)
    others = len(Y) - 1
    mean, variance = (Y.sum() - Y) / (4 + others), 4 + 4 / (4 + others)
    exact = -0.5 * (Y - mean) ** 2 / variance - 0.5 * np.log(2 * np.pi * variance)
    # Standard errors, for draws of which one in four counts.
    errors = run["log_likelihood/observations"].std(axis=(0, 1)) / np.sqrt(100 * 200 / 4)
    assert np.all(np.abs(found.loo_i.values - exact) < STANDARD_ERRORS * errors)
