"""Bulk effective sample size (Vehtari, Gelman, Simpson, Carpenter and Bürkner, 2021).

Both sides of a comparison are judged by this one estimator, not each by its own.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from answers import Array
from harness import Run
from scipy import fft, special, stats


def split(draws: Array) -> Array:
    length = draws.shape[1] // 2
    return np.concatenate([draws[:, :length], draws[:, -length:]])


def bulk_ess(draws: Array) -> float:
    """`draws` is (chain, draw)."""
    halves = split(draws)
    ranks = stats.rankdata(halves).reshape(halves.shape)
    return ess_of_halves(special.ndtri((ranks - 0.375) / (ranks.size + 0.25)))


def plain_ess(draws: Array) -> float:
    """That of the mean, without ranks."""
    return ess_of_halves(split(draws))


def ess_of_halves(z: Array) -> float:
    length = z.shape[1]
    means = z.mean(axis=1, keepdims=True)
    power = np.abs(fft.rfft(z - means, 2 * length)) ** 2
    autocovariance = fft.irfft(power.mean(axis=0))[:length] / length
    within = autocovariance[0] * length / (length - 1)
    correlation = 1 - (within - autocovariance) / (autocovariance[0] + means.var(ddof=1))
    correlation[0] = 1

    # Geyer's initial monotone sequence of sums of pairs.
    pairs = np.minimum.accumulate(correlation[: length - length % 2].reshape(-1, 2).sum(axis=1))
    time = 2 * pairs[pairs > 0].sum() - 1
    return float(z.size / max(time, 1 / np.log10(z.size)))


def smallest_bulk_ess(run: Run) -> float:
    """Of all the run's chains, from those that were read."""
    scalars = [
        scalar
        for field in run.draws.values()
        for scalar in np.moveaxis(field.reshape(*field.shape[:2], -1), 2, 0)
    ]
    with ThreadPoolExecutor() as pool:
        return min(pool.map(bulk_ess, scalars)) * run.chains / len(scalars[0])
