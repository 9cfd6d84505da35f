// Collapsed Gibbs sampling of a mixture whose partition of N items follows a Chinese restaurant
// process of concentration d->alpha. The model that includes this says what a cluster is:
//
//   Cluster                                  what its members tell of its parameters
//   void empty(cluster, d)
//   void update(cluster, d, item, sign)      adds (1) or removes (-1) a member
//   real log_predictive(cluster, d, item)    the item's density, given the members
#pragma once

typedef struct {
    int label[N];
    int used; // labels so far, some of them perhaps without members
    int size[N];
    Cluster clusters[N];
} State;

typedef struct {
    real clusters; // how many there are
    int largest;   // the size of the largest
    int label[N];  // numbered in order of first appearance
} Draw;

void join(shared State *s, global const Data *d, int item, int label) {
    if (label == s->used)
        s->size[s->used++] = 0;
    if (s->size[label]++ == 0)
        empty(&s->clusters[label], d);
    update(&s->clusters[label], d, item, 1);
    s->label[item] = label;
}

void leave(shared State *s, global const Data *d, int item) {
    s->size[s->label[item]]--;
    update(&s->clusters[s->label[item]], d, item, -1);
}

// The item joins a cluster in proportion to its size, or a vacant one in proportion to alpha.
void seat(shared State *s, global const Data *d, int item, Rng *rng) {
    int vacant = 0;
    while (vacant < s->used && s->size[vacant] > 0)
        vacant++;
    empty(&s->clusters[vacant], d);

    real log_weight[N];
    int choices = max(s->used, vacant + 1);
    for (int k = 0; k < choices; k++) {
        real weight = k == vacant ? d->alpha : s->size[k];
        log_weight[k] =
            weight > 0 ? log(weight) + log_predictive(&s->clusters[k], d, item) : -INFINITY;
    }
    join(s, d, item, rng_categorical_logit(rng, log_weight, choices));
}

// Closes the gaps among the labels. Building the clusters afresh also clears their rounding errors.
void renumber(shared State *s, global const Data *d) {
    int renamed[N];
    for (int k = 0; k < s->used; k++)
        renamed[k] = -1;
    s->used = 0;
    for (int item = 0; item < N; item++) {
        if (renamed[s->label[item]] < 0)
            renamed[s->label[item]] = s->used;
        join(s, d, item, renamed[s->label[item]]);
    }
}

void start(shared State *s, global const Data *d, Context *c) {
    for (int item = 0; item < N; item++)
        seat(s, d, item, c->rng);
}

void sweep(shared State *s, global const Data *d, Context *c) {
    for (int item = 0; item < N; item++) {
        leave(s, d, item);
        seat(s, d, item, c->rng);
    }
    renumber(s, d);
}

void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
    out->clusters = s->used;
    for (int item = 0; item < N; item++) {
        out->label[item] = s->label[item];
        out->largest = max(out->largest, s->size[s->label[item]]);
    }
}
