// A histogram of each number over each block. Every work-item adds to cells of its own, so
// weights are summed in a fixed order.
#include <simrun/core.h>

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

// A group fills totals[block][number][SIMRUN_CELLS]. `weight` is the number that weighs each
// trial, or negative.
kernel __attribute__((reqd_work_group_size(SIMRUN_HISTOGRAM_GROUP, 1, 1))) void
simrun_fill_histograms(global const real *values, uint room, uint count,
                       global const real *all_edges, global const uint *field_of, int weight,
                       global real *totals) {
    local real cells[SIMRUN_CELLS][SIMRUN_HISTOGRAM_GROUP];
    uint item = get_local_id(0), start = get_group_id(0) / SIMRUN_NUMBERS * SIMRUN_BLOCK;
    size_t number = get_group_id(0) % SIMRUN_NUMBERS;
    global const real *edges = all_edges + field_of[number] * (SIMRUN_BINS + 1);
    real low = edges[0], high = edges[SIMRUN_BINS];

    for (int cell = 0; cell < SIMRUN_CELLS; cell++)
        cells[cell][item] = 0;
    uint end = min(count, start + SIMRUN_BLOCK);
    for (uint place = start + item; place < end; place += SIMRUN_HISTOGRAM_GROUP) {
        real x = values[number * room + place];
        real amount = weight < 0 ? 1 : values[(size_t)weight * room + place];
        if (isfinite(x) && isfinite(amount))
            cells[simrun_cell_of(x, edges, low, high)][item] += amount;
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
