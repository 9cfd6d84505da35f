"""Comparisons of draws with exact answers, in standard errors."""

import numpy as np

STANDARD_ERRORS = 5


def assert_mean(draws, exact, name, finest):
    """Chains are independent, so the spread of their means gives the standard error.

    It must be below `finest`, or the comparison would show nothing.
    """
    means = np.asarray(draws, dtype=float).mean(axis=1)
    error = means.std(axis=0, ddof=1) / np.sqrt(len(means))
    off = np.abs(means.mean(axis=0) - exact)
    assert np.all(error < finest), f"{name}: standard error {error} is over {finest}"
    assert np.all(off <= STANDARD_ERRORS * error), f"{name}: off by {off / error} standard errors"


def assert_moments(draws, mean, variance, name):
    draws = np.asarray(draws, dtype=float)
    assert_mean(draws, mean, f"mean of {name}", 0.05 * np.sqrt(variance))
    assert_mean((draws - mean) ** 2, variance, f"variance of {name}", 0.08 * np.asarray(variance))
