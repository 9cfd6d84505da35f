// Options with closed forms, on one path. With CONTROLS, two more numbers have known means.
#include <simrun/trial.h>

#ifndef CONTROLS
#define CONTROLS 0
#endif

typedef struct {
    real spot LOWER(0), sigma LOWER(0), rate, strike;
    int dates LOWER(1);
    real slip DEFAULT(0); // in the first control's mean
    real drift DERIVED, spread DERIVED;
} Data;

typedef struct {
    real call, asian, digital;
#if CONTROLS
    real last CONTROL(d->spot *exp(d->rate) + d->slip);
    real walk CONTROL(0);
#endif
} Outcome;

void prepare(global Data *d) {
    d->drift = (d->rate - d->sigma * d->sigma / 2) / d->dates;
    d->spread = d->sigma / sqrt(d->dates);
}

void trial(Outcome *out, global const Data *d, Context *c) {
    BrownianBridge bridge = rng_brownian_bridge(c->rng, d->dates);
    real x = 0, total = 0, walk = 0;
    for (int date = 0; date < d->dates; date++) {
        real z = rng_bridge_step(c->rng, &bridge);
        x += d->drift + d->spread * z;
        total += x;
        walk += z * (d->dates - date);
    }
    real last = d->spot * exp(x), discount = exp(-d->rate);
    if (last > d->strike)
        out->call = discount * (last - d->strike);
    out->asian = discount * fmax(d->spot * exp(total / d->dates) - d->strike, 0);
    out->digital = discount * (last > d->strike);
#if CONTROLS
    out->last = last;
    out->walk = walk;
#endif
}
