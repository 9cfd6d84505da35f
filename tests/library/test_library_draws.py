"""The library's random draws, against their exact distributions."""

import itertools

import numpy as np
import pytest
from library_support import REALS, draw
from scipy import special, stats

DRAWS = 50_000
STANDARD_ERRORS = 5  # of some 3,000 comparisons, chance alone fails one in 500 runs of the file
LEVELS = np.array([0.001, 0.01, 0.05, *np.arange(0.1, 0.95, 0.1), 0.95, 0.99, 0.999])


def neg_binomial(mu, phi):
    return stats.nbinom(phi, phi / (mu + phi))


def von_mises(mu, kappa):
    return stats.vonmises_line(kappa, mu) if kappa else stats.uniform(mu - np.pi, 2 * np.pi)


def ordinal(errors, eta, cuts):
    return categories(*np.diff(errors.cdf(np.r_[-np.inf, cuts, np.inf] - eta)))


def categories(*probabilities):
    return stats.rv_discrete(values=(range(len(probabilities)), probabilities))


# From a draw to its distribution, valid arguments and invalid ones. It must also refuse NaN.
# fmt: off
REAL_DRAWS = {
    "uniform": (lambda a, b: stats.uniform(a, b - a), [(-1, 3)], [(1, 0), (0, np.inf)]),
    "normal": (stats.norm, [(-1, 3)], [(0, -1), (0, np.inf)]),
    "lognormal": (lambda mu, s: stats.lognorm(s, scale=np.exp(mu)), [(1, 2)], [(0, -1)]),
    "cauchy": (stats.cauchy, [(1, 2)], [(0, -1)]),
    "student_t": (stats.t, [(0.5, 0, 1), (4, 1, 2), (1e7, 0, 1)], [(0, 0, 1), (np.inf, 0, 1)]),
    "double_exponential": (stats.laplace, [(1, 2)], [(0, -1)]),
    "logistic": (stats.logistic, [(1, 2)], [(0, -1)]),
    "exponential": (lambda beta: stats.expon(0, 1 / beta), [(3,)], [(0,)]),
    "gamma": (lambda a, b: stats.gamma(a, 0, 1 / b), [(0.125, 2), (1, 1), (3.5, 2), (1e7, 4)],
              [(0, 1), (-1, 1), (np.inf, 1), (1, 0)]),
    "inv_gamma": (lambda a, b: stats.invgamma(a, 0, b), [(0.5, 2), (5, 3)], [(0, 1), (1, -1)]),
    "beta": (stats.beta, [(0.25, 0.75), (2, 5), (1e6, 3e6)], [(0, 1), (1, -1)]),
    "weibull": (lambda a, s: stats.weibull_min(a, 0, s), [(0.5, 2), (4, 3)], [(0, 1), (1, -1)]),
    "chi_square": (stats.chi2, [(0.5,), (7,)], [(0,), (np.inf,)]),
    "gumbel": (stats.gumbel_r, [(1, 2)], [(0, -1)]),
    "pareto": (lambda low, a: stats.pareto(a, 0, low), [(2, 3)], [(0, 1), (1, 0)]),
    "skew_normal": (lambda xi, w, a: stats.skewnorm(a, xi, w), [(1, 2, -4)],
                    [(0, -1, 1), (0, 1, np.inf)]),
    "von_mises": (von_mises, [(0, 0), (5, 1.5), (0, 1e7)], [(0, -1), (0, np.inf)]),
}
COUNT_DRAWS = {
    "bernoulli": (stats.bernoulli, [(0,), (0.25,), (1,)], [(-0.1,), (1.1,)]),
    "bernoulli_logit": (lambda x: stats.bernoulli(special.expit(x)), [(1,), (-np.inf,)], []),
    "binomial": (stats.binom, [(0, 0.5), (7, 0), (7, 1), (19, 0.5), (20, 0.5), (100, 0.875),
                               (2**30, 2**-28), (2**30, 0.25)], [(-1, 0.5), (5, 1.1), (5, -0.1)]),
    "binomial_logit": (lambda n, x: stats.binom(n, special.expit(x)), [(50, -1), (2**30, 20)],
                       [(-1, 0)]),
    "beta_binomial": (stats.betabinom, [(20, 0.5, 2), (50, 30, 4)], [(-1, 1, 1), (5, 0, 1)]),
    "poisson": (stats.poisson, [(0,), (0.125,), (9.875,), (10,), (250.5,), (1e9,)],
                [(-1,), (np.inf,), (2e9,)]),
    "poisson_log": (lambda x: stats.poisson(np.exp(x)), [(-np.inf,), (3,)], [(100,)]),
    "neg_binomial_2": (neg_binomial, [(3, 0.25), (500, 20)], [(-1, 1), (1, 0)]),
    "neg_binomial_2_log": (lambda x, phi: neg_binomial(np.exp(x), phi), [(2, 3)], [(0, -1)]),
}
# fmt: on
# Arguments with a scale of 0, and the one value that they give.
NO_SCALE = {
    "uniform": ((3, 3), 3),
    "normal": ((3, 0), 3),
    "lognormal": ((0, 0), 1),
    "cauchy": ((3, 0), 3),
    "student_t": ((0.01, 3, 0), 3),
    "double_exponential": ((3, 0), 3),
    "logistic": ((3, 0), 3),
    "gumbel": ((3, 0), 3),
    "skew_normal": ((3, 0, 1), 3),
    "exponential": ((np.inf,), 0),
    "gamma": ((2, np.inf), 0),
    "inv_gamma": ((0.01, 0), 0),
    "weibull": ((0.01, 0), 0),
}
MISSING_COUNT = -(2**31 - 1)
FAMILIES = REAL_DRAWS | COUNT_DRAWS

TABLES = """
constant real theta[4] = {0.25, 0, 0.75, 0}, logits[4] = {1000, -INFINITY, 1001, 1000};
constant real shapes[3] = {0.5, 2, 6}, tiny_shapes[3] = {1e-5, 2e-5, 5e-5};
constant real mean[3] = {1, -2, 3}, factor[3][3] = {{2, 9, 9}, {1, 3, 9}, {-2, 1, 0.5}};
constant real covariance[3][3] = {{4, 9, 9}, {2, 10, 9}, {-4, 1, 5.25}};
constant real shares[3] = {0.5, 0.2, 0.3};
constant real broken[4] = {0.5, NAN, 0.5, 0}, nothing[2] = {-INFINITY, -INFINITY};
"""
MEAN, FACTOR = np.array([1, -2, 3]), np.array([[2, 0, 0], [1, 3, 0], [-2, 1, 0.5]])
OTHER_REALS = {
    "rng_uniform(c->rng)": stats.uniform(),
    "rng_normal(c->rng)": stats.norm(),
    "(rng_normal(c->rng) + rng_normal(c->rng) + rng_normal(c->rng))": stats.norm(0, 3**0.5),
}
OTHER_COUNTS = {
    "rng_int(c->rng, 7)": stats.randint(0, 7),
    # Mapping 2^32 words onto these 3 * 2^29 numbers without rejection would favour two in three.
    "rng_int(c->rng, 3 << 29) % 3": stats.randint(0, 3),
    "rng_categorical(c->rng, theta, 4)": categories(0.25, 0, 0.75, 0),
    "rng_categorical_logit(c->rng, logits, 4)": categories(*special.softmax([0, -np.inf, 1, 0])),
    "rng_ordered_logistic(c->rng, 1, shapes, 3)": ordinal(stats.logistic, 1, [0.5, 2, 6]),
    "rng_ordered_probit(c->rng, 3, shapes, 3)": ordinal(stats.norm, 3, [0.5, 2, 6]),
    "({ int y[4]; rng_multinomial(c->rng, y, theta, 40, 4); y[2]; })": stats.binom(40, 0.75),
    "({ int y[3]; rng_multinomial(c->rng, y, shares, 9, 3); y[0] + y[2]; })": stats.binom(9, 0.8),
    "rng_beta(c->rng, 1e-5, 3e-5) > 0.5": stats.bernoulli(stats.beta.sf(0.5, 1e-5, 3e-5)),
}
INVALID_COUNTS = [
    "rng_categorical(c->rng, broken, 4)",
    "rng_categorical(c->rng, shapes, 3)",
    "rng_categorical_logit(c->rng, broken, 4)",
    "rng_categorical_logit(c->rng, nothing, 2)",
    "rng_int(c->rng, 0)",
    "rng_ordered_logistic(c->rng, 0, mean, 3)",
    "({ int y[3]; rng_multinomial(c->rng, y, shapes, 5, 3); y[1]; })",
]
ARRAY_DRAWS = {
    "dirichlet": ("rng_dirichlet(c->rng, OUT, shapes, 3)", 3),
    "sparse": ("rng_dirichlet(c->rng, OUT, tiny_shapes, 3)", 3),
    "multi_normal": ("rng_multi_normal_cholesky(c->rng, OUT, mean, factor, 3)", 3),
    "by_covariance": ("rng_multi_normal(c->rng, OUT, mean, covariance, 3)", 3),
    "multi_student_t": ("rng_multi_student_t(c->rng, OUT, 2.5, mean, covariance, 3)", 3),
    "bad_covariance": ("rng_multi_normal(c->rng, OUT, mean, factor, 3)", 3),
    "lkj": ("rng_lkj_corr_cholesky(c->rng, OUT, 0.75, 4)", 16),
    "bad_dirichlet": ("rng_dirichlet(c->rng, OUT, theta, 4)", 4),
    "bad_multi_normal": ("rng_multi_normal_cholesky(c->rng, OUT, mean, mean + 1, 1)", 1),
    "flat_multi_normal": ("rng_multi_normal_cholesky(c->rng, OUT, mean, theta + 1, 1)", 1),
    "bad_lkj": ("rng_lkj_corr_cholesky(c->rng, OUT, 0, 2)", 4),
}


def invalid_arguments(name):
    _, valid, invalid = FAMILIES[name]
    first_real = 1 if "binomial" in name and not name.startswith("neg") else 0
    some = valid[-1]
    return invalid + [(*some[:i], np.nan, *some[i + 1 :]) for i in range(first_real, len(some))]


@pytest.fixture(scope="module", params=REALS)
def draws(request, module_simrun):
    """From a family and its arguments, an expression or an array draw's name to the draws."""
    inputs, statements, places, used = [], [], {}, {"reals": 0, "counts": 0}

    def reserve(key, field, length=None):
        start = used[field]
        used[field] += length or 1
        places[key] = field, slice(start, used[field]) if length else start
        return f"out->{field}[{start}"

    for name, (_, valid, _) in FAMILIES.items():
        rows, field = valid + invalid_arguments(name), "reals" if name in REAL_DRAWS else "counts"
        rows += [NO_SCALE[name][0]] if name in NO_SCALE else []
        targets, width = [reserve((name, str(row)), field) for row in rows], len(rows[0])
        arguments = "".join(f", d->input[{len(inputs) + k} + {width} * i]" for k in range(width))
        loop = f"#pragma unroll 1\nfor (int i = 0; i < {len(rows)}; i++)"
        statements.append(f"{loop} {targets[0]} + i] = rng_{name}(c->rng{arguments});")
        inputs += list(np.ravel(rows))
    for field, expressions in [
        ("reals", OTHER_REALS),
        ("counts", [*OTHER_COUNTS, *INVALID_COUNTS]),
    ]:
        statements += [f"{reserve(text, field)}] = {text};" for text in expressions]
    for name, (call, length) in ARRAY_DRAWS.items():
        statements.append(call.replace("OUT", f"&{reserve(name, 'reals', length)}]") + ";")
    fields = draw(module_simrun, request.param, statements, np.array(inputs), used, DRAWS, TABLES)
    return {key: fields[field][:, place] for key, (field, place) in places.items()}


def assert_frequency(events, probability):
    """As likely under the exact binomial law as a normal error of STANDARD_ERRORS."""
    law, count = stats.binom(len(events), probability), np.count_nonzero(events)
    tail = min(law.cdf(count), law.sf(count - 1))
    assert tail >= stats.norm.sf(STANDARD_ERRORS), f"{count} where {law.mean()} were expected"


def assert_follows(sample, distribution):
    low, high = distribution.support()
    assert np.all(np.isfinite(sample) & (sample >= low) & (sample <= high))
    cuts = np.unique(distribution.ppf(LEVELS))
    for cut in cuts:
        assert_frequency(sample <= cut, distribution.cdf(cut))
    for left, right in itertools.pairwise(cuts):
        within = distribution.cdf(right) - distribution.cdf(left)
        assert_frequency((sample > left) & (sample <= right), within)


@pytest.mark.parametrize(
    ("name", "arguments"), [(name, row) for name in FAMILIES for row in FAMILIES[name][1]], ids=str
)
def test_draws_follow_their_distribution(name, arguments, draws):
    assert_follows(draws[name, str(arguments)], FAMILIES[name][0](*arguments))


@pytest.mark.parametrize("expression", OTHER_REALS | OTHER_COUNTS)
def test_expressions_follow_their_distribution(expression, draws):
    assert_follows(draws[expression], (OTHER_REALS | OTHER_COUNTS)[expression])


@pytest.mark.parametrize("name", FAMILIES)
def test_invalid_parameters_give_a_missing_prediction(name, draws):
    for arguments in invalid_arguments(name):
        expected = np.nan if name in REAL_DRAWS else MISSING_COUNT
        np.testing.assert_array_equal(draws[name, str(arguments)], expected, str(arguments))


@pytest.mark.parametrize("expression", INVALID_COUNTS)
def test_invalid_categories_are_missing(expression, draws):
    assert np.all(draws[expression] == MISSING_COUNT)


def test_a_scale_of_zero_is_valid(draws):
    for name, (arguments, value) in NO_SCALE.items():
        assert np.all(draws[name, str(arguments)] == value), name
    assert np.all(draws["flat_multi_normal"] == 1)


def test_invalid_parameters_fill_arrays_with_nan(draws):
    for name in ["bad_dirichlet", "bad_multi_normal", "bad_covariance", "bad_lkj"]:
        assert np.isnan(draws[name]).all(), name


def test_uniform_excludes_its_ends(draws):
    assert 0 < draws["rng_uniform(c->rng)"].min() < draws["rng_uniform(c->rng)"].max() < 1


def test_large_counts_are_odd_half_the_time(draws):
    assert_frequency(draws["poisson", str((1e9,))] % 2, 0.5)
    assert_frequency(draws["binomial", str((2**30, 0.25))] % 2, 0.5)


def test_impossible_categories_never_come(draws):
    assert set(draws["rng_categorical(c->rng, theta, 4)"]) == {0, 2}
    assert set(draws["rng_categorical_logit(c->rng, logits, 4)"]) == {0, 2, 3}


def test_dirichlet(draws):
    for i, shape in enumerate([0.5, 2, 6]):
        assert_follows(draws["dirichlet"][:, i], stats.beta(shape, 8.5 - shape))
    for i, shape in enumerate([1e-5, 2e-5, 5e-5]):
        assert_frequency(draws["sparse"][:, i] > 0.5, stats.beta.sf(0.5, shape, 8e-5 - shape))
    for name in ["dirichlet", "sparse"]:
        np.testing.assert_allclose(draws[name].sum(axis=1), 1, rtol=1e-6)


def test_multi_student_t(draws):
    white = np.linalg.solve(FACTOR, (draws["multi_student_t"] - MEAN).T)
    assert_follows(white.sum(axis=0), stats.t(2.5, 0, 3**0.5))
    assert_follows((white**2).mean(axis=0), stats.f(3, 2.5))


@pytest.mark.parametrize("name", ["multi_normal", "by_covariance"])
def test_multi_normal(draws, name):
    white = np.linalg.solve(FACTOR, (draws[name] - MEAN).T)
    for z in white:
        assert_follows(z, stats.norm())
    assert_follows((white**2).sum(axis=0), stats.chi2(3))
    assert_follows(white.sum(axis=0), stats.norm(0, 3**0.5))


def test_lkj(draws):
    factors = draws["lkj"].reshape(-1, 4, 4)
    correlations = factors @ factors.transpose(0, 2, 1)
    assert not np.triu(factors, 1).any()
    np.testing.assert_allclose(np.diagonal(correlations, axis1=1, axis2=2), 1, rtol=1e-6)
    shape = 0.75 - 1 + 4 / 2
    for i, j in zip(*np.tril_indices(4, -1), strict=True):
        assert_follows(correlations[:, i, j], stats.beta(shape, shape, -1, 2))
