"""How a peer hands a run to the harness."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import jax
import numpy as np


def save(
    folder: str,
    label: object,
    draws: Mapping[str, Any],
    datasets: Mapping[str, Any] | None = None,
    **attributes: object,
) -> None:
    with h5py.File(Path(folder) / f"peer-{label}.h5", "w") as file:
        file.attrs.update(attributes, device=jax.devices()[0].device_kind)
        for name, values in draws.items():
            file[f"posterior/{name}"] = np.asarray(values)
        for path, values in (datasets or {}).items():
            file[path] = np.asarray(values)
