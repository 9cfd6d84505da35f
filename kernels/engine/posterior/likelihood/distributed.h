// The density of a chain that has a work-group. src/passes/distribute writes the hooks' forms. Each
// expects that the group has just met, ends likewise, and returns this work-item's part of a total.
#ifndef SIMRUN_DISTRIBUTED_H
#define SIMRUN_DISTRIBUTED_H

#include <engine/posterior/likelihood/faults.h>
#if SIMRUN_COLUMNS
#include <engine/posterior/likelihood/wide_predictor.h>
#endif

#define SIMRUN_IN_GROUP_CALL(hook, w) \
    simrun_group_##hook((w)->params, (w)->data, (w)->adjoints, (w)->group, (w)->fault)

// As simrun_place, and clears the adjoints.
SIMRUN_INLINE simrun_wide simrun_place_together(const simrun_worker *w) {
    simrun_clear_unsampled(w->params);
    simrun_clear_adjoints(w->adjoints);
    simrun_meet_group();
    simrun_wide log_jacobian = simrun_group_constrain(w->x, w->params, w->data, w->fault);
    simrun_meet_group();
#if SIMRUN_HAS_derive
    SIMRUN_IN_GROUP_CALL(derive, w);
#endif
    return log_jacobian;
}

// Of the work-items whose checks failed, the first looks into it alone.
SIMRUN_INLINE void simrun_heed_together(const simrun_worker *w) {
#if SIMRUN_CHECKS
    if (simrun_group_max(w->group, w->fault->check ? -SIMRUN_MEMBER : INT_MIN) == -SIMRUN_MEMBER)
        simrun_heed(w);
#endif
    simrun_meet_group();
}

// Adds to this work-item's totals: the prior's, and then the likelihood's.
SIMRUN_INLINE void simrun_add_terms(const simrun_worker *w, simrun_wide *totals) {
#if SIMRUN_HAS_log_likelihood
    totals[1] = SIMRUN_IN_GROUP_CALL(log_likelihood, w);
#endif
#if SIMRUN_TEMPERED
    simrun_temper(w->adjoints, w->launch.beta);
    simrun_meet_group();
#endif
#if SIMRUN_HAS_log_prior
    totals[0] = simrun_wide_sum(totals[0], SIMRUN_IN_GROUP_CALL(log_prior, w));
#endif
}

// The prior's total, with the Jacobian, and the likelihood's. They mean nothing without
// `with_value`, in which the chains of a team may differ. The compiler keeps a copy of the terms
// for each case, but only one of the rest.
SIMRUN_INLINE simrun_density simrun_evaluate_slice(const simrun_worker *w, bool with_value) {
    *w->fault = (simrun_fault){0};
    simrun_wide totals[2] = {simrun_place_together(w)}, unused[2] = {0};
#if SIMRUN_COLUMNS
    simrun_multiply_design(w);
#endif
    if (with_value)
        simrun_add_terms(w, totals);
    else
        simrun_add_terms(w, unused);
#if SIMRUN_HAS_derive
    SIMRUN_IN_GROUP_CALL(derive_grad, w);
#endif
    simrun_constrain_grad(w->x, w->params, w->data, w->adjoints, 1, w->g, w->group, w->fault);
    totals[1] = simrun_if_solved(w, totals[1]);
    if (with_value)
        simrun_sum_wides(w->group, totals, 2);
    simrun_heed_together(w);
    return (simrun_density){totals[0], totals[1]};
}

SIMRUN_INLINE simrun_wide simrun_sum_totals(const simrun_worker *w, simrun_wide total) {
    return total;
}

#endif
