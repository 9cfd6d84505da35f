// A regression's predictors on tensor cores, for the chains of a team. They share each load of the
// design matrix, which is what limits a wide regression.
//
// The rows are taken in rounds, a tile of 16 for each warp. Each warp multiplies its tile by the
// coefficients and finds its terms' slopes. Then the warps share out the columns, and multiply the
// same tiles, now in the cache, by those slopes. The predictors are kept for
// simrun_group_log_likelihood, which gives the terms themselves and all other adjoints.
//
// Every number is scaled and split into two halves, which share a word. A tensor core takes them
// for neighbouring terms of its sum. So a product of words, plus the same with the halves of one
// swapped, is the whole product, and the matrix goes from memory to the tensor cores as it is.
//
// Lane 4 g + t of a warp holds the "matrix fragments" of the PTX manual's mma.m16n8k16. The order
// within a sum is free, and is chosen so that loads join.
#ifndef SIMRUN_WIDE_PREDICTOR_H
#define SIMRUN_WIDE_PREDICTOR_H

#include <engine/posterior/likelihood/halves.h>

#define SIMRUN_TEAM_WARPS (SIMRUN_TEAM * SIMRUN_GROUP / 32)
#define SIMRUN_ROUNDS SIMRUN_ROUNDS_OF(SIMRUN_OBSERVATIONS, SIMRUN_TEAM_WARPS)
#define SIMRUN_BLOCKS SIMRUN_WIDE_BLOCKS(SIMRUN_COLUMNS)
#define SIMRUN_OWN_BLOCKS ((SIMRUN_BLOCKS + SIMRUN_TEAM_WARPS - 1) / SIMRUN_TEAM_WARPS)
#define SIMRUN_HELD_BLOCKS 16 // whose coefficients stay in registers

#define SIMRUN_WARP ((int)get_local_id(0) / 32)
#define SIMRUN_LANE ((int)get_local_id(0) % 32)

// Sixteen rows and columns, in quads of two rows by two columns, with the rows changing fastest.
// A quad is a left factor for the predictors, and two right factors for the adjoints.
typedef struct {
    uint4 quads[8 * 8];
} simrun_square;

// It follows the tables.
typedef struct {
    simrun_square squares[SIMRUN_ROUNDS * SIMRUN_TEAM_WARPS][SIMRUN_BLOCKS];
    simrun_column columns[SIMRUN_BLOCKS * SIMRUN_TILE_SIDE];
} simrun_wide_design;

SIMRUN_INLINE global simrun_wide_design *simrun_design_in(global const void *tiles) {
    return (global simrun_wide_design *)((global const uchar *)tiles + SIMRUN_TABLES_BYTES);
}

// Eight neighbouring lanes load two quads of four rows, or four of two. Neither meets a bank twice.
SIMRUN_INLINE int simrun_quad_place(int row_pair, int column_pair) {
    return column_pair / 4 * 32 + row_pair * 4 + (column_pair % 4 ^ (row_pair & 2));
}

// A scaled number's nearest half, and what that lost.
SIMRUN_INLINE uint simrun_split_word(float x) {
    float high = simrun_unpack_pair(SIMRUN_HALVES, simrun_pack_pair(SIMRUN_HALVES, x)).x;
    return simrun_pack_pair(SIMRUN_HALVES, (float2)(x, x - high));
}

SIMRUN_INLINE uint2 simrun_swap_halves(uint2 words) {
    return words << 16 | words >> 16;
}

// A row with a gap has no slope, which must not meet a NaN. So its entries count as 0, and a last
// column, whose adjoint is not used, makes its predictor NaN.
kernel void simrun_lay_out_design(global const Data *d, global void *tiles) {
    global simrun_wide_design *design = simrun_design_in(tiles);
    const int i = get_global_id(0), side = SIMRUN_TILE_SIDE;
    float gap = 0;
#pragma unroll 1
    for (int k = 0; k < SIMRUN_BLOCKS * side; k++) {
        float entry = simrun_padded_entry(d, i, k);
        gap = isfinite(entry) ? gap : NAN;
        entry = k == SIMRUN_COLUMNS ? gap : isfinite(entry) ? entry : 0;
        global uint4 *quads = design->squares[i / side][k / side].quads;
        ((global uint *)&quads[simrun_quad_place(i % side / 2, k % side / 2)])[k % 2 * 2 + i % 2] =
            simrun_split_word(entry * simrun_scale_for(design->columns[k].magnitude));
    }
}

// The team's quads of local memory: the slopes of a round, the sizes of each chain's coefficients
// and slopes, and the imitation's factors.
#define SIMRUN_SLOPE_WORDS(w) ((local uint4 *)(w)->slopes)
#define SIMRUN_COEFFICIENT_SIZES(w) ((local float *)((w)->slopes + 32 * SIMRUN_TEAM_WARPS))
#define SIMRUN_SLOPE_SIZES(w) (SIMRUN_COEFFICIENT_SIZES(w) + SIMRUN_MOST_IN_TEAM)

#if !SIMRUN_HAS_TENSOR_CORES

SIMRUN_INLINE float4 simrun_unpack_words(uint a, uint b) {
    return (float4)(simrun_unpack_pair(SIMRUN_HALVES, a), simrun_unpack_pair(SIMRUN_HALVES, b));
}

SIMRUN_INLINE float4 simrun_multiply_add(const simrun_worker *w, simrun_format format, uint4 a,
                                         uint2 b, float4 c) {
    local uint4 *left =
        SIMRUN_SLOPE_WORDS(w) + SIMRUN_SIZE_QUADS + 32 * (SIMRUN_TEAM_WARPS + SIMRUN_WARP);
    local uint4 *right = left + 32 * SIMRUN_TEAM_WARPS;
    left[SIMRUN_LANE] = a;
    right[SIMRUN_LANE] = b.xyxy;
    simrun_meet_team();
    for (int t = 0; t < 4; t++) {
        uint4 rows = left[SIMRUN_LANE / 4 * 4 + t];
        uint2 first = right[SIMRUN_LANE % 4 * 8 + t].lo,
              second = right[SIMRUN_LANE % 4 * 8 + 4 + t].lo;
        float4 upper = simrun_unpack_words(rows.x, rows.z),
               lower = simrun_unpack_words(rows.y, rows.w);
        float4 even = simrun_unpack_words(first.x, first.y),
               odd = simrun_unpack_words(second.x, second.y);
        c += (float4)(dot(upper, even), dot(upper, odd), dot(lower, even), dot(lower, odd));
    }
    simrun_meet_team();
    return c;
}

#endif

// A team of one fills the other columns with copies of its chain.
SIMRUN_INLINE shared Params *simrun_params_of(const simrun_worker *w, int chain) {
    return SIMRUN_OF_TEAMMATE(SIMRUN_PARAMS, Params, w->params, 1, chain % SIMRUN_TEAM);
}

SIMRUN_INLINE float simrun_weighed_coefficient(const simrun_worker *w, int chain, int k) {
    return k < SIMRUN_COLUMNS ? *simrun_coefficient(simrun_params_of(w, chain), k) *
                                    simrun_design_in(w->tiles)->columns[k].magnitude
                              : 0;
}

// Floats of one sign are ordered as their bits are.
SIMRUN_INLINE void simrun_measure_coefficients(const simrun_worker *w) {
    float size = 0;
    SIMRUN_EACH_SHARE(k, SIMRUN_COLUMNS)
    size = fmax(size, fabs(simrun_weighed_coefficient(w, SIMRUN_PLACE_IN_TEAM, k)));
    size = simrun_magnitude(as_float(simrun_group_max(w->group, as_int(size))));
    const int chain = SIMRUN_PLACE_IN_TEAM + SIMRUN_MEMBER * SIMRUN_TEAM;
    if (chain < SIMRUN_MOST_IN_TEAM) {
        SIMRUN_COEFFICIENT_SIZES(w)[chain] = size;
        SIMRUN_SLOPE_SIZES(w)[chain] = 0;
    }
    simrun_meet_team();
}

// Those of chain g, for the pairs t and t + 4 of a block's columns.
SIMRUN_INLINE uint4 simrun_coefficients_in(const simrun_worker *w, int b) {
    const int chain = SIMRUN_LANE / 4;
    const float scale = simrun_scale_for(SIMRUN_COEFFICIENT_SIZES(w)[chain]);
    uint words[4];
    SIMRUN_EACH_OF(e, 4) {
        const int k = b * SIMRUN_TILE_SIDE + SIMRUN_LANE % 4 * 2 + e / 2 * 8 + e % 2;
        words[e] = simrun_split_word(simrun_weighed_coefficient(w, chain, k) * scale);
    }
    return (uint4)(words[0], words[1], words[2], words[3]);
}

// Each of the four products has sums of its own, so that none waits for another.
SIMRUN_INLINE void simrun_add_block(const simrun_worker *w, int tile, int b, uint4 right,
                                    float4 *sums) {
    global const uint4 *quad = simrun_design_in(w->tiles)->squares[tile][b].quads +
                               simrun_quad_place(SIMRUN_LANE / 4, SIMRUN_LANE % 4);
    const uint4 left[2] = {quad[0], quad[simrun_quad_place(0, 4)]};
    SIMRUN_EACH_OF(part, 4) {
        uint2 factor = part % 2 ? right.hi : right.lo;
        sums[part] =
            simrun_multiply_add(w, SIMRUN_HALVES, left[part % 2],
                                part / 2 ? simrun_swap_halves(factor) : factor, sums[part]);
    }
}

SIMRUN_INLINE int simrun_row_of(int e) {
    return SIMRUN_LANE / 4 * 2 + e / 2;
}

SIMRUN_INLINE int simrun_chain_of(int e) {
    return SIMRUN_LANE % 4 * 2 + e % 2;
}

#define SIMRUN_UNSCALED (1 / (SIMRUN_SCALED * SIMRUN_SCALED))

// Of the rows 2 g and 2 g + 1, each for the chains 2 t and 2 t + 1.
SIMRUN_INLINE float4 simrun_tile_predictors(const simrun_worker *w, int tile, const uint4 *held) {
    float4 sums[4] = {0};
#if SIMRUN_BLOCKS <= SIMRUN_HELD_BLOCKS
    SIMRUN_EACH_OF(b, SIMRUN_BLOCKS)
    simrun_add_block(w, tile, b, held[b], sums);
#else
    SIMRUN_GPU_UNROLL_PARTLY for (int b = 0; b < SIMRUN_BLOCKS; b++)
        simrun_add_block(w, tile, b, simrun_coefficients_in(w, b), sums);
#endif
    const float2 sizes = vload2(SIMRUN_LANE % 4, SIMRUN_COEFFICIENT_SIZES(w));
    return ((sums[0] + sums[1]) + (sums[2] + sums[3])) * SIMRUN_UNSCALED * sizes.xyxy;
}

// Keeps a tile's predictors, and returns their slopes. The four terms have no branch between them,
// so that their loads start together.
SIMRUN_INLINE float4 simrun_find_slopes(const simrun_worker *w, int tile, float4 quad) {
    const float predictors[4] = {quad.x, quad.y, quad.z, quad.w};
    float slopes[4] = {0};
    SIMRUN_EACH_OF(e, 4) {
        const int i = tile * SIMRUN_TILE_SIDE + simrun_row_of(e);
        simrun_term_at(simrun_params_of(w, simrun_chain_of(e)), w->data,
                       min(i, SIMRUN_OBSERVATIONS - 1), 0, &predictors[e], &slopes[e], w->fault);
        slopes[e] = i < SIMRUN_OBSERVATIONS ? slopes[e] : 0;
    }
    SIMRUN_EACH_OF(e, 4) {
        const int i = tile * SIMRUN_TILE_SIDE + simrun_row_of(e);
        if (i < SIMRUN_OBSERVATIONS && simrun_chain_of(e) < SIMRUN_TEAM)
            SIMRUN_OF_TEAMMATE(SIMRUN_PREDICTORS, real, w->group->predictors, SIMRUN_OBSERVATIONS,
                               simrun_chain_of(e))
        [i] = predictors[e];
    }
    return (float4)(slopes[0], slopes[1], slopes[2], slopes[3]);
}

// Lane 4 g + t will find the slopes of chain g at the pairs t and t + 4 of rows as one quad. They
// are scaled to suit the chain's largest so far, whose magnitude for chain g is returned.
SIMRUN_INLINE float simrun_pass_slopes(const simrun_worker *w, float4 quad) {
    const float slopes[4] = {quad.x, quad.y, quad.z, quad.w};
    volatile local float *sizes = SIMRUN_SLOPE_SIZES(w);
    SIMRUN_EACH_OF(e, 2) {
        const float size = simrun_magnitude(fmax(fabs(slopes[e]), fabs(slopes[e + 2])));
        if (!SIMRUN_HAS_TENSOR_CORES || size > sizes[simrun_chain_of(e)])
            atomic_max((volatile local int *)&sizes[simrun_chain_of(e)], as_int(size));
    }
    simrun_meet_team();
    const float own_size = sizes[SIMRUN_LANE / 4];
    const float scales[2] = {simrun_scale_for(sizes[simrun_chain_of(0)]),
                             simrun_scale_for(sizes[simrun_chain_of(1)])};
    SIMRUN_EACH_OF(e, 4) {
        const int row = simrun_row_of(e), lane = simrun_chain_of(e) * 4 + row / 2 % 4;
        ((local uint *)&SIMRUN_SLOPE_WORDS(w)[SIMRUN_WARP * 32 + lane])[row / 8 * 2 + row % 2] =
            simrun_split_word(slopes[e] * scales[e % 2]);
    }
    simrun_meet_team();
    return own_size;
}

// Of the columns 4 t to 4 t + 3 of a block, for chain g. The left factor has the slopes in its
// upper rows, and their swapped halves in its lower.
SIMRUN_INLINE float4 simrun_round_adjoints(const simrun_worker *w, int first_tile, int b) {
    float4 sums[4] = {0};
    SIMRUN_EACH_OF(tile, SIMRUN_TEAM_WARPS) {
        global const uint4 *quad = simrun_design_in(w->tiles)->squares[first_tile + tile][b].quads +
                                   simrun_quad_place(SIMRUN_LANE % 4, SIMRUN_LANE / 4);
        const uint4 right[2] = {quad[0], quad[simrun_quad_place(4, 0)]};
        const uint4 slopes = SIMRUN_SLOPE_WORDS(w)[tile * 32 + SIMRUN_LANE];
        SIMRUN_EACH_OF(part, 4) {
            const uint2 words = part / 2 ? slopes.hi : slopes.lo,
                        swapped = simrun_swap_halves(words);
            sums[part] = simrun_multiply_add(
                w, SIMRUN_HALVES, (uint4)(words.x, swapped.x, words.y, swapped.y),
                part % 2 ? right[part / 2].hi : right[part / 2].lo, sums[part]);
        }
    }
    const float4 even = sums[0] + sums[2], odd = sums[1] + sums[3];
    return (float4)(even.lo + even.hi, odd.lo + odd.hi).xzyw;
}

SIMRUN_INLINE void simrun_add_to_adjoints(const simrun_worker *w, int b, float4 quad) {
    const float sums[4] = {quad.x, quad.y, quad.z, quad.w};
    const int chain = SIMRUN_LANE / 4;
    SIMRUN_EACH_OF(e, 4) {
        const int k = b * SIMRUN_TILE_SIDE + SIMRUN_LANE % 4 * 4 + e;
        if (k < SIMRUN_COLUMNS && chain < SIMRUN_TEAM) {
            SIMRUN_ADJOINTS Params *adjoints =
                SIMRUN_OF_TEAMMATE(SIMRUN_ADJOINTS, Params, w->adjoints, 1, chain);
            size_t place = simrun_coefficient(w->params, k) - (shared real *)w->params;
            ((SIMRUN_ADJOINTS real *)adjoints)[place] +=
                sums[e] * simrun_design_in(w->tiles)->columns[k].magnitude;
        }
    }
}

// Keeps every chain's predictors, and adds to the adjoints of its coefficients.
SIMRUN_INLINE void simrun_multiply_design(const simrun_worker *w) {
    simrun_measure_coefficients(w);
    uint4 held[SIMRUN_HELD_BLOCKS];
#if SIMRUN_BLOCKS <= SIMRUN_HELD_BLOCKS
    SIMRUN_EACH_OF(b, SIMRUN_BLOCKS) held[b] = simrun_coefficients_in(w, b);
#endif
    float4 adjoints[SIMRUN_OWN_BLOCKS] = {0};
#pragma unroll 1
    for (int round = 0; round < SIMRUN_ROUNDS; round++) {
        const int first_tile = round * SIMRUN_TEAM_WARPS, tile = first_tile + SIMRUN_WARP;
        const float4 predictors = simrun_tile_predictors(w, tile, held);
        const float size = simrun_pass_slopes(w, simrun_find_slopes(w, tile, predictors));
        SIMRUN_EACH_OF(own, SIMRUN_OWN_BLOCKS) {
            const int b = own * SIMRUN_TEAM_WARPS + SIMRUN_WARP;
            // The imitation has barriers, so there every warp takes a block.
            if (b < SIMRUN_BLOCKS || !SIMRUN_HAS_TENSOR_CORES)
                adjoints[own] += simrun_round_adjoints(w, first_tile, min(b, SIMRUN_BLOCKS - 1)) *
                                 SIMRUN_UNSCALED * size;
        }
    }
    SIMRUN_EACH_OF(own, SIMRUN_OWN_BLOCKS)
    simrun_add_to_adjoints(w, own * SIMRUN_TEAM_WARPS + SIMRUN_WARP, adjoints[own]);
    simrun_meet_team();
}

#endif
