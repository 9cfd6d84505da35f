// The gamma function's family, built on the error of Stirling's formula:
//
//   log Gamma(x) = (x - 1/2) log x - x + log sqrt(2 pi) + error(x)
//
// With the large terms in the open, a density can cancel them by algebra instead of by rounding.
#ifndef SIMRUN_GAMMA_H
#define SIMRUN_GAMMA_H

#include <simrun/elementary.h>

// The asymptotic series serve from here on. Smaller arguments are raised to it in steps of 1.
#define SIMRUN_SERIES_START (SIMRUN_DOUBLE ? 12 : 5)

// The sum of c1 / x^2 + c2 / x^4 + ..., as far as the precision needs.
SIMRUN_INLINE real simrun_even_series(real inverse, real c1, real c2, real c3, real c4, real c5,
                                      real c6) {
    real w = inverse * inverse;
    return w * (c1 + w * (c2 + w * (c3 + w * (SIMRUN_DOUBLE ? c4 + w * (c5 + w * c6) : c4))));
}

SIMRUN_INLINE real simrun_stirling_series(real inverse) {
    return inverse * (1.0 / 12 + simrun_even_series(inverse, -1.0 / 360, 1.0 / 1260, -1.0 / 1680,
                                                    1.0 / 1188, -691.0 / 360360, 1.0 / 156));
}

// error(x) and its slope, for x > 0.
SIMRUN_INLINE real simrun_stirling_error(real x, real *slope) {
    bool raised = x < SIMRUN_SERIES_START;
    int steps = SIMRUN_SERIES_START - (int)(raised && x > 0 ? x : SIMRUN_SERIES_START);
    real inverse = 1 / (x + steps);
    real series_slope = simrun_even_series(inverse, -1.0 / 12, 1.0 / 120, -1.0 / 252, 1.0 / 240,
                                           -1.0 / 132, 691.0 / 32760);
    // Gamma(x + 1) = x Gamma(x) leads back down. The quotient is the sum of 1 / (x + i).
    real product = 1, product_slope = 0;
#pragma unroll
    for (int i = 1; i < SIMRUN_SERIES_START; i++) {
        real factor = i < steps ? (x + i) * inverse : 1;
        product_slope = product_slope * factor + product * (i < steps ? inverse : 0);
        product *= factor;
    }
    real log_ratio = -simrun_log(x * inverse);
    real descent = (x + 0.5) * log_ratio - steps - simrun_log(product);
    real descent_slope = log_ratio - product_slope / product - 0.5 * (inverse + 1 / x);
    *slope = series_slope + (raised ? descent_slope : 0);
    return simrun_stirling_series(inverse) + (raised ? descent : 0);
}

// log Gamma(x) - (x log x - x), and its slope, for x > 0.
SIMRUN_INLINE real simrun_log_gamma_rest(real x, real *slope) {
    real error = simrun_stirling_error(x, slope);
    *slope -= 0.5 / x;
    return error - 0.5 * simrun_log(x) + SIMRUN_LOG_SQRT_2PI;
}

static constant real simrun_log_factorial_rests[12] = {0,
                                                       1.0,
                                                       1.3068528194400547,
                                                       1.4959226032237259,
                                                       1.6328763858683831,
                                                       1.7403021806115441,
                                                       1.828694396641771,
                                                       1.9037903176782212,
                                                       1.9690705693065628,
                                                       2.0268062840554952,
                                                       2.0785616431350585,
                                                       2.1254598450918099};

// log n! - (n log n - n), for n >= 0.
SIMRUN_INLINE real simrun_log_factorial_rest(int n) {
    real x = n, large = simrun_stirling_series(1 / x) + 0.5 * simrun_log(x) + SIMRUN_LOG_SQRT_2PI;
    real small = simrun_log_factorial_rests[n < 12 ? n : 0];
    return n < 12 ? small : large;
}

// log Gamma(x + rise) - log Gamma(x), and its slope in x.
SIMRUN_INLINE real simrun_log_gamma_ratio(real x, real rise, real *slope) {
    real upper_slope, lower_slope, log_growth = simrun_log1p(rise / x);
    real rests =
        simrun_log_gamma_rest(x + rise, &upper_slope) - simrun_log_gamma_rest(x, &lower_slope);
    *slope = upper_slope - lower_slope + log_growth;
    return rests + x * log_growth + rise * (simrun_log(x + rise) - 1);
}

// x log(x / m) + m - x, which is what remains of the large terms when a count or shape x meets its
// mean m (Loader, 2000). It takes excess = m - x and log_ratio = log(m / x). Where the two terms
// would cancel it sums a series instead, and gives log_ratio that series' accuracy.
SIMRUN_INLINE real simrun_deviance(real x, real excess, real *log_ratio) {
    real s = excess / (2 * x + excess), tail = simrun_atanh_tail(s * s);
    bool near = simrun_abs(s) < 0.17;
    real far = excess == INFINITY ? excess : excess - simrun_times(x, *log_ratio);
    *log_ratio = near ? s * (2 + tail) : *log_ratio;
    return near ? s * (excess - x * tail) : far;
}

// The slope of digamma, for x > 0.
SIMRUN_INLINE real simrun_trigamma(real x) {
    real sum = 0;
    for (; x < SIMRUN_SERIES_START + 2; x++) // this series is slower than the others
        sum += 1 / (x * x);
    real inverse = 1 / x;
    return sum + inverse * (1 + 0.5 * inverse +
                            simrun_even_series(inverse, 1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30,
                                               5.0 / 66, -691.0 / 2730));
}

// NaN at the poles: 0, -1, -2 and so on.
SIMRUN_INLINE real digamma_partials(real x, real *d_x) {
    real positive = x > 0 ? x : 1 - x, slope;
    simrun_log_gamma_rest(positive, &slope);
    real value = simrun_log(positive) + slope;
    *d_x = simrun_trigamma(positive);
    if (x > 0)
        return value;
    real sine = sinpi(x); // for the reflection formula
    *d_x = SIMRUN_PI * SIMRUN_PI / (sine * sine) - *d_x;
    return sine == 0 ? NAN : value - SIMRUN_PI * cospi(x) / sine;
}

SIMRUN_INLINE real digamma(real x) {
    real unused;
    return digamma_partials(x, &unused);
}

#endif
