// A regression's predictors on tensor cores, for the chains of a team. They share each load of the
// design matrix, which is what limits a wide regression.
//
// The rows are taken in rounds, a tile of 16 for each warp. Each warp multiplies its tile by the
// coefficients and finds its terms' slopes. Then the warps share out the columns, and multiply the
// same tiles, now in the cache, by those slopes. The predictors are kept for
// simrun_group_log_likelihood, which gives the terms themselves and all other adjoints.
//
// Lane 4 g + t of a warp holds the "matrix fragments" of the PTX manual's mma.m16n8k8, with the
// chains as the eight columns. The order within a sum is free, and is chosen so that loads join.
#ifndef SIMRUN_WIDE_PREDICTOR_H
#define SIMRUN_WIDE_PREDICTOR_H

#include <engine/posterior/space/worker.h>

#define SIMRUN_TEAM_WARPS (SIMRUN_TEAM * SIMRUN_GROUP / 32)
#define SIMRUN_ROUNDS SIMRUN_ROUNDS_OF(SIMRUN_OBSERVATIONS, SIMRUN_TEAM_WARPS)
#define SIMRUN_BLOCKS SIMRUN_WIDE_BLOCKS(SIMRUN_COLUMNS)
#define SIMRUN_OWN_BLOCKS ((SIMRUN_BLOCKS + SIMRUN_TEAM_WARPS - 1) / SIMRUN_TEAM_WARPS)
#define SIMRUN_HELD_BLOCKS 16 // whose coefficients stay in registers

#define SIMRUN_WARP ((int)get_local_id(0) / 32)
#define SIMRUN_LANE ((int)get_local_id(0) % 32)

// Each barrier of the imitation that is unrolled adds to the time of a build.
#if SIMRUN_HAS_TENSOR_CORES
#define SIMRUN_EACH_OF(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)
#else
#define SIMRUN_EACH_OF(i, count) _Pragma("unroll 1") for (int i = 0; i < (count); i++)
#endif

// Sixteen rows and columns, in quads of two rows by two columns, with the rows changing fastest.
// A quad is a left factor as it is, and after a swap of its middle entries for the transpose.
typedef struct {
    float4 quads[8 * 8];
} simrun_square;

// Eight neighbouring lanes load two quads of four rows, or four of two. Neither meets a bank twice.
SIMRUN_INLINE int simrun_quad_place(int row_pair, int column_pair) {
    return column_pair / 4 * 32 + row_pair * 4 + (column_pair % 4 ^ (row_pair & 2));
}

// The design matrix follows the tables.
SIMRUN_INLINE global simrun_square *simrun_square_at(global const void *tiles, int tile, int b) {
    return (global simrun_square *)((global const uchar *)tiles + SIMRUN_TABLES_BYTES) +
           (size_t)tile * SIMRUN_BLOCKS + b;
}

// A row with a gap has no slope, which must not meet a NaN. So its entries count as 0, and a last
// column, whose adjoint is not used, makes its predictor NaN.
kernel void simrun_lay_out_squares(global const Data *d, global void *tiles) {
    const int i = get_global_id(0), side = SIMRUN_TILE_SIDE;
    if (i >= SIMRUN_ROUNDS * SIMRUN_TEAM_WARPS * side)
        return;
    float gap = 0;
#pragma unroll 1
    for (int k = 0; k < SIMRUN_BLOCKS * side; k++) {
        float entry = k < SIMRUN_COLUMNS && i < SIMRUN_OBSERVATIONS ? simrun_entry(d, i, k) : 0;
        gap = isfinite(entry) ? gap : NAN;
        entry = k == SIMRUN_COLUMNS ? gap : isfinite(entry) ? entry : 0;
        global float4 *quads = simrun_square_at(tiles, i / side, k / side)->quads;
        ((global float *)&quads[simrun_quad_place(i % side / 2, k % side / 2)])[k % 2 * 2 + i % 2] =
            entry;
    }
}

// The 11 bits of a float that a tensor core reads.
#define SIMRUN_TF32(x) as_float4(as_uint4(x) & 0xffffe000)

#if SIMRUN_HAS_TENSOR_CORES

// A B + C, for A of 16 x 8 and B of 8 x 8.
SIMRUN_INLINE float4 simrun_multiply_add(const simrun_worker *w, float4 a, float2 b, float4 c) {
    float x = c.x, y = c.y, z = c.z, t = c.w;
    __asm__ volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"
                     " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+f"(x), "+f"(y), "+f"(z), "+f"(t)
                     : "r"(as_uint(a.x)), "r"(as_uint(a.y)), "r"(as_uint(a.z)), "r"(as_uint(a.w)),
                       "r"(as_uint(b.x)), "r"(as_uint(b.y)));
    return (float4)(x, y, z, t);
}

#else

// The lanes' factors lie after the slopes.
SIMRUN_INLINE float4 simrun_multiply_add(const simrun_worker *w, float4 a, float2 b, float4 c) {
    local float4 *left = w->slopes + 32 * (SIMRUN_TEAM_WARPS + SIMRUN_WARP);
    local float4 *right = left + 32 * SIMRUN_TEAM_WARPS;
    left[SIMRUN_LANE] = SIMRUN_TF32(a);
    right[SIMRUN_LANE] = SIMRUN_TF32(b.xyxy);
    simrun_meet_team();
    for (int t = 0; t < 4; t++) {
        float4 rows = left[SIMRUN_LANE / 4 * 4 + t];
        float2 even = right[SIMRUN_LANE % 4 * 8 + t].lo,
               odd = right[SIMRUN_LANE % 4 * 8 + 4 + t].lo;
        c += (float4)(dot(rows.xz, even), dot(rows.xz, odd), dot(rows.yw, even), dot(rows.yw, odd));
    }
    simrun_meet_team();
    return c;
}

#endif

// Four numbers as their rounded values, and what the rounding lost.
typedef struct {
    float4 high, low;
} simrun_quad_parts;

SIMRUN_INLINE simrun_quad_parts simrun_split_quad(float4 x) {
    float4 high = SIMRUN_TF32(as_uint4(x) + 0x1000);
    return (simrun_quad_parts){high, x - high};
}

// A product is the sum of three, since that of the two losses is too small to matter. Each has sums
// of its own, so that none waits for another.
typedef struct {
    float4 parts[2][3];
} simrun_product;

// Adds a square, as two left factors, times a right factor of 16 x 8.
SIMRUN_INLINE void simrun_multiply_square(const simrun_worker *w, const float4 *left,
                                          simrun_quad_parts right, simrun_product *sum) {
    SIMRUN_EACH_OF(j, 2) SIMRUN_EACH_OF(part, 3) {
        float4 high = SIMRUN_TF32(left[j]), factor = part == 1 ? right.low : right.high;
        sum->parts[j][part] = simrun_multiply_add(w, part == 2 ? left[j] - high : high,
                                                  j ? factor.hi : factor.lo, sum->parts[j][part]);
    }
}

SIMRUN_INLINE float4 simrun_product_total(const simrun_product *sum) {
    const float4 *a = sum->parts[0], *b = sum->parts[1];
    return (a[0] + b[0]) + ((a[1] + b[1]) + (a[2] + b[2]));
}

// A team of one fills the other columns with copies of its chain.
SIMRUN_INLINE shared Params *simrun_params_of(const simrun_worker *w, int chain) {
    return SIMRUN_OF_TEAMMATE(SIMRUN_PARAMS, Params, w->params, 1, chain % SIMRUN_TEAM);
}

// Those of chain g, for the pairs t and t + 4 of a block's columns.
SIMRUN_INLINE float4 simrun_coefficients_in(const simrun_worker *w, int b) {
    shared Params *params = simrun_params_of(w, SIMRUN_LANE / 4);
    float quad[4];
    SIMRUN_EACH_OF(e, 4) {
        const int k = b * SIMRUN_TILE_SIDE + SIMRUN_LANE % 4 * 2 + e / 2 * 8 + e % 2;
        quad[e] = k < SIMRUN_COLUMNS ? *simrun_coefficient(params, k) : 0;
    }
    return (float4)(quad[0], quad[1], quad[2], quad[3]);
}

SIMRUN_INLINE void simrun_add_block(const simrun_worker *w, int tile, int b,
                                    simrun_quad_parts right, simrun_product *sum) {
    global const float4 *quad = simrun_square_at(w->tiles, tile, b)->quads +
                                simrun_quad_place(SIMRUN_LANE / 4, SIMRUN_LANE % 4);
    const float4 left[2] = {quad[0], quad[simrun_quad_place(0, 4)]};
    simrun_multiply_square(w, left, right, sum);
}

// Of the rows 2 g and 2 g + 1, each for the chains 2 t and 2 t + 1.
SIMRUN_INLINE float4 simrun_tile_predictors(const simrun_worker *w, int tile,
                                            const simrun_quad_parts *held) {
    simrun_product sum = {0};
#if SIMRUN_BLOCKS <= SIMRUN_HELD_BLOCKS
    SIMRUN_EACH_OF(b, SIMRUN_BLOCKS) simrun_add_block(w, tile, b, held[b], &sum);
#else
    SIMRUN_GPU_UNROLL_PARTLY for (int b = 0; b < SIMRUN_BLOCKS; b++)
        simrun_add_block(w, tile, b, simrun_split_quad(simrun_coefficients_in(w, b)), &sum);
#endif
    return simrun_product_total(&sum);
}

SIMRUN_INLINE int simrun_row_of(int e) {
    return SIMRUN_LANE / 4 * 2 + e / 2;
}

SIMRUN_INLINE int simrun_chain_of(int e) {
    return SIMRUN_LANE % 4 * 2 + e % 2;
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

// Lane 4 g + t will find the slopes of chain g at the pairs t and t + 4 of rows as one quad.
SIMRUN_INLINE void simrun_pass_slopes(const simrun_worker *w, float4 quad) {
    const float slopes[4] = {quad.x, quad.y, quad.z, quad.w};
    SIMRUN_EACH_OF(e, 4) {
        const int row = simrun_row_of(e), lane = simrun_chain_of(e) * 4 + row / 2 % 4;
        ((local float *)&w->slopes[SIMRUN_WARP * 32 + lane])[row / 8 * 2 + row % 2] = slopes[e];
    }
}

// Of the columns 2 g and 2 g + 1 of a block, each for the chains 2 t and 2 t + 1.
SIMRUN_INLINE float4 simrun_round_adjoints(const simrun_worker *w, int first_tile, int b) {
    simrun_product sum = {0};
    SIMRUN_EACH_OF(tile, SIMRUN_TEAM_WARPS) {
        global const float4 *quad = simrun_square_at(w->tiles, first_tile + tile, b)->quads +
                                    simrun_quad_place(SIMRUN_LANE % 4, SIMRUN_LANE / 4);
        const float4 left[2] = {quad[0].xzyw, quad[simrun_quad_place(4, 0)].xzyw};
        simrun_multiply_square(w, left, simrun_split_quad(w->slopes[tile * 32 + SIMRUN_LANE]),
                               &sum);
    }
    return simrun_product_total(&sum);
}

SIMRUN_INLINE void simrun_add_to_adjoints(const simrun_worker *w, int b, float4 quad) {
    const float sums[4] = {quad.x, quad.y, quad.z, quad.w};
    SIMRUN_EACH_OF(e, 4) {
        const int k = b * SIMRUN_TILE_SIDE + simrun_row_of(e);
        const int chain = simrun_chain_of(e);
        if (k < SIMRUN_COLUMNS && chain < SIMRUN_TEAM) {
            SIMRUN_ADJOINTS Params *adjoints =
                SIMRUN_OF_TEAMMATE(SIMRUN_ADJOINTS, Params, w->adjoints, 1, chain);
            size_t place = simrun_coefficient(w->params, k) - (shared real *)w->params;
            ((SIMRUN_ADJOINTS real *)adjoints)[place] += sums[e];
        }
    }
}

// Keeps every chain's predictors, and adds to the adjoints of its coefficients.
SIMRUN_INLINE void simrun_multiply_design(const simrun_worker *w) {
    simrun_meet_team();
    simrun_quad_parts held[SIMRUN_HELD_BLOCKS];
#if SIMRUN_BLOCKS <= SIMRUN_HELD_BLOCKS
    SIMRUN_EACH_OF(b, SIMRUN_BLOCKS) held[b] = simrun_split_quad(simrun_coefficients_in(w, b));
#endif
    float4 adjoints[SIMRUN_OWN_BLOCKS] = {0};
#pragma unroll 1
    for (int round = 0; round < SIMRUN_ROUNDS; round++) {
        const int first_tile = round * SIMRUN_TEAM_WARPS, tile = first_tile + SIMRUN_WARP;
        float4 slopes = simrun_find_slopes(w, tile, simrun_tile_predictors(w, tile, held));
        simrun_meet_team();
        simrun_pass_slopes(w, slopes);
        simrun_meet_team();
        SIMRUN_EACH_OF(own, SIMRUN_OWN_BLOCKS) {
            const int b = own * SIMRUN_TEAM_WARPS + SIMRUN_WARP;
            // The imitation has barriers, so there every warp takes a block.
            if (b < SIMRUN_BLOCKS || !SIMRUN_HAS_TENSOR_CORES)
                adjoints[own] += simrun_round_adjoints(w, first_tile, min(b, SIMRUN_BLOCKS - 1));
        }
    }
    SIMRUN_EACH_OF(own, SIMRUN_OWN_BLOCKS)
    simrun_add_to_adjoints(w, own * SIMRUN_TEAM_WARPS + SIMRUN_WARP, adjoints[own]);
    simrun_meet_team();
}

#endif
