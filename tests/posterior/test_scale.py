"""Many observations, many parameters and many draws."""

import os
import resource
import subprocess

import h5py
import numpy as np
import pytest
from conftest import ROOT
from exact import STANDARD_ERRORS, assert_mean

REGRESSION = """
    #include <simrun/posterior.h>
    typedef struct { real x[N], y[N]; } Data;
    typedef struct { real beta[2]; real sigma LOWER(0); } Params;
    #define OBSERVATIONS N
    real log_prior(shared const Params *p, global const Data *d) { return -log(p->sigma); }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        return normal_lpdf(d->y[i], p->beta[0] + p->beta[1] * d->x[i], p->sigma);
    }
"""


def test_a_regression_on_a_million_observations_is_right_in_single_precision(simrun):
    n = 10**6
    random = np.random.default_rng(5)
    x = random.normal(size=n).astype(np.float32)
    y = (1 + 2 * x + 0.7 * random.normal(size=n)).astype(np.float32)
    with h5py.File(simrun.folder / "table.h5", "w") as file:
        file["x"], file["y"] = x, y
    settings = ["model.data=table.h5", "mcmc.chains=4", "mcmc.warmup=200", "mcmc.draws=400"]
    run = simrun.model(REGRESSION, *settings)
    assert run.attrs["precision"] == "single"

    design = np.column_stack([np.ones(n), x])
    beta, (squares,), *_ = np.linalg.lstsq(design, y.astype(float), rcond=None)
    sigma = np.sqrt(squares / (n - 2))
    sds = sigma * np.sqrt([*np.diag(np.linalg.inv(design.T @ design)), 1 / (2 * n)])
    draws = np.dstack([run["posterior/beta"], run["posterior/sigma"]]).astype(float)
    standard = ((draws - [*beta, sigma]) / sds).reshape(40, 40, 3)  # batches, nearly independent
    assert_mean(standard, 0, "means", 0.06)
    assert_mean(standard**2, 1, "variances", 0.1)
    assert run["sample_stats/acceptance_rate"].mean() > 0.75

    # Only differences of the log density matter. Summed in one float they would be off by several.
    some = draws[0, :20]
    exact = [-n * np.log(s) - np.sum((y - design @ b) ** 2) / (2 * s * s) for *b, s in some]
    assert np.std(run["sample_stats/lp"][0, :20] - exact) < 0.1


WIDE = """
    #include <simrun/posterior.h>
    typedef struct { real x[5000]; } Params;
    #define OBSERVATIONS 5000
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        return normal_lpdf(p->x[i], i % 7, 1 + i % 5);
    }
"""


def lift_stack_limit():
    _, hard = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (hard, hard))


@pytest.mark.parametrize(("sampler", "before"), [("chees", lift_stack_limit), ("nuts", None)])
def test_five_thousand_parameters_run_whatever_the_stack_limit(simrun, sampler, before):
    settings = [f"mcmc.sampler={sampler}", "mcmc.chains=16", "mcmc.warmup=200", "mcmc.draws=100"]
    run = simrun.model(WIDE, *settings, preexec_fn=before)
    assert (run.attrs["metric"], run.attrs["metric_rank"]) == ("low_rank", 0)
    index = np.arange(5000)
    standard = (run["posterior/x"] - index % 7) / (1 + index % 5)
    assert_mean(standard.mean(axis=2), 0, "the mean over parameters", 0.002)
    assert_mean((standard**2).mean(axis=2), 1, "the variance over parameters", 0.004)
    assert np.abs(standard.mean(axis=(0, 1))).max() < STANDARD_ERRORS / np.sqrt(16 * 100 / 4)


def test_local_arrays_past_the_usual_stack_run_under_an_unlimited_one(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { int at; } Data;
        typedef struct { real x; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            real table[700000];
            for (int i = 0; i < 700000; i += d->at)
                table[i] = p->x;
            return -0.5 * table[d->at] * table[0];
        }
    """
    settings = ["mcmc.sampler=metropolis", "mcmc.chains=64", "data.at=99999"]
    if "(GPU" in simrun("devices").stdout:
        pytest.skip("the stack is a CPU runtime's")
    run = simrun.model(source, *settings, preexec_fn=lift_stack_limit)
    assert_mean(run["posterior/x"] ** 2, 1, "the variance", 0.02)


def peak_bytes(simrun, draws):
    command = [simrun.binary, ROOT / "configs/model.ini", "mcmc.chains=1024", "mcmc.warmup=100"]
    command += [f"mcmc.draws={draws}", "--overwrite", "-q"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=simrun.folder, stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    assert status == 0
    (simrun.folder / "eight_schools.h5").unlink()
    return usage.ru_maxrss * 1024


def test_peak_host_memory_is_flat_in_the_number_of_draws(simrun):
    peak_bytes(simrun, 1)  # compiling takes more memory than sampling
    few, many = peak_bytes(simrun, 10**3), peak_bytes(simrun, 10**4)
    assert many < 1.1 * few  # while the result grows from 0.1 GB to 1 GB
