// Transitions without gradients. One proposal moves little, so a transition makes launch.limit.
// The including file defines simrun_moves, which says whether a chain takes part in this launch,
// and simrun_propose, which moves the worker away from the chain's position and returns the log of
// the factor that the move adds to the acceptance ratio.
#include <engine/posterior/samplers/chain.h>

SIMRUN_INLINE bool simrun_moves(const simrun_worker *w);
SIMRUN_INLINE real simrun_propose(const simrun_worker *w, real step, Rng *rng);

typedef struct {
    Rng rng;
    simrun_transition transition;
    real log_factor; // of the proposal being evaluated
    int made;        // proposals
} simrun_trajectory;

#define SIMRUN_SKIPS_DENSITIES 0

SIMRUN_INLINE bool simrun_wants_density(const simrun_trajectory *trajectory) {
    return true;
}

SIMRUN_INLINE void simrun_begin_transition(const simrun_worker *w, const simrun_chain *chain,
                                           simrun_trajectory *trajectory, uint number) {
    *trajectory = (simrun_trajectory){
        .rng = simrun_transition_stream(w, number),
        .transition = {.steps = w->launch.limit,
                       .step_size = simrun_step_size(chain, w->launch.step_size)}};
}

SIMRUN_INLINE void simrun_begin_step(const simrun_worker *w, simrun_trajectory *trajectory) {
    simrun_load(w->x, w->position);
    trajectory->log_factor = simrun_propose(w, trajectory->transition.step_size, &trajectory->rng);
}

// Says whether the transition goes on.
SIMRUN_INLINE bool simrun_end_step(const simrun_worker *w, simrun_chain *chain,
                                   simrun_trajectory *trajectory, simrun_density density) {
    simrun_transition *transition = &trajectory->transition;
    real log_ratio =
        trajectory->log_factor + simrun_wide_difference(density.total, chain->density.total);
    real acceptance = isfinite(log_ratio) ? simrun_acceptance(-log_ratio) : 0;
    transition->acceptance += acceptance / transition->steps;
    transition->non_finite |= simrun_is_broken(density);
    if (rng_uniform(&trajectory->rng) < acceptance) {
        simrun_move_here(w);
        chain->density = density;
    }
    return ++trajectory->made < transition->steps;
}

#if SIMRUN_SLICE_GROUPS == 1
SIMRUN_KERNEL(simrun_advance) {
    SIMRUN_WORKER(w);
    const bool moves = w->leads && simrun_moves(w);
    if (simrun_is_idle(w) || (SIMRUN_SLICES == 1 && !moves))
        return;
    simrun_chain own = simrun_open_chain(w);
    if (w->leads && !moves)
        simrun_load(w->x, w->position);
    for (uint made = 0; made < launch.count; made++) {
        simrun_trajectory trajectory;
        simrun_begin_transition(w, &own, &trajectory, launch.first + made);
        for (uint proposal = 0; proposal < launch.limit; proposal++) {
            if (moves)
                simrun_begin_step(w, &trajectory);
            simrun_density density = simrun_evaluate(w);
            if (moves)
                simrun_end_step(w, &own, &trajectory, density);
        }
        if (moves)
            simrun_record(w, &own, &trajectory.transition);
    }
    simrun_close_chain(w, &own);
}
#endif
