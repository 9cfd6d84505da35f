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
