// The jointed robot that [model] robot names. A model includes this after its kind's header.
//
// simrun puts the robot's sizes and names before this file, and its code after it. Every pointer
// may be to any address space.
#ifndef SIMRUN_ROBOT_H
#define SIMRUN_ROBOT_H

#include <simrun/arrays.h>

// The seconds in one step.
constant real ROBOT_TIMESTEP = SIMRUN_ROBOT_TIMESTEP;

typedef struct {
    real qpos[SIMRUN_NQ], qvel[SIMRUN_NV];
    real qacc[SIMRUN_NV]; // as last solved for; the next one's solver starts from it
} Robot;

// Members with MuJoCo's names have its meanings. All are along the world's axes.
typedef struct {
    real xpos[SIMRUN_NBODY][3], xquat[SIMRUN_NBODY][4];
    real xipos[SIMRUN_NBODY][3];    // each body's centre of mass
    real velocity[SIMRUN_NBODY][3]; // of xpos
    real centre_of_mass[3];
    real cvel[SIMRUN_NBODY][6];     // angular, then linear
    real cfrc_ext[SIMRUN_NBODY][6]; // of contacts and xfrc_applied: the torque, then the force
    real cinert[SIMRUN_NBODY][10];
    real qfrc_actuator[SIMRUN_NV];
} RobotReadings;

// Zeroed, it changes nothing. An extra of 0.2 is a fifth more than the file says.
typedef struct {
    real xfrc_applied[SIMRUN_NBODY][6]; // at xipos: the force, then the torque
    real qfrc_applied[SIMRUN_NV];
    real extra_mass[SIMRUN_NBODY];
    real extra_strength[SIMRUN_NU ? SIMRUN_NU : 1];
    real extra_friction;
} RobotChanges;

// The file's own pose, at rest.
SIMRUN_SIGNATURE(void robot_reset(Robot *robot));

// One step of the file's integrator.
SIMRUN_SIGNATURE(void robot_step(Robot *robot, const real ctrl[SIMRUN_NU]));
SIMRUN_SIGNATURE(void robot_step_with(Robot *robot, const real ctrl[SIMRUN_NU],
                                      const RobotChanges *changes));

// Several steps. The readings are those of the last evaluation of the dynamics, as mj_step leaves
// them. With no steps, that is an evaluation where the robot stands.
SIMRUN_SIGNATURE(void robot_advance(Robot *robot, const real ctrl[SIMRUN_NU], int steps,
                                    RobotReadings *readings));
SIMRUN_SIGNATURE(void robot_advance_with(Robot *robot, const real ctrl[SIMRUN_NU], int steps,
                                         RobotReadings *readings, const RobotChanges *changes));

// The readings where the robot stands, without solving for forces: cfrc_ext and qfrc_actuator
// are 0.
SIMRUN_SIGNATURE(void robot_read(const Robot *robot, RobotReadings *readings));

#ifndef SIMRUN_HOST

// These are in robot/standing.h, and in robot/step.h or robot/joints/step.h.
SIMRUN_INLINE void simrun_robot_reset(simrun_array robot);
SIMRUN_INLINE void simrun_robot_read(simrun_array robot, simrun_array readings);
SIMRUN_INLINE void simrun_robot_advance(simrun_array robot, simrun_array ctrl, int steps,
                                        simrun_array readings, bool reads, simrun_array changes,
                                        bool has_changes);

#define SIMRUN_NOTHING simrun_wrap(SIMRUN_NO_ADJOINT), false

#define robot_reset(robot) simrun_robot_reset(simrun_wrap(robot))
#define robot_read(robot, readings) simrun_robot_read(simrun_wrap(robot), simrun_wrap(readings))
#define robot_step(robot, ctrl) \
    simrun_robot_advance(simrun_wrap(robot), simrun_wrap(ctrl), 1, SIMRUN_NOTHING, SIMRUN_NOTHING)
#define robot_step_with(robot, ctrl, changes)                                      \
    simrun_robot_advance(simrun_wrap(robot), simrun_wrap(ctrl), 1, SIMRUN_NOTHING, \
                         simrun_wrap(changes), true)
#define robot_advance(robot, ctrl, steps, readings)                                           \
    simrun_robot_advance(simrun_wrap(robot), simrun_wrap(ctrl), steps, simrun_wrap(readings), \
                         true, SIMRUN_NOTHING)
#define robot_advance_with(robot, ctrl, steps, readings, changes)                             \
    simrun_robot_advance(simrun_wrap(robot), simrun_wrap(ctrl), steps, simrun_wrap(readings), \
                         true, simrun_wrap(changes), true)

#endif

#endif
