"""A CPU that evaluates eight chains at once gives what it does for one."""

import loop_programs
import numpy as np
import pytest
from exact import assert_moments
from layers import assert_exact_and_repeatable

INI = "[mcmc]\nlayout = pack\nchains = 37\nwarmup = 150\ndraws = 150\n"


@pytest.mark.parametrize(
    "settings",
    [
        "mcmc.sampler=chees",
        "mcmc.sampler=nuts device.precision=double",
        "mcmc.sampler=smc mcmc.chains=203 mcmc.draws=30",
        "mcmc.sampler=tempering",
    ],
)
def test_a_pack_gives_the_exact_posterior_and_the_same_bits(simrun, settings):
    assert "packs of 8" in assert_exact_and_repeatable(simrun, INI, settings).stderr


@pytest.mark.parametrize("seed", range(24))
def test_random_loops_give_a_pack_the_gradient_of_plain_ones(simrun, seed):
    ini = "[mcmc]\nlayout = pack\nsampler = chees\nchains = 9\nmax_steps = 2\n"
    source, data = loop_programs.random_model(seed), loop_programs.data_of(seed)
    loop_programs.compare_with_plain_loop(simrun, source, ini, data)


WIDE = """
    #include <simrun/posterior.h>
    typedef struct { real X[N][D], y[N]; } Data;
    typedef struct { real beta[D]; } Params;
    #define OBSERVATIONS N
    real log_prior(shared const Params *p, global const Data *d) {
        return -dot_product(p->beta, p->beta, D) / 2;
    }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        return normal_lpdf(d->y[i], dot_product(d->X[i], p->beta, D), 1);
    }
"""


def test_a_wide_regression_runs_in_packs_by_default(simrun):
    """Its rows are taken eight at a time, and its momenta are drawn in vectors."""
    rng = np.random.default_rng(3)
    x, y = rng.normal(0, 0.1, (51, 131)), rng.normal(size=51)
    run = simrun.model(WIDE, data={"X": x, "y": y})
    assert "packs of 8" in run.stderr
    covariance = np.linalg.inv(np.eye(131) + x.T @ x)
    assert_moments(run["posterior/beta"], covariance @ x.T @ y, np.diag(covariance), "beta")


def test_only_the_chain_that_overruns_is_blamed(simrun):
    """A rejected point may leave its table, and must not stop the chains beside it."""
    source = """
        #include <simrun/posterior.h>
        typedef struct { real table[3]; } Data;
        typedef struct { real x; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            real step = d->table[(int)fabs(p->x)];
            return fabs(p->x) < LIMIT ? step - p->x * p->x / 2 : -INFINITY;
        }
    """
    data = {"table": [0, 0, 0]}
    run = simrun.model(source, "sizes.LIMIT=3", ini=INI, data=data)
    assert_moments(run["posterior/x"], 0, 0.97334, "x")  # of a normal cut off at 3
    again = simrun.model(source, "sizes.LIMIT=3", "run.launch_length=7", ini=INI, data=data)
    assert again.datasets() == run.datasets()
    run = simrun.model(source, "sizes.LIMIT=9", ini=INI, data=data, status=1)
    assert "model.cl:5: overrun" in run.stderr


def test_each_chain_of_a_pack_draws_starts_until_one_has_a_density(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real edge; } Data;
        typedef struct { real x, y; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            bool inside = p->x > d->edge && p->y > d->edge;
            return inside ? -(p->x * p->x + p->y * p->y) / 2 : -INFINITY;
        }
    """
    run = simrun.model(source, ini=INI, data={"edge": 0})
    assert "found no point" not in run.stderr
    assert run["posterior/x"].min() > 0 and run["posterior/y"].min() > 0
