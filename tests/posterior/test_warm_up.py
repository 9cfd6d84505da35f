"""Warm-up with default settings, on posteriors that lie far from the start or are badly scaled."""

import numpy as np
import pytest
from exact import assert_moments

REGRESSION = """
    #include <simrun/posterior.h>
    typedef struct { real X[N][K], y[N]; } Data;
    typedef struct { real beta[K]; real sigma LOWER(0); } Params;
    #define OBSERVATIONS N
    real log_prior(shared const Params *p, global const Data *d) { return -log(p->sigma); }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        return normal_lpdf(d->y[i], dot_product(d->X[i], p->beta, K), p->sigma);
    }
"""
N = 60
RANDOM = np.random.default_rng(3)
A, B, NOISE = RANDOM.normal(size=(3, N))
ONES, YEARS = np.ones(N), 3950.0 + np.arange(N)
TABLES = {
    "uncentred years": ([ONES, YEARS, A], 0.02 * YEARS - 60 + NOISE),
    "large units": ([ONES, 67 + 4 * A, B > 0], 5000 * A + 2e4 + 19000 * NOISE),
    "huge units": ([ONES, A, 1e4 * B], 3e9 + 1e9 * A + 2e8 * NOISE),
    "tiny noise": ([ONES, A, B], 0.001 * A + 1e-6 * NOISE),
    "near copies": ([ONES, 100 * A, 100 * A + 0.1 * B], 500 + 300 * A + NOISE),
}


@pytest.mark.parametrize("settings", ["", "mcmc.sampler=nuts", "mcmc.chains=4 mcmc.draws=4000"])
@pytest.mark.parametrize("table", TABLES)
def test_regressions_in_any_units_reach_their_closed_form(simrun, table, settings):
    columns, y = TABLES[table]
    design = np.column_stack(columns).astype(np.float32).astype(float)
    y = y.astype(np.float32).astype(float)
    run = simrun.model(REGRESSION, *settings.split(), data={"X": design, "y": y})
    assert run["sample_stats/n_steps"].mean() < 16

    inverse = np.linalg.pinv(design)
    beta = inverse @ y
    variance = np.sum((y - design @ beta) ** 2) / (N - 3 - 2)  # the posterior mean of sigma^2
    batches = run["posterior/beta"].reshape(32, -1, 3)
    assert_moments(batches, beta, variance * np.sum(inverse**2, axis=1), "beta")


def test_a_dense_metric_in_blocks_undoes_strong_correlations(simrun):
    """Past 32 dimensions the factor lies in blocks of 8, and 43 leaves the last one part empty."""
    source = """
        #include <simrun/posterior.h>
        typedef struct { real x[43]; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            real lp = normal_lpdf(p->x[0], 0, 1);
            for (int k = 1; k < 43; k++)
                lp += normal_lpdf(p->x[k], p->x[k - 1] + 1, 0.1);
            return lp;
        }
    """
    run = simrun.model(source, "mcmc.chains=128", "mcmc.draws=200")
    assert run.attrs["metric"] == "dense"
    assert_moments(run["posterior/x"], np.arange(43), 1 + np.arange(43) / 100, "x")
    assert_moments(np.diff(run["posterior/x"]), np.ones(42), np.full(42, 0.01), "the steps")
    assert run["sample_stats/n_steps"].mean() < 8  # a diagonal metric needs about a hundred


# A random walk needs the longer to mix along this curve, the more it is bent.
CURVE = """
    #include <simrun/posterior.h>
    typedef struct { real bend; } Data;
    typedef struct { real x, y; } Params;
    real log_prior(shared const Params *p, global const Data *d) {
        return normal_lpdf(p->x, 0, 1) + normal_lpdf(p->y, d->bend * p->x * p->x, 1);
    }
"""


def test_warm_up_and_thinning_follow_the_mixing(simrun):
    config = simrun.configure(CURVE, "[mcmc]\nsampler = metropolis\nchains = 256\n", {"bend": 0})
    quick, slow = simrun.run(config), simrun.run(config, "data.bend=5")
    assert quick.attrs["warmup"] < 500 < slow.attrs["warmup"]
    assert quick.attrs["thin"] < 4 < slow.attrs["thin"]
    for run in quick, slow:
        x = run["posterior/x"]
        assert_moments(x, 0, 1, "x")
        assert np.mean(x[:, 1:] * x[:, :-1]) < 0.25

    fixed = simrun.run(config, "data.bend=5", "mcmc.warmup=120", "mcmc.draws=50")
    assert (fixed.attrs["warmup"], fixed.attrs["thin"]) == (120, 1)
