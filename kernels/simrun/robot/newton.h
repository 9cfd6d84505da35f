// The accelerations that the soft constraints allow. They minimise a convex cost: the departure
// from free motion, in the metric of the mass matrix, plus half of each pushing row's weight times
// its squared residual. That cost is quadratic while the same rows push, so a step of Newton's
// method that changes no row is exact.
#ifndef SIMRUN_ROBOT_NEWTON_H
#define SIMRUN_ROBOT_NEWTON_H

#include <simrun/robot/rows.h>

// Whole steps usually find the pushing rows soonest, but they can go round in a circle. So later
// ones stop where the cost is least.
#define SIMRUN_BOLD_STEPS 4
#define SIMRUN_MOST_NEWTON_STEPS 100
#define SIMRUN_MOST_PROBES 20

// The share of the cost that rows may hold on the wrong side of 0: about the square of rounding.
#define SIMRUN_SOLVER_TOLERANCE (SIMRUN_DOUBLE ? 1e-24 : 1e-11)

// MuJoCo too takes a larger acceleration for an explosion.
#define SIMRUN_WILDEST 1e10

// Which rows pushed in the last solution is remembered as 0, or as this and a bit for each row.
// Stiff rows have residuals near 0, so that is a better first guess than their signs under the last
// accelerations.
#define SIMRUN_KNOWN 16

// What the rows that change sides add to the quadratic, some way along a step.
typedef struct {
    real slope, curvature;
    real misplaced, cost; // twice the cost in those rows, and in the rows that pushed at the start
} simrun_probe;

SIMRUN_INLINE void simrun_probe_row(simrun_probe *probe, real weight, bool pushes, real residual,
                                    real slope, real length) {
    real reached = residual + length * slope;
    real before = pushes ? weight : 0, change = (reached < 0 ? weight : 0) - before;
    probe->slope += change * reached * slope;
    probe->curvature += change * slope * slope;
    probe->misplaced += (change < 0 ? -change : change) * reached * reached;
    probe->cost += before * reached * reached;
}

SIMRUN_INLINE void simrun_probe_limit(simrun_probe *probe, const simrun_limit *limit, real length) {
    simrun_probe_row(probe, simrun_abs(limit->weight), limit->weight > 0, limit->residual,
                     limit->slope, length);
}

SIMRUN_INLINE void simrun_probe_contact(simrun_probe *probe, const simrun_contact *c, real length) {
    SIMRUN_UNROLLED_FOR (edge, 4)
        simrun_probe_row(probe, c->weight, c->pushing >> edge & 1,
                         simrun_along_edge(c->residual, edge), simrun_along_edge(c->slope, edge),
                         length);
}

SIMRUN_INLINE bool simrun_is_settled(simrun_probe whole_step) {
    return !(whole_step.misplaced > SIMRUN_SOLVER_TOLERANCE * whole_step.cost);
}

// The search for the length of a step, up to 1, at which the cost is least.
typedef struct {
    real low, high, length;
} simrun_bracket;

// Takes in a probe at `length`, and returns whether that is the answer. Without changes of side,
// the cost's slope would be curvature (length - 1).
SIMRUN_INLINE bool simrun_narrow(simrun_bracket *line, simrun_probe probe, real curvature) {
    real length = line->length, slope = curvature * (length - 1) + probe.slope;
    if (slope <= 0)
        line->low = length;
    else
        line->high = length;
    real next = length - slope / (curvature + probe.curvature);
    if (line->low == 1 || fabs(next - length) <= 64 * REAL_EPSILON * length)
        return true;
    line->length = next > line->low && next < line->high ? next : (line->low + line->high) / 2;
    return false;
}

// A row takes the side on which it ends, unless one is `known` for it.
SIMRUN_INLINE void simrun_shift_limit(simrun_limit *limit, real length, uint known) {
    limit->residual += length * limit->slope;
    bool pushes = known ? known & 1 : limit->residual < 0;
    limit->weight = pushes ? simrun_abs(limit->weight) : -simrun_abs(limit->weight);
}

SIMRUN_INLINE void simrun_shift_contact(simrun_contact *c, real length, uint known) {
    uint pushing = 0;
    SIMRUN_UNROLLED_FOR (k, 3)
        c->residual[k] += length * c->slope[k];
    SIMRUN_UNROLLED_FOR (edge, 4)
        pushing |= (uint)(simrun_along_edge(c->residual, edge) < 0) << edge;
    c->pushing = known ? known : pushing;
}

SIMRUN_INLINE uint simrun_known_side(const simrun_limit *limit) {
    return limit->weight == 0 ? 0 : SIMRUN_KNOWN | (limit->weight > 0);
}

#endif
