// The model's log density and its gradient, in free coordinates.
#ifndef SIMRUN_DENSITY_H
#define SIMRUN_DENSITY_H

#include <engine/posterior/likelihood/faults.h>
#include <engine/posterior/likelihood/reference.h>
#include <engine/posterior/likelihood/slices.h>

#if SIMRUN_PAIRED
#include <engine/posterior/likelihood/pairs.h>
#elif SIMRUN_COLUMNS
#include <engine/posterior/likelihood/predictors.h>
#endif

// So few observations are unrolled, which lets a model index its parameters by them in registers.
#define SIMRUN_FEW_OBSERVATIONS 16

typedef struct {
    simrun_wide total;      // with the Jacobian, and tempered
    simrun_wide likelihood; // not tempered; with a reference, the model's excess over it
} simrun_density;

SIMRUN_INLINE real simrun_observe_range(const simrun_worker *w, int first, int count) {
    real sum = 0;
#if SIMRUN_GPU && SIMRUN_DIMENSION > 64 // beyond the registers, unrolling only slows the build
#pragma unroll 1
#else
    SIMRUN_GPU_UNROLL
#endif
    for (int i = 0; i < count; i++)
        sum += simrun_likelihood_term(w, first + i);
    return sum;
}

SIMRUN_INLINE simrun_wide simrun_observe_slice(const simrun_worker *w, bool with_value) {
#if SIMRUN_COLUMNS
    return simrun_observe_tiles(w, with_value);
#elif SIMRUN_SLICES == 1 && SIMRUN_OBSERVATIONS <= SIMRUN_FEW_OBSERVATIONS
    return simrun_widen(simrun_observe_range(w, 0, SIMRUN_OBSERVATIONS));
#elif SIMRUN_SLICES == 1 && defined(SIMRUN_HAS_STRIPS)
    double totals[16] SIMRUN_VECTOR_ALIGNED = {0};
    simrun_observe_strips(w->params, w->data, w->tiles, w->adjoints, totals, w->fault);
    return simrun_total_of_slots(totals);
#else
    const int runs = SIMRUN_OBSERVATIONS / SIMRUN_RUN;
    simrun_wide total = simrun_widen(0);
#pragma unroll 1
    for (int run = w->share; run < runs; run += w->shares)
        total = simrun_wide_add(total, simrun_observe_range(w, run * SIMRUN_RUN, SIMRUN_RUN));
#if SIMRUN_OBSERVATIONS % SIMRUN_RUN
#pragma unroll 1
    for (int i = runs * SIMRUN_RUN + w->share; i < SIMRUN_OBSERVATIONS; i += w->shares)
        total = simrun_wide_add(total, simrun_observe_range(w, i, 1));
#endif
    return total;
#endif
}

// Takes the likelihood's adjoints back to free coordinates, with the prior's and the Jacobian's if
// `with_prior`. Returns the log prior that it added.
SIMRUN_INLINE real simrun_carry_back(const simrun_worker *w, bool with_prior) {
#if SIMRUN_TEMPERED
    simrun_temper(w->adjoints, w->launch.beta);
#endif
    real prior = with_prior ? simrun_prior_term(w) : 0;
#if SIMRUN_GRADIENTS
    simrun_derive_grad(w);
    simrun_constrain_grad(w->x, w->params, w->data, w->adjoints, with_prior, w->g, w->fault);
#endif
    return prior;
}

// This slice's part of the density. The chain rule is linear, so each slice carries its own
// adjoints back to free coordinates, and only the first adds the prior and the Jacobian.
SIMRUN_INLINE simrun_density simrun_evaluate_slice(const simrun_worker *w, bool with_value) {
    simrun_share_position(w);
    *w->fault = (simrun_fault){0};
    simrun_wide prior = simrun_place(w);
    simrun_clear_adjoints(w->adjoints);
#if SIMRUN_PAIRED
    SIMRUN_PARTNER(partner, w);
    simrun_swap_vectors(w, w->x, partner->x);
    simrun_place(partner);
    simrun_clear_adjoints(partner->adjoints);
    simrun_wide likelihood = simrun_observe_in_pairs(w, partner, with_value);
#else
    simrun_wide likelihood = simrun_observe_slice(w, with_value);
#endif
    prior = simrun_wide_add(prior, simrun_carry_back(w, w->share == 0));
#if SIMRUN_GRADIENTS
#if SIMRUN_PAIRED
    simrun_carry_back(partner, false);
    simrun_swap_vectors(w, partner->g, partner->g);
    SIMRUN_EACH(k) w->g[k] += partner->g[k];
#endif
    simrun_sum_gradients(w);
#endif
#if SIMRUN_PAIRED
    simrun_heed(partner);
#endif
    simrun_heed(w);
    return (simrun_density){prior, likelihood};
}

// Turns the leader's density and gradient into those of model^power reference^(1 - power).
SIMRUN_INLINE simrun_density simrun_blend(const simrun_worker *w, simrun_density density) {
#if SIMRUN_TEMPERED
    real power = w->launch.model_power;
    if (!w->leads || !w->launch.components)
        return density;
    if (SIMRUN_GRADIENTS)
        SIMRUN_EACH(k) w->g[k] = power > 0 ? power * w->g[k] : 0;
    real reference = simrun_add_reference(w, 1 - power);
    density.likelihood = simrun_wide_add(density.total, -reference);
    if (power < 1)
        density.total = simrun_wide_add(
            power > 0 ? simrun_wide_times(density.likelihood, power) : simrun_widen(0), reference);
#endif
    return density;
}

// Sets the gradient alone. The compiler drops whatever only the value needs.
SIMRUN_INLINE void simrun_evaluate_gradient(const simrun_worker *w) {
    simrun_blend(w, simrun_evaluate_slice(w, false));
}

// Gives the leader the density, from its prior in `total` and each slice's likelihood.
SIMRUN_INLINE simrun_density simrun_total_density(const simrun_worker *w, simrun_density density) {
    simrun_wide term = density.likelihood = simrun_sum_totals(w, density.likelihood);
#if SIMRUN_TEMPERED
    term = w->launch.beta > 0 ? simrun_wide_times(term, w->launch.beta) : simrun_widen(0);
#endif
    // Where the prior rejects a point, the likelihood may be anything.
    if (density.total.high != -INFINITY)
        density.total = simrun_wide_sum(density.total, term);
    return simrun_blend(w, density);
}

// The density at the leader's position, for the leader; sets the gradient if the sampler uses one.
SIMRUN_INLINE simrun_density simrun_evaluate(const simrun_worker *w) {
    return simrun_total_density(w, simrun_evaluate_slice(w, true));
}

// NaN or +infinity, as against the -infinity by which a model rejects a point.
SIMRUN_INLINE bool simrun_is_broken(simrun_density density) {
    return !(density.total.high < INFINITY);
}

#endif
