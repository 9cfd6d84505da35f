// Robots of 1 kg and 2 N. They press towards a point behind a wall or, with WANDERS, roam a room
// that grows with their number and turn from what their sensors feel.
#include <simrun/world.h>

#ifndef WANDERS
#define WANDERS 0
#endif
#define FIXTURES (WANDERS ? 4 : 1)
#define RADIUS 0.1
#define COLUMNS (WANDERS ? (int)ceil(sqrt((real)AGENTS)) : 10)
#define SIDE (0.35 * COLUMNS)

const real BEARINGS[2] = {-0.6, 0.6};
const Proximity FEELER = {.radius = RADIUS, .range = 0.1, .focus = 1};

typedef struct {
    real x, y, heading, vx, vy;
} Agent;

typedef struct {
    Agent agents[AGENTS];
} World;

Shape shape_of(shared const World *w, int i) {
    if (i < AGENTS)
        return disc_shape(w->agents[i].x, w->agents[i].y, RADIUS);
    return WANDERS ? arena_wall(SIDE, SIDE, i - AGENTS) : wall_shape(0, -20, 0, 20);
}

Scene rigid_scene(shared const World *w, global const Data *d) {
    return (Scene){.dt = 0.05};
}

Body rigid_body(shared const World *w, global const Data *d, int i) {
    if (i >= AGENTS)
        return (Body){shape_of(w, i)};
    Agent a = w->agents[i];
    real2 way = WANDERS ? direction_of(a.heading) : normalize((real2)(1 - a.x, -a.y));
    return (Body){shape_of(w, i), (real2)(a.vx, a.vy), .mass = 1, .grip = 2, .drive = 0.6 * way};
}

void rigid_motion(Agent *me, const Motion *m) {
    *me = (Agent){m->position.x, m->position.y, me->heading, m->velocity.x, m->velocity.y};
}

void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    for (int i = 0; i < AGENTS; i++) {
        int row = i / COLUMNS, column = i % COLUMNS;
        real2 at = WANDERS ? 0.35 * (real2)(row + 0.5, column + 0.5) - SIDE / 2
                           : (real2)(-0.3 - 0.25 * row, 0.25 * (column - 4.5));
        real jitter = rng_uniform(c->rng, -0.02, 0.02);
        w->agents[i] = (Agent){at.x, at.y + jitter, rng_uniform(c->rng, -M_PI, M_PI)};
    }
}

void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {
#if WANDERS
    real felt[2] = {0};
    Pose pose = {me->x, me->y, me->heading};
    Nearby near = bodies_near(c, (real2)(me->x, me->y), FEELER.radius + FEELER.range);
    while (next_body(c, &near))
        if (near.body != c->agent)
            sense_proximity(felt, BEARINGS, 2, FEELER, pose, shape_of(w, near.body));
    me->heading = wrap_angle(me->heading + 0.5 * (felt[0] - felt[1]) + 0.1 * rng_normal(c->rng));
#endif
}

// How many robots are beyond a wall.
real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    int escaped = 0;
    for (int i = 0; i < AGENTS; i++) {
        Agent a = w->agents[i];
        escaped += WANDERS ? !(fmax(fabs(a.x), fabs(a.y)) < SIDE / 2) : !(a.x < 0);
    }
    return escaped;
}
