"""However work-items and work-groups share a chain's observations, they find the same density."""

import numpy as np
import pytest
from exact import assert_moments

# Rows this long make the work-items of two chains pair up. The number is no multiple of a run.
ROWS, COLUMNS = 403, 8
REGRESSION = """
    #include <simrun/posterior.h>
    typedef struct { real X[N][D], y[N]; } Data;
    typedef struct { real beta[D]; real apart LOWER(0); real doubled[D] DERIVED; } Params;
    #define OBSERVATIONS N
    void derive(shared Params *p, global const Data *d) {
        for (int k = 0; k < D; k++)
            p->doubled[k] = 2 * p->beta[k];
    }
    real log_prior(shared const Params *p, global const Data *d) {
        real lp = -p->apart;
        for (int k = 0; k < D; k++)
            lp -= 50 * p->beta[k] * p->beta[k];
        return lp;
    }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        real miss = d->y[i] - dot_product(d->X[i], p->doubled, D);
        return -0.5 * miss * miss;
    }
"""
RANDOM = np.random.default_rng(2)
X = RANDOM.normal(0, 0.5, (ROWS, COLUMNS))
Y = X @ RANDOM.normal(0, 0.2, COLUMNS) + RANDOM.normal(size=ROWS)
COVARIANCE = np.linalg.inv(4 * X.T @ X + 100 * np.eye(COLUMNS))
MEAN = COVARIANCE @ (2 * X.T @ Y)


@pytest.fixture
def regression(simrun):
    return simrun.configure(REGRESSION, "[mcmc]\nwarmup = 150\ndraws = 100\n", {"X": X, "y": Y})


def assert_exact(run):
    beta, apart = run["posterior/beta"].astype(float), run["posterior/apart"].astype(float)
    assert_moments(beta, MEAN, np.diag(COVARIANCE), "beta")
    assert_moments(apart, 1, 1, "apart")
    misses = Y - 2 * beta @ X.T
    density = np.log(apart) - apart - 50 * (beta**2).sum(-1) - 0.5 * (misses**2).sum(-1)
    np.testing.assert_allclose(run["sample_stats/lp"], density, rtol=1e-6)


@pytest.mark.parametrize(
    "settings",
    [
        "mcmc.sampler=chees mcmc.slices=2 mcmc.slice_groups=3",
        "mcmc.sampler=nuts mcmc.slice_groups=2 device.shared=global mcmc.draws=200",
        "mcmc.sampler=ensemble mcmc.slices=20 mcmc.slice_groups=2",
    ],
)
def test_shared_observations_give_the_exact_posterior_and_the_same_bits(
    simrun, regression, settings
):
    run = simrun.run(regression, "mcmc.chains=37", *settings.split())
    assert_exact(run)
    again = simrun.write("again.ini", run.attrs["configuration"])
    assert simrun.run(again, "run.launch_length=7").datasets() == run.datasets()


def test_groups_need_slices(simrun, regression):
    run = simrun.run(regression, "mcmc.slices=1", "mcmc.slice_groups=2", status=2)
    assert "at least 2 slices" in run.stderr


def test_smc_gives_the_same_bits_in_smaller_work_groups(simrun, regression, monkeypatch):
    if "(GPU" in simrun("devices").stdout:
        pytest.skip("only PoCL can be told to allow smaller groups")
    settings = ["mcmc.sampler=smc", "mcmc.chains=203", "mcmc.warmup=20", "mcmc.draws=5"]
    usual = simrun.run(regression, *settings)
    monkeypatch.setenv("POCL_MAX_WORK_GROUP_SIZE", "12")
    assert simrun.run(regression, *settings).datasets() == usual.datasets()
