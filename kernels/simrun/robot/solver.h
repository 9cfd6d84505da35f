// Newton's method on one work-item, over the robot's straight code.
#ifndef SIMRUN_ROBOT_SOLVER_H
#define SIMRUN_ROBOT_SOLVER_H

#include <simrun/robot/newton.h>

// The sides of the last solution. Sites may share a place.
#define SIMRUN_REMEMBERED_SITES (SIMRUN_ROBOT_SITES < 256 ? SIMRUN_ROBOT_SITES + 1 : 256)
typedef struct {
    uchar of_limits[SIMRUN_ROBOT_LIMITS + 1];
    uchar of_sites[SIMRUN_REMEMBERED_SITES];
} simrun_sides;

SIMRUN_INLINE simrun_probe simrun_probe_rows(const simrun_limit *limits,
                                             const simrun_contact *contacts, int count,
                                             real length) {
    simrun_probe probe = {0};
    SIMRUN_UNROLLED_FOR (i, SIMRUN_ROBOT_LIMITS)
        simrun_probe_limit(&probe, &limits[i], length);
    SIMRUN_STAYS_A_LOOP for (const simrun_contact *c = contacts; c < contacts + count; c++)
        simrun_probe_contact(&probe, c, length);
    return probe;
}

SIMRUN_INLINE real simrun_search_line(const simrun_limit *limits, const simrun_contact *contacts,
                                      int count, real curvature) {
    simrun_bracket line = {0, 1, 1};
    SIMRUN_STAYS_A_LOOP for (int n = 0; n < SIMRUN_MOST_PROBES; n++) {
        if (simrun_narrow(&line, simrun_probe_rows(limits, contacts, count, line.length),
                          curvature))
            return line.length;
    }
    return line.low > 0 ? line.low : line.length;
}

SIMRUN_INLINE void simrun_find_row_slopes(const real *kept, const real *step, real (*motions)[6],
                                          simrun_limit *limits, simrun_contact *contacts,
                                          int count) {
    simrun_robot_project(kept, step, motions, limits);
    SIMRUN_STAYS_A_LOOP for (simrun_contact *c = contacts; c < contacts + count; c++)
        simrun_relative_motion(c, motions[c->welds[0]], motions[c->welds[1]], c->slope);
}

SIMRUN_INLINE void simrun_shift_rows(simrun_limit *limits, simrun_contact *contacts, int count,
                                     real length, const simrun_sides *sides) {
    SIMRUN_UNROLLED_FOR (i, SIMRUN_ROBOT_LIMITS)
        simrun_shift_limit(&limits[i], length, sides ? sides->of_limits[i] : 0);
    SIMRUN_STAYS_A_LOOP for (simrun_contact *c = contacts; c < contacts + count; c++)
        simrun_shift_contact(c, length,
                             sides ? sides->of_sites[c->site % SIMRUN_REMEMBERED_SITES] : 0);
}

SIMRUN_INLINE void simrun_remember_sides(const simrun_limit *limits, const simrun_contact *contacts,
                                         int count, simrun_sides *sides) {
    SIMRUN_UNROLLED_FOR (i, SIMRUN_ROBOT_LIMITS)
        sides->of_limits[i] = simrun_known_side(&limits[i]);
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
        bool is_settled = simrun_is_settled(simrun_probe_rows(limits, contacts, count, 1));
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
