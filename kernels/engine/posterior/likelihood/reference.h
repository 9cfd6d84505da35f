// The mixture that tempering and smc start from, which can be drawn exactly. See protocol.h.
#ifndef SIMRUN_REFERENCE_H
#define SIMRUN_REFERENCE_H

#include <engine/posterior/space/worker.h>

#define SIMRUN_DEGREES SIMRUN_FREEDOM(SIMRUN_DIMENSION)
#define SIMRUN_ROOT_ENTRIES \
    (SIMRUN_DENSE ? SIMRUN_DIMENSION * (SIMRUN_DIMENSION + 1) / 2 : SIMRUN_DIMENSION)

// Entry (i, j) of the inverse factor, and the loop over a row of it.
#define SIMRUN_ROOT(component, i, j)                         \
    (component)[SIMRUN_COMPONENT_CENTRE + SIMRUN_DIMENSION + \
                (SIMRUN_DENSE ? (i) * ((i) + 1) / 2 + (j) : (i))]
#define SIMRUN_EACH_IN_ROOT(j, i) SIMRUN_UNROLL for (int j = SIMRUN_DENSE ? 0 : (i); j <= (i); j++)

SIMRUN_INLINE global const real *simrun_component(const simrun_worker *w, uint number) {
    return w->metric + SIMRUN_METRIC_REALS +
           (size_t)number * (SIMRUN_COMPONENT_CENTRE + SIMRUN_DIMENSION + SIMRUN_ROOT_ENTRIES);
}

// Coordinate i of the position, as the component whitens it.
SIMRUN_INLINE real simrun_standardised(const simrun_worker *w, global const real *component,
                                       int i) {
    real sum = 0;
    SIMRUN_EACH_IN_ROOT(j, i)
    sum += SIMRUN_ROOT(component, i, j) * (w->x[j] - component[SIMRUN_COMPONENT_CENTRE + j]);
    return sum;
}

SIMRUN_INLINE real simrun_square_distance(const simrun_worker *w, global const real *component) {
    real square = 0;
    SIMRUN_EACH(i) {
        real u = simrun_standardised(w, component, i);
        square += u * u;
    }
    simrun_sum_coordinates(w, &square, 1);
    return fmin(square, (real)1e37f);
}

SIMRUN_INLINE real simrun_component_density(global const real *component, real square) {
    return component[SIMRUN_COMPONENT_LOG_PEAK] -
           (SIMRUN_DEGREES + SIMRUN_DIMENSION) * 0.5f * log1p(square / SIMRUN_DEGREES);
}

// Adds the gradient of -pull / 2 times the square distance. In a work-group each work-item may add
// only to its own coordinates.
SIMRUN_INLINE void simrun_pull(const simrun_worker *w, global const real *component, real pull) {
#if SIMRUN_BY_GROUP && SIMRUN_DENSE
    for (int i = 0; i < SIMRUN_DIMENSION; i++) {
        real slope = pull * simrun_standardised(w, component, i);
        SIMRUN_EACH_IN_TURN(j) if (j <= i) w->g[j] -= SIMRUN_ROOT(component, i, j) * slope;
    }
    simrun_meet_group();
#else
    SIMRUN_EACH(i) {
        real slope = pull * simrun_standardised(w, component, i);
        SIMRUN_EACH_IN_ROOT(j, i) w->g[j] -= SIMRUN_ROOT(component, i, j) * slope;
    }
#endif
}

// Returns the reference's log density, and adds `power` times its gradient to the worker's. The
// first pass over the components finds the total, and the second each one's share of it.
SIMRUN_INLINE real simrun_add_reference(const simrun_worker *w, real power) {
    real total = -INFINITY;
    uint count = w->launch.components, passes = SIMRUN_GRADIENTS && power > 0 ? 2 : 1;
#pragma unroll 1
    for (uint visit = 0; visit < passes * count; visit++) {
        global const real *component = simrun_component(w, visit % count);
        real square = simrun_square_distance(w, component);
        real term = simrun_component_density(component, square);
        if (visit < count) {
            total = fmax(total, term) + log1p(exp(-fabs(total - term)));
        } else if (term > total - 20) {
            real pull = power * exp(term - total) * (SIMRUN_DEGREES + SIMRUN_DIMENSION) /
                        (SIMRUN_DEGREES + square);
            simrun_pull(w, component, pull);
        }
    }
    return total;
}

#endif
