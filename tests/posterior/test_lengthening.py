"""One slow scale among 200 quick effects, for which ChEES alone would keep trajectories short."""

import signal

import numpy as np
from cluster_support import Job, assert_same, checkpoint_ends
from exact import assert_moments

MODEL = """
    #include <simrun/posterior.h>
    typedef struct { real y[J]; } Data;
    typedef struct { real scale LOWER(0), z[J]; } Params;
    #define OBSERVATIONS J
    real log_prior(shared const Params *p, global const Data *d) {
        real total = lognormal_lpdf(p->scale, 0, 1);
        for (int j = 0; j < J; j++)
            total += normal_lpdf(p->z[j], 0, 1);
        return total;
    }
    real log_likelihood(shared const Params *p, global const Data *d, int j) {
        return normal_lpdf(d->y[j], p->scale * p->z[j], 1);
    }
"""
SETTINGS = {"mcmc.metric": "diagonal", "mcmc.chains": 64, "mcmc.target_ess": 2000}


def observations(scale):
    return np.random.default_rng(1).normal(0, np.hypot(scale, 1), 200)


def exact_moments(y):
    """Of the scale. With the effects integrated out, y is normal with variance 1 + scale²."""
    scale = np.exp(np.linspace(-4, 4, 8001))
    variance = 1 + scale**2
    level = -(np.log(scale) ** 2 + len(y) * np.log(variance) + np.sum(y**2) / variance) / 2
    weights = np.exp(level - level.max())
    mean = np.average(scale, weights=weights)
    return mean, np.average((scale - mean) ** 2, weights=weights)


def mean_length(run):
    return np.mean(run["sample_stats/n_steps"] * run["sample_stats/step_size"])


def test_trajectories_are_lengthened_only_for_a_slow_scale(simrun):
    settings = [f"{key}={value}" for key, value in SETTINGS.items()]
    lengths = []
    for scale in (1, 5):
        y = observations(scale)
        run = simrun.model(MODEL, *settings, data={"y": y})
        assert (run.attrs["converged"], run.attrs["warmup"] < 500) == (1, True)
        assert_moments(run["posterior/scale"], *exact_moments(y), "the scale")
        lengths.append(mean_length(run))
    assert lengths[0] < 2 < lengths[1]


def test_a_run_that_is_killed_during_the_trial_gives_the_same_bits(simrun):
    job = Job(simrun, "chees")
    job.config = simrun.configure(MODEL, data={"y": observations(5)})
    job.settings = {**SETTINGS, "mcmc.warmup": 200, "mcmc.draws": 10}
    job.settings["run.launch_length"] = 10
    reference, calls = job.trace()
    assert mean_length(reference) > 2
    job.strike(checkpoint_ends(calls)[-4] + 1, signal.SIGKILL, status=-signal.SIGKILL)
    assert_same(job.run(), reference)
