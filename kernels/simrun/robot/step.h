// The integrators, for a robot on one work-item.
#ifndef SIMRUN_ROBOT_STEP_H
#define SIMRUN_ROBOT_STEP_H

#include <simrun/robot/solver.h>
#include <simrun/robot/standing.h>

#if SIMRUN_ROBOT_READINGS

// Leaves the sums in cfrc_ext, where simrun_robot_describe expects them.
SIMRUN_INLINE void simrun_sum_contact_forces(const simrun_contact *contacts, int count,
                                             RobotReadings *out) {
    SIMRUN_UNROLLED_FOR (body, SIMRUN_NBODY)
        SIMRUN_UNROLLED_FOR (k, 6)
            out->cfrc_ext[body][k] = 0;
    SIMRUN_STAYS_A_LOOP for (const simrun_contact *c = contacts; c < contacts + count; c++) {
        simrun_push load = simrun_push_of(c);
        simrun_triple force = simrun_triple_at(load.force);
        simrun_triple torque = simrun_outer(simrun_triple_at(c->point), force);
        SIMRUN_UNROLLED_FOR (side, 2) {
            int shape = side ? simrun_site_second(c->site) : simrun_site_first(c->site);
            real *sum = out->cfrc_ext[simrun_shape_body(shape)], sign = side ? 1 : -1;
            simrun_put_triple(sum, simrun_along(simrun_triple_at(sum), sign, torque));
            simrun_put_triple(sum + 3, simrun_along(simrun_triple_at(sum + 3), sign, force));
        }
    }
}

#endif

// Where the dynamics are evaluated, and RK4's weighted sums of the rates so far.
typedef struct {
    real qpos[SIMRUN_NQ], qvel[SIMRUN_NV];
    real travel[SIMRUN_NV]; // from the robot's own pose
    real mean_qvel[SIMRUN_NV], mean_qacc[SIMRUN_NV];
} simrun_robot_stage;

// Takes the stage's acceleration into the sums. After the last stage they move the robot, and
// before it they do not: the next stage lies ahead of the robot by this one's rates alone.
SIMRUN_INLINE void simrun_runge_kutta(Robot *robot, simrun_robot_stage *stage, int number,
                                      const real *rate) {
    real share = number == 0 || number == 3 ? 1.0 / 6 : 1.0 / 3, heading[SIMRUN_NV];
    real time = number < 2 ? SIMRUN_ROBOT_TIMESTEP / 2 : SIMRUN_ROBOT_TIMESTEP;
    bool is_last = number == 3;
    simrun_robot_unwind(stage->qvel, stage->travel);
    SIMRUN_UNROLLED_FOR (i, SIMRUN_NV) {
        real mean_qvel = stage->mean_qvel[i] + share * stage->qvel[i];
        real mean_qacc = stage->mean_qacc[i] + share * rate[i];
        heading[i] = is_last ? mean_qvel : stage->qvel[i];
        stage->travel[i] = is_last ? 0 : time * heading[i];
        stage->qvel[i] = robot->qvel[i] + time * (is_last ? mean_qacc : rate[i]);
        stage->mean_qvel[i] = is_last ? 0 : mean_qvel;
        stage->mean_qacc[i] = is_last ? 0 : mean_qacc;
    }
    SIMRUN_UNROLLED_FOR (i, SIMRUN_NQ)
        stage->qpos[i] = robot->qpos[i];
    simrun_robot_move(stage->qpos, heading, time);
}

// The position follows the new velocity.
SIMRUN_INLINE void simrun_euler(simrun_robot_stage *stage, const real *rate) {
    SIMRUN_UNROLLED_FOR (i, SIMRUN_NV)
        stage->qvel[i] += SIMRUN_ROBOT_TIMESTEP * rate[i];
    simrun_robot_move(stage->qpos, stage->qvel, SIMRUN_ROBOT_TIMESTEP);
}

// The program's only copy of the dynamics, however many calls and stages there are. `readings` may
// be null.
static __attribute__((noinline)) void simrun_robot_run(Robot *robot, const real *ctrl, int steps,
                                                       RobotReadings *readings,
                                                       const RobotChanges *changes) {
    simrun_contact contacts[SIMRUN_ROBOT_CONTACTS];
    simrun_robot_stage stage = {0};
    simrun_sides sides = {0};
    real qacc[SIMRUN_NV], rate[SIMRUN_NV];
    SIMRUN_UNROLLED_FOR (i, SIMRUN_NQ)
        stage.qpos[i] = robot->qpos[i];
    SIMRUN_UNROLLED_FOR (i, SIMRUN_NV) {
        stage.qvel[i] = robot->qvel[i];
        qacc[i] = fabs(robot->qacc[i]) < SIMRUN_WILDEST ? robot->qacc[i] : 0;
    }
    int number = 0;
    SIMRUN_STAYS_A_LOOP do {
        int count =
            simrun_accelerate(stage.qpos, stage.qvel, ctrl, changes, qacc, rate, contacts, &sides);
        bool ends_step = number == SIMRUN_ROBOT_STAGES - 1;
#if SIMRUN_ROBOT_READINGS
        if (readings && (steps <= 0 || (steps == 1 && ends_step))) {
            simrun_sum_contact_forces(contacts, count, readings);
            simrun_robot_describe(stage.qpos, stage.qvel, ctrl, changes, readings);
        }
#endif
        if (steps <= 0)
            break;
        if (SIMRUN_ROBOT_STAGES == 1)
            simrun_euler(&stage, rate);
        else
            simrun_runge_kutta(robot, &stage, number, rate);
        number = ends_step ? 0 : number + 1;
        if (!ends_step)
            continue;
        SIMRUN_UNROLLED_FOR (i, SIMRUN_NQ)
            robot->qpos[i] = stage.qpos[i];
        SIMRUN_UNROLLED_FOR (i, SIMRUN_NV)
            robot->qvel[i] = stage.qvel[i];
        steps--;
    }
    while (steps > 0)
        ;
    SIMRUN_UNROLLED_FOR (i, SIMRUN_NV)
        robot->qacc[i] = qacc[i];
}

// The copies leave the caller's own variables free to stay in registers.
SIMRUN_INLINE void simrun_robot_advance(simrun_array robot, simrun_array ctrl, int steps,
                                        simrun_array readings, bool reads, simrun_array changes,
                                        bool has_changes) {
    Robot own;
    RobotReadings own_readings;
    RobotChanges own_changes;
    real own_ctrl[SIMRUN_NU + 1];
    SIMRUN_UNROLLED_FOR (i, SIMRUN_REALS_IN(Robot))
        ((real *)&own)[i] = simrun_get(robot, i);
    SIMRUN_UNROLLED_FOR (i, SIMRUN_NU)
        own_ctrl[i] = simrun_get(ctrl, i);
    SIMRUN_GPU_UNROLL for (int i = 0; i < SIMRUN_ROBOT_CHANGES * SIMRUN_REALS_IN(RobotChanges);
                           i++)((real *)&own_changes)[i] = has_changes ? simrun_get(changes, i) : 0;
    simrun_robot_run(&own, own_ctrl, steps, reads ? &own_readings : 0, &own_changes);
    SIMRUN_UNROLLED_FOR (i, SIMRUN_REALS_IN(Robot))
        simrun_set(robot, i, ((real *)&own)[i]);
    SIMRUN_GPU_UNROLL for (int i = 0; i < reads * SIMRUN_REALS_IN(RobotReadings); i++)
        simrun_set(readings, i, ((real *)&own_readings)[i]);
}

#endif
