"""Sequential Monte Carlo against a posterior of two far modes, whose evidence has a closed form."""

import numpy as np
import pytest
from exact import assert_mean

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
