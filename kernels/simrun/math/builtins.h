// OpenCL's maths functions, made to take any mix of whole and real numbers in both precisions.
// Where this file has a simrun_call_f, the model's calls of f go to it.
#ifndef SIMRUN_BUILTINS_H
#define SIMRUN_BUILTINS_H

#include <simrun/math/elementary.h>

// src/lang/builtins.c lists the same names.
#ifndef SIMRUN_HOST

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define SIMRUN_IF_DOUBLE(code) code
#else
#define SIMRUN_IF_DOUBLE(code)
#endif

// For a double that is not `real`.
#if SIMRUN_DOUBLE
#define SIMRUN_IF_WIDER(code)
#else
#define SIMRUN_IF_WIDER(code) SIMRUN_IF_DOUBLE(code)
#endif

// A device without double has only the _F constants.
#ifndef M_PI
#define M_E M_E_F
#define M_LOG2E M_LOG2E_F
#define M_LOG10E M_LOG10E_F
#define M_LN2 M_LN2_F
#define M_LN10 M_LN10_F
#define M_PI M_PI_F
#define M_PI_2 M_PI_2_F
#define M_PI_4 M_PI_4_F
#define M_1_PI M_1_PI_F
#define M_2_PI M_2_PI_F
#define M_2_SQRTPI M_2_SQRTPI_F
#define M_SQRT2 M_SQRT2_F
#define M_SQRT1_2 M_SQRT1_2_F
#endif

// clang-format off

// Each of these applies `make` to a name, an expression and every type of a family.
#define SIMRUN_VECTORS(make, name, value, T) \
    make(name, value, T##2) make(name, value, T##3) make(name, value, T##4) \
    make(name, value, T##8) make(name, value, T##16)
#define SIMRUN_REAL_VECTORS(make, name, value) \
    SIMRUN_VECTORS(make, name, value, float) \
    SIMRUN_IF_DOUBLE(SIMRUN_VECTORS(make, name, value, double))
#define SIMRUN_REALS(make, name, value) \
    make(name, value, float) SIMRUN_IF_DOUBLE(make(name, value, double)) \
    SIMRUN_REAL_VECTORS(make, name, value)

// An overload whose arguments x, y and z are all of type T.
#define SIMRUN_OF_ONE(name, value, T) SIMRUN_OVERLOAD T name(T x) { return value; }
#define SIMRUN_OF_TWO(name, value, T) SIMRUN_OVERLOAD T name(T x, T y) { return value; }
#define SIMRUN_OF_THREE(name, value, T) SIMRUN_OVERLOAD T name(T x, T y, T z) { return value; }

// Overloads that take mixed types to the one for their common type T.
#define SIMRUN_MIXED_TWO(name, T, Other) \
    SIMRUN_OVERLOAD T name(T x, Other y) { return name(x, (T)y); } \
    SIMRUN_OVERLOAD T name(Other x, T y) { return name((T)x, y); }
#define SIMRUN_MIXED_THREE(name, X, Y, Z) \
    SIMRUN_OVERLOAD double name(X x, Y y, Z z) { return name((double)x, (double)y, (double)z); }

// A number as a real; doubles and vectors stay as they are.
SIMRUN_OVERLOAD real simrun_as_real(int x) { return x; }
SIMRUN_OVERLOAD real simrun_as_real(uint x) { return x; }
SIMRUN_OVERLOAD real simrun_as_real(long x) { return x; }
SIMRUN_OVERLOAD real simrun_as_real(ulong x) { return x; }
SIMRUN_OVERLOAD real simrun_as_real(float x) { return x; }
SIMRUN_IF_DOUBLE(SIMRUN_OF_ONE(simrun_as_real, x, double))
SIMRUN_REAL_VECTORS(SIMRUN_OF_ONE, simrun_as_real, x)

#define simrun_call_acos(x) acos(simrun_as_real(x))
#define simrun_call_acosh(x) acosh(simrun_as_real(x))
#define simrun_call_acospi(x) acospi(simrun_as_real(x))
#define simrun_call_asin(x) asin(simrun_as_real(x))
#define simrun_call_asinh(x) asinh(simrun_as_real(x))
#define simrun_call_asinpi(x) asinpi(simrun_as_real(x))
#define simrun_call_atan(x) atan(simrun_as_real(x))
#define simrun_call_atanh(x) atanh(simrun_as_real(x))
#define simrun_call_atanpi(x) atanpi(simrun_as_real(x))
#define simrun_call_cbrt(x) cbrt(simrun_as_real(x))
#define simrun_call_ceil(x) ceil(simrun_as_real(x))
#define simrun_call_cos(x) cos(simrun_as_real(x))
#define simrun_call_cosh(x) cosh(simrun_as_real(x))
#define simrun_call_cospi(x) cospi(simrun_as_real(x))
#define simrun_call_degrees(x) degrees(simrun_as_real(x))
#define simrun_call_erf(x) erf(simrun_as_real(x))
#define simrun_call_erfc(x) erfc(simrun_as_real(x))
#define simrun_call_exp10(x) exp10(simrun_as_real(x))
#define simrun_call_exp2(x) exp2(simrun_as_real(x))
#define simrun_call_expm1(x) expm1(simrun_as_real(x))
#define simrun_call_fabs(x) fabs(simrun_as_real(x))
#define simrun_call_floor(x) floor(simrun_as_real(x))
#define simrun_call_isfinite(x) isfinite(simrun_as_real(x))
#define simrun_call_isinf(x) isinf(simrun_as_real(x))
#define simrun_call_isnan(x) isnan(simrun_as_real(x))
#define simrun_call_lgamma(x) lgamma(simrun_as_real(x))
#define simrun_call_log10(x) log10(simrun_as_real(x))
#define simrun_call_log2(x) log2(simrun_as_real(x))
#define simrun_call_radians(x) radians(simrun_as_real(x))
#define simrun_call_rint(x) rint(simrun_as_real(x))
#define simrun_call_round(x) round(simrun_as_real(x))
#define simrun_call_rsqrt(x) rsqrt(simrun_as_real(x))
#define simrun_call_sign(x) sign(simrun_as_real(x))
#define simrun_call_sin(x) sin(simrun_as_real(x))
#define simrun_call_sinh(x) sinh(simrun_as_real(x))
#define simrun_call_sinpi(x) sinpi(simrun_as_real(x))
#define simrun_call_tan(x) tan(simrun_as_real(x))
#define simrun_call_tanh(x) tanh(simrun_as_real(x))
#define simrun_call_tanpi(x) tanpi(simrun_as_real(x))
#define simrun_call_tgamma(x) tgamma(simrun_as_real(x))
#define simrun_call_trunc(x) trunc(simrun_as_real(x))
#define simrun_call_ldexp(x, n) ldexp(simrun_as_real(x), n)
#define simrun_call_pown(x, n) pown(simrun_as_real(x), n)
#define simrun_call_rootn(x, n) rootn(simrun_as_real(x), n)

// The library's own versions let a CPU vectorise the loop around them.
#define SIMRUN_ELEMENTARY(name, of_real, value) \
    SIMRUN_OF_ONE(name, of_real, real) SIMRUN_REAL_VECTORS(SIMRUN_OF_ONE, name, value) \
    SIMRUN_IF_WIDER(SIMRUN_OF_ONE(name, value, double))

SIMRUN_ELEMENTARY(simrun_builtin_exp, simrun_exp(x), exp(x))
SIMRUN_ELEMENTARY(simrun_builtin_log, simrun_log(x), log(x))
SIMRUN_ELEMENTARY(simrun_builtin_log1p, simrun_log1p(x), log1p(x))
SIMRUN_ELEMENTARY(simrun_builtin_sqrt, simrun_sqrt(x), sqrt(x))

#define simrun_call_exp(x) simrun_builtin_exp(simrun_as_real(x))
#define simrun_call_log(x) simrun_builtin_log(simrun_as_real(x))
#define simrun_call_log1p(x) simrun_builtin_log1p(simrun_as_real(x))
#define simrun_call_sqrt(x) simrun_builtin_sqrt(simrun_as_real(x))

#define SIMRUN_BINARY(name, value) \
    SIMRUN_REALS(SIMRUN_OF_TWO, name, value) SIMRUN_IF_DOUBLE(SIMRUN_MIXED_TWO(name, double, float))

SIMRUN_BINARY(simrun_builtin_atan2, atan2(x, y))
SIMRUN_BINARY(simrun_builtin_copysign, copysign(x, y))
SIMRUN_BINARY(simrun_builtin_fdim, fdim(x, y))
SIMRUN_BINARY(simrun_builtin_fmax, fmax(x, y))
SIMRUN_BINARY(simrun_builtin_fmin, fmin(x, y))
SIMRUN_BINARY(simrun_builtin_fmod, fmod(x, y))
SIMRUN_BINARY(simrun_builtin_hypot, hypot(x, y))
SIMRUN_BINARY(simrun_builtin_nextafter, nextafter(x, y))
SIMRUN_BINARY(simrun_builtin_powr, powr(x, y))
SIMRUN_BINARY(simrun_builtin_remainder, remainder(x, y))
SIMRUN_BINARY(simrun_builtin_step, step(x, y))
// A constant exponent decides this while compiling, and a square is far cheaper than a power.
SIMRUN_BINARY(simrun_builtin_pow, y == 2 ? x * x : pow(x, y))

#define simrun_call_atan2(x, y) simrun_builtin_atan2(simrun_as_real(x), simrun_as_real(y))
#define simrun_call_copysign(x, y) simrun_builtin_copysign(simrun_as_real(x), simrun_as_real(y))
#define simrun_call_fdim(x, y) simrun_builtin_fdim(simrun_as_real(x), simrun_as_real(y))
#define simrun_call_fmax(x, y) simrun_builtin_fmax(simrun_as_real(x), simrun_as_real(y))
#define simrun_call_fmin(x, y) simrun_builtin_fmin(simrun_as_real(x), simrun_as_real(y))
#define simrun_call_fmod(x, y) simrun_builtin_fmod(simrun_as_real(x), simrun_as_real(y))
#define simrun_call_hypot(x, y) simrun_builtin_hypot(simrun_as_real(x), simrun_as_real(y))
#define simrun_call_nextafter(x, y) simrun_builtin_nextafter(simrun_as_real(x), simrun_as_real(y))
#define simrun_call_pow(x, y) simrun_builtin_pow(simrun_as_real(x), simrun_as_real(y))
#define simrun_call_powr(x, y) simrun_builtin_powr(simrun_as_real(x), simrun_as_real(y))
#define simrun_call_remainder(x, y) simrun_builtin_remainder(simrun_as_real(x), simrun_as_real(y))
#define simrun_call_step(x, y) simrun_builtin_step(simrun_as_real(x), simrun_as_real(y))

#define SIMRUN_TERNARY(name, value) \
    SIMRUN_REALS(SIMRUN_OF_THREE, name, value) \
    SIMRUN_IF_DOUBLE( \
        SIMRUN_MIXED_THREE(name, double, float, float) SIMRUN_MIXED_THREE(name, float, double, double) \
        SIMRUN_MIXED_THREE(name, float, double, float) SIMRUN_MIXED_THREE(name, double, float, double) \
        SIMRUN_MIXED_THREE(name, float, float, double) SIMRUN_MIXED_THREE(name, double, double, float))
#define SIMRUN_ON_REALS(name, x, y, z) name(simrun_as_real(x), simrun_as_real(y), simrun_as_real(z))

SIMRUN_TERNARY(simrun_builtin_fma, fma(x, y, z))
SIMRUN_TERNARY(simrun_builtin_mad, mad(x, y, z))
SIMRUN_TERNARY(simrun_builtin_mix, mix(x, y, z))
// NVIDIA's own smoothstep rounds doubles to floats.
SIMRUN_REALS(SIMRUN_OF_ONE, simrun_ease, x <= 0 ? 0 : x >= 1 ? 1 : x * x * (3 - 2 * x))
SIMRUN_TERNARY(simrun_builtin_smoothstep, simrun_ease((z - x) / (y - x)))

#define simrun_call_fma(x, y, z) SIMRUN_ON_REALS(simrun_builtin_fma, x, y, z)
#define simrun_call_mad(x, y, z) SIMRUN_ON_REALS(simrun_builtin_mad, x, y, z)
#define simrun_call_mix(x, y, z) SIMRUN_ON_REALS(simrun_builtin_mix, x, y, z)
#define simrun_call_smoothstep(x, y, z) SIMRUN_ON_REALS(simrun_builtin_smoothstep, x, y, z)

// max, min, clamp and abs keep whole numbers whole, and mix types as C's arithmetic does.
#define SIMRUN_MIXED_WITH_WHOLE(name, T) \
    SIMRUN_MIXED_TWO(name, T, int) SIMRUN_MIXED_TWO(name, T, uint) \
    SIMRUN_MIXED_TWO(name, T, long) SIMRUN_MIXED_TWO(name, T, ulong)
#define SIMRUN_EXTREME(name, of_whole, of_real) \
    SIMRUN_BINARY(name, of_real) \
    SIMRUN_OF_TWO(name, of_whole, int) SIMRUN_OF_TWO(name, of_whole, uint) \
    SIMRUN_OF_TWO(name, of_whole, long) SIMRUN_OF_TWO(name, of_whole, ulong) \
    SIMRUN_VECTORS(SIMRUN_OF_TWO, name, of_whole, int) \
    SIMRUN_VECTORS(SIMRUN_OF_TWO, name, of_whole, uint) \
    SIMRUN_MIXED_TWO(name, uint, int) SIMRUN_MIXED_TWO(name, long, int) \
    SIMRUN_MIXED_TWO(name, long, uint) SIMRUN_MIXED_TWO(name, ulong, int) \
    SIMRUN_MIXED_TWO(name, ulong, uint) SIMRUN_MIXED_TWO(name, ulong, long) \
    SIMRUN_MIXED_WITH_WHOLE(name, float) SIMRUN_IF_DOUBLE(SIMRUN_MIXED_WITH_WHOLE(name, double))

SIMRUN_EXTREME(simrun_call_max, max(x, y), fmax(x, y))
SIMRUN_EXTREME(simrun_call_min, min(x, y), fmin(x, y))
#define simrun_call_clamp(x, low, high) simrun_call_min(simrun_call_max(x, low), high)

// OpenCL's abs returns an unsigned number, so that abs(i) - 3 would never be negative.
SIMRUN_OF_ONE(simrun_call_abs, x < 0 ? -x : x, int)
SIMRUN_OF_ONE(simrun_call_abs, x < 0 ? -x : x, long)
SIMRUN_OF_ONE(simrun_call_abs, x, uint)
SIMRUN_OF_ONE(simrun_call_abs, x, ulong)
SIMRUN_VECTORS(SIMRUN_OF_ONE, simrun_call_abs, max(x, -x), int)
SIMRUN_REALS(SIMRUN_OF_ONE, simrun_call_abs, fabs(x))

// clang-format on

#endif

#endif
