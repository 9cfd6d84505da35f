"""The scalar functions that the device gets on demand: every distribution's tails, and others."""

import exact_tails as tails
import numpy as np
import pytest
import scalar_functions
from conftest import LONG
from library_support import REALS
from numpy import inf, log, nan, pi
from scalar_functions import Arguments, Function, log_gamma, mp
from scipy import special, stats

CASES = (20, 100) if LONG else (3, 8)  # moderate, and wide


def log_beta(a, b):
    return log_gamma(a) + log_gamma(b) - log_gamma(a + b)


def log_choose(n, k):
    return log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1)


def mp_probit(p):
    """Newton's method, from SciPy's."""
    z = mp.mpf(special.ndtri(float(p)))
    for _ in range(3):
        z -= (mp.ncdf(z) - p) / mp.npdf(z)
    return z


def mp_gumbel(y, mu, beta):
    return (mu - y) / beta - mp.exp((mu - y) / beta) - mp.log(beta)


def mp_skew_normal(y, xi, omega, alpha):
    z = (y - xi) / omega
    return mp.log(2 * mp.npdf(z) * mp.ncdf(alpha * z) / omega)


def from_hazard(hazard):
    return tails.with_other(-hazard, True)


def expit(x):
    return 1 / (1 + mp.exp(-x))


def binomial_tails(y, n, p):
    return tails.beta(y + 1, n - y, p)[::-1]


def neg_binomial_tails(y, mu, phi):
    return tails.beta(phi, y + 1, phi / (mu + phi))


def neg_binomial(mu, phi):
    return stats.nbinom(phi, phi / (mu + phi))


def placed(a, reach, farthest=inf):
    """Rounding y must not carry it much further out."""
    sigma = a.positive()
    mu = sigma * a.real(0.5)
    return mu + sigma * np.clip(a.real(reach), -farthest, farthest), mu, sigma


def chi_square(a):
    nu = a.positive()
    return a.near(nu, (2 * nu) ** 0.5), nu


def pareto(a):
    y_min = a.positive()
    return y_min * (1 + a.positive(0.8)), y_min, a.positive()


def skew_normal(a):
    return *placed(a, 0.3), a.real(0.5)


def von_mises(a):
    kappa, mu = a.positive(), a.real(0.1)
    angle = a.rng.normal() * 2 / kappa**0.5 if a.rng.random() < 0.7 else inf
    return mu + (angle if abs(angle) < 3 else a.rng.uniform(-3.1, 3.1)), mu, kappa


def beta_binomial(a, reach=1):
    n, alpha, beta = round(1 + a.positive(reach)), a.positive(), a.positive()
    p, total = alpha / (alpha + beta), alpha + beta
    return a.count(n * p, n * p * (1 - p) * (total + n) / (total + 1), n), n, alpha, beta


def short_of_n(y, n, *rest):
    return min(y, n - 1), n, *rest


def choice(a):
    k, rest = a.positive(), a.positive()
    return k + max(rest, k / 1000), k


def difference(a):
    top = a.logit()
    return top, top - abs(top) / 1000 - abs(a.logit())


# fmt: off
OTHERS = {
    "square": Function(
        "x", lambda a: [a.real()], np.square, lambda x: x * x, {(-3,): (9, -6)}, relative=True),
    "log1m_exp": Function(
        "x", lambda a: [-a.positive() if a.rng.random() < 0.3 else -abs(a.logit())],
        lambda x: log(-np.expm1(x)), lambda x: tails.with_other(x, True)[0],
        {(0,): -inf, (-inf,): (0, 0), (1,): nan}, relative=True),
    "log_diff_exp": Function(
        "a b", difference, lambda a, b: a + log(-np.expm1(b - a)),
        lambda a, b: mp.log(mp.exp(a) - mp.exp(b)),
        {(1, 1): -inf, (-inf, -inf): -inf, (3, -inf): (3, 1, 0), (0, 1): nan, (inf, 0): inf,
         (inf, inf): nan}),
    "lbeta": Function(
        "a b", lambda a: (a.positive(), a.positive()), special.betaln, log_beta,
        {(1, 1): (0, -1, -1), (0, 1): nan, (1, -1): nan}),
    "lchoose": Function(
        "n k", choice, lambda n, k: log(special.binom(n, k)), log_choose,
        {(5, 2): log(10), (5, 0): (0, 0), (5, 5): 0, (0, 0): 0, (5, 6): -inf, (5, -1): -inf,
         (5, 7.5): nan, (-2, 1): nan}),
    "Phi": Function(
        "x", lambda a: [a.real(0.15)], special.ndtr, lambda x: mp.erfc(-x / mp.sqrt(2)) / 2,
        {(inf,): (1, 0), (-inf,): (0, 0), (0,): 0.5}, relative=True),
    "inv_Phi": Function(
        "p", lambda a: [a.probability()], special.ndtri, mp_probit,
        {(0,): -inf, (1,): inf, (0.5,): (0, (2 * pi) ** 0.5), (-0.1,): nan, (1.1,): nan}),
    "chi_square_lpdf": Function(
        "y nu", chi_square, stats.chi2.logpdf,
        lambda y, nu: nu / 2 * mp.log(y / 2) - y / 2 - log_gamma(nu / 2) - mp.log(y),
        {(-1, 2): (-inf, 0, 0), (0, 2): -log(2), (1, 0): nan}),
    "gumbel_lpdf": Function(
        "y mu beta", lambda a: placed(a, 0.3, 40), stats.gumbel_r.logpdf, mp_gumbel,
        {(inf, 0, 1): -inf, (-inf, 0, 1): -inf, (-1e4, 0, 1): -inf, (0, 0, 0): nan,
         (-1, 0, 0): nan, (0, 0, -1): nan}),
    "pareto_lpdf": Function(
        "y y_min alpha", pareto, lambda y, low, a: stats.pareto.logpdf(y, a, 0, low),
        lambda y, low, a: mp.log(a / y) + a * mp.log(low / y),
        {(1, 2, 3): (-inf, 0, 0, 0), (2, 2, 3): log(1.5), (inf, 2, 3): -inf, (1, 0, 1): nan,
         (2, 1, 0): nan}),
    "skew_normal_lpdf": Function(
        "y xi omega alpha", skew_normal,
        lambda y, xi, w, a: stats.skewnorm.logpdf(y, a, xi, w), mp_skew_normal,
        {(1, 0, 1, 0): stats.norm.logpdf(1), (inf, 0, 1, 0): -inf, (-inf, 0, 1, 2): -inf,
         (0, 0, 0, 1): nan, (0, 0, 1, inf): nan}),
    "von_mises_lpdf": Function(
        "y mu kappa", von_mises, lambda y, mu, k: stats.vonmises.logpdf(y, k, mu),
        lambda y, mu, k: k * mp.cos(y - mu) - mp.log(2 * mp.pi * mp.besseli(0, k)),
        {(1, 0, 0): (-log(2 * pi), 0, 0, np.cos(1)), (7, 0, 1): stats.vonmises.logpdf(7, 1),
         (0, 0, -1): nan, (0, 0, inf): nan}),
    "beta_binomial_lpmf": Function(
        "#y #n alpha beta", beta_binomial, stats.betabinom.logpmf,
        lambda y, n, a, b: log_choose(n, y) + log_beta(y + a, n - y + b) - log_beta(a, b),
        {(0, 0, 2, 3): (0, 0, 0), (2, 4, 1, 1): -log(5), (5, 4, 1, 1): -inf, (-1, 4, 1, 1): -inf,
         (0, -1, 1, 1): nan, (1, 4, 0, 1): nan}),
}

# The parameters; random arguments; SciPy's distribution; both exact tails; arguments with a y below
# all the mass, with one above it, and with invalid parameters.
LOCATED = (-inf, 0, 1), (inf, 0, 1), (0, 0, 0)
SHAPED = (0, 2, 3), (inf, 2, 3), (1, 0, 1)
DISTRIBUTIONS = {
    "student_t": (
        "y nu mu sigma", Arguments.student_t, stats.t,
        lambda y, nu, mu, s: tails.student_t((y - mu) / s, nu),
        (-inf, 3, 0, 1), (inf, 3, 0, 1), (0, 0, 0, 1)),
    "cauchy": (
        "y mu sigma", Arguments.placed, stats.cauchy,
        lambda y, mu, s: tails.with_other(mp.log(mp.atan2(s, mu - y) / mp.pi), False), *LOCATED),
    "double_exponential": (
        "y mu sigma", lambda a: placed(a, 0.5), stats.laplace,
        lambda y, mu, s: tails.symmetric(y - mu, -abs(y - mu) / s - mp.log(2)), *LOCATED),
    "logistic": (
        "y mu sigma", Arguments.placed, stats.logistic,
        lambda y, mu, s: (mp.log(expit((y - mu) / s)), mp.log(expit((mu - y) / s))), *LOCATED),
    "gumbel": (
        "y mu beta", lambda a: placed(a, 0.3, 40), stats.gumbel_r,
        lambda y, mu, b: from_hazard(mp.exp((mu - y) / b))[::-1], *LOCATED),
    "skew_normal": (
        "y xi omega alpha", skew_normal, lambda xi, w, a: stats.skewnorm(a, xi, w),
        lambda y, xi, w, a: tails.skew_normal((y - xi) / w, a),
        (-inf, 0, 1, 2), (inf, 0, 1, 2), (0, 0, 0, 1)),
    "von_mises": (
        "y mu kappa", von_mises, lambda mu, k: stats.vonmises(k, mu),
        lambda y, mu, k: tails.von_mises(y - mu, k), (-4, 0, 1), (4, 0, 1), (0, 0, -1)),
    "lognormal": (
        "y mu sigma", lambda a: (a.positive(4), a.logit(), a.positive(0.3)),
        lambda mu, s: stats.lognorm(s, scale=np.exp(mu)),
        lambda y, mu, s: [mp.log(mp.ncdf(sign * (mp.log(y) - mu) / s)) for sign in (1, -1)],
        (0, 0, 1), (inf, 0, 1), (1, 0, 0)),
    "exponential": (
        "y beta", lambda a: (a.positive(), a.positive()), lambda b: stats.expon(0, 1 / b),
        lambda y, b: from_hazard(y * b), (-1, 2), (inf, 2), (1, 0)),
    "weibull": (
        "y alpha sigma", Arguments.weibull, lambda a, s: stats.weibull_min(a, 0, s),
        lambda y, a, s: from_hazard((y / s) ** a), *SHAPED),
    "pareto": (
        "y y_min alpha", pareto, lambda low, a: stats.pareto(a, 0, low),
        lambda y, low, a: from_hazard(a * mp.log(y / low)), *SHAPED),
    "gamma": (
        "y alpha beta", lambda a: a.gamma(1), lambda a, b: stats.gamma(a, 0, 1 / b),
        lambda y, a, b: tails.gamma(a, y * b), *SHAPED),
    "inv_gamma": (
        "y alpha beta", lambda a: a.gamma(-1), lambda a, b: stats.invgamma(a, 0, b),
        lambda y, a, b: tails.gamma(a, b / y)[::-1], *SHAPED),
    "chi_square": (
        "y nu", chi_square, stats.chi2, lambda y, nu: tails.gamma(nu / 2, y / 2),
        (0, 2), (inf, 2), (1, 0)),
    "beta": (
        "y alpha beta", Arguments.beta, stats.beta, lambda y, a, b: tails.beta(a, b, y),
        (0, 2, 3), (1, 2, 3), (0.5, 1, 0)),
    "uniform": (
        "y alpha beta", Arguments.uniform, lambda a, b: stats.uniform(a, b - a),
        lambda y, a, b: tails.with_other(mp.log((y - a) / (b - a)), False),
        (-1, 0, 2), (2, 0, 2), (1, 2, 0)),
    "bernoulli": (
        "#y theta", lambda a: (0, a.probability()), stats.bernoulli,
        lambda y, p: (mp.log1p(-p), mp.log(p)), (-1, 0.5), (1, 0.5), (1, 1.1)),
    "bernoulli_logit": (
        "#y alpha", lambda a: (0, a.logit()), lambda x: stats.bernoulli(special.expit(x)),
        lambda y, x: (mp.log(expit(-x)), mp.log(expit(x))), (-1, 0), (1, 0), (1, nan)),
    "binomial": (
        "#y #n theta", lambda a: short_of_n(*a.binomial(float)), stats.binom, binomial_tails,
        (4, 5, 1), (0, 5, 0), (1, 5, 1.1)),
    "binomial_logit": (
        "#y #n alpha", lambda a: short_of_n(*a.binomial(special.logit)),
        lambda n, x: stats.binom(n, special.expit(x)),
        lambda y, n, x: binomial_tails(y, n, expit(x)), (-1, 5, 0), (5, 5, 0), (0, -1, 0)),
    "beta_binomial": (
        "#y #n alpha beta", lambda a: short_of_n(*beta_binomial(a, 0.5)), stats.betabinom,
        tails.beta_binomial, (-1, 5, 1, 1), (5, 5, 1, 1), (1, 5, 0, 1)),
    "poisson": (
        "#y lambda", lambda a: a.poisson(float), stats.poisson,
        lambda y, rate: tails.gamma(y + 1, rate)[::-1], (3, inf), (0, 0), (1, -1)),
    "poisson_log": (
        "#y alpha", lambda a: a.poisson(log), lambda x: stats.poisson(np.exp(x)),
        lambda y, x: tails.gamma(y + 1, mp.exp(x))[::-1], (-1, 0), (0, -inf), (1, nan)),
    "neg_binomial_2": (
        "#y mu phi", lambda a: a.neg_binomial(float), neg_binomial, neg_binomial_tails,
        (-1, 1, 2), (0, 0, 2), (1, 1, 0)),
    "neg_binomial_2_log": (
        "#y eta phi", lambda a: a.neg_binomial(log), lambda x, phi: neg_binomial(np.exp(x), phi),
        lambda y, x, phi: neg_binomial_tails(y, mp.exp(x), phi),
        (3, inf, 2), (0, -inf, 2), (1, 0, -1)),
}
# fmt: on
# Where a probability, or an argument's exponential, is beyond the range of reals.
FAR_EDGES = {
    "student_t_lcdf": {
        (0, 4, 0, 1): (-log(2), 0.75, 0, -0.75, 0),
        (-(2**100), 1, 0, 1): -log(pi * 2**100),
    },
    "student_t_lccdf": {(2, 2.0**100, 0, 1): stats.norm.logsf(2)},
    "gumbel_lccdf": {(1e4, 0, 1): (-1e4, -1, 1, 1e4)},
    "weibull_lcdf": {(1, 1e4, np.e): -1e4},
    "skew_normal_lcdf": {(0, 0, 1, 1): -log(4), (-30, 0, 1, 0): special.log_ndtr(-30)},
    "poisson_log_lccdf": {(0, -1e4): (-1e4, 1)},
    "binomial_logit_lccdf": {(0, 5, -1e4): (log(5) - 1e4, 1)},
    "neg_binomial_2_log_lcdf": {(0, 1e4, 1): (-1e4, -1)},
}


def tail_function(name, is_upper):
    parameters, arguments, distribution, exact, below, above, invalid = DISTRIBUTIONS[name]
    flat = (0,) * sum(word[0] != "#" for word in parameters.split())
    empty, whole = (above, below) if is_upper else (below, above)

    def scipy(y, *rest):
        """Its tails are exact only down to a few roundings of 1."""
        frozen = distribution(*rest)
        chance = frozen.sf(y) if is_upper else frozen.cdf(y)
        return log(chance) if chance > 1e-3 else None

    edges = {empty: (-inf, *flat), whole: (0, *flat), invalid: nan}
    full_name = f"{name}_{'lccdf' if is_upper else 'lcdf'}"
    edges |= FAR_EDGES.get(full_name, {})
    return full_name, Function(parameters, arguments, scipy, lambda *x: exact(*x)[is_upper], edges)


FUNCTIONS = OTHERS | dict(tail_function(name, upper) for name in DISTRIBUTIONS for upper in (0, 1))


@pytest.fixture(scope="module", params=REALS if LONG else ["single"])
def precision(request):
    return request.param


@pytest.fixture(scope="module")
def results(precision, module_simrun):
    return scalar_functions.evaluate(module_simrun, precision, FUNCTIONS, CASES)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_match_scipy(name, precision, results):
    scalar_functions.assert_as_scipy(FUNCTIONS[name], precision, results[name])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_edges_and_invalid_arguments(name, precision, results):
    scalar_functions.assert_edges(FUNCTIONS[name], precision, results[name])


@pytest.mark.skipif(mp is None, reason="mpmath is not installed")
@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_and_partials_are_as_exact_as_the_arguments_allow(name, precision, results):
    scalar_functions.assert_exact(name, FUNCTIONS[name], precision, results[name])
