// The price of an option when the asset follows geometric Brownian motion. Steps are exact, so
// one is enough unless the option is Asian.
#include <simrun/trial.h>

#include "option.h"

typedef struct {
    Option option;
    real spot LOWER(0);
    real rate; // continuously compounded, per year
    real volatility LOWER(0);
    int steps LOWER(1) DEFAULT(1);
} Data;

void trial(Outcome *out, global const Data *d, Context *c) {
    Option option = d->option;
    Path path = start_path(option, d->spot);
    real dt = option.maturity / d->steps, variance = d->volatility * d->volatility * dt;
    BrownianBridge bridge = rng_brownian_bridge(c->rng, d->steps);
    real x = 0;
    for (int step = 0; step < d->steps; step++) {
        real z = rng_bridge_step(c->rng, &bridge);
        real next = x + d->rate * dt - variance / 2 + sqrt(variance) * z;
        observe(&path, option, x, next, variance);
        x = next;
    }
    out->price = exp(-d->rate * option.maturity) * payoff(option, path, d->spot, x, d->steps);
}
