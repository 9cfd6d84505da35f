// The Curie-Weiss magnet in a weak field. When cold, single flips never reverse it.
#include <simrun/chain.h>

#define SPINS 40

typedef struct {
    real coupling, field;
} Data;

typedef struct {
    int spin[SPINS], total;
} State;

typedef struct {
    int total;
} Draw;

real log_weight(int total, global const Data *d) {
    return d->coupling * total * total / (2 * SPINS) + d->field * total;
}

void start(shared State *s, global const Data *d, Context *c) {
    for (int i = 0; i < SPINS; i++)
        s->spin[i] = -1;
    s->total = -SPINS;
}

void sweep(shared State *s, global const Data *d, Context *c) {
    for (int i = 0; i < SPINS; i++) {
        int others = s->total - s->spin[i];
        real gain = log_weight(others + 1, d) - log_weight(others - 1, d);
        s->spin[i] = rng_uniform(c->rng) < inv_logit(c->beta * gain) ? 1 : -1;
        s->total = others + s->spin[i];
    }
}

real score(shared const State *s, global const Data *d) {
    return log_weight(s->total, d);
}

void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
    out->total = s->total;
}
