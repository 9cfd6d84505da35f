#!/usr/bin/env python3
"""Simulate data for the large posteriors of bench/models, and write NAME.json and NAME.ini."""

import argparse
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from answers import Array
from numpy.random import Generator

MODELS = Path(__file__).resolve().parent / "models"
DECIMALS = 4
WATCHED = 32  # the most elements of a vector that the benchmarks judge

Data = dict[str, Any]  # sizes, numbers and arrays; codes count from 1


def scaled(size: int, scale: float) -> int:
    return max(4, round(size * scale))


def uneven_codes(rng: Generator, rows: int, levels: int, spread: float) -> Array:
    """From 0, in no order. Every level has a row, and their shares of the rest are log-normal."""
    shares = rng.lognormal(0, spread, levels)
    rest = rng.choice(levels, rows - levels, p=shares / shares.sum())
    return rng.permutation(np.concatenate([np.arange(levels), rest]))


def coin_flips(rng: Generator, log_odds: Array) -> Array:
    return np.asarray(rng.binomial(1, 1 / (1 + np.exp(-log_odds))))


def slopes(rng: Generator, scale: float) -> Data:
    rows, groups = scaled(12_500, scale), scaled(386, scale)
    group = np.sort(uneven_codes(rng, rows, groups, 1.5))
    x = rng.binomial(1, 0.3, rows)
    mean = rng.normal(1, 0.6, groups)[group] + rng.normal(-0.6, 0.3, groups)[group] * x
    return {"N": rows, "GROUPS": groups, "group": group + 1, "x": x, "y": rng.normal(mean, 0.9)}


def items(rng: Generator, scale: float) -> Data:
    pupils, count = scaled(100, scale**0.5), scaled(20, scale**0.5)
    margin = rng.normal(0, 1.2, (pupils, 1)) - rng.normal(-0.5, 1.5, count)
    correct = coin_flips(rng, rng.lognormal(0, 0.6, count) * margin)
    return {"PUPILS": pupils, "ITEMS": count, "correct": correct}


def sparse(rng: Generator, scale: float) -> Data:
    rows, columns = scaled(1000, scale**0.5), scaled(200, scale**0.5)
    design, relevant = rng.normal(size=(rows, columns)), max(1, columns // 25)
    coefficients = rng.choice([-1, 1], relevant) * rng.uniform(0.4, 1.2, relevant)
    y = coin_flips(rng, design[:, :relevant] @ coefficients - 0.3)
    expected_scale = relevant / (columns - relevant) * 2 / rows**0.5
    return {"N": rows, "K": columns, "X": design, "y": y, "expected_scale": expected_scale}


def volatility(rng: Generator, scale: float) -> Data:
    days, persistence = scaled(2500, scale), 0.95
    deviation = rng.normal(0, 0.25, days)
    deviation[0] /= np.sqrt(1 - persistence**2)
    for day in range(1, days):
        deviation[day] += persistence * deviation[day - 1]
    return {"DAYS": days, "returns": rng.normal(0, np.exp((deviation - 1) / 2))}


def ratings(rng: Generator, scale: float) -> Data:
    rows, viewers, films = (scaled(size, scale) for size in (100_000, 3000, 1000))
    viewer, film = uneven_codes(rng, rows, viewers, 0.8), uneven_codes(rng, rows, films, 1.2)
    mean = 3.5 + rng.normal(0, 0.4, viewers)[viewer] + rng.normal(0, 0.5, films)[film]
    sizes = {"N": rows, "VIEWERS": viewers, "FILMS": films}
    return sizes | {"viewer": viewer + 1, "film": film + 1, "rating": rng.normal(mean, 0.9)}


def neighbours(rng: Generator, height: int, width: int) -> Array:
    """Pairs, from a grid in which most squares have a diagonal too."""
    grid = np.arange(height * width).reshape(height, width)
    ends = (grid[:-1], grid[1:]), (grid[:, :-1], grid[:, 1:]), (grid[:-1, :-1], grid[1:, 1:])
    down, across, diagonal = (np.stack(pair, axis=-1).reshape(-1, 2) for pair in ends)
    return np.concatenate([down, across, diagonal[rng.random(len(diagonal)) < 0.9]])


def spatial(rng: Generator, scale: float) -> Data:
    height, width = scaled(38, scale**0.5), scaled(50, scale**0.5)
    districts = height * width
    one, other = rng.permutation(districts)[neighbours(rng, height, width)].T
    laplacian = np.zeros((districts, districts))
    laplacian[one, other] = laplacian[other, one] = -1
    laplacian -= np.diag(laplacian.sum(axis=1))
    # Adding a constant gives the sum, which the graph leaves free, a variance that is taken off.
    covariance = np.linalg.inv(laplacian + 1 / districts)
    variance = np.exp(np.log(np.diag(covariance) - 1 / districts).mean())
    smooth = np.linalg.cholesky(covariance) @ rng.normal(size=districts)
    effect = np.sqrt(0.6 / variance) * (smooth - smooth.mean()) + rng.normal(0, 0.4**0.5, districts)
    x, log_expected = rng.normal(size=districts), rng.normal(2, 0.7, districts)
    return {
        "DISTRICTS": districts,
        "EDGES": len(one),
        "cases": rng.poisson(np.exp(log_expected - 0.2 + 0.3 * x + 0.7 * effect)),
        "log_expected": log_expected,
        "x": x,
        "one": one + 1,
        "other": other + 1,
        "smooth_variance": variance,
    }


def survey(rng: Generator, scale: float) -> Data:
    rows = scaled(50_000, scale)
    design = rng.normal(size=(rows, 4))
    data: Data = {"N": rows, "K": design.shape[1], "X": design}
    log_odds = design @ [0.5, -0.3, 0.2, 0] - 0.4
    for factor, levels, sd in (
        ("town", scaled(600, scale), 0.6),
        ("job", scaled(200, scale), 0.5),
        ("age", 12, 0.5),
        ("interviewer", scaled(100, scale), 0.4),
        ("week", scaled(50, scale**0.5), 0.3),
    ):
        codes = uneven_codes(rng, rows, levels, 1)
        log_odds += rng.normal(0, sd, levels)[codes]
        data |= {f"{factor.upper()}S": levels, factor: codes + 1}
    return data | {"agrees": coin_flips(rng, log_odds)}


SIMULATORS: dict[str, Callable[[Generator, float], Data]] = {
    simulate.__name__: simulate
    for simulate in (slopes, items, sparse, volatility, ratings, spatial, survey)
}


def write(folder: Path, name: str, scale: float = 1) -> Path:
    """Return the configuration. Its data lie beside it, and have `scale` times the usual size."""
    config = folder / (f"{name}.ini" if scale == 1 else f"{name}-x{scale:g}.ini")
    data = SIMULATORS[name](np.random.default_rng(1), scale)
    plain = {key: np.round(v, DECIMALS).tolist() if np.ndim(v) else v for key, v in data.items()}
    config.with_suffix(".json").write_text(json.dumps(plain))
    config.write_text(f"[model]\nfile = {MODELS / name}.cl\ndata = {config.stem}.json\n")
    return config


def read(path: Path) -> Data:
    data = json.loads(path.read_text())
    return {
        key: np.array(value) if isinstance(value, list) else value for key, value in data.items()
    }


def watched(draws: Mapping[str, Any]) -> dict[str, Any]:
    """The scalars, and evenly spaced elements of each vector. A field is (chain, draw, ...)."""
    return {
        name: field[:, :, :: -(-field.shape[2] // WATCHED)].copy() if field.ndim > 2 else field
        for name, field in draws.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SIMULATORS))
    parser.add_argument("--scale", type=float, default=1, help="of the rows and the parameters")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in SIMULATORS]:
        parser.error(f"no model is named {unknown[0]}; choose from {', '.join(SIMULATORS)}")
    if not 0.001 <= arguments.scale <= 100:
        parser.error("--scale must be from 0.001 to 100")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or SIMULATORS:
        print(write(arguments.folder, name, arguments.scale))


if __name__ == "__main__":
    main()
