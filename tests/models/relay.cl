// Lanes pass numbers round a ring, so that a missed meeting, a lost state or a wrong stream changes
// every later draw. With UNEVEN, chains meet different numbers of times. tests/chain/test_chain.py
// has the same steps.
#include <simrun/chain.h>

#ifndef LANES
#define LANES 1
#endif
#ifndef BALLAST
#define BALLAST 3
#endif

typedef struct {
    uint value;
    char lane;
} Runner;

typedef struct {
    Runner ring[LANES];
    real beta;
    uchar ballast[BALLAST];
} State;

typedef struct {
    uint total, noise;
    int step, steps, untouched;
    real beta, sweep_beta;
} Draw;

uint total(shared const State *s) {
    uint sum = s->ballast[BALLAST - 1];
    for (int lane = 0; lane < LANES; lane++)
        sum += s->ring[lane].value;
    return sum;
}

void start(shared State *s, global const Data *d, Context *c) {
    s->ring[LANES - 1].value += rng_bits(c->rng);
}

void sweep(shared State *s, global const Data *d, Context *c) {
    int laps = 1 + (c->world + c->step) % 3;
    for (int lap = 0; lap < 3; lap++) {
#ifdef UNEVEN
        if (lap == laps)
            break;
#endif
        uint passed = s->ring[(c->lane + LANES - 1) % LANES].value;
        sync_lanes();
        if (lap < laps)
            s->ring[c->lane] = (Runner){3 * passed + rng_bits(c->rng), c->lane % 100};
        sync_lanes();
    }
    if (c->lane == LANES - 1) {
        s->beta = c->beta;
        s->ballast[BALLAST - 1]++;
    }
}

real score(shared const State *s, global const Data *d) {
    uint value = total(s) % 10007;
    return value % 50 == 0 ? NAN : value % 50 == 1 ? INFINITY : value;
}

void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
    out->total += total(s);
    out->noise = rng_bits(c->rng);
    out->step = c->step;
    out->steps = c->steps;
    out->beta = c->beta;
    out->sweep_beta = s->beta;
}
