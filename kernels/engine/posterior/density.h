// The model's log density and its gradient, in free coordinates.
#ifndef SIMRUN_DENSITY_H
#define SIMRUN_DENSITY_H

#include <engine/posterior/hooks.h>
#include <engine/posterior/slices.h>

// Observations are taken in runs. A run's terms are added plainly before they join the wide
// total, and four rows of any table start on a 16-byte boundary.
#define SIMRUN_RUN 4

// So few observations are unrolled, which lets a model index its parameters by them in registers.
#define SIMRUN_FEW_OBSERVATIONS 16

typedef struct {
    simrun_wide total;      // with the Jacobian, and the likelihood tempered
    simrun_wide likelihood; // not tempered
} simrun_density;

// Sets the parameters from the position, and returns the log Jacobian.
SIMRUN_INLINE simrun_wide simrun_place(const simrun_worker *w) {
    simrun_clear_Params(w->params);
    simrun_wide volume = simrun_constrain(w->x, w->params, w->data);
    simrun_derive(w->params, w->data);
    return volume;
}

SIMRUN_INLINE real simrun_observe_range(const simrun_worker *w, int first, int count) {
    real sum = 0;
    SIMRUN_GPU_UNROLL
    for (int i = 0; i < count; i++)
        sum += simrun_likelihood_term(w->params, w->data, first + i, w->slopes);
    return sum;
}

SIMRUN_INLINE simrun_wide simrun_observe_slice(const simrun_worker *w) {
#if SIMRUN_SLICES == 1 && SIMRUN_OBSERVATIONS <= SIMRUN_FEW_OBSERVATIONS
    return simrun_widen(simrun_observe_range(w, 0, SIMRUN_OBSERVATIONS));
#elif SIMRUN_SLICES == 1 && defined(SIMRUN_STRIPS)
    double totals[SIMRUN_STRIP_WIDTH] SIMRUN_VECTOR_ALIGNED = {0};
    simrun_observe_strips(w->params, w->data, w->tiles, w->slopes, totals);
#pragma unroll 1
    for (int i = SIMRUN_STRIPS * SIMRUN_STRIP_WIDTH; i < SIMRUN_OBSERVATIONS; i++)
        totals[0] += simrun_observe_range(w, i, 1);
    return simrun_total_of_lanes(totals);
#else
    const int runs = SIMRUN_OBSERVATIONS / SIMRUN_RUN;
    simrun_wide total = simrun_widen(0);
#pragma unroll 1
    for (int run = w->slice; run < runs; run += SIMRUN_SLICES)
        total = simrun_wide_add(total, simrun_observe_range(w, run * SIMRUN_RUN, SIMRUN_RUN));
#pragma unroll 1
    for (int i = runs * SIMRUN_RUN + w->slice; i < SIMRUN_OBSERVATIONS; i += SIMRUN_SLICES)
        total = simrun_wide_add(total, simrun_observe_range(w, i, 1));
    return total;
#endif
}

// This slice's part of the density. The chain rule is linear, so each slice carries its own
// slopes back to free coordinates, and only the leader adds the prior and the Jacobian.
SIMRUN_INLINE simrun_density simrun_evaluate_slice(const simrun_worker *w) {
    simrun_share_position(w);
    simrun_wide prior = simrun_place(w);
    simrun_clear_Params(w->slopes);
    simrun_wide likelihood = simrun_observe_slice(w);
#if SIMRUN_TEMPERED
    simrun_temper(w->slopes, w->launch.beta);
#endif
    if (w->leads)
        prior = simrun_wide_add(prior, simrun_prior_term(w->params, w->data, w->slopes));
#if SIMRUN_GRADIENTS
    simrun_derive_grad(w->params, w->data, w->slopes);
    simrun_constrain_grad(w->x, w->params, w->data, w->slopes, w->leads, w->g);
    simrun_sum_gradients(w);
#endif
    return (simrun_density){prior, likelihood};
}

// Sets the gradient alone. The compiler drops whatever only the value needs.
SIMRUN_INLINE void simrun_evaluate_gradient(const simrun_worker *w) {
    simrun_evaluate_slice(w);
}

// The density at the leader's position, for the leader; sets the gradient if the sampler uses one.
SIMRUN_INLINE simrun_density simrun_evaluate(const simrun_worker *w) {
    simrun_density density = simrun_evaluate_slice(w);
    simrun_wide term = density.likelihood = simrun_sum_totals(w, density.likelihood);
#if SIMRUN_TEMPERED
    term = w->launch.beta > 0 ? simrun_wide_times(term, w->launch.beta) : simrun_widen(0);
#endif
    // Where the prior rejects a point, the likelihood may be anything.
    if (density.total.high != -INFINITY)
        density.total = simrun_wide_sum(density.total, term);
    return density;
}

// NaN or +infinity, as against the -infinity by which a model rejects a point.
SIMRUN_INLINE bool simrun_is_broken(simrun_density density) {
    return !(density.total.high < INFINITY);
}

#endif
