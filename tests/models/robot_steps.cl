// Trial i takes STEPS steps of the robot from state i.
#include <simrun/trial.h>

#include <simrun/robot.h>

#ifndef STEPS
#define STEPS 1
#endif

typedef struct {
    real qpos[STATES][NQ], qvel[STATES][NV], qacc[STATES][NV];
    real ctrl[STATES][CONTROLS];
} Data;

typedef struct {
    Robot robot;
} Outcome;

void trial(Outcome *out, global const Data *d, Context *c) {
    for (int i = 0; i < NQ; i++)
        out->robot.qpos[i] = d->qpos[c->world][i];
    for (int i = 0; i < NV; i++) {
        out->robot.qvel[i] = d->qvel[c->world][i];
        out->robot.qacc[i] = d->qacc[c->world][i];
    }
    for (int step = 0; step < STEPS; step++)
        robot_step(&out->robot, d->ctrl[c->world]);
}
