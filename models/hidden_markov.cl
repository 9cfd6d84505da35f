// A hidden Markov model with K states, a uniform start and Gaussian emissions. The forward
// recursion sums the states out, so the whole series is one observation.
#include <simrun/posterior.h>

#ifndef K
#define K 2
#endif

typedef struct {
    real y[T];
} Data;

typedef struct {
    real transition[K][K] SIMPLEX; // from the row's state to the column's
    real mu[K] ORDERED;
    real sigma LOWER(0);
} Params;

#define OBSERVATIONS 1

real log_prior(shared const Params *p, global const Data *d) {
    real lp = lognormal_lpdf(p->sigma, 0, 1);
    for (int k = 0; k < K; k++)
        lp += normal_lpdf(p->mu[k], 0, 5);
    return lp;
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real belief[K]; // the probability of each state, given the values before t
    for (int k = 0; k < K; k++)
        belief[k] = 1.0 / K;

    real lp = 0;
    for (int t = 0; t < T; t++) {
        real joint[K], updated[K];
        for (int k = 0; k < K; k++)
            joint[k] = log(belief[k]) + normal_lpdf(d->y[t], p->mu[k], p->sigma);
        lp += log_sum_exp_array(joint, K);
        softmax(updated, joint, K);
        multiply(belief, updated, p->transition, 1, K, K);
    }
    return lp;
}
