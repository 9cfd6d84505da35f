"""Posteriors with separate modes, on default settings, against their exact weights."""

import numpy as np
import pytest
from exact import assert_mean, assert_moments
from scipy import stats

# A normal for each mode, with the same centre and width in every dimension.
MIXTURE = """
    #include <simrun/posterior.h>
    typedef struct { real log_weight[M], centre[M], width[M]; } Data;
    typedef struct { real x[D]; int mode DERIVED; } Params;
    real term(shared const Params *p, global const Data *d, int m) {
        real lp = d->log_weight[m];
        for (int k = 0; k < D; k++)
            lp += normal_lpdf(p->x[k], d->centre[m], d->width[m]);
        return lp;
    }
    void derive(shared Params *p, global const Data *d) {
        for (int m = 1; m < M; m++)
            if (fabs(p->x[0] - d->centre[m]) < 5 * d->width[m])
                p->mode = m;
    }
    real log_prior(shared const Params *p, global const Data *d) {
        real terms[M];
        for (int m = 0; m < M; m++)
            terms[m] = term(p, d, m);
        return log_sum_exp_array(terms, M);
    }
"""


def mixture(simrun, weights, centres, widths, *settings, dimension=1):
    data = {"log_weight": np.log(weights), "centre": centres, "width": widths}
    return simrun.model(MIXTURE, f"sizes.D={dimension}", *settings, data=data)


def assert_weighed(run, weights):
    assert run.attrs["sampler"] == "tempering"
    assert run.attrs["converged"] == 1
    assert "warning" not in run.stderr
    for mode, weight in enumerate(weights):
        assert_mean(run["posterior/mode"] == mode, weight, f"the weight of mode {mode}", 0.006)


@pytest.mark.parametrize("seed", range(1, 6))
def test_two_modes_are_weighed_three_to_one(simrun, seed):
    run = mixture(simrun, [0.75, 0.25], [-4, 4], [0.5, 0.5], f"run.seed={seed}")
    assert_weighed(run, [0.75, 0.25])
    assert_moments(run["posterior/x"], -2, 12.25, "x")


@pytest.mark.parametrize(
    ("weights", "centres", "widths", "dimension", "settings"),
    [
        ([0.75, 0.25], [-4, 4], [0.5, 0.5], 1, "mcmc.chains=8"),
        ([0.75, 0.25], [-4, 4], [0.5, 0.5], 2, "mcmc.slices=2 mcmc.slice_groups=2"),
        ([0.5, 0.3, 0.2], [-3, 0, 4], [0.2, 0.1, 0.3], 3, ""),
        ([0.9, 0.1], [-1.5, 0.1], [0.02, 0.001], 1, ""),
        # The lighter mode is e^32 times as dense, and starts lead to both.
        ([0.8, 0.2], [-6, 1], [0.6, 0.15], 24, "mcmc.metric=diagonal"),
    ],
)
def test_modes_of_any_shape_get_their_weights(
    simrun, weights, centres, widths, dimension, settings
):
    run = mixture(simrun, weights, centres, widths, *settings.split(), dimension=dimension)
    assert_weighed(run, weights)


def test_modes_that_differ_in_one_of_many_coordinates_are_not_merged(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real side, x[200]; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            real lp = log_mix(0.7, normal_lpdf(p->side, -1, 0.16), normal_lpdf(p->side, 1, 0.16));
            for (int k = 0; k < 200; k++)
                lp += normal_lpdf(p->x[k], 0, 1);
            return lp;
        }
    """
    run = simrun.model(source, "mcmc.chains=32", "mcmc.target_ess=2000", "output.save=side")
    assert (run.attrs["sampler"], run.attrs["converged"]) == ("tempering", 1)
    assert_mean(run["posterior/side"] < 0, 0.7, "the heavier mode's weight", 0.02)


def test_chains_that_stuck_in_a_funnel_do_not_outweigh_another_mode(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real side, v, x[9]; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            real funnel = normal_lpdf(p->side, 1.5, 0.1) + normal_lpdf(p->v, 0, 2);
            real ball = normal_lpdf(p->side, -1.5, 0.1) + normal_lpdf(p->v, 0, 1);
            for (int k = 0; k < 9; k++) {
                funnel += normal_lpdf(p->x[k], 0, exp(p->v / 2));
                ball += normal_lpdf(p->x[k], 0, 1);
            }
            return log_mix(0.3, funnel, ball);
        }
    """
    run = simrun.model(source, "mcmc.draws=500")
    assert_mean(run["posterior/side"] > 0, 0.3, "the funnel's weight", 0.02)


def test_no_chain_is_flung_to_where_only_rounding_is_left(simrun):
    """At sizes past 10^20 the lgammas cancel to 0, which seems a far better fit."""
    source = """
        #include <simrun/posterior.h>
        typedef struct { real y[N]; } Data;
        typedef struct { real mean BETWEEN(0, 1), size LOWER(0); } Params;
        #define OBSERVATIONS N
        real log_prior(shared const Params *p, global const Data *d) {
            return lognormal_lpdf(p->size, 6, 2);
        }
        real rising(real x, real n) { return lgamma(x + n) - lgamma(x); }
        real log_likelihood(shared const Params *p, global const Data *d, int i) {
            return rising(p->mean * p->size, d->y[i]) - rising(p->size, 1e5) +
                   rising((1 - p->mean) * p->size, 1e5 - d->y[i]);
        }
    """
    y = np.array([2400, 3100, 3650, 2900, 2650, 3400])
    run = simrun.model(source, "device.precision=double", "mcmc.chains=2048", data={"y": y})
    mean, log_size = np.meshgrid(np.linspace(0.005, 0.1, 600), np.linspace(1, 12, 600))
    a, b = mean * np.exp(log_size), (1 - mean) * np.exp(log_size)
    level = sum(stats.betabinom.logpmf(k, 10**5, a, b) for k in y) - (log_size - 6) ** 2 / 8
    exact = np.average(log_size, weights=np.exp(level - level.max()))
    assert_mean(np.log(run["posterior/size"]), exact, "the log of the size", 0.01)


def test_a_few_chains_beyond_a_stretch_of_rounding_error_do_not_displace_the_rest(simrun):
    """The sine stands for the noise of terms that cancel, and the peak for what they leave."""
    source = """
        #include <simrun/posterior.h>
        typedef struct { real u; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            if (p->u > 1.7)
                return 50 + normal_lpdf(p->u, 1.9, 0.03);
            return normal_lpdf(p->u, 0, 0.2) + (p->u > 1.5 ? 5 * sin(1e12 * p->u * p->u) : 0);
        }
    """
    config = simrun.configure(source, "[device]\nprecision = double\n")
    runs = [simrun.run(config, f"run.seed={seed}") for seed in range(4)]
    # Chains that wander back there after the last survey leave the run unconverged.
    converged = [run for run in runs if run.attrs["converged"]]
    assert len(converged) >= 2
    for run in converged:
        assert run.attrs["restarted_chains"] > 0
        assert_moments(run["posterior/u"], 0, 0.04, "u")


def test_one_curved_ridge_is_not_taken_for_several_modes(simrun):
    """The straight line between two of its chains dips by hundreds."""
    source = """
        #include <simrun/posterior.h>
        typedef struct { real x, y; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            return normal_lpdf(p->x, 0, 1) + normal_lpdf(p->y, p->x * p->x, 0.03);
        }
    """
    run = simrun.model(source, "mcmc.target_ess=2000")
    assert (run.attrs["sampler"], run.attrs["converged"]) == ("chees", 1)
    assert_moments(run["posterior/x"], 0, 1, "x")


def test_chains_in_the_long_tails_of_a_mode_do_not_count_as_further_modes(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real x, y; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            return log_mix(0.8, normal_lpdf(p->x, -1, 0.1) + normal_lpdf(p->y, 0, 0.1),
                           normal_lpdf(p->x, 1, 0.05) + cauchy_lpdf(p->y, 0, 0.3));
        }
    """
    run = simrun.model(source, "mcmc.draws=400")
    assert run.attrs["modes"] == 2
    assert_mean(run["posterior/x"] > 0, 0.2, "the weight of the second mode", 0.01)


def test_the_stored_configuration_makes_a_tempered_run_again(simrun):
    run = mixture(simrun, [0.75, 0.25], [-4, 4], [0.5, 0.5], "mcmc.draws=10")
    again = simrun.run(simrun.write("again.ini", run.attrs["configuration"]))
    assert again.attrs["sampler"] == "tempering"
    assert again.datasets() == run.datasets()


def test_tempering_finds_a_mode_that_no_start_leads_to(simrun):
    run = mixture(simrun, [0.4, 0.6], [0, 12], [0.5, 0.5], "mcmc.sampler=tempering")
    assert_weighed(run, [0.4, 0.6])


def test_a_negligible_mode_is_dropped_in_silence(simrun):
    run = mixture(simrun, [1, 1e-12], [-1, 1.5], [0.1, 0.1])
    assert_moments(run["posterior/x"], -1, 0.01, "x")
    assert run.attrs["restarted_chains"] > 0
    assert (run.attrs["sampler"], run.attrs["converged"]) == ("chees", 1)
    assert "warning" not in run.stderr
    assert "modes" not in run.stderr


def test_a_named_sampler_keeps_both_modes_and_says_that_it_has_not_converged(simrun):
    run = mixture(simrun, [0.75, 0.25], [-4, 4], [0.5, 0.5], "mcmc.sampler=chees", "mcmc.draws=99")
    assert (run.attrs["sampler"], run.attrs["converged"]) == ("chees", 0)
    assert run.attrs["restarted_chains"] == 0
