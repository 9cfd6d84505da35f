// Mirrored samples around a centre. Members 2i and 2i + 1 mirror each other, and an odd one out is
// the centre itself.
#pragma once

#include <string.h>

#include "engine/world/optimizers/optimizer.h"

// `noise` gets the pair's standard normal numbers, unless it is NULL.
static inline void mirrored_sample(const Search *search, size_t pair, const double *centre,
                                   double sigma, double *noise) {
    size_t genes = search->problem.genes;
    double *plus = search_member(search, 2 * pair);
    Random random = search_random(search, pair);
    for (size_t k = 0; k < genes; k++) {
        double normal = random_normal(&random);
        plus[k] = search_clamp(search, k, centre[k] + sigma * normal);
        plus[genes + k] = search_clamp(search, k, centre[k] - sigma * normal);
        if (noise)
            noise[k] = normal;
    }
}

static inline void mirrored_fill_odd(const Search *search, const double *centre) {
    if (search->size % 2)
        memcpy(search_member(search, search->size - 1), centre,
               search->problem.genes * sizeof *centre);
}
