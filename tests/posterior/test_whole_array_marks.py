"""SUM_TO_ZERO, UNIT_VECTOR, CHOLESKY_COV, bounds for each element, and gaps among ints."""

import h5py
import loop_programs
import numpy as np
import pytest
from conftest import ROOT
from exact import assert_mean, assert_moments
from scipy import special, stats

MODEL = """
    #include <simrun/posterior.h>
    typedef struct { real low[2][2], width[2][2]; int count[N] MISSING LOWER(0); } Data;
    typedef struct {
        real centred[2][3] SUM_TO_ZERO;
        real direction[3] UNIT_VECTOR;
        real factor[3][2] CHOLESKY_COV;
        real within[2][2] BETWEEN(d->low, (d->low) + d->width);
        real rate LOWER(0);
    } Params;
    #define OBSERVATIONS N
    real log_prior(shared const Params *p, global const Data *d) {
        real lp = 2 * p->direction[2] - p->rate - p->within[1][1];
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 2; j++)
                lp -= (square(p->centred[j][i]) + square(p->factor[i][j])) / 2;
        return lp;
    }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        return is_missing(d->count[i]) ? 0 : poisson_lpmf(d->count[i], p->rate);
    }"""
DATA = {"low": [[0, 10], [-5, 3]], "width": [[1, 2], [4, np.inf]], "count": [2, None, 5]}
START = """
    [init]
    centred = [[1, 2, -3], [0, -1, 1]]
    direction = 0.6, 0, -0.8
    factor = [[1, 0], [-2, 3], [0.5, -0.5]]
    within = [[0.5, 11], [-2, 4]]
"""


@pytest.fixture(scope="module")
def fit(module_simrun):
    return module_simrun.model(
        MODEL, "mcmc.chains=64", "mcmc.draws=400", "output.log_likelihood=yes", ini=START, data=DATA
    )


def test_sum_to_zero(fit):
    assert np.abs(fit["posterior/centred"].sum(axis=-1)).max() < 1e-5
    assert_moments(fit["posterior/centred"], 0, 2 / 3, "centred")


def test_unit_vector(fit):
    """A von Mises-Fisher distribution."""
    direction, pull = fit["posterior/direction"], 1 / np.tanh(2) - 1 / 2
    np.testing.assert_allclose(np.linalg.norm(direction, axis=-1), 1, rtol=1e-6)
    assert_moments(
        direction, [0, 0, pull], np.array([pull / 2, pull / 2, 1 - pull - pull**2]), "direction"
    )


def test_cholesky_cov(fit):
    factor, half = fit["posterior/factor"], stats.halfnorm()
    assert not factor[..., 0, 1].any()
    assert_moments(factor[..., [0, 1], [0, 1]], half.mean(), half.var(), "diagonal")
    assert_moments(factor[..., [1, 2, 2], [0, 0, 1]], 0, 1, "below")


def test_bounds_for_each_element(fit):
    variance = np.array([[1 / 12, 4 / 12], [16 / 12, 1]])
    assert_moments(fit["posterior/within"], [[0.5, 11], [-3, 4]], variance, "within")


def test_a_missing_count_is_left_out_and_stored_as_a_gap(fit):
    assert_mean(fit["posterior/rate"], 8 / 3, "rate", 0.05)
    with h5py.File(fit.path) as file:
        assert [terms.shape[2] for terms in file["log_likelihood"].values() if terms.ndim == 3] == [
            2
        ]
        count = file["observed_data" if "observed_data/count" in file else "constant_data"]["count"]
        assert count[1] == count.attrs["_FillValue"]


def test_the_host_agrees_with_the_device_on_them(fit):
    assert "same differences of log density" in fit.attrs["precision_reason"]


def test_a_gap_that_the_model_never_tests_is_refused(simrun):
    run = simrun.model(MODEL.replace("is_missing(d->count[i])", "i > N"), data=DATA, status=2)
    assert "model.cl:19: d->count is MISSING, but log_likelihood never tests it" in run.stderr


COVARIATE = """
    #include <simrun/posterior.h>
    typedef struct { real y[N]; int age[N] MISSING; real total DERIVED; } Data;
    typedef struct { real slope; } Params;
    typedef struct { real y[N]; } Predicted;
    #define OBSERVATIONS N
    real or_else(int age, real other) { return is_missing(age) ? other : age; }
    void prepare(global Data *d) {
        for (int i = 0; i < N; i++)
            d->total += or_else(d->age[i], 0);
    }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        return normal_lpdf(d->y[i], p->slope * or_else(d->age[i], d->total / 2), 1);
    }
    void predict(global Predicted *out, shared const Params *p, global const Data *d, Context *c) {
        for (int i = 0; i < N; i++)
            out->y[i] = p->slope * or_else(d->age[i], 2);
    }"""
AGES = {"y": [1, 2, 3], "age": [1, None, 3]}


@pytest.mark.parametrize(
    ("hook", "other"), [("prepare", "0"), ("log_likelihood", "d->total / 2"), ("predict", "2")]
)
def test_a_test_in_another_hook_guards_no_gap(simrun, hook, other):
    source = COVARIATE.replace(f"or_else(d->age[i], {other})", "d->age[i]")
    run = simrun.model(source, data=AGES, status=2)
    assert f"d->age is MISSING, but {hook} never tests it" in run.stderr


def test_hooks_may_share_a_function_that_tests_for_a_gap(simrun):
    run = simrun.model(COVARIATE, "mcmc.chains=64", "mcmc.draws=200", data=AGES)
    assert_moments(run["posterior_predictive/y"], [1, 2, 3], np.array([1, 4, 9]) / 14, "y")


def test_a_unit_vector_has_the_measure_of_the_sphere(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real u[2] UNIT_VECTOR; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            return von_mises_lpdf(atan2(p->u[1], p->u[0]), 3, 2);
        }"""
    run = simrun.model(source, "mcmc.sampler=metropolis", "mcmc.chains=64", "mcmc.draws=400")
    u = run["posterior/u"]
    pull = special.i1(2) / special.i0(2)
    assert_mean(u, pull * np.array([np.cos(3), np.sin(3)]), "u", 0.02)
    # The rest of lp is g(r), where g(r) r dr is the chi-square density of s = r^2, times ds.
    rest = run["sample_stats/lp"] - stats.vonmises.logpdf(np.arctan2(u[..., 1], u[..., 0]), 2, 3)
    assert_mean(rest, np.log(2) - stats.chi2(10).entropy(), "the length's log density", 0.02)


def calls_data():
    rng, rows = np.random.default_rng(1), 40
    return {
        "x": rng.uniform(0.1, 3, rows),
        "low": [0.1, 0.5, 2],
        "time": rng.normal(size=150),
        "group": [None if i % 7 == 3 else "abc"[i % 3] for i in range(rows)],
        "grade": [None if i % 11 == 5 else i // 3 % 3 for i in range(rows)],
        "counts": rng.integers(5, size=(rows, 3)),
    }


CALLS = (ROOT / "tests/models/library_calls.cl").read_text()


@pytest.mark.parametrize("layout", ["work_item", "pack", "work_group"])
def test_every_layout_gives_the_gradient_of_a_plain_loop(simrun, layout, request):
    if layout == "work_group":
        request.getfixturevalue("work_group_runtime")
    if layout == "pack" and simrun.gpu_name:
        pytest.skip("packs are for CPUs")
    ini = f"[mcmc]\nlayout = {layout}\nsampler = chees\nchains = 3\nmax_steps = 1\n"
    loop_programs.compare_with_plain_loop(simrun, CALLS, ini, calls_data())


def test_their_gradients_agree_with_finite_differences(simrun):
    """The Markov model is long enough for its adjoint to refill its room."""
    data = calls_data() | {"time": np.random.default_rng(2).normal(size=4200)}
    config = simrun.configure(CALLS, "[device]\nprecision = double\n", data)
    run = simrun("check", config, "--only=gradient", status=None)
    assert run.stdout.count("agrees with finite differences") == 7, run.stdout + run.stderr
