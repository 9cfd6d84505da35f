"""The trial kind's machinery, against NumPy on the same trials and against exact answers."""

import csv
import io
from fractions import Fraction

import h5py
import numpy as np
import pytest
from scipy import stats

HEAD = "#include <simrun/trial.h>\n"
HOOK = "void trial(Outcome *out, global const Data *d, Context *c)"

ASSORTED = f"""{HEAD}
typedef struct {{ real unit; }} Data;
typedef struct {{ real x; int k; }} Part;
typedef struct {{
    real normal, uniform, far, tiny, weight, gappy MISSING, never MISSING, fixed;
    int die;
    uint number;
    bool heads;
    Part parts[2];
}} Outcome;
{HOOK} {{
    out->normal = rng_normal(c->rng);
    out->uniform = rng_uniform(c->rng);
    out->far = 1e6 + rng_normal(c->rng);
    out->tiny = d->unit * exp(rng_normal(c->rng));
    out->weight = exp(-2 * out->normal);
    out->gappy = out->uniform < 0.1 ? NAN : out->uniform + out->normal;
    out->never = NAN;
    out->fixed = 0.1;
    out->die = rng_int(c->rng, 6);
    out->number = c->world + 4000000000U;
    out->heads = rng_bernoulli(c->rng, 0.3);
    for (int i = 0; i < 2; i++)
        out->parts[i] = (Part){{rng_exponential(c->rng, i + 1), out->parts[i].k - i}};
}}
"""
FINITE = ["normal", "uniform", "far", "tiny", "fixed", "die", "heads", "parts_x", "parts_k"]
TRIALS, QUANTILES = 40_002, [0.001, 0.25, 0.5, 0.99]
ASKED = f"""
[data]
unit = 1e-30
[trial]
trials = {TRIALS}
save = {TRIALS}
quantiles = {str(QUANTILES)[1:-1]}
"""

# The mean of exp(z) is sqrt(e), and it is skewed.
SIMPLE = f"""{HEAD}
typedef struct {{ real chance DEFAULT(0.5); int fails_from DEFAULT(-1); }} Data;
typedef struct {{ real y; bool event; }} Outcome;
{HOOK} {{
    out->y = exp(rng_normal(c->rng));
    out->event = rng_uniform(c->rng) < d->chance;
    if (d->fails_from >= 0 && c->world >= d->fails_from) {{
        fail_run(c, c->world == d->fails_from ? "100% \\"full\\"" : "a later trial");
        fail_run(c, "a later call");
    }}
}}
"""


@pytest.fixture(scope="module")
def plain(module_simrun):
    return module_simrun.model(ASSORTED, ini=ASKED)


@pytest.fixture(scope="module")
def paired(module_simrun):
    """In double precision, where the squares of `tiny` are below the least double."""
    settings = ["trial.antithetic=yes", "device.precision=double", "data.unit=1e-200"]
    return module_simrun.model(ASSORTED, *settings, ini=ASKED)


@pytest.fixture(params=["plain", "paired"])
def either(request):
    return request.getfixturevalue(request.param)


def samples(run, name):
    return run[f"samples/{name}"].astype(np.longdouble)


def estimate_of_present(x, antithetic):
    """The mean of the values that are not NaN, and its error by the delta method over pairs."""
    unit, present = 1 + int(antithetic), np.isfinite(x)
    mean, units = x[present].mean(), present.sum() / unit
    distances = np.where(present, x - mean, 0).reshape(-1, unit).sum(axis=1) / unit
    return mean, np.sqrt(np.sum(distances**2) / units / (units - 1))


def test_moments_match_the_saved_trials(either):
    for name in FINITE:
        x = samples(either, name)
        units = (x[::2] + x[1::2]) / 2 if either.attrs["antithetic"] else x
        sd = (x - x[0]).std(axis=0, ddof=1)
        error = (units - units[0]).std(axis=0, ddof=1) / np.sqrt(len(units))
        off = np.abs(either[f"mean/{name}"] - x.mean(axis=0))
        assert np.all(off <= 1e-13 * np.abs(x).max()), name
        assert np.all(np.abs(either[f"standard_deviation/{name}"] - sd) <= 1e-6 * sd), name
        assert np.all(np.abs(either[f"standard_error/{name}"] - error) <= 1e-8 * sd), name
        assert np.all(either[f"minimum/{name}"] == x.min(axis=0)), name
        assert np.all(either[f"maximum/{name}"] == x.max(axis=0)), name
        assert np.all(either[f"non_finite/{name}"] == 0), name


def test_running_estimates_match_the_saved_trials(either):
    counts = [int(label) for label in either["running_mean/running_trials"]]
    assert counts == [2**power for power in range(4, 16)]
    for name in ["normal", "far", "tiny", "gappy", "die"]:
        for point, count in enumerate(counts):
            x = samples(either, name)[:count]
            mean, error = estimate_of_present(x, either.attrs["antithetic"])
            size = np.abs(x[np.isfinite(x)])
            off = abs(either[f"running_mean/{name}"][point] - mean)
            assert off <= 1e-13 * size.max(), name
            off = abs(either[f"running_standard_error/{name}"][point] - error)
            assert off <= (1e-3 * error if name == "gappy" else 1e-7 * size.std()), name
    assert np.isnan(either["running_mean/never"]).all()


def test_saved_trials_are_numbered_and_start_zeroed(plain):
    assert np.array_equal(plain["samples/number"], np.arange(TRIALS) + 4_000_000_000)
    assert np.all(plain["samples/parts_k"] == [0, -1])
    assert stats.kstest(plain["samples/normal"], "norm").pvalue > 1e-4


def test_antithetic_twins_mirror_each_other(paired):
    for name, total in {"normal": 0, "uniform": 1, "die": 5}.items():
        x = paired[f"samples/{name}"]
        assert np.all(x[::2] + x[1::2] == total), name
    assert stats.kstest(paired["samples/parts_x"][1::2, 0], "expon").pvalue > 1e-4


def test_missing_values_are_counted_and_left_out_but_their_twins_are_not(either):
    x = samples(either, "gappy")
    mean, error = estimate_of_present(x, either.attrs["antithetic"])
    assert either["non_finite/gappy"] == np.isnan(x).sum() > 0
    assert either["mean/gappy"] == pytest.approx(float(mean), abs=1e-12)
    assert either["standard_error/gappy"] == pytest.approx(float(error), rel=1e-3)
    assert abs(mean - 0.55) < 4 * error
    assert np.isnan([either[f"{group}/never"] for group in ("mean", "standard_error")]).all()
    assert np.isnan(either["quantiles/never"]).all()
    assert "NaN" not in either.stderr


def test_quantiles_are_exact(either):
    for name in [*FINITE, "gappy"]:
        x = either[f"samples/{name}"].astype(float)
        x = x[np.isfinite(x)] if name == "gappy" else x
        exact = np.quantile(x, QUANTILES, axis=0, method="inverted_cdf")
        assert np.array_equal(either[f"quantiles/{name}"], exact.T), name


def test_histograms_count_every_finite_trial(either):
    for name in [*FINITE[:-2], "gappy"]:
        x, edges = either[f"samples/{name}"].astype(float), either[f"histogram/{name}_edges"]
        x = x[np.isfinite(x)]
        assert np.array_equal(either[f"histogram/{name}"], np.histogram(x, edges)[0]), name
        assert either[f"histogram/{name}_underflow"] == np.sum(x < edges[0]), name
        assert either[f"histogram/{name}_overflow"] == np.sum(x > edges[-1]), name
        assert either[f"histogram/{name}"].sum() == len(x), name
    assert list(either["histogram/die_edges"][:3]) == [-0.5, 0.5, 1.5]


EXTREME = f"""{HEAD}
typedef struct {{ real late, huge, faint, drifting; int k; }} Outcome;
{HOOK} {{
    real z = rng_normal(c->rng), u = rng_uniform(c->rng);
    out->late = c->world < 40000 ? 3 : u < 1e-3 ? 1000 * z : 3;
    out->huge = (2 * u - 1) * REAL_MAX;
    out->faint = c->world % 2 ? -1e-37 * u : 1e30 * u;
    out->drifting = c->world + u;
    out->k = c->world < 40000 ? 0 : -rng_int(c->rng, 1000);
}}
"""


@pytest.mark.parametrize(("bins", "precision"), [(1, "single"), (2, "single"), (64, "double")])
def test_default_bins_and_quantiles_follow_values_that_come_late(simrun, bins, precision):
    ini = "[trial]\ntrials = 70001\nsave = 70001\nquantiles = 0.0001, 0.5, 0.9999\n"
    run = simrun.model(EXTREME, f"trial.bins={bins}", f"device.precision={precision}", ini=ini)
    for name in ("late", "huge", "faint", "drifting", "k"):
        x, edges = np.sort(run[f"samples/{name}"].astype(float)), run[f"histogram/{name}_edges"]
        assert edges[0] <= x[0] and x[-1] <= edges[-1], name
        starts = [*np.searchsorted(x, edges[:-1]), len(x)]
        assert np.array_equal(run[f"histogram/{name}"], np.diff(starts)), name
        assert np.array_equal(run[f"quantiles/{name}"], x[[7, 35000, 69993]]), name


def test_weighted_histograms_over_a_given_range(simrun):
    run = simrun.model(ASSORTED, "trial.weight=weight", "histogram.parts=0.5, 2", ini=ASKED)
    edges, weights = run["histogram/parts_x_edges"], run["samples/weight"].astype(float)
    assert np.array_equal(edges, np.linspace(0.5, 2, 65))
    for i, x in enumerate(run["samples/parts_x"].T):
        exact = np.histogram(x, edges, weights=weights)[0]
        assert run["histogram/parts_x"][i] == pytest.approx(exact, rel=1e-5)
        assert run["histogram/parts_x_underflow"][i] == pytest.approx(weights[x < 0.5].sum(), 1e-5)
        assert run["histogram/parts_x_overflow"][i] == pytest.approx(weights[x > 2].sum(), 1e-5)


def test_two_bins_part_false_from_true(simrun):
    run = simrun.model(SIMPLE, "trial.bins=2")
    assert list(run["histogram/event_edges"]) == [-0.5, 0.5, 1.5]
    assert run["histogram/event"][1] / 1e6 == run["mean/event"]


def test_launches_and_saving_leave_the_numbers_alone(simrun):
    """A million trials of this size make several batches, of two lengths while saving."""
    settings = ["trial.trials=1e6", "trial.weight=weight"]
    first = simrun.model(ASSORTED, *settings, "trial.save=300001", ini=ASKED)
    second = simrun.model(ASSORTED, *settings, "run.launch_length=7", ini=ASKED)
    ours, theirs = first.datasets(), second.datasets()
    for name, values in theirs.items():
        assert ours[name][: len(values)] == values, name
    assert np.array_equal(first["samples/number"], np.arange(300001) + 4_000_000_000)


def test_the_stored_configuration_makes_the_same_run(simrun):
    first = simrun.model(ASSORTED, "histogram.normal=-1, 1", "trial.weight=weight", ini=ASKED)
    text = first.attrs["configuration"]
    assert "[mcmc]" not in text
    assert simrun.run(simrun.write("again.ini", text)).datasets() == first.datasets()


def test_a_large_array_with_labels(simrun):
    source = f"""{HEAD}
    typedef struct {{ int group[N] CATEGORY(G); }} Data;
    typedef struct {{ real y[G][700]; }} Outcome;
    {HOOK} {{
        for (int g = 0; g < G; g++)
            for (int i = 0; i < 700; i++)
                out->y[g][i] = 1000 * g + i + rng_normal(c->rng);
    }}"""
    ini = "[trial]\ntrials = 9001\nsave = 9001\nquantiles = 0.3\nbins = 7\n"
    run = simrun.model(source, ini=ini, data={"group": ["north", "south"]})
    y = run["samples/y"].astype(float)
    assert run["mean/y"] == pytest.approx(y.mean(axis=0), abs=1e-9)
    assert np.array_equal(run["quantiles/y"][..., 0], np.sort(y, axis=0)[2700])
    assert np.all(run["histogram/y"].sum(axis=-1) == 9001)
    assert "... and 1360 more" in run.stdout
    assert simrun.summary(run)["quantities"][-1]["name"] == "y[south][699]"


def test_many_trials_far_from_zero_lose_nothing(simrun):
    source = (
        HEAD + f"typedef struct {{ real y; }} Outcome; {HOOK} {{ out->y = 8e6 + c->world % 3; }}"
    )
    trials = 30_000_001
    run = simrun.model(source, f"trial.trials={trials}")
    assert run["mean/y"] == float(8_000_000 + Fraction(trials - 1, trials))
    assert run["standard_error/y"] == pytest.approx(np.sqrt(2 / 3 / trials), rel=1e-6)


def test_intervals_cover_at_their_rate(simrun):
    """Column j of a trial stands for a run of its own; bench/ does this over 200 seeds."""
    source = f"""{HEAD} typedef struct {{ real y[2000]; }} Outcome;
    {HOOK} {{ for (int j = 0; j < 2000; j++) out->y[j] = exp(0.5 * rng_normal(c->rng)); }}"""
    errors = {}
    for antithetic in ("no", "yes"):
        run = simrun.model(source, "trial.trials=4000", f"trial.antithetic={antithetic}")
        errors[antithetic] = run["standard_error/y"]
        covered = np.abs(run["mean/y"] - np.exp(0.125)) < 1.96 * errors[antithetic]
        assert stats.binomtest(int(covered.sum()), 2000, 0.95).pvalue > 1e-4
    # Twins have correlation -exp(-1/4).
    ratio = errors["yes"].mean() / errors["no"].mean()
    assert ratio == pytest.approx(np.sqrt(1 - np.exp(-0.25)), rel=0.01)


def test_a_target_error_stops_soon_after_it_is_met(simrun):
    run = simrun.model(SIMPLE, "trial.target_error=0.004")
    assert 0.004 / 1.1 < run["standard_error/y"] <= 0.004
    assert abs(run["mean/y"] - np.exp(0.5)) < 4 * 0.004
    assert "met the target error of 0.004" in run.stdout
    paced = simrun.model(SIMPLE, "trial.target_error=0.004", "run.launch_length=3")
    counted = simrun.model(SIMPLE, f"trial.trials={run.attrs['trials']}")
    assert run.datasets() == paced.datasets() == counted.datasets()


@pytest.mark.parametrize(("chance", "shown"), [(0, "< 3e-06"), (1, "> 1 - 3e-06")])
def test_an_event_that_never_varies_shows_its_bound(simrun, chance, shown):
    run = simrun.model(SIMPLE, f"data.chance={chance}")
    assert run.stdout.splitlines()[2].split()[1:-4] == [*shown.split(), "-"]
    assert "event never varied. With 95% confidence" in run.stdout
    bound = simrun.summary(run)["run"]["unseen_upper_bound"]
    assert stats.binom.pmf(0, 10**6, bound) == pytest.approx(0.05)


@pytest.mark.parametrize(("target", "trials"), [(0.1, 1e6), (1e-6, 3e6)])
def test_an_event_never_seen_meets_a_target_once_its_bound_does(simrun, target, trials):
    settings = [f"trial.target_error={target}", "data.chance=0"]
    run = simrun.model(SIMPLE, *settings, "trial.target_fields=event")
    assert run.attrs["target_met"] and trials <= run.attrs["trials"] < 1.15 * trials
    assert "warning" not in run.stderr


def test_a_few_trials_without_spread_do_not_meet_a_target(simrun):
    settings = ["trial.target_error=0.1", "trial.trials=1e5", "data.chance=0"]
    run = simrun.model(SIMPLE, *settings)
    assert (run.attrs["trials"], run.attrs["target_met"]) == (100_000, 0)
    assert "target error of 0.1 was not reached" in run.stderr
    assert "standard error of event is 0," in run.stderr
    assert "The worst" not in run.stderr
    assert simrun.model(SIMPLE, *settings, "trial.target_fields=y").attrs["trials"] == 16384


@pytest.mark.parametrize(("fields", "worst"), [("y,event", "y"), ("event", "event")])
def test_a_missed_target_names_the_worst_field(simrun, fields, worst):
    settings = ["trial.target_error=1e-5", "trial.trials=2e4", f"trial.target_fields={fields}"]
    run = simrun.model(SIMPLE, *settings)
    error = run[f"standard_error/{worst}"]
    assert f"The worst is {worst}, with a standard error of {error:.3g};" in run.stderr
    assert "cannot confirm" not in run.stderr


@pytest.mark.parametrize(
    ("fields", "target", "message"),
    [
        ("fixed", 1e-3, None),
        ("fixed", 1e-15, "The standard error of fixed is 0,"),
        ("gappy,never", 0.1, "Too few trials give never a value"),
    ],
)
def test_a_target_does_not_wait_for_what_cannot_vary(simrun, fields, target, message):
    settings = ["data.unit=1", f"trial.target_error={target}", f"trial.target_fields={fields}"]
    run = simrun.model(ASSORTED, *settings)
    assert 1e6 <= run.attrs["trials"] < 1.15e6
    assert run.attrs["target_met"] == (message is None)
    assert message is None or message in run.stderr


def test_a_target_field_that_pairs_cancel_meets_it_in_the_end(simrun):
    settings = ["trial.target_error=0.1", "trial.antithetic=yes"]
    assert simrun.model(SIMPLE, *settings).attrs["target_met"]
    run = simrun.model(SIMPLE, *settings, "trial.trials=2e4")
    assert "event is 0 through antithetic pairing" in run.stderr


SPOILT = f"""{HEAD}
typedef struct {{ real value MISSING; int place; }} Data;
typedef struct {{
    real y[2];
    real optional MISSING;
}} Outcome;
{HOOK} {{
    if (c->world >= 70000)
        *(d->place < 2 ? &out->y[d->place] : &out->optional) = d->value;
}}
"""


@pytest.mark.parametrize(
    ("place", "value", "line", "words"),
    [
        (1, "nan", 5, "y[1] to NaN"),
        (1, "-inf", 5, "y[1] to -infinity"),
        (2, "inf", 6, "optional to infinity"),
    ],
)
def test_an_outcome_that_is_not_finite_stops_the_run(simrun, place, value, line, words):
    run = simrun.model(SPOILT, f"data.place={place}", f"data.value={value}", status=1)
    assert f"model.cl:{line}: trial 70000 sets {words}," in run.stderr
    assert not list(simrun.folder.glob("*.h5*"))


def test_a_handful_of_events_draws_a_warning(simrun):
    run = simrun.model(SIMPLE, "data.chance=4e-6")
    assert 0 < run["mean/event"] * 1e6 < 10
    assert "of the variance of event" in run.stderr
    assert "warning" not in simrun.model(SIMPLE).stderr


@pytest.mark.parametrize("first", [0, 777_777])
def test_a_model_can_fail_the_run(simrun, first):
    run = simrun.model(SIMPLE, f"data.fails_from={first}", status=1)
    assert f'model.cl: trial {first} failed: 100% "full"\n' in run.stderr
    assert not list(simrun.folder.glob("*.h5*"))


def test_the_summary_in_each_format(module_simrun, plain):
    assert module_simrun("summary", plain.path).stdout == plain.stdout
    table = module_simrun("summary", plain.path, "--csv").stdout
    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(table))}
    assert float(rows["parts_x[1]"]["mean"]) == plain["mean/parts_x"][1]
    assert float(rows["far"]["q0.1"]) == plain["quantiles/far"][0]
    assert rows["never"]["mean"] == ""
    summary = module_simrun.summary(plain)
    assert summary["run"]["trials"] == TRIALS
    assert summary["quantities"][0]["standard_error"] == plain["standard_error/normal"]
    assert rows["never"]["non_finite"] == str(TRIALS)


def test_xarray_opens_every_group(plain):
    pytest.importorskip("h5netcdf")
    xarray = pytest.importorskip("xarray")
    with h5py.File(plain.path) as file:
        groups = {name: xarray.load_dataset(plain.path, group=name) for name in file}
    assert groups["samples"]["parts_x"].dims == ("trial", "parts_x_dim_0")
    assert groups["histogram"]["parts_x"].dims == ("parts_x_dim_0", "histogram_bin")
    assert groups["quantiles"]["die"].sel(quantile="0.25") == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("trial.trials=1e13", "from 1 to 1000000000000"),
        ("trial.trials=7 trial.antithetic=yes", "must be even, not 7"),
        ("trial.trials=7 trial.save=8", "cannot save 8 trials out of 7"),
        ("trial.save=1e12", "would take 13 TB"),
        ("output.save=y", "none is saved"),
        ("trial.save=1 output.save=z", "no field 'z' to save; did you mean 'y'?"),
        ("trial.target_error=0", "a number above 0"),
        ("trial.target_fields=y", "needs a target_error"),
        ("trial.target_error=1 trial.target_fields=evnt", "did you mean 'event'?"),
        ("trial.quantiles=5,95", "'5' does not fit"),
        ("trial.quantiles=0.9,0.1", "a rising list"),
        ("trial.weight=w", "no field 'w' in Outcome"),
        ("trial.weight=y trial.bins=0", "makes no histograms"),
        ("histogram.y=3,1", "its lower and then its upper end"),
        ("histogram.y=1,1.00000001 device.precision=single", "cannot tell the ends of this"),
        ("histogram.y=0,1e39", "both finite"),
        ("mcmc.draws=5", "a trial model, which has no use for 'draws' in [mcmc]"),
    ],
)
def test_bad_settings_are_refused(simrun, settings, message):
    assert message in simrun.model(SIMPLE, *settings.split(), status=2).stderr


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("real y[100000];", "model.cl:2: Outcome takes"),
        ("real y, y_edges;", "the field 'y_edges' has the name of another"),
    ],
)
def test_bad_outcomes_are_refused(simrun, fields, message):
    source = HEAD + f"typedef struct {{ {fields} }} Outcome;\n{HOOK} {{}}"
    assert message in simrun.model(source, status=2).stderr
