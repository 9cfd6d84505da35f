// Warm-up restarts the chains that fall into the shallow well, and `predict` uses its chain's
// stream.
#include <simrun/posterior.h>

typedef struct {
    real x, y;
} Params;

typedef struct {
    real noisy;
    int world;
} Predicted;

#define OBSERVATIONS 5

real log_prior(shared const Params *p, global const Data *d) {
    return fmax(normal_lpdf(p->x, 1, 0.02), normal_lpdf(p->x, -1.5, 0.02) - 100);
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    return normal_lpdf(i, p->y, 1);
}

void predict(global Predicted *out, shared const Params *p, global const Data *d, Context *c) {
    out->noisy = p->y + rng_normal(c->rng);
    out->world = c->world;
}
