// Random-walk Metropolis with normal proposals, shaped by the learnt covariance.
#include <engine/posterior/samplers/proposals.h>

SIMRUN_INLINE real simrun_propose(const simrun_worker *w, real step, Rng *rng) {
    simrun_draw_momentum(w, rng);
    simrun_drift(w, step);
    return 0;
}

SIMRUN_INLINE bool simrun_moves(const simrun_worker *w) {
    return true;
}
