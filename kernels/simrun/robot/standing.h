// The functions of simrun/robot.h that take no step.
#ifndef SIMRUN_ROBOT_STANDING_H
#define SIMRUN_ROBOT_STANDING_H

#include <simrun/robot/rows.h>

#define SIMRUN_REALS_IN(Type) ((int)(sizeof(Type) / sizeof(real)))

SIMRUN_INLINE void simrun_robot_reset(simrun_array robot) {
    real qpos[SIMRUN_NQ];
    simrun_robot_rest(qpos);
    SIMRUN_UNROLLED_FOR (i, SIMRUN_NQ)
        simrun_set(robot, i, qpos[i]);
    SIMRUN_UNROLLED_FOR (i, 2 * SIMRUN_NV)
        simrun_set(robot, SIMRUN_NQ + i, 0);
}

#if SIMRUN_ROBOT_READINGS

SIMRUN_INLINE void simrun_robot_read(simrun_array robot, simrun_array readings) {
    real state[SIMRUN_NQ + SIMRUN_NV], ctrl[SIMRUN_NU + 1] = {0};
    RobotChanges none = {0};
    RobotReadings own = {0};
    SIMRUN_UNROLLED_FOR (i, SIMRUN_NQ + SIMRUN_NV)
        state[i] = simrun_get(robot, i);
    simrun_robot_describe(state, state + SIMRUN_NQ, ctrl, &none, &own);
    SIMRUN_UNROLLED_FOR (i, SIMRUN_NV)
        own.qfrc_actuator[i] = 0;
    SIMRUN_GPU_UNROLL for (int i = 0; i < SIMRUN_REALS_IN(RobotReadings); i++)
        simrun_set(readings, i, ((real *)&own)[i]);
}

#endif

#endif
