// The gamma function's family, built on the error of Stirling's formula:
//
//   log Gamma(x) = (x - 1/2) log x - x + log sqrt(2 pi) + error(x)
//
// With the large terms in the open, a density can cancel them by algebra instead of by rounding.
#ifndef SIMRUN_GAMMA_H
#define SIMRUN_GAMMA_H

#include <simrun/math/elementary.h>

// The polynomial in t = 2 / x - 1 that equals x error(x) at the Chebyshev nodes, highest power
// first. It gives error(x) for x >= 1, to 5e-10 in single precision and 1e-17 in double.
#if SIMRUN_DOUBLE
#define SIMRUN_STIRLING_TERMS 28
#define SIMRUN_STIRLING_COEFFICIENTS                                              \
    6.4845428381184466e-12, -9.2621446887492118e-12, -3.5844989797916393e-11,     \
        6.1565948047815875e-11, 6.0003623430884137e-11, -1.300560807922543e-10,   \
        -4.4650195867363613e-11, 9.0286890381149527e-11, 1.7409345671136239e-10,  \
        -2.6708171300957349e-10, -9.4356460333532001e-12, 4.7632456779260405e-10, \
        -1.3664510729528556e-9, 2.9443645518396659e-9, -4.2163101671330054e-9,    \
        1.2326990639045308e-9, 1.5395807719043259e-8, -5.9886349737810994e-8,     \
        1.2998248718645647e-7, -1.1717278452392027e-7, -4.2740730971643085e-7,    \
        2.5473662088018733e-6, -6.4040423436100714e-6, -1.2621643028796632e-6,    \
        1.0076829937174035e-4, -4.8510438810103637e-4, -1.2300100649059081e-3,    \
        8.2681391910818588e-2
#else
#define SIMRUN_STIRLING_TERMS 9
#define SIMRUN_STIRLING_COEFFICIENTS                                                              \
    -2.34227648e-7, -1.06838976e-7, 2.62948688e-6, -6.64817602e-6, -1.28421104e-6, 1.00836373e-4, \
        -4.85102757e-4, -1.23001518e-3, 8.26813919e-2
#endif

SIMRUN_INLINE real simrun_stirling_error_from_1(real x, real *slope) {
    const real coefficients[] = {SIMRUN_STIRLING_COEFFICIENTS};
    real inverse = 1 / x, t = 2 * inverse - 1, sum = coefficients[0], sum_slope = 0;
#pragma unroll
    for (int i = 1; i < SIMRUN_STIRLING_TERMS; i++) {
        sum_slope = sum_slope * t + sum;
        sum = sum * t + coefficients[i];
    }
    *slope = -inverse * inverse * (sum + 2 * inverse * sum_slope);
    return inverse * sum;
}

// error(x) and its slope, for x > 0. Below 1 it steps down by Gamma(x + 1) = x Gamma(x).
SIMRUN_INLINE real simrun_stirling_error(real x, real *slope) {
    real error = simrun_stirling_error_from_1(x < 1 ? x + 1 : x, slope);
    real log_ratio = -simrun_log(x / (x + 1));
    real step_slope = log_ratio - (x + 0.5) / (x * (x + 1)), step_down = (x + 0.5) * log_ratio - 1;
    *slope += x < 1 ? step_slope : 0;
    return error + (x < 1 ? step_down : 0);
}

// log Gamma(x) - (x log x - x), and its slope, for x > 0.
SIMRUN_INLINE real simrun_log_gamma_rest(real x, real *slope) {
    real error = simrun_stirling_error(x, slope);
    *slope -= 0.5 / x;
    return error - 0.5 * simrun_log(x) + SIMRUN_LOG_SQRT_2PI;
}

// log n! - (n log n - n), for n >= 0.
SIMRUN_INLINE real simrun_log_factorial_rest(int n) {
    real unused, error = simrun_stirling_error_from_1(n, &unused);
    return n == 0 ? 0 : error + 0.5 * simrun_log(n) + SIMRUN_LOG_SQRT_2PI;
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

// The slope of digamma, for x > 0: its recurrence, then its asymptotic series.
SIMRUN_INLINE real simrun_trigamma(real x) {
    real sum = 0;
    for (; x < (SIMRUN_DOUBLE ? 20 : 4); x++)
        sum += 1 / (x * x);
    real w = 1 / (x * x);
    real series = 1.0 / 6 + w * (-1.0 / 30 + w * (1.0 / 42 + w * (-1.0 / 30 + w * (5.0 / 66))));
    return sum + 0.5 * w + (1 + w * series) / x;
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
