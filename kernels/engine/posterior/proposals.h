// Transitions without gradients. One proposal moves little, so a transition makes launch.limit.
// The including file defines simrun_propose, which moves the worker away from the chain's position
// and returns the log of the factor that the move adds to the acceptance ratio.
#include <engine/posterior/chain.h>

SIMRUN_INLINE real simrun_propose(const simrun_worker *w, real step, Rng *rng);

SIMRUN_INLINE void simrun_transition_by_proposals(const simrun_worker *w, simrun_chain *chain,
                                                  uint number, bool moves) {
    simrun_transition transition = {.steps = w->launch.limit,
                                    .step_size = simrun_step_size(chain, w->launch.step_size)};
    Rng rng = simrun_transition_stream(w, number);
    for (int made = 0; made < transition.steps; made++) {
        real log_ratio = 0;
        if (w->leads)
            simrun_load(w->x, w->position);
        if (moves)
            log_ratio = simrun_propose(w, transition.step_size, &rng);
        simrun_density density = simrun_evaluate(w);
        log_ratio += simrun_wide_difference(density.total, chain->density.total);
        real acceptance = isfinite(log_ratio) ? simrun_acceptance(-log_ratio) : 0;
        transition.acceptance += acceptance / transition.steps;
        transition.non_finite |= simrun_is_broken(density);
        if (moves && rng_uniform(&rng) < acceptance) {
            simrun_move_here(w);
            chain->density = density;
        }
    }
    if (moves)
        simrun_record(w, chain, &transition, number);
}
