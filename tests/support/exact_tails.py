"""Both tails of distributions, as logarithms, to about 250 bits.

mpmath's own incomplete functions take minutes for large shapes. These use other fractions
than the library does, and Python's decimals for their long loops.
"""

import decimal
import functools
import itertools
from decimal import Decimal

from scalar_functions import log_gamma, mp

DIGITS = decimal.Context(prec=100, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)
NEGLIGIBLE = Decimal("1e-85")


def in_decimals(function):
    def wrapped(*arguments):
        with decimal.localcontext(DIGITS):
            return mp.mpf(str(function(*(Decimal(mp.nstr(mp.mpf(x), 105)) for x in arguments))))

    return wrapped


def with_other(tail, is_upper):
    """The lower and the upper tail, from either."""
    other = mp.log(-mp.expm1(tail)) if tail > -1 else mp.log1p(-mp.exp(max(tail, -1e6)))
    return (other, tail) if is_upper else (tail, other)


def fraction(first, terms):
    """first + a1 / (b1 + ...), by Lentz's method."""
    value, c, d, settled = first, first, 0, 0
    for a, b in terms:
        c, d = b + a / c, 1 / (b + a * d)
        value *= c * d
        settled = settled + 1 if abs(c * d - 1) < NEGLIGIBLE else 0
        if settled == 2:
            break
    return value


@in_decimals
def upper_gamma_fraction(a, x):
    return fraction(x + 1 - a, ((m * (a - m), x + 2 * m + 1 - a) for m in itertools.count(1)))


@in_decimals
def lower_gamma_fraction(a, x):
    pairs = (
        ((-(a + m) * x, a + 2 * m + 1), ((m + 1) * x, a + 2 * m + 2)) for m in itertools.count()
    )
    return fraction(a, itertools.chain.from_iterable(pairs))


@in_decimals
def beta_fraction(a, b, x):
    def terms():
        for m in itertools.count():
            yield -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)), 1
            yield (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)), 1

    return a * fraction(Decimal(1), terms())


@functools.cache
def gamma(a, x):
    is_upper = x > a + 5 + mp.sqrt(a)
    below = (upper_gamma_fraction if is_upper else lower_gamma_fraction)(a, x)
    return with_other(a * mp.log(x) - x - log_gamma(a) - mp.log(below), is_upper)


@functools.cache
def beta(a, b, x):
    is_upper = x > (a + 1) / (a + b + 2)
    kernel = a * mp.log(x) + b * mp.log1p(-x) + log_gamma(a + b) - log_gamma(a) - log_gamma(b)
    below = beta_fraction(b, a, 1 - x) if is_upper else beta_fraction(a, b, x)
    return with_other(kernel - mp.log(below), is_upper)


def symmetric(z, log_beyond):
    return with_other(log_beyond, z > 0)


def student_t(z, nu):
    both = beta(nu / 2, mp.mpf(0.5), nu / (nu + z * z))[0] if z else 0
    return symmetric(z, both - mp.log(2))


@in_decimals
def share_up_to(y, n, a, b):
    """The odds of at most y successes."""
    term, sums = Decimal(1), [0, 0]
    for k in range(int(n)):
        sums[k > y] += term
        term *= (n - k) * (k + a) / ((k + 1) * (n - k - 1 + b))
    return sums[0] / (sums[1] + term)


@functools.cache
def beta_binomial(y, n, a, b):
    odds = share_up_to(y, n, a, b)
    return -mp.log1p(1 / odds), -mp.log1p(odds)


@functools.cache
def legendre_rule():
    """With 48 points, which gives over 70 bits here. The error is smooth, so differences of the
    integrals have as many."""
    return mp.calculus.quadrature.GaussLegendre(mp.mp).calc_nodes(5, 100)


def integral(function, ends):
    return mp.fsum(
        (b - a) / 2 * weight * function(a + (b - a) / 2 * (node + 1))
        for a, b in itertools.pairwise(ends)
        for node, weight in legendre_rule()
    )


@functools.cache
def short_skew_tail(h, shape):
    """Phi(-h) - 2 T(h, shape), with Owen's T."""
    ends, last = [shape], mp.sqrt(shape**2 + 120 / h**2)
    while ends[-1] < last:
        ends.append(min(12 * ends[-1] + 4, last))
    return integral(lambda t: mp.exp(-h * h * (1 + t * t) / 2) / (1 + t * t), ends) / mp.pi


@functools.cache
def skew_normal(z, alpha):
    if not z:
        return with_other(mp.log(mp.acot(alpha) / mp.pi % 1), False)
    short = short_skew_tail(abs(z), abs(alpha))
    beyond = short if (z < 0) == (alpha > 0) else 2 * mp.ncdf(-abs(z)) - short
    return symmetric(z, mp.log(beyond))


@functools.cache
def outer_von_mises(angle, kappa):
    last = mp.acos(max(mp.cos(angle) - 60 / kappa, -1))
    return integral(lambda t: mp.exp(kappa * mp.cos(t)), [angle, last])


def von_mises(angle, kappa):
    whole = 2 * mp.pi * mp.besseli(0, kappa)
    return symmetric(angle, mp.log(outer_von_mises(abs(angle), kappa) / whole))
