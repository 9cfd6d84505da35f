// One robot under a linear policy of its normalised observations. A task includes this after it
// has defined:
//
//   SEEN        how many numbers the robot observes
//   MOST_CTRL   the largest size of a control
//   ALIVE       what each step earns until the robot falls
//
// and it then defines `start` and `move`.
#include <simrun/robot.h>

// The policy reads only the first so many of them.
#ifndef INPUTS
#define INPUTS SEEN
#endif

typedef struct {
    // Standing still earns ALIVE too, and evolution would settle for that. So in training the
    // robot gets only this share of it, and only from this step on. A late start pays for a safe
    // gait, and not for a slow fall. Scores outside training always have it all.
    real alive_in_training DEFAULT(0) BETWEEN(0, 1);
    int alive_from_step DEFAULT(0);
} Data;

typedef struct {
    Robot robot;
    real seen[SEEN], ctrl[NU];
    real x;      // m: how far it has come
    real reward; // of the last step
    bool has_fallen;
} Agent;

typedef struct {
    Agent agents[AGENTS];
    real total;
} World;

typedef struct {
    real weights[NU][INPUTS];
    real mean[SEEN] MEAN_OF(seen);
    real scale[SEEN] SCALE_OF(seen);
} Genome;

// Disturbs the robot's starting pose, and fills `seen`.
void start(Agent *me, Rng *rng);

// Moves the robot under `ctrl`, fills `seen` and `has_fallen`, and returns the reward without
// ALIVE.
real move(Agent *me);

real within(real reach, Rng *rng) {
    return reach * (2 * rng_uniform(rng) - 1);
}

void disturb(Robot *robot, real reach, bool speeds_are_normal, Rng *rng) {
    for (int i = 0; i < NQ; i++)
        robot->qpos[i] += within(reach, rng);
    for (int i = 0; i < NV; i++)
        robot->qvel[i] = speeds_are_normal ? reach * rng_normal(rng) : within(reach, rng);
}

// Starts `seen` with the positions from number `first` on, and then the velocities.
void see_joints(Agent *me, int first, real top_speed) {
    for (int i = first; i < NQ; i++)
        me->seen[i - first] = me->robot.qpos[i];
    for (int i = 0; i < NV; i++)
        me->seen[NQ - first + i] = clamp(me->robot.qvel[i], -top_speed, top_speed);
}

real effort(const Agent *me) {
    return dot_product(me->ctrl, me->ctrl, NU);
}

// The mean speed since the last call, which was so many of the robot's steps ago.
real speed_to(real x, int steps, Agent *me) {
    real speed = (x - me->x) / (steps * ROBOT_TIMESTEP);
    me->x = x;
    return speed;
}

void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    Agent me = {0};
    robot_reset(&me.robot);
    start(&me, c->rng);
    w->agents[0] = me;
}

void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {
    real sums[NU] = {0};
#pragma unroll 8 // so that a GPU waits for many weights at once
    for (int i = 0; i < INPUTS; i++) {
        real input = (me->seen[i] - g->mean[i]) * g->scale[i];
        for (int k = 0; k < NU; k++)
            sums[k] += g->weights[k][i] * input;
    }
    for (int k = 0; k < NU; k++)
        me->ctrl[k] = clamp(sums[k], -MOST_CTRL, MOST_CTRL);
    me->reward = move(me);
    real share = c->step >= d->alive_from_step ? d->alive_in_training : 0;
    if (!me->has_fallen)
        me->reward += ALIVE * (c->training ? share : 1);
}

void advance(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    w->total += w->agents[0].reward;
}

bool done(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    return w->agents[0].has_fallen || isnan(w->total);
}

real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    return w->total;
}
