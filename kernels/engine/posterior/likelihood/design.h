// A regression's design matrix as the tensor cores read it, and the kernels that lay it out.
#ifndef SIMRUN_DESIGN_H
#define SIMRUN_DESIGN_H

#include <engine/posterior/likelihood/tensor.h>

// A tile is 16 observations, in blocks of 16 columns. Both are padded with zeros.
#define SIMRUN_TILES ((SIMRUN_OBSERVATIONS + SIMRUN_TILE_SIDE - 1) / SIMRUN_TILE_SIDE)
#define SIMRUN_BLOCKS ((SIMRUN_COLUMNS + SIMRUN_TILE_SIDE - 1) / SIMRUN_TILE_SIDE)

// The right factors for the predictors, and for the coefficients' adjoints. The first is in halves,
// for their 22 bits when split, so each column is scaled. Nothing bounds a slope, and any force
// keeps a leapfrog step exact, so the 16 bits of bfloats serve for the second.
typedef struct {
    uint4 forward[2][SIMRUN_GROUP_CHAINS], backward[2][SIMRUN_GROUP_CHAINS];
} simrun_design_block;

_Static_assert(sizeof(simrun_design_block) == SIMRUN_DESIGN_BLOCK_BYTES, "the host's size differs");

typedef struct {
    simrun_design_block blocks[SIMRUN_TILES][SIMRUN_BLOCKS];
    simrun_column columns[SIMRUN_BLOCKS * SIMRUN_TILE_SIDE];
} simrun_design;

// A number of any magnitude is scaled to this one, the most that halves allow.
#define SIMRUN_SCALED 0x1p14f

// The power of 2 at or below a size, kept from underflowing later.
SIMRUN_INLINE float simrun_magnitude(float size) {
    return as_float(as_uint(fmax(size, 0x1p-80f)) & 0x7f800000);
}

// SIMRUN_SCALED / magnitude, exactly.
SIMRUN_INLINE float simrun_scale_for(float magnitude) {
    return as_float(as_uint(SIMRUN_SCALED) + as_uint(1.0f) - as_uint(magnitude));
}

SIMRUN_INLINE float simrun_padded_entry(global const Data *d, int i, int k) {
    return i < SIMRUN_OBSERVATIONS && k < SIMRUN_COLUMNS ? simrun_entry(d, i, k) : 0;
}

// A row with a gap in it has no slope, which must not meet a NaN.
SIMRUN_INLINE float simrun_finite_entry(global const Data *d, int i, int k) {
    float entry = simrun_padded_entry(d, i, k);
    return isfinite(entry) ? entry : 0;
}

// A work-group takes a column.
kernel __attribute__((reqd_work_group_size(SIMRUN_GROUP, 1, 1))) void
simrun_measure_design(global const Data *d, global simrun_design *design) {
    local float sizes[SIMRUN_GROUP];
    const int item = get_local_id(0), k = get_group_id(0);
    float largest = 0;
    for (int i = item; i < SIMRUN_OBSERVATIONS; i += SIMRUN_GROUP)
        largest = fmax(largest, fabs(simrun_finite_entry(d, i, k)));
    sizes[item] = largest;
    simrun_meet();
    for (int other = 0; other < SIMRUN_GROUP; other++)
        largest = fmax(largest, sizes[other]);

    const float magnitude = simrun_magnitude(largest);
    uint zeros = 0, coarse = 0;
    for (int i = item; i < SIMRUN_OBSERVATIONS; i += SIMRUN_GROUP) {
        float size = fabs(simrun_finite_entry(d, i, k));
        zeros += size == 0;
        coarse += size > 0 && size * (1 << SIMRUN_HALVES_RANGE) < magnitude;
    }
    atomic_add(&design->columns[k].zeros, zeros);
    atomic_add(&design->columns[k].coarse, coarse);
    if (item == 0)
        design->columns[k].magnitude = magnitude;
}

// A work-group takes a block.
kernel __attribute__((reqd_work_group_size(SIMRUN_GROUP_CHAINS, 1, 1))) void
simrun_lay_out_design(global const Data *d, global simrun_design *design) {
    const int item = get_local_id(0);
    const int tile = get_group_id(0) / SIMRUN_BLOCKS, b = get_group_id(0) % SIMRUN_BLOCKS;
    const int i = tile * SIMRUN_TILE_SIDE, k = b * SIMRUN_TILE_SIDE;
    for (int j = 0; j < 2; j++) {
        float4 forward, backward;
        SIMRUN_EACH_OF(e, 4) {
            int row = item % 4 * 4 + e, column = simrun_right_column(item, j);
            forward[e] = simrun_padded_entry(d, i + column, k + row) *
                         simrun_scale_for(design->columns[k + row].magnitude);
            backward[e] = simrun_finite_entry(d, i + row, k + column);
        }
        design->blocks[tile][b].forward[j][item] = simrun_in_two(SIMRUN_HALVES, forward);
        design->blocks[tile][b].backward[j][item] = simrun_in_two(SIMRUN_BFLOATS, backward);
    }
}

#endif
