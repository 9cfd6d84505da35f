"""Posterior moments of the examples, found without MCMC, and a check of draws against them."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

DATA = Path(__file__).resolve().parent.parent / "models" / "data"
STANDARD_ERRORS = 5


@dataclass
class Answer:
    mean: Array
    sd: Array
    effective_draws: float = np.inf  # behind it, if it is itself an estimate


def worst_error(
    draws: Mapping[str, Array], answers: Mapping[str, Answer], negligible: float = 0
) -> tuple[float, str]:
    """The largest error in a mean or a variance, as a share of its tolerance, and where it is.

    Standard errors come from the spread between chains, and so need no estimate of autocorrelation.
    """
    errors = []
    for name, answer in answers.items():
        z = (draws[name].astype(float) - answer.mean) / answer.sd
        for moment, terms in (("mean", z), ("variance", z * z - 1)):
            by_chain = terms.mean(axis=1).reshape(len(z), -1)
            variance = by_chain.var(axis=0, ddof=1) / len(z)
            variance += terms.var(axis=(0, 1)).ravel() / answer.effective_draws
            tolerances = np.maximum(STANDARD_ERRORS * np.sqrt(variance), negligible)
            for i, (off, allowed) in enumerate(zip(by_chain.mean(axis=0), tolerances, strict=True)):
                where = f"standardised {moment} of {name}[{i}] is {off:+.4f}, past {allowed:.4f}"
                errors.append((float(np.nan_to_num(abs(off) / allowed, nan=np.inf)), where))
    return max(errors)


def worst_gap(
    draws: Mapping[str, Array], answers: Mapping[str, Answer], in_mean: float, in_sd: float
) -> tuple[float, str]:
    """Like `worst_error`, with fixed tolerances in standard deviations, which no outlier widens."""
    gaps = []
    for name, answer in answers.items():
        z = (draws[name].astype(float) - answer.mean) / answer.sd
        z = z.reshape(z.shape[0] * z.shape[1], -1)
        for i, (mean, sd) in enumerate(zip(z.mean(axis=0), z.std(axis=0), strict=True)):
            gap = np.maximum(abs(mean) / in_mean, abs(sd - 1) / in_sd)
            where = f"standardised {name}[{i}] has mean {mean:+.3f} and sd {sd:.3f}"
            gaps.append((float(np.nan_to_num(gap, nan=np.inf)), where))
    return max(gaps)


def weighted_answer(weights: Array, means: Array, variances: Array | float = 0) -> Answer:
    """The moments of a mixture whose components lie along the first axis."""
    mean = np.average(means, axis=0, weights=weights)
    variance = np.average(variances + (means - mean) ** 2, axis=0, weights=weights)
    return Answer(mean, np.sqrt(variance))


def schools_data() -> tuple[Array, Array]:
    y, sigma = np.loadtxt(DATA / "schools.csv", delimiter=",", skiprows=1, usecols=(1, 2)).T
    return y, sigma


def logistic_data() -> tuple[Array, Array]:
    data = json.loads((DATA / "logistic.json").read_text())
    return np.array(data["X"]), np.array(data["y"])


@cache
def eight_schools() -> dict[str, Answer]:
    """Given tau everything is Gaussian, which leaves one integral, taken on a grid of log tau."""
    y, sigma = schools_data()
    tau = np.exp(np.linspace(-15, 8, 2000))
    precision = 1 / (sigma**2 + tau[:, None] ** 2)  # of y, given mu
    mu_variance = 1 / (1 / 25 + precision.sum(axis=1))
    mu = mu_variance * (precision @ y)
    misfit = precision @ y**2 - mu**2 / mu_variance
    evidence = np.sqrt(mu_variance * precision.prod(axis=1)) * np.exp(-misfit / 2)
    weights = evidence * tau / (25 + tau**2)
    pooling = sigma**2 * precision
    theta = pooling * mu[:, None] + (1 - pooling) * y
    theta_variance = (1 - pooling) * sigma**2 + pooling**2 * mu_variance[:, None]
    return {
        "mu": weighted_answer(weights, mu, mu_variance),
        "tau": weighted_answer(weights, tau),
        "theta": weighted_answer(weights, theta, theta_variance),
    }


def importance_sample(
    log_density: Callable[[Array], Array], centre: Array, covariance: Array, count: int
) -> Answer:
    """From a Student-t proposal. `log_density` takes points as rows."""
    rng, freedom, size = np.random.default_rng(1), 50, len(centre)
    t = rng.normal(size=(count, size)) / np.sqrt(rng.chisquare(freedom, (count, 1)) / freedom)
    points = centre + t @ np.linalg.cholesky(covariance).T
    log_weights = np.concatenate([log_density(part) for part in np.array_split(points, 100)])
    log_weights += (freedom + size) / 2 * np.log1p((t * t).sum(axis=1) / freedom)
    weights = np.exp(log_weights - log_weights.max())
    answer = weighted_answer(weights, points)
    answer.effective_draws = weights.sum() ** 2 / (weights**2).sum()
    return answer


def generated_logistic_data(rows: int) -> tuple[Array, Array]:
    """Like the example's, and exact in single precision."""
    rng = np.random.default_rng(1)
    beta = rng.normal(0, 0.5, 25)
    design = rng.standard_normal((rows, len(beta)), np.float32)
    design[:, 0] = 1
    return design, rng.binomial(1, 1 / (1 + np.exp(-design @ beta)))


def logistic_mode(design: Array, y: Array) -> tuple[Array, Array]:
    """By Newton's method, with the inverse of the curvature there."""
    mode = np.zeros(design.shape[1])
    for _ in range(10):
        p = 1 / (1 + np.exp(-design @ mode))
        covariance = np.linalg.inv(design.T * (p * (1 - p)) @ design + np.eye(len(mode)))
        mode += covariance @ (design.T @ (y - p) - mode)
    return mode, covariance


def logistic_by_laplace(design: Array, y: Array) -> Answer:
    """The mean has the first correction for skew. What is left is of order 1 / rows, in sds."""
    mode, covariance = logistic_mode(design, y)
    p = 1 / (1 + np.exp(-design @ mode))
    skew = p * (1 - p) * (1 - 2 * p) * np.sum(design @ covariance * design, axis=1)
    return Answer(mode - covariance @ (design.T @ skew) / 2, np.sqrt(np.diag(covariance)))


@cache
def generated_logistic(rows: int) -> dict[str, Answer]:
    design, y = generated_logistic_data(rows)
    return {"beta": logistic_by_laplace(design.astype(float), y)}


@cache
def logistic() -> dict[str, Answer]:
    """Importance sampling around the mode, then around the mean."""
    design, y = logistic_data()
    mode, covariance = logistic_mode(design, y)

    def log_density(beta: Array) -> Array:
        log_odds = beta @ design.T
        log_likelihood = log_odds @ y - np.log1p(np.exp(log_odds)).sum(axis=1)
        return np.asarray(log_likelihood - (beta * beta).sum(axis=1) / 2)

    rough = importance_sample(log_density, mode, covariance, 10_000)
    return {"beta": importance_sample(log_density, rough.mean, covariance, 100_000)}
