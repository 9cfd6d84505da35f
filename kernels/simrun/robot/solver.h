// The accelerations that the soft constraints allow. They minimise a convex cost: the departure
// from free motion, in the metric of the mass matrix, plus half of each pushing row's weight times
// its squared residual. That cost is quadratic while the same rows push, so a step of Newton's
// method that changes no row is exact.
#ifndef SIMRUN_ROBOT_SOLVER_H
#define SIMRUN_ROBOT_SOLVER_H

// Whole steps usually find the pushing rows soonest, but they can go round in a circle. So later
// ones stop where the cost is least.
#define SIMRUN_BOLD_STEPS 4
#define SIMRUN_MOST_NEWTON_STEPS 100
#define SIMRUN_MOST_PROBES 20

// The share of the cost that rows may hold on the wrong side of 0: about the square of rounding.
#define SIMRUN_SOLVER_TOLERANCE (SIMRUN_DOUBLE ? 1e-24 : 1e-11)

// MuJoCo too takes a larger acceleration for an explosion.
#define SIMRUN_WILDEST 1e10

#define SIMRUN_UNROLLED_FOR(i, n) _Pragma("unroll") for (int i = 0; i < (n); i++)

// Which rows pushed in the last solution. Stiff rows have residuals near 0, so this is a better
// first guess than their signs under the last accelerations. Sites may share a place.
#define SIMRUN_REMEMBERED_SITES (SIMRUN_ROBOT_SITES < 256 ? SIMRUN_ROBOT_SITES + 1 : 256)
#define SIMRUN_KNOWN 16
typedef struct {
    uchar of_limits[SIMRUN_ROBOT_LIMITS + 1]; // 0, or SIMRUN_KNOWN and a bit for each row
    uchar of_sites[SIMRUN_REMEMBERED_SITES];
} simrun_sides;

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

SIMRUN_INLINE simrun_probe simrun_probe_rows(const simrun_limit *limits,
                                             const simrun_contact *contacts, int count,
                                             real length) {
    simrun_probe probe = {0};
    SIMRUN_UNROLLED_FOR (i, SIMRUN_ROBOT_LIMITS)
        simrun_probe_row(&probe, simrun_abs(limits[i].weight), limits[i].weight > 0,
                         limits[i].residual, limits[i].slope, length);
    SIMRUN_STAYS_A_LOOP for (const simrun_contact *c = contacts; c < contacts + count; c++) {
        SIMRUN_UNROLLED_FOR (edge, 4)
            simrun_probe_row(&probe, c->weight, c->pushing >> edge & 1,
                             simrun_along_edge(c->residual, edge),
                             simrun_along_edge(c->slope, edge), length);
    }
    return probe;
}

// The length, up to 1, at which the cost is least. Without changes of side, its slope would be
// curvature (length - 1).
SIMRUN_INLINE real simrun_search_line(const simrun_limit *limits, const simrun_contact *contacts,
                                      int count, real curvature) {
    real low = 0, high = 1, length = 1;
    SIMRUN_STAYS_A_LOOP for (int n = 0; n < SIMRUN_MOST_PROBES; n++) {
        simrun_probe probe = simrun_probe_rows(limits, contacts, count, length);
        real slope = curvature * (length - 1) + probe.slope;
        if (slope <= 0)
            low = length;
        else
            high = length;
        real next = length - slope / (curvature + probe.curvature);
        if (low == 1 || fabs(next - length) <= 64 * REAL_EPSILON * length)
            return length;
        length = next > low && next < high ? next : (low + high) / 2;
    }
    return low > 0 ? low : length;
}

SIMRUN_INLINE void simrun_find_row_slopes(const real *kept, const real *step, real (*motions)[6],
                                          simrun_limit *limits, simrun_contact *contacts,
                                          int count) {
    simrun_robot_project(kept, step, motions, limits);
    SIMRUN_STAYS_A_LOOP for (int i = 0; i < count; i++)
        simrun_relative_motion(&contacts[i], motions, contacts[i].slope);
}

// Each row takes the side on which it ends, or else the one that `sides` remembers for it.
SIMRUN_INLINE void simrun_shift_rows(simrun_limit *limits, simrun_contact *contacts, int count,
                                     real length, const simrun_sides *sides) {
    SIMRUN_UNROLLED_FOR (i, SIMRUN_ROBOT_LIMITS) {
        limits[i].residual += length * limits[i].slope;
        uint known = sides ? sides->of_limits[i] : 0;
        bool pushes = known ? known & 1 : limits[i].residual < 0;
        limits[i].weight = pushes ? simrun_abs(limits[i].weight) : -simrun_abs(limits[i].weight);
    }
    SIMRUN_STAYS_A_LOOP for (simrun_contact *c = contacts; c < contacts + count; c++) {
        uint known = sides ? sides->of_sites[c->site % SIMRUN_REMEMBERED_SITES] : 0, pushing = 0;
        SIMRUN_UNROLLED_FOR (k, 3)
            c->residual[k] += length * c->slope[k];
        SIMRUN_UNROLLED_FOR (edge, 4)
            pushing |= (uint)(simrun_along_edge(c->residual, edge) < 0) << edge;
        c->pushing = known ? known : pushing;
    }
}

SIMRUN_INLINE void simrun_remember_sides(const simrun_limit *limits, const simrun_contact *contacts,
                                         int count, simrun_sides *sides) {
    SIMRUN_UNROLLED_FOR (i, SIMRUN_ROBOT_LIMITS)
        sides->of_limits[i] = limits[i].weight == 0 ? 0 : SIMRUN_KNOWN | (limits[i].weight > 0);
    SIMRUN_STAYS_A_LOOP for (const simrun_contact *c = contacts; c < contacts + count; c++) {
        sides->of_sites[c->site % SIMRUN_REMEMBERED_SITES] = SIMRUN_KNOWN | c->pushing;
    }
}

// Improves qacc until it is the solution. Returns whether it got there.
SIMRUN_INLINE bool simrun_settle_rows(const real *kept, real (*motions)[6], simrun_limit *limits,
                                      simrun_contact *contacts, int count, real *qacc,
                                      const simrun_sides *sides) {
    simrun_find_row_slopes(kept, qacc, motions, limits, contacts, count);
    simrun_shift_rows(limits, contacts, count, 1, sides);
    SIMRUN_STAYS_A_LOOP for (int n = 0; n < SIMRUN_MOST_NEWTON_STEPS; n++) {
        real hessian[SIMRUN_ROBOT_HESSIAN], force[SIMRUN_NV], step[SIMRUN_NV];
        simrun_robot_begin(kept, qacc, limits, hessian, force);
        simrun_robot_press(kept, contacts, count, hessian, force);
        real curvature = simrun_robot_solve(hessian, force, step);
        simrun_find_row_slopes(kept, step, motions, limits, contacts, count);
        simrun_probe probe = simrun_probe_rows(limits, contacts, count, 1);
        bool is_settled = !(probe.misplaced > SIMRUN_SOLVER_TOLERANCE * probe.cost);
        real length = is_settled || n < SIMRUN_BOLD_STEPS
                          ? 1
                          : simrun_search_line(limits, contacts, count, curvature);
        SIMRUN_UNROLLED_FOR (i, SIMRUN_NV)
            qacc[i] += length * step[i];
        simrun_shift_rows(limits, contacts, count, length, 0);
        if (is_settled)
            return true;
    }
    return false;
}

// One evaluation of the dynamics. qacc starts as a guess. `rate` is what the integrator adds to the
// velocity. Both are NaN if the robot has exploded, or cannot be solved for. Returns the number of
// contacts.
SIMRUN_INLINE int simrun_accelerate(const real *qpos, const real *qvel, const real *ctrl,
                                    const RobotChanges *changes, real *qacc, real *rate,
                                    simrun_contact *contacts, simrun_sides *sides) {
    real kept[SIMRUN_ROBOT_KEPT], shapes[SIMRUN_ROBOT_SHAPES + 1][6], motions[SIMRUN_NBODY][6];
    simrun_limit limits[SIMRUN_ROBOT_LIMITS + 1];
    uint near[SIMRUN_ROBOT_WORDS + 1];
    simrun_robot_prepare(qpos, qvel, ctrl, changes, kept, limits, shapes, near, motions);
    real grip = SIMRUN_ROBOT_CHANGES ? 1 + changes->extra_friction : 1;
    int found = simrun_find_contacts(near, shapes, grip, motions, contacts);
    int count = min(found, SIMRUN_ROBOT_CONTACTS);
    bool is_sound =
        simrun_settle_rows(kept, motions, limits, contacts, count, qacc, sides) && count == found;
    simrun_remember_sides(limits, contacts, count, sides);
    SIMRUN_UNROLLED_FOR (i, SIMRUN_NV)
        is_sound &= qacc[i] > -SIMRUN_WILDEST && qacc[i] < SIMRUN_WILDEST;
    SIMRUN_UNROLLED_FOR (i, SIMRUN_NV)
        qacc[i] = is_sound ? qacc[i] : NAN;
    simrun_robot_damp(kept, qacc, rate);
    return count;
}

#endif
