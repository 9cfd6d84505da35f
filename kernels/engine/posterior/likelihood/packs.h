// The density of a group's chains on a CPU, which takes them as one pack: each sets its own
// parameters, and the first work-item runs the hooks for all, with a chain in each lane.
#ifndef SIMRUN_PACKS_H
#define SIMRUN_PACKS_H

#include <engine/posterior/likelihood/faults.h>
#include <engine/posterior/likelihood/slices.h>

// Rows of the exchange: each chain's two totals, and whether a check failed in any lane.
enum { SIMRUN_PACK_FAILED = 4 };

SIMRUN_INLINE void simrun_run_pack(global simrun_storage *chains, global const Data *data,
                                   real beta, bool with_value, local real *exchange) {
    global Params *params[SIMRUN_GROUP], *adjoints[SIMRUN_GROUP];
    double totals[2][SIMRUN_GROUP] = {0};
    simrun_fault fault = {0};
    for (int lane = 0; lane < SIMRUN_GROUP; lane++) {
        params[lane] = &chains[lane].params;
        adjoints[lane] = &chains[lane].adjoints;
    }
    simrun_evaluate_lanes(params, adjoints, totals, data, SIMRUN_TEMPERED ? beta : 1, &fault);
    exchange[SIMRUN_PACK_FAILED * SIMRUN_EXCHANGE_ROW] = fault.check != 0;
    for (int lane = 0; with_value && lane < SIMRUN_GROUP; lane++) {
        for (int k = 0; k < 2; k++) {
            simrun_wide total = simrun_wide_of_double(totals[k][lane]);
            exchange[2 * k * SIMRUN_EXCHANGE_ROW + lane] = total.high;
            exchange[(2 * k + 1) * SIMRUN_EXCHANGE_ROW + lane] = total.low;
        }
    }
}

// Long code is not built a second time without the density.
#define SIMRUN_LONG_PACK (SIMRUN_PACK_LOOPS > 40)

#define SIMRUN_PACK_FUNCTION(name, with_value)                                \
    SIMRUN_OUT_OF_LINE void name(global simrun_storage *restrict chains,      \
                                 global const Data *restrict data, real beta, \
                                 local real *restrict exchange) {             \
        simrun_run_pack(chains, data, beta, with_value, exchange);            \
    }
SIMRUN_PACK_FUNCTION(simrun_pack_density, true)
SIMRUN_PACK_FUNCTION(simrun_pack_gradient, false)

// The lanes share one note of a failed check, so after a failure each chain looks for its own.
SIMRUN_OUT_OF_LINE void simrun_heed_apart(const simrun_worker *w) {
    simrun_place(w);
    (void)simrun_prior(w);
    for (int i = 0; i < SIMRUN_OBSERVATIONS; i++)
        (void)simrun_likelihood(w, i);
    simrun_heed(w);
}

SIMRUN_INLINE simrun_wide simrun_pack_total(const simrun_worker *w, int k) {
    return (simrun_wide){SIMRUN_EXCHANGED(w, 2 * k, 0), SIMRUN_EXCHANGED(w, 2 * k + 1, 0)};
}

SIMRUN_INLINE simrun_density simrun_evaluate_slice(const simrun_worker *w, bool with_value) {
    *w->fault = (simrun_fault){0};
    simrun_clear_unsampled(w->params);
    simrun_wide log_jacobian = simrun_constrain(w->x, w->params, w->data, w->fault);
    SIMRUN_BARRIER(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    global simrun_storage *first = (global simrun_storage *)w->params;
    if (get_local_id(0) == 0 && (with_value || SIMRUN_TEMPERED || SIMRUN_LONG_PACK))
        simrun_pack_density(first, w->data, w->launch.beta, w->exchange);
    else if (get_local_id(0) == 0)
        simrun_pack_gradient(first, w->data, w->launch.beta, w->exchange);
    SIMRUN_BARRIER(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    simrun_constrain_grad(w->x, w->params, w->data, w->adjoints, 1, w->g, w->fault);
    simrun_density density = {simrun_wide_sum(log_jacobian, simrun_pack_total(w, 0)),
                              simrun_pack_total(w, 1)};
#if SIMRUN_CHECKS
    if (w->fault->check || w->exchange[SIMRUN_PACK_FAILED * SIMRUN_EXCHANGE_ROW] != 0)
        simrun_heed_apart(w);
#endif
    density.likelihood = simrun_if_solved(w, density.likelihood);
    return density;
}

#endif
