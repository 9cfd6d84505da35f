"""Samples three of the examples with CmdStan, and stores their moments for the tests.

Run it as `CMDSTAN=FOLDER python3 bench/stan_examples.py`.
"""

import csv
import json
import os
import subprocess
import tempfile
from pathlib import Path
from shutil import copy
from typing import Any

import numpy as np
from answers import DATA, Array
from ess import plain_ess
from peers.cmdstan import PROGRAMS, read_draws

STORED = Path(__file__).resolve().parent.parent / "tests" / "models" / "cmdstan_moments.json"
CHAINS = 4
DRAWS = {"survival": 5000, "ordinal": 5000, "pharmacokinetics": 2500}
GRADES = ["none", "slight", "good", "complete"]


def stan_data(example: str) -> dict[str, Any]:
    """Stan counts from 1, and has no missing values."""
    with open(DATA / f"{example}.csv", newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row.get("relief") != ""]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    if example != "ordinal":
        numbers = {name: [json.loads(x or "0") for x in own] for name, own in columns.items()}
        return numbers | {"N": len(rows)}
    clinics = sorted(set(columns["clinic"]))
    return {
        "N": len(rows),
        "CLINICS": len(clinics),
        "GRADES": len(GRADES),
        "dose": [*map(float, columns["dose"])],
        "clinic": [clinics.index(label) + 1 for label in columns["clinic"]],
        "relief": [GRADES.index(label) + 1 for label in columns["relief"]],
    }


def sample(example: str, folder: Path) -> dict[str, Array]:
    """By field, as (chain, draw, element)."""
    program = folder / example
    copy(PROGRAMS / f"{example}.stan", folder)
    subprocess.run(["make", "-s", "-C", os.environ["CMDSTAN"], "O=1", program], check=True)
    (folder / "data.json").write_text(json.dumps(stan_data(example)))
    arguments = f"sample num_chains={CHAINS} num_samples={DRAWS[example]} random seed=1"
    arguments += " data file=data.json output refresh=0 file=draws.csv"
    subprocess.run([program, *arguments.split()], cwd=folder, check=True)
    each = [read_draws(folder / f"draws_{chain + 1}.csv") for chain in range(CHAINS)]
    shape = CHAINS, DRAWS[example], -1
    return {name: np.stack([own[name] for own in each]).reshape(shape) for name in each[0]}


def moments(draws: Array) -> dict[str, Any]:
    mean = draws.mean(axis=(0, 1))
    terms = np.concatenate([draws, (draws - mean) ** 2], axis=2)
    return {
        "mean": mean.round(5).tolist(),
        "sd": draws.std(axis=(0, 1)).round(5).tolist(),
        "effective_draws": round(min(map(plain_ess, np.moveaxis(terms, 2, 0)))),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        found = {
            example: {name: moments(draws) for name, draws in sample(example, Path(folder)).items()}
            for example in DRAWS
        }
    STORED.write_text(json.dumps(found, indent=1) + "\n")


if __name__ == "__main__":
    main()
