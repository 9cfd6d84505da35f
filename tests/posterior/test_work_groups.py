"""A work-group for each chain gives what a work-item does. tests/unit/test_distribute.c has which
loops are shared.
"""

import random
from pathlib import Path

import loop_programs
import numpy as np
import pytest
import random_programs
from conftest import LONG, Simrun
from exact import assert_moments
from layers import DATA, LAYERS, assert_exact_and_repeatable

INI = "[mcmc]\nlayout = work_group\nchains = 37\nwarmup = 150\ndraws = 150\n"
RANDOM_MODELS = 24 if LONG else 6


pytestmark = pytest.mark.usefixtures("work_group_runtime")


@pytest.mark.parametrize(
    "settings",
    [
        "mcmc.sampler=chees",
        "mcmc.sampler=nuts mcmc.metric=low_rank mcmc.slices=8 device.shared=global "
        "device.precision=double",
        "mcmc.sampler=smc mcmc.metric=diagonal mcmc.chains=200 mcmc.draws=30",
        "mcmc.sampler=tempering",
        "mcmc.sampler=chees mcmc.slices=64",
    ],
)
def test_a_work_group_gives_the_exact_posterior_and_the_same_bits(simrun, settings):
    assert "a work-group of" in assert_exact_and_repeatable(simrun, INI, settings).stderr


def test_a_work_group_goes_on_from_a_shorter_run(simrun):
    config = simrun.configure(LAYERS, INI + "[output]\nlog_likelihood = yes\n", DATA)
    whole = simrun.run(config, "mcmc.sampler=chees")
    for draws in (41, 150):
        simrun(config, "mcmc.sampler=chees", f"mcmc.draws={draws}", "-o", "longer.h5")
    longer = type(whole)(0, "", "", simrun.folder / "longer.h5")
    assert longer.attrs["resumes"] == 1
    assert longer.datasets() == whole.datasets()


UNEVEN = """
    #include <simrun/posterior.h>
    typedef struct {
        int a[N] BETWEEN(0, 39), b[N] BETWEEN(0, 19);
        real y[N], z[N], unit[40];
    } Data;
    typedef struct { real u[40], v[20]; } Params;
    #define OBSERVATIONS N
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        int a = d->a[i], b = d->b[i];
        real first = normal_lpdf(d->y[i], p->u[a], d->unit[a]);
        return first + normal_lpdf(d->z[i], p->v[b], d->unit[b]);
    }
"""


def test_groups_in_very_different_units_all_keep_their_slopes(simrun):
    """The rows are sorted by a. The slopes of v meet in coarse cells, or else in fine ones."""
    rng = np.random.default_rng(8)
    rows, unit = 1003, 10.0 ** (np.arange(40) % 9 - 4)
    a, b = rng.integers(40, size=rows), rng.integers(20, size=rows)
    y, z = (unit[group] * rng.normal(size=rows) for group in (a, b))
    data = {"a": a, "b": b, "y": y, "z": z, "unit": unit}
    settings = "mcmc.warmup=auto mcmc.chains=16 mcmc.metric=diagonal device.precision=single"
    run = simrun.model(UNEVEN, *settings.split(), ini=INI, data=data)
    for name, group, values in (("u", a, y), ("v", b, z)):
        counts = np.bincount(group)
        mean, variance = np.bincount(group, values) / counts, unit[: len(counts)] ** 2 / counts
        assert_moments(run[f"posterior/{name}"].astype(float), mean, variance, name)
    assert run["sample_stats/n_steps"].mean() < 8 and run.attrs["jumps"] == 0


@pytest.mark.parametrize("slices", [4, 64])
def test_coarse_sums_that_overflow_give_the_gradient_of_a_plain_loop(simrun, slices):
    """Far from the data, all of a huge group's terms have one sign."""
    rng = np.random.default_rng(9)
    rows = 5001
    a, b = rng.integers(40, size=rows), np.minimum(rng.geometric(0.7, rows) - 1, 19)
    data = {"a": a, "b": b, "y": rng.normal(size=rows), "z": 50.0 * (-1) ** b, "unit": np.ones(40)}
    config = simrun.configure(UNEVEN, INI, data)
    settings = f"mcmc.slices={slices} mcmc.chains=3 mcmc.sampler=chees mcmc.max_steps=1"
    checked = simrun(
        "check", config, "device.precision=single", *settings.split(), "--only=sampler"
    )
    assert "gradient of a plain loop at 3 of 3 points" in checked.stdout


def compare_with_plain_loop(simrun, source, seed, *settings):
    ini = f"""
        [device]
        shared = {["auto", "auto", "global"][seed % 3]}
        [mcmc]
        layout = work_group
        slices = {[32, 4, 8, 64][seed // 2 % 4]}
    """
    data = loop_programs.data_of(seed)
    return loop_programs.compare_with_plain_loop(simrun, source, ini, data, *settings)


@pytest.mark.parametrize("seed", range(RANDOM_MODELS))
def test_random_loops_give_the_gradient_of_plain_ones(simrun, seed):
    settings = f"mcmc.sampler={['chees', 'nuts'][seed % 2]} mcmc.chains=3 mcmc.max_steps=2"
    compare_with_plain_loop(simrun, loop_programs.random_model(seed), seed, *settings.split())


@pytest.mark.parametrize("seed", range(6, 6 + RANDOM_MODELS))
def test_random_c_gives_a_work_group_the_gradient_of_a_plain_loop(simrun, seed):
    """These have pointers, structs and jumps. In the first, a tape is declared in two scopes."""
    ini = "[mcmc]\nlayout = work_group\nsampler = chees\nchains = 3\nmax_steps = 1\n"
    source = random_programs.random_likelihood(seed)
    loop_programs.compare_with_plain_loop(simrun, source, ini, random_programs.DATA)


@pytest.fixture
def oclgrind(simrun, monkeypatch):
    """It sees a missing barrier that no CPU would show, and reports it on standard error."""
    driver = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
    if Simrun.gpu_name or not driver.exists():
        pytest.skip("needs Oclgrind")
    icd = simrun.write("vendors/oclgrind.icd", f"{driver}\n")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(icd.parent))
    options = "-cl-opt-disable -Drestrict= -Dalways_inline= -D__builtin_constant_p(x)=0"
    monkeypatch.setenv("OCLGRIND_BUILD_OPTIONS", options)
    monkeypatch.setenv("OCLGRIND_DATA_RACES", "1")
    monkeypatch.setenv("OCLGRIND_UNIFORM_WRITES", "1")


@pytest.mark.parametrize("part", range(6))
def test_no_work_items_race_in_a_loop(simrun, oclgrind, part):
    """Together, the parts have every kind of loop."""
    kinds = (loop_programs.DERIVE, loop_programs.PRIOR, loop_programs.LIKELIHOOD)
    source = loop_programs.model_of(*(loops[part::6] for loops in kinds), random.Random(part))
    settings = "mcmc.sampler=chees mcmc.chains=2 mcmc.max_steps=1 mcmc.metric=diagonal"
    assert compare_with_plain_loop(simrun, source, part + 2, *settings.split()).stderr == ""


@pytest.mark.parametrize("sampler", ["nuts", "chees", "tempering"])
@pytest.mark.parametrize("metric", ["dense", "low_rank"])
def test_no_work_items_race_in_a_sampler(simrun, oclgrind, sampler, metric):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real x[9]; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            return -dot_product(p->x, p->x, 9) - p->x[0] * p->x[8];
        }
    """
    ini = "[mcmc]\nlayout = work_group\nchains = 2\nwarmup = 30\ndraws = 4\nthin = 2\n"
    settings = f"mcmc.sampler={sampler} mcmc.metric={metric} mcmc.max_depth=3 mcmc.max_steps=3"
    run = simrun.model(source, "device.precision=single", *settings.split(), ini=ini)
    assert "Oclgrind" in run.stderr and "Kernel:" not in run.stderr


def test_a_subscript_that_a_parameter_chooses_stops_at_its_line(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real x[40]; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            real lp = 0;
            for (int k = 0; k < 40; k++)
                lp += normal_lpdf(p->x[k], p->x[k + (p->x[k] > 0)] / 9, 1);
            return lp;
        }
    """
    run = simrun.model(source, ini=INI, status=1)
    assert "model.cl:6: overrun" in run.stderr and "reaches 40" in run.stderr


@pytest.mark.parametrize(
    ("setting", "needed"),
    [
        ("mcmc.sampler=metropolis", "a sampler that uses gradients"),
        ("mcmc.slices=6", "a power of 2"),
    ],
)
def test_what_a_work_group_cannot_do_is_named(simrun, setting, needed):
    assert needed in simrun.model(LAYERS, setting, ini=INI, data=DATA, status=2).stderr


def test_the_profile_names_a_loop_that_is_not_shared(simrun):
    source = LAYERS.replace("0.5 * p->h[t - 1]", "tanh(p->h[t - 1])")
    run = simrun.model(source, "mcmc.warmup=0", "mcmc.draws=1", "--profile", ini=INI, data=DATA)
    assert "model.cl:8: one work-item runs this alone" in run.stderr
    assert "not linear" in run.stderr
