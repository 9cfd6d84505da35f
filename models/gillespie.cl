// A reaction network, simulated exactly by Gillespie's direct method: one event at a time.
#include <simrun/trial.h>

#include "network.h"

// Between two looks. It ends a network that explodes, and keeps the clock's rounding small.
#ifndef MOST_EVENTS
#define MOST_EVENTS 1000000
#endif

// Waits have no memory, so the one that passes the interval's end can be thrown away.
bool run_interval(int *count, global const Data *d, Context *c) {
    real time = 0;
    for (int event = 0; event < MOST_EVENTS; event++) {
        real cumulative[RULES], total = 0;
        for (int rule = 0; rule < RULES; rule++)
            cumulative[rule] = total += propensity(rule, count, d);
        if (total == 0)
            return true;
        time += rng_exponential(c->rng, total);
        if (time > d->interval)
            return true;

        real choice = rng_uniform(c->rng) * total;
        int chosen = 0;
        for (int rule = 0; rule < RULES - 1; rule++)
            chosen += cumulative[rule] < choice;
        for (int s = 0; s < SPECIES; s++)
            count[s] += d->products[chosen][s] - d->reactants[chosen][s];
    }
    return false;
}

void trial(Outcome *out, global const Data *d, Context *c) {
    int count[SPECIES];
    for (int s = 0; s < SPECIES; s++)
        count[s] = d->initial[s];
    for (int look = 0; look < LOOKS; look++) {
        if (!run_interval(count, d, c)) {
            fail_run(c,
                     "too many events between two looks; shorten interval, or raise MOST_EVENTS");
            return;
        }
        for (int s = 0; s < SPECIES; s++)
            out->count[look][s] = count[s];
    }
}
