// A hidden Markov model of several sequences, with K states that emit normal vectors of D numbers.
// One more state, the boundary, opens and closes every sequence. Rows of the transition matrix
// have flat Dirichlet priors, and emissions a normal-Wishart prior for data of unit scale.
//
// The lanes share out the sequences to draw paths, then the states to draw parameters.
#include <simrun/chain.h>

#ifndef K
#define K 2
#endif
#ifndef D
#define D 1
#endif
#ifndef LANES
#define LANES (SEQUENCES < 32 ? SEQUENCES : 32)
#endif

#include "normal_wishart.h"

enum { BOUNDARY = K, NONE = -1 };

// The rows of one sequence are in order of time, but need not be adjacent.
typedef struct {
    real y[T][D];
    int sequence[T] CATEGORY(SEQUENCES);
    int first[SEQUENCES] DERIVED, last[SEQUENCES] DERIVED;
    int previous[T] DERIVED, next[T] DERIVED;
} Data;

typedef struct {
    real transition[K + 1][K + 1]; // from the row's state to the column's
    real mean[K][D], factor[K][D][D];
    real filtered[T][K]; // the probability of each state, given the sequence so far
    uchar path[T];
} State;

// States are numbered by their first mean, since the posterior cannot tell their labels apart.
typedef struct {
    real transition[K + 1][K + 1];
    real mean[K][D], sd[K][D];
    uchar path[T];
} Draw;

void prepare(global Data *d) {
    for (int n = 0; n < SEQUENCES; n++)
        d->last[n] = NONE;
    for (int t = 0; t < T; t++) {
        int n = d->sequence[t];
        d->previous[t] = d->last[n];
        d->next[t] = NONE;
        if (d->last[n] == NONE)
            d->first[n] = t;
        else
            d->next[d->last[n]] = t;
        d->last[n] = t;
    }
}

void filter_forwards(shared State *s, global const Data *d, int n) {
    real predicted[K + 1], log_joint[K];
    for (int k = 0; k < K; k++)
        predicted[k] = s->transition[BOUNDARY][k];
    for (int t = d->first[n]; t != NONE; t = d->next[t]) {
        for (int k = 0; k < K; k++)
            log_joint[k] = log(predicted[k]) +
                           multi_normal_cholesky_lpdf(d->y[t], s->mean[k], s->factor[k], D);
        softmax(s->filtered[t], log_joint, K);
        multiply(predicted, s->filtered[t], s->transition, 1, K, K + 1);
    }
}

void sample_backwards(shared State *s, global const Data *d, int n, Rng *rng) {
    int state = BOUNDARY;
    for (int t = d->last[n]; t != NONE; t = d->previous[t]) {
        real log_weight[K];
        for (int k = 0; k < K; k++)
            log_weight[k] = log(s->filtered[t][k] * s->transition[k][state]);
        s->path[t] = state = rng_categorical_logit(rng, log_weight, K);
    }
}

void draw_paths(shared State *s, global const Data *d, Context *c) {
    for (int n = c->lane; n < SEQUENCES; n += LANES) {
        filter_forwards(s, d, n);
        sample_backwards(s, d, n, c->rng);
    }
}

void draw_state(shared State *s, global const Data *d, int k, Rng *rng) {
    Belief belief = prior_belief(1, D, 1);
    real counts[K + 1];
    for (int to = 0; to <= K; to++)
        counts[to] = 1;
    for (int t = 0; t < T; t++) {
        if (s->path[t] == k) {
            belief = updated_belief(belief, d->y[t], 1);
            counts[d->next[t] == NONE ? BOUNDARY : s->path[d->next[t]]]++;
        }
    }
    rng_dirichlet(rng, s->transition[k], counts, K + 1);
    draw_normal(rng, s->mean[k], s->factor[k], belief);
}

// No sequence is empty, so the boundary never leads to itself.
void draw_opening(shared State *s, global const Data *d, Rng *rng) {
    real counts[K];
    for (int k = 0; k < K; k++)
        counts[k] = 1;
    for (int n = 0; n < SEQUENCES; n++)
        counts[s->path[d->first[n]]]++;
    rng_dirichlet(rng, s->transition[BOUNDARY], counts, K);
}

void start(shared State *s, global const Data *d, Context *c) {
    for (int t = 0; t < T; t++)
        s->path[t] = rng_int(c->rng, K);
}

void sweep(shared State *s, global const Data *d, Context *c) {
    for (int k = c->lane; k < K; k += LANES)
        draw_state(s, d, k, c->rng);
    if (c->lane == 0)
        draw_opening(s, d, c->rng);
    sync_lanes();
    draw_paths(s, d, c);
}

void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
    int rank[K + 1] = {[BOUNDARY] = BOUNDARY};
    for (int k = 0; k < K; k++)
        for (int other = 0; other < k; other++)
            rank[s->mean[other][0] > s->mean[k][0] ? other : k]++;

    for (int from = 0; from <= K; from++)
        for (int to = 0; to <= K; to++)
            out->transition[rank[from]][rank[to]] = s->transition[from][to];
    for (int k = 0; k < K; k++) {
        for (int i = 0; i < D; i++) {
            out->mean[rank[k]][i] = s->mean[k][i];
            out->sd[rank[k]][i] = sqrt(dot_product(s->factor[k][i], s->factor[k][i], D));
        }
    }
    for (int t = 0; t < T; t++)
        out->path[t] = rank[s->path[t]];
}
