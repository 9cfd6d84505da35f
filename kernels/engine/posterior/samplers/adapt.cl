// After each warm-up transition: every chain's terms for the sums that adaptation takes.
#include <engine/posterior/samplers/chain.h>

#define SIMRUN_TERM(row) ((global real *)extra)[(size_t)(row)*launch.chains + w->chain]

// The acceptance at which a chain's own step size holds steady.
#define SIMRUN_OWN_TARGET (SIMRUN_GRADIENTS ? 0.6f : 0.25f)

// Taking the mode to be one unit away makes the gradient a measure of curvature.
SIMRUN_INLINE real simrun_guess_step(const simrun_worker *w) {
    if (!SIMRUN_GRADIENTS)
        return rsqrt((real)SIMRUN_DIMENSION);
    real steepest = 4;
    SIMRUN_EACH(k) steepest = fmax(steepest, fabs(w->g[k]));
    return rsqrt(steepest);
}

#define SIMRUN_WINDOW(w, vector, k) \
    SIMRUN_STATUS(w, SIMRUN_STATUS_ROWS + (vector)*SIMRUN_DIMENSION + (k))

// By Welford's updates, since a chain may be far from the centre for its spread.
SIMRUN_INLINE void simrun_extend_window(const simrun_worker *w) {
    real share = (real)1 / (w->launch.observed + 1);
    for (int k = 0; k < SIMRUN_DIMENSION; k++) {
        real x = SIMRUN_ROW(w->position, k),
             deviation = x - SIMRUN_WINDOW(w, SIMRUN_WINDOW_MEAN, k);
        SIMRUN_WINDOW(w, SIMRUN_WINDOW_MEAN, k) += share * deviation;
        SIMRUN_WINDOW(w, SIMRUN_WINDOW_SQUARES, k) += (1 - share) * deviation * deviation;
        SIMRUN_WINDOW(w, SIMRUN_WINDOW_DISTANCE, k) +=
            share * (fabs(x - w->metric[k]) - SIMRUN_WINDOW(w, SIMRUN_WINDOW_DISTANCE, k));
    }
}

// `extra` is terms[row][chain]. With launch.reset_steps it only sets the chains' own step sizes.
SIMRUN_KERNEL(simrun_observe) {
    SIMRUN_WORKER(w);
    if (!w->leads || w->chain >= launch.chains)
        return;
    simrun_load(w->g, w->gradient);
    if (launch.reset_steps) {
        SIMRUN_STATUS(w, SIMRUN_OWN_STEP) = simrun_guess_step(w);
        return;
    }
    real acceptance = SIMRUN_STATUS(w, SIMRUN_ACCEPTANCE);
    real own_step =
        SIMRUN_STATUS(w, SIMRUN_OWN_STEP) * exp(1.5f * (acceptance - SIMRUN_OWN_TARGET));
    bool counts = SIMRUN_STATUS(w, SIMRUN_LAGGING) == 0;
    if (counts && launch.phase == SIMRUN_ADAPTING) // ready for when it is used again
        own_step = fmin(own_step, (real)launch.step_size);
    SIMRUN_STATUS(w, SIMRUN_OWN_STEP) = clamp(own_step, (real)1e-30f, (real)1e10f);
    SIMRUN_STATUS(w, SIMRUN_WINDOW_LOG_DENSITY) += SIMRUN_STATUS(w, SIMRUN_LOG_DENSITY);
    SIMRUN_STATUS(w, SIMRUN_WINDOW_ACCEPTANCE) += acceptance;
    simrun_extend_window(w);

    simrun_whiten(w, w->position);
    SIMRUN_EACH(k) {
        SIMRUN_TERM(SIMRUN_TERM_VECTORS + k) = counts ? w->x[k] : 0;
        SIMRUN_TERM(SIMRUN_TERM_VECTORS + SIMRUN_DIMENSION + k) = counts ? w->g[k] : 0;
    }
    SIMRUN_TERM(SIMRUN_TERM_ONE) = counts;
    SIMRUN_TERM(SIMRUN_TERM_ACCEPTANCE) = counts ? acceptance : 0;
    SIMRUN_TERM(SIMRUN_TERM_BLOCKED) = counts ? SIMRUN_STATUS(w, SIMRUN_BLOCKED) : 0;
    SIMRUN_TERM(SIMRUN_TERM_DIVERGED) = counts ? SIMRUN_STATUS(w, SIMRUN_DIVERGED) : 0;
#ifdef SIMRUN_LEARNS_LENGTH
    real slope = acceptance * simrun_length_slope(w);
    SIMRUN_TERM(SIMRUN_TERM_LENGTH_SLOPE) = counts && isfinite(slope) ? slope : 0;
#endif
}
