"""The closed forms of tests/models/calls.ini."""

import numpy as np
from scipy import stats

CALLS = "tests/models/calls.ini"
DATA = {"spot": 100, "sigma": 0.2, "rate": 0.05, "strike": 100}


def prices(dates=4, **changes):
    spot, sigma, rate, strike = (DATA | changes).values()

    def call_and_digital(mean, sd):
        """On a price whose logarithm over the spot is normal."""
        d2 = (np.log(spot / strike) + mean) / sd
        forward, chance = spot * np.exp(mean + sd**2 / 2), stats.norm.cdf(d2)
        return np.exp(-rate) * np.array(
            [forward * stats.norm.cdf(d2 + sd) - strike * chance, chance]
        )

    drift = rate - sigma**2 / 2
    call, digital = call_and_digital(drift, sigma)
    share = (dates + 1) / (2 * dates)
    asian, _ = call_and_digital(drift * share, sigma * np.sqrt(share * (2 + 1 / dates) / 3))
    return {"call": call, "asian": asian, "digital": digital}


def derivatives(inputs, **changes):
    found = {}
    for name in inputs:
        value = (DATA | changes)[name]
        above, below = (prices(**changes | {name: value * (1 + sign * 1e-6)}) for sign in (1, -1))
        found |= {f"{key}_by_{name}": (above[key] - below[key]) / (2e-6 * value) for key in above}
    return found


def assert_means(run, exact, finest):
    """Each error must be below `finest` of its mean, or the comparison would show nothing."""
    for name, value in exact.items():
        mean, error = run[f"mean/{name}"], run[f"standard_error/{name}"]
        assert np.all(error <= finest * np.abs(value).max()), f"{name}: the error is {error}"
        slack = 4 * error + 2e-6 * np.abs(value) * (error == 0)  # a constant is only rounded
        assert np.all(abs(mean - value) <= slack), f"{name}: {mean} +- {error}, not {value}"
