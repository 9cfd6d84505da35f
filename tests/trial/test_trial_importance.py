"""Importance sampling of a standard normal, drawn from one that is shifted."""

import numpy as np
import pytest
from cluster_support import STOPPED, Job, assert_same
from conftest import Run
from scipy.stats import norm, truncnorm

MODEL = """
#include <simrun/trial.h>

typedef struct {
    real shift DEFAULT(1), level DEFAULT(3), factor DEFAULT(1), floor DEFAULT(-1e30);
    int odd_trial DEFAULT(-1);
    real odd_power DEFAULT(1), odd_ratio DEFAULT(1);
} Data;
typedef struct { real x; bool beyond; real root[2]; real w; } Outcome;

void trial(Outcome *out, global const Data *d, Context *c) {
    out->x = d->shift + rng_normal(c->rng);
    out->beyond = out->x > d->level;
    out->root[0] = out->root[1] = sqrt(out->x - d->floor);
    out->w = out->x < d->floor ? 0 : d->factor * exp(d->shift * (d->shift / 2 - out->x));
    if (c->world == d->odd_trial)
        out->w = pow(d->odd_ratio, d->odd_power);
}
"""
TRIALS, QUANTILES = 100_002, np.array([0.1, 0.5, 0.999])
INI = f"[trial]\ntrials = {TRIALS}\nimportance = w\nquantiles = 0.1, 0.5, 0.999\n"


def tail_error(shift, level):
    """Of the estimate of P(x > level), whose second moment is exp(shift^2) P(x > level + shift)."""
    return np.sqrt((np.exp(shift**2) * norm.sf(level + shift) - norm.sf(level) ** 2) / TRIALS)


@pytest.fixture(scope="module")
def shifted(module_simrun):
    return module_simrun.model(MODEL, f"trial.save={TRIALS}", ini=INI)


def test_figures_are_those_of_the_true_distribution(shifted):
    error = np.sqrt(2 * np.e / TRIALS)  # E[w x^2] = exp(shift^2) (1 + shift^2)
    assert abs(shifted["mean/x"]) < 4 * error
    assert abs(shifted["mean/beyond"] - norm.sf(3)) < 4 * tail_error(1, 3)
    assert abs(shifted["standard_deviation/x"] ** 2 - 1) < 4 * np.sqrt((10 * np.e - 1) / TRIALS)
    truth = norm.ppf(QUANTILES)
    errors = np.array([tail_error(-1, -truth[0]), *tail_error(1, truth[1:])]) / norm.pdf(truth)
    assert np.all(np.abs(shifted["quantiles/x"] - truth) < 4 * errors)
    assert abs(shifted["mean/w"] - 1) < 4 * np.sqrt((np.e - 1) / TRIALS)
    assert "has the mean" not in shifted.stderr


def test_the_warning_of_one_heavy_trial_looks_at_the_weighted_terms(shifted):
    terms = shifted["samples/w"].astype(float) * shifted["samples/x"]
    squares = (terms - terms.mean()) ** 2
    share = squares.max() / squares.sum()
    assert (f"makes {share:.0%} of the variance of x" in shifted.stderr) == (share > 0.1)


@pytest.mark.parametrize("unit", [1, 2])
def test_figures_match_the_saved_trials(simrun, shifted, unit):
    paired = [f"trial.save={TRIALS}", "trial.antithetic=yes", "device.precision=double"]
    run = shifted if unit == 1 else simrun.model(MODEL, *paired, ini=INI)
    x, w = run["samples/x"].astype(float), run["samples/w"].astype(float)
    terms = (w * x).reshape(-1, unit).mean(axis=1)
    counts = [int(label) // unit for label in run["running_mean/running_trials"]] + [len(terms)]
    means = [*run["running_mean/x"], run["mean/x"]]
    errors = [*run["running_standard_error/x"], run["standard_error/x"]]
    assert means == pytest.approx([terms[:n].mean() for n in counts], abs=1e-7)
    assert errors == pytest.approx([terms[:n].std(ddof=1) / np.sqrt(n) for n in counts], rel=1e-5)
    squares = np.sum(w * (x - np.average(x, weights=w)) ** 2)
    assert run["standard_deviation/x"] ** 2 == pytest.approx(squares / (TRIALS - 1), rel=1e-5)
    assert (run["minimum/x"], run["maximum/x"]) == (x.min(), x.max())
    exact = np.histogram(x, run["histogram/x_edges"], weights=w)[0]
    assert run["histogram/x"] == pytest.approx(exact, rel=1e-5)
    assert run["histogram/w"].sum() == TRIALS
    assert run.attrs["effective_trials"] == pytest.approx(w.sum() ** 2 / np.sum(w**2), rel=1e-6)
    order = np.argsort(x)
    above, below = np.cumsum(w[order][::-1]) / TRIALS, np.cumsum(w[order]) / TRIALS
    from_top = x[order][::-1][np.searchsorted(above, [0.5, 0.001])]
    assert list(run["quantiles/x"]) == [x[order][np.searchsorted(below, 0.1)], *from_top]


def test_an_event_of_one_in_1e28(simrun):
    """The ratios add up to far less than the trials, and their squares are below any float."""
    tail = norm.sf(11)
    run = simrun.model(MODEL, "data.shift=11", "data.level=11", ini=INI)
    assert abs(run["mean/beyond"] - tail) < 4 * tail_error(11, 11)
    assert run["standard_error/beyond"] == pytest.approx(tail_error(11, 11), rel=0.05)
    assert np.isnan(run["quantiles/x"]).all()
    assert "the trials miss much of the true distribution" in run.stderr
    run = simrun.model(MODEL, "data.shift=-11", f"trial.quantiles={tail}", ini=INI)
    assert abs(run["quantiles/x"][0] + 11) < 4 * tail_error(11, 11) / norm.pdf(11)


@pytest.mark.parametrize(("shift", "level"), [(14, 14), (15, 15), (13, 14.5), (20, 20)])
def test_ratios_that_underflow_in_single_make_the_run_double(simrun, shift, level):
    settings = [f"data.shift={shift}", f"data.level={level}"]
    run = simrun.model(MODEL, *settings, ini=INI)
    assert abs(run["mean/beyond"] - norm.sf(level)) < 4 * run["standard_error/beyond"]
    assert run["standard_error/beyond"] < 0.1 * norm.sf(level)
    if shift == level:
        run = simrun.model(MODEL, *settings, "device.precision=single", ini=INI, status=None)
        assert run.status != 0 and "precision" in run.stderr


def test_a_target_error_is_that_of_the_weighted_mean(simrun):
    settings = ["data.shift=3", "trial.target_error=1e-5", "trial.target_fields=beyond"]
    run = simrun.model(MODEL, *settings, ini=INI)
    assert 1e-5 / 1.2 < run["standard_error/beyond"] <= 1e-5
    assert abs(run["mean/beyond"] - norm.sf(3)) < 4e-5


def test_a_trial_whose_ratio_is_0_counts_whatever_its_values(simrun):
    """The true distribution is the upper half of the normal, and the root of the rest is NaN."""
    run = simrun.model(MODEL, "data.floor=0", "data.factor=2", ini=INI)
    assert np.all(run["non_finite/root"] == 0)
    assert run["minimum/x"] >= 0 and run["histogram/x_edges"][0] == 0
    assert abs(run["mean/x"] - np.sqrt(2 / np.pi)) < 4 * run["standard_error/x"]
    median = norm.ppf(0.75)
    assert abs(run["quantiles/root"][0, 1] ** 2 - median) < 4 * tail_error(1, median) / norm.pdf(
        median
    )


@pytest.mark.parametrize(("shift", "level", "paired"), [(7, 7, "no"), (0.5, 1, "yes")])
def test_a_missing_value_leaves_the_true_distribution_of_the_rest(simrun, shift, level, paired):
    source = MODEL.replace("real root[2];", "real root[2], tail MISSING;").replace(
        "    if (c->world", "    out->tail = out->beyond ? out->x : NAN;\n    if (c->world"
    )
    settings = [f"data.shift={shift}", f"data.level={level}", f"trial.antithetic={paired}"]
    run = simrun.model(source, *settings, f"trial.save={TRIALS}", ini=INI)
    truth = truncnorm(level, np.inf)
    x, w = run["samples/tail"].astype(float), run["samples/w"].astype(float)
    x, w = np.nan_to_num(x), w * np.isfinite(x)
    mean = np.average(x, weights=w)
    pairs = (w * (x - mean)).reshape(-1, 2 if paired == "yes" else 1).sum(axis=1)
    error = np.sqrt(np.sum(pairs**2)) / w.sum()
    assert abs(run["mean/tail"] - truth.mean()) < 4 * error
    assert run["mean/tail"] == pytest.approx(mean, rel=1e-6)
    assert run["standard_error/tail"] == pytest.approx(error, rel=0.01)
    squares = np.average((x - mean) ** 2, weights=w)
    assert run["standard_deviation/tail"] ** 2 == pytest.approx(squares, rel=1e-3)
    assert run["running_mean/tail"][8] == pytest.approx(np.average(x[:4096], weights=w[:4096]))
    chance_error = np.sqrt(np.sum(w**2)) / w.sum()  # at least that of any weighted share
    assert np.all(np.abs(truth.cdf(run["quantiles/tail"]) - QUANTILES) < 4 * chance_error)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            "data.odd_trial=70000 data.odd_ratio=-2",
            "trial 70000 sets the likelihood ratio 'w' to -2,",
        ),
        ("data.odd_trial=5 data.odd_ratio=-2 data.odd_power=0.5", "'w' to nan,"),
        ("data.odd_trial=5 data.odd_ratio=1e30 data.odd_power=2", "'w' to inf,"),
        ("data.factor=0", "'w' is 0 in all 100002 trials"),
    ],
)
def test_bad_ratios_end_the_run(simrun, settings, message):
    run = simrun.model(MODEL, *settings.split(), "device.precision=single", ini=INI, status=1)
    assert message in run.stderr
    assert "model.cl:8: " in run.stderr
    assert not list(simrun.folder.glob("*.h5"))


@pytest.mark.parametrize(
    ("name", "message"), [("root", "must be one number"), ("v", "no field 'v' in Outcome")]
)
def test_the_ratio_is_one_number_of_the_outcome(simrun, name, message):
    assert message in simrun.model(MODEL, f"trial.importance={name}", ini=INI, status=2).stderr


def test_a_ratio_that_lacks_its_constant_draws_a_warning(simrun):
    assert "has the mean 2.5" in simrun.model(MODEL, "data.factor=2.55", ini=INI).stderr


def test_the_summary_says_what_is_weighted(simrun, shifted):
    effective = shifted.attrs["effective_trials"]
    assert f"likelihood ratio w, which leaves {effective:.0f} effective trials" in shifted.stdout
    described = simrun.summary(shifted)["run"]
    assert (described["importance"], described["effective_trials"]) == ("w", effective)


def test_the_page_says_what_is_weighted(simrun, shifted, browser):
    weighted = simrun.model(MODEL, "trial.weight=w", "trial.trials=1000")
    assert "These figures are unweighted; only the histograms are weighted by w" in weighted.stdout
    assert simrun.summary(weighted)["run"]["histogram_weight"] == "w"
    for run, of_mean, footer in [
        (weighted, "unweighted", "figures are unweighted"),
        (shifted, "weighted by w", "effective trials"),
    ]:
        simrun("report", run.path)
        browser.open(run.path.with_suffix(".html"))
        histogram, mean = browser.texts("#outcomes figcaption")[:2]
        assert histogram.startswith("Histogram, weighted by w")
        assert mean.endswith(f"by trials, {of_mean}")
        assert footer in browser.texts("p.footer")[0]


def test_interruptions_and_batches_change_no_bit(simrun, shifted):
    job = Job(simrun, "trial")
    job.config, job.settings = simrun.configure(MODEL, INI), {"trial.save": "20000"}
    reference = job.reference()
    stops = 0
    while job.run("run.time_limit=0s", "run.launch_length=1500", status=None).status == STOPPED:
        stops += 1
        assert stops < 40
    assert stops > (2 if simrun.gpu_name else 3)  # a GPU takes all these trials in one batch
    assert_same(Run(0, "", "", job.path), reference)
    ours, theirs = reference.datasets(), shifted.datasets()
    assert [name for name in ours if "samples" not in name and ours[name] != theirs[name]] == []
