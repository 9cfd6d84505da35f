"""The result file, its publication and its summary, against the real ArviZ where it is present."""

import csv
import io
import json
import os
import resource
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import ROOT
from scipy.signal import lfilter

FORMATS = ROOT / "tests/formats"

MODEL = """
#include <simrun/posterior.h>
#include "scale.h"

typedef struct {
    real y[N];
    int site[N] CATEGORY(SITES);
} Data;

typedef struct {
    real effect[SITES];
    real sigma LOWER(0);
    real L[2][2] CHOLESKY_CORR;
    bool positive DERIVED;
} Params;

typedef struct {
    int sign[N];
} Predicted;

#define OBSERVATIONS N

void derive(shared Params *p, global const Data *d) {
    p->positive = p->effect[0] > 0;
}

void derive_grad(shared const Params *p, global const Data *d, shared Params *grad) {}

real log_prior(shared const Params *p, global const Data *d) {
    real lp = normal_lpdf(p->sigma, 1, 0.2);
    for (int k = 0; k < SITES; k++)
        lp += normal_lpdf(p->effect[k], 0, SCALE);
    return lp;
}

real log_prior_grad(shared const Params *p, global const Data *d, shared Params *grad) {
    grad->sigma -= (p->sigma - 1) / 0.04;
    for (int k = 0; k < SITES; k++)
        grad->effect[k] -= p->effect[k] / (SCALE * SCALE);
    return log_prior(p, d);
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    return normal_lpdf(d->y[i], p->effect[d->site[i]], 1);
}

real log_likelihood_grad(shared const Params *p, global const Data *d, int i, shared Params *grad) {
    grad->effect[d->site[i]] += d->y[i] - p->effect[d->site[i]];
    return log_likelihood(p, d, i);
}

void predict(global Predicted *out, shared const Params *p, global const Data *d, Context *c) {
    for (int i = 0; i < N; i++)
        out->sign[i] = p->effect[d->site[i]] + p->sigma * rng_normal(c->rng) > 0 ? 1 : -1;
}
"""
SITES = ["007", "Zürich", 'a,"b"']
DATA = {"y": [0.3, -1.2, 2.0, 0.1, 1.4], "site": [SITES[k] for k in (0, 1, 2, 0, 2)]}
INI = """
[mcmc]
chains = 64
warmup = 200
draws = 201
[output]
log_likelihood = yes
"""


@pytest.fixture(scope="module")
def arviz():
    module = pytest.importorskip("arviz")
    module.Numba.disable_numba()  # whose variance is NaN for draws that are far from 0
    return module


@pytest.fixture(scope="module")
def config(module_simrun):
    # The comment is Latin-1, as an older editor would save it.
    (module_simrun.folder / "scale.h").write_bytes(b"// caf\xe9\n#define SCALE 2\n")
    return module_simrun.configure(MODEL, INI, DATA)


@pytest.fixture(scope="module")
def run(module_simrun, config):
    return module_simrun.run(config)


def rows_of(simrun, path):
    summary = json.loads(simrun("summary", path, "--json").stdout)
    return {row["name"]: row for row in summary["quantities"]}


def arviz_figures(arviz, draws):
    draws = draws.astype(float)
    q5, q50, q95 = np.quantile(draws, [0.05, 0.5, 0.95])
    return {
        "mean": draws.mean(),
        "sd": draws.std(ddof=1),
        "q5": q5,
        "q50": q50,
        "q95": q95,
        "mcse_mean": arviz.mcse(draws).item(),
        "ess_bulk": arviz.ess(draws, method="bulk"),
        "ess_tail": arviz.ess(draws, method="tail"),
        "rhat": arviz.rhat(draws),
    }


def assert_agrees(row, expected, tolerance):
    found = {key: np.nan if row[key] is None else row[key] for key in expected}
    assert found == pytest.approx(expected, rel=tolerance, nan_ok=True)


def test_arviz_opens_the_result_with_every_axis_named(arviz, run):
    result = arviz.from_netcdf(run.path)
    axes = {
        f"{group}/{name}": variable.dims
        for group in result.groups()
        for name, variable in result[group].items()
    }
    statistics = ["lp", "acceptance_rate", "energy", "step_size", "n_steps", "diverging"]
    assert axes == {
        "posterior/effect": ("chain", "draw", "SITES"),
        "posterior/sigma": ("chain", "draw"),
        "posterior/L": ("chain", "draw", "L_dim_0", "L_dim_1"),
        "posterior/positive": ("chain", "draw"),
        "posterior_predictive/sign": ("chain", "draw", "N"),
        "log_likelihood/observations": ("chain", "draw", "N"),
        "log_prior/joint": ("chain", "draw"),
        "constant_data/y": ("N",),
        "constant_data/site": ("N",),
        **{f"sample_stats/{name}": ("chain", "draw") for name in statistics},
    }
    assert list(result.posterior["SITES"].values) == SITES
    assert list(result.posterior["draw"].values) == list(range(201))
    assert result.posterior["positive"].dtype == result.sample_stats["diverging"].dtype == bool
    np.testing.assert_array_equal(result.posterior["effect"], run["posterior/effect"])
    np.testing.assert_array_equal(result.constant_data["y"], np.float32(DATA["y"]))


def test_every_axis_has_a_coordinate_of_its_length(run):
    with h5py.File(run.path) as file:
        datasets = [
            item
            for group in file.values()
            for item in group.values()
            if not h5py.h5ds.is_scale(item.id)
        ]
        assert len(datasets) >= 14
        for dataset in datasets:
            assert tuple(len(axis[0]) for axis in dataset.dims) == dataset.shape, dataset.name


def test_the_result_holds_the_model_byte_for_byte(run, config):
    attrs = run.attrs
    assert attrs["simrun_format"] == 2
    assert attrs["model_source"] == (config.parent / "model.cl").read_text()
    assert Path(attrs["include_1_file"]).name == "scale.h"
    included = attrs["include_1_source"].encode(errors="surrogateescape")
    assert included == (config.parent / "scale.h").read_bytes()


def test_the_summary_of_a_run_agrees_with_arviz(arviz, module_simrun, run):
    rows = rows_of(module_simrun, run.path)
    draws = {f"effect[{site}]": run["posterior/effect"][..., k] for k, site in enumerate(SITES)}
    draws["sigma"] = run["posterior/sigma"]
    draws["L[1][0]"] = run["posterior/L"][..., 1, 0]
    draws["positive"] = run["posterior/positive"]
    for name, values in draws.items():
        assert_agrees(rows[name], arviz_figures(arviz, values), 0.01)


def test_fixed_entries_are_left_out_and_draw_no_warning(module_simrun, run):
    summary = module_simrun.summary(run)
    names = [row["name"] for row in summary["quantities"]]
    assert [name for name in names if name.startswith("L[")] == ["L[1][0]", "L[1][1]"]
    assert not [warning for warning in summary["warnings"] if "L[" in warning]


def test_the_three_formats_say_the_same(module_simrun, run):
    rows = rows_of(module_simrun, run.path)
    text = module_simrun("summary", run.path, "--csv").stdout
    assert list(rows.values()) == [
        {key: cell if key == "name" else float(cell) if cell else None for key, cell in row.items()}
        for row in csv.DictReader(io.StringIO(text))
    ]
    table = module_simrun("summary", run.path).stdout
    assert table in run.stdout
    name, mean, sd = table.splitlines()[4].split()[:3]
    assert name == "effect[Zürich]"
    assert [float(mean), float(sd)] == pytest.approx([rows[name]["mean"], rows[name]["sd"]], 0.01)


def ar1(chains, draws, rho, seed):
    noise = np.random.default_rng(seed).standard_normal((chains, draws))
    noise[:, 1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], noise)


def write_draws(path, fields, **attrs):
    with h5py.File(path, "w") as file:
        file.attrs.update(simrun_format=1, **attrs)
        for name, values in fields.items():
            file[f"posterior/{name}"] = values
    return path


@pytest.mark.parametrize("shape", [(1, 300), (2, 4), (3, 7), (4, 1001), (4, 3000), (500, 20)])
def test_awkward_draws_agree_with_arviz(arviz, simrun, shape):
    offsets = np.arange(shape[0])[:, None]
    fields = {
        "antithetic": ar1(*shape, -0.8, 1),
        "slow": ar1(*shape, 0.995, 2),
        "apart": ar1(*shape, 0.2, 3) + offsets % 2,
        "scales": ar1(*shape, 0.2, 4) * (1 + offsets % 3),
        "heavy": np.exp(4 * ar1(*shape, 0.6, 5)).astype(np.float32),
        "counts": np.round(2 * ar1(*shape, 0.6, 6)).astype(np.int32),
        "large": np.round(4e9 + 9 * ar1(*shape, 0.6, 7)).astype(np.uint32),
        "event": (ar1(*shape, 0.1, 8) > 0.3).astype(np.int8),
    }
    rows = rows_of(simrun, write_draws(simrun.folder / "draws.h5", fields))
    for name, values in fields.items():
        assert_agrees(rows[name], arviz_figures(arviz, values), 1e-4)


def test_nested_rhat_follows_its_definition(simrun):
    draws = ar1(70, 9, 0.5, 1) + np.arange(70)[:, None] // 8 % 2
    path = write_draws(simrun.folder / "draws.h5", {"x": draws}, chains_per_superchain=8)
    nested = draws[:64].reshape(8, 8, 9)
    between = nested.mean((1, 2)).var(ddof=1)
    within = (nested.mean(2).var(1, ddof=1) + nested.var(2, ddof=1).mean(1)).mean()
    assert rows_of(simrun, path)["x"]["nested_rhat"] == pytest.approx(np.sqrt(1 + between / within))
    assert "remember their starting points: x (" in simrun("summary", path).stderr


@pytest.mark.parametrize(
    ("shape", "names"),
    [((64, 17001), ["apart", "early", "tails"]), ((2100, 500), ["narrow", "wide"])],
)
def test_a_stray_chain_counts_in_a_large_run(arviz, simrun, shape, names):
    rng = np.random.default_rng(shape)
    strays = np.arange(shape[0])[:, None] == rng.integers(shape[0], size=(5, 1, 1))
    z = ar1(*shape, 0.3, 1)
    fields = {
        "apart": z + 8 * strays[0],
        "wide": z * np.where(strays[1], 10, 1),
        "narrow": z * np.where(strays[2], 0.01, 1),
        "tails": np.where(strays[3], rng.standard_cauchy(shape), z),
        "early": (z + 8 * strays[4] * (np.arange(shape[1]) < shape[1] / 4)).astype(np.float32),
    }
    path = write_draws(simrun.folder / "draws.h5", {name: fields[name] for name in names})
    summary = simrun("summary", path, "--json").stdout
    assert json.loads(summary)["subset"] is None
    # A sample of 2^16 draws places a tail, whose share then has this relative standard error. A
    # stray chain's weight in the tail follows that share, and its scores are known better.
    error = np.sqrt(0.95 / 0.05 / 2**16)
    for row, name in zip(json.loads(summary)["quantities"], names, strict=True):
        expected = arviz_figures(arviz, fields[name])
        assert row["rhat"] - 1 == pytest.approx(expected.pop("rhat") - 1, rel=4 * error)
        assert_agrees(row, {key: expected.pop(key) for key in ("ess_bulk", "ess_tail")}, 4 * error)
        assert_agrees(row, expected, 1e-4)


def test_a_file_of_format_1_is_still_summarised(simrun):
    path = FORMATS / "format_1.h5"
    rows = rows_of(simrun, path)
    with h5py.File(path) as file:
        effect = file["posterior/effect"][..., 1].astype(float)
    expected = {"mean": effect.mean(), "sd": effect.std(ddof=1), "q50": np.median(effect)}
    assert_agrees(rows["effect[Zürich]"], expected, 1e-9)
    assert list(rows)[3:8] == ["sigma", "L[1][0]", "L[1][1]", "positive", "sign[0]"]


def test_other_files_are_refused_in_one_line(simrun, run):
    (simrun.folder / "cut.h5").write_bytes(run.path.read_bytes()[:50000])
    simrun.write("text.h5", "mean,sd\n")
    write_draws(simrun.folder / "empty.h5", {})
    for name, cause in [
        ("absent.h5", "No such file"),
        ("cut.h5", "truncated"),
        ("text.h5", "not an HDF5 file"),
        ("empty.h5", "no draws"),
    ]:
        (line,) = simrun("summary", name, status=2).stderr.splitlines()
        assert name in line
        assert cause in line


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_an_earlier_result_is_kept_unless_overwritten(simrun, config):
    earlier = simrun.write("out.h5", "earlier")
    assert "out.1.h5" in simrun(config, "-o", "out.h5").stderr
    simrun(config, "run.seed=5", "-o", "out.h5", "--overwrite")
    assert names_in(simrun.folder) == ["out.1.h5", "out.h5"]
    assert (simrun.folder / "out.1.h5").read_text() == "earlier"
    with h5py.File(earlier) as file:
        assert file.attrs["seed"] == 5


def test_a_live_run_holds_its_file_and_a_dead_one_does_not(simrun, config):
    earlier = simrun.write("out.h5", "earlier")
    endless = [simrun.binary, config, "mcmc.warmup=2000000000", "-o", earlier, "--overwrite"]
    with subprocess.Popen(endless, stderr=subprocess.DEVNULL) as first:
        try:
            while not (simrun.folder / "out.h5.part/result.h5").exists():
                assert first.poll() is None
                time.sleep(0.02)
            assert "another run is writing" in simrun(config, "-o", "out.h5", status=2).stderr
            assert (simrun.folder / "out.h5.part/result.h5").exists()
        finally:
            first.kill()
    assert earlier.read_text() == "earlier"
    simrun(config, "-o", "out.h5")
    assert names_in(simrun.folder) == ["out.1.h5", "out.h5"]


def test_a_missing_folder_is_refused(simrun, config):
    stderr = simrun(config, "-o", "absent/out.h5", status=2).stderr
    assert "cannot write 'absent/out.h5': its folder does not exist" in stderr


def test_an_unwritable_folder_is_refused(simrun, config):
    (simrun.folder / "locked").mkdir(mode=0o555)
    if os.access(simrun.folder / "locked", os.W_OK):
        pytest.skip("root may write anywhere")
    assert "Permission denied" in simrun(config, "-o", "locked/out.h5", status=2).stderr


def test_a_result_that_will_not_fit_is_refused(simrun, config):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000_000, 50_000_000))

    earlier = simrun.write("out.h5", "earlier")
    limited = simrun(config, "mcmc.draws=100000", "-o", earlier, status=2, preexec_fn=limit_files)
    assert "(ulimit -f) is 50 MB" in limited.stderr
    huge = simrun(config, "mcmc.chains=8192", "mcmc.draws=2000000000", "-o", earlier, status=2)
    assert "the disk has room for" in huge.stderr
    assert names_in(simrun.folder) == ["out.h5"]
    assert earlier.read_text() == "earlier"


def test_a_field_named_like_an_axis_is_refused(simrun):
    model = """
        #include <simrun/posterior.h>
        typedef struct {
            real draw;
        } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            return normal_lpdf(p->draw, 0, 1);
        }
        real log_prior_grad(shared const Params *p, global const Data *d, shared Params *grad) {
            grad->draw -= p->draw;
            return log_prior(p, d);
        }
    """
    stderr = simrun.model(model, status=2).stderr
    assert "model.cl:3" in stderr
    assert "draw" in stderr
    assert names_in(simrun.folder) == ["model.cl", "model.ini"]


def test_the_summary_shows_a_tiny_quantile_of_a_positive_quantity(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real x, tiny DERIVED; } Params;
        void derive(shared Params *p, global const Data *d) { p->tiny = exp(20 * fmin(p->x, 0)); }
        real log_prior(shared const Params *p, global const Data *d) { return -p->x * p->x / 2; }
    """
    run = simrun.model(source)
    q5 = float(next(line for line in run.stdout.splitlines() if line.startswith("tiny")).split()[3])
    assert q5 == pytest.approx(np.quantile(run["posterior/tiny"], 0.05), rel=0.1, abs=0)
