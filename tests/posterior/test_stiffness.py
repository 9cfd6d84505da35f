"""Posteriors that no one step size suits: stiff regions, and jumps."""

import signal

import numpy as np
import pytest
from cluster_support import Job, assert_same, checkpoint_ends
from conftest import Run
from exact import assert_mean, assert_moments

# The scale of x is e^(v / 2).
FUNNEL = """
    #include <simrun/posterior.h>
    typedef struct { real spread; } Data;
    typedef struct { real v, x[D]; } Params;
    #define OBSERVATIONS D
    real log_prior(shared const Params *p, global const Data *d) {
        return normal_lpdf(p->v, 0, d->spread);
    }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        return normal_lpdf(p->x[i], 0, exp(p->v / 2));
    }
"""


@pytest.mark.parametrize(("spread", "retries"), [(0.02, 0), (0.6, 1)])
def test_a_funnel_that_no_chain_diverges_in_gets_retries(simrun, spread, retries):
    """The log density has the sd 50 spread, against 7 for a normal distribution."""
    settings = f"sizes.D=100 data.spread={spread} mcmc.chains=32 mcmc.target_ess=1000"
    run = simrun.model(FUNNEL, *settings.split(), "mcmc.layout=work_item")
    assert run.attrs["retries"] == retries
    assert_moments(run["posterior/v"].astype(float), 0, spread**2, "v")


@pytest.mark.parametrize("layout", ["", "mcmc.slices=2 mcmc.slice_groups=2"])
@pytest.mark.parametrize("sampler", ["chees", "nuts"])
def test_retries_keep_the_exact_moments(simrun, sampler, layout):
    """A low target has most transitions retried, so that a fault in the retries would show."""
    settings = f"mcmc.sampler={sampler} mcmc.target_accept=0.6 mcmc.chains=128 {layout}"
    lengths = ["mcmc.warmup=300", "mcmc.draws=1500"]
    run = simrun.model(FUNNEL, "sizes.D=1", *settings.split(), *lengths, data={"spread": 3})
    v = run["posterior/v"]
    assert run.attrs["retries"] == 1
    assert run["sample_stats/diverging"].mean() < 1e-3
    assert_moments(v, 0, 9, "v")
    assert_mean(v < -6, 0.02275, "the neck's mass", 0.002)
    assert_moments(run["posterior/x"][..., 0] / np.exp(v / 2), 0, 1, "x over its scale")


def test_batches_that_wait_on_the_device_are_written_in_their_places(simrun):
    """With retries, several batches of 500 draws wait together, unless checkpoints take them."""
    ini = "[sizes]\nD = 1\n[mcmc]\nchains = 48\nwarmup = 300\nthin = 2\ntarget_accept = 0.6\n"
    config = simrun.configure(FUNNEL, ini, {"spread": 3})
    whole = simrun.run(config, "mcmc.draws=2000")
    assert whole.attrs["retries"] == 1
    for draws in (333, 2000):
        pauses = "run.checkpoint_every=0", "run.launch_length=777"
        simrun(config, f"mcmc.draws={draws}", *pauses, "-o", "longer.h5")
    assert Run(0, "", "", simrun.folder / "longer.h5").datasets() == whole.datasets()
    assert np.all(np.diff(whole["posterior/v"], axis=1).any(axis=0))


@pytest.mark.parametrize(("size", "precision"), [(1, "single"), (12, "double")])
def test_trees_in_local_memory_are_exact_whatever_the_launches(simrun, size, precision):
    """So a GPU keeps small trees, while its chains wait for a beat. A CPU does so if asked."""
    ini = f"""
        [sizes]
        D = {size}
        [device]
        precision = {precision}
        shared = local
        [mcmc]
        sampler = nuts
        target_accept = 0.6
        chains = 128
        warmup = 300
        draws = 500
        thin = 3
    """
    run = simrun.model(FUNNEL, ini=ini, data={"spread": 1.5})
    v = run["posterior/v"]
    assert run.attrs["retries"] == 1
    assert_moments(v, 0, 1.5**2, "v")
    assert_moments(run["posterior/x"] / np.exp(v / 2)[..., None], 0, 1, "x over its scale")
    again = simrun.model(FUNNEL, "run.launch_length=7", ini=ini, data={"spread": 1.5})
    assert again.datasets() == run.datasets()


@pytest.mark.parametrize("sampler", ["auto", "nuts", "metropolis", "ensemble"])
def test_a_funnel_is_right_or_is_called_unconverged(simrun, sampler):
    settings = ["sizes.D=9", f"mcmc.sampler={sampler}", "mcmc.target_ess=2000"]
    run = simrun.model(FUNNEL, *settings, data={"spread": 3})
    assert run.attrs["converged"] in (0, 1)
    if run.attrs["converged"]:
        assert_moments(run["posterior/v"], 0, 9, "v")


def test_stiffness_that_warm_up_missed_starts_the_run_again_whatever_kills_it(simrun):
    job = Job(simrun, "chees")
    job.config = simrun.configure(FUNNEL, "[sizes]\nD = 1\n", {"spread": 1.5})
    job.settings = {"mcmc.warmup": 0, "mcmc.target_ess": 4000, "run.launch_length": 100}
    reference, calls = job.trace()
    assert "Sampling has met stiff regions" in reference.stderr
    assert (reference.attrs["retries"], reference.attrs["converged"]) == (1, 1)
    assert_moments(reference["posterior/v"], 0, 1.5**2, "v")
    ends = checkpoint_ends(calls)
    for at in (ends[0] + 1, ends[-2] + 1):
        job.path.unlink(missing_ok=True)
        job.strike(at, signal.SIGKILL, status=-signal.SIGKILL)
        assert_same(job.run(), reference)


def test_a_density_that_rises_towards_its_walls_converges(simrun):
    """The ends of a uniform distribution. With a flat prior, spread / width is Beta(n - 2, 2)."""
    source = """
        #include <simrun/posterior.h>
        typedef struct { real low, high; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            return p->low < -1 && p->high > 1 ? -30 * log(p->high - p->low) : -INFINITY;
        }
    """
    run = simrun.model(source)
    assert run.attrs["converged"] == 1
    share = 2 / (run["posterior/high"] - run["posterior/low"])
    assert_moments(share, 28 / 30, 28 * 2 / (30**2 * 31), "the spread over the width")


# The density of u is a staircase, which its gradient knows nothing of.
STAIRS = """
    #include <simrun/posterior.h>
    typedef struct { real height[S]; } Data;
    typedef struct { real u BETWEEN(0, S), x[30]; } Params;
    real log_prior(shared const Params *p, global const Data *d) {
        real lp = log(d->height[clamp((int)p->u, 0, S - 1)]);
        for (int k = 0; k < 30; k++)
            lp += normal_lpdf(p->x[k], k, 1 + k);
        return lp;
    }
"""


@pytest.mark.parametrize("sampler", ["auto", "nuts"])
def test_a_jump_is_crossed(simrun, sampler):
    middles = np.arange(40) + 0.5
    heights = np.exp(-np.abs(middles - 25) / 1.5 + np.arange(40) % 2)
    run = simrun.model(STAIRS, f"mcmc.sampler={sampler}", data={"height": heights})
    mean = np.average(middles, weights=heights)
    variance = np.average((middles - mean) ** 2, weights=heights) + 1 / 12
    assert (run.attrs["jumps"], run.attrs["converged"]) == (1, 1)
    assert_moments(run["posterior/u"], mean, variance, "u")
    assert_moments(run["posterior/x"], np.arange(30), (1 + np.arange(30)) ** 2, "x")
    assert run["sample_stats/n_steps"].mean() < 100  # a collapsing step makes it 1,024
