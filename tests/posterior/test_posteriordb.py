"""Eleven posteriors from posteriordb, with default settings, against its reference draws.

The data are not part of this project. $SIMRUN_POSTERIORDB, by default ../shared/posteriordb, names
a folder that holds, for each case, NAME.data.json (posteriordb's data file) and NAME.reference.csv
(name, mean and sd of its reference draws), and a script `compare.py RESULT REFERENCE` that judges.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

FOLDER = Path(os.environ.get("SIMRUN_POSTERIORDB", ROOT / "../shared/posteriordb")).resolve()
MODELS = ROOT / "tests/models/posteriordb"

CASES = [(path.stem, "auto") for path in sorted(MODELS.glob("*.cl"))]
CASES += [(case, sampler) for case in ("eight_schools", "kidiq") for sampler in ("nuts", "chees")]

pytestmark = pytest.mark.skipif(
    not (FOLDER / "compare.py").exists(),
    reason=f"the reference posteriors are not in {FOLDER}; name them with SIMRUN_POSTERIORDB",
)


@pytest.mark.parametrize(("case", "sampler"), CASES)
def test_matches_the_reference(simrun, case, sampler):
    text = f"[model]\nfile = {MODELS / case}.cl\ndata = {FOLDER / case}.data.json\n"
    run = simrun.run(simrun.write("case.ini", text), f"mcmc.sampler={sampler}")
    assert run.attrs["converged"] == 1 and "warning" not in run.stderr
    command = [sys.executable, FOLDER / "compare.py", run.path, FOLDER / f"{case}.reference.csv"]
    verdict = subprocess.run(command, capture_output=True, text=True)
    print(verdict.stdout)
    assert verdict.returncode == 0, verdict.stdout + verdict.stderr
