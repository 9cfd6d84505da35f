"""Makes pages, reads their data back, and writes results that would take too long to run."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

PAGE_LIMIT = 5_000_000


@dataclass
class Page:
    path: Path
    data: dict

    @property
    def run(self):
        (only,) = self.data["runs"]
        return only


def make_page(simrun, result):
    path = result.with_suffix(".html")
    simrun("report", result)
    assert path.stat().st_size < PAGE_LIMIT
    text = path.read_text(encoding="utf-8", errors="replace")
    data = re.search(r'<script id="data" type="application/json">(.*?)</script>', text, re.DOTALL)
    return Page(path, json.loads(data[1]))


def decode(stored):
    if isinstance(stored, list):
        return np.array(stored, float)
    return stored["low"] + stored["step"] * np.array(stored["codes"], float)


def assert_plots(stored, values):
    """The series holds the values, to half of a ten-thousandth of their range."""
    values = np.ravel(values).astype(float)
    room = 0.51e-4 * (np.nanmax(values) - np.nanmin(values))
    np.testing.assert_allclose(decode(stored), values, rtol=1e-11, atol=room)


def write_result(path, datasets, **attributes):
    with h5py.File(path, "w") as file:
        file.attrs.update(simrun_format=1, **attributes)
        for name, values in datasets.items():
            file[name] = values
    return path
