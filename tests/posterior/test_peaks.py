"""A narrow peak on top of a wide mode: it gets its weight, or the run says that it is in doubt."""

import numpy as np
from exact import assert_mean
from scipy.stats import norm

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
