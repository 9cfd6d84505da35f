// The coordinates of one scrambled Sobol point, in turn. src/engine/trial/sobol.c makes the tables.
#ifndef SIMRUN_RANDOM_SOBOL_H
#define SIMRUN_RANDOM_SOBOL_H

#include <simrun/math/elementary.h>

// The trial engine defines this and SIMRUN_SCRAMBLINGS.
#if SIMRUN_SOBOL_DIMENSIONS

// Coordinates are made four at a time. Until they are scrambled, their first digit is bit 0.
#define SIMRUN_SOBOL_QUADS (SIMRUN_SOBOL_DIMENSIONS / 4)

typedef struct {
    global const uint4 *directions; // [byte of the point's number][its value][quad]
    global const uint4 *keys;       // of this scrambling: two, in each [quad][scrambling]
    ulong number;
    uint dimension; // of the next coordinate, which is words.x unless it begins a quad
    uint4 words;
    real dither;
} simrun_point;

SIMRUN_INLINE simrun_point simrun_sobol_point(global const uint4 *table, ulong index) {
    return (simrun_point){table,
                          table + 4 * 256 * SIMRUN_SOBOL_QUADS + 2 * (index % SIMRUN_SCRAMBLINGS),
                          index / SIMRUN_SCRAMBLINGS};
}

SIMRUN_INLINE uint4 simrun_reverse_bits(uint4 x) {
#ifdef __NV_CL_C_VERSION
    uint a = x.x, b = x.y, c = x.z, d = x.w;
    __asm__("brev.b32 %0, %0; brev.b32 %1, %1; brev.b32 %2, %2; brev.b32 %3, %3;"
            : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
    return (uint4)(a, b, c, d);
#else
    x = (x >> 1 & 0x55555555U) | (x & 0x55555555U) << 1;
    x = (x >> 2 & 0x33333333U) | (x & 0x33333333U) << 2;
    x = (x >> 4 & 0x0f0f0f0fU) | (x & 0x0f0f0f0fU) << 4;
    x = (x >> 8 & 0x00ff00ffU) | (x & 0x00ff00ffU) << 8;
    return x >> 16 | x << 16;
#endif
}

// Owen's nested scrambling, by a hash after Laine and Karras (2011). Every step is one-to-one, and
// changes a digit only by those before it, so a net stays a net. The first makes each point
// uniform.
SIMRUN_INLINE uint4 simrun_scramble(uint4 x, uint4 shift, uint4 key) {
    x = (x + shift) * (key | 1U);
    x ^= x * 0x9e3779baU;
    x += key >> 11;
    return x ^ x * 0x6a09e666U;
}

// The direction numbers serve 2^32 points. Those that follow repeat them with another shift.
SIMRUN_INLINE uint4 simrun_next_quad(const simrun_point *point) {
    uint quad = point->dimension / 4, number = (uint)point->number;
    uint4 x = 0;
#pragma unroll
    for (uint byte = 0; byte < 4; byte++)
        x ^=
            point
                ->directions[(256 * byte + (number >> 8 * byte & 255)) * SIMRUN_SOBOL_QUADS + quad];
    global const uint4 *keys = point->keys + 2 * SIMRUN_SCRAMBLINGS * quad;
    uint4 shift = keys[0] + (uint)(point->number >> 32) * 0x9e3779b9U;
    return simrun_reverse_bits(simrun_scramble(x, shift, keys[1]));
}

// The standard normal draw that has these tails below and above it, for tails down to 2^-53. Over
// their difference, it is a smooth function of w (Giles, 2011). The polynomials are least-squares
// fits to that, within 5e-8 of its size.
SIMRUN_INLINE real simrun_normal_of_tails(real2 tails) {
    real w = -simrun_log(4 * tails.x * tails.y), z;
    if (w < 5) {
        real t = w - 2.5;
        z = -1.2645069e-08;
        z = z * t + 3.29013972e-08;
        z = z * t + 6.62229525e-07;
        z = z * t - 4.89755303e-06;
        z = z * t - 7.03298247e-06;
        z = z * t + 0.000308787712;
        z = z * t - 0.00177162106;
        z = z * t - 0.00590771949;
        z = z * t + 0.34880203;
        z = z * t + 2.12331343;
    } else {
        real t = simrun_sqrt(w) - 4;
        z = -5.69346014e-07;
        z = z * t + 2.28968156e-06;
        z = z * t + 2.20946981e-06;
        z = z * t - 2.23388888e-05;
        z = z * t + 3.56575802e-05;
        z = z * t - 2.86738432e-05;
        z = z * t + 6.33025338e-05;
        z = z * t - 0.000182895412;
        z = z * t + 0.000464958168;
        z = z * t - 0.00122197322;
        z = z * t + 0.0017788785;
        z = z * t + 1.42763817;
        z = z * t + 5.43027449;
    }
    z *= tails.x - tails.y;
#if SIMRUN_DOUBLE // a step of Halley's method, in the smaller tail
    real far = fabs(z), excess = 0.5 * erfc(far * SIMRUN_SQRT_HALF) - fmin(tails.x, tails.y);
    real move = excess * simrun_exp(0.5 * far * far + SIMRUN_LOG_SQRT_2PI);
    z = copysign(far + move / (1 - 0.5 * far * move), z);
#endif
    return z;
}

#endif

#endif
