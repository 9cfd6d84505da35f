// Exchanges between the slices of a chain. The whole group calls each of these together.
#ifndef SIMRUN_SLICES_H
#define SIMRUN_SLICES_H

#include <engine/posterior/space/worker.h>

#define SIMRUN_EXCHANGED(w, row, slice)                                     \
    (w)->exchange[(row)*SIMRUN_EXCHANGE_ROW + (slice)*SIMRUN_GROUP_CHAINS + \
                  get_local_id(0) % SIMRUN_GROUP_CHAINS]

#if SIMRUN_DIMENSION <= SIMRUN_MOST_UNROLLED
#define SIMRUN_UNROLL_PASSES SIMRUN_GPU_UNROLL
#else
#define SIMRUN_UNROLL_PASSES _Pragma("unroll 1")
#endif

// Vectors pass through local memory a few rows at a time.
#define SIMRUN_EACH_PASS(first)                                        \
    SIMRUN_UNROLL_PASSES for (int first = 0; first < SIMRUN_DIMENSION; \
                              first += SIMRUN_EXCHANGE_ROWS)
#define SIMRUN_EACH_IN_PASS(row, first)                         \
    SIMRUN_UNROLL for (int row = 0; row < SIMRUN_EXCHANGE_ROWS; \
                       row++) if (first + row < SIMRUN_DIMENSION)

SIMRUN_INLINE void simrun_meet(void) {
    SIMRUN_BARRIER(CLK_LOCAL_MEM_FENCE);
}

// Gives every slice the leader's position.
SIMRUN_INLINE void simrun_share_position(const simrun_worker *w) {
#if SIMRUN_SLICES > 1
    SIMRUN_EACH_PASS(first) {
        if (w->leads) {
            SIMRUN_EACH_IN_PASS(row, first) SIMRUN_EXCHANGED(w, row, 0) = w->x[first + row];
        }
        simrun_meet();
        SIMRUN_EACH_IN_PASS(row, first) w->x[first + row] = SIMRUN_EXCHANGED(w, row, 0);
        simrun_meet();
    }
#endif
}

// Gives every slice the sum of all their gradients.
SIMRUN_INLINE void simrun_sum_gradients(const simrun_worker *w) {
#if SIMRUN_SLICES > 1
    SIMRUN_EACH_PASS(first) {
        SIMRUN_EACH_IN_PASS(row, first) SIMRUN_EXCHANGED(w, row, w->slice) = w->g[first + row];
        simrun_meet();
        for (int row = w->slice; row < SIMRUN_EXCHANGE_ROWS; row += SIMRUN_SLICES) {
            real sum = 0;
            for (int slice = 0; slice < SIMRUN_SLICES; slice++)
                sum += SIMRUN_EXCHANGED(w, row, slice);
            SIMRUN_EXCHANGED(w, row, 0) = sum;
        }
        simrun_meet();
        SIMRUN_EACH_IN_PASS(row, first) w->g[first + row] = SIMRUN_EXCHANGED(w, row, 0);
        simrun_meet();
    }
#endif
}

// Folds the totals of the first `from` slices onto the first `to`.
SIMRUN_INLINE simrun_wide simrun_fold_totals(const simrun_worker *w, simrun_wide total, int from,
                                             int to) {
    SIMRUN_EXCHANGED(w, 0, w->slice) = total.high;
    SIMRUN_EXCHANGED(w, 1, w->slice) = total.low;
    simrun_meet();
    for (int slice = w->slice + to; slice < (w->slice < to ? from : 0); slice += to)
        total = simrun_wide_sum(
            total, (simrun_wide){SIMRUN_EXCHANGED(w, 0, slice), SIMRUN_EXCHANGED(w, 1, slice)});
    simrun_meet();
    return total;
}

// Gives the leader the sum of all the slices' totals.
SIMRUN_INLINE simrun_wide simrun_sum_totals(const simrun_worker *w, simrun_wide total) {
#if SIMRUN_SLICES > 16
    total = simrun_fold_totals(w, simrun_fold_totals(w, total, SIMRUN_SLICES, 8), 8, 1);
#elif SIMRUN_SLICES > 1
    total = simrun_fold_totals(w, total, SIMRUN_SLICES, 1);
#endif
    return total;
}

// Whether any leader of the group, all of which must evaluate together, still has work.
SIMRUN_INLINE bool simrun_any_busy(const simrun_worker *w, bool busy) {
#if SIMRUN_IN_STEP
    SIMRUN_EXCHANGED(w, 0, w->slice) = busy;
    simrun_meet();
    real busy_chains = 0;
    for (int chain = 0; chain < SIMRUN_GROUP_CHAINS; chain++)
        busy_chains += w->exchange[chain];
    simrun_meet();
    return busy_chains > 0;
#else
    return busy;
#endif
}

#endif
