// Trial i advances the robot from state i under change i. It also reads that state as it is.
#include <simrun/trial.h>

#include <simrun/robot.h>

typedef struct {
    real qpos[STATES][NQ], qvel[STATES][NV], qacc[STATES][NV];
    real ctrl[STATES][CONTROLS];
    RobotChanges changes[STATES];
    int steps[STATES];
} Data;

typedef struct {
    Robot robot;
    RobotReadings before, after;
} Outcome;

void trial(Outcome *out, global const Data *d, Context *c) {
    robot_reset(&out->robot);
    for (int i = 0; i < NQ; i++)
        out->robot.qpos[i] = d->qpos[c->world][i];
    for (int i = 0; i < NV; i++)
        out->robot.qvel[i] = d->qvel[c->world][i];
    robot_read(&out->robot, &out->before);
    robot_advance_with(&out->robot, d->ctrl[c->world], d->steps[c->world], &out->after,
                       &d->changes[c->world]);
}
