"""Whether two samples are of one posterior, where no exact answer is known."""

from collections.abc import Mapping

import numpy as np
from answers import STANDARD_ERRORS, Array
from ess import plain_ess

# Quantiles serve for heavy tails too, which have no moments. These are about a mean, and an sd.
PROBABILITIES = 0.16, 0.5, 0.84
NEGLIGIBLE, GROSS = 0.005, 0.2  # differences in probability, whatever the standard errors


def variance_of_share(is_below: Array, probability: float) -> float:
    if is_below.all() or not is_below.any():
        return 0
    return probability * (1 - probability) / plain_ess(is_below.astype(float))


def worst_difference(ours: Mapping[str, Array], theirs: Mapping[str, Array]) -> tuple[float, str]:
    """As `worst_error`, for the share of each of their quantities below our quantiles."""
    differences = []
    for name, field in theirs.items():
        pair = [draws.reshape(*draws.shape[:2], -1) for draws in (ours[name], field)]
        for i in range(pair[0].shape[2]):
            for probability in PROBABILITIES:
                quantile = np.quantile(pair[0][..., i], probability)
                below = [draws[..., i] <= quantile for draws in pair]
                error = sum(variance_of_share(one, probability) for one in below) ** 0.5
                allowed = min(max(STANDARD_ERRORS * error, NEGLIGIBLE), GROSS)
                share = float(below[1].mean())
                where = f"{share:.3f} of {name}[{i}] lies below simrun's quantile {probability}"
                differences.append((abs(share - probability) / allowed, where))
    return max(differences)
