// The shortest round trip through N cities, by simulated annealing. A move reverses a stretch of
// the tour, which replaces two of its legs.
#include <simrun/chain.h>

#if N < 4
#error "a tour needs at least 4 cities"
#endif

typedef struct {
    real x[N], y[N];
    real distance[N][N] DERIVED;
} Data;

typedef struct {
    int tour[N];
} State;

typedef struct {
    real length;
} Draw;

void prepare(global Data *d) {
    for (int a = 0; a < N; a++)
        for (int b = 0; b < N; b++)
            d->distance[a][b] = hypot(d->x[a] - d->x[b], d->y[a] - d->y[b]);
}

// Between the cities at two places of the tour.
real leg(shared const State *s, global const Data *d, uint from, uint to) {
    return d->distance[s->tour[from % N]][s->tour[to % N]];
}

void swap(shared State *s, uint a, uint b) {
    int city = s->tour[a % N];
    s->tour[a % N] = s->tour[b % N];
    s->tour[b % N] = city;
}

void start(shared State *s, global const Data *d, Context *c) {
    for (int i = 0; i < N; i++) {
        s->tour[i] = i;
        swap(s, i, rng_int(c->rng, i + 1));
    }
}

void sweep(shared State *s, global const Data *d, Context *c) {
    for (int before = 0; before < N; before++) {
        int first = before + 1, last = first + 1 + rng_int(c->rng, N - 3), after = last + 1;
        real longer = leg(s, d, before, last) + leg(s, d, first, after) - leg(s, d, before, first) -
                      leg(s, d, last, after);
        if (rng_uniform(c->rng) < inv_logit(-c->beta * longer))
            while (first < last)
                swap(s, first++, last--);
    }
}

real score(shared const State *s, global const Data *d) {
    real length = 0;
    for (int i = 0; i < N; i++)
        length += leg(s, d, i, i + 1);
    return -length;
}

void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
    out->length = -score(s, d);
}
