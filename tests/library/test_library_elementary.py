"""The polynomials that stand for exp, log and log1p on a CPU keep to their stated error."""

import numpy as np
import pytest
from library_support import REALS, compute

COUNT = 20_000
BODY = f"""
    for (int i = 0; i < {COUNT}; i++) {{
        d->output[i] = exp(d->input[i]);
        d->output[{COUNT} + i] = log(d->input[{COUNT} + i]);
        d->output[2 * {COUNT} + i] = log1p(d->input[2 * {COUNT} + i]);
    }}"""


@pytest.mark.parametrize("precision", REALS)
def test_errors_are_within_two_units_in_the_last_place(simrun, precision):
    real, rng, half = REALS[precision], np.random.default_rng(1), COUNT // 2
    lowest, highest = np.log([np.finfo(real).tiny, np.finfo(real).max / 2]).astype(float)
    powers = rng.uniform(lowest, highest, half)
    inputs = np.array(
        [
            [*powers, *rng.uniform(-2, 2, half)],
            [*np.exp(powers), *rng.uniform(0.5, 2, half)],
            [*np.exp(powers), *rng.uniform(-1, 2, half)],
        ],
        dtype=real,
    )
    outputs = compute(simrun, precision, BODY, inputs.ravel(), inputs.size).reshape(inputs.shape)
    for function, x, found in zip((np.exp, np.log, np.log1p), inputs, outputs, strict=True):
        exact = function(x.astype(np.longdouble))
        errors = abs(found - exact) / np.spacing(abs(exact).astype(real))
        assert errors.max() <= 2, f"{function.__name__}({x[errors.argmax()]})"
