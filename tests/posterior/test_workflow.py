"""What surrounds a fit: the prior, ArviZ's groups, and predictions from stored draws."""

import json
import subprocess
import sys

import h5py
import numpy as np
import pytest
from conftest import ROOT
from scipy import stats

MODEL = """
    #include <simrun/posterior.h>
    typedef struct {
        real y[N] MISSING;
        real X[N][K];
        int g[N] CATEGORY(G);
        real limit DEFAULT(INFINITY);
        real spread DEFAULT(1) LOWER(0.01);
    } Data;
    typedef struct { real mu, beta[K], a[G]; } Params;
    typedef struct { real y[N]; } Predicted;
    real mean_of(shared const Params *p, global const Data *d, int i) {
        return p->mu + p->a[d->g[i]] + d->X[i][0] * p->beta[0] + d->X[i][1] * p->beta[1];
    }
    real log_prior(shared const Params *p, global const Data *d) {
        real lp = normal_lpdf(p->mu, 0, 1);
        for (int k = 0; k < K; k++) lp += normal_lpdf(p->beta[k], 0, 1);
        for (int j = 0; j < G; j++) lp += normal_lpdf(p->a[j], 0, 1);
        return lp;
    }
    #define OBSERVATIONS N
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        if (!isnan(d->y[i])) return normal_lpdf(d->y[i], mean_of(p, d, i), d->spread);
        return isinf(d->limit) ? 0 : -log1p_exp(mean_of(p, d, i) - d->limit);
    }
    void predict(global Predicted *out, shared const Params *p, global const Data *d, Context *c) {
        for (int i = 0; i < N; i++) out->y[i] = rng_normal(c->rng, mean_of(p, d, i), d->spread);
    }
"""
INI = """
    [model]
    file = model.cl
    data = table.csv
    [data]
    X = @table.csv:age,height
    [mcmc]
    chains = 16
    draws = 500
    [output]
    log_likelihood = yes
"""
ROWS, GAPS, LABELS = 40, [3, 17, 39], ["ash", "elm", "oak"]
KEPT = np.delete(np.arange(ROWS), GAPS)
random = np.random.default_rng(19)
X, CODES = random.normal(size=(ROWS, 2)).round(2), np.arange(ROWS) % 3
DESIGN = np.column_stack([np.ones(ROWS), X, np.eye(3)[CODES]])
Y = (DESIGN @ random.normal(size=6) + random.normal(size=ROWS)).round(2)


def exact_posterior(rows):
    covariance = np.linalg.inv(np.eye(6) + DESIGN[rows].T @ DESIGN[rows])
    return covariance @ DESIGN[rows].T @ Y[rows], covariance


def coefficients(run, group="posterior"):
    parts = run[f"{group}/mu"][..., None], run[f"{group}/beta"], run[f"{group}/a"]
    return np.concatenate(parts, axis=-1).astype(float)


def assert_means(draws, exact):
    """Of (chain, draw, ...), with the error from the spread of the chains."""
    means = draws.mean(axis=1)
    assert np.all(abs(means.mean(axis=0) - exact) < 6 * stats.sem(means))


@pytest.fixture(scope="module")
def project(module_simrun):
    module_simrun.write("model.cl", MODEL)
    lines = [
        f"{'NA' if i in GAPS else Y[i]},{X[i, 0]},{X[i, 1]},{LABELS[CODES[i]]}" for i in range(ROWS)
    ]
    module_simrun.write("table.csv", "\n".join(["y,age,height,g", *lines]))
    module_simrun.ini = module_simrun.write("model.ini", INI)
    return module_simrun


@pytest.fixture(scope="module")
def fit(project):
    return project.run(project.ini)


@pytest.fixture(scope="module")
def prior(project):
    return project.run(project.ini, "mcmc.prior_only=yes")


def predict(project, fit, *settings, table=None, **options):
    if table:
        project.write("new.csv", table)
        settings = "model.data=new.csv", "data.X=@new.csv:age,height", *settings
    path = project.folder / "predicted.h5"
    run = project("predict", fit.path, project.ini, *settings, "-o", path, "--overwrite", **options)
    run.path = path
    return run


def test_missing_rows_are_left_out_of_every_group_that_arviz_aligns(fit):
    for group in "log_likelihood", "observed_data", "posterior_predictive":
        assert list(fit[f"{group}/N"]) == list(KEPT)
    assert list(fit["predictions/N"]) == GAPS
    assert fit["observed_data/y"] == pytest.approx(Y[KEPT])
    assert fit["constant_data/y"].shape == (ROWS,)
    theta = coefficients(fit)
    terms = stats.norm.logpdf(Y[KEPT], theta @ DESIGN[KEPT].T)
    np.testing.assert_allclose(fit["log_likelihood/y"], terms, atol=1e-4)
    np.testing.assert_allclose(fit["log_prior/joint"], stats.norm.logpdf(theta).sum(-1), atol=1e-4)
    assert_means(fit["predictions/y"], DESIGN[GAPS] @ exact_posterior(KEPT)[0])
    assert_means(fit["posterior_predictive/y"], DESIGN[KEPT] @ exact_posterior(KEPT)[0])
    assert "\ny[4] " in fit.stdout and "\ny[3] " not in fit.stdout


def test_a_gap_that_has_a_term_is_kept(project):
    run = project.run(project.ini, "data.limit=0", "mcmc.draws=500")
    assert run["log_likelihood/y"].shape[-1] == ROWS
    assert np.all(run["log_likelihood/y"][..., GAPS] < 0)


def test_all_terms_can_be_kept_under_one_name(project, fit):
    run = project.run(project.ini, "output.pointwise=all")
    assert np.array_equal(run["log_likelihood/observations"][..., KEPT], fit["log_likelihood/y"])
    assert np.array_equal(run["posterior_predictive/y"][..., GAPS], fit["predictions/y"])


def test_coefficients_have_their_columns_names(project, fit):
    assert list(fit["posterior/K"]) == [b"age", b"height"]
    assert "beta[height]" in fit.stdout


def test_a_merge_keeps_the_groups_and_drops_names_that_differ(project, fit):
    other = project.run(project.ini, "run.seed=2")
    project("merge", "-o", "both.h5", fit.path, other.path)
    with h5py.File(project.folder / "both.h5") as file:
        assert file["log_prior/joint"].shape == (32, 500)
        assert list(file["observed_data/N"]) == list(file["log_likelihood/N"]) == list(KEPT)
        assert file["observed_data/y"][:] == pytest.approx(Y[KEPT])
    sweep = INI.replace("X = @table.csv:age,height", "")
    sweep += '[sweep]\ndata.X = "@table.csv:age,height", "@table.csv:height,age"\n'
    project(project.write("swap.ini", sweep))
    project("merge", "-o", "swaps.h5", "swap.task0.h5", "swap.task1.h5")
    with h5py.File(project.folder / "swaps.h5") as file:
        assert list(file["posterior/K"]) == [0, 1]


def test_prior_only_draws_from_the_prior(project, prior):
    with h5py.File(prior.path) as file:
        groups = {"prior", "prior_predictive", "sample_stats_prior"}
        assert set(file) == groups | {"observed_data", "constant_data"}
    assert_means(coefficients(prior, "prior"), 0)
    assert_means(coefficients(prior, "prior") ** 2, 1)
    assert_means(prior["prior_predictive/y"] ** 2, 1 + (DESIGN**2).sum(axis=1))
    assert prior.attrs["converged"] == 1 and project.summary(prior)["converged"]


@pytest.mark.parametrize("release", ["0.", "1."])
def test_arviz_needs_no_glue(project, fit, prior, release):
    python = ROOT / "build/runtimes/arviz/bin/python"
    if release == "0.":
        pytest.importorskip("arviz")
        python = sys.executable
    elif not python.exists():
        pytest.skip("needs the ArviZ 1.x that .ci/runtimes.sh provides")
    wide = project.run(project.ini, "data.spread=5")
    command = python, ROOT / "tests/support/arviz_checks.py", fit.path, wide.path, prior.path
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout.splitlines()[-1])
    if not found["version"].startswith(release):
        pytest.skip(f"this ArviZ is {found['version']}")
    others = [exact_posterior(KEPT[i != KEPT]) for i in KEPT]
    means = np.array([DESIGN[i] @ mean for i, (mean, _) in zip(KEPT, others, strict=True)])
    sds = np.sqrt([1 + DESIGN[i] @ c @ DESIGN[i] for i, (_, c) in zip(KEPT, others, strict=True)])
    error = 5 / np.sqrt(2000)  # weighing leaves at least a quarter of the 8,000 draws' worth
    assert (found["points"], found["best"]) == (len(KEPT), "fit")
    assert found["elpd"] == pytest.approx(stats.norm.logpdf(Y[KEPT], means, sds), abs=error)
    assert found["pit"] == pytest.approx(stats.norm.cdf(Y[KEPT], means, sds), abs=error / 2)
    assert found["sensitivity"] > 0.05  # only the prior tells mu from the groups' levels
    if release == "1.":
        assert found["expectations"] == pytest.approx(means, abs=error * sds.max())


def test_the_page_shows_observed_against_predicted(project, fit, browser):
    project("report", fit.path, "-o", "page.html")
    browser.open(project.folder / "page.html")
    assert browser("document.querySelectorAll('#predictive canvas').length") == 2
    field = 'JSON.parse(document.getElementById("data").textContent).runs[0].predictive[0]'
    assert browser(f"decode({field}.observed)") == pytest.approx(Y[KEPT], abs=0.01)
    medians = browser(f"split(decode({field}.quantiles), 3)[1]")
    assert medians == pytest.approx(DESIGN[KEPT] @ exact_posterior(KEPT)[0], abs=0.35)


def test_predict_gives_the_fits_own_numbers_again(project, fit):
    run = predict(project, fit, "device.precision=single")
    assert np.array_equal(run["posterior/beta"], fit["posterior/beta"])
    for name in "posterior_predictive/y", "predictions/y", "log_likelihood/y", "log_prior/joint":
        np.testing.assert_allclose(run[name], fit[name], atol=1e-5)
    assert run.stdout.splitlines()[0] == fit.stdout.splitlines()[0]


def test_new_rows_keep_the_fits_codes_and_need_no_observations(project, fit):
    run = predict(project, fit, table="g,age,height\noak,1,0\nelm,0,-2\n")
    design = np.array([[1, 1, 0, 0, 0, 1], [1, 0, -2, 0, 1, 0]])
    noise = run["predictions/y"] - coefficients(fit) @ design.T
    assert_means(noise, 0)
    assert_means(noise**2, 1)
    with h5py.File(run.path) as file:
        assert set(file) == {"posterior", "predictions", "constant_data"}
        assert "y" not in file["constant_data"]


def test_an_edited_model_derives_more_and_scores_held_out_rows(project, fit):
    edited = MODEL.replace("a[G];", "a[G], gap DERIVED;")
    edited += "void derive(shared Params *p, global const Data *d) { p->gap = p->a[2] - p->a[0]; }"
    project.write("edited.cl", edited)
    run = predict(project, fit, "model.file=edited.cl", table="g,age,height,y\noak,1,0,0.5\n")
    theta = coefficients(fit)
    np.testing.assert_allclose(run["posterior/gap"], theta[..., 5] - theta[..., 3], atol=1e-6)
    terms = stats.norm.logpdf(0.5, theta @ [1, 1, 0, 0, 0, 1])
    np.testing.assert_allclose(run["log_likelihood/y"][..., 0], terms, atol=1e-5)


CENTRED = MODEL.replace("} Data;", "real centred[N] DERIVED; } Data;") + (
    """void prepare(global Data *d) {
        real mean = 0;
        for (int i = 0; i < N; i++) mean += d->X[i][0] / N;
        for (int i = 0; i < N; i++) d->centred[i] = d->X[i][0] - mean;
    }"""
)
FOUR_ROWS = "g,age,height\n" + "oak,1,0\nelm,2,0\n" * 2


@pytest.mark.parametrize(
    ("model", "table", "settings", "message"),
    [
        (MODEL, "g,age,height\nyew,1,0\n", [], "new.csv:2: a label of g is 'yew', which the fit"),
        (MODEL, FOUR_ROWS, ["data.X=@new.csv:height,age"], "height was column 2 of this fit"),
        (MODEL, FOUR_ROWS, ["data.X=@new.csv:age"], "the length of beta in the fit"),
        (MODEL, "age,height,y\n1,0,1\n", [], "no data for g"),
        (MODEL.replace("mu, beta", "mu, nu, beta"), None, [], "has no draws of nu"),
        (MODEL.replace("(G);", '(G, "oak", "elm", "ash");', 1), None, [], "coded the labels of G"),
        (CENTRED, FOUR_ROWS, [], "prepare derives centred from all rows of X"),
        (CENTRED, "g,age,height\noak,1,0\n", [], "prepare derives centred from all rows of X"),
    ],
    ids=["label", "order", "length", "input", "field", "codes", "centred", "one_centred"],
)
def test_predict_refuses_what_would_change_the_draws_meaning(
    project, fit, model, table, settings, message
):
    project.write("edited.cl", model)
    run = predict(project, fit, "model.file=edited.cl", *settings, table=table, status=2)
    assert message in run.stderr


def test_new_rows_are_not_paired_with_the_old_files_columns(project, fit):
    header, *rows = (project.folder / "table.csv").read_text().splitlines()
    project.write("reversed.csv", "\n".join([header, *rows[::-1]]))
    project.write("bare.csv", "Age,Height\n1,0\n")
    edited = project.write("edited.ini", INI.replace("data = table", "data = reversed"))
    swept = project.write("swept.ini", INI + "[sweep]\nmodel.data = reversed.csv, table.csv\n")
    for command in (
        ("predict", fit.path, project.ini, "model.data=reversed.csv"),
        ("predict", fit.path, project.ini, "model.data=bare.csv"),
        ("predict", fit.path, edited),
        (project.ini, "model.data=reversed.csv"),
        (swept, "--task", "0"),
    ):
        assert "X is read from" in project(*command, status=2).stderr
    assert "X is read from" in project("check", edited, "--only", "sizes").stderr
    for name, columns in ("reversed", X[::-1]), ("table", X):
        run = predict(project, fit, "model.data=reversed.csv", f"data.X=@{name}.csv:age,height")
        design = np.column_stack([np.ones(ROWS), columns, np.eye(3)[CODES[::-1]]])
        assert_means(run["predictions/y"] - coefficients(fit) @ design.T, 0)


def test_new_observations_may_keep_the_old_files_columns(project, fit):
    project.write("outcomes.csv", "y,g\n" + "0.5,elm\n" * ROWS)
    run = predict(project, fit, "model.data=outcomes.csv")
    assert "is read from" not in run.stderr
    np.testing.assert_allclose(run["constant_data/X"], X, atol=1e-6)


def test_a_summary_tells_the_prior_from_a_fit(project, fit, prior):
    words = "These draws are from the prior"
    assert words in prior.stdout and words in project.summary(prior)["verdict"]
    assert words in predict(project, prior).stdout
    assert words not in fit.stdout


def test_predict_keeps_its_fit(project, fit):
    run = project("predict", fit.path, project.ini, "-o", fit.path, "--overwrite", status=2)
    assert "is an input of this run" in run.stderr
