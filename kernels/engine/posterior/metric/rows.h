// A diagonal metric, or a dense one of few dimensions, whose lower triangle lies by rows.
#ifndef SIMRUN_METRIC_ROWS_H
#define SIMRUN_METRIC_ROWS_H

#include <engine/posterior/space/worker.h>

#if SIMRUN_DENSE
#define SIMRUN_PLACE(i, j) (SIMRUN_DIMENSION + (i) * ((i) + 1) / 2 + (j))
#define SIMRUN_FIRST_IN_ROW(i) 0
#else
#define SIMRUN_PLACE(i, j) (SIMRUN_DIMENSION + (i))
#define SIMRUN_FIRST_IN_ROW(i) (i)
#endif

#define SIMRUN_FACTOR(w, i, j) (w)->metric[SIMRUN_PLACE(i, j)]
#define SIMRUN_EACH_IN_ROW(j, i) SIMRUN_UNROLL for (int j = SIMRUN_FIRST_IN_ROW(i); j <= i; j++)

// Only adaptation whitens, and there a large unrolled triangle takes longer to build than it saves.
#if SIMRUN_LARGE_METRIC
#define SIMRUN_ROLLED _Pragma("unroll 1")
#else
#define SIMRUN_ROLLED SIMRUN_UNROLL
#endif

// In unrolled code, loading by fours spares the compiler seconds of joining single loads.
#if SIMRUN_LARGE_METRIC
#define SIMRUN_QUICK_FACTOR(w, i, j) \
    ((global const simrun_quad *)(w)->metric)[SIMRUN_PLACE(i, j) / 4][SIMRUN_PLACE(i, j) % 4]
#else
#define SIMRUN_QUICK_FACTOR SIMRUN_FACTOR
#endif

// Always true, but NVIDIA's compiler cannot tell. Outside a branch it would load a large metric
// ahead of time, and spill it. With slices, the leader is in a branch already.
SIMRUN_INLINE bool simrun_uses_metric(const simrun_worker *w) {
    return !SIMRUN_LARGE_METRIC || SIMRUN_SLICES > 1 ||
           (SIMRUN_BITS_OF(w->x[0]) | w->launch.chains) != 0;
}

#if SIMRUN_SMALL_METRIC && (SIMRUN_GPU || SIMRUN_DIMENSION <= 4)

// L is its diagonal times a triangle with ones there, which saves a product in each row of the
// drift. The quotients are taken once in a launch.
#define SIMRUN_EACH_BEFORE(k, end) SIMRUN_UNROLL for (int k = 0; k < end; k++)
#define SIMRUN_UNIT_FACTOR(w, i, j) (SIMRUN_FACTOR(w, i, j) * (1 / SIMRUN_FACTOR(w, i, i)))

SIMRUN_INLINE void simrun_drift(const simrun_worker *w, real time) {
    SIMRUN_EACH(i) {
        real velocity = w->r[i];
        SIMRUN_EACH_BEFORE(j, i) velocity += SIMRUN_UNIT_FACTOR(w, i, j) * w->r[j];
        w->x[i] += time * SIMRUN_FACTOR(w, i, i) * velocity;
    }
}

SIMRUN_INLINE void simrun_whiten_gradient(const simrun_worker *w) {
    SIMRUN_EACH(i) {
        w->g[i] *= SIMRUN_FACTOR(w, i, i);
        SIMRUN_EACH_BEFORE(j, i) w->g[j] += SIMRUN_UNIT_FACTOR(w, i, j) * w->g[i];
    }
}

#elif SIMRUN_DENSE && !SIMRUN_GPU

// A CPU takes the rows of L in pieces, since its compiler makes little of a triangle.
#define SIMRUN_PIECES ((SIMRUN_DIMENSION + SIMRUN_PIECE - 1) / SIMRUN_PIECE)
typedef real simrun_piece __attribute__((ext_vector_type(SIMRUN_PIECE), aligned(sizeof(real))));

// Row i from column `first` on, with zeros past the diagonal.
SIMRUN_INLINE simrun_piece simrun_factor_piece(const simrun_worker *w, int i, int first) {
    simrun_piece columns = {0, 1, 2, 3, 4, 5, 6, 7};
    simrun_piece piece = *(global const simrun_piece *)&SIMRUN_FACTOR(w, i, first);
    return columns <= (real)(i - first) ? piece : 0;
}

SIMRUN_INLINE void simrun_drift(const simrun_worker *w, real time) {
    simrun_piece r[SIMRUN_PIECES] = {0};
    SIMRUN_EACH(k)((real *)r)[k] = w->r[k];
    SIMRUN_EACH(i) {
        simrun_piece sum = 0;
        for (int first = 0; first <= i; first += SIMRUN_PIECE)
            sum += simrun_factor_piece(w, i, first) * r[first / SIMRUN_PIECE];
        real2 pair = (sum.lo + sum.hi).lo + (sum.lo + sum.hi).hi;
        w->x[i] += time * (pair.x + pair.y);
    }
}

SIMRUN_INLINE void simrun_whiten_gradient(const simrun_worker *w) {
    simrun_piece force[SIMRUN_PIECES];
    for (int first = 0; first < SIMRUN_DIMENSION; first += SIMRUN_PIECE) {
        simrun_piece sum = 0;
        for (int i = first; i < SIMRUN_DIMENSION; i++)
            sum += simrun_factor_piece(w, i, first) * w->g[i];
        force[first / SIMRUN_PIECE] = sum;
    }
    SIMRUN_EACH(k) w->g[k] = ((real *)force)[k];
}

#else

SIMRUN_INLINE void simrun_drift(const simrun_worker *w, real time) {
    if (!simrun_uses_metric(w))
        return;
    SIMRUN_EACH(i) {
        real velocity = 0;
        SIMRUN_EACH_IN_ROW(j, i) velocity += SIMRUN_QUICK_FACTOR(w, i, j) * w->r[j];
        w->x[i] += time * velocity;
    }
}

SIMRUN_INLINE void simrun_whiten_gradient(const simrun_worker *w) {
    if (!simrun_uses_metric(w))
        return;
    SIMRUN_EACH(i) {
        real slope = w->g[i];
        w->g[i] = 0;
        SIMRUN_EACH_IN_ROW(j, i) w->g[j] += SIMRUN_QUICK_FACTOR(w, i, j) * slope;
    }
}

#endif

SIMRUN_INLINE void simrun_whiten(const simrun_worker *w, global const real *position) {
    SIMRUN_ROLLED SIMRUN_EACH_IN_TURN(i) {
        real rest = SIMRUN_ROW(position, i) - w->metric[i];
        for (int j = SIMRUN_FIRST_IN_ROW(i); j < i; j++)
            rest -= SIMRUN_FACTOR(w, i, j) * w->x[j];
        w->x[i] = rest / SIMRUN_FACTOR(w, i, i);
    }
}

#endif
