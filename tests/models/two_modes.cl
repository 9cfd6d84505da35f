// Two modes that both matter, one of them too narrow for the other's steps.
#include <simrun/posterior.h>

typedef struct {
    real x, y;
} Params;

real log_prior(shared const Params *p, global const Data *d) {
    return log_mix(0.7, normal_lpdf(p->x, -1.5, 0.2), normal_lpdf(p->x, 1, 0.05)) +
           normal_lpdf(p->y, p->x, 1);
}
