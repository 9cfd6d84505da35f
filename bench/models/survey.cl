// Answers to a survey, by logistic regression with five crossed factors. Centred.
#include <simrun/posterior.h>

typedef struct {
    int town[N] BETWEEN(1, TOWNS), job[N] BETWEEN(1, JOBS), age[N] BETWEEN(1, AGES);
    int interviewer[N] BETWEEN(1, INTERVIEWERS), week[N] BETWEEN(1, WEEKS);
    real X[N][K];
    int agrees[N] BETWEEN(0, 1);
} Data;

typedef struct {
    real intercept, coefficient[K];
    real sd[5] LOWER(0);
    real by_town[TOWNS], by_job[JOBS], by_age[AGES], by_interviewer[INTERVIEWERS], by_week[WEEKS];
} Params;

#define OBSERVATIONS N

real log_prior(shared const Params *p, global const Data *d) {
    real total = normal_lpdf(p->intercept, 0, 5);
    for (int k = 0; k < K; k++)
        total += normal_lpdf(p->coefficient[k], 0, 2);
    for (int f = 0; f < 5; f++)
        total += normal_lpdf(p->sd[f], 0, 1);
    for (int j = 0; j < TOWNS; j++)
        total += normal_lpdf(p->by_town[j], 0, p->sd[0]);
    for (int j = 0; j < JOBS; j++)
        total += normal_lpdf(p->by_job[j], 0, p->sd[1]);
    for (int j = 0; j < AGES; j++)
        total += normal_lpdf(p->by_age[j], 0, p->sd[2]);
    for (int j = 0; j < INTERVIEWERS; j++)
        total += normal_lpdf(p->by_interviewer[j], 0, p->sd[3]);
    for (int j = 0; j < WEEKS; j++)
        total += normal_lpdf(p->by_week[j], 0, p->sd[4]);
    return total;
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real log_odds = p->intercept + dot_product(d->X[i], p->coefficient, K);
    log_odds += p->by_town[d->town[i] - 1] + p->by_job[d->job[i] - 1] + p->by_age[d->age[i] - 1];
    log_odds += p->by_interviewer[d->interviewer[i] - 1] + p->by_week[d->week[i] - 1];
    return bernoulli_logit_lpmf(d->agrees[i], log_odds);
}
