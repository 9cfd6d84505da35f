// What the distribution functions share. One function gives both tails of a distribution: the log
// probability of at most y, or with `is_upper` that of more. Where a tail is empty or whole, its
// slopes are 0.
#ifndef SIMRUN_TAILS_TAIL_H
#define SIMRUN_TAILS_TAIL_H

#include <simrun/math/differences.h>

typedef struct {
    real value;
    real by[4]; // each real argument
} simrun_tail;

// The slopes' part of a parameter list, by their number.
#define SIMRUN_SLOPES_1(each) each(0)
#define SIMRUN_SLOPES_2(each) each(0) each(1)
#define SIMRUN_SLOPES_3(each) each(0) each(1) each(2)
#define SIMRUN_SLOPES_4(each) each(0) each(1) each(2) each(3)
#define SIMRUN_DECLARE_SLOPE(i) , real *d_##i
#define SIMRUN_STORE_SLOPE(i) *d_##i = tail.by[i];

// Each takes the brackets off a list. NVIDIA's compiler has no variadic macros.
#define SIMRUN_LIST_2(a, b) a, b
#define SIMRUN_LIST_3(a, b, c) a, b, c
#define SIMRUN_LIST_4(a, b, c, d) a, b, c, d

// clang-format off
#define SIMRUN_DEFINE_TAIL(name, function, is_upper, parameters, arguments, list, slopes)    \
    SIMRUN_INLINE real name##_partials(list parameters slopes(SIMRUN_DECLARE_SLOPE)) {       \
        simrun_tail tail = function(list arguments, is_upper);                               \
        slopes(SIMRUN_STORE_SLOPE)                                                           \
        return tail.value;                                                                   \
    }                                                                                        \
    SIMRUN_INLINE real name parameters {                                                     \
        return function(list arguments, is_upper).value;                                     \
    }

// Defines NAME_lcdf and NAME_lccdf, with their partials, from simrun_NAME_tail. Of its `count`
// arguments, so many are `reals`.
#define SIMRUN_TAILS(name, parameters, arguments, count, reals)                              \
    SIMRUN_DEFINE_TAIL(name##_lcdf, simrun_##name##_tail, false, parameters, arguments,      \
                       SIMRUN_LIST_##count, SIMRUN_SLOPES_##reals)                           \
    SIMRUN_DEFINE_TAIL(name##_lccdf, simrun_##name##_tail, true, parameters, arguments,      \
                       SIMRUN_LIST_##count, SIMRUN_SLOPES_##reals)
// clang-format on

SIMRUN_INLINE simrun_tail simrun_invalid_tail(void) {
    return (simrun_tail){NAN, {0}};
}

// For a y above all the mass, or below it.
SIMRUN_INLINE simrun_tail simrun_tail_beyond(bool is_above, bool is_upper) {
    return (simrun_tail){is_above == is_upper ? -INFINITY : 0, {0}};
}

// f(tail), given its value and its slope.
SIMRUN_INLINE simrun_tail simrun_tail_through(simrun_tail tail, real value, real slope) {
    return (simrun_tail){value,
                         {simrun_times(slope, tail.by[0]), simrun_times(slope, tail.by[1]),
                          simrun_times(slope, tail.by[2]), simrun_times(slope, tail.by[3])}};
}

SIMRUN_INLINE simrun_tail simrun_other_tail(simrun_tail tail) {
    real slope, value = log1m_exp_partials(tail.value, &slope);
    return simrun_tail_through(tail, value, slope);
}

// With slopes by y, mu and sigma, from the slope by z = (y - mu) / sigma.
SIMRUN_INLINE simrun_tail simrun_located_tail(real value, real slope, real z, real sigma,
                                              bool is_upper) {
    if (!(sigma > 0) || z != z)
        return simrun_invalid_tail();
    if (simrun_abs(z) == INFINITY)
        return simrun_tail_beyond(z > 0, is_upper);
    return (simrun_tail){value, {slope / sigma, -slope / sigma, -slope / sigma * z}};
}

// Where the upper tail is exp(-hazard). The slope is by the hazard's logarithm.
SIMRUN_INLINE real simrun_hazard_tail(real hazard, real log_hazard, bool is_upper, real *slope) {
    if (is_upper || hazard < 1e-20) {
        *slope = is_upper ? -hazard : 1;
        return is_upper ? -hazard : log_hazard;
    }
    real value = log1m_exp_partials(-hazard, slope);
    *slope = simrun_times(-*slope, hazard);
    return value;
}

#endif
