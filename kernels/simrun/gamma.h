// The gamma function's family, built on the error of Stirling's formula:
//
//   log Gamma(x) = (x - 1/2) log x - x + log sqrt(2 pi) + error(x)
//
// With the large terms in the open, a density can cancel them by algebra instead of by rounding.
#ifndef SIMRUN_GAMMA_H
#define SIMRUN_GAMMA_H

#include <simrun/elementary.h>

// The asymptotic series serve from here on. Smaller arguments are raised by this much.
#define SIMRUN_SERIES_START (SIMRUN_DOUBLE ? 12 : 5)

// The sum of c1 / x^2 + c2 / x^4 + ..., as far as the precision needs.
SIMRUN_INLINE real simrun_even_series(real inverse, real c1, real c2, real c3, real c4, real c5,
                                      real c6) {
    real w = inverse * inverse;
    return w * (c1 + w * (c2 + w * (c3 + w * (SIMRUN_DOUBLE ? c4 + w * (c5 + w * c6) : c4))));
}

// error(x) and its slope, for x > 0.
SIMRUN_INLINE real simrun_stirling_error(real x, real *slope) {
    bool raised = x < SIMRUN_SERIES_START;
    real inverse = 1 / (raised ? x + SIMRUN_SERIES_START : x);
    real series =
        inverse * (1.0 / 12 + simrun_even_series(inverse, -1.0 / 360, 1.0 / 1260, -1.0 / 1680,
                                                 1.0 / 1188, -691.0 / 360360, 1.0 / 156));
    real series_slope = simrun_even_series(inverse, -1.0 / 12, 1.0 / 120, -1.0 / 252, 1.0 / 240,
                                           -1.0 / 132, 691.0 / 32760);
    // Gamma(x + 1) = x Gamma(x) leads back down. The quotient is the sum of 1 / (x + i).
    real product = 1, product_slope = 0;
#pragma unroll
    for (int i = 1; i < SIMRUN_SERIES_START; i++) {
        product_slope = (product_slope * (x + i) + product) * inverse;
        product *= (x + i) * inverse;
    }
    real log_ratio = -simrun_log(x * inverse);
    real descent = (x + 0.5) * log_ratio - SIMRUN_SERIES_START - simrun_log(product);
    real descent_slope = log_ratio - product_slope / product - 0.5 * (inverse + 1 / x);
    *slope = series_slope + (raised ? descent_slope : 0);
    return series + (raised ? descent : 0);
}

// The slope of digamma, for x > 0.
SIMRUN_INLINE real simrun_trigamma(real x) {
    real sum = 0;
    for (; x < SIMRUN_SERIES_START; x++)
        sum += 1 / (x * x);
    real inverse = 1 / x;
    return sum + inverse * (1 + 0.5 * inverse +
                            simrun_even_series(inverse, 1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30,
                                               5.0 / 66, -691.0 / 2730));
}

// NaN at the poles: 0, -1, -2 and so on.
SIMRUN_INLINE real digamma_partials(real x, real *d_x) {
    real positive = x > 0 ? x : 1 - x, slope;
    simrun_stirling_error(positive, &slope);
    real value = simrun_log(positive) - 0.5 / positive + slope;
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
