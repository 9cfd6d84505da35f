// What becomes of a check that fails in a posterior's hooks.
#ifndef SIMRUN_POSTERIOR_FAULTS_H
#define SIMRUN_POSTERIOR_FAULTS_H

#include <engine/posterior/likelihood/hooks.h>
#include <engine/posterior/space/worker.h>

// Sets the parameters from the position, and returns the log Jacobian.
SIMRUN_INLINE simrun_wide simrun_place(const simrun_worker *w) {
    simrun_clear_Params(w->params);
    simrun_wide log_jacobian = simrun_constrain(w->x, w->params, w->data, w->fault);
    simrun_derive(w);
    return log_jacobian;
}

SIMRUN_INLINE void simrun_report(const simrun_worker *w, uint chain, simrun_fault fault) {
    if (!fault.check || w->report->has_failed || atomic_xchg(&w->report->has_failed, 1))
        return;
    w->report->chain = chain;
    w->report->fault = fault;
}

// A point is rejected anyway if it is not finite, or if its density is not, whichever element
// stands in for the missing one. Were the first element alone tried, a 0 there could cut off part
// of the posterior unnoticed. The last attempt leaves the parameters as they were.
SIMRUN_INLINE bool simrun_is_rejected_anyway(const simrun_worker *w) {
    bool is_finite = true, is_rejected = true;
    SIMRUN_EVERY(k) is_finite &= isfinite(w->x[k]) != 0;
#pragma unroll 1
    for (int stand_in = 2; is_finite && stand_in >= 0; stand_in--) {
        w->fault->stand_in = stand_in;
        real total = simrun_place(w).high + simrun_prior(w);
#pragma unroll 1
        for (int i = 0; i < simrun_observations(w) && isfinite(total); i++)
            total += simrun_likelihood(w, i);
        is_rejected &= !isfinite(total);
    }
    return is_rejected;
}

// Follows each evaluation. The chains that pad a group count for nothing.
SIMRUN_INLINE void simrun_heed(const simrun_worker *w) {
#if SIMRUN_CHECKS
    simrun_fault fault = *w->fault;
    if (!fault.check || w->chain >= w->launch.chains)
        return;
    if (SIMRUN_SOLVES && fault.is_of_solve)
        atomic_max(&w->report->failed_solves[w->launch.phase == SIMRUN_SAMPLING],
                   (uint)(fault.check * SIMRUN_ODE_OUTCOMES + fault.value));
    else if (!w->report->has_failed && !simrun_is_rejected_anyway(w))
        simrun_report(w, simrun_world(w), fault);
#endif
}

// A failed ode_solve rejects the point, even if the model has hidden its NaN, as fmax would.
SIMRUN_INLINE simrun_wide simrun_if_solved(const simrun_worker *w, simrun_wide likelihood) {
    return SIMRUN_SOLVES && w->fault->is_of_solve ? simrun_widen(NAN) : likelihood;
}

#endif
