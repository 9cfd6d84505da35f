// The map x = centre + L z from whitened coordinates z, in which the posterior is near a standard
// normal. The buffer holds the centre, then L: its lower triangle by rows, or its diagonal.
#ifndef SIMRUN_METRIC_H
#define SIMRUN_METRIC_H

#include <engine/posterior/worker.h>
#include <simrun/rng.h>

#if SIMRUN_DENSE
#define SIMRUN_FACTOR(w, i, j) (w)->metric[SIMRUN_DIMENSION + (i) * ((i) + 1) / 2 + (j)]
#define SIMRUN_EACH_IN_ROW(j, i) SIMRUN_UNROLL for (int j = 0; j <= i; j++)
#else
#define SIMRUN_FACTOR(w, i, j) (w)->metric[SIMRUN_DIMENSION + (i)]
#define SIMRUN_EACH_IN_ROW(j, i) for (int j = i; j <= i; j++)
#endif

// x += time L r
SIMRUN_INLINE void simrun_drift(const simrun_worker *w, real time) {
    SIMRUN_EACH(i) {
        real velocity = 0;
        SIMRUN_EACH_IN_ROW(j, i) velocity += SIMRUN_FACTOR(w, i, j) * w->r[j];
        w->x[i] += time * velocity;
    }
}

// r += time L' g
SIMRUN_INLINE void simrun_kick(const simrun_worker *w, real time) {
    SIMRUN_EACH(i) {
        real impulse = time * w->g[i];
        SIMRUN_EACH_IN_ROW(j, i) w->r[j] += SIMRUN_FACTOR(w, i, j) * impulse;
    }
}

// Sets r to the whitened gradient.
SIMRUN_INLINE void simrun_whiten_gradient(const simrun_worker *w) {
    SIMRUN_EACH(k) w->r[k] = 0;
    simrun_kick(w, 1);
}

// Sets x to the whitened form of a stored position.
SIMRUN_INLINE void simrun_whiten(const simrun_worker *w, global const real *position) {
    SIMRUN_EACH(i) {
        real rest = SIMRUN_ROW(position, i) - w->metric[i];
        SIMRUN_EACH_IN_ROW(j, i) if (j < i) rest -= SIMRUN_FACTOR(w, i, j) * w->x[j];
        w->x[i] = rest / SIMRUN_FACTOR(w, i, i);
    }
}

SIMRUN_INLINE void simrun_draw_momentum(const simrun_worker *w, Rng *rng) {
    SIMRUN_EACH(k) w->r[k] = rng_normal(rng);
}

SIMRUN_INLINE simrun_wide simrun_kinetic_energy(const simrun_worker *w) {
    simrun_wide total = simrun_widen(0);
    real run = 0;
    SIMRUN_EACH(k) {
        run += w->r[k] * w->r[k] / 2;
        if (k % 32 == 31) {
            total = simrun_wide_add(total, run);
            run = 0;
        }
    }
    return simrun_wide_add(total, run);
}

#endif
