// A ring of spins that like to agree, updated by Gibbs sampling. simrun runs many such chains.
#include <simrun/chain.h>

// A size with a default. [sizes] in the configuration wins over it.
#ifndef SPINS
#define SPINS 32
#endif

// The configuration fills these fields by name.
typedef struct {
    real coupling;
} Data;

// What a chain carries from one sweep to the next.
typedef struct {
    int spin[SPINS]; // -1 or 1
} State;

// What is kept of each draw.
typedef struct {
    real magnetisation; // the mean spin
    real agreement;     // the mean product of neighbours
} Draw;

void start(shared State *s, global const Data *d, Context *c) {
    for (int i = 0; i < SPINS; i++)
        s->spin[i] = rng_uniform(c->rng) < 0.5 ? 1 : -1;
}

// One step of the Markov chain: each spin is drawn given its two neighbours.
void sweep(shared State *s, global const Data *d, Context *c) {
    for (int i = 0; i < SPINS; i++) {
        int field = s->spin[(i + SPINS - 1) % SPINS] + s->spin[(i + 1) % SPINS];
        s->spin[i] = rng_uniform(c->rng) < inv_logit(2 * d->coupling * field) ? 1 : -1;
    }
}

// `out` starts zeroed.
void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
    for (int i = 0; i < SPINS; i++) {
        out->magnetisation += s->spin[i];
        out->agreement += s->spin[i] * s->spin[(i + 1) % SPINS];
    }
    out->magnetisation /= SPINS;
    out->agreement /= SPINS;
}
