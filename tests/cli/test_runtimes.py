"""Exact answers of every kind and layout, on the other runtimes that .ci/runtimes.sh provides.

Mesa's rusticl allows a kernel fewer work-items than its device. It poses as a GPU here, so that
the plans and the code meant for GPUs run too.
"""

import numpy as np
import pytest
from chain import test_chain
from conftest import ROOT
from exact import STANDARD_ERRORS
from posterior import test_sharing
from trial import test_pilot
from world import test_world

RUSTICL = {"RUSTICL_ENABLE": "llvmpipe", "LP_CL": "1", "RUSTICL_DEVICE_TYPE": "gpu"}
on_pocl = pytest.mark.parametrize("runtime", ["pocl"], indirect=True)
on_rusticl = pytest.mark.parametrize("runtime", ["rusticl"], indirect=True)


@pytest.fixture(autouse=True, params=["pocl", "rusticl"])
def runtime(request, monkeypatch):
    vendors = ROOT / "build/runtimes" / request.param / "vendors"
    if not vendors.exists():
        pytest.skip(f"needs the {request.param} that .ci/runtimes.sh provides")
    for name, value in {"OCL_ICD_VENDORS": str(vendors), **RUSTICL}.items():
        monkeypatch.setenv(name, value)
    return request.param


def test_the_device_passes_its_own_test(simrun, runtime):
    listing = simrun("devices", "--test").stdout
    assert {"pocl": "Portable", "rusticl": "rusticl"}[runtime] in listing
    assert "native_" in listing


SAMPLERS = [
    "mcmc.sampler=chees mcmc.slices=1",
    "mcmc.sampler=smc mcmc.slices=1 mcmc.chains=200 mcmc.warmup=50 mcmc.draws=20",
]
SLICED = [
    "mcmc.sampler=chees mcmc.slices=2",  # in pairs, which PoCL 7 miscompiles if left to itself
    "mcmc.sampler=nuts mcmc.layout=pack",
    "mcmc.sampler=nuts mcmc.slices=2 mcmc.slice_groups=2 device.shared=global",
    "mcmc.sampler=metropolis mcmc.slices=3 device.shared=local mcmc.warmup=600 mcmc.thin=8",
]


def run_regression(simrun, settings):
    ini = "[mcmc]\nchains = 37\nwarmup = 150\ndraws = 100\n"
    data = {"X": test_sharing.X, "y": test_sharing.Y}
    changes = dict(each.split("=") for each in settings.split())
    return simrun.model(
        test_sharing.REGRESSION, *map("=".join, changes.items()), ini=ini, data=data
    )


@pytest.mark.parametrize("settings", SAMPLERS)
def test_a_posterior(simrun, settings):
    test_sharing.assert_exact(run_regression(simrun, settings))


@on_pocl
@pytest.mark.parametrize("settings", SLICED)
def test_a_sliced_posterior(simrun, settings):
    test_sharing.assert_exact(run_regression(simrun, settings))


# One parameter, since rusticl takes minutes to compile the slices of a larger model.
CENTRE = """
    #include <simrun/posterior.h>
    typedef struct { real x; } Params;
    #define OBSERVATIONS 1024
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        return -0.5 * (p->x - i % 4) * (p->x - i % 4);
    }
"""


@on_rusticl
def test_automatic_slices_fit_the_kernel_and_give_the_same_run_when_typed(simrun):
    settings = ["mcmc.sampler=metropolis", "mcmc.chains=4", "mcmc.warmup=5", "mcmc.draws=5"]
    run = simrun.model(CENTRE, *settings)
    assert "slices = 1\n" not in run.attrs["configuration"]
    misses = run["posterior/x"].astype(float)[..., None] - np.arange(4)
    np.testing.assert_allclose(run["sample_stats/lp"], -128 * (misses**2).sum(-1), rtol=1e-6)
    again = simrun.run(simrun.write("again.ini", run.attrs["configuration"]))
    assert again.datasets() == run.datasets()


@pytest.mark.parametrize(
    ("agents", "layout", "shared"),
    [(10, "worlds", "private"), (10, "agents", "local"), (100, "agents", "global")],
)
def test_a_world(simrun, agents, layout, shared):
    test_world.test_every_layout_runs_the_same_world(simrun, agents, 3, layout, shared, "single")


@pytest.mark.parametrize(("lanes", "shared"), [(1, "private"), (5, "local"), (32, "global")])
def test_a_chain(simrun, lanes, shared):
    run = test_chain.run_relay(simrun, lanes, 7, 20, 3, f"device.shared={shared}")
    test_chain.assert_relay(run, lanes, 7, 20, 3)


def test_a_chain_whose_meetings_depend_on_conditions(simrun):
    test_chain.test_meetings_under_nested_conditions(simrun)


COUNTING = """
    #include <simrun/trial.h>
    typedef struct { int turns; } Data;
    typedef struct { real normal; int turns; } Outcome;
    void trial(Outcome *out, global const Data *d, Context *c) {
        out->normal = rng_normal(c->rng);
        for (int i = 0; i < d->turns; i++)
            out->turns += rng_uniform(c->rng) > 0;
    }
"""


def test_a_trial(simrun):
    trials = 20_001
    ini = f"[data]\nturns = 3\n[trial]\ntrials = {trials}\nsave = {trials}\nquantiles = 0.5\n"
    run = simrun.model(COUNTING, ini=ini)
    normal = run["samples/normal"].astype(float)
    assert abs(normal.mean()) < STANDARD_ERRORS / np.sqrt(trials)
    assert abs(normal.var() - 1) < STANDARD_ERRORS * np.sqrt(2 / trials)
    assert run["mean/normal"] == pytest.approx(normal.mean(), abs=1e-6)
    assert run["mean/turns"] == 3
    assert run["quantiles/normal"] == np.median(normal)
    assert run["histogram/normal"].sum() == trials


def test_a_long_loop_runs_to_its_end_or_the_run_fails(simrun, runtime):
    run = simrun.model(COUNTING, "data.turns=100000", "trial.trials=16", status=None)
    if run.status == 0:
        assert run["mean/turns"] == 100_000
    else:
        assert (runtime, run.status) == ("rusticl", 1)
        assert "cuts loops short" in run.stderr


@on_rusticl
def test_a_device_without_double_refuses_a_model_that_needs_it(simrun):
    if "no double precision" not in simrun("devices").stdout:
        pytest.skip("this rusticl has double precision")
    for values in ([20240105, 1, 2], [1e60, 1, 2]):
        run = simrun.model(test_pilot.ECHO, data={"x": values}, status=2)
        assert "model.cl: this model needs double precision" in run.stderr
        assert "which is in x" in run.stderr
        assert "has no double precision" in run.stderr
