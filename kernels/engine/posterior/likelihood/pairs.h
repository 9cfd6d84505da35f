// Where an observation is a long row of data, a GPU takes longer to load it than to use it. So the
// work-items of two chains pair up: each takes half of their observations for both chains, and a
// row that is loaded once serves twice. The whole group calls these together.
#ifndef SIMRUN_PAIRS_H
#define SIMRUN_PAIRS_H

#include <engine/posterior/likelihood/hooks.h>
#include <engine/posterior/likelihood/slices.h>

// Partners lie half a group's chains apart, so that neighbours still load the same row.
#define SIMRUN_PAIR_BIT (SIMRUN_GROUP_CHAINS / 2)

#define SIMRUN_AT_PARTNER(w, row) \
    (w)->exchange[(row)*SIMRUN_EXCHANGE_ROW + (get_local_id(0) ^ SIMRUN_PAIR_BIT)]

// Declares `partner`, a worker with storage of its own for the other chain.
#define SIMRUN_PARTNER(partner, w)                                             \
    simrun_fault partner_fault = {0};                                          \
    Params partner_params, partner_adjoints;                                   \
    real partner_x[SIMRUN_DIMENSION], partner_g[SIMRUN_DIMENSION];             \
    simrun_worker partner##_worker = *(w), *const partner = &partner##_worker; \
    partner->params = &partner_params;                                         \
    partner->adjoints = &partner_adjoints;                                     \
    partner->chain ^= SIMRUN_PAIR_BIT;                                         \
    partner->fault = &partner_fault;                                           \
    partner->x = partner_x;                                                    \
    partner->g = partner_g

// Sets `taken` to what the partner gives. The two may be the same vector.
SIMRUN_INLINE void simrun_swap_vectors(const simrun_worker *w, const real *given, real *taken) {
    SIMRUN_EACH_PASS(first) {
        SIMRUN_EACH_IN_PASS(row, first) SIMRUN_EXCHANGED(w, row, w->slice) = given[first + row];
        simrun_meet();
        SIMRUN_EACH_IN_PASS(row, first) taken[first + row] = SIMRUN_AT_PARTNER(w, row);
        simrun_meet();
    }
}

SIMRUN_INLINE simrun_wide simrun_swap_totals(const simrun_worker *w, simrun_wide given) {
    SIMRUN_EXCHANGED(w, 0, w->slice) = given.high;
    SIMRUN_EXCHANGED(w, 1, w->slice) = given.low;
    simrun_meet();
    simrun_wide taken = {SIMRUN_AT_PARTNER(w, 0), SIMRUN_AT_PARTNER(w, 1)};
    simrun_meet();
    return taken;
}

// Adds to the totals of the worker's own chain, and then of its partner's.
SIMRUN_INLINE void simrun_observe_range_twice(const simrun_worker *w, const simrun_worker *partner,
                                              int first, int count, simrun_wide *totals) {
    real2 sums = 0;
    SIMRUN_GPU_UNROLL
    for (int i = 0; i < count; i++) {
        sums.x += simrun_likelihood_term(w, first + i);
        sums.y += simrun_likelihood_term(partner, first + i);
    }
    totals[0] = simrun_wide_add(totals[0], sums.x);
    totals[1] = simrun_wide_add(totals[1], sums.y);
}

// Returns this slice's total for the worker's own chain, if `with_value`. Each of the two workers
// is left with half of the slice's adjoints.
SIMRUN_INLINE simrun_wide simrun_observe_in_pairs(const simrun_worker *w,
                                                  const simrun_worker *partner, bool with_value) {
    const int runs = SIMRUN_OBSERVATIONS / SIMRUN_RUN, shares = 2 * w->shares;
    const int share = 2 * w->share + ((get_local_id(0) & SIMRUN_PAIR_BIT) != 0);
    simrun_wide totals[2] = {0};
#pragma unroll 1
    for (int run = share; run < runs; run += shares)
        simrun_observe_range_twice(w, partner, run * SIMRUN_RUN, SIMRUN_RUN, totals);
#if SIMRUN_OBSERVATIONS % SIMRUN_RUN
#pragma unroll 1
    for (int i = runs * SIMRUN_RUN + share; i < SIMRUN_OBSERVATIONS; i += shares)
        simrun_observe_range_twice(w, partner, i, 1, totals);
#endif
    return with_value ? simrun_wide_sum(totals[0], simrun_swap_totals(w, totals[1])) : totals[0];
}

#endif
