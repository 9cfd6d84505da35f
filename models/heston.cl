// The price of an option under Heston's stochastic volatility:
//
//     dS = rate S dt + sqrt(V) S dW1,    dV = kappa (theta - V) dt + sigma sqrt(V) dW2,
//
// where W1 and W2 have correlation rho. The scheme is Euler's on log S with full truncation: V may
// go below 0, and counts as 0 wherever it is used. Its bias falls about as 1 / steps.
#include <simrun/trial.h>

#include "option.h"

typedef struct {
    Option option;
    real spot LOWER(0);
    real rate;                        // continuously compounded, per year
    real v0 LOWER(0), theta LOWER(0); // the variance now and in the long run
    real kappa LOWER(0), sigma LOWER(0);
    real rho BETWEEN(-1, 1);
    int steps LOWER(1);
} Data;

void trial(Outcome *out, global const Data *d, Context *c) {
    Option option = d->option;
    Path path = start_path(option, d->spot);
    real dt = option.maturity / d->steps;
    real with_price = d->sigma * d->rho, apart = d->sigma * sqrt(1 - d->rho * d->rho);
    BrownianBridge first = rng_brownian_bridge(c->rng, d->steps);
    BrownianBridge second = rng_brownian_bridge(c->rng, d->steps);
    real x = 0, v = d->v0;
    for (int step = 0; step < d->steps; step++) {
        real z1 = rng_bridge_step(c->rng, &first), z2 = rng_bridge_step(c->rng, &second);
        real variance = fmax(v, 0) * dt, sd = sqrt(variance);
        real next = x + (d->rate * dt - variance / 2 + sd * z1);
        v += d->kappa * (d->theta * dt - variance) + sd * (with_price * z1 + apart * z2);
        if (depends_on_path(option))
            observe(&path, option, x, next, variance);
        x = next;
    }
    out->price = exp(-d->rate * option.maturity) * payoff(option, path, d->spot, x, d->steps);
}
