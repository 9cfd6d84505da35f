// Chains whose observations span several work-groups. Groups cannot wait for each other, so a
// launch ends wherever the sampler needs the density. The host then launches simrun_evaluate_part
// and simrun_advance in turn, until no chain asks for more.
//
// The sampler's file comes first. It defines a simrun_trajectory, which holds a `transition`, and
// simrun_moves, _begin_transition, _begin_step, _wants_density and _end_step.
#include <engine/posterior/samplers/chain.h>

// A chain's scalars between launches.
typedef struct {
    simrun_chain chain;
    simrun_trajectory trajectory;
    uint made; // transitions
    bool is_busy, is_under_way;
} simrun_pause;

_Static_assert(sizeof(simrun_pause) <= SIMRUN_PAUSE_BYTES, "the host's estimate is too small");

// The last rows of scratch: the position, the momentum, and then each work-group's part.
SIMRUN_INLINE global real *simrun_paused_vector(const simrun_worker *w, int number) {
    int first = SIMRUN_SCRATCH_ROWS - SIMRUN_RELAY_ROWS(SIMRUN_DIMENSION, SIMRUN_SLICE_GROUPS);
    return simrun_vector(&SIMRUN_ROW(w->scratch, first), number);
}

SIMRUN_INLINE global real *simrun_part_rows(const simrun_worker *w, int part) {
    return &SIMRUN_ROW(simrun_paused_vector(w, 2),
                       part * (SIMRUN_PART_GRADIENT + SIMRUN_DIMENSION));
}

SIMRUN_INLINE simrun_wide simrun_load_wide(global const real *rows, int row) {
    return (simrun_wide){SIMRUN_ROW(rows, row), SIMRUN_ROW(rows, row + 1)};
}

SIMRUN_INLINE void simrun_store_wide(global real *rows, int row, simrun_wide value) {
    SIMRUN_ROW(rows, row) = value.high;
    SIMRUN_ROW(rows, row + 1) = value.low;
}

// `pauses` holds every chain's pause, and then a request for each group of chains.
SIMRUN_INLINE global simrun_request *simrun_request_of(const simrun_worker *w,
                                                       global uchar *pauses) {
    size_t bytes = (size_t)simrun_padded_chains(w->launch) * SIMRUN_PAUSE_BYTES;
    return (global simrun_request *)(pauses + bytes) + w->chain / SIMRUN_GROUP_CHAINS;
}

SIMRUN_KERNEL(simrun_evaluate_part) {
    const uint part = get_group_id(0) % SIMRUN_SLICE_GROUPS;
    SIMRUN_WORKER_OF_PART(w, part, SIMRUN_SLICE_GROUPS);
    const uint wants = simrun_request_of(w, pauses)->wants;
    if (wants == SIMRUN_WANTS_NOTHING)
        return;
    global real *rows = simrun_part_rows(w, part);
    if (w->leads)
        simrun_load(w->x, simrun_paused_vector(w, 0));
    // PoCL can miscompile a choice between two paths that both have barriers.
    if (SIMRUN_GPU && SIMRUN_SKIPS_DENSITIES && wants == SIMRUN_WANTS_GRADIENT) {
        simrun_evaluate_slice(w, false);
    } else {
        simrun_density density = simrun_evaluate_slice(w, true);
        density.likelihood = simrun_sum_totals(w, density.likelihood);
        if (w->leads) {
            simrun_store_wide(rows, SIMRUN_PART_PRIOR, density.total);
            simrun_store_wide(rows, SIMRUN_PART_LIKELIHOOD, density.likelihood);
        }
    }
    if (SIMRUN_GRADIENTS && w->leads)
        simrun_store(&SIMRUN_ROW(rows, SIMRUN_PART_GRADIENT), w->g);
}

// Stands in for simrun_evaluate. Each slice adds a fixed list of the parts.
SIMRUN_INLINE simrun_density simrun_gather(const simrun_worker *w) {
    simrun_density density = {simrun_load_wide(simrun_part_rows(w, 0), SIMRUN_PART_PRIOR)};
    SIMRUN_EACH(k) w->g[k] = 0;
    for (int part = w->slice; part < SIMRUN_SLICE_GROUPS; part += SIMRUN_SLICES) {
        global const real *rows = simrun_part_rows(w, part);
        density.likelihood =
            simrun_wide_sum(density.likelihood, simrun_load_wide(rows, SIMRUN_PART_LIKELIHOOD));
        if (SIMRUN_GRADIENTS)
            SIMRUN_EACH(k) w->g[k] += SIMRUN_ROW(rows, SIMRUN_PART_GRADIENT + k);
    }
    if (SIMRUN_GRADIENTS)
        simrun_sum_gradients(w);
    if (SIMRUN_TEMPERED && w->leads)
        simrun_load(w->x, simrun_paused_vector(w, 0));
    return simrun_total_density(w, density);
}

// Takes the leader from one evaluation, which gave `density`, to the next.
SIMRUN_INLINE void simrun_carry_on(const simrun_worker *w, simrun_pause *own,
                                   simrun_density density) {
    if (own->is_under_way) {
        simrun_load(w->x, simrun_paused_vector(w, 0));
        simrun_load(w->r, simrun_paused_vector(w, 1));
        own->is_under_way = simrun_end_step(w, &own->chain, &own->trajectory, density);
        if (!own->is_under_way) {
            simrun_record(w, &own->chain, &own->trajectory.transition);
            own->is_busy = ++own->made < w->launch.count;
        }
    }
    if (!own->is_busy) {
        // The chain is still evaluated with its group, so it waits at a sound point.
        simrun_copy(simrun_paused_vector(w, 0), w->position);
        return;
    }
    if (!own->is_under_way)
        simrun_begin_transition(w, &own->chain, &own->trajectory, w->launch.first + own->made);
    own->is_under_way = true;
    simrun_begin_step(w, &own->trajectory);
    simrun_store(simrun_paused_vector(w, 0), w->x);
    simrun_store(simrun_paused_vector(w, 1), w->r);
}

SIMRUN_KERNEL(simrun_advance) {
    SIMRUN_WORKER(w);
    global simrun_request *request = simrun_request_of(w, pauses);
    if (launch.evaluations && request->wants == SIMRUN_WANTS_NOTHING)
        return;
    global simrun_pause *paused = (global simrun_pause *)pauses + w->chain;
    simrun_pause own = {0};
    if (w->leads && launch.evaluations) {
        own = *paused;
    } else if (w->leads) {
        own.chain = simrun_open_chain(w);
        own.is_busy = simrun_moves(w);
    }
    simrun_density density = simrun_gather(w);
    if (w->leads) {
        simrun_carry_on(w, &own, density);
        *paused = own;
    }
    const bool any_busy = simrun_any_busy(w, own.is_busy);
    if (!any_busy)
        simrun_close_chain(w, &own.chain);
    if (get_local_id(0) == 0) {
        request->evaluations = launch.evaluations;
        request->wants = !any_busy                               ? SIMRUN_WANTS_NOTHING
                         : simrun_wants_density(&own.trajectory) ? SIMRUN_WANTS_DENSITY
                                                                 : SIMRUN_WANTS_GRADIENT;
    }
}
