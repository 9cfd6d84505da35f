// The order of genomes: higher fitness first, and fitness that is not finite last.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

static inline bool is_fitter(double fitness, double other) {
    return isfinite(fitness) && (!isfinite(other) || fitness > other);
}

typedef struct {
    double fitness;
    size_t index; // in the population
} Ranked;

// Equals keep the order of their indices.
void ranking_sort(Ranked *ranking, size_t count);

// The rank after the last that ties with `rank`.
size_t ranking_end_of_tie(const Ranked *ranking, size_t count, size_t rank);
