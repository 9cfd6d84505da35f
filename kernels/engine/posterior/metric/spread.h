// A dense metric for a chain that has a work-group. Each work-item takes the rows, or the columns,
// of its own coordinates.
#ifndef SIMRUN_METRIC_SPREAD_H
#define SIMRUN_METRIC_SPREAD_H

#include <engine/posterior/space/worker.h>

SIMRUN_INLINE real simrun_factor(const simrun_worker *w, uint i, uint j) {
    return w->metric[SIMRUN_DIMENSION > SIMRUN_MOST_UNROLLED
                         ? SIMRUN_BLOCKED_PLACE(SIMRUN_DIMENSION, i, j)
                         : SIMRUN_DIMENSION + i * (i + 1) / 2 + j];
}

SIMRUN_INLINE void simrun_drift(const simrun_worker *w, real time) {
    simrun_meet_group();
    SIMRUN_EACH_IN_TURN(i) {
        real velocity = 0;
        for (int j = 0; j <= i; j++)
            velocity += simrun_factor(w, i, j) * w->r[j];
        w->x[i] += time * velocity;
    }
}

// Column j needs only the entries from j on, so each round may overwrite its own.
SIMRUN_INLINE void simrun_whiten_gradient(const simrun_worker *w) {
    simrun_meet_group();
    for (int first = 0; first < SIMRUN_DIMENSION; first += SIMRUN_GROUP) {
        int j = first + SIMRUN_MEMBER;
        real force = 0;
        for (int i = j; i < SIMRUN_DIMENSION; i++)
            force += simrun_factor(w, i, j) * w->g[i];
        simrun_meet_group();
        if (j < SIMRUN_DIMENSION)
            w->g[j] = force;
    }
}

// Forward substitution, a column at a time.
SIMRUN_INLINE void simrun_whiten(const simrun_worker *w, global const real *position) {
    SIMRUN_EACH(i) w->x[i] = SIMRUN_ROW(position, i) - w->metric[i];
    for (int j = 0; j < SIMRUN_DIMENSION; j++) {
        simrun_meet_group();
        real z = w->x[j] / simrun_factor(w, j, j);
        SIMRUN_EACH_IN_TURN(i) if (i > j) w->x[i] -= simrun_factor(w, i, j) * z;
    }
    simrun_meet_group();
    SIMRUN_EACH(i) w->x[i] /= simrun_factor(w, i, i);
}

#endif
