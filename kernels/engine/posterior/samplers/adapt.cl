// After each warm-up transition: every chain's terms for the sums that adaptation takes.
#include <engine/posterior/samplers/chain.h>

// Where no chains work side by side, each one's terms lie together.
#if SIMRUN_GROUP_CHAINS == 1
#define SIMRUN_TERM(row) \
    ((global real *)extra)[(size_t)w->chain * (SIMRUN_TERM_VECTORS + 2 * SIMRUN_DIMENSION) + (row)]
#else
#define SIMRUN_TERM(row) ((global real *)extra)[(size_t)(row)*launch.chains + w->chain]
#endif

// The acceptance at which a chain's own step size holds steady.
#define SIMRUN_OWN_TARGET (SIMRUN_GRADIENTS ? 0.6f : 0.25f)

// Over the distance to the mode, the gradient is a measure of curvature. That distance is taken to
// be the chain's from the centre, and at least launch.trajectory_length. If the mode is farther
// still, the step that the chain had learnt is longer; launch.step_size converts it to the metric.
SIMRUN_INLINE real simrun_guess_step(const simrun_worker *w, simrun_launch launch) {
    if (!SIMRUN_GRADIENTS)
        return rsqrt((real)SIMRUN_DIMENSION);
    real steepest = 4;
    SIMRUN_EACH(k) {
        real distance = fmax(fabs(w->x[k]), (real)launch.trajectory_length);
        steepest = fmax(steepest, fabs(w->g[k]) / distance);
    }
    real learnt = SIMRUN_STATUS(w, SIMRUN_OWN_STEP) * launch.step_size;
    steepest = simrun_greatest_of_coordinates(w, steepest);
    return fmax(rsqrt(steepest), fmin(learnt, (real)0.25f));
}

// Where a scale is 1e-15 the gradient starts near 1e30, and its square would leave the metric
// nothing to learn from. Cut off, it still narrows the metric by many powers of ten.
SIMRUN_INLINE real simrun_squarable(real slope) {
    const real steepest = sqrt(REAL_MAX) / 1000;
    return slope > steepest ? steepest : slope < -steepest ? -steepest : slope;
}

// Under a good metric, leapfrog steps past about 2 are unstable. One far past that flings the chain
// to where the model's arithmetic may mean nothing, so steps grow slowly near there.
SIMRUN_INLINE real simrun_next_own_step(real step, real acceptance) {
    real change = 1.5f * (acceptance - SIMRUN_OWN_TARGET);
    bool is_near_limit = SIMRUN_GRADIENTS && step > 0.6f && step < 4;
    return step * exp(is_near_limit ? fmin(change, (real)0.1f) : change);
}

SIMRUN_INLINE void simrun_observe_scalars(const simrun_worker *w, global uchar *extra, bool counts,
                                          real length_slope) {
    const simrun_launch launch = w->launch;
    real acceptance = SIMRUN_STATUS(w, SIMRUN_ACCEPTANCE);
    real own_step = simrun_next_own_step(SIMRUN_STATUS(w, SIMRUN_OWN_STEP), acceptance);
    if (counts && launch.phase == SIMRUN_ADAPTING) // ready for when it is used again
        own_step = clamp(own_step, (real)launch.step_size / 100, (real)launch.step_size);
    SIMRUN_STATUS(w, SIMRUN_OWN_STEP) = clamp(own_step, (real)1e-30f, (real)1e10f);
    SIMRUN_STATUS(w, SIMRUN_WINDOW_LOG_DENSITY) += SIMRUN_STATUS(w, SIMRUN_LOG_DENSITY);
    SIMRUN_STATUS(w, SIMRUN_WINDOW_ACCEPTANCE) += acceptance;

    SIMRUN_TERM(SIMRUN_TERM_ONE) = counts;
    SIMRUN_TERM(SIMRUN_TERM_ACCEPTANCE) = counts ? acceptance : 0;
    SIMRUN_TERM(SIMRUN_TERM_BLOCKED) = counts ? SIMRUN_STATUS(w, SIMRUN_BLOCKED) : 0;
    SIMRUN_TERM(SIMRUN_TERM_DIVERGED) = counts ? SIMRUN_STATUS(w, SIMRUN_DIVERGED) : 0;
    real slope = acceptance * length_slope;
    SIMRUN_TERM(SIMRUN_TERM_LENGTH_SLOPE) = counts && isfinite(slope) ? slope : 0;
}

// `extra` has the terms. With launch.reset_steps it only sets the chains' own step sizes.
SIMRUN_KERNEL(simrun_observe) {
    SIMRUN_WORKER(w);
    if (!w->leads || w->chain >= launch.chains)
        return;
    simrun_load(w->g, w->gradient);
    simrun_whiten(w, w->position);
    if (launch.reset_steps) {
        real step = simrun_guess_step(w, launch);
        if (SIMRUN_RECORDS)
            SIMRUN_STATUS(w, SIMRUN_OWN_STEP) = step;
        return;
    }
    bool counts = SIMRUN_STATUS(w, SIMRUN_LAGGING) == 0;
    SIMRUN_EACH(k) {
        SIMRUN_TERM(SIMRUN_TERM_VECTORS + k) = counts ? w->x[k] : 0;
        SIMRUN_TERM(SIMRUN_TERM_VECTORS + SIMRUN_DIMENSION + k) =
            counts ? simrun_squarable(w->g[k]) : 0;
    }
#ifdef SIMRUN_LEARNS_LENGTH
    real length_slope = simrun_length_slope(w);
#else
    real length_slope = 0;
#endif
    if (SIMRUN_RECORDS)
        simrun_observe_scalars(w, extra, counts, length_slope);
}
