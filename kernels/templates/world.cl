// Boats in a gusty wind learn to reach a buoy at the origin. simrun evolves the Genome.
#include <simrun/world.h>

#define TIME_STEP 0.1

// The configuration fills these fields by name.
typedef struct {
    real gusts LOWER(0); // the standard deviation of the wind's push
} Data;

typedef struct {
    real x, y;
    real vx, vy;
    real cost; // the distance from the buoy, summed over the steps
} Agent;

// [sizes] in the configuration sets AGENTS. The mark tells `simrun report` how to draw an agent.
typedef struct {
    Agent agents[AGENTS] DRAW_DISC(me->x, me->y, 0.1, 0x2a78d6);
} World;

// What evolves, within these bounds.
typedef struct {
    real pull BETWEEN(-2, 2);
    real brake BETWEEN(-2, 2);
} Genome;

// Starts a trial. The world arrives zeroed, and c->rng is its own random stream.
void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    for (int i = 0; i < AGENTS; i++) {
        w->agents[i].x = rng_normal(c->rng);
        w->agents[i].y = rng_normal(c->rng);
    }
}

// One step of one agent. It changes only `me`, and `w` is the world as the step began.
void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {
    me->vx += TIME_STEP * (d->gusts * rng_normal(c->rng) - g->pull * me->x - g->brake * me->vx);
    me->vy += TIME_STEP * (d->gusts * rng_normal(c->rng) - g->pull * me->y - g->brake * me->vy);
    me->x += TIME_STEP * me->vx;
    me->y += TIME_STEP * me->vy;
    me->cost += hypot(me->x, me->y);
}

// Judges a finished trial. Higher is better.
real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    real cost = 0;
    for (int i = 0; i < AGENTS; i++)
        cost += w->agents[i].cost;
    return -cost / (AGENTS * c->steps);
}
