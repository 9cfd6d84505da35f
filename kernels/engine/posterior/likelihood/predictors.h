// A regression's likelihood on tensor cores. For 16 observations at a time, the predictors of a
// slice's chains are one product of matrices, and the coefficients' adjoints another. The rest of
// log_likelihood, simrun_term_at, runs between the two.
#ifndef SIMRUN_PREDICTORS_H
#define SIMRUN_PREDICTORS_H

#include <engine/posterior/likelihood/design.h>

// A tensor core rounds its sums towards zero, so they join the adjoints after this many tiles.
#define SIMRUN_STRETCH 64

#if SIMRUN_BLOCKS <= 4 // more would not fit the registers
#define SIMRUN_EACH_BLOCK(b) SIMRUN_EACH_OF(b, SIMRUN_BLOCKS)
#else
#define SIMRUN_EACH_BLOCK(b) _Pragma("unroll 1") for (int b = 0; b < SIMRUN_BLOCKS; b++)
#endif

// A slice's coefficients, scaled, spread and split.
typedef struct {
    uint4 blocks[SIMRUN_BLOCKS][4];
    float4 units; // of the scaled predictors, for the four chains of a spread block
} simrun_coefficients;

SIMRUN_INLINE float simrun_weighed_coefficient(const simrun_worker *w, int k) {
    global const simrun_design *design = w->tiles;
    return k < SIMRUN_COLUMNS ? *simrun_coefficient(w->params, k) * design->columns[k].magnitude
                              : 0;
}

SIMRUN_INLINE void simrun_spread_coefficients(const simrun_worker *w, simrun_coefficients *spread) {
    float size = 0;
    SIMRUN_EACH_BLOCK(b) SIMRUN_EACH_OF(e, SIMRUN_TILE_SIDE) {
        size = fmax(size, fabs(simrun_weighed_coefficient(w, b * SIMRUN_TILE_SIDE + e)));
    }
    const float magnitude = simrun_magnitude(size), scale = simrun_scale_for(magnitude);
    spread->units = simrun_transpose_quad(w, magnitude * (1 / (SIMRUN_SCALED * SIMRUN_SCALED)));
    SIMRUN_EACH_BLOCK(b) {
        float4 block[4];
        SIMRUN_EACH_OF(e, SIMRUN_TILE_SIDE) {
            block[e / 4][e % 4] = simrun_weighed_coefficient(w, b * SIMRUN_TILE_SIDE + e) * scale;
        }
        simrun_transpose(w, block);
        SIMRUN_EACH_OF(j, 4) spread->blocks[b][j] = simrun_in_two(SIMRUN_HALVES, block[j]);
    }
}

SIMRUN_INLINE void simrun_add_to_adjoints(const simrun_worker *w, float4 (*sums)[4]) {
    SIMRUN_EACH_BLOCK(b) {
        simrun_transpose(w, sums[b]);
        SIMRUN_EACH_OF(e, SIMRUN_TILE_SIDE) {
            if (b * SIMRUN_TILE_SIDE + e < SIMRUN_COLUMNS)
                *simrun_coefficient(w->adjoints, b * SIMRUN_TILE_SIDE + e) += sums[b][e / 4][e % 4];
        }
    }
}

// Turns a spread block of predictors into their adjoints, and returns the sum of the own chain's
// terms. Unless the tile `is_whole`, it may reach past the last observation.
SIMRUN_INLINE float simrun_finish_terms(const simrun_worker *w, int tile, bool is_whole,
                                        bool with_value, float4 *block) {
    float4 sums = 0;
#if SIMRUN_ONLY_PREDICTOR
    // A term that reads no other parameter can be taken wherever its predictor lies.
    SIMRUN_EACH_OF(j, 4) SIMRUN_EACH_OF(e, 4) {
        const int i = tile * SIMRUN_TILE_SIDE + (int)get_local_id(0) % 4 * 4 + e;
        const bool exists = is_whole || i < SIMRUN_OBSERVATIONS;
        float predictor = block[j][e], slope = -0.0f;
        float term = simrun_term_at(w->params, w->data, exists ? i : 0, w->adjoints, &predictor,
                                    &slope, w->fault);
        sums[j] += exists ? term : 0;
        block[j][e] = exists ? slope : 0;
    }
    if (with_value)
        sums = simrun_transpose_quad(w, sums);
#else
    simrun_transpose(w, block);
    SIMRUN_EACH_OF(j, 4) SIMRUN_EACH_OF(e, 4) {
        const int i = tile * SIMRUN_TILE_SIDE + 4 * j + e;
        float predictor = block[j][e], slope = -0.0f;
        if (is_whole || i < SIMRUN_OBSERVATIONS)
            sums[j] +=
                simrun_term_at(w->params, w->data, i, w->adjoints, &predictor, &slope, w->fault);
        block[j][e] = slope;
    }
    simrun_transpose(w, block);
#endif
    return (sums.x + sums.y) + (sums.z + sums.w);
}

SIMRUN_INLINE float simrun_observe_tile(const simrun_worker *w, int tile, bool is_whole,
                                        bool with_value, const simrun_coefficients *coefficients,
                                        float4 (*adjoints)[4]) {
    const int item = get_local_id(0) % SIMRUN_GROUP_CHAINS;
    global const simrun_design *all = w->tiles;
    global const simrun_design_block *design =
        all->blocks[is_whole ? tile : min(tile, SIMRUN_TILES - 1)];

    float4 block[4] = {0};
    SIMRUN_EACH_BLOCK(b) {
        uint4 right[2] = {design[b].forward[0][item], design[b].forward[1][item]};
        simrun_multiply_blocks(w, SIMRUN_HALVES, coefficients->blocks[b], right, block);
    }
    SIMRUN_EACH_OF(j, 4) block[j] *= coefficients->units[j];
    float sum = simrun_finish_terms(w, tile, is_whole, with_value, block);
    uint4 left[4];
    SIMRUN_EACH_OF(j, 4) left[j] = simrun_in_two(SIMRUN_BFLOATS, block[j]);
    SIMRUN_EACH_BLOCK(b) {
        uint4 right[2] = {design[b].backward[0][item], design[b].backward[1][item]};
        simrun_multiply_blocks(w, SIMRUN_BFLOATS, left, right, adjoints[b]);
    }
    return sum;
}

// This slice's total, if `with_value`. Whole tiles are taken a few at once where the registers
// allow, so that one's loads and products overlap another's terms.
SIMRUN_INLINE simrun_wide simrun_observe_tiles(const simrun_worker *w, bool with_value) {
    const int shares = w->shares;
    // The imitation has barriers, so all its slices must take as many tiles.
    const int end = SIMRUN_TILES + (SIMRUN_HAS_TENSOR_CORES ? 0 : w->share);
    simrun_coefficients coefficients;
    simrun_spread_coefficients(w, &coefficients);
    simrun_wide total = simrun_widen(0);
#pragma unroll 1
    for (int tile = w->share; tile < end;) {
        const int stretch_end = tile + SIMRUN_STRETCH * shares;
        float4 adjoints[SIMRUN_BLOCKS][4];
        SIMRUN_EACH_BLOCK(b) SIMRUN_EACH_OF(j, 4) adjoints[b][j] = 0;
#if SIMRUN_HAS_TENSOR_CORES
        const int at_once = SIMRUN_BLOCKS > 2 ? 1 : with_value ? 2 : 4;
        const int whole_end = min(stretch_end, SIMRUN_OBSERVATIONS / SIMRUN_TILE_SIDE);
#pragma unroll 1
        for (; tile + (at_once - 1) * shares < whole_end; tile += at_once * shares) {
            float sum = 0;
            SIMRUN_EACH_OF(k, 4) {
                if (k < at_once)
                    sum += simrun_observe_tile(w, tile + k * shares, true, with_value,
                                               &coefficients, adjoints);
            }
            total = simrun_wide_add(total, sum);
        }
#endif
#pragma unroll 1
        for (; tile < min(stretch_end, end); tile += shares)
            total = simrun_wide_add(
                total, simrun_observe_tile(w, tile, false, with_value, &coefficients, adjoints));
        simrun_add_to_adjoints(w, adjoints);
    }
    simrun_meet(); // the shelves lie over the rows that the slices exchange
    return total;
}

#endif
