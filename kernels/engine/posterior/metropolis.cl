// Random-walk Metropolis with normal proposals, shaped by the learnt covariance.
#include <engine/posterior/proposals.h>

SIMRUN_INLINE real simrun_propose(const simrun_worker *w, real step, Rng *rng) {
    simrun_draw_momentum(w, rng);
    simrun_drift(w, step);
    return 0;
}

SIMRUN_KERNEL(simrun_advance) {
    SIMRUN_WORKER(w);
    if (simrun_is_idle(w))
        return;
    simrun_chain own = simrun_open_chain(w);
    for (uint made = 0; made < launch.count; made++)
        simrun_transition_by_proposals(w, &own, launch.first + made, w->leads);
    simrun_close_chain(w, &own);
}
