// Starting points, and copies of one chain's state to another.
#include <engine/posterior/samplers/chain.h>

// Each free coordinate is uniform within 2 of 0. Late attempts try nearer and farther too.
SIMRUN_INLINE void simrun_draw_start(const simrun_worker *w, uint attempt) {
    Rng rng = simrun_stream(w->launch.seed, SIMRUN_PURPOSE_START,
                            simrun_world(w) / w->launch.superchain_length, 0, attempt);
    real radius = attempt < 50 ? 2 : attempt % 2 ? 0.2f : 10;
#pragma unroll 1
    for (int k = 0; k < SIMRUN_DIMENSION; k++)
        SIMRUN_ROW(w->position, k) = radius * (2 * rng_uniform(&rng) - 1);
}

// Attempt launch.first at a starting point, for the chains that have none. `extra` is a Params with
// the given values.
SIMRUN_KERNEL(simrun_start) {
    SIMRUN_WORKER(w);
    if (simrun_is_idle(w) || !w->leads || !SIMRUN_RECORDS)
        return;
    if (launch.first != 0 && isfinite(SIMRUN_STATUS(w, SIMRUN_LOG_DENSITY)))
        return;
    simrun_draw_start(w, launch.first);
    SIMRUN_EVERY(k) w->x[k] = SIMRUN_ROW(w->position, k);
    simrun_shape_start(w->x);
    simrun_take_given(w->x, w->params, w->data, (global const Params *)extra, w->fault);
    SIMRUN_EVERY(k) SIMRUN_ROW(w->position, k) = w->x[k];
}

// Follows that attempt's evaluation. A point whose coordinates or gradient are not finite gets a
// density of NaN.
SIMRUN_KERNEL(simrun_check_start) {
    SIMRUN_WORKER(w);
    if (simrun_is_idle(w) || !w->leads || !SIMRUN_RECORDS)
        return;
    bool is_usable = true;
    SIMRUN_EVERY(k) {
        is_usable &= isfinite(SIMRUN_ROW(w->position, k)) &&
                     (!SIMRUN_GRADIENTS || isfinite(SIMRUN_ROW(w->gradient, k)));
    }
    if (!is_usable) {
        SIMRUN_STATUS(w, SIMRUN_LOG_DENSITY) = NAN;
        SIMRUN_STATUS(w, SIMRUN_LOG_DENSITY_LOW) = 0;
    }
}

// Chain c takes the state and status of chain parents[c] from `old_*`, which hold the whole
// job's.
kernel void simrun_inherit(simrun_launch launch, global const uint *parents,
                           global real *old_states, global const real *old_status,
                           global real *states, global real *status SIMRUN_TICKETS) {
    SIMRUN_OPEN_TICKET;
    SIMRUN_TAKE_VALUE(simrun_launch, launch);
    SIMRUN_TAKE_BUFFER(parents);
    SIMRUN_TAKE_BUFFER(old_states);
    SIMRUN_TAKE_BUFFER(old_status);
    SIMRUN_TAKE_BUFFER(states);
    SIMRUN_TAKE_BUFFER(status);
    size_t chain = get_global_id(0), padded = simrun_padded_chains(launch);
    if (chain >= launch.chains)
        return;
    size_t all_padded = simrun_padded_chains((simrun_launch){.chains = launch.all_chains});
    global const real *from = simrun_rows_of(old_states, parents[chain], 2 * SIMRUN_DIMENSION);
    global real *to = simrun_rows_of(states, chain, 2 * SIMRUN_DIMENSION);
    for (int k = 0; k < 2 * SIMRUN_DIMENSION; k++)
        SIMRUN_ROW(to, k) = SIMRUN_ROW(from, k);
    for (int row = 0; row < SIMRUN_STATUS_ROWS; row++)
        status[row * padded + chain] = old_status[row * all_padded + parents[chain]];
}
