"""simrun merge, against what NumPy makes of the same runs."""

import csv
import io
import itertools
import re
import shutil
import subprocess
import time

import h5py
import numpy as np
import pytest
from conftest import ROOT
from scipy.special import logsumexp
from scipy.stats import norm
from sweep_support import SCALED, SCALED_INI, merge, result, tasks

NORMAL = """
#include <simrun/posterior.h>

typedef struct { real y; real sigma; } Data;
typedef struct { real mu; bool positive DERIVED; } Params;

#define OBSERVATIONS 1

void derive(shared Params *p, global const Data *d) { p->positive = p->mu > 0; }
real log_prior(shared const Params *p, global const Data *d) { return normal_lpdf(p->mu, 0, 1); }
real log_likelihood(shared const Params *p, global const Data *d, int i) {
    return normal_lpdf(d->y, p->mu, d->sigma);
}
"""
NORMAL_INI = "[data]\ny = 1\nsigma = 1\n[mcmc]\nchains = 128\nwarmup = 150\ndraws = 100\n"

WALK = """
#include <simrun/chain.h>

typedef struct { real x; } State;
typedef struct { real x; } Draw;

void start(shared State *s, global const Data *d, Context *c) {}
void sweep(shared State *s, global const Data *d, Context *c) { s->x = rng_normal(c->rng); }
void measure(Draw *out, shared const State *s, global const Data *d, Context *c) { out->x = s->x; }
real score(shared const State *s, global const Data *d) { return s->x; }
"""

AIM = """
#include <simrun/world.h>

typedef struct { real target; } Data;
typedef struct { real x; } Agent;
typedef struct { Agent agents[AGENTS]; } World;
typedef struct { real aim BETWEEN(-5, 5); } Genome;

void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {}
void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {
    me->x = g->aim + 0.1 * rng_normal(c->rng);
}
real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    return -fabs(w->agents[0].x - d->target);
}
"""
AIM_INI = "[data]\ntarget = 1\n[world]\nsteps = 3\ntrials = 4\nrecord = 2\n"


def sweep(simrun, source, ini, count, *settings):
    simrun(simrun.configure(source, ini), *settings)
    return tasks(simrun, count)


def joined(runs, name):
    return np.concatenate([run[name] for run in runs])


def axes(run, name):
    with h5py.File(run.path) as file:
        return [axis[0].name.rsplit("/", 1)[1] for axis in file[name].dims]


def assert_layers_read_like_runs(simrun, merged, runs):
    layers = simrun.summary(merged)["layers"]
    for layer, run in zip(layers, runs, strict=True):
        plain = {key: layer[key] for key in layer.keys() - {"settings", "is_best_seed"}}
        assert plain == simrun.summary(run)
    return layers


def open_tree(run):
    pytest.importorskip("h5netcdf")
    return pytest.importorskip("xarray").open_datatree(run.path, engine="h5netcdf")


@pytest.mark.parametrize("antithetic", [False, True])
def test_pooled_estimates_are_those_of_all_the_trials(simrun, antithetic):
    settings = ["sweep.run.seed=1..3", "data.holes=0.2", f"trial.antithetic={antithetic}"]
    runs = sweep(simrun, SCALED, SCALED_INI, 3, *settings, "data.shift=0,1e4")
    merged = merge(simrun, runs[::-1])
    assert (merged.attrs["trials"], merged.attrs["merged_runs"]) == (6000, 3)
    assert list(merged["runs/run_seed"]) == [1, 2, 3]
    for field in ("x", "die", "holey"):
        samples = joined(runs, f"samples/{field}")
        np.testing.assert_array_equal(merged[f"samples/{field}"], samples)
        kept = samples[np.isfinite(samples.reshape(len(samples), -1)).all(axis=1)].astype(float)
        distances = np.nan_to_num(samples - kept.mean(axis=0))
        of_units = distances.reshape(-1, 1 + antithetic, *samples.shape[1:]).mean(axis=1)
        units = len(kept) // (1 + antithetic)
        # Pooling takes each pair to be whole, which errs by about (runs - 1) / units.
        slack = 2 / units if antithetic and field == "holey" else 0
        error = np.sqrt(np.sum(of_units**2, axis=0) / units / (units - 1))
        assert merged[f"standard_error/{field}"] == pytest.approx(error, rel=1e-5 + slack)
        expected = {
            "mean": kept.mean(axis=0),
            "standard_deviation": kept.std(axis=0, ddof=1),
            "minimum": kept.min(axis=0),
            "maximum": kept.max(axis=0),
            "non_finite": len(samples) - len(kept),
        }
        for figure, value in expected.items():
            np.testing.assert_allclose(merged[f"{figure}/{field}"], value, rtol=1e-5, atol=1e-7)
    assert simrun.summary(merged)["quantities"][0]["mean"] == merged["mean/x"][0]


def test_runs_of_unequal_length_are_weighed_and_meet_their_target_together(simrun):
    ini = "[data]\nscale = 1\nshift = 0, 10\n[trial]\ntarget_fields = x\nsave = 2\n"
    runs = sweep(simrun, SCALED, ini, 8, "sweep.run.seed=1..8", "trial.target_error=0.00829")
    trials = np.array([run.attrs["trials"] for run in runs])
    assert len(set(trials)) > 1
    means = [run["mean/x"] for run in runs]
    np.testing.assert_allclose(merge(simrun, runs)["mean/x"], np.average(means, 0, trials))

    short = ["sweep.run.seed=1..4", "trial.target_error=0.02", "trial.trials=2000"]
    runs = sweep(simrun, SCALED, ini, 4, *short)
    assert [run.attrs["target_met"] for run in runs] == [0] * 4
    assert merge(simrun, runs).attrs["target_met"] == 1


def test_histograms_add_exactly_where_their_bins_line_up(simrun):
    settings = ["sweep.run.seed=1..3", "histogram.x=0,12", "histogram.holey=-1,1"]
    runs = sweep(simrun, SCALED, SCALED_INI, 3, *settings)
    merged = merge(simrun, runs)
    assert merged.attrs["histograms_rebinned"] == 0
    assert "warning" not in merged.stderr
    for name in ("x", "x_underflow", "x_overflow", "die"):
        total = sum(run[f"histogram/{name}"] for run in runs)
        np.testing.assert_array_equal(merged[f"histogram/{name}"], total)


def test_a_sweep_is_stacked_and_its_seeds_pooled(simrun):
    lines = "[sweep]\ndata.scale = 2, 0.5\nrun.seed = 7, 3\ndata.shift = [9, 8], [1, 2], [-1, 0]\n"
    runs = sweep(simrun, SCALED, SCALED_INI + lines, 12)
    merged = merge(simrun, sorted(runs, key=lambda run: run.path.name))
    assert merged.attrs["stacked_axes"] == "data_scale data_shift"
    assert axes(merged, "samples/x") == ["data_scale", "data_shift", "trial", "N"]
    assert list(merged["mean/data_scale"]) == [0.5, 2]
    assert list(merged["mean/data_shift"]) == [b"9, 8", b"1, 2", b"-1, 0"]
    means = np.reshape([run["mean/x"] for run in runs], (2, 2, 3, 2)).mean(axis=1)[::-1]
    np.testing.assert_allclose(merged["mean/x"], means)
    np.testing.assert_array_equal(
        merged["samples/x"][0, 1], joined([runs[10], runs[7]], "samples/x")
    )
    assert axes(merged, "constant_data/holes") == []
    assert merged["constant_data/shift"][1, 2].tolist() == [-1, 0]
    assert b"scale = 2" in merged["stack/configuration"][1, 0]

    rows = list(csv.DictReader(io.StringIO(simrun("summary", merged.path, "--csv").stdout)))
    row = rows[4 * 4]
    assert (row["data.scale"], row["data.shift"], row["name"]) == ("2", "1, 2", "x[0]")
    assert float(row["mean"]) == merged["mean/x"][1, 1, 0]
    assert (
        "data.scale = 0.5; data.shift = 9, 8\n" in simrun("summary", merged.path, "--each").stdout
    )
    with open_tree(merged) as tree:
        assert tree["mean/x"].sel(data_scale=2, data_shift="1, 2", N=0) == float(row["mean"])


def test_layers_of_other_shapes_are_padded(simrun):
    lines = "[sweep]\ndata.shift = [1, 2], [3, 4, 5]\ntrial.save = 3, 5\n"
    runs = sweep(simrun, SCALED, SCALED_INI + lines, 4)
    merged = merge(simrun, runs)
    np.testing.assert_array_equal(merged["mean/x"][0, 0], [*runs[0]["mean/x"], np.nan])
    assert merged["stack/mean_N_length"].tolist() == [[2, 2], [3, 3]]
    assert_layers_read_like_runs(simrun, merged, runs)
    with open_tree(merged) as tree:
        np.testing.assert_array_equal(
            tree["samples/die"][1, 0], [*runs[2]["samples/die"], np.nan, np.nan]
        )


def test_the_example_sweep_gives_black_scholes_prices(simrun):
    simrun(ROOT / "configs/strikes.ini", "trial.trials=2e4")
    merged = merge(simrun, tasks(simrun, 36, "strikes"))
    strike, sigma = merged["mean/data_option_strike"][:, None], merged["mean/data_volatility"]
    assert sigma.tolist() == [0.1, 0.2, 0.3]
    upper = (np.log(100 / strike) + 0.05) / sigma + sigma / 2
    exact = 100 * norm.cdf(upper) - strike * np.exp(-0.05) * norm.cdf(upper - sigma)
    assert np.all(np.abs(merged["mean/price"] - exact) < 4 * merged["standard_error/price"])


def test_chains_are_joined_and_a_sweep_of_them_opens_in_arviz(simrun):
    runs = sweep(simrun, NORMAL, NORMAL_INI, 4, "sweep.data.y=1,3", "sweep.run.seed=1..2")
    pooled, stacked = merge(simrun, runs[2:], "pooled.h5", "--partial"), merge(simrun, runs)
    for name in ("posterior/mu", "posterior/positive", "sample_stats/diverging"):
        np.testing.assert_array_equal(stacked[name][1], joined(runs[2:], name))
    assert pooled.attrs["chains_per_superchain"] == runs[0].attrs["chains_per_superchain"] > 1
    assert pooled.attrs["sampling_transitions"] == 2 * 128 * 100
    layers = simrun.summary(stacked)["layers"]
    assert layers[1] == simrun.summary(pooled)["layers"][0]
    for layer in layers:
        row = layer["quantities"][0]
        assert abs(row["mean"] - layer["settings"]["data.y"] / 2) < 4 * row["mcse_mean"]

    arviz = pytest.importorskip("arviz")
    posterior = arviz.from_netcdf(stacked.path).posterior
    assert posterior["positive"].dtype == bool
    ess = arviz.ess(posterior, var_names="mu")["mu"].sel(data_y=3)
    assert ess == pytest.approx(layers[1]["quantities"][0]["ess_bulk"], rel=1e-3)


def test_samplers_are_stacked_and_evidence_is_averaged(simrun):
    runs = sweep(
        simrun, NORMAL, NORMAL_INI, 4, "sweep.mcmc.sampler=smc,auto", "sweep.run.seed=1..2"
    )
    merged = merge(simrun, runs)
    evidence = logsumexp([run.attrs["log_marginal_likelihood"] for run in runs[:2]], b=0.5)
    for group in ("sample_stats", "stack"):
        np.testing.assert_allclose(merged[f"{group}/log_marginal_likelihood"], [evidence, np.nan])
    assert simrun("summary", merged.path, "--each").stdout.count("marginal likelihood") == 1


def test_superchains_that_would_straddle_runs_are_given_up(simrun):
    runs = sweep(simrun, NORMAL, NORMAL_INI, 2, "sweep.run.seed=1..2", "mcmc.chains=130")
    assert runs[0].attrs["chains_per_superchain"] == 4
    assert merge(simrun, runs).attrs["chains_per_superchain"] == 1


def test_searches_keep_every_best_state_and_name_the_best_of_all(simrun):
    ini = "[mcmc]\nchains = 5\nwarmup = 0\ndraws = 5000\n[anneal]\npatience = 200\n"
    runs = sweep(simrun, WALK, ini, 6, "sweep.run.seed=1..6")
    merged = merge(simrun, runs)
    draws = [run["posterior/x"].shape[1] for run in runs]
    assert len(set(draws)) > 1
    assert "as many draws as the shortest" in merged.stderr
    expected = np.concatenate([run["posterior/x"][:, : min(draws)] for run in runs])
    np.testing.assert_array_equal(merged["posterior/x"], expected)
    scores = joined(runs, "best/score")
    np.testing.assert_array_equal(merged["best/x"], joined(runs, "best/x"))
    assert simrun.summary(merged)["best"] == {
        "score": scores.max(),
        "chain": scores.argmax(),
        "sweeps": runs[scores.argmax() // 5].attrs["best_sweeps"],
    }


def test_arrays_larger_than_a_piece_are_joined_whole(simrun):
    settings = ["sweep.run.seed=1..2", "trial.trials=1.1e6", "trial.save=1.1e6"]
    runs = sweep(simrun, SCALED, SCALED_INI, 2, *settings)
    assert np.array_equal(merge(simrun, runs)["samples/x"], joined(runs, "samples/x"))


@pytest.mark.parametrize(
    ("group", "ini"),
    [
        ("evolution", "[evolve]\npopulation = 8\ngenerations = 3\n"),
        ("evaluation", "population = 8\n"),
    ],
)
def test_worlds_lie_side_by_side_under_the_best_of_them(simrun, group, ini):
    runs = sweep(simrun, AIM, AIM_INI + ini, 6, "sweep.data.target=1,2", "sweep.run.seed=1..3")
    merged = merge(simrun, runs)
    assert axes(merged, f"{group}/fitness")[:2] == ["data_target", "run_seed"]
    for name in (f"{group}/fitness", "trajectory/agents_x", "best/aim"):
        stored = merged[name.replace("best/", "best_of_run/")]
        np.testing.assert_array_equal(
            stored.reshape(6, *stored.shape[2:]), [run[name] for run in runs]
        )
    fitness = np.reshape([run["best/fitness"] for run in runs], (2, 3))
    winners = fitness.argmax(axis=1) + np.array([0, 3])
    np.testing.assert_array_equal(merged["best/fitness"], fitness.max(axis=1))
    np.testing.assert_array_equal(merged["best/aim"], [runs[k]["best/aim"] for k in winners])
    layers = assert_layers_read_like_runs(simrun, merged, runs)
    assert [k for k in range(6) if layers[k].get("is_best_seed")] == list(winners)
    with open_tree(merged) as tree:
        assert tree["best/aim"].dims == ("data_target",)


def test_the_best_genome_of_merged_seeds_can_be_evaluated(simrun):
    runs = sweep(simrun, AIM, AIM_INI + "population = 8\n", 3, "sweep.run.seed=1..3")
    merged = merge(simrun, runs)
    best = max(runs, key=lambda run: run["best/fitness"])
    assert merged.attrs["best_seed"] == best.attrs["seed"]
    assert simrun.model(AIM, "world.genomes=all.h5", ini=AIM_INI)["best/aim"] == best["best/aim"]


@pytest.fixture(scope="module")
def plain(module_simrun):
    """Runs with seeds 1 and 2, in a folder whose model the tests below run again."""
    return [module_simrun.model(SCALED, f"run.seed={seed}", ini=SCALED_INI) for seed in (1, 2)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("run.seed=1 run.launch_length=7", "are duplicates: both have seed 1"),
        ("run.seed=3 data.scale=2", "data.scale: other contents"),
        ("run.seed=3 trial.antithetic=yes", "trial.antithetic: no and yes"),
        ("run.seed=3 data.shift=1,2,3", "sizes.N: 2 and 3"),
    ],
)
def test_a_mismatch_or_duplicate_is_named(module_simrun, plain, settings, message):
    other = module_simrun.model(SCALED, *settings.split(), ini=SCALED_INI)
    refusal = merge(module_simrun, [*plain, other], "refused.h5", status=2).stderr
    assert message in refusal
    assert plain[0].path.name in refusal
    assert other.path.name in refusal
    assert not list(module_simrun.folder.glob("refused*"))


def test_another_model_is_refused(module_simrun, plain):
    other = module_simrun.model(SCALED + "// edited\n", "run.seed=3", ini=SCALED_INI)
    assert "model: other contents" in merge(module_simrun, [*plain, other], status=2).stderr


def test_a_sweep_with_a_stranger_is_refused(simrun, plain):
    runs = sweep(simrun, SCALED, SCALED_INI, 4, "sweep.data.scale=1,2", "sweep.run.seed=1..2")
    assert "a sweep over data.scale" in merge(simrun, [*runs, plain[0]], status=2).stderr
    simrun(
        "model.ini", "sweep.data.scale=1,2", "sweep.run.seed=1..2", "data.holes=0.5", "--task", 2
    )
    assert "data.holes: other contents" in merge(simrun, runs, status=2).stderr
    refusal = merge(simrun, [*runs, result(simrun, "model.task2.1.h5")], status=2).stderr
    assert "model.task2.1.h5' are earlier results" in refusal


def test_a_stopped_run_is_no_input_and_survives_a_merge_onto_its_name(simrun, plain):
    config = simrun.configure(SCALED, SCALED_INI)
    command = [simrun.binary, config, "trial.trials=1e12", "run.checkpoint_every=0.1s"]
    with subprocess.Popen(command, cwd=simrun.folder, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not any(simrun.folder.glob("*.part/checkpoint.*.h5")):
            time.sleep(0.02)
        process.terminate()
    assert process.returncode == 75
    for name in ("model.h5", "model.h5.part", "model.h5.part/result.h5"):
        assert "finished" in simrun("merge", "-o", "x.h5", name, status=2).stderr
    merge(simrun, plain, "model.h5")
    assert (simrun.folder / "model.1.h5.part/result.h5").exists()


def test_inputs_are_never_overwritten_and_earlier_merges_are_kept(simrun, plain):
    shutil.copy(plain[0].path, simrun.folder / "mine.h5")
    (simrun.folder / "link.h5").symlink_to("mine.h5")
    runs = [result(simrun, "link.h5"), plain[1]]
    assert (
        "is an input"
        in simrun("merge", "--overwrite", "-o", "./mine.h5", "link.h5", status=2).stderr
    )
    assert result(simrun, "mine.h5").datasets() == plain[0].datasets()
    merge(simrun, runs)
    merged = merge(simrun, runs[::-1])
    assert merged.datasets() == result(simrun, "all.1.h5").datasets()
    assert not (simrun.folder / "all.h5.part").exists()
    assert "is itself a merge" in merge(simrun, [merged, plain[1]], "x.h5", status=2).stderr


def test_files_that_are_no_runs_are_refused(simrun, plain):
    assert "name an output" in simrun("merge", plain[0].path, status=2).stderr
    text = simrun.write("notes.txt", "notes")
    old = ROOT / "tests/formats/format_1.h5"
    for path, message in [
        (text, "not an HDF5 file"),
        ("gone.h5", "No such file"),
        (old, "identity"),
    ]:
        assert message in simrun("merge", "-o", "x.h5", plain[0].path, path, status=2).stderr


SCALES, SEEDS = (1, 2, 3, 4), (1, 2, 3)
GRID = ["sweep.data.scale=1..4", "sweep.run.seed=1..3"]
GRID_SETTINGS = [f"data.scale = {a}; run.seed = {b}" for a, b in itertools.product(SCALES, SEEDS)]


@pytest.fixture(scope="module")
def grid(module_simrun):
    module_simrun(module_simrun.configure(SCALED, SCALED_INI), *GRID, "-o", "grid.h5")
    return tasks(module_simrun, 12, "grid")


def without(runs, gone):
    return [run for number, run in enumerate(runs) if number not in gone]


def listed(simrun, runs):
    """The tasks that the refusal names, with their settings."""
    refusal = merge(simrun, runs, "refused.h5", status=2).stderr
    assert "--partial" in refusal
    assert not list(simrun.folder.glob("refused*"))
    return {int(task): text for task, text in re.findall(r"task (\d+): (.*)", refusal)}


def without_their_sweep(simrun, runs):
    """Copies that record only their own number and settings, as earlier releases did."""
    for run in runs:
        with h5py.File(shutil.copy(run.path, simrun.folder), "r+") as file:
            del file.attrs["sweep_lines"]
    return [result(simrun, run.path.name) for run in runs]


@pytest.mark.parametrize(
    "gone", [(9, 10, 11), (0, 1, 2), (3, 4, 5), (0, 3, 6, 9), (1, 4, 7, 10), (2, 5, 8, 11), (7,)]
)
def test_missing_tasks_are_listed(simrun, grid, gone):
    assert listed(simrun, without(grid, gone)) == {task: GRID_SETTINGS[task] for task in gone}


def test_many_missing_tasks_are_listed_briefly(simrun):
    config = simrun.configure(SCALED, SCALED_INI + "[sweep]\nrun.seed = 1,2,\n  3..50000\n")
    simrun(config, "--task", 1)
    refusal = merge(simrun, tasks(simrun, 2)[1:], status=2).stderr
    assert "49999 tasks of the sweep are missing: 0,2-49999\n" in refusal
    assert len(refusal.splitlines()) < 15


def test_a_sweep_is_complete_in_the_form_that_it_has_now(simrun):
    runs = sweep(simrun, SCALED, SCALED_INI, 4, "sweep.data.scale=1,2")
    simrun("model.ini", "sweep.data.scale=1,5")
    assert merge(simrun, runs[:2])["mean/data_scale"].tolist() == [1, 5]
    simrun("model.ini", "sweep.data.scale=1,5,6,7.0", "--task", 2)
    assert listed(simrun, runs[:3]) == {3: "data.scale = 7; run.seed = 1"}
    simrun("model.ini", "sweep.data.scale=1,5,6,7.0")
    assert "missing_tasks" not in merge(simrun, runs).attrs


def test_seeds_outside_the_sweep_must_cover_it_too(simrun):
    runs = sweep(simrun, SCALED, SCALED_INI, 2, 'sweep.data.shift=[1, 2], "3, 4"')
    simrun("model.ini", 'sweep.data.shift=[1, 2], "3, 4"', "run.seed=9", "-o", "more.h5")
    runs += tasks(simrun, 2, "more")
    assert listed(simrun, runs[:3]) == {1: "data.shift = 3, 4; run.seed = 9"}
    assert merge(simrun, runs).attrs["merged_runs"] == 4


def test_results_without_their_sweep_show_gaps_by_their_numbers(simrun, grid):
    old = without_their_sweep(simrun, grid)
    assert "where their sweep ends" in merge(simrun, old).stderr
    assert listed(simrun, old[:11]) == {11: GRID_SETTINGS[11]}
    assert listed(simrun, old[3:]) == {k: f"data.scale = ?; run.seed = {k + 1}" for k in range(3)}
    assert listed(simrun, without(old, (2, 5, 8, 11))) == {
        3 * scale - 1: f"data.scale = {scale}; run.seed = ?" for scale in SCALES
    }
    assert list(listed(simrun, old[::3])) == [1, 2, 4, 5, 7, 8]
    assert list(listed(simrun, [*old[:8], grid[8]])) == [9, 10, 11]
    assert "sweep ends" not in merge(simrun, [*old[:11], grid[11]]).stderr


@pytest.mark.parametrize("case", range(6))
def test_a_partial_merge_holds_what_there_is_and_nothing_else(simrun, grid, case):
    rng = np.random.default_rng(case)
    gone = sorted(rng.choice(12, rng.integers(2, 10), replace=False).tolist())
    merged = merge(simrun, without(grid, gone), "all.h5", "--partial")
    assert merged.attrs["missing_tasks"] == len(gone)
    assert merged["missing/task"].tolist() == gone
    assert [text.decode() for text in merged["missing/settings"]] == [
        GRID_SETTINGS[task] for task in gone
    ]
    summary = simrun.summary(merged)
    assert summary["missing_tasks"] == len(gone)
    layers = {layer["settings"]["data.scale"]: layer for layer in summary["layers"]}
    assert set(layers) == {SCALES[task // 3] for task in range(12) if task not in gone}
    with open_tree(merged) as tree:
        for scale, layer in layers.items():
            runs = [grid[k] for k in range(3 * scale - 3, 3 * scale) if k not in gone]
            samples = tree["samples/die"].sel(data_scale=scale).dropna("trial")
            np.testing.assert_array_equal(samples, joined(runs, "samples/die"))
            mean = np.mean([run["mean/x"][0] for run in runs])
            assert layer["quantities"][0]["mean"] == pytest.approx(mean)

    old = without_their_sweep(simrun, without(grid, gone))
    merged = merge(simrun, old, "old.h5", "--partial")
    last = max(set(range(12)) - set(gone))
    if gone[0] < last:
        numbers = set(merged["missing/task"].tolist())
        assert {task for task in gone if task < last} <= numbers
        assert not numbers & (set(range(12)) - set(gone))


def test_a_partial_pool_of_seeds_says_so(simrun):
    runs = sweep(simrun, SCALED, SCALED_INI, 3, "sweep.run.seed=1..3")
    summary = simrun.summary(merge(simrun, runs[:2], "all.h5", "--partial"))
    assert summary["missing_tasks"] == 1
    assert "partial merge" in summary["warnings"][-1]


def test_layers_without_a_run_are_missing_to_every_reader(simrun):
    lines = ["sweep.data.y=1,3", "sweep.data.sigma=1,2", "sweep.run.seed=1..2"]
    runs = sweep(simrun, NORMAL, NORMAL_INI, 8, *lines)
    merged = merge(simrun, [runs[2], runs[3], runs[5]], "all.h5", "--partial")
    assert merged["stack/layer_runs"].tolist() == [[0, 2], [1, 0]]
    assert merged.attrs["kind"] == "posterior"
    layers = simrun.summary(merged)["layers"]
    assert [layer["run"]["chains"] for layer in layers] == [256, 128]
    assert layers[1]["quantities"] == simrun.summary(runs[5])["quantities"]
    assert len(simrun("summary", merged.path, "--csv").stdout.splitlines()) == 1 + 2 * 2
    assert "partial merge" in simrun("summary", merged.path).stderr
    simrun("report", merged.path)
    page = (simrun.folder / "all.html").read_text()
    assert page.count("partial merge") == 1 + 2  # the comparison, and each run
    assert "[mcmc]" in page
    with open_tree(merged) as tree:
        for name in ("posterior/mu", "posterior/positive", "sample_stats/n_steps"):
            assert tree[name].count(("chain", "draw")).values.tolist() == [[0, 25600], [12800, 0]]
        np.testing.assert_array_equal(tree["constant_data/y"], [[np.nan, 1], [3, np.nan]])


def test_the_best_world_of_a_partial_merge_is_among_those_there(simrun):
    ini = AIM_INI + "population = 8\n"
    runs = sweep(simrun, AIM, ini, 6, "sweep.data.target=1,2", "sweep.run.seed=1..3")
    points = [runs[1:3], runs[3:4]]
    merged = merge(simrun, runs[1:4], "all.h5", "--partial")
    best = [max(point, key=lambda run: run["best/fitness"])["best/aim"] for point in points]
    np.testing.assert_array_equal(merged["best/aim"], best)
    assert np.isnan(merged["best_of_run/aim"]).tolist() == [[1, 0, 0], [0, 1, 1]]
    layers = assert_layers_read_like_runs(simrun, merged, runs[1:4])
    assert sum("is_best_seed" in layer for layer in layers) == 2
