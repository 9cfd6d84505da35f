"""The Python and R of docs/guide/reading.md get the numbers that simrun's own summary has."""

import json
import shutil
import subprocess

import pytest
from conftest import ROOT
from manual import code, shell

PAGE = "docs/guide/reading.md"


@pytest.fixture(scope="module")
def rows(module_simrun):
    """Makes the page's results, and gives the rows of their summaries."""
    (module_simrun.folder / "configs").symlink_to(ROOT / "configs")
    shell(*code(PAGE, "sh"), module_simrun.folder)
    results = (module_simrun.folder / name for name in ("eight_schools.h5", "black_scholes.h5"))
    summaries = (json.loads(module_simrun("summary", path, "--json").stdout) for path in results)
    return {row["name"]: row for summary in summaries for row in summary["quantities"]}


def theta(rows, column):
    return pytest.approx([rows[f"theta[{j}]"][column] for j in range(8)], rel=1e-5)


def test_h5py(rows, module_simrun, monkeypatch):
    monkeypatch.chdir(module_simrun.folder)
    exec(code(PAGE, "python")[0], found := {})
    assert list(found["theta"].mean(axis=(0, 1), dtype=float)) == theta(rows, "mean")
    assert found["price"] == pytest.approx(rows["price"]["mean"])
    assert "[mcmc]" in found["configuration"]


def test_arviz_and_xarray(rows, module_simrun, monkeypatch):
    pytest.importorskip("arviz")
    monkeypatch.chdir(module_simrun.folder)
    exec(code(PAGE, "python")[1], found := {})
    assert found["table"].loc["tau", "mean"] == pytest.approx(rows["tau"]["mean"], abs=1e-3)
    assert float(found["first_school"].mean()) == pytest.approx(rows["theta[0]"]["mean"], rel=1e-4)
    assert float(found["means"]["price"]) == pytest.approx(rows["price"]["mean"])


def test_r(rows, module_simrun):
    probe = ["Rscript", "-e", "library(ncdf4); library(posterior)"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("R with ncdf4 and posterior is missing (r-cran-ncdf4, r-cran-posterior)")
    show = """
        stopifnot(grepl("[mcmc]", configuration, fixed = TRUE))
        writeLines(sprintf("%.17g", c(price, table$mean, table$rhat)))
    """
    script = module_simrun.write("read.R", "".join(code(PAGE, "r")) + show)
    printed = subprocess.check_output(["Rscript", script], cwd=module_simrun.folder, text=True)
    price, *figures = map(float, printed.split())
    assert price == pytest.approx(rows["price"]["mean"])
    assert figures[:8] == theta(rows, "mean")
    assert figures[8:] == theta(rows, "rhat")
