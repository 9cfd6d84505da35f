// The exponentials and logarithms that the library is built from. On a CPU they are branch-free
// polynomials, good to 2 ulp: a call to one of PoCL's built-ins is slow, and keeps the loop around
// it from being vectorised. Being plain arithmetic, they also fold and hoist.
#ifndef SIMRUN_ELEMENTARY_H
#define SIMRUN_ELEMENTARY_H

#include <simrun/core.h>

#define SIMRUN_PI 3.141592653589793
#define SIMRUN_LOG_2 0.6931471805599453
#define SIMRUN_LOG_PI 1.1447298858494002
#define SIMRUN_LOG_SQRT_2PI 0.9189385332046728
#define SIMRUN_SQRT_HALF 0.7071067811865476

// log 2 in two parts. The first is short enough for its product with an exponent to be exact.
#define SIMRUN_LOG_2_HIGH 0.693145751953125
#define SIMRUN_LOG_2_LOW 1.4286068203094173e-6

#if SIMRUN_DOUBLE
typedef long simrun_bits;
#define SIMRUN_BITS_OF(x) as_long(x)
#define SIMRUN_REAL_OF(bits) as_double(bits)
#define SIMRUN_FRACTION_BITS 52
#define SIMRUN_EXPONENT_BIAS 1023
#define SIMRUN_EXP_LIMIT 750 // past it, exp is 0 or infinite
#else
typedef int simrun_bits;
#define SIMRUN_BITS_OF(x) as_int(x)
#define SIMRUN_REAL_OF(bits) as_float(bits)
#define SIMRUN_FRACTION_BITS 23
#define SIMRUN_EXPONENT_BIAS 127
#define SIMRUN_EXP_LIMIT 105
#endif

// 2 atanh(s) / s - 2 for |s| < 0.172, from the square of s.
SIMRUN_INLINE real simrun_atanh_tail(real s2) {
    real sum = 2.0 / 9;
#if SIMRUN_DOUBLE
    sum += s2 * (2.0 / 11 + s2 * (2.0 / 13 + s2 * (2.0 / 15 + s2 * (2.0 / 17 + s2 * (2.0 / 19)))));
#endif
    return s2 * (2.0 / 3 + s2 * (2.0 / 5 + s2 * (2.0 / 7 + s2 * sum)));
}

SIMRUN_INLINE real simrun_abs(real x) {
#if SIMRUN_GPU
    return fabs(x);
#else
    return SIMRUN_REAL_OF(SIMRUN_BITS_OF(x) & ~SIMRUN_BITS_OF((real)-0.0));
#endif
}

// log(1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
SIMRUN_INLINE real simrun_log_near_1(real f) {
#if SIMRUN_DOUBLE
    real s = f / (2 + f);
    return f - s * (f - simrun_atanh_tail(s * s));
#else
    // The minimax polynomial of degree 9, within 0.3 REAL_EPSILON before rounding.
    real q = -0.165775836 + f * (0.149147704 + f * (-0.142674968 + f * 0.0870044306));
    q = -0.5 + f * (0.333339095 + f * (-0.250013381 + f * (0.199630633 + f * q)));
    return f + f * (f * q);
#endif
}

// k log 2 + log(1 + f). NVIDIA's own has a branch, which keeps the logarithm of a constant or of
// the data from leaving the sampler's loop. A GPU's subnormal floats are 0.
SIMRUN_INLINE real simrun_log(real x) {
#if SIMRUN_GPU && SIMRUN_DOUBLE
    return log(x);
#else
    bool subnormal = !SIMRUN_GPU && x < REAL_MIN;
    simrun_bits bits = SIMRUN_BITS_OF(simrun_abs(x) * (subnormal ? 1 / REAL_EPSILON : 1));
    simrun_bits exponent = (bits - SIMRUN_BITS_OF((real)SIMRUN_SQRT_HALF)) >> SIMRUN_FRACTION_BITS;
    real f = SIMRUN_REAL_OF(bits - (exponent << SIMRUN_FRACTION_BITS)) - 1;
    real k = (int)exponent - (subnormal ? SIMRUN_FRACTION_BITS : 0);
    real value = k * SIMRUN_LOG_2 + simrun_log_near_1(f);
    value = x < INFINITY ? value : x;
    value = x == 0 ? -INFINITY : value;
    return x < 0 ? NAN : value;
#endif
}

// The second term restores what rounding 1 + x lost. Unlike NVIDIA's log1p, this has no branch.
SIMRUN_INLINE real simrun_log1p_by_log(real x) {
    real sum = 1 + x, lost = (x - (sum - 1)) / sum;
    return simrun_log(sum) + (lost == lost ? lost : 0);
}

#if SIMRUN_GPU

SIMRUN_INLINE real simrun_exp(real x) {
    return exp(x);
}

SIMRUN_INLINE real simrun_log1p(real x) {
    return log1p(x);
}

#else

SIMRUN_INLINE real simrun_power_of_2(simrun_bits exponent) {
    return SIMRUN_REAL_OF((exponent + SIMRUN_EXPONENT_BIAS) << SIMRUN_FRACTION_BITS);
}

// 2^k exp(r), with k whole and |r| <= log(2) / 2.
SIMRUN_INLINE real simrun_exp(real x) {
    x = x < -SIMRUN_EXP_LIMIT ? -SIMRUN_EXP_LIMIT : x;
    x = x > SIMRUN_EXP_LIMIT ? SIMRUN_EXP_LIMIT : x;
    real rounder = 1.5 / REAL_EPSILON; // adding it leaves no bits for a fraction
    real rounded = x * (1 / SIMRUN_LOG_2) + rounder;
    real k = rounded - rounder;
    real r = x - k * SIMRUN_LOG_2_HIGH - k * SIMRUN_LOG_2_LOW;
    real sum = 1.0 / 5040;
#if SIMRUN_DOUBLE
    real last = 1.0 / 39916800 + r * (1.0 / 479001600 + r * (1.0 / 6227020800.0));
    sum += r * (1.0 / 40320 + r * (1.0 / 362880 + r * (1.0 / 3628800 + r * last)));
#endif
    sum = 1.0 / 6 + r * (1.0 / 24 + r * (1.0 / 120 + r * (1.0 / 720 + r * sum)));
    sum = 1 + r * (1 + r * (0.5 + r * sum));
    // Two factors reach both the subnormal numbers and infinity.
    simrun_bits exponent = SIMRUN_BITS_OF(rounded) - SIMRUN_BITS_OF(rounder),
                half_way = exponent >> 1;
    return sum * simrun_power_of_2(half_way) * simrun_power_of_2(exponent - half_way);
}

SIMRUN_INLINE real simrun_log1p(real x) {
    return simrun_log1p_by_log(x);
}

#endif

// NVIDIA's sqrt is this instruction, and four more for subnormal numbers, which are 0 to us.
SIMRUN_INLINE real simrun_sqrt(real x) {
#if defined(__NV_CL_C_VERSION) && !SIMRUN_DOUBLE
    __asm__("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return sqrt(x);
#endif
}

// Whether the library uses native_ functions. Only NVIDIA bounds their errors; on another GPU the
// host measures them first.
#if SIMRUN_GPU && !SIMRUN_DOUBLE && (defined(__NV_CL_C_VERSION) || defined(SIMRUN_NATIVES_SERVE))
#define SIMRUN_NATIVE 1
#else
#define SIMRUN_NATIVE 0
#endif

#if SIMRUN_NATIVE
// For a float that is not subnormal. NVIDIA's native_log2 is this instruction, and three more.
SIMRUN_INLINE float simrun_rough_log2(float x) {
#ifdef __NV_CL_C_VERSION
    __asm__("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return native_log2(x);
#endif
}
#endif

// For quantities whose errors do not add up, as when they differ from term to term of a sum.
// NVIDIA's native exponential errs by 2 + 1.2 |x| ulp and its reciprocal by 1.
#if SIMRUN_NATIVE
#define SIMRUN_QUICK_EXP(x) native_exp(x)
#define SIMRUN_QUICK_RECIPROCAL(x) native_recip(x)
#else
#define SIMRUN_QUICK_EXP(x) simrun_exp(x)
#define SIMRUN_QUICK_RECIPROCAL(x) (1 / (x))
#endif

// log(1 + x) for x between 0 and 1, at half the cost of the general function.
SIMRUN_INLINE real simrun_log1p_of_fraction(real x) {
#if !SIMRUN_DOUBLE
    // The minimax polynomial x + x^2 q(x) of degree 9, within 1.2 REAL_EPSILON when rounded.
    real q = -0.137538016 + x * (0.0792045221 + x * (-0.0300657861 + x * 0.00536482269));
    q = -0.499996483 + x * (0.33321324 + x * (-0.248571634 + x * (0.191536546 + x * q)));
    return x + x * (x * q);
#else
    bool halved = x > 0.4142;
    real f = halved ? 0.5 * x - 0.5 : x;
    real s = f * SIMRUN_QUICK_RECIPROCAL(2 + f);
    return f - s * (f - simrun_atanh_tail(s * s)) + (halved ? SIMRUN_LOG_2 : 0);
#endif
}

// log(1 + x^2), even where the square would overflow.
SIMRUN_INLINE real simrun_log1p_square(real x) {
    bool large = simrun_abs(x) > 1 / REAL_EPSILON;
    return (large ? 2 : 1) * simrun_log1p_by_log(large ? simrun_abs(x) : x * x);
}

// The cosine and sine of an angle within pi of 0, to a few roundings of 1. Taylor's series give
// those of half the angle.
SIMRUN_INLINE real2 simrun_on_circle(real angle) {
    real halved = angle / 2, square = halved * halved, cosine = 1, sine = 1;
#pragma unroll
    for (int k = SIMRUN_DOUBLE ? 20 : 12; k > 0; k -= 2) {
        cosine = 1 - cosine * (square * ((real)1 / ((k - 1) * k)));
        sine = 1 - sine * (square * ((real)1 / (k * (k + 1))));
    }
    sine *= halved;
    return (real2)((cosine - sine) * (cosine + sine), 2 * sine * cosine);
}

// A product and a quotient in which a zero factor or numerator wins, as in 0 log 0.
SIMRUN_INLINE real simrun_times(real factor, real x) {
    return factor == 0 ? 0 : factor * x;
}

SIMRUN_INLINE real simrun_over(real numerator, real x) {
    return numerator == 0 ? 0 : numerator / x;
}

// A compensated sum (Dekker, 1971). The losses stay apart until the end, so that no addition has to
// wait for them. They are not finite once the total is not.
SIMRUN_INLINE real simrun_add_noting_loss(real total, real term, real *lost) {
    real sum = total + term;
    *lost += term - (sum - total);
    return sum;
}

SIMRUN_INLINE real simrun_restore_loss(real total, real lost) {
    return lost - lost == 0 ? total + lost : total;
}

// Each is false for NaN.
SIMRUN_INLINE bool simrun_is_positive(real x) {
    return x > 0 && x < INFINITY;
}

SIMRUN_INLINE bool simrun_is_probability(real p) {
    return p >= 0 && p <= 1;
}

#ifndef SIMRUN_HOST
// These two are for normal numbers, and spare the branches of ldexp and ilogb.
SIMRUN_INLINE real simrun_power_of_two(int exponent) {
#if SIMRUN_DOUBLE
    return as_double((ulong)(exponent + 1023) << 52);
#else
    return as_float((uint)(exponent + 127) << 23);
#endif
}

SIMRUN_INLINE int simrun_exponent_of(real positive) {
#if SIMRUN_DOUBLE
    return (int)(as_ulong(positive) >> 52) - 1023;
#else
    return (int)(as_uint(positive) >> 23) - 127;
#endif
}
#endif

#endif
