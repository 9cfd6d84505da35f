// The logarithms of the regularised incomplete gamma and beta functions, in either tail. The tail
// that lies away from the mean is a kernel over a continued fraction, and the other is its
// complement. Slopes by the shapes are carried along in dual numbers.
#ifndef SIMRUN_INCOMPLETE_H
#define SIMRUN_INCOMPLETE_H

#include <simrun/math/dual.h>
#include <simrun/math/gamma.h>
#include <simrun/tails/tail.h>

// At the mean, a fraction takes about 9 terms for each cube root of its shapes.
#define SIMRUN_MOST_TERMS 20000

// Steed's method for b0 + a1 / (b1 + a2 / (b2 + ...)), as a sum.
typedef struct {
    real3 sum, inverse, carried;
} simrun_fraction;

SIMRUN_INLINE simrun_fraction simrun_begin_fraction(real3 first) {
    return (simrun_fraction){first, simrun_dual_constant(0), simrun_dual_constant(-1)};
}

// Whether it has converged.
SIMRUN_INLINE bool simrun_extend_fraction(simrun_fraction *fraction, real3 above, real3 below) {
    real3 inverse = simrun_dual_over(simrun_dual_constant(1),
                                     below + simrun_dual_times(above, fraction->inverse));
    real3 term = -simrun_dual_times(simrun_dual_times(above, inverse), fraction->carried);
    *fraction = (simrun_fraction){fraction->sum + term, inverse, simrun_dual_times(term, inverse)};
    return simrun_dual_is_negligible(term, fraction->sum.x);
}

// The lower tail of Beta(a, b) at x = 1 - y. A gamma distribution's is the limit where b is
// infinite and x is 0, but not their product.
typedef struct {
    real3 a, b, x, bx, log_bx;
    real3 shortfall;  // a y - b x
    real3 log_kernel; // of x^a y^b / B(a, b)
    real log_rest;    // of y^b
} simrun_incomplete;

// The fraction of DiDonato and Morris (1992), in which no large terms cancel.
SIMRUN_INLINE real3 simrun_lower_fraction(simrun_incomplete at) {
    real3 lead = simrun_dual_plus(at.shortfall, 1);
    simrun_fraction fraction = simrun_begin_fraction(
        simrun_dual_times(simrun_dual_over(at.a, simrun_dual_plus(at.a, 1)), lead));
    for (real m = 1; m < SIMRUN_MOST_TERMS; m++) {
        real3 width = simrun_dual_plus(at.a, 2 * m - 1), before = simrun_dual_plus(at.a, m - 1);
        real3 pull = m * simrun_dual_over(at.bx - m * at.x, width);
        real3 above = simrun_dual_times(simrun_dual_times(pull, simrun_dual_over(before, width)),
                                        simrun_dual_times(before, at.x) + at.bx);
        real3 share = simrun_dual_over(simrun_dual_plus(at.a, m), simrun_dual_plus(width, 2));
        real3 below = simrun_dual_times(share, simrun_dual_plus(lead - m * at.x, 2 * m));
        if (simrun_extend_fraction(&fraction, above, below + simrun_dual_plus(pull, m)))
            return fraction.sum;
    }
    return simrun_dual_constant(NAN);
}

// Legendre's, for the upper tail of a gamma distribution at a + excess.
SIMRUN_INLINE real3 simrun_upper_fraction(real3 a, real3 excess) {
    simrun_fraction fraction = simrun_begin_fraction(simrun_dual_plus(excess, 1));
    for (real m = 1; m < SIMRUN_MOST_TERMS; m++)
        if (simrun_extend_fraction(&fraction, m * simrun_dual_plus(a, -m),
                                   simrun_dual_plus(excess, 2 * m + 1)))
            return fraction.sum;
    return simrun_dual_constant(NAN);
}

SIMRUN_INLINE simrun_tail simrun_tail_of_fraction(real3 log_kernel, real3 fraction, real sign) {
    real3 tail = log_kernel - simrun_dual_log(fraction);
    return (simrun_tail){tail.x, {tail.y, tail.z, sign * fraction.x}};
}

// log(Gamma(b + a) / Gamma(b) / b^a), to a few roundings of a small a. It steps up to z, and there
// takes the difference of Stirling's series term by term.
SIMRUN_INLINE real3 simrun_log_small_rise(real3 b, real3 a) {
    const real stirling[] = {1.0 / 12,    -1.0 / 360, 1.0 / 1260,
                             -1.0 / 1680, 1.0 / 1188, -691.0 / 360360};
    real3 z = b, growth = simrun_dual_constant(0), one = simrun_dual_constant(1);
    for (; z.x < 12; z = simrun_dual_plus(z, 1))
        growth += simrun_dual_times(simrun_dual_over(a, z), simrun_dual_plus(growth, 1));
    real3 u = simrun_dual_over(one, z + a), v = simrun_dual_over(one, z);
    real3 gap = -simrun_dual_times(simrun_dual_times(a, u), v), power = v; // u^k - v^k, and v^k
    real3 squares_gap = simrun_dual_times(gap, u + v);
    real3 sum =
        simrun_dual_times(simrun_dual_plus(z, -0.5), simrun_dual_log1p(simrun_dual_times(a, v))) -
        a;
    for (int k = 0; k < 6; k++) {
        sum += stirling[k] * gap;
        gap =
            simrun_dual_times(simrun_dual_times(u, u), gap) + simrun_dual_times(power, squares_gap);
        power = simrun_dual_times(power, simrun_dual_times(v, v));
    }
    return sum + (simrun_dual_times(a, simrun_dual_log(simrun_dual_over(z + a, b))) -
                  simrun_dual_log1p(growth));
}

// With a small shape the lower tail is nearly 1. The power series keeps the digits of the rest.
SIMRUN_INLINE simrun_tail simrun_lower_series(simrun_incomplete at) {
    real3 sum = simrun_dual_constant(0), power = at.a;
    for (real k = 1; !simrun_dual_is_negligible(power, at.a.x); k++) {
        power = simrun_dual_times(power, at.x - at.bx / k);
        sum += simrun_dual_over(power, simrun_dual_plus(at.a, k));
    }
    real3 tail = simrun_dual_times(at.a, at.log_bx) + simrun_dual_log1p(sum) -
                 simrun_log_small_rise(simrun_dual_constant(1), at.a);
    if (at.b.x < INFINITY)
        tail += simrun_log_small_rise(at.b, at.a);
    return (simrun_tail){tail.x, {tail.y, tail.z, at.a.x * simrun_exp(at.log_rest) / (1 + sum.x)}};
}

SIMRUN_INLINE simrun_tail simrun_lower_incomplete(simrun_incomplete at) {
    return at.a.x < 0.5 ? simrun_lower_series(at)
                        : simrun_tail_of_fraction(at.log_kernel, simrun_lower_fraction(at), 1);
}

// log x, or `fallback` where x has overflowed or may have lost digits to underflow.
SIMRUN_INLINE real simrun_log_or(real x, real fallback) {
    return x > 1e-30 && x < INFINITY ? simrun_log(x) : fallback;
}

// A tail of Gamma(a, 1) at m, with its slopes by log a, by nothing, and by log m.
SIMRUN_INLINE simrun_tail simrun_incomplete_gamma(real a, real m, real log_m, bool is_upper) {
    if (log_m == -INFINITY || m == INFINITY)
        return simrun_tail_beyond(m == INFINITY, is_upper);
    real log_ratio = simrun_log_or(m / a, log_m - simrun_log(a)), slope;
    real value = -simrun_deviance(a, m - a, &log_ratio) - simrun_log_gamma_rest(a, &slope);
    real3 shape = (real3)(a, a, 0), shortfall = (real3)(a - m, a, 0);
    real3 log_kernel = (real3)(value, a * (log_ratio - slope), 0);
    bool is_above = !(shortfall.x > -1);
    simrun_tail tail;
    if (is_above)
        tail = simrun_tail_of_fraction(log_kernel, simrun_upper_fraction(shape, -shortfall), -1);
    else
        tail = simrun_lower_incomplete((simrun_incomplete){
            shape, simrun_dual_constant(INFINITY), simrun_dual_constant(0), simrun_dual_constant(m),
            simrun_dual_constant(simrun_log_or(m, log_m)), shortfall, log_kernel, -m});
    return is_above == is_upper ? tail : simrun_other_tail(tail);
}

// A share x and the rest y, each with its own digits.
typedef struct {
    real x, y, log_x, log_y;
} simrun_shares;

SIMRUN_INLINE simrun_shares simrun_shares_of(real x) {
    return (simrun_shares){x, 1 - x, simrun_log(x), simrun_log1p(-x)};
}

// `odds` is x / y, and may have left the range of reals where its logarithm has not.
SIMRUN_INLINE simrun_shares simrun_shares_at_odds(real odds, real log_odds) {
    real ratio = odds < 1 ? odds : 1 / odds, larger = 1 / (1 + ratio);
    real log_larger = -simrun_log1p(ratio), log_smaller = log_larger - simrun_abs(log_odds);
    return odds < 1 ? (simrun_shares){ratio * larger, larger, log_smaller, log_larger}
                    : (simrun_shares){larger, ratio * larger, log_larger, log_smaller};
}

SIMRUN_INLINE real3 simrun_log_beta_kernel(real a, real b, simrun_shares at, bool is_tied) {
    real total = a + b, log_total = simrun_log(total), shortfall = a * at.y - b * at.x;
    real a_ratio = simrun_log_or(total * at.x / a, at.log_x + (log_total - simrun_log(a)));
    real b_ratio = simrun_log_or(total * at.y / b, at.log_y + (log_total - simrun_log(b)));
    real a_deviance = simrun_deviance(a, -shortfall, &a_ratio);
    real b_deviance = simrun_deviance(b, shortfall, &b_ratio), a_slope, b_slope, slope;
    real errors = simrun_stirling_error(total, &slope) - simrun_stirling_error(a, &a_slope) -
                  simrun_stirling_error(b, &b_slope);
    real log_scale = -0.5 * simrun_log(1 / a + 1 / b) - SIMRUN_LOG_SQRT_2PI;
    return (real3)(errors + log_scale - a_deviance - b_deviance,
                   (is_tied ? -a_deviance : a * a_ratio) + a * (slope - a_slope) + 0.5 * b / total,
                   b * b_ratio + b * (slope - b_slope) + 0.5 * a / total);
}

// A tail of Beta(a, b), with its slopes by log a, log b and the log odds. With `is_tied` the first
// is for odds that are proportional to a: for a large a, it is far smaller than its two parts.
SIMRUN_INLINE simrun_tail simrun_incomplete_beta(real a, real b, simrun_shares at, bool is_tied,
                                                 bool is_upper) {
    if (at.log_x == -INFINITY || at.log_y == -INFINITY)
        return simrun_tail_beyond(at.log_y == -INFINITY, is_upper);
    real ay = a * at.y, bx = b * at.x, tie = is_tied;
    real3 first = (real3)(a, a, 0), second = (real3)(b, 0, b);
    real3 shortfall = (real3)(ay - bx, is_tied ? at.y * (ay - bx) : ay, -bx);
    bool is_above = !(shortfall.x > at.x - at.y);
    real3 log_product =
        is_above ? (real3)(simrun_log_or(ay, simrun_log(a) + at.log_y), is_tied ? at.y : 1, 0)
                 : (real3)(simrun_log_or(bx, simrun_log(b) + at.log_x), tie * at.y, 1);
    real moved = tie * at.x * at.y, product = is_above ? ay : bx;
    simrun_tail tail = simrun_lower_incomplete((simrun_incomplete){
        is_above ? second : first, is_above ? first : second,
        is_above ? (real3)(at.y, -moved, 0) : (real3)(at.x, moved, 0),
        simrun_dual_of(log_product, product, product), log_product,
        is_above ? -shortfall : shortfall, simrun_log_beta_kernel(a, b, at, is_tied),
        is_above ? a * at.log_x : b * at.log_y});
    tail.by[2] *= is_above ? -1 : 1;
    return is_above == is_upper ? tail : simrun_other_tail(tail);
}

#endif
