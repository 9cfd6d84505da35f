// A histogram of each number over each block. Every work-item adds to cells of its own, so
// weights are summed in a fixed order.
#include <engine/trial/ratio.h>

// The bins, between a cell for what falls below them and one for what falls above.
#define SIMRUN_CELLS (SIMRUN_BINS + 2)

// Arithmetic finds the bin to within rounding, and the edges decide. The last bin holds both of
// its edges.
SIMRUN_INLINE int simrun_cell_of(real x, global const real *edges, real low, real high) {
    if (x < low || x > high)
        return x < low ? 0 : SIMRUN_BINS + 1;
    real guess = (x - low) * (SIMRUN_BINS / (high - low));
    int bin = (int)fmin(fmax(guess, (real)0), (real)(SIMRUN_BINS - 1));
    while (x < edges[bin])
        bin--;
    while (bin < SIMRUN_BINS - 1 && x >= edges[bin + 1])
        bin++;
    return bin + 1;
}

// On a grid of stats/bin_grid.h, given as 2^-exponent and `first`. Every step is exact.
SIMRUN_INLINE int simrun_cell_on_grid(real x, real2 grid) {
    real multiples = floor(x * grid.x);
    if (x < 0)
        multiples = fmin(multiples, (real)-1);
    return 1 + (int)fmin(fmax(multiples - grid.y, (real)0), (real)(SIMRUN_BINS - 1));
}

// A group fills totals[block][number][SIMRUN_CELLS]. grids[block][field] starts `first_block`
// before this device's blocks. It serves the fields whose edges are all 0.
kernel __attribute__((reqd_work_group_size(SIMRUN_HISTOGRAM_GROUP, 1, 1))) void
simrun_fill_histograms(global const real *values, uint room, uint count,
                       global const real *all_edges, global const real2 *grids, uint first_block,
                       global const uint *field_of, global real *totals) {
    local real cells[SIMRUN_CELLS][SIMRUN_HISTOGRAM_GROUP];
    uint item = get_local_id(0), block = get_group_id(0) / SIMRUN_NUMBERS;
    size_t number = get_group_id(0) % SIMRUN_NUMBERS;
    global const real *edges = all_edges + field_of[number] * (SIMRUN_BINS + 1);
    real low = edges[0], high = edges[SIMRUN_BINS];
    real2 grid = grids[(first_block + block) * SIMRUN_FIELDS + field_of[number]];

    for (int cell = 0; cell < SIMRUN_CELLS; cell++)
        cells[cell][item] = 0;
    uint start = block * SIMRUN_BLOCK, end = min(count, start + SIMRUN_BLOCK);
    for (uint place = start + item; place < end; place += SIMRUN_HISTOGRAM_GROUP) {
        real x = values[number * room + place], amount = simrun_ratio(values, room, number, place);
#if SIMRUN_WEIGHT >= 0
        amount *= values[(size_t)SIMRUN_WEIGHT * room + place];
#endif
        if (isfinite(x) && isfinite(amount))
            cells[low < high ? simrun_cell_of(x, edges, low, high) : simrun_cell_on_grid(x, grid)]
                 [item] += amount;
    }
    SIMRUN_BARRIER(CLK_LOCAL_MEM_FENCE);
    for (int cell = item; cell < SIMRUN_CELLS; cell += SIMRUN_HISTOGRAM_GROUP) {
        real total = 0;
        // Starting apart keeps the work-items in different banks of local memory.
        for (int k = 0; k < SIMRUN_HISTOGRAM_GROUP; k++)
            total += cells[cell][(item + k) % SIMRUN_HISTOGRAM_GROUP];
        totals[get_group_id(0) * SIMRUN_CELLS + cell] = total;
    }
}
