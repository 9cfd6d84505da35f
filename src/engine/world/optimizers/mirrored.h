// Mirrored samples around a centre. Members 2i and 2i + 1 mirror each other, and an odd one out is
// the centre itself.
#pragma once

#include <string.h>

#include "base/numbers.h"
#include "engine/world/optimizers/optimizer.h"

static inline void mirrored_sample(const Search *search, size_t pair, const double *centre,
                                   double sigma) {
    size_t genes = search->problem.genes;
    double *plus = search_member(search, 2 * pair);
    Random random = search_random(search, pair);
    for (size_t first = 0; first < genes; first += RANDOM_BATCH) {
        double normals[RANDOM_BATCH];
        size_t count = min_size(genes - first, RANDOM_BATCH);
        random_normals(&random, normals, count);
        for (size_t k = first; k < first + count; k++)
            plus[k] = search_clamp(search, k, centre[k] + sigma * normals[k - first]);
        for (size_t k = first; k < first + count; k++)
            plus[genes + k] = search_clamp(search, k, centre[k] - sigma * normals[k - first]);
    }
}

static inline void mirrored_fill_odd(const Search *search, const double *centre) {
    if (search->size % 2)
        memcpy(search_member(search, search->size - 1), centre,
               search->problem.genes * sizeof *centre);
}
