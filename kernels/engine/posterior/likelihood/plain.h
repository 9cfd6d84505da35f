// The density of a chain that has a work-item, or one for each slice of its observations.
#ifndef SIMRUN_PLAIN_H
#define SIMRUN_PLAIN_H

#include <engine/posterior/likelihood/faults.h>
#include <engine/posterior/likelihood/slices.h>

#if SIMRUN_PAIRED
#include <engine/posterior/likelihood/pairs.h>
#elif SIMRUN_COLUMNS
#include <engine/posterior/likelihood/predictors.h>
#endif

// So few observations are unrolled, which lets a model index its parameters by them in registers.
#define SIMRUN_FEW_OBSERVATIONS 16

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
#elif SIMRUN_SLICES == 1 && !SIMRUN_OWN_ROWS && SIMRUN_OBSERVATIONS <= SIMRUN_FEW_OBSERVATIONS
    return simrun_widen(simrun_observe_range(w, 0, SIMRUN_OBSERVATIONS));
#elif SIMRUN_SLICES == 1 && defined(SIMRUN_HAS_STRIPS)
    double totals[16] SIMRUN_VECTOR_ALIGNED = {0};
    simrun_observe_strips(w->params, w->data, w->tiles, w->adjoints, totals, w->fault);
    return simrun_total_of_slots(totals);
#else
    const int runs = simrun_observations(w) / SIMRUN_RUN;
    simrun_wide total = simrun_widen(0);
#pragma unroll 1
    for (int run = w->share; run < runs; run += w->shares)
        total = simrun_wide_add(total, simrun_observe_range(w, run * SIMRUN_RUN, SIMRUN_RUN));
#if SIMRUN_OBSERVATIONS % SIMRUN_RUN || SIMRUN_OWN_ROWS
#pragma unroll 1
    for (int i = runs * SIMRUN_RUN + w->share; i < simrun_observations(w); i += w->shares)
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
    return (simrun_density){prior, simrun_if_solved(w, likelihood)};
}

#endif
