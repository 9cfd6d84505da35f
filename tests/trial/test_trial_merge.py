"""The pooled quantiles and histograms of trials, against those of all the saved trials together."""

import shutil

import h5py
import numpy as np
import pytest
from conftest import Run
from sweep_support import merge, tasks

MODEL = """
#include <simrun/trial.h>

typedef struct { real offset DEFAULT(1e6); int wholes DEFAULT(2000000001); } Data;
typedef struct {
    real heavy, wide, negative, payment, narrow, gappy MISSING, fixed, never MISSING, rare, w;
    real pair[2];
    int far, below, spread;
    uint top;
    bool seldom;
} Outcome;

void trial(Outcome *out, global const Data *d, Context *c) {
    real z = rng_normal(c->rng), u = rng_uniform(c->rng);
    out->heavy = exp(2 * z);
    out->wide = exp(15 * z);
    out->negative = -exp(z);
    out->payment = fmax(z - 0.5, (real)0);
    out->narrow = d->offset + z;
    out->gappy = z > 1 ? NAN : z;
    out->fixed = 0.1;
    out->never = NAN;
    out->rare = u < 1e-4 ? 1000 * rng_uniform(c->rng) : 0;
    out->w = exp(0.5 * z - 0.125);
    out->pair[0] = z;
    out->pair[1] = 30 + u;
    out->far = d->wholes + rng_int(c->rng, 4096);
    out->below = -rng_int(c->rng, 4096);
    out->spread = (int)(1e5 * z);
    out->top = 4294967295U - rng_int(c->rng, 4096);
    out->seldom = u < 0.01;
}
"""
SEEDS, TRIALS, QUANTILES = 4, 9000, [0.0001, 0.1, 0.5, 0.9, 0.99, 0.9999]
INI = f"""
[trial]
trials = {TRIALS}
save = {TRIALS}
quantiles = {str(QUANTILES)[1:-1]}
[sweep]
run.seed = 1..{SEEDS}
"""
REALS = ["heavy", "wide", "negative", "payment", "narrow", "gappy", "fixed", "rare", "pair"]
EXACT = ["far", "below", "top", "seldom"]
SETTINGS = {
    "plain": [],
    "paired": ["trial.antithetic=yes", "device.precision=double", "data.offset=1e12"],
    "weighted": ["trial.importance=w"],
}


@pytest.fixture(scope="module")
def pools(module_simrun):
    made = {}

    def pool(name):
        if name not in made:
            config = module_simrun.configure(MODEL, INI)
            module_simrun(config, *SETTINGS[name], "-o", f"{name}.h5")
            runs = tasks(module_simrun, SEEDS, name)
            made[name] = merge(module_simrun, runs, f"{name}.h5"), runs
        return made[name]

    return pool


def columns(run, name):
    """Each number's finite values, and their weights."""
    x = run[f"samples/{name}"].astype(float)
    w = run["samples/w"].astype(float) if "importance" in run.attrs else np.ones(len(x))
    return [(each[np.isfinite(each)], w[np.isfinite(each)]) for each in x.reshape(len(x), -1).T]


def quantile(x, w, p, is_conditional):
    order = np.argsort(x)
    x, w = x[order], w[order]
    total = w.sum() if is_conditional else len(x)
    if p < 0.5:
        return x[np.searchsorted(np.cumsum(w), p * total)]
    return x[::-1][np.searchsorted(np.cumsum(w[::-1]), total - p * total, side="right")]


def exact_quantiles(run, name):
    exact = [[quantile(x, w, p, name == "gappy") for p in QUANTILES] for x, w in columns(run, name)]
    return np.reshape(exact, run[f"quantiles/{name}"].shape)


@pytest.mark.parametrize("case", SETTINGS)
def test_each_run_has_exact_quantiles(pools, case):
    run = pools(case)[1][0]
    for name in [*REALS, *EXACT, "spread"]:
        assert np.array_equal(run[f"quantiles/{name}"], exact_quantiles(run, name)), name


@pytest.mark.parametrize("case", SETTINGS)
def test_pooled_quantiles_keep_their_bounds(pools, case):
    merged, _ = pools(case)
    for name in [*REALS, *EXACT, "spread"]:
        exact, bound = exact_quantiles(merged, name), merged[f"quantile_error/{name}"]
        assert np.all(np.abs(merged[f"quantiles/{name}"] - exact) <= bound), name
        assert np.all(bound <= np.abs(exact) / 256 + 0.5 * (name == "spread")), name
    for name in [*EXACT, "fixed"]:
        assert np.all(merged[f"quantile_error/{name}"] == 0), name
    assert np.all(merged["quantile_error/narrow"] <= np.ptp(merged["samples/narrow"]) / 4000)
    assert np.all(merged["quantiles/spread"] % 1 == 0)
    assert np.isnan(merged["quantiles/never"]).all()


@pytest.mark.parametrize("case", SETTINGS)
def test_default_histograms_hold_every_trial_in_its_own_bin(pools, case):
    merged, runs = pools(case)
    assert merged.attrs["histograms_rebinned"] == 0
    for run in (merged, runs[0]):
        for name in [*REALS, "below", "spread", "seldom"]:
            edges, counts = run[f"histogram/{name}_edges"], run[f"histogram/{name}"].reshape(-1, 64)
            for (x, w), own in zip(columns(run, name), counts, strict=True):
                assert edges[0] <= x.min() and x.max() < edges[-1], name
                exact = np.bincount(np.searchsorted(edges, x, side="right") - 1, w, 64)
                np.testing.assert_allclose(own, exact, rtol=1e-5 * (case == "weighted"))
            assert not run[f"histogram/{name}_underflow"].any(), name
            assert not run[f"histogram/{name}_overflow"].any(), name
        assert np.flatnonzero(run["histogram/heavy"])[-1] >= 31


def test_weighted_figures_pool(module_simrun, pools):
    merged, _ = pools("weighted")
    for name in ("heavy", "narrow", "seldom"):
        ((x, w),) = columns(merged, name)
        centre, n = np.average(x, weights=w), len(x)
        assert merged[f"mean/{name}"] == pytest.approx(np.mean(w * x), rel=1e-6)
        error = np.std(w * x, ddof=1) / np.sqrt(n)
        assert merged[f"standard_error/{name}"] == pytest.approx(error, rel=1e-5)
        sd = np.sqrt(np.sum(w * (x - centre) ** 2) / (n - 1))
        assert merged[f"standard_deviation/{name}"] == pytest.approx(sd, rel=1e-4)
    ((x, w),) = columns(merged, "gappy")
    mean = np.average(x, weights=w)
    assert merged["mean/gappy"] == pytest.approx(mean, rel=1e-5)
    error = np.sqrt(np.sum((w * (x - mean)) ** 2)) / w.sum()
    assert merged["standard_error/gappy"] == pytest.approx(error, rel=0.01)
    sd = np.sqrt(np.average((x - mean) ** 2, weights=w))
    assert merged["standard_deviation/gappy"] == pytest.approx(sd, rel=1e-4)
    w = merged["samples/w"].astype(float)
    effective = module_simrun.summary(merged)["run"]["effective_trials"]
    assert effective == pytest.approx(w.sum() ** 2 / np.sum(w**2), rel=1e-6)


def test_the_summary_states_the_bound(module_simrun, pools):
    merged, _ = pools("plain")
    assert 0 < module_simrun.summary(merged)["run"]["quantile_error"] <= 1 / 256
    assert "The quantiles are within 0." in module_simrun("summary", merged.path).stdout


def test_a_result_without_a_sketch_pools_all_but_its_quantiles(simrun, pools):
    """The first release stored no sketch, and chose bins of any width."""
    whole, runs = pools("plain")
    old = Run(0, "", "", shutil.copy(runs[2].path, simrun.folder / "old.h5"))
    x, edges = old["samples/negative"], np.linspace(-7.3, 0, 65)
    with h5py.File(old.path, "r+") as file:
        del file["sketch"], file.attrs["checksums"]
        file["histogram/negative_edges"][...] = edges
        file["histogram/negative"][...] = np.histogram(x, edges)[0]
        file["histogram/negative_underflow"][...] = np.sum(x < edges[0])
    merged = merge(simrun, [*runs[:2], old, runs[3]])
    assert (
        "old.h5: warning: this result is from a release too old to store a sketch" in merged.stderr
    )
    assert "too old to have a sketch" in simrun("summary", merged.path).stdout
    assert not [name for name in merged.datasets() if name.startswith("quantile")]
    assert merged["mean/heavy"] == whole["mean/heavy"]
    assert np.array_equal(merged["histogram/heavy"], whole["histogram/heavy"])
    assert "approximate, first that of negative" in merged.stderr
    total = merged["histogram/negative"].sum() + merged["histogram/negative_underflow"]
    assert total == pytest.approx(SEEDS * TRIALS)


def test_a_damaged_sketch_is_refused(simrun, pools):
    _, runs = pools("plain")
    damaged = Run(0, "", "", shutil.copy(runs[0].path, simrun.folder / "damaged.h5"))
    with h5py.File(damaged.path, "r+") as file:
        file["sketch/shift"][0] = 64
        del file.attrs["checksums"]
    refusal = merge(simrun, [damaged, *runs[1:]], status=2)
    assert "damaged.h5: its /sketch is damaged" in refusal.stderr


def test_xarray_opens_the_sketch_and_the_bounds(pools):
    pytest.importorskip("h5netcdf")
    xarray = pytest.importorskip("xarray")
    merged, runs = pools("weighted")
    assert xarray.load_dataset(runs[0].path, group="sketch")["weight"].dims == ("bucket",)
    bounds = xarray.load_dataset(merged.path, group="quantile_error")
    assert bounds["pair"].dims == ("pair_dim_0", "quantile")
