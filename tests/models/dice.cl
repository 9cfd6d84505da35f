// Outcomes of three types, one of them sometimes missing.
#include <simrun/trial.h>

typedef struct {
    real normal[2];
    int die;
    real root MISSING;
} Outcome;

void trial(Outcome *out, global const Data *d, Context *c) {
    out->normal[0] = rng_normal(c->rng);
    out->normal[1] = out->normal[0] + c->world % 7;
    out->die = 1 + rng_int(c->rng, 6);
    out->root = sqrt(2 + rng_normal(c->rng));
}
