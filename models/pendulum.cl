// Gymnasium's Pendulum-v1: swing a pendulum up and hold it there, with a motor too weak to lift it.
#include <simrun/world.h>

#define AGENTS 1

#ifndef HIDDEN
#define HIDDEN 8
#endif

#define GRAVITY 10.0
#define MASS 1.0
#define LENGTH 1.0
#define MOST_TORQUE 2.0
#define MOST_SPIN 8.0
#define TIME_STEP 0.05

typedef struct {
    real angle, spin; // rad from upright, rad/s
    real torque;      // N m
    real reward;      // so far
} Agent;

// How `simrun report` draws it.
#define ROD_AND_PIVOT                                                                     \
    DRAW_CAPSULE(0, 0, -sin(me->angle) * LENGTH, cos(me->angle) * LENGTH, 0.06, 0x2a78d6) \
    DRAW_DISC(0, 0, 0.03, 0xe08a1e)

typedef struct {
    Agent agents[AGENTS] ROD_AND_PIVOT;
} World;

typedef struct {
    real hidden_weights[HIDDEN][3] BETWEEN(-5, 5);
    real hidden_bias[HIDDEN] BETWEEN(-5, 5);
    real output_weights[HIDDEN] BETWEEN(-5, 5);
    real output_bias BETWEEN(-5, 5);
} Genome;

real decide(const Agent *me, shared const Genome *g) {
    real seen[3] = {cos(me->angle), sin(me->angle), me->spin / 4};
    real hidden[HIDDEN], effort;
    dense_layer(hidden, g->hidden_weights, g->hidden_bias, seen, HIDDEN, 3, quick_tanh);
    dense_layer(&effort, g->output_weights, &g->output_bias, hidden, 1, HIDDEN, quick_tanh);
    return MOST_TORQUE * effort;
}

// One semi-implicit Euler step.
void move(Agent *me) {
    real turning =
        3 * GRAVITY / (2 * LENGTH) * sin(me->angle) + 3 / (MASS * LENGTH * LENGTH) * me->torque;
    me->spin = clamp(me->spin + TIME_STEP * turning, -MOST_SPIN, MOST_SPIN);
    me->angle += TIME_STEP * me->spin;
}

void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    w->agents[0].angle = M_PI * (2 * rng_uniform(c->rng) - 1);
    w->agents[0].spin = 2 * rng_uniform(c->rng) - 1;
}

void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {
    me->torque = decide(me, g);
    me->reward -=
        pow(wrap_angle(me->angle), 2) + 0.1 * pow(me->spin, 2) + 0.001 * pow(me->torque, 2);
    move(me);
}

real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    return w->agents[0].reward;
}
