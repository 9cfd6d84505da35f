"""Holds the library's scalar functions and their partials to SciPy, mpmath and known limits."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from library_support import REALS, compute
from numpy import nan
from scipy import special

try:
    import mpmath as mp
except ImportError:
    mp = None

MODERATE_CASES, WIDE_CASES = 20, 100
ROUNDINGS = 16  # how many an error may amount to


class Arguments:
    """Random arguments whose sizes spread over `decades` powers of ten either side of 1."""

    def __init__(self, decades):
        self.decades, self.rng = decades, np.random.default_rng(decades)

    def positive(self, reach=1):
        return 10 ** self.rng.uniform(-reach * self.decades, reach * self.decades)

    def real(self, reach=1):
        return self.rng.choice([-1, 1]) * self.positive(reach)

    def logit(self):
        return self.real(0.27)

    def probability(self):
        return float(np.clip(special.expit(self.logit()), 0, 1 - 2**-24))

    def near(self, mean, deviation):
        """Positive, and either where the density is or far out in a tail."""
        typical = abs(mean + 2 * deviation * self.rng.normal())
        return typical if self.rng.random() < 0.7 else mean * self.positive(0.4)

    def count(self, mean, variance, limit=2**24):
        return min(round(self.near(mean, variance**0.5)), limit)

    def placed(self, reach=1):
        mu, sigma = self.real(), self.positive()
        return mu + sigma * self.real(reach), mu, sigma

    def student_t(self):
        y, mu, sigma = self.placed()
        return y, self.positive(), mu, sigma

    def uniform(self):
        alpha = self.real()
        width = abs(alpha) * (1 + self.positive())
        return alpha + width * self.rng.uniform(0.01, 0.99), alpha, alpha + width

    def gamma(self, power):
        alpha, beta = self.positive(), self.positive()
        return (self.near(alpha, alpha**0.5) / beta) ** power, alpha, beta

    def beta(self):
        a, b = self.positive(), self.positive()
        y = self.near(a / (a + b), (a * b / (a + b + 1)) ** 0.5 / (a + b))
        return (y if y < 1 - 2**-24 else self.probability()), a, b

    def weibull(self):
        alpha, sigma = self.positive(0.3), self.positive()
        return sigma * self.positive(0.3) ** min(1 / alpha, 5), alpha, sigma

    def binomial(self, link):
        n, p = round(1 + self.positive()), self.probability()
        return self.count(n * p, n * p * (1 - p), n), n, link(p)

    def poisson(self, link):
        rate = self.positive()
        return self.count(rate, rate), link(rate)

    def neg_binomial(self, link):
        mu, phi = self.positive(), self.positive()
        return self.count(mu, mu + mu * mu / phi), link(mu), phi


@dataclass(frozen=True)
class Function:
    parameters: str  # the integers among them start with #
    arguments: Callable
    scipy: Callable
    exact: Callable
    edges: dict  # from arguments to the value, or to the value and partials
    relative: bool = False  # accurate relative to its value, however small


@functools.cache
def log_gamma(x):
    return mp.loggamma(x)


WIDTH = 6  # of a row: the arguments, or the two values and the partials


def real_positions(function):
    return [i for i, p in enumerate(function.parameters.split()) if p[0] != "#"]


def cases(function, precision, counts):
    """The arguments to try, by group, as the device will see them."""
    moderate, wide = Arguments(1), Arguments(7)
    groups = {
        "moderate": [function.arguments(moderate) for _ in range(counts[0])],
        "wide": [function.arguments(wide) for _ in range(counts[1])],
        "edges": list(function.edges),
    }
    groups["nan"] = [
        [nan if i == position else x for i, x in enumerate(row)]
        for row in groups["moderate"][:2]
        for position in real_positions(function)
    ]
    return {key: np.array(rows, REALS[precision]).astype(float) for key, rows in groups.items()}


def loop_over_rows(name, function, start, end):
    """One function that held all the loops would take far longer to compile."""
    arguments = ", ".join(f"x[{i}]" for i in range(len(function.parameters.split())))
    partials = ", ".join(f"&r[{i + 2}]" for i in range(len(real_positions(function))))
    return f"""
    __attribute__((noinline)) void try_{name}(global Data *d) {{
        for (int row = {start}; row < {end}; row++) {{
            global const real *x = &d->input[row * {WIDTH}];
            real r[{WIDTH}] = {{0}};
            r[0] = {name}({arguments});
            r[1] = {name}_partials({arguments}, {partials});
            for (int i = 0; i < {WIDTH}; i++)
                d->output[row * {WIDTH} + i] = r[i];
        }}
    }}"""


def evaluate(simrun, precision, functions, counts=(MODERATE_CASES, WIDE_CASES)):
    """By name and group: pairs of the arguments, and the device's value and partials."""
    rows, places, loops = [], {}, ""
    for name, function in functions.items():
        start = len(rows)
        for group, arguments in cases(function, precision, counts).items():
            places[name, group] = arguments, slice(len(rows), len(rows) + len(arguments))
            rows += [np.pad(row, (0, WIDTH - len(row))) for row in arguments]
        loops += loop_over_rows(name, function, start, len(rows))
    body = "".join(f"try_{name}(d);" for name in functions)
    output = compute(simrun, precision, body, np.ravel(rows), np.size(rows), loops)
    output = output.reshape(-1, WIDTH)
    # The compiler may fuse the two calls' multiplications and additions differently. Where that
    # changes the value, each is held to the reference.
    rounding = ROUNDINGS * np.finfo(REALS[precision]).eps
    same = np.isclose(output[:, 0], output[:, 1], rtol=rounding, atol=rounding, equal_nan=True)
    plain = np.delete(output, 1, axis=1)
    results = {name: {} for name in functions}
    for (name, group), (arguments, place) in places.items():
        results[name][group] = [
            *zip(arguments, output[place, 1:], strict=True),
            *zip(arguments[~same[place]], plain[place][~same[place]], strict=True),
        ]
    return results


def assert_as_scipy(function, precision, results):
    tolerance = {"single": 1e-5, "double": 1e-11}[precision]
    for arguments, (value, *_) in results["moderate"]:
        expected = function.scipy(*arguments)
        if expected is None:  # SciPy lacks the digits
            continue
        close = value == expected or abs(value - expected) <= tolerance * max(abs(expected), 1)
        assert close, f"{value}, not {expected}, at {arguments.tolist()}"


def assert_edges(function, precision, results):
    rounding = ROUNDINGS * np.finfo(REALS[precision]).eps
    for (arguments, got), wanted in zip(results["edges"], function.edges.values(), strict=True):
        expected = np.atleast_1d(wanted)
        np.testing.assert_allclose(
            got[: len(expected)], expected, rtol=rounding, atol=rounding, err_msg=str(arguments)
        )
    for arguments, (value, *_) in results["nan"]:
        assert np.isnan(value), arguments


def exact_with_sensitivity(name, function, arguments):
    """The value and partials, each with how far a relative change of 1 in the real arguments would
    move it. Rounding the arguments alone costs that much times epsilon, where rounding a log rate
    or logit includes rounding the rate or probability that it stands for."""
    positions, point = real_positions(function), [mp.mpf(x) for x in arguments]
    steps = {i: (abs(point[i]) or 1) * mp.mpf(2) ** -90 for i in positions}

    sizes = {i: abs(point[i]) for i in positions}
    if name.rpartition("_")[0].endswith(("_log", "_logit")):
        sizes[positions[0]] += 1

    @functools.cache
    def difference(*along, moved=()):
        if not along:
            shifted = [x + moved.count(i) * steps.get(i, 0) for i, x in enumerate(point)]
            return function.exact(*shifted)
        further = difference(*along[1:], moved=tuple(sorted((*moved, along[0]))))
        return (further - difference(*along[1:], moved=moved)) / steps[along[0]]

    return [
        (float(difference(*i)), float(sum(abs(sizes[j] * difference(j, *i)) for j in positions)))
        for i in [(), *[(i,) for i in positions]]
    ]


def assert_exact(name, function, precision, results):
    real, misses = np.finfo(REALS[precision]), []
    for arguments, got in results["moderate"] + results["wide"]:
        with mp.workprec(400):
            exact = exact_with_sensitivity(name, function, arguments)
        # A log density matters to within epsilon, as does its change over a parameter's own size.
        floors = [1, *(1 / (abs(arguments[i]) or 1) for i in real_positions(function))]
        for k, ((expected, sensitivity), floor) in enumerate(zip(exact, floors, strict=True)):
            scale = abs(expected) + sensitivity + (0 if function.relative else floor)
            error, allowed = abs(got[k] - expected), ROUNDINGS * float(real.eps) * scale + 1e-30
            if not error <= allowed:
                misses.append(f"result {k} at {arguments.tolist()}: {error / allowed:.3g} times")
    assert not misses, "\n".join(misses)
