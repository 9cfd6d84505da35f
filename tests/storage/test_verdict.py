"""The verdict in a summary, a result and a merge, and the rows that the summary shows."""

import json

import h5py
import numpy as np
import pytest
from conftest import ROOT, Run

INT_FILL = -(2**31) + 1


@pytest.fixture(scope="module")
def schools(module_simrun):
    return module_simrun.run("configs/model.ini")


def names(simrun, path, *options):
    summary = json.loads(simrun("summary", path, "--json", *options).stdout)
    return [row["name"] for row in summary["quantities"]]


def test_the_main_job_converges_without_a_warning(module_simrun, schools):
    summary = module_simrun.summary(schools)
    assert schools.stdout.splitlines()[0] == summary["verdict"]
    assert summary["verdict"].startswith("Converged")
    assert schools.attrs["converged"] == 1 and summary["converged"] is True
    assert "warning" not in schools.stderr and summary["warnings"] == []
    assert schools.stdout == module_simrun("summary", schools.path).stdout


def test_a_run_that_has_not_converged_says_so_first_and_warns_once(simrun):
    run = simrun.run("configs/model.ini", "mcmc.warmup=0", "mcmc.draws=10")
    summary = simrun.summary(run)
    assert run.stdout.startswith("Not converged, as ")
    assert run.attrs["converged"] == 0 and summary["converged"] is False
    (warning,) = summary["warnings"]
    assert "likeliest cause" in warning and f"warning: {warning}" in run.stderr


def test_a_chain_has_a_verdict_and_a_search_has_none(simrun):
    chain = simrun.run("configs/ising.ini", "mcmc.draws=3")
    assert chain.attrs["converged"] == 0
    search = simrun.run("configs/salesman.ini", "mcmc.draws=20")
    assert "not judged" in search.stdout.splitlines()[0]
    assert "converged" not in search.attrs and simrun.summary(search)["converged"] is None


def test_seeds_that_disagree_have_not_converged_once_merged(simrun, schools):
    other = simrun.run("configs/model.ini", "run.seed=2")
    merged = Run(0, "", "", simrun.folder / "all.h5")
    assert "warning" not in simrun("merge", "-o", merged.path, schools.path, other.path).stderr
    assert merged.attrs["converged"] == 1

    with h5py.File(other.path, "r+") as file:
        file["posterior/mu"][...] += 20
        del file.attrs["checksums"]
    assert simrun.summary(other)["converged"] is True
    simrun("merge", "--overwrite", "-o", merged.path, schools.path, other.path)
    assert merged.attrs["converged"] == 0 and simrun.summary(merged)["converged"] is False


def test_each_layer_of_a_sweep_has_its_verdict(simrun):
    simrun(ROOT / "configs/model.ini", "sweep.mcmc.warmup=0,500", "mcmc.draws=200", "-o", "out.h5")
    tasks = sorted(simrun.folder.glob("out.task*.h5"))
    with h5py.File(tasks[1], "r+") as file:
        del file.attrs["converged"]  # as an earlier release left it
    with h5py.File(tasks[0], "r+") as file:
        file.attrs.update(converged=np.uint64(0), doubt="the modes could not be weighed")
    merged = Run(0, "", "", simrun.folder / "all.h5")
    simrun("merge", "-o", merged.path, *tasks)
    assert list(merged["stack/converged"]) == [0, 1] and merged.attrs["converged"] == 0
    first, second = simrun.summary(merged)["layers"]
    assert first["verdict"] == "Not converged, as the modes could not be weighed."
    assert second["converged"] is True


def test_fields_choose_the_rows(module_simrun, schools):
    chosen = names(module_simrun, schools.path, "--fields", "theta,mu, z[3]")
    assert chosen == ["mu", "z[3]", *(f"theta[{j}]" for j in range(8))]
    table = module_simrun("summary", schools.path, "--fields=tau").stdout.splitlines()
    assert table[0] == schools.stdout.splitlines()[0] and table[3].startswith("tau")
    assert table[4] == ""
    refused = module_simrun("summary", schools.path, "--fields", "mu,thet", status=2)
    assert "did you mean 'theta'?" in refused.stderr and refused.stdout == ""


@pytest.mark.parametrize("shape", [(4, 500), (3, 60001)])
def test_missing_predictions_are_skipped_and_counted(simrun, shape):
    rng = np.random.default_rng(1)
    reals, counts = rng.normal(size=(*shape, 70)), rng.poisson(5, shape).astype(np.int32)
    reals[rng.random(shape) < 0.2, 1] = reals[0, 0, 69] = reals[..., 5] = np.nan
    counts[rng.random(shape) < 0.1] = INT_FILL
    run = Run(0, "", "", simrun.folder / "draws.h5")
    with h5py.File(run.path, "w") as file:
        file.attrs["simrun_format"] = 2
        file["posterior/n"] = rng.normal(size=shape)
        file["posterior_predictive/y"], file["posterior_predictive/n"] = reals, counts
        file["posterior_predictive/n"].attrs["_FillValue"] = np.int32(INT_FILL)
    summary = simrun.summary(run)
    rows = {row["name"]: row for row in summary["quantities"]}
    present = {f"y[{k}]": reals[..., k][~np.isnan(reals[..., k])] for k in (0, 1, 69)}
    present["predicted.n"] = counts[counts != INT_FILL]
    for name, values in present.items():
        assert summary["missing"].get(name, 0) == counts.size - values.size
        assert rows[name]["mean"] == pytest.approx(values.mean(), abs=1e-12)
        assert rows[name]["sd"] == pytest.approx(values.std(ddof=1))
        # A long run's quantiles come from half of its draws; 2.11 is for a normal's 95% point.
        error = 4 * 2.11 / np.sqrt(values.size) if counts.size > 2**17 else 1e-12
        assert rows[name]["q95"] == pytest.approx(np.quantile(values, 0.95), abs=error)
    assert rows["y[5]"]["mean"] is None and summary["missing"]["y[5]"] == counts.size
    assert summary["converged"] is True
    (warning,) = summary["warnings"]
    assert "missing" in warning and "y[5] (100.0%), y[1] (" in warning and "more" not in warning
