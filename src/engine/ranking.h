// An order of genomes, chains or regions: higher scores first, and those that are not finite last.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// In a list of indices, a place that has none.
#define NO_ROW SIZE_MAX

static inline bool ranks_above(double score, double other) {
    return isfinite(score) && (!isfinite(other) || score > other);
}

typedef struct {
    double score;
    size_t index; // before sorting
} Ranked;

// Equals keep the order of their indices.
void ranking_sort(Ranked *ranking, size_t count);

// The rank after the last that ties with `rank`.
size_t ranking_end_of_tie(const Ranked *ranking, size_t count, size_t rank);
