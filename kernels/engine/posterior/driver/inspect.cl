// Looks closely at the points in `states`, to explain a failure or to check gradients.
#include <engine/posterior/samplers/chain.h>

// Writes the findings to `scratch` and each point's Params to `extra`. Built with one slice.
SIMRUN_KERNEL(simrun_inspect) {
    SIMRUN_WORKER(w);
    if (simrun_is_idle(w))
        return;
    simrun_load(w->x, w->position);
    simrun_density density = simrun_evaluate(w);
    global real *found = w->scratch;
    SIMRUN_ROW(found, SIMRUN_FOUND_LOG_DENSITY) = density.total.high;
    SIMRUN_ROW(found, SIMRUN_FOUND_LOG_DENSITY_LOW) = density.total.low;
    if (SIMRUN_GRADIENTS)
        simrun_store(&SIMRUN_ROW(found, SIMRUN_FOUND_GRADIENT), w->g);
    ((global Params *)extra)[w->chain] = *w->params;

    SIMRUN_ROW(found, SIMRUN_FOUND_LOG_PRIOR) = simrun_prior(w);
    SIMRUN_ROW(found, SIMRUN_FOUND_BAD_OBSERVATION) = -1;
    simrun_wide plain = simrun_wide_add(simrun_place(w), SIMRUN_ROW(found, SIMRUN_FOUND_LOG_PRIOR));
    for (int i = simrun_observations(w) - 1; i >= 0; i--) {
        real term = simrun_likelihood(w, i);
        plain = simrun_wide_add(plain, term);
        if (!isfinite(term)) {
            SIMRUN_ROW(found, SIMRUN_FOUND_BAD_OBSERVATION) = i;
            SIMRUN_ROW(found, SIMRUN_FOUND_BAD_TERM) = term;
        }
    }
    SIMRUN_ROW(found, SIMRUN_FOUND_PLAIN_DENSITY) = plain.high;
}
