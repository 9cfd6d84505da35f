// A straight line through noisy points. simrun derives the gradient and samples the posterior.
#include <simrun/posterior.h>

// The configuration fills these fields by name. The size N comes from their length.
typedef struct {
    real x[N];
    real y[N];
} Data;

// What is sampled. A mark such as LOWER(0) constrains the name before it.
typedef struct {
    real intercept;
    real slope;
    real sigma LOWER(0);
} Params;

real log_prior(shared const Params *p, global const Data *d) {
    return normal_lpdf(p->intercept, 0, 10) + normal_lpdf(p->slope, 0, 10) +
           exponential_lpdf(p->sigma, 1);
}

// simrun sums log_likelihood over i, from 0 to OBSERVATIONS - 1.
#define OBSERVATIONS N

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    return normal_lpdf(d->y[i], p->intercept + p->slope * d->x[i], p->sigma);
}
