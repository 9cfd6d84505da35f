"""Sequential Monte Carlo against a posterior of two far modes, whose evidence has a closed form."""

import numpy as np
import pytest
from exact import assert_mean
from scipy.stats import norm

# The prior is N(0, 5) in two dimensions, without its constant. The likelihood is a mixture.
TWO_MODES = """
    #include <simrun/posterior.h>
    typedef struct { real x[2]; } Params;
    #define OBSERVATIONS 1
    real log_prior(shared const Params *p, global const Data *d) {
        return 7 - (p->x[0] * p->x[0] + p->x[1] * p->x[1]) / 50;
    }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        real left = normal_lpdf(p->x[0], -4, 0.1) + normal_lpdf(p->x[1], -4, 0.1);
        real right = normal_lpdf(p->x[0], 5, 0.3) + normal_lpdf(p->x[1], 3, 0.3);
        return log_mix(0.25, left, right);
    }
"""


def mass(weight, centre, sd):
    variance = 25 + sd**2
    return weight * np.exp(-np.sum(np.square(centre)) / (2 * variance)) / (2 * np.pi * variance)


def test_mode_weights_and_evidence_match_the_closed_form(simrun):
    left, right = mass(0.25, [-4, -4], 0.1), mass(0.75, [5, 3], 0.3)
    config = simrun.configure(TWO_MODES, "[mcmc]\nsampler = smc\nchains = 2048\nwarmup = 100\n")
    runs = [simrun.run(config, f"run.seed={seed}", "mcmc.draws=10") for seed in range(12)]
    assert "particles keep to separate regions" in runs[0].stderr
    assert "not converged" not in runs[0].stderr
    shares = [[np.mean(run["posterior/x"][..., 0] < 0)] for run in runs]
    assert_mean(shares, left / (left + right), "the left mode's weight", 0.015)
    evidences = [[run["sample_stats/log_marginal_likelihood"]] for run in runs]
    assert f"Log marginal likelihood: {evidences[0][0]:.3f}" in runs[0].stdout
    assert_mean(evidences, np.log(left + right), "the log evidence", 0.025)


@pytest.mark.parametrize("mark", ["", "LOWER(0)"])
def test_an_improper_prior_is_refused(simrun, mark):
    source = f"""
        #include <simrun/posterior.h>
        typedef struct {{ real fine, loose {mark}; }} Params;
        #define OBSERVATIONS 1
        real log_prior(shared const Params *p, global const Data *d) {{
            return normal_lpdf(p->fine, 0, 1000);
        }}
        real log_likelihood(shared const Params *p, global const Data *d, int i) {{
            return normal_lpdf(p->fine, p->loose, 1);
        }}
    """
    run = simrun.model(source, "mcmc.sampler=smc", "mcmc.chains=64", status=2)
    assert "model.cl:2: smc needs a proper prior" in run.stderr
    assert "loose" in run.stderr


def test_a_vague_prior_is_not_called_improper(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real rate LOWER(0); } Params;
        #define OBSERVATIONS 1
        real log_prior(shared const Params *p, global const Data *d) {
            return gamma_lpdf(p->rate, 0.001, 0.001);
        }
        real log_likelihood(shared const Params *p, global const Data *d, int i) {
            return poisson_lpmf(4, p->rate);
        }
    """
    run = simrun.model(source, "mcmc.sampler=smc", "mcmc.chains=64", status=2)
    assert "the prior of rate is too vague" in run.stderr


def test_evidence_from_a_handful_of_particles_is_not_trusted(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real largest; } Data;
        typedef struct { real top LOWER(0); } Params;
        #define OBSERVATIONS 1
        real log_prior(shared const Params *p, global const Data *d) { return -p->top; }
        real log_likelihood(shared const Params *p, global const Data *d, int i) {
            return p->top > d->largest ? 0 : -INFINITY;
        }
    """
    config = simrun.configure(source, "[mcmc]\nsampler = smc\nwarmup = 60\n", {"largest": 1})
    many, few = simrun.run(config), simrun.run(config, "data.largest=6")
    assert (many.attrs["converged"], few.attrs["converged"]) == (1, 0)
    assert "the evidence rests on too few" in few.stdout
    assert abs(many.attrs["log_marginal_likelihood"] + 1) < 5 * np.sqrt((np.e - 1) / 4096)


# The prior is e^2 times a mixture of two narrow normals, and is zero above `top`.
CUT_MIXTURE = """
    #include <simrun/posterior.h>
    typedef struct { real far, top; } Data;
    typedef struct { real x; } Params;
    #define OBSERVATIONS 1
    real log_prior(shared const Params *p, global const Data *d) {
        if (p->x > d->top)
            return -INFINITY;
        return 2 + log_mix(0.8, normal_lpdf(p->x, -1, 0.1), normal_lpdf(p->x, d->far, 0.1));
    }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        return normal_lpdf(d->far, p->x, 0.5);
    }
"""


@pytest.mark.parametrize(("far", "top"), [(1, 100), (1, 1), (9, 100)])
def test_the_evidence_is_that_of_the_normalised_prior(simrun, far, top):
    """Chains that start within 2 of 0 find each mode as often, or never find the far one."""
    settings = "[mcmc]\nsampler = smc\nchains = 1024\nwarmup = 60\ndraws = 1\n"
    config = simrun.configure(CUT_MIXTURE, settings, {"far": far, "top": top})
    runs = [simrun.run(config, f"run.seed={seed}").attrs for seed in range(10)]

    weights, centres = np.array([0.8, 0.2]), np.array([-1, far])
    constant = weights @ norm.cdf(top, centres, 0.1)
    variance = 1 / (1 / 0.1**2 + 1 / 0.5**2)
    below = norm.cdf(top, variance * (centres / 0.1**2 + far / 0.5**2), np.sqrt(variance))
    evidence = weights @ (below * norm.pdf(far, centres, np.hypot(0.1, 0.5))) / constant
    for name, exact in [
        ("log_prior_constant", 2 + np.log(constant)),
        ("log_marginal_likelihood", np.log(evidence)),
    ]:
        assert_mean([[run[name]] for run in runs], exact, name, 0.05)
