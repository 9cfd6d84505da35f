"""The large densities of bench/models in JAX, less their constants."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from answers import Array
from large_data import Data

from peers.jax_hmc import log_sigmoid
from peers.reference_models import Fields, Model, Unpacker, cauchy, normal


@dataclass
class Parameter:
    """A scalar unless it has a count. One with an upper bound is a scalar with a lower bound."""

    count: int | None = None
    lower: float | None = None
    upper: float | None = None

    def take(self, unpacker: Unpacker) -> Any:
        if self.lower is None:
            return unpacker.real(self.count)
        if self.upper is None:
            return self.lower + unpacker.positive(self.count)
        return self.lower + unpacker.below(self.upper - self.lower)

    def free(self, values: Array) -> Array:
        """The inverse of `take`, with a row for each value."""
        values = values.astype(float).reshape(len(values), -1)
        if self.lower is None:
            return values
        room = 1 if self.upper is None else self.upper - values
        return np.asarray(np.log((values - self.lower) / room))


REAL, POSITIVE = Parameter(), Parameter(lower=0)


class LargeModel(Model):
    def __init__(self, log_posterior: Callable[..., Any], **table: Parameter) -> None:
        dimension = sum(parameter.count or 1 for parameter in table.values())
        super().__init__(dimension, self.take_all, log_posterior)
        self.table = table

    def take_all(self, unpacker: Unpacker) -> Fields:
        return {name: parameter.take(unpacker) for name, parameter in self.table.items()}

    def positions(self, fields: Mapping[str, Array]) -> Array:
        return np.hstack([parameter.free(fields[name]) for name, parameter in self.table.items()])


def standard(*values: Any) -> Any:
    return sum(-jnp.sum(value**2) / 2 for value in values)


def bernoulli_logit(y: Array, log_odds: Any) -> Any:
    return jnp.sum(log_sigmoid((2.0 * y - 1) * log_odds))


def slopes(data: Data) -> LargeModel:
    group, groups = data["group"] - 1, Parameter(data["GROUPS"])

    def log_posterior(**p: Any) -> Any:
        intercept = p["mean_intercept"] + p["sd_intercept"] * p["z_intercept"]
        slope = p["mean_slope"] + p["sd_slope"] * p["z_slope"]
        return (
            standard(p["mean_intercept"] / 5, p["mean_slope"] / 5, p["z_intercept"], p["z_slope"])
            + standard(p["sd_intercept"], p["sd_slope"], p["noise"])
            + normal(data["y"], intercept[group] + slope[group] * data["x"], p["noise"])
        )

    return LargeModel(
        log_posterior,
        mean_intercept=REAL,
        mean_slope=REAL,
        sd_intercept=POSITIVE,
        sd_slope=POSITIVE,
        noise=POSITIVE,
        z_intercept=groups,
        z_slope=groups,
    )


def items(data: Data) -> LargeModel:
    def log_posterior(**p: Any) -> Any:
        log_discrimination = jnp.log(p["discrimination"])
        margin = p["ability"][:, None] - p["difficulty"]
        return (
            standard(p["mean_difficulty"] / 5, p["sd_ability"] / 2, p["sd_difficulty"] / 2)
            + standard(p["sd_discrimination"])
            + normal(p["ability"], 0, p["sd_ability"])
            + normal(p["difficulty"], p["mean_difficulty"], p["sd_difficulty"])
            + normal(log_discrimination, 0, p["sd_discrimination"])
            - jnp.sum(log_discrimination)
            + bernoulli_logit(data["correct"], p["discrimination"] * margin)
        )

    return LargeModel(
        log_posterior,
        mean_difficulty=REAL,
        sd_ability=POSITIVE,
        sd_difficulty=POSITIVE,
        sd_discrimination=POSITIVE,
        ability=Parameter(data["PUPILS"]),
        difficulty=Parameter(data["ITEMS"]),
        discrimination=Parameter(data["ITEMS"], lower=0),
    )


def sparse(data: Data) -> LargeModel:
    def log_posterior(**p: Any) -> Any:
        scale, slab = p["global_scale"] * p["local_scale"], p["slab_variance"]
        coefficients = p["z"] * scale / jnp.sqrt(1 + scale**2 / slab)
        return (
            standard(p["intercept"] / 5, p["z"])
            - (5 * jnp.log(slab) + 8 / slab)
            + cauchy(p["global_scale"], data["expected_scale"])
            + jnp.sum(cauchy(p["local_scale"], 1))
            + bernoulli_logit(data["y"], p["intercept"] + jnp.dot(data["X"], coefficients))
        )

    return LargeModel(
        log_posterior,
        intercept=REAL,
        global_scale=POSITIVE,
        slab_variance=POSITIVE,
        local_scale=Parameter(data["K"], lower=0),
        z=Parameter(data["K"]),
    )


def autoregression(persistence: Any, shocks: Any) -> Any:
    """A GPU composes the affine maps in log T rounds. A CPU is quicker with the plain loop."""
    if jax.default_backend() == "cpu":
        return jax.lax.scan(lambda last, shock: (persistence * last + shock,) * 2, 0.0, shocks)[1]
    maps = jnp.full(len(shocks), persistence), shocks
    return jax.lax.associative_scan(lambda a, b: (a[0] * b[0], b[0] * a[1] + b[1]), maps)[1]


def volatility(data: Data) -> LargeModel:
    def log_posterior(level: Any, persistence: Any, sd_shock: Any, shock: Any) -> Any:
        shocks = (sd_shock * shock).at[0].divide(jnp.sqrt(1 - persistence**2))
        log_variance = level + autoregression(persistence, shocks)
        misfit = log_variance + data["returns"] ** 2 * jnp.exp(-log_variance)
        return standard(level / 5, sd_shock, shock) - jnp.sum(misfit) / 2

    return LargeModel(
        log_posterior,
        level=REAL,
        persistence=Parameter(lower=-1, upper=1),
        sd_shock=POSITIVE,
        shock=Parameter(data["DAYS"]),
    )


def ratings(data: Data) -> LargeModel:
    viewer, film = data["viewer"] - 1, data["film"] - 1

    def log_posterior(**p: Any) -> Any:
        generosity = p["sd_viewer"] * p["z_viewer"]
        quality = p["average"] + p["sd_film"] * p["z_film"]
        return (
            standard(p["average"] / 5, p["sd_viewer"], p["sd_film"], p["noise"])
            + standard(p["z_viewer"], p["z_film"])
            + normal(data["rating"], generosity[viewer] + quality[film], p["noise"])
        )

    return LargeModel(
        log_posterior,
        average=REAL,
        sd_viewer=POSITIVE,
        sd_film=POSITIVE,
        noise=POSITIVE,
        z_viewer=Parameter(data["VIEWERS"]),
        z_film=Parameter(data["FILMS"]),
    )


def spatial(data: Data) -> LargeModel:
    one, other, districts = data["one"] - 1, data["other"] - 1, data["DISTRICTS"]

    def log_posterior(**p: Any) -> Any:
        smooth, share = p["smooth"], p["smooth_share"]
        effect = jnp.sqrt(share / data["smooth_variance"]) * smooth
        effect += jnp.sqrt(1 - share) * p["rough"]
        log_mean = data["log_expected"] + p["intercept"] + p["slope"] * data["x"] + p["sd"] * effect
        return (
            standard(p["intercept"] / 5, p["slope"] / 5, p["sd"], p["rough"])
            + standard(smooth[one] - smooth[other], jnp.sum(smooth) / (0.001 * districts))
            + jnp.log(share * (1 - share))
            + jnp.sum(data["cases"] * log_mean - jnp.exp(log_mean))
        )

    return LargeModel(
        log_posterior,
        intercept=REAL,
        slope=REAL,
        sd=POSITIVE,
        smooth_share=Parameter(lower=0, upper=1),
        smooth=Parameter(districts),
        rough=Parameter(districts),
    )


def survey(data: Data) -> LargeModel:
    factors = "town", "job", "age", "interviewer", "week"

    def log_posterior(**p: Any) -> Any:
        total = standard(p["intercept"] / 5, p["coefficient"] / 2, p["sd"])
        log_odds = p["intercept"] + jnp.sum(data["X"] * p["coefficient"], axis=1)
        for factor, sd in zip(factors, p["sd"], strict=True):
            total += normal(p[f"by_{factor}"], 0, sd)
            log_odds += p[f"by_{factor}"][data[factor] - 1]
        return total + bernoulli_logit(data["agrees"], log_odds)

    return LargeModel(
        log_posterior,
        intercept=REAL,
        coefficient=Parameter(data["K"]),
        sd=Parameter(len(factors), lower=0),
        **{f"by_{factor}": Parameter(data[f"{factor.upper()}S"]) for factor in factors},
    )


MODELS: dict[str, Callable[[Data], LargeModel]] = {
    model.__name__: model for model in (slopes, items, sparse, volatility, ratings, spatial, survey)
}
