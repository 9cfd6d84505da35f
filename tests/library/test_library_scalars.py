"""The library's scalar functions and their partials, against SciPy, mpmath and known limits."""

import numpy as np
import pytest
import scalar_functions
from library_support import REALS
from numpy import inf, log, nan, pi
from scalar_functions import Arguments, Function, log_gamma, mp
from scipy import special, stats


def mp_expit(x):
    return 1 / (1 + mp.exp(-x))


def mp_normal(y, mu, sigma):
    return -(((y - mu) / sigma) ** 2) / 2 - mp.log(sigma * mp.sqrt(2 * mp.pi))


def mp_student_t(y, nu, mu, sigma):
    constant = log_gamma((nu + 1) / 2) - log_gamma(nu / 2) - mp.log(sigma * mp.sqrt(nu * mp.pi))
    return constant - (nu + 1) / 2 * mp.log(1 + ((y - mu) / sigma) ** 2 / nu)


def mp_logistic(y, mu, sigma):
    return -2 * mp.log(2 * mp.cosh((y - mu) / sigma / 2)) - mp.log(sigma)


def mp_gamma(y, alpha, beta):
    return alpha * mp.log(beta * y) - beta * y - log_gamma(alpha) - mp.log(y)


def mp_beta(y, a, b):
    constant = log_gamma(a + b) - log_gamma(a) - log_gamma(b)
    return constant + (a - 1) * mp.log(y) + (b - 1) * mp.log(1 - y)


def mp_binomial(y, n, p):
    constant = log_gamma(n + 1) - log_gamma(y + 1) - log_gamma(n - y + 1)
    return constant + y * mp.log(p) + (n - y) * mp.log(1 - p)


def mp_poisson(y, rate):
    return y * mp.log(rate) - rate - log_gamma(y + 1)


def mp_neg_binomial(y, mu, phi):
    return mp.log(phi / (y + phi)) + mp_binomial(y, y + phi, mu / (mu + phi))


def scipy_neg_binomial(y, mu, phi):
    return stats.nbinom.logpmf(y, phi, phi / (mu + phi))


PLACED_EDGES = {
    (inf, 0, 1): -inf, (-inf, 0, 1): -inf, (0, inf, 1): -inf, (0, 0, inf): -inf,
    (0, 0, 0): nan, (1, 0, 0): nan, (0, 0, -1): nan,
}  # fmt: skip
SHAPED_EDGES = {
    (-1, 2, 2): (-inf, 0, 0, 0), (inf, 2, 2): -inf, (inf, 0.5, 2): -inf, (0, 2, 2): (-inf, 0, 0, 0),
    (0.5, 0, 1): nan, (0.5, 1, 0): nan, (0.5, -1, 1): nan, (0.5, 1, -1): nan, (0.5, inf, 1): nan,
    (0.5, 1, inf): nan, (-1, -1, 1): nan,
}  # fmt: skip
HUGE = 2.0**100  # its square overflows single precision

# fmt: off
FUNCTIONS = {
    "inv_logit": Function(
        "x", lambda a: [a.logit()], special.expit, mp_expit,
        {(inf,): (1, 0), (-inf,): (0, 0), (0,): (0.5, 0.25), (1e4,): (1, 0), (-1e4,): (0, 0)},
        relative=True),
    "logit": Function(
        "p", lambda a: [a.probability()], special.logit, lambda p: mp.log(p / (1 - p)),
        {(0,): -inf, (1,): inf, (0.5,): (0, 4), (-0.1,): nan, (1.1,): nan}, relative=True),
    "log1p_exp": Function(
        "x", lambda a: [a.logit()], lambda x: np.logaddexp(0, x), lambda x: mp.log1p(mp.exp(x)),
        {(inf,): (inf, 1), (-inf,): (0, 0), (0,): (log(2), 0.5), (1e4,): (1e4, 1)}, relative=True),
    "log_sum_exp": Function(
        "a b", lambda a: [a.logit(), a.logit()], np.logaddexp,
        lambda a, b: mp.log(mp.exp(a) + mp.exp(b)),
        {(-inf, -inf): (-inf, 0.5, 0.5), (inf, inf): inf, (-inf, 3): (3, 0, 1), (inf, -inf): inf,
         (1e4, 1e4): (1e4 + log(2), 0.5, 0.5)}),
    "log_mix": Function(
        "theta a b", lambda a: [a.probability(), a.logit(), a.logit()],
        lambda t, a, b: special.logsumexp([a, b], b=[t, 1 - t]),
        lambda t, a, b: mp.log(t * mp.exp(a) + (1 - t) * mp.exp(b)),
        {(0, 0, -1e4): -1e4, (1, -1e4, 0): -1e4, (0, 1, 0): (0, np.e - 1, 0, 1),
         (0.5, -inf, -inf): -inf, (0.5, -inf, 0): (log(0.5), -2, 0, 1), (1, -inf, 0): -inf,
         (-0.1, 0, 0): nan, (1.1, 0, 0): nan}),
    "digamma": Function(
        "x", lambda a: [a.positive() if a.rng.random() < 0.7 else a.real(0.3)], special.digamma,
        lambda x: mp.psi(0, x),
        {(0,): nan, (-2,): nan, (inf,): inf, (-inf,): nan, (1,): (-np.euler_gamma, pi**2 / 6)}),
    "normal_lpdf": Function(
        "y mu sigma", Arguments.placed, stats.norm.logpdf, mp_normal, PLACED_EDGES),
    "normal_lcdf": Function(
        "y mu sigma", lambda a: a.placed(0.3), stats.norm.logcdf,
        lambda y, mu, sigma: mp.log(mp.ncdf((y - mu) / sigma)),
        {(inf, 0, 1): (0, 0, 0, 0), (-inf, 0, 1): -inf, (1, 0, 0): nan, (0, 0, -1): nan}
        | {(z, 0, 1): special.log_ndtr(z) for z in (-1e15, -1e4, -40, -5.015625, -5, 0, 40)},
        relative=True),
    "normal_lccdf": Function(
        "y mu sigma", lambda a: a.placed(0.3), stats.norm.logsf,
        lambda y, mu, sigma: mp.log(mp.ncdf((mu - y) / sigma)),
        {(-inf, 0, 1): (0, 0, 0, 0), (inf, 0, 1): -inf, (1, 0, 0): nan}, relative=True),
    "cauchy_lpdf": Function(
        "y mu sigma", Arguments.placed, stats.cauchy.logpdf,
        lambda y, mu, sigma: mp_student_t(y, mp.mpf(1), mu, sigma),
        PLACED_EDGES | {(HUGE, 0, 1): (-2 * log(HUGE) - log(pi), 0, 0, 1)}),
    "student_t_lpdf": Function(
        "y nu mu sigma", Arguments.student_t, stats.t.logpdf, mp_student_t,
        {(y, 3, mu, sigma): value for (y, mu, sigma), value in PLACED_EDGES.items()}
        | {(1, 0, 0, 1): nan, (1, -3, 0, 1): nan, (1, inf, 0, 1): nan,
           (HUGE, 1, 0, 1): -2 * log(HUGE) - log(pi), (2, HUGE, 0, 1): stats.norm.logpdf(2)}),
    "double_exponential_lpdf": Function(
        "y mu sigma", lambda a: (a.real(), a.real(), a.positive()),
        lambda y, mu, sigma: stats.expon.logpdf(abs(y - mu), 0, sigma) - log(2),
        lambda y, mu, sigma: -abs(y - mu) / sigma - mp.log(2 * sigma),
        PLACED_EDGES | {(1, 1, 1): (-log(2), 0, 0, -1)}),
    "logistic_lpdf": Function(
        "y mu sigma", Arguments.placed, stats.logistic.logpdf, mp_logistic, PLACED_EDGES),
    "uniform_lpdf": Function(
        "y alpha beta", Arguments.uniform, lambda y, a, b: stats.uniform.logpdf(y, a, b - a),
        lambda y, a, b: -mp.log(b - a),
        {(0, 0, 2): -log(2), (2, 0, 2): -log(2), (3, 0, 2): (-inf, 0, 0, 0), (-1, 0, 2): -inf,
         (1, 1, 1): nan, (1, 2, 0): nan, (1, 0, inf): nan}),
    "lognormal_lpdf": Function(
        "y mu sigma", lambda a: (a.positive(4), a.logit(), a.positive(0.3)),
        lambda y, mu, sigma: stats.lognorm.logpdf(y, sigma, scale=np.exp(mu)),
        lambda y, mu, sigma: mp_normal(mp.log(y), mu, sigma) - mp.log(y),
        {(0, 0, 1): (-inf, 0, 0, 0), (-1, 0, 1): -inf, (inf, 0, 1): -inf, (1, 0, 0): nan}),
    "exponential_lpdf": Function(
        "y beta", lambda a: (a.positive(), a.positive()),
        lambda y, beta: stats.expon.logpdf(y, 0, 1 / beta), lambda y, beta: mp.log(beta) - beta * y,
        {(0, 2): (log(2), -2, 0.5), (-1, 2): (-inf, 0, 0), (inf, 2): -inf, (1, 0): nan,
         (1, inf): nan}),
    "gamma_lpdf": Function(
        "y alpha beta", lambda a: a.gamma(1), lambda y, a, b: stats.gamma.logpdf(y, a, 0, 1 / b),
        mp_gamma, SHAPED_EDGES | {(0, 1, 2): (log(2), -2, -inf, 0.5), (0, 0.5, 2): inf}),
    "inv_gamma_lpdf": Function(
        "y alpha beta", lambda a: a.gamma(-1), lambda y, a, b: stats.invgamma.logpdf(y, a, 0, b),
        lambda y, a, b: mp_gamma(1 / y, a, b) - 2 * mp.log(y), SHAPED_EDGES | {(0, 0.5, 2): -inf}),
    "beta_lpdf": Function(
        "y alpha beta", Arguments.beta, stats.beta.logpdf, mp_beta,
        SHAPED_EDGES | {(0, 1, 3): log(3), (1, 3, 1): log(3), (0, 0.5, 2): inf, (1, 2, 0.5): inf,
                        (1, 2, 2): -inf, (1.5, 1, 1): -inf}),
    "weibull_lpdf": Function(
        "y alpha sigma", Arguments.weibull, lambda y, a, s: stats.weibull_min.logpdf(y, a, 0, s),
        lambda y, a, s: mp.log(a / y) + a * mp.log(y / s) - (y / s) ** a,
        SHAPED_EDGES | {(0, 1, 2): (-log(2), -0.5, -inf, -0.5), (0, 0.5, 2): inf,
                        (1e30, 100, 1): -inf}),
    "bernoulli_lpmf": Function(
        "#y theta", lambda a: (a.rng.integers(2), a.probability()), stats.bernoulli.logpmf,
        lambda y, p: mp.log(p if y else 1 - p),
        {(0, 0): (0, -1), (1, 1): (0, 1), (1, 0): -inf, (0, 1): -inf, (2, 0.5): -inf,
         (-1, 0.5): -inf, (0, -0.1): nan, (1, 1.1): nan}, relative=True),
    "bernoulli_logit_lpmf": Function(
        "#y alpha", lambda a: (a.rng.integers(2), a.logit()),
        lambda y, x: stats.bernoulli.logpmf(y, special.expit(x)),
        lambda y, x: mp.log(mp_expit(x if y else -x)),
        {(1, inf): (0, 0), (0, -inf): (0, 0), (0, inf): -inf, (1, -1e4): (-1e4, 1), (2, 0): -inf,
         (-1, 0): -inf}, relative=True),
    "binomial_lpmf": Function(
        "#y #n theta", lambda a: a.binomial(float), stats.binom.logpmf, mp_binomial,
        {(0, 5, 0): (0, -5), (5, 5, 1): (0, 5), (0, 0, 0.5): (0, 0), (1, 5, 0): -inf,
         (4, 5, 1): -inf, (6, 5, 0.5): -inf, (-1, 5, 0.5): -inf, (0, -1, 0.5): nan,
         (1, 5, 1.1): nan}),
    "binomial_logit_lpmf": Function(
        "#y #n alpha", lambda a: a.binomial(special.logit),
        lambda y, n, x: stats.binom.logpmf(y, n, special.expit(x)),
        lambda y, n, x: mp_binomial(y, n, mp_expit(x)),
        {(0, 5, -inf): (0, 0), (5, 5, inf): (0, 0), (4, 5, inf): -inf, (6, 5, 0): -inf,
         (1, 5, -1e4): (log(5) - 1e4, 1), (0, 0, 1): 0, (0, -1, 0): nan}),
    "poisson_lpmf": Function(
        "#y lambda", lambda a: a.poisson(float), stats.poisson.logpmf, mp_poisson,
        {(0, 0): (0, -1), (1, 0): -inf, (-1, 1): -inf, (0, inf): -inf, (3, inf): -inf, (1, -1): nan}
        | {(y, 1): stats.poisson.logpmf(y, 1) for y in range(14)}),
    "poisson_log_lpmf": Function(
        "#y alpha", lambda a: a.poisson(log), lambda y, x: stats.poisson.logpmf(y, np.exp(x)),
        lambda y, x: mp_poisson(y, mp.exp(x)),
        {(0, -inf): (0, 0), (1, -inf): -inf, (3, inf): -inf, (-1, 0): -inf, (1, -1e4): (-1e4, 1)}),
    "neg_binomial_2_lpmf": Function(
        "#y mu phi", lambda a: a.neg_binomial(float), scipy_neg_binomial, mp_neg_binomial,
        {(0, 0, 2): (0, -1, 0), (1, 0, 2): -inf, (-1, 1, 2): -inf, (0, inf, 2): -inf,
         (3, inf, 2): -inf, (1, -1, 2): nan, (1, 1, 0): nan, (1, 1, inf): nan,
         (3, 2, HUGE): stats.poisson.logpmf(3, 2)}),
    "neg_binomial_2_log_lpmf": Function(
        "#y eta phi", lambda a: a.neg_binomial(log),
        lambda y, eta, phi: scipy_neg_binomial(y, np.exp(eta), phi),
        lambda y, eta, phi: mp_neg_binomial(y, mp.exp(eta), phi),
        {(0, -inf, 2): (0, 0, 0), (1, -inf, 2): -inf, (3, inf, 2): -inf, (-1, 0, 2): -inf,
         (1, 1e4, 1): (-1e4, -1, 2 - 1e4), (1, -1e4, 1): (-1e4, 1, 0), (1, 0, -1): nan}),
}
# fmt: on


@pytest.fixture(scope="module", params=REALS)
def precision(request):
    return request.param


@pytest.fixture(scope="module")
def results(precision, module_simrun):
    return scalar_functions.evaluate(module_simrun, precision, FUNCTIONS)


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
