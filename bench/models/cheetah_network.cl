// Gymnasium's HalfCheetah-v5 under a tanh network of 1,014 genes.
#include <simrun/world.h>

#include <simrun/robot.h>

#define AGENTS 1
#define FRAME_SKIP 5
#define SEEN (NQ - 1 + NV)
#define HIDDEN 42

typedef struct {
    Robot robot;
    real effort;
} Agent;

typedef struct {
    Agent agents[AGENTS];
} World;

typedef struct {
    real hidden_weights[HIDDEN][SEEN], hidden_bias[HIDDEN];
    real output_weights[NU][HIDDEN], output_bias[NU];
} Genome;

typedef struct {
    real effort BETWEEN(0, 6), height BETWEEN(-0.6, 0.2);
} Metrics;

void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    Robot robot;
    robot_reset(&robot);
    for (int i = 0; i < NQ; i++)
        robot.qpos[i] += rng_uniform(c->rng, -0.1, 0.1);
    for (int i = 0; i < NV; i++)
        robot.qvel[i] = 0.1 * rng_normal(c->rng);
    w->agents[0].robot = robot;
}

void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {
    real seen[SEEN], hidden[HIDDEN], ctrl[NU];
    for (int i = 1; i < NQ; i++)
        seen[i - 1] = me->robot.qpos[i];
    for (int i = 0; i < NV; i++)
        seen[NQ - 1 + i] = 0.1 * me->robot.qvel[i];
    dense_layer(hidden, g->hidden_weights, g->hidden_bias, seen, HIDDEN, SEEN, quick_tanh);
    dense_layer(ctrl, g->output_weights, g->output_bias, hidden, NU, HIDDEN, quick_tanh);
    for (int i = 0; i < FRAME_SKIP; i++)
        robot_step(&me->robot, ctrl);
    me->effort += dot_product(ctrl, ctrl, NU);
}

real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    return w->agents[0].robot.qpos[0] / (FRAME_SKIP * ROBOT_TIMESTEP) - 0.1 * w->agents[0].effort;
}

void measure(Metrics *out, shared const World *w, shared const Genome *g, global const Data *d,
             Context *c) {
    out->effort = w->agents[0].effort / c->step;
    out->height = w->agents[0].robot.qpos[1];
}
