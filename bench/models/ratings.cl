// Ratings with crossed effects of the viewer and the film, in no order. Non-centred.
#include <simrun/posterior.h>

typedef struct {
    int viewer[N] BETWEEN(1, VIEWERS), film[N] BETWEEN(1, FILMS);
    real rating[N];
} Data;

typedef struct {
    real average;
    real sd_viewer LOWER(0), sd_film LOWER(0), noise LOWER(0);
    real z_viewer[VIEWERS], z_film[FILMS];
} Params;

#define OBSERVATIONS N

real log_prior(shared const Params *p, global const Data *d) {
    real total = normal_lpdf(p->average, 0, 5) + normal_lpdf(p->noise, 0, 1);
    total += normal_lpdf(p->sd_viewer, 0, 1) + normal_lpdf(p->sd_film, 0, 1);
    for (int v = 0; v < VIEWERS; v++)
        total += normal_lpdf(p->z_viewer[v], 0, 1);
    for (int f = 0; f < FILMS; f++)
        total += normal_lpdf(p->z_film[f], 0, 1);
    return total;
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real generosity = p->sd_viewer * p->z_viewer[d->viewer[i] - 1];
    real quality = p->sd_film * p->z_film[d->film[i] - 1];
    return normal_lpdf(d->rating[i], p->average + generosity + quality, p->noise);
}
