// The model's log density and its gradient, in free coordinates.
#ifndef SIMRUN_DENSITY_H
#define SIMRUN_DENSITY_H

#include <engine/posterior/likelihood/faults.h>
#include <engine/posterior/likelihood/reference.h>

typedef struct {
    simrun_wide total;      // with the Jacobian, and tempered
    simrun_wide likelihood; // not tempered; with a reference, the model's excess over it
} simrun_density;

#if SIMRUN_COLUMNS // here, since a file is joined only where it is first named
#include <engine/posterior/likelihood/halves.h>
#endif

#if SIMRUN_BY_GROUP
#include <engine/posterior/likelihood/distributed.h>
#else
#include <engine/posterior/likelihood/slices.h>
#if SIMRUN_IN_PACKS
#include <engine/posterior/likelihood/packs.h>
#else
#include <engine/posterior/likelihood/plain.h>
#endif
#endif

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
    if (density.total.high == -INFINITY)
        term = simrun_widen(0);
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
