// The mean fitness is gain * bet - loss * chance * bet^2 - |aim - 0.3|^2.
#include <simrun/world.h>

#define AGENTS 2

typedef struct {
    real gain DEFAULT(0), loss DEFAULT(0), chance DEFAULT(0), bowl DEFAULT(1);
    real luck DEFAULT(0);     // the spread of a trial's score, whatever the genome
    real reckless DEFAULT(2); // a bet above this spoils the world at step `spoilt_at`
    int spoilt_at DEFAULT(0);
    int spoilt_part DEFAULT(0);
    real storm DEFAULT(0); // the chance that a trial spoils every world
} Data;

typedef struct {
    real far, wobble, unseen MISSING;
} Agent;

typedef struct {
    Agent agents[AGENTS];
    real wind, map[200];
} World;

typedef struct {
    real bet BETWEEN(0, 1), aim[3] BETWEEN(0, 1);
} Genome;

bool spoils(int part, shared const Genome *g, global const Data *d, const Context *c) {
    return d->spoilt_part == part && g->bet > d->reckless && c->step == d->spoilt_at;
}

void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    w->wind = rng_uniform(c->rng) < d->storm ? NAN : 0;
}

// The next step would wipe a NaN out again.
void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {
    *me = (Agent){INFINITY, c->agent == 1 && spoils(0, g, d, c) ? NAN : 0, NAN};
}

void advance(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    w->wind = spoils(1, g, d, c) ? NAN : 0;
    if (spoils(2, g, d, c))
        w->map[150] = NAN;
}

real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    real score = d->gain * g->bet;
    if (rng_uniform(c->rng) < d->chance * g->bet * g->bet)
        score -= d->loss;
    for (int k = 0; k < 3; k++)
        score -= d->bowl * (g->aim[k] - 0.3) * (g->aim[k] - 0.3);
    return score + d->luck * rng_normal(c->rng);
}
