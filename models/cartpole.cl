// Gymnasium's CartPole-v1: keep a pole upright by pushing its cart left or right. Each step
// earns 1.
#include <simrun/world.h>

#define AGENTS 1

#ifndef HIDDEN
#define HIDDEN 16
#endif

#define GRAVITY 9.8
#define CART_MASS 1.0
#define POLE_MASS 0.1
#define HALF_LENGTH 0.5
#define FORCE 10.0
#define TIME_STEP 0.02
#define X_LIMIT 2.4
#define ANGLE_LIMIT (12 * M_PI / 180)

typedef struct {
    real x, speed;    // m, m/s
    real angle, spin; // rad from upright, rad/s
    int action;       // 0 pushes left and 1 right
} Agent;

// How `simrun report` draws it.
#define TRACK_CART_AND_POLE                                          \
    DRAW_RAY(-X_LIMIT, -0.15, 0, 2 * X_LIMIT, 0x8a8f98)              \
    DRAW_BOX(me->x, 0, 0, 0.5, 0.3, 0x2a78d6)                        \
    DRAW_CAPSULE(me->x, 0, me->x + 2 * HALF_LENGTH * sin(me->angle), \
                 2 * HALF_LENGTH * cos(me->angle), 0.04, 0xe08a1e)

typedef struct {
    Agent agents[AGENTS] TRACK_CART_AND_POLE;
} World;

typedef struct {
    real hidden_weights[HIDDEN][4] BETWEEN(-5, 5);
    real hidden_bias[HIDDEN] BETWEEN(-5, 5);
    real output_weights[HIDDEN] BETWEEN(-5, 5);
    real output_bias BETWEEN(-5, 5);
} Genome;

int decide(const Agent *me, shared const Genome *g) {
    real seen[4] = {me->x, me->speed, me->angle, me->spin}, hidden[HIDDEN], push;
    dense_layer(hidden, g->hidden_weights, g->hidden_bias, seen, HIDDEN, 4, quick_tanh);
    dense_layer(&push, g->output_weights, &g->output_bias, hidden, 1, HIDDEN, identity);
    return push > 0;
}

// One Euler step.
void move(Agent *me) {
    real mass = CART_MASS + POLE_MASS, moment = POLE_MASS * HALF_LENGTH;
    real sine = sin(me->angle), cosine = cos(me->angle);
    real drive = ((me->action ? FORCE : -FORCE) + moment * me->spin * me->spin * sine) / mass;
    real turning = (GRAVITY * sine - cosine * drive) /
                   (HALF_LENGTH * (4.0 / 3 - POLE_MASS / mass * cosine * cosine));
    me->x += TIME_STEP * me->speed;
    me->speed += TIME_STEP * (drive - moment / mass * turning * cosine);
    me->angle += TIME_STEP * me->spin;
    me->spin += TIME_STEP * turning;
}

real near_zero(Rng *rng) {
    return 0.1 * (rng_uniform(rng) - 0.5);
}

void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    w->agents[0].x = near_zero(c->rng);
    w->agents[0].speed = near_zero(c->rng);
    w->agents[0].angle = near_zero(c->rng);
    w->agents[0].spin = near_zero(c->rng);
}

void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {
    me->action = decide(me, g);
    move(me);
}

bool done(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    return fabs(w->agents[0].x) > X_LIMIT || fabs(w->agents[0].angle) > ANGLE_LIMIT;
}

real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    return c->step;
}
