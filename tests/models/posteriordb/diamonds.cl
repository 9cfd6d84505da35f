// Log prices of diamonds, on strongly correlated predictors.
#include <simrun/posterior.h>

typedef struct {
    real Y[N];
    real X[N][K]; // the first column holds ones
    real centred[N][K - 1] DERIVED;
} Data;

typedef struct {
    real b[K - 1];
    real Intercept;
    real sigma LOWER(0);
} Params;

#define OBSERVATIONS N

void prepare(global Data *d) {
    for (int k = 1; k < K; k++) {
        real sum = 0;
        for (int i = 0; i < N; i++)
            sum += d->X[i][k];
        for (int i = 0; i < N; i++)
            d->centred[i][k - 1] = d->X[i][k] - sum / N;
    }
}

real log_prior(shared const Params *p, global const Data *d) {
    real lp = student_t_lpdf(p->Intercept, 3, 8, 10) + student_t_lpdf(p->sigma, 3, 0, 10);
    for (int k = 0; k < K - 1; k++)
        lp += normal_lpdf(p->b[k], 0, 1);
    return lp;
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    return normal_lpdf(d->Y[i], p->Intercept + dot_product(d->centred[i], p->b, K - 1), p->sigma);
}
