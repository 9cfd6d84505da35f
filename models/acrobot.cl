// Gymnasium's Acrobot-v1: two links hang from a pivot, with a motor at the elbow alone. Each step
// costs 1 until the tip swings one link's length above the pivot.
#include <simrun/world.h>

#define AGENTS 1

#ifndef HIDDEN
#define HIDDEN 8
#endif

// The two links are alike.
#define GRAVITY 9.8
#define MASS 1.0
#define LENGTH 1.0
#define CENTRE 0.5 // of mass, from the link's joint
#define INERTIA 1.0
#define TIME_STEP 0.2

// The shoulder's angle is from straight down, and the elbow's from straight on.
enum { SHOULDER, ELBOW, SHOULDER_SPIN, ELBOW_SPIN };

typedef struct {
    real state[4]; // rad, rad/s
    int action;    // the torque is action - 1
} Agent;

// How `simrun report` draws it.
#define ELBOW_X (LENGTH * sin(me->state[SHOULDER]))
#define ELBOW_Y (-LENGTH * cos(me->state[SHOULDER]))
#define TIP_X (ELBOW_X + LENGTH * sin(me->state[SHOULDER] + me->state[ELBOW]))
#define TIP_Y (ELBOW_Y - LENGTH * cos(me->state[SHOULDER] + me->state[ELBOW]))
#define GOAL_AND_LINKS                                     \
    DRAW_RAY(-2 * LENGTH, LENGTH, 0, 4 * LENGTH, 0x2f9e63) \
    DRAW_CAPSULE(0, 0, ELBOW_X, ELBOW_Y, 0.08, 0x2a78d6)   \
    DRAW_CAPSULE(ELBOW_X, ELBOW_Y, TIP_X, TIP_Y, 0.08, 0xe08a1e)

typedef struct {
    Agent agents[AGENTS] GOAL_AND_LINKS;
} World;

typedef struct {
    real hidden_weights[HIDDEN][6] BETWEEN(-3, 3);
    real hidden_bias[HIDDEN] BETWEEN(-3, 3);
    real output_weights[3][HIDDEN] BETWEEN(-3, 3);
    real output_bias[3] BETWEEN(-3, 3);
} Genome;

int decide(const real *s, shared const Genome *g) {
    real seen[6] = {cos(s[SHOULDER]), sin(s[SHOULDER]), cos(s[ELBOW]),
                    sin(s[ELBOW]),    s[SHOULDER_SPIN], s[ELBOW_SPIN]};
    real hidden[HIDDEN], votes[3];
    dense_layer(hidden, g->hidden_weights, g->hidden_bias, seen, HIDDEN, 6, quick_tanh);
    dense_layer(votes, g->output_weights, g->output_bias, hidden, 3, HIDDEN, identity);
    return votes[2] > fmax(votes[0], votes[1]) ? 2 : votes[1] > votes[0];
}

// The equations of Sutton and Barto's book.
void swing(real *rate, real t, const real *s, real torque) {
    real coupling = MASS * LENGTH * CENTRE, own = MASS * CENTRE * CENTRE + INERTIA;
    real along = coupling * cos(s[ELBOW]), across = coupling * sin(s[ELBOW]);
    real whole = 2 * own + MASS * LENGTH * LENGTH + 2 * along, mutual = own + along;
    real elbow_load = MASS * CENTRE * GRAVITY * sin(s[SHOULDER] + s[ELBOW]);
    real shoulder_load = MASS * (CENTRE + LENGTH) * GRAVITY * sin(s[SHOULDER]) + elbow_load -
                         across * s[ELBOW_SPIN] * (s[ELBOW_SPIN] + 2 * s[SHOULDER_SPIN]);
    rate[SHOULDER] = s[SHOULDER_SPIN];
    rate[ELBOW] = s[ELBOW_SPIN];
    rate[ELBOW_SPIN] =
        (torque + mutual / whole * shoulder_load - across * pow(s[SHOULDER_SPIN], 2) - elbow_load) /
        (own - mutual * mutual / whole);
    rate[SHOULDER_SPIN] = -(mutual * rate[ELBOW_SPIN] + shoulder_load) / whole;
}

void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    for (int i = 0; i < 4; i++)
        w->agents[0].state[i] = 0.2 * (rng_uniform(c->rng) - 0.5);
}

void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {
    real *s = me->state;
    me->action = decide(s, g);
    ode_rk4(swing, s, 4, 0, TIME_STEP, 1, me->action - 1);
    s[SHOULDER] = wrap_angle(s[SHOULDER]);
    s[ELBOW] = wrap_angle(s[ELBOW]);
    s[SHOULDER_SPIN] = clamp(s[SHOULDER_SPIN], -4 * M_PI, 4 * M_PI);
    s[ELBOW_SPIN] = clamp(s[ELBOW_SPIN], -9 * M_PI, 9 * M_PI);
}

bool done(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    shared const real *s = w->agents[0].state;
    return -cos(s[SHOULDER]) - cos(s[SHOULDER] + s[ELBOW]) > 1;
}

// The step that reaches the goal is free.
real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    return done(w, g, d, c) - c->step;
}
