"""Where a parameter stops mattering, a low plateau can hold much of its variance."""

import numpy as np
import pytest
from exact import assert_mean

# Past a log rate of about 2.5, the curve has reached its top before the first time.
SATURATION = """
    #include <simrun/posterior.h>
    typedef struct { real t[N], y[N], noise; } Data;
    typedef struct { real log_rate, top; } Params;
    #define OBSERVATIONS N
    real log_prior(shared const Params *p, global const Data *d) {
        return normal_lpdf(p->log_rate, 0, 10) + normal_lpdf(p->top, 1, 0.1);
    }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        return normal_lpdf(d->y[i], p->top * (1 - exp(-exp(p->log_rate) * d->t[i])), d->noise);
    }
"""
TIMES = np.array([0.5, 1, 3, 5, 7, 9, 11, 13])


def data_with(noise):
    return {"t": TIMES, "y": 1 - np.exp(-TIMES), "noise": noise}


def marginal_of_log_rate(noise):
    log_rate, top = np.linspace(-5, 60, 6501), np.linspace(0.5, 1.5, 201)
    curve = top[:, None] * (1 - np.exp(-np.exp(log_rate)[:, None, None] * TIMES))
    misfit = (((curve - data_with(noise)["y"]) / noise) ** 2).sum(-1)
    density = np.exp(-(misfit + (log_rate[:, None] / 10) ** 2 + ((top - 1) / 0.1) ** 2) / 2).sum(1)
    return log_rate, density / density.sum()


BESIDE_EFFECTS = SATURATION.replace("log_rate, top;", "log_rate, top, z[110];").replace(
    "1, 0.1);", "1, 0.1) - dot_product(p->z, p->z, 110) / 2;"
)


@pytest.mark.parametrize(
    ("source", "noise", "ess"),
    [(SATURATION, 0.135, 200000), (BESIDE_EFFECTS, 0.15, 30000)],
    ids=["alone", "beside effects"],
)
def test_a_shelf_gets_its_share_of_the_variance(simrun, source, noise, ess):
    run = simrun.model(source, f"mcmc.target_ess={ess}", data=data_with(noise))
    log_rate, mass = marginal_of_log_rate(noise)
    assert "has a long, low tail" in run.stderr
    assert run.attrs["converged"] == 1
    share = mass[log_rate > 3].sum()
    assert_mean(run["posterior/log_rate"] > 3, share, "the shelf's mass", share / 5)


def test_a_shelf_along_a_ridge_gets_its_share(simrun):
    """Once the half dose passes every dose given, only the ratio of the two parameters matters."""
    source = """
        #include <simrun/posterior.h>
        typedef struct { real dose[N], y[N]; } Data;
        typedef struct { real log_top, log_half; } Params;
        #define OBSERVATIONS N
        real log_prior(shared const Params *p, global const Data *d) {
            return normal_lpdf(p->log_top, 0, 10) + normal_lpdf(p->log_half, 0, 10);
        }
        real log_likelihood(shared const Params *p, global const Data *d, int i) {
            real share = d->dose[i] / (d->dose[i] + exp(p->log_half));
            return normal_lpdf(d->y[i], exp(p->log_top) * share, 1);
        }
    """
    dose = np.repeat([0, 1, 3, 10, 30, 100], 2)
    y = 8 * dose / (dose + 27)
    top, half = np.linspace(0, 45, 1500)[:, None], np.linspace(-2, 48, 1500)
    misfit = sum(
        (b - np.exp(top) * a / (a + np.exp(half))) ** 2 for a, b in zip(dose, y, strict=True)
    )
    mass = np.exp(-(misfit + (top**2 + half**2) / 100) / 2).sum(0)
    share = mass[half > 8].sum() / mass.sum()
    config = simrun.configure(source, "[mcmc]\ntarget_ess = 40000\n", {"dose": dose, "y": y})
    for seed in range(4):
        run = simrun.run(config, f"run.seed={seed}")
        assert "has a long, low tail" in run.stderr
        assert_mean(run["posterior/log_half"] > 8, share, "the shelf's mass", share / 4)


def test_a_named_sampler_says_that_it_has_missed_the_shelf(simrun):
    run = simrun.model(SATURATION, "mcmc.sampler=chees", data=data_with(0.135))
    assert run.attrs["converged"] == 0
    assert "a long, low tail" in run.stdout


def test_a_shelf_that_holds_nothing_is_left_alone(simrun):
    run = simrun.model(SATURATION, data=data_with(0.08))
    assert (run.attrs["sampler"], run.attrs["converged"]) == ("chees", 1)


def test_a_heavy_tail_is_no_shelf(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real x[3]; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            real lp = 0;
            for (int k = 0; k < 3; k++) lp += student_t_lpdf(p->x[k], 5, 0, 1);
            return lp;
        }
    """
    assert simrun.model(source).attrs["sampler"] == "chees"
