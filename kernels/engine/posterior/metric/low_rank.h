// A diagonal metric with a few learnt directions: L = D (I + U (S - I) U'), where the columns of U
// are orthonormal and S has their stretches. Being orthogonal, they can be taken a bundle at a
// time.
#ifndef SIMRUN_METRIC_LOW_RANK_H
#define SIMRUN_METRIC_LOW_RANK_H

#include <engine/posterior/space/worker.h>

#define SIMRUN_SCALE(w, k) (w)->metric[SIMRUN_DIMENSION + (k)]
#define SIMRUN_STRETCH_ALONG(w, j) (w)->metric[SIMRUN_STRETCH_PLACE(SIMRUN_DIMENSION, j)]
#define SIMRUN_DIRECTION(w, j, k) (w)->metric[SIMRUN_DIRECTION_PLACE(SIMRUN_DIMENSION, j) + (k)]

// Zeros fill the last bundle.
#define SIMRUN_EACH_BUNDLE(first, w)                                                           \
    for (int first = 0, rank = (w)->metric[SIMRUN_RANK_PLACE(SIMRUN_DIMENSION)]; first < rank; \
         first += SIMRUN_BUNDLE)
#define SIMRUN_EACH_IN_BUNDLE(j) _Pragma("unroll") for (int j = 0; j < SIMRUN_BUNDLE; j++)

// Sets the weights of a bundle's directions in the change that stretching makes to `vector`, or
// that undoing it does.
SIMRUN_INLINE void simrun_weigh_bundle(const simrun_worker *w, int first,
                                       SIMRUN_COORDINATES const real *vector, bool undoes,
                                       real *weights) {
#if !SIMRUN_GPU // which lets a CPU's compiler take the sums in vectors, in an order that it fixes
#pragma clang fp reassociate(on)
#endif
    SIMRUN_EACH_IN_BUNDLE(j) weights[j] = 0;
    SIMRUN_EACH(k) {
        SIMRUN_EACH_IN_BUNDLE(j) weights[j] += SIMRUN_DIRECTION(w, first + j, k) * vector[k];
    }
    simrun_sum_coordinates(w, weights, SIMRUN_BUNDLE);
    SIMRUN_EACH_IN_BUNDLE(j) {
        real stretch = SIMRUN_STRETCH_ALONG(w, first + j);
        weights[j] *= (undoes ? 1 / stretch : stretch) - 1;
    }
}

SIMRUN_INLINE real simrun_bundle_change(const simrun_worker *w, int first, const real *weights,
                                        int k) {
    real change = 0;
    SIMRUN_EACH_IN_BUNDLE(j) change += SIMRUN_DIRECTION(w, first + j, k) * weights[j];
    return change;
}

SIMRUN_INLINE void simrun_apply_directions(const simrun_worker *w, SIMRUN_COORDINATES real *vector,
                                           bool undoes) {
    SIMRUN_EACH_BUNDLE(first, w) {
        real weights[SIMRUN_BUNDLE];
        simrun_weigh_bundle(w, first, vector, undoes, weights);
        SIMRUN_EACH(k) vector[k] += simrun_bundle_change(w, first, weights, k);
    }
}

SIMRUN_INLINE void simrun_drift(const simrun_worker *w, real time) {
    SIMRUN_EACH(k) w->x[k] += time * (SIMRUN_SCALE(w, k) * w->r[k]);
    SIMRUN_EACH_BUNDLE(first, w) {
        real weights[SIMRUN_BUNDLE];
        simrun_weigh_bundle(w, first, w->r, false, weights);
        SIMRUN_EACH(k) {
            w->x[k] += time * (SIMRUN_SCALE(w, k) * simrun_bundle_change(w, first, weights, k));
        }
    }
}

SIMRUN_INLINE void simrun_whiten_gradient(const simrun_worker *w) {
    SIMRUN_EACH(k) w->g[k] *= SIMRUN_SCALE(w, k);
    simrun_apply_directions(w, w->g, false);
}

SIMRUN_INLINE void simrun_whiten(const simrun_worker *w, global const real *position) {
    SIMRUN_EACH(k) w->x[k] = (SIMRUN_ROW(position, k) - w->metric[k]) / SIMRUN_SCALE(w, k);
    simrun_apply_directions(w, w->x, true);
}

#endif
