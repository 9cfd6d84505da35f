// A hidden Markov model of two states, summed out by the forward recursion.
#include <simrun/posterior.h>

typedef struct {
    real y[N];
} Data;

typedef struct {
    real theta1[K] SIMPLEX;
    real theta2[K] SIMPLEX;
    real mu[K] POSITIVE_ORDERED;
} Params;

#define OBSERVATIONS 1

real log_prior(shared const Params *p, global const Data *d) {
    return normal_lpdf(p->mu[0], 3, 1) + normal_lpdf(p->mu[1], 10, 1);
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real forward[K]; // the log density of the series so far, ending in each state
    for (int k = 0; k < K; k++)
        forward[k] = normal_lpdf(d->y[0], p->mu[k], 1) - log(K);
    for (int t = 1; t < N; t++) {
        real first = forward[0], second = forward[1];
        for (int k = 0; k < K; k++)
            forward[k] = log_sum_exp(first + log(p->theta1[k]), second + log(p->theta2[k])) +
                         normal_lpdf(d->y[t], p->mu[k], 1);
    }
    return log_sum_exp(forward[0], forward[1]);
}
