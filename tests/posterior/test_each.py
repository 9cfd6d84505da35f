"""Many data sets in one run: [model] each, and simrun calibrate."""

import json
import os
import shutil
import subprocess
from dataclasses import replace

import h5py
import numpy as np
import pytest
from conftest import Simrun
from mpi_support import ONE_MACHINE, USUAL
from scipy import special, stats

# A normal mean, whose prior depends on the fit's own rows through `prepare` and a helper.
NORMAL = """
    #include <simrun/posterior.h>
    typedef struct {
        real y[N] MISSING, x[N];
        int back[N];
        real mean_x DERIVED;
    } Data;
    typedef struct { real mu; int rows DERIVED; } Params;
    typedef struct { real y[N]; int number[N]; real total; } Predicted;
    enum { LAST = N - 1 };
    void prepare(global Data *d) {
        for (int i = 0; i < N; i++) d->mean_x += d->x[i] / N;
    }
    void derive(shared Params *p, global const Data *d) { const int n = LAST + 1; p->rows = n; }
    real log_prior(shared const Params *p, global const Data *d) {
        return normal_lpdf(p->mu, d->mean_x + d->x[LAST], 1);
    }
    real value(global const Data *d, int i) { return d->y[i + d->back[i]]; }
    #define OBSERVATIONS N
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        return isnan(value(d, i)) ? 0 : normal_lpdf(value(d, i), p->mu, 1);
    }
    void predict(global Predicted *out, shared const Params *p, global const Data *d, Context *c) {
        for (int i = 0; i < N; i++) {
            out->total += out->y[i] = rng_normal(c->rng, p->mu, 1);
            out->number[i] = i;
        }
    }
"""
INI = "each = site\n[mcmc]\ntarget_ess = 2000\n[output]\nlog_likelihood = yes\n"
random = np.random.default_rng(5)
SITES = 37
ROWS = np.concatenate([[1, 30], random.integers(2, 30, SITES - 2)])
SITE = random.permutation(np.repeat(np.arange(SITES), ROWS))
X, Y = random.normal(size=(2, len(SITE))).round(2)
Y[np.flatnonzero(SITE == 1)[4]] = np.nan
INFINITE, STRAYING = 5, 20  # sites with a bad value, and with a subscript past their own rows
Y[np.flatnonzero(SITE == INFINITE)[0]] = np.inf
BACK = np.zeros(len(SITE), int)
BACK[np.flatnonzero(SITE == STRAYING)[-1]] = 1
SOUND = np.delete(np.arange(SITES), [INFINITE, STRAYING])


def table(**columns):
    rows = zip(*columns.values(), strict=True)
    return "\n".join([",".join(columns), *(",".join(map(str, row)) for row in rows)])


def configure(simrun, source, ini, **columns):
    simrun.write("model.cl", source)
    simrun.write("table.csv", table(**columns))
    return simrun.write("model.ini", "[model]\nfile = model.cl\ndata = table.csv\n" + ini)


def assert_means(draws, exact):
    """Of (chain, draw, ...), with the error from the spread of the chains."""
    means = draws.mean(axis=1, dtype=float)
    assert np.all(abs(means.mean(axis=0) - exact) < 5 * stats.sem(means))


def exact_posterior(site):
    x, y = X[site == SITE], Y[site == SITE]
    precision = 1 + np.isfinite(y).sum()
    return (x.mean() + x[-1] + np.nansum(y)) / precision, precision


@pytest.fixture(scope="module")
def sites(module_simrun):
    module_simrun.ini = configure(module_simrun, NORMAL, INI, site=SITE, y=Y, x=X, back=BACK)
    return module_simrun.run(module_simrun.ini)


def test_each_site_gets_the_exact_posterior_of_its_own_rows(sites):
    assert list(sites["fits/rows"]) == list(ROWS)
    for site in SOUND:
        x, y = X[site == SITE], Y[site == SITE]
        mean, precision = exact_posterior(site)
        mu = sites["posterior/mu"][:, :, site]
        assert_means(mu, mean)
        assert_means((mu - mean) ** 2, 1 / precision)
        assert np.all(sites["posterior/rows"][:, :, site] == len(y))
        assert sites["constant_data/mean_x"][site] == pytest.approx(x.mean(), abs=1e-5)
    assert np.all(sites["fits/least_ess"][SOUND] >= 2000)


def test_rows_that_a_site_lacks_are_missing(sites):
    with h5py.File(sites.path) as file:
        predicted = file["posterior_predictive"]
        assert [axis[0].name for axis in predicted["y"].dims] == [
            f"/posterior_predictive/{name}" for name in ("chain", "draw", "site", "N")
        ]
        fill = predicted["number"].attrs["_FillValue"]
    for site in SOUND[:4]:
        y = np.append(Y[site == SITE], [np.nan] * (30 - ROWS[site]))
        np.testing.assert_allclose(sites["observed_data/y"][site], y, rtol=1e-6)
        terms = stats.norm.logpdf(y, sites["posterior/mu"][:, :, site, None])
        np.testing.assert_allclose(sites["log_likelihood/y"][:, :, site], terms, atol=1e-5)
        numbers = np.where(np.arange(30) < ROWS[site], np.arange(30), fill)
        assert np.all(sites["posterior_predictive/number"][:, :, site] == numbers)
        total = np.nansum(sites["posterior_predictive/y"][:, :, site], axis=-1)
        np.testing.assert_allclose(
            sites["posterior_predictive/total"][:, :, site], total, atol=1e-4
        )


def test_fits_that_fail_leave_the_rest_and_lead_the_summary(module_simrun, sites):
    lines = sites.stdout.splitlines()
    assert lines[0] == f"Not converged in 2 of {SITES} fits:"
    assert lines[1].startswith(f"  site {INFINITE} failed: ") and "no chain found" in lines[1]
    assert "observation 0 among the rows of this site" in lines[1]
    assert lines[2].startswith(f"  site {STRAYING} failed: ") and "model.cl:17" in lines[2]
    assert list(np.flatnonzero(sites["fits/failed"])) == [INFINITE, STRAYING]
    assert list(np.flatnonzero(sites["fits/converged"])) == list(SOUND)
    assert np.all(np.isnan(sites["posterior/mu"][:, :, [INFINITE, STRAYING]]))
    summary = module_simrun.summary(sites)
    assert (summary["converged"], sites.attrs["converged"]) == (False, 0)
    assert summary["fit_notes"] == json.loads(sites.attrs["fit_notes"])
    means = {row["name"]: row["mean"] for row in summary["quantities"]}
    assert means[f"rows[{INFINITE}]"] is None and means["rows[1]"] == 30


def test_a_stopped_run_resumes_with_the_same_bits(module_simrun, sites):
    command = module_simrun.ini, "run.launch_length=3", "-o", "stopped.h5"
    stops = 0
    while module_simrun(*command, "run.time_limit=0.001s", status=None).status == 75:
        stops += 1
        assert "unfinished" in module_simrun("summary", "stopped.h5.part").stderr
    resumed = module_simrun(*command)
    resumed.path = module_simrun.folder / "stopped.h5"
    assert resumed.datasets() == sites.datasets()
    assert resumed.attrs["fit_notes"] == sites.attrs["fit_notes"]
    assert resumed.attrs["resumes"] == stops
    if not stops:
        pytest.skip("this device takes all the fits in one wave")


def test_ranks_share_the_fits(module_simrun, sites):
    if not USUAL.binary.exists() or not shutil.which(USUAL.launcher):
        pytest.skip("needs MPI")
    command = [USUAL.launcher, "-n", "3", USUAL.binary, module_simrun.ini, "-o", "ranks.h5"]
    subprocess.run(command, cwd=module_simrun.folder, env=os.environ | ONE_MACHINE, check=True)
    run = replace(sites, path=module_simrun.folder / "ranks.h5")
    assert run.datasets() == sites.datasets()
    assert run.attrs["fit_notes"] == sites.attrs["fit_notes"]


@pytest.mark.parametrize("sampler", ["nuts", "metropolis", "ensemble", "smc"])
def test_each_takes_every_sampler(simrun, sampler):
    rows = np.isin(SITE, SOUND[:3])
    config = configure(simrun, NORMAL, INI, site=SITE[rows], y=Y[rows], x=X[rows], back=BACK[rows])
    run = simrun.run(config, f"mcmc.sampler={sampler}", "mcmc.chains=128")
    assert run.attrs["converged"] == 1
    assert_means(run["posterior/mu"], [exact_posterior(site)[0] for site in SOUND[:3]])


def test_check_and_report_take_many_fits(module_simrun, sites, browser):
    module_simrun("check", module_simrun.ini, "--only", "gradient")
    module_simrun("report", sites.path, "-o", "page.html")
    browser.open(module_simrun.folder / "page.html")
    assert browser.texts(".verdict")[0].startswith("Not converged in 2")


# By its kind, a site's posterior is normal, has two unequal modes, is a funnel, or is improper.
SHAPES = """
    #include <simrun/posterior.h>
    typedef struct { int kind[N]; } Data;
    typedef struct { real a, b; } Params;
    real log_prior(shared const Params *p, global const Data *d) {
        if (d->kind[0] == 1)
            return log_mix(0.8, normal_lpdf(p->a, -2, 0.1), normal_lpdf(p->a, 2, 0.1)) +
                   normal_lpdf(p->b, 0, 1);
        if (d->kind[0] == 2) return normal_lpdf(p->a, 0, 2.5) + normal_lpdf(p->b, 0, exp(p->a / 2));
        return normal_lpdf(p->a, 0, 1) + (d->kind[0] == 3 ? 0 : normal_lpdf(p->b, p->a, 0.01));
    }
"""


def test_each_fit_has_its_own_remedies_and_is_a_run_of_its_own(simrun):
    ini = "[mcmc]\nchains = 64\ndraws = 600\n[device]\nprecision = double\n"
    config = configure(simrun, SHAPES, ini, site=range(4), kind=range(4))
    run = simrun.run(config, "model.each=site")
    assert list(run["fits/converged"]) == [1, 1, 1, 0]
    assert list(run["fits/rungs"][:2] > 1) == [False, True]
    assert list(run["fits/retries"][[0, 2]]) == [0, 1]
    a = run["posterior/a"]
    assert_means(a[..., 1] < 0, 0.8)
    assert_means(a[..., 2] < -4, special.ndtr(-4 / 2.5))
    if not Simrun.gpu_name:  # whose compiler may round the two programs differently
        alone = simrun.run(config, "data.kind=1", f"run.seed={1 + 2**32}")
        assert np.array_equal(alone["posterior/a"], a[..., 1])


def test_a_fit_after_a_resume_still_turns_to_tempering(simrun):
    kinds = [0] * 16 + [1]
    config = configure(simrun, SHAPES, "each = site\n", site=range(17), kind=kinds)
    one_core = {"env": os.environ | {"POCL_MAX_PTHREAD_COUNT": "1"}}  # for waves of eight
    simrun(config, "mcmc.target_ess=1000", "run.time_limit=0.001s", status=None, **one_core)
    run = simrun(config, "mcmc.target_ess=1000", **one_core)
    run.path = simrun.folder / "model.h5"
    assert run["fits/rungs"][-1] > 1
    assert_means(run["posterior/a"][..., -1] < 0, 0.8)


def test_one_fit_that_needs_double_gets_it(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real x[N]; } Data;
        typedef struct { real mu; } Params;
        #define OBSERVATIONS N
        real log_likelihood(shared const Params *p, global const Data *d, int i) {
            return normal_lpdf(p->mu + d->x[i], d->x[i] + 0.3, 1);
        }
    """
    x = [0] * 20 + [2**24]
    run = simrun.run(configure(simrun, source, INI, site=range(len(x)), x=x))
    assert run.attrs["precision"] == "double"
    assert_means(run["posterior/mu"], 0.3)


@pytest.mark.parametrize(
    ("old", "new", "setting", "message"),
    [
        ("", "", "model.each=sight", "no column sight in [model] data, or under [data]; the near"),
        ("", "", "mcmc.layout=work_group", "leave layout at auto"),
        ("real mu;", "real mu, z[N];", "", "no field of Params can depend on N"),
        ("mean_x DERIVED;", "mean_x DERIVED, C[2][N] DERIVED;", "", "only the first axis"),
        ("back[N];", "back[N] UPPER(N);", "", "a mark of back reads N"),
        ("enum {", "int all(void) { return N; } enum {", "", "all can use N only if it takes"),
        ("enum {", "\n#if N > 3\n#endif\nenum {", "", "#if cannot test N"),
        ("LAST + 1", "sizeof d->x / sizeof(real)", "", "cannot be a constant that depends on N"),
    ],
)
def test_what_cannot_be_divided_is_refused(simrun, old, new, setting, message):
    config = configure(simrun, NORMAL.replace(old, new), INI, site=SITE, y=Y, x=X, back=BACK)
    assert message in simrun.run(config, *filter(None, [setting]), status=2).stderr


# `predict` is right while the last three fields have their defaults.
REGRESSION = """
    #include <simrun/posterior.h>
    typedef struct {
        real x[N], y[N];
        real offset DEFAULT(0), noise DEFAULT(1), uses_data DEFAULT(1);
    } Data;
    typedef struct { real a, b; bool rises DERIVED; real one DERIVED; } Params;
    typedef struct { real y[N]; } Predicted;
    void derive(shared Params *p, global const Data *d) { p->rises = p->b > 0; p->one = 1; }
    real log_prior(shared const Params *p, global const Data *d) {
        return normal_lpdf(p->a, 0, 1) + normal_lpdf(p->b, 0, 1);
    }
    #define OBSERVATIONS N
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        return normal_lpdf(d->y[i], p->a + p->b * d->x[i], 1);
    }
    void predict(global Predicted *out, shared const Params *p, global const Data *d, Context *c) {
        real a = d->uses_data ? p->a : rng_normal(c->rng);
        for (int i = 0; i < N; i++)
            out->y[i] = rng_normal(c->rng, d->offset + a + p->b * d->x[i], d->noise);
    }
"""
GRID = np.linspace(-1, 1, 6)


def calibrate(simrun, *settings, source=REGRESSION, **options):
    ini = "[mcmc]\nchains = 16\nsimulations = 100\n"
    config = configure(simrun, source, ini, x=GRID, y=0 * GRID)
    run = simrun("calibrate", config, *settings, **options)
    run.path = simrun.folder / "model.calibration.h5"
    return run


def test_a_right_model_is_calibrated_with_its_exact_ranks(simrun, request):
    run = calibrate(simrun)
    assert run.stdout.startswith("Calibrated: in 100 simulations") and run.attrs["calibrated"] == 1
    y, a, b = run["observed_data/y"], run["true_values/a"], run["true_values/b"]
    exact = stats.norm.cdf(a, y.sum(axis=1) / 7, 7**-0.5)
    assert run["ranks/a"] == pytest.approx(exact, abs=5 * 0.5 / np.sqrt(1000))
    terms = stats.norm.logpdf(y, a[:, None] + b[:, None] * GRID)
    assert run["true_values/total_log_likelihood"] == pytest.approx(terms.sum(axis=1), abs=1e-3)
    rows = {row["name"]: row for row in simrun.summary(run)["quantities"]}
    assert list(rows) == ["a", "b", "rises", "total_log_likelihood"]
    assert rows["a"]["coverage_90"] == pytest.approx(np.mean(abs(run["ranks/a"] - 0.5) < 0.45))
    if shutil.which("chromium"):
        browser = request.getfixturevalue("browser")
        simrun("report", run.path, "-o", "page.html")
        browser.open(simrun.folder / "page.html")
        assert browser("document.querySelectorAll('#ranks canvas').length") == 4


@pytest.mark.parametrize(
    ("setting", "fault"),
    [
        ("data.offset=0.5", "a (too high)"),
        ("data.noise=2", "b (too narrow)"),
        ("data.noise=0.4", "a (too wide)"),
        ("data.uses_data=0", "a (too narrow)"),
    ],
)
def test_a_predict_that_disagrees_with_the_likelihood_is_caught(simrun, setting, fault):
    run = calibrate(simrun, setting)
    assert run.stdout.startswith("Not calibrated") and fault in run.stdout.splitlines()[0]
    assert run.attrs["calibrated"] == 0 and "predict draws from another" in run.stderr


def test_calibrate_needs_a_prediction_of_the_observations(simrun):
    source = REGRESSION.replace("{ real y[N]; }", "{ real z[N]; }").replace("out->y", "out->z")
    assert "Predicted needs a field" in calibrate(simrun, source=source, status=2).stderr
