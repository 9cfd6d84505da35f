// Log probabilities of counts.
#ifndef SIMRUN_DISCRETE_H
#define SIMRUN_DISCRETE_H

#include <simrun/gamma.h>
#include <simrun/special.h>

SIMRUN_INLINE real bernoulli_logit_lpmf_partials(int y, real alpha, real *d_alpha) {
    real miss, value = -log1p_exp_partials(y ? -alpha : alpha, &miss);
    *d_alpha = y ? miss : -miss;
    return (uint)y > 1 ? -INFINITY : value;
}

SIMRUN_INLINE real bernoulli_logit_lpmf(int y, real alpha) {
    real unused;
    return bernoulli_logit_lpmf_partials(y, alpha, &unused);
}

#endif
