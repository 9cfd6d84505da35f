// The robot of the pilot that chooses the precision, which only the host reads. It has no dynamics:
// every joint speeds up by 1 and a control, so that the model's own arithmetic meets small moves.
// simrun_rest_pose and simrun_speed_of_place, which is -1 within a quaternion, come before it.
#ifndef SIMRUN_ROBOT_STAND_IN_H
#define SIMRUN_ROBOT_STAND_IN_H

SIMRUN_INLINE void simrun_stand_in_reset(real *robot) {
    for (int i = 0; i < SIMRUN_NQ + 2 * SIMRUN_NV; i++)
        robot[i] = i < SIMRUN_NQ ? simrun_rest_pose[i] : 0;
}

// Every body is upright and of unit mass, at the first three numbers of qpos.
SIMRUN_INLINE void simrun_stand_in_read(const Robot *robot, RobotReadings *readings) {
    *readings = (RobotReadings){0};
    for (int body = 0; body < SIMRUN_NBODY; body++) {
        readings->xquat[body][0] = readings->cinert[body][9] = 1;
        for (int k = 0; body > 0 && k < 3; k++) {
            real place = robot->qpos[k % SIMRUN_NQ], speed = robot->qvel[k % SIMRUN_NV];
            readings->xpos[body][k] = readings->xipos[body][k] = place;
            readings->velocity[body][k] = readings->cvel[body][3 + k] = speed;
            readings->centre_of_mass[k] = place;
        }
    }
}

SIMRUN_INLINE void simrun_stand_in_steps(Robot *robot, const real *ctrl, int steps) {
    real time = steps > 0 ? steps * SIMRUN_ROBOT_TIMESTEP : 0;
    for (int i = 0; i < SIMRUN_NV; i++) {
        robot->qacc[i] = 1 + (i < SIMRUN_NU ? ctrl[i] : 0);
        robot->qvel[i] += time * robot->qacc[i];
    }
    for (int i = 0; i < SIMRUN_NQ; i++)
        if (simrun_speed_of_place[i] >= 0)
            robot->qpos[i] += time * robot->qvel[simrun_speed_of_place[i]];
}

#define robot_reset(robot) simrun_stand_in_reset((real *)(robot))
#define robot_read(robot, readings) simrun_stand_in_read(robot, readings)
#define robot_step(robot, ctrl) simrun_stand_in_steps(robot, ctrl, 1)
#define robot_step_with(robot, ctrl, changes) simrun_stand_in_steps(robot, ctrl, 1)
#define robot_advance(robot, ctrl, steps, readings) \
    (simrun_stand_in_steps(robot, ctrl, steps), simrun_stand_in_read(robot, readings))
#define robot_advance_with(robot, ctrl, steps, readings, changes) \
    (simrun_stand_in_steps(robot, ctrl, steps), simrun_stand_in_read(robot, readings))

#endif
