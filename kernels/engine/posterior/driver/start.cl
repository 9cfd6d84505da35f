// Starting points, and copies of one chain's state to another.
#include <engine/posterior/samplers/chain.h>

// Each free coordinate is uniform within 2 of 0. Late attempts try nearer and farther too.
SIMRUN_INLINE void simrun_draw_start(const simrun_worker *w, uint attempt) {
    Rng rng = simrun_stream(w->launch.seed, SIMRUN_PURPOSE_START,
                            simrun_world(w) / w->launch.superchain_length, 0, attempt);
    real radius = attempt < 50 ? 2 : attempt % 2 ? 0.2f : 10;
    for (int k = 0; k < SIMRUN_DIMENSION; k++)
        SIMRUN_ROW(w->position, k) = radius * (2 * rng_uniform(&rng) - 1);
}

SIMRUN_INLINE void simrun_find_start(const simrun_worker *w, global const Params *given) {
    simrun_draw_start(w, w->launch.first);
    SIMRUN_EVERY(k) w->x[k] = SIMRUN_ROW(w->position, k);
    simrun_shape_start(w->x);
    simrun_take_given(w->x, w->params, w->data, given, w->fault);
}

// Attempt launch.first at a starting point, for the chains that have none; `extra` is a Params
// with the given values. With launch.count 0 it only evaluates every chain again where it stands.
SIMRUN_KERNEL(simrun_start) {
    SIMRUN_WORKER(w);
    if (simrun_is_idle(w))
        return;
    if (w->leads) {
        // With `||`, PoCL takes the branch below for one that the whole group agrees on.
        bool redraws = (launch.count != 0) &
                       ((launch.first == 0) | !isfinite(SIMRUN_STATUS(w, SIMRUN_LOG_DENSITY)));
        if (!redraws)
            simrun_load(w->x, w->position);
        else if (SIMRUN_RECORDS)
            simrun_find_start(w, (global const Params *)extra);
    }
#if SIMRUN_BY_GROUP
    simrun_meet_group();
#endif
    simrun_density density = simrun_evaluate(w);
    if (!w->leads)
        return;
    real unusable = 0;
    SIMRUN_EACH(k) unusable += !(isfinite(w->x[k]) && (!SIMRUN_GRADIENTS || isfinite(w->g[k])));
    simrun_sum_coordinates(w, &unusable, 1);
    if (unusable > 0 && launch.count)
        density.total = simrun_widen(NAN);
    if (SIMRUN_GRADIENTS)
        simrun_whiten_gradient(w);
    simrun_move_here(w);
    if (SIMRUN_RECORDS)
        simrun_store_density(w, density);
}

// Chain c takes the state and status of chain parents[c] from `old_*`, which hold the whole
// job's.
kernel void simrun_inherit(simrun_launch launch, global const uint *parents,
                           global real *old_states, global const real *old_status,
                           global real *states, global real *status) {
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
