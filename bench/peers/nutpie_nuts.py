"""One chain of nutpie on a large posterior, written in PyMC: FOLDER NAME DATA.json DRAWS SEED.

Each of its metrics is a run of its own. Times are the processor's, and leave out compiling.
"""

import sys
import time
from pathlib import Path
from typing import Any

import large_data
import numpy as np
import nutpie
import pymc as pm
import pytensor
import pytensor.tensor as pt
from large_data import Data, watched

from peers.result import save


def slopes(data: Data) -> None:
    def varying(name: str) -> Any:
        z = pm.Normal(f"z_{name}", shape=data["GROUPS"])
        return (pm.Normal(f"mean_{name}", 0, 5) + pm.HalfNormal(f"sd_{name}") * z)[
            data["group"] - 1
        ]

    mean = varying("intercept") + varying("slope") * data["x"]
    pm.Normal("y", mean, pm.HalfNormal("noise"), observed=data["y"])


def bernoulli_logit(y: Any, log_odds: Any) -> None:
    pm.Potential("y", -pt.softplus((1.0 - 2 * y) * log_odds).sum())


def items(data: Data) -> None:
    ability = pm.Normal("ability", 0, pm.HalfNormal("sd_ability", 2), shape=data["PUPILS"])
    mean, sd = pm.Normal("mean_difficulty", 0, 5), pm.HalfNormal("sd_difficulty", 2)
    difficulty = pm.Normal("difficulty", mean, sd, shape=data["ITEMS"])
    spread = pm.HalfNormal("sd_discrimination")
    discrimination = pm.LogNormal("discrimination", 0, spread, shape=data["ITEMS"])
    bernoulli_logit(data["correct"], discrimination * (ability[:, None] - difficulty))


def sparse(data: Data) -> None:
    scale = pm.HalfCauchy("local_scale", 1, shape=data["K"])
    scale = scale * pm.HalfCauchy("global_scale", data["expected_scale"])
    slab = pm.InverseGamma("slab_variance", 4, 8)
    coefficients = pm.Normal("z", shape=data["K"]) * scale / pt.sqrt(1 + scale**2 / slab)
    bernoulli_logit(data["y"], pm.Normal("intercept", 0, 5) + pt.dot(data["X"], coefficients))


def volatility(data: Data) -> None:
    persistence = pm.Uniform("persistence", -1, 1)
    shocks = pm.HalfNormal("sd_shock") * pm.Normal("shock", shape=data["DAYS"])
    first = shocks[0] / pt.sqrt(1 - persistence**2)
    rest, _ = pytensor.scan(lambda shock, last, a: a * last + shock, shocks[1:], first, persistence)
    log_variance = pm.Normal("level", 0, 5) + pt.concatenate([first[None], rest])
    pm.Potential("y", -(log_variance + data["returns"] ** 2 * pt.exp(-log_variance)).sum() / 2)


def ratings(data: Data) -> None:
    def effect(name: str) -> Any:
        z = pm.Normal(f"z_{name}", shape=data[f"{name.upper()}S"])
        return (pm.HalfNormal(f"sd_{name}") * z)[data[name] - 1]

    mean = pm.Normal("average", 0, 5) + effect("viewer") + effect("film")
    pm.Normal("y", mean, pm.HalfNormal("noise"), observed=data["rating"])


MODELS = {model.__name__: model for model in (slopes, items, sparse, volatility, ratings)}


def timed_sample(compiled: Any, **settings: object) -> tuple[Any, float]:
    began = time.process_time()
    trace = nutpie.sample(compiled, chains=1, save_warmup=False, progress_bar=False, **settings)
    return trace, time.process_time() - began


def main(folder: str, name: str, data: str, draws: str, seed: str) -> None:
    with pm.Model(check_bounds=False) as model:
        MODELS[name](large_data.read(Path(data)))
    compiled = nutpie.compile_pymc_model(model)
    timed_sample(compiled, draws=1, tune=10)  # which loads what the first call needs
    for variant in ("diagonal", "low rank"):
        settings = {"seed": int(seed), "low_rank_modified_mass_matrix": variant == "low rank"}
        _, ready = timed_sample(compiled, draws=1, **settings)
        trace, whole = timed_sample(compiled, draws=int(draws), **settings)
        save(
            folder,
            variant,
            watched({one.name: np.asarray(trace.posterior[one.name]) for one in model.free_RVs}),
            software=f"nutpie {nutpie.__version__}",
            variant=variant,
            seconds_ready=ready,
            seconds_sampling=whole - ready,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
