"""A work-group for each chain gives what a work-item does. tests/unit/test_distribute.c has which
loops are shared.
"""

import random

import loop_programs
import numpy as np
import pytest
import random_programs
from conftest import LONG
from exact import assert_moments
from layers import DATA, LAYERS, assert_exact_and_repeatable
from scipy import stats

INI = "[mcmc]\nlayout = work_group\nchains = 37\nwarmup = 150\ndraws = 150\n"
BRIEF = "[mcmc]\nsampler = chees\nchains = 2\nwarmup = 0\ndraws = 2\nmax_steps = 1\n"
RANDOM_MODELS = 24 if LONG else 4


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


def test_a_work_group_starts_again_after_a_gradient_that_is_not_finite(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real x[3]; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            return sqrt(p->x[0]) - fabs(p->x[0]) - fabs(p->x[1]) - fabs(p->x[2]);
        }
    """
    config = simrun.configure(source, BRIEF + "layout = work_group\n")
    result = simrun.run(config, "mcmc.chains=16")
    assert "found no point" not in result.stderr
    assert np.all(result["posterior/x"][..., 0] > 0)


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


TABLE = """
    #include <simrun/posterior.h>
    typedef struct { real y[R][C], x[R * C]; int pick[R * C] BETWEEN(0, R - 1); } Data;
    typedef struct { real row[R], column[C], scale[C] LOWER(0), shift; } Params;
    #define OBSERVATIONS (R * C)
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        int r = i / C, c = i % C;
        real mean = p->row[r] * p->column[c] + p->shift;
        EXTRA
        return normal_lpdf(d->y[r][c], mean, 1 + p->scale[c]);
    }
"""


@pytest.mark.parametrize(
    ("rows", "columns", "slices", "extra"),
    [
        (70, 13, 32, ""),
        (11, 37, 64, "if (d->x[i] > 0) return mean;"),
        (41, 35, 32, ""),
        (33, 3, 8, "mean += d->x[i] * p->column[C - 1 - c];"),
        (30, 9, 4, "mean += p->row[(r + 1) % R];"),
        (26, 10, 32, "mean += p->row[d->pick[i]] + p->column[i / R];"),
    ],
)
def test_a_table_of_observations_gives_the_gradient_of_a_plain_loop(
    simrun, rows, columns, slices, extra
):
    """In the first four a work-item takes a whole line. The last two have to scatter."""
    rng, cells = np.random.default_rng(rows), rows * columns
    data = {"y": rng.normal(size=(rows, columns)), "x": rng.normal(size=cells)}
    data["pick"] = rng.integers(rows, size=cells)
    ini = f"{BRIEF}layout = work_group\nslices = {slices}\n"
    loop_programs.compare_with_plain_loop(simrun, TABLE.replace("EXTRA", extra), ini, data)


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


@pytest.mark.parametrize("seed", range(6, 27))
def test_random_c_gives_a_work_group_the_gradient_of_a_plain_loop(simrun, seed):
    """These have pointers, structs and jumps. In the first, a tape is declared in two scopes."""
    ini = "[mcmc]\nlayout = work_group\nsampler = chees\nchains = 3\nmax_steps = 1\n"
    source = random_programs.random_likelihood(seed)
    loop_programs.compare_with_plain_loop(simrun, source, ini, random_programs.DATA)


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


def predictions(run):
    names = [name for name in run.datasets() if name.startswith("posterior_predictive/")]
    return {name.split("/")[1]: run[name] for name in names}


def filled_model(part, parts):
    """Together, the parts have every kind of loop in both hooks."""
    loops = loop_programs.DERIVE
    prepare, predict = loops[part::parts], loops[(part + 1) % parts :: parts]
    return loop_programs.filled_model(prepare, predict, random.Random(part))


@pytest.mark.parametrize("part", range(6))
def test_prepare_and_predict_give_what_plain_loops_do(simrun, part):
    config = simrun.configure(filled_model(part, 6), BRIEF, loop_programs.data_of(part))
    plain, shared = (
        predictions(simrun.run(config, "device.precision=double", *layout.split()))
        for layout in ("mcmc.layout=work_item", f"mcmc.layout=work_group mcmc.slices={2 << part}")
    )
    assert np.any(plain["prepared"])
    for name, values in plain.items():
        np.testing.assert_allclose(shared[name], values, rtol=1e-12, atol=1e-12, err_msg=name)


@pytest.mark.parametrize("part", range(3))
def test_no_work_items_race_in_prepare_or_predict(simrun, oclgrind, part):
    settings = "mcmc.layout=work_group", "device.precision=double"
    run = simrun.model(filled_model(part, 3), *settings, ini=BRIEF, data=loop_programs.data_of(1))
    assert "Oclgrind" in run.stderr and "Kernel:" not in run.stderr


DRAWING = """
    #include <simrun/posterior.h>
    #define N 40
    typedef struct { real x[N]; } Params;
    typedef struct { real first, noise[N], walk[N], step[N], last, mean;
                     int count[N], later[N], gap; } Predicted;
    real log_prior(shared const Params *p, global const Data *d) {
        return -dot_product(p->x, p->x, N) / 2;
    }
    real around(real mean, Context *c) { return rng_normal(c->rng, mean, 1); }
    void predict(global Predicted *out, shared const Params *p, global const Data *d, Context *c) {
        real shift = out->first = rng_normal(c->rng), level = 0, rates[N];
        for (int t = 0; t < N; t++)
            out->noise[t] = around(shift + p->x[t], c) - shift - p->x[t];
        for (int t = 0; t < N; t++) {
            real step = rng_normal(c->rng, 0, p->x[t] * 0 + 1);
            out->walk[t] = level += step;
            out->step[t] = step;
        }
        out->last = rng_normal(c->rng);
        for (int t = 0; t < N; t++)
            rates[t] = 20 * (p->x[t] + 2);
        for (int t = 0; t < N; t++) {
            out->count[t] = rng_poisson(c->rng, rates[N - 1 - t]);
            out->mean += out->count[t] / (real)N;
        }
        for (int t = 0; t < N; t++) {
            int spare = rng_poisson(c->rng, 1 + out->count[(t + 1) % N] % 50);
            out->later[t] = rng_poisson(c->rng, 30) + (spare < 0);
        }
        out->gap = out->count[1] - out->count[0];
    }
"""


def test_work_items_draw_apart_and_miss_only_what_is_invalid(simrun):
    run = simrun.model(DRAWING, "--profile", "mcmc.slices=8", ini=INI)
    assert "one work-item runs" not in run.stderr
    drawn = {
        name: each.reshape(37 * 150, -1) for name, each in predictions(run).items() if each.ndim > 1
    }
    normals = np.hstack([drawn[name] for name in ("first", "noise", "step", "last")])
    assert stats.kstest(normals.ravel(), "norm").pvalue > 1e-4
    correlations = np.corrcoef(normals.T) - np.eye(normals.shape[1])
    assert np.abs(correlations).max() < 5.5 / len(normals) ** 0.5
    np.testing.assert_allclose(drawn["walk"], drawn["step"].cumsum(axis=1), atol=1e-4)

    is_invalid = run["posterior/x"].reshape(len(normals), -1)[:, ::-1] < -2
    assert np.array_equal(drawn["count"] < 0, is_invalid)
    assert np.array_equal(np.isnan(drawn["mean"][:, 0]), is_invalid.any(axis=1))
    gap = run["posterior_predictive/gap"].ravel()
    assert np.array_equal(gap < -1000, is_invalid[:, :2].any(axis=1))
    assert stats.ttest_1samp(drawn["later"].ravel(), 30).pvalue > 1e-4 and drawn["later"].min() > 0
    assert "model.cl:23: rng_poisson needs" in run.attrs["invalid_draws"]
    again = simrun.model(DRAWING, "run.launch_length=7", "mcmc.slices=8", ini=INI)
    assert again.datasets() == run.datasets()


def test_no_work_items_race_over_invalid_draws(simrun, oclgrind):
    settings = "mcmc.layout=work_group", "device.precision=double", "mcmc.metric=diagonal"
    run = simrun.model(DRAWING.replace("[t] + 2", "[t] + 1"), *settings, ini=BRIEF)
    assert run.attrs["invalid_draws"] and "Kernel:" not in run.stderr


OVERRUNS = """
    #include <simrun/posterior.h>
    typedef struct { real x[40], y[40] DERIVED; } Data;
    typedef struct { real a; } Params;
    typedef struct { real y[40]; } Predicted;
    real log_prior(shared const Params *p, global const Data *d) { return -p->a * p->a; }
    void prepare(global Data *d) {
        for (int t = 0; t < 40; t++) d->y[t] = d->x[(int)sinh(d->x[t] * d->x[0])];
    }
    void predict(global Predicted *out, shared const Params *p, global const Data *d, Context *c) {
        for (int t = 0; t < 40; t++) out->y[t] = d->y[(int)sinh(d->x[t] + p->a * 0)];
    }
"""


@pytest.mark.parametrize(("first", "line"), [(1, 7), (0, 10)])
def test_an_overrun_by_any_work_item_stops_prepare_or_predict(simrun, first, line):
    data = {"x": [first] + [0] * 36 + [5, 0, 0]}
    run = simrun.model(OVERRUNS, "mcmc.layout=work_group", ini=BRIEF, data=data, status=1)
    assert f"model.cl:{line}: overrun" in run.stderr and "reaches 74" in run.stderr


def test_a_predict_that_copies_its_stream_runs_on_one_work_item(simrun):
    body = """{
        Rng start = *c->rng;
        for (int t = 0; t < N; t++) out->noise[t] = rng_normal(c->rng);
        for (int t = 0; t < N; t++) out->step[t] = rng_normal(&start);
    }"""
    source = DRAWING[: DRAWING.index("{\n        real shift")] + body
    run = simrun.model(source, "--profile", "mcmc.layout=work_group", ini=BRIEF)
    assert "model.cl:10: one work-item runs this alone, since it copies a random" in run.stderr
    drawn = predictions(run)
    assert np.all(drawn["noise"]) and np.array_equal(drawn["noise"], drawn["step"])
