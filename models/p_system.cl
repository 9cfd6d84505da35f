// A reaction network in steps, as a stochastic P system runs: each rule in turn claims objects for
// some number of applications, and all products appear together when the step ends. No count goes
// below 0. Short steps approach gillespie.cl, and the cost does not grow with the counts.
#include <simrun/trial.h>

#include "network.h"

// Between two looks.
#ifndef STEPS
#define STEPS 100
#endif

// Each application that the unclaimed objects allow happens with the same chance.
int draw_applications(int rule, const int *count, const int *unclaimed, global const Data *d,
                      Context *c) {
    real expected = propensity(rule, count, d) * d->interval / STEPS;
    int most = INT_MAX;
    for (int s = 0; s < SPECIES; s++)
        if (d->reactants[rule][s] > 0)
            most = min(most, unclaimed[s] / d->reactants[rule][s]);
    if (most == INT_MAX)
        return rng_poisson(c->rng, expected);
    return most > 0 ? rng_binomial(c->rng, most, -expm1(-expected / most)) : 0;
}

// False if a count outgrows an int.
bool take_step(int *count, global const Data *d, Context *c) {
    int unclaimed[SPECIES];
    long made[SPECIES];
    for (int s = 0; s < SPECIES; s++) {
        unclaimed[s] = count[s];
        made[s] = 0;
    }
    for (int rule = 0; rule < RULES; rule++) {
        int applications = draw_applications(rule, count, unclaimed, d, c);
        for (int s = 0; s < SPECIES; s++) {
            unclaimed[s] -= applications * d->reactants[rule][s];
            made[s] += (long)applications * d->products[rule][s];
        }
    }
    bool fits = true;
    for (int s = 0; s < SPECIES; s++) {
        fits &= unclaimed[s] + made[s] < INT_MAX;
        count[s] = unclaimed[s] + made[s];
    }
    return fits;
}

void trial(Outcome *out, global const Data *d, Context *c) {
    int count[SPECIES];
    for (int s = 0; s < SPECIES; s++)
        count[s] = d->initial[s];
    for (int look = 0; look < LOOKS; look++) {
        for (int step = 0; step < STEPS; step++) {
            if (!take_step(count, d, c)) {
                fail_run(c, "a count has outgrown an int; lower the rates, or shorten the run");
                return;
            }
        }
        for (int s = 0; s < SPECIES; s++)
            out->count[look][s] = count[s];
    }
}
