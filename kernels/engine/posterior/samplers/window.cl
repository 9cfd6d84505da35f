// After each warm-up transition: every chain's averages since the last review.
#include <engine/posterior/space/worker.h>

// One work-item for each coordinate of each chain, in the order of the status. The updates are
// Welford's, since a chain may be far from the centre for its spread.
kernel void simrun_extend_window(simrun_launch launch, global const real *restrict centre,
                                 global real *restrict states,
                                 global real *restrict status SIMRUN_TICKETS) {
    SIMRUN_OPEN_TICKET;
    SIMRUN_TAKE_VALUE(simrun_launch, launch);
    SIMRUN_TAKE_BUFFER(centre);
    SIMRUN_TAKE_BUFFER(states);
    SIMRUN_TAKE_BUFFER(status);
    size_t k = get_global_id(0) / launch.chains, chain = get_global_id(0) % launch.chains;
    if (k >= SIMRUN_DIMENSION)
        return;
    size_t padded = simrun_padded_chains(launch), vector = SIMRUN_DIMENSION * padded;
    global real *window = status + (SIMRUN_STATUS_ROWS + k) * padded + chain;
    global real *mean = window + SIMRUN_WINDOW_MEAN * vector;
    global real *distance = window + SIMRUN_WINDOW_DISTANCE * vector;
    real x = SIMRUN_ROW(simrun_rows_of(states, chain, 2 * SIMRUN_DIMENSION), k);
    real share = (real)1 / (launch.observed + 1), deviation = x - *mean;
    *mean += share * deviation;
    window[SIMRUN_WINDOW_SQUARES * vector] += (1 - share) * deviation * deviation;
    *distance += share * (fabs(x - centre[k]) - *distance);
}
