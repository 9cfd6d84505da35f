// Chains whose every property is known exactly.
#pragma once

#include "support.h"

#include <math.h>

#include "stats/normal.h"

static inline double next_normal(uint64_t *state) {
    return normal_quantile(next_uniform(state) + 0x1p-54);
}

// [chain][draw] of a stationary AR(1) process with a standard normal marginal.
static inline double *ar1_chains(size_t chains, size_t draws, double rho, uint64_t seed) {
    double *x;
    assert_ok(NEW(arena, x, chains * draws, err));
    for (size_t i = 0; i < chains * draws; i++) {
        double noise = next_normal(&seed);
        x[i] = i % draws ? rho * x[i - 1] + sqrt(1 - rho * rho) * noise : noise;
    }
    return x;
}
