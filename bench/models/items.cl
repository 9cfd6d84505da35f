// Two-parameter item response: every pupil answers every item. Centred.
#include <simrun/posterior.h>

typedef struct {
    int correct[PUPILS][ITEMS] BETWEEN(0, 1);
} Data;

typedef struct {
    real mean_difficulty;
    real sd_ability LOWER(0), sd_difficulty LOWER(0), sd_discrimination LOWER(0);
    real ability[PUPILS];
    real difficulty[ITEMS];
    real discrimination[ITEMS] LOWER(0);
} Params;

#define OBSERVATIONS (PUPILS * ITEMS)

real log_prior(shared const Params *p, global const Data *d) {
    real total = normal_lpdf(p->mean_difficulty, 0, 5);
    total += normal_lpdf(p->sd_ability, 0, 2) + normal_lpdf(p->sd_difficulty, 0, 2);
    total += normal_lpdf(p->sd_discrimination, 0, 1);
    for (int j = 0; j < PUPILS; j++)
        total += normal_lpdf(p->ability[j], 0, p->sd_ability);
    for (int k = 0; k < ITEMS; k++) {
        total += normal_lpdf(p->difficulty[k], p->mean_difficulty, p->sd_difficulty);
        total += lognormal_lpdf(p->discrimination[k], 0, p->sd_discrimination);
    }
    return total;
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    int pupil = i / ITEMS, item = i % ITEMS;
    real margin = p->ability[pupil] - p->difficulty[item];
    return bernoulli_logit_lpmf(d->correct[pupil][item], p->discrimination[item] * margin);
}
