"""Sobol points, Brownian bridges, control variates and covariances."""

import numpy as np
import pytest
from calls import CALLS, assert_means, derivatives, prices
from conftest import Run
from scipy import stats

SOBOL, CONTROLS = "trial.sequence=sobol", "sizes.CONTROLS=1"
EVERYTHING = [SOBOL, CONTROLS, "trial.derivatives=spot,sigma"]

DRAWS = """
#include <simrun/trial.h>
typedef struct { real z, gamma, u[1026]; int die, count; real late MISSING; } Outcome;

void trial(Outcome *out, global const Data *d, Context *c) {
    out->z = rng_normal(c->rng);
    out->gamma = rng_gamma(c->rng, 0.7, 1);
    out->count = rng_poisson(c->rng, 3);
    out->die = rng_int(c->rng, 8);
    for (int i = 0; i < 1026; i++)
        out->u[i] = rng_uniform(c->rng);
    out->late = out->z > 1 ? out->z : NAN;
}
"""


@pytest.fixture(scope="module")
def draws(module_simrun):
    settings = ["trial.trials=8192", "trial.save=8192", "trial.bins=0", "device.precision=double"]
    return module_simrun.model(DRAWS, SOBOL, *settings)


def test_each_scrambling_is_a_nested_permutation_of_scipys_points(draws):
    """Two points share as many leading digits as they did before. Rejection takes no coordinate."""
    columns = stats.norm.cdf(draws["samples/z"]), draws["samples/die"] / 8, draws["samples/u"]
    ours = np.column_stack(columns)[:, :1024].reshape(256, 32, 1024)
    order = np.arange(256) ^ np.arange(256) >> 1  # SciPy's points come in Gray code
    plain = np.empty((256, 1024))
    plain[order] = stats.qmc.Sobol(1024, scramble=False).random(256)

    def first_differing_digit(points, lag):
        digits = (points * 256).astype(int)
        return np.delete(np.frexp(digits ^ np.roll(digits, lag, axis=0))[1], 1, axis=1)

    for scrambling, lag in enumerate(np.random.default_rng(1).integers(1, 256, 32)):
        found = first_differing_digit(ours[:, scrambling], lag)
        assert np.array_equal(found, first_differing_digit(plain, lag))
    assert stats.kstest(np.delete(ours[0], 1, axis=1).ravel(), "uniform").pvalue > 1e-4


def test_errors_are_those_of_the_scramblings(draws):
    means = draws["samples/u"].reshape(256, 32, -1).mean(axis=0)
    np.testing.assert_allclose(draws["standard_error/u"], stats.sem(means, ddof=3), rtol=1e-6)
    # Owen's scrambling leaves one point anywhere in each of 256 cells. Philox follows.
    errors = draws["standard_error/u"]
    assert np.mean(errors[:1022] ** 2) == pytest.approx(31 / 29 / (12 * 256**3 * 32), rel=0.05)
    assert errors[1022:] == pytest.approx((12 * 8192) ** -0.5, rel=0.5)
    late = stats.norm.pdf(1) / stats.norm.sf(1)
    assert_means(draws, {"gamma": 0.7, "count": 3, "die": 3.5, "late": late}, 0.03)
    assert draws["standard_error/late"] < draws["plain_standard_error/late"] / 3
    assert draws["standard_error/die"] > 0, "equal counts do not prove that the error is 0"


@pytest.mark.parametrize("dates", [1, 3, 37, 1040])
def test_a_bridge_of_any_length_is_a_random_walk(simrun, dates):
    run = simrun.run(CALLS, *EVERYTHING, f"data.dates={dates}", "trial.trials=8192")
    assert_means(run, prices(dates), 0.005)
    assert run["standard_error/call"] < run["plain_standard_error/call"] / 10


def test_a_target_stops_at_a_power_of_two_and_passes_over_the_controls(simrun):
    run = simrun.run(CALLS, *EVERYTHING, "trial.target_error=0.004")
    trials = int(run.attrs["trials"])
    assert run.attrs["target_met"] and trials & (trials - 1) == 0 and trials > 16384
    assert "last" not in run.attrs["target_fields"].split()
    assert run["running_standard_error/asian"][-1] == run["standard_error/asian"]
    assert_means(run, prices() | derivatives(["spot", "sigma"]), 0.004)
    assert simrun.summary(run)["run"]["sequence"] == "sobol"


def test_a_target_beyond_single_precision_is_not_faked(simrun):
    settings = ["trial.target_error=1e-6", "device.precision=single"]
    run = simrun.run(CALLS, *EVERYTHING, *settings, status=2)
    assert "single cannot resolve call to the target error" in run.stderr


@pytest.mark.parametrize("unit", [1, 2], ids=["single", "paired"])
def test_each_half_is_corrected_by_a_regression_on_the_other(simrun, unit):
    settings = ["trial.trials=40002", "trial.save=40002", f"trial.antithetic={unit - 1}"]
    run = simrun.run(CALLS, CONTROLS, *settings)
    names = ["call", "asian", "digital", "last", "walk"]
    table = np.column_stack([run[f"samples/{name}"] for name in names]).astype(float)
    table = table.reshape(-1, unit, 5).mean(axis=1)
    np.testing.assert_allclose(run["covariance/trials"], np.cov(table.T), rtol=1e-5, atol=1e-9)
    assert [label.decode() for label in run["covariance/row"]] == names

    misses = table[:, 3:] - [100 * np.exp(0.05), 0]
    corrected = table[:, :3].copy()
    for half in (0, 1):
        other = misses[1 - half :: 2]
        slopes = np.linalg.lstsq(other - other.mean(axis=0), table[1 - half :: 2, :3])[0]
        corrected[half::2] -= misses[half::2] @ slopes
    means = [run[f"mean/{name}"] for name in names[:3]]
    np.testing.assert_allclose(means, corrected.mean(axis=0), rtol=1e-6)
    covariance = np.cov(corrected.T) / len(table)
    np.testing.assert_allclose(run["covariance/means"][:3, :3], covariance, rtol=2e-3)
    assert run["standard_error/call"] < run["plain_standard_error/call"] / 2
    assert_means(run, prices(), 0.01)


def test_a_number_that_has_yet_to_part_from_its_control_keeps_an_error(simrun):
    source = f"""#include <simrun/trial.h>
        typedef struct {{ bool wider, known CONTROL({stats.norm.sf(3)}); }} Outcome;
        void trial(Outcome *out, global const Data *d, Context *c) {{
            real z = rng_normal(c->rng);
            out->wider = z > 2.9995;
            out->known = z > 3;
        }}"""
    run = simrun.model(source, "trial.trials=32768")
    assert_means(run, {"wider": stats.norm.sf(2.9995)}, 0.05)


def test_a_control_with_the_wrong_mean_stops_the_run(simrun):
    run = simrun.run(CALLS, CONTROLS, "data.slip=1", "device.precision=single", status=1)
    assert "calls.cl:18: CONTROL gives 'last' the mean 106.1" in run.stderr


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("real x, y CONTROL(0) MISSING;", "cannot be MISSING"),
        ("real x CONTROL(0);", "every field of Outcome is a CONTROL"),
        ("real x, y[9] CONTROL(0);", "past the limit of 8 numbers marked CONTROL"),
        ("real x, y CONTROL(d->mean);", "mean"),
        ("real x, y CONTROL;", "write this mark as in CONTROL(d->spot)"),
    ],
)
def test_what_controls_cannot_do_is_refused(simrun, fields, message):
    source = f"""#include <simrun/trial.h>
        typedef struct {{ {fields} }} Outcome;
        void trial(Outcome *out, global const Data *d, Context *c) {{}}"""
    assert message in simrun.model(source, SOBOL, status=2).stderr


def test_seeds_merge_with_their_own_errors(simrun, request):
    config = request.config.rootpath / CALLS
    settings = ["sweep.run.seed=1..3", "trial.trials=16384", "trial.covariance=yes"]
    simrun(config, *EVERYTHING, *settings, "-o", "seed.h5")
    runs = [Run(0, "", "", path) for path in simrun.folder.glob("seed.task*.h5")]
    merged = simrun("merge", "-o", "all.h5", *(run.path for run in runs))
    merged.path = simrun.folder / "all.h5"
    for name in ("call", "digital_by_spot"):
        groups = ("mean", "standard_error", "rounding_error")
        means, errors, shared = (np.array([run[f"{g}/{name}"] for run in runs]) for g in groups)
        error = np.sqrt(np.sum(errors**2 - shared**2) / 9 + shared.mean() ** 2)
        assert merged[f"mean/{name}"] == pytest.approx(means.mean(), rel=1e-12)
        assert merged[f"standard_error/{name}"] == pytest.approx(error)
    assert merged["covariance/trials"][0, 0] == pytest.approx(
        merged["standard_deviation/call"] ** 2
    )
    assert merged["covariance/means"][0, 0] == pytest.approx(merged["standard_error/call"] ** 2)
    assert "scramblings of Sobol points" in simrun("summary", merged.path).stdout


def test_a_sweep_may_compare_the_sequences(simrun, request):
    settings = ["trial.trials=4096", "sweep.run.seed=1..2", "-o", "seed.h5"]
    simrun(request.config.rootpath / CALLS, *settings, "sweep.trial.sequence=random,sobol")
    merged = simrun("merge", "-o", "all.h5", *simrun.folder.glob("seed.task*.h5"))
    merged.path = simrun.folder / "all.h5"
    errors = merged["standard_error/call"]
    assert errors[0] > 10 * errors[1]
    assert np.all(abs(merged["mean/call"] - prices()["call"]) < 4 * errors)
    assert simrun("summary", merged.path).status == 0


def test_a_longer_run_goes_on_to_the_same_bits(simrun, request):
    arguments = [request.config.rootpath / CALLS, *EVERYTHING, "-o", "on.h5"]
    simrun(*arguments, "trial.trials=20001", "run.launch_length=70")
    longer = simrun(*arguments, "trial.trials=50003")
    longer.path = simrun.folder / "on.h5"
    assert longer.datasets() == simrun.run(CALLS, *EVERYTHING, "trial.trials=50003").datasets()


@pytest.mark.parametrize(
    "settings",
    [[SOBOL], [CONTROLS], EVERYTHING[2:], EVERYTHING],
    ids=["sobol", "controls", "derivatives", "combined"],
)
def test_intervals_cover_over_200_seeds(simrun, request, settings):
    """Of 200 true 95% intervals, 180 to 198 cover in all but one set in 600."""
    config = request.config.rootpath / CALLS
    simrun(config, *settings, "sweep.run.seed=1..200", "trial.trials=16384", "-q", "-o", "seed.h5")
    runs = [Run(0, "", "", path) for path in simrun.folder.glob("seed.task*.h5")]
    exact = prices() | (derivatives(["spot", "sigma"]) if EVERYTHING[2] in settings else {})
    counts = {
        name: sum(
            abs(run[f"mean/{name}"] - value) < 1.96 * run[f"standard_error/{name}"] for run in runs
        )
        for name, value in exact.items()
    }
    assert len(runs) == 200 and all(180 <= count <= 198 for count in counts.values()), counts
