"""A narrow peak on top of a wide mode: it gets its weight, or the run says that it is in doubt."""

import numpy as np
import pytest
from exact import assert_mean
from scipy.stats import multivariate_normal, norm

# The likelihood is a mixture of two normals around 0, and the prior is N(0, 3).
SPIKE = """
    #include <simrun/posterior.h>
    typedef struct { real width; } Data;
    typedef struct { real x[3]; } Params;
    #define OBSERVATIONS 1
    real log_prior(shared const Params *p, global const Data *d) {
        return -dot_product(p->x, p->x, 3) / 18;
    }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        real wide = 0, narrow = 0;
        for (int k = 0; k < 3; k++) {
            wide += normal_lpdf(p->x[k], 0, 1);
            narrow += normal_lpdf(p->x[k], 0, d->width);
        }
        return log_mix(0.1, wide, narrow);
    }
"""


def masses(width):
    return np.array([0.1, 0.9]) * norm.pdf(0, 0, np.hypot(3, [1, width])) ** 3


def test_auto_weighs_a_peak_that_no_chain_falls_into(simrun):
    run = simrun.model(SPIKE, data={"width": 0.002})
    assert "has a narrow peak" in run.stderr
    assert (run.attrs["sampler"], run.attrs["converged"]) == ("tempering", 1)
    is_inside = np.linalg.norm(run["posterior/x"], axis=-1) < 0.02
    assert_mean(is_inside, masses(0.002)[1] / masses(0.002).sum(), "the peak's weight", 0.005)


def test_a_named_sampler_says_that_it_has_missed_the_peak(simrun):
    run = simrun.model(SPIKE, "mcmc.sampler=chees", data={"width": 0.002})
    assert run.attrs["converged"] == 0
    assert "a narrow peak that holds much of the mass" in run.stdout


def test_the_evidence_is_right_or_is_in_doubt(simrun):
    """Hundreds of particles find the widest peak in time, a handful the next, and none the last."""
    config = simrun.configure(
        SPIKE, "[mcmc]\nsampler = smc\nwarmup = 60\ndraws = 8\n", {"width": 1}
    )
    wide, middling, narrow = (simrun.run(config, f"data.width={w}") for w in (0.3, 0.06, 0.002))
    assert [run.attrs["converged"] for run in (wide, middling, narrow)] == [1, 0, 0]
    error = wide.attrs["log_marginal_likelihood"] - np.log(masses(0.3).sum())
    assert abs(error) < 5 * np.sqrt(8 / 4096)  # each of at most 16 stages adds under 0.5 / chains
    assert "a narrow peak" in narrow.stdout


# The mixtures below are of N(0, 1) and terms of the data's weights, places and widths.
HIDDEN = """
    #include <simrun/posterior.h>
    typedef struct { real weight[K], place[K], width[K]; } Data;
    typedef struct { real x[4]; } Params;
    real term(shared const Params *p, global const Data *d, int k) {
        real total = log(d->weight[k]);
        for (int i = 0; i < 4; i++)
            total += normal_lpdf(p->x[i], i ? p->x[0] : d->place[k], d->width[k]);
        return total;
    }
    real log_prior(shared const Params *p, global const Data *d) {
        MIXTURE
    }
"""
MIXTURES = {
    "running": "real total = -INFINITY;"
    "for (int k = 0; k < K; k++) total = log_sum_exp(total, term(p, d, k)); return total;",
    "array": "real terms[K];"
    "for (int k = 0; k < K; k++) terms[k] = term(p, d, k); return log_sum_exp_array(terms, K);",
    "nested": "return log_mix(0.5, term(p, d, 0),log_sum_exp(term(p, d, 1), term(p, d, 2)));",
}
SPIKE_AND_FAR_BASIN = {"weight": [0.5, 0.3, 0.2], "place": [0, 1.5, 40], "width": [1, 0.001, 0.01]}


@pytest.mark.parametrize(
    ("mixture", "precision"), [("running", "auto"), ("array", "double"), ("nested", "single")]
)
def test_auto_weighs_an_off_centre_spike_and_a_tiny_far_basin(simrun, mixture, precision):
    source = HIDDEN.replace("MIXTURE", MIXTURES[mixture])
    run = simrun.model(source, f"device.precision={precision}", data=SPIKE_AND_FAR_BASIN)
    assert (run.attrs["sampler"], run.attrs["converged"]) == ("tempering", 1)
    for weight, place, width in list(zip(*SPIKE_AND_FAR_BASIN.values(), strict=True))[1:]:
        is_inside = abs(run["posterior/x"] - place).max(axis=-1) < 10 * width
        assert_mean(is_inside, weight, f"the weight at {place}", 0.01)


@pytest.mark.parametrize(
    ("weights", "widths", "converged"),
    [
        ([0.5, 0.3, 0.2], [1, 0.001, 1], 0),
        ([0.5, 1e-6, 0.5], [1, 0.001, 1], 1),
        ([1] * 3, [1, 0.7, 1], 1),
    ],
)
def test_a_named_sampler_doubts_only_a_hidden_term_that_matters(simrun, weights, widths, converged):
    data = {"weight": weights, "place": [0, 1.5, -1], "width": widths}
    run = simrun.model(
        HIDDEN.replace("MIXTURE", MIXTURES["running"]), "mcmc.sampler=chees", data=data
    )
    assert run.attrs["converged"] == converged
    assert ("a narrow peak" in run.stdout) != converged


# A slab N(0, 1) and a spike N(0, 0.001) of equal weight, and one observation of 2 with an sd of 1.
SPIKE_AND_SLAB = """
    #include <simrun/posterior.h>
    typedef struct { real x; } Params;
    real log_prior(shared const Params *p, global const Data *d) {
        real spike = normal_lpdf(p->x, 0, 0.001), slab = normal_lpdf(p->x, 0, 1);
        return PRIOR + normal_lpdf(2, p->x, 1);
    }
"""
PRIORS = {
    "by_the_library": "log_mix(0.5, spike, slab)",
    "by_hand": "log(0.5 * exp(spike) + exp(slab) / 2)",
    "by_a_ratio": "slab + log1p_exp(spike - slab)",
    "in_disguise": "slab + log1p(pow(M_E, spike - slab))",
}


@pytest.mark.parametrize("form", PRIORS)
def test_a_spike_in_the_prior_gets_its_weight(simrun, form):
    run = simrun.model(SPIKE_AND_SLAB.replace("PRIOR", PRIORS[form]))
    spike, slab = norm.pdf(2, 0, np.hypot(1, [0.001, 1]))
    assert run.attrs["converged"] == 1
    assert_mean(run["posterior/x"], slab / (spike + slab), "x", 0.015)


REGRESSION = """
    #include <simrun/posterior.h>
    typedef struct { real X[N][K], y[N]; } Data;
    typedef struct { real b[K]; } Params;
    #define OBSERVATIONS N
    real log_prior(shared const Params *p, global const Data *d) {
        real total = log_mix(0.5, normal_lpdf(p->b[0], 0, 1e-4), normal_lpdf(p->b[0], 0, 1));
        for (int k = 1; k < K; k++)
            total += normal_lpdf(p->b[k], 0, 1);
        return total;
    }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        return normal_lpdf(d->y[i], dot_product(d->X[i], p->b, K), 1);
    }
"""


def regression_data(columns, slope):
    """Least squares gives the first column that slope, and the others none."""
    random = np.random.default_rng(1)
    x, noise = random.normal(size=(1000, columns)), random.normal(size=1000)
    return x, x[:, 0] * slope + noise - x @ np.linalg.lstsq(x, noise)[0]


def test_a_spike_gets_its_weight_in_a_regression_of_many_rows(simrun):
    x, y = regression_data(15, 0.09)
    run = simrun.model(REGRESSION, "mcmc.target_ess=2000", data={"X": x.tolist(), "y": y.tolist()})
    slab = multivariate_normal.logpdf(y, cov=np.eye(1000) + x @ x.T)
    spike = multivariate_normal.logpdf(y, cov=np.eye(1000) + x * [1e-8, *[1] * 14] @ x.T)
    assert run.attrs["converged"] == 1
    is_inside = abs(run["posterior/b"][..., 0]) < 5e-4
    assert_mean(is_inside, 1 / (1 + np.exp(slab - spike)), "the spike's weight", 0.02)


@pytest.mark.parametrize(("slope", "converged"), [(0.12, 0), (0.4, 1)])
def test_a_spike_is_found_among_many_rows_and_columns(simrun, slope, converged):
    x, y = regression_data(110, slope)
    settings = ["mcmc.sampler=chees", "mcmc.target_ess=2000"]
    run = simrun.model(REGRESSION, *settings, data={"X": x.tolist(), "y": y.tolist()})
    assert run.attrs["converged"] == converged
    assert ("a narrow peak" in run.stdout) != converged


@pytest.mark.parametrize("chains", [2, 4, 8])
def test_the_summit_of_a_skewed_posterior_is_no_peak(simrun, chains):
    for seed in range(1, 7):
        run = simrun.run(
            "configs/model.ini", f"mcmc.chains={chains}", "mcmc.draws=10", f"run.seed={seed}"
        )
        assert run.attrs["sampler"] != "tempering"
