// Random streams: Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), keyed by the seed.
//
//   counter word 0   position within the step, in blocks of four words
//   counter word 1   step: the transition, draw or generation
//   counter word 2   world, bits 0 to 31
//   counter word 3   world, bits 32 to 43 | lane << 12 | purpose << 24
#ifndef SIMRUN_RNG_H
#define SIMRUN_RNG_H

#include <simrun/math/elementary.h>
#include <simrun/random/sobol.h>

// From a 64-bit product, NVIDIA's compiler makes an extra addition for each multiplication.
#if SIMRUN_GPU
#define R123_USE_64BIT 0
#define R123_USE_MULHILO32_MULHI_INTRIN 1
#define R123_MULHILO32_MULHI_INTRIN mul_hi
#endif

#ifdef SIMRUN_HOST
typedef struct {
    uint v[4];
} philox4x32_ctr_t;
typedef struct {
    uint v[2];
} philox4x32_key_t;
philox4x32_ctr_t philox4x32(philox4x32_ctr_t counter, philox4x32_key_t key);
#endif

// clang-format off
#include <Random123/features/openclfeatures.h>
#include <Random123/features/compilerfeatures.h>
#include <Random123/array.h>
#include <Random123/philox.h>
// clang-format on

// To compare the precisions, `simrun check` makes double use the same random words as single.
#define SIMRUN_WIDE_DRAWS (SIMRUN_DOUBLE && !SIMRUN_DRAWS_AS_SINGLE)

// Results depend on these numbers: add to the end. Those from 127 up are in protocol.h files.
enum {
    SIMRUN_PURPOSE_START,
    SIMRUN_PURPOSE_TRANSITION,
    SIMRUN_PURPOSE_PREDICT,
    SIMRUN_PURPOSE_RESAMPLE,
    SIMRUN_PURPOSE_TRIAL,
    SIMRUN_PURPOSE_SCRAMBLE,
    SIMRUN_PURPOSE_PILOT,
};

typedef struct {
    philox4x32_ctr_t counter;
    philox4x32_key_t key;
    uint4 words; // the next one is .x
    int words_left;
    real dither; // uniform on 0 to 2^-32: the digits that follow those of a word
    bool has_normal;
    real normal; // the unused half of a Box-Muller pair
#if SIMRUN_ANTITHETIC
    bool is_mirrored; // its uniform, normal and whole draws are reflected about their centres
#endif
#if SIMRUN_SOBOL_DIMENSIONS
    simrun_point point; // feeds the draws while its coordinates last
#endif
    // See simrun/random/validity.h.
    bool is_invalid;
    char stand_in;
    real arguments[3];
} Rng;

#if SIMRUN_ANTITHETIC
#define SIMRUN_MIRROR(rng, draw, reflection) ((rng)->is_mirrored ? (reflection) : (draw))
#else
#define SIMRUN_MIRROR(rng, draw, reflection) (draw)
#endif

SIMRUN_INLINE Rng simrun_stream(ulong seed, uint purpose, ulong world, uint lane, uint step) {
    Rng rng = {{{0, step, (uint)world, (uint)(world >> 32) | lane << 12 | purpose << 24}},
               {{(uint)seed, (uint)(seed >> 32)}}};
    return rng;
}

// Goes on in a fresh stream, for one whose lane and world's high bits are otherwise unused.
SIMRUN_INLINE void simrun_branch_off(Rng *rng) {
    uint branch = (rng->counter.v[3] + 1) & 0xffffff;
    if (branch == 0)
        return;
    rng->counter.v[3]++;
    rng->counter.v[0] &= 0xffc00000; // which tells apart the work-items that share a stream
    rng->words_left = rng->has_normal = 0;
}

// A word alone resolves chances of 2e-10. The dither takes that to 2e-16 without further words:
// it is 20 low bits of the exclusive or of the block, which is independent of any three words.
SIMRUN_INLINE real simrun_dither_of(uint4 words) {
    uint digits = (words.x ^ words.y ^ words.z ^ words.w) & 0xfffff;
    return as_float(as_uint(0x1p-29f) | digits) - 0x1.fffffep-30f;
}

SIMRUN_INLINE void simrun_refill(Rng *rng) {
    philox4x32_ctr_t block = philox4x32(rng->counter, rng->key);
    rng->counter.v[0]++;
    rng->words = (uint4)(block.v[0], block.v[1], block.v[2], block.v[3]);
    rng->words_left = 4;
    rng->dither = simrun_dither_of(rng->words);
}

// 32 random bits.
SIMRUN_INLINE uint rng_bits(Rng *rng) {
    if (rng->words_left == 0)
        simrun_refill(rng);
    uint word = rng->words.x;
    rng->words = rng->words.yzwx; // rotating, unlike indexing, keeps the words in registers
    rng->words_left--;
    return word;
}

// Passing over a block's odd word leaves one test, and one copy of Philox, for both.
SIMRUN_INLINE uint2 simrun_two_words(Rng *rng) {
    if (rng->words_left < 2)
        simrun_refill(rng);
    uint2 words = rng->words.xy;
    rng->words = rng->words.zwzw;
    rng->words_left -= 2;
    return words;
}

#if SIMRUN_SOBOL_DIMENSIONS

// The first 32 digits of a draw.
SIMRUN_INLINE uint simrun_leading_word(Rng *rng, real *dither) {
    simrun_point *point = &rng->point;
    if (point->dimension >= SIMRUN_SOBOL_DIMENSIONS) {
        uint word = rng_bits(rng);
        *dither = rng->dither;
        return word;
    }
    if (point->dimension % 4 == 0) {
        point->words = simrun_next_quad(point);
        point->dither = simrun_dither_of(point->words);
    }
    uint word = point->words.x;
    point->words = point->words.yzwx;
    point->dimension++;
    *dither = point->dither;
    return word;
}

// For a draw that takes an uncertain number of words, which would put later draws out of step with
// their coordinates. It gets Philox's.
#define SIMRUN_OFF_SEQUENCE(rng, draw)                    \
    ({                                                    \
        uint simrun_dimension = (rng)->point.dimension;   \
        (rng)->point.dimension = SIMRUN_SOBOL_DIMENSIONS; \
        __typeof__(draw) simrun_draw = (draw);            \
        (rng)->point.dimension = simrun_dimension;        \
        simrun_draw;                                      \
    })

#else

SIMRUN_INLINE uint simrun_leading_word(Rng *rng, real *dither) {
    uint word = rng_bits(rng);
    *dither = rng->dither;
    return word;
}

#define SIMRUN_OFF_SEQUENCE(rng, draw) (draw)

#endif

// A uniform draw u and 1 - u, from the midpoints of 2^52 equal cells. Each is rounded by itself,
// so both tails keep their digits. Neither is 0, but the larger may round to 1.
SIMRUN_INLINE real2 simrun_rng_cell(Rng *rng) {
#if SIMRUN_WIDE_DRAWS && !SIMRUN_SOBOL_DIMENSIONS
    ulong high = rng_bits(rng);
    real u = ((high << 20 | rng_bits(rng) >> 12) + 0.5) * 0x1p-52;
    return (real2)(u, 1 - u);
#else
    real dither;
    uint word = simrun_leading_word(rng, &dither);
    return (real2)((real)word * 0x1p-32f + dither, (real)~word * 0x1p-32f + (0x1p-32f - dither));
#endif
}

SIMRUN_INLINE real2 simrun_rng_tails(Rng *rng) {
    real2 tails = simrun_rng_cell(rng);
    return SIMRUN_MIRROR(rng, tails, tails.yx);
}

// Uniform between 0 and 1, both excluded.
SIMRUN_INLINE real rng_uniform(Rng *rng) {
    real u = simrun_rng_tails(rng).x, greatest = 1 - REAL_EPSILON / 2;
#if SIMRUN_GPU
    return fmin(u, greatest);
#else
    return u < greatest ? u : greatest;
#endif
}

// Uniform on 0 to n - 1, without bias (Lemire, 2019). When n < 1, a stand-in is 0 or 1.
SIMRUN_INLINE int rng_int(Rng *rng, int n) {
    uint range = max(n, 1);
    real unused;
    ulong product = (ulong)simrun_leading_word(rng, &unused) * range;
    if ((uint)product < range)
        for (uint biased = -range % range; (uint)product < biased;)
            product = (ulong)rng_bits(rng) * range;
    uint draw = product >> 32;
    rng->is_invalid = n < 1;
    rng->arguments[0] = n;
    return n < 1 ? rng->stand_in != 0 : SIMRUN_MIRROR(rng, draw, range - 1 - draw);
}

#if SIMRUN_SOBOL_DIMENSIONS

SIMRUN_INLINE real rng_normal(Rng *rng) {
    return simrun_normal_of_tails(simrun_rng_tails(rng));
}

#else

// Standard normal, by Box and Muller. It reaches 8.5 standard deviations.
SIMRUN_INLINE real rng_normal(Rng *rng) {
    rng->has_normal = !rng->has_normal;
    if (!rng->has_normal)
        return rng->normal;
#if SIMRUN_WIDE_DRAWS
    real u = simrun_rng_cell(rng).x, angle = 2 * SIMRUN_PI * (simrun_rng_cell(rng).x - 0.5);
#else
    uint2 words = simrun_two_words(rng);
    real u = (real)words.x * 0x1.fffffep-33f + rng->dither; // which never rounds to 1
    real angle = as_int(words.y) * (real)(SIMRUN_PI * 0x1p-31);
#endif
#if SIMRUN_NATIVE
    // The hardware's functions err by about 2^-21 on these ranges, so log u may come out above 0.
    real radius = simrun_sqrt(fabs(simrun_rough_log2(u)) * (real)(2 * SIMRUN_LOG_2));
    radius = SIMRUN_MIRROR(rng, radius, -radius);
    rng->normal = radius * native_sin(angle);
    return radius * native_cos(angle);
#else
    real radius = sqrt(-2 * simrun_log(u));
    real2 point = simrun_on_circle(angle) * SIMRUN_MIRROR(rng, radius, -radius);
    rng->normal = point.y;
    return point.x;
#endif
}

#endif

#endif
