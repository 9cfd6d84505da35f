// Darts thrown at a round board. simrun estimates the mean of each field of Outcome.
#include <simrun/trial.h>

// The configuration fills these fields by name.
typedef struct {
    real radius LOWER(0); // of the board
    real spread LOWER(0); // the standard deviation of a throw along each axis
} Data;

typedef struct {
    real distance; // from the centre
    bool hit;      // its mean is the chance of a hit
} Outcome;

// One trial. `out` starts zeroed, and c->rng is this trial's own random stream.
void trial(Outcome *out, global const Data *d, Context *c) {
    real x = d->spread * rng_normal(c->rng);
    real y = d->spread * rng_normal(c->rng);
    out->distance = hypot(x, y);
    out->hit = out->distance < d->radius;
}
