// A robot under random controls, which change every HOLD steps. The fitness is where it ends in
// qpos[HEIGHT].
#include <simrun/world.h>

#include <simrun/robot.h>

typedef struct {
    real most_ctrl;
} Data;

typedef struct {
    Robot robot;
} Agent;

typedef struct {
    Agent agents[AGENTS];
} World;

void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    robot_reset(&w->agents[0].robot);
}

void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {
    real ctrl[NU];
    for (int i = 0; i < NU; i++)
        ctrl[i] = d->most_ctrl * (2 * rng_uniform(c->rng) - 1);
    for (int i = 0; i < HOLD; i++)
        robot_step(&me->robot, ctrl);
}

real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    return w->agents[0].robot.qpos[HEIGHT];
}
