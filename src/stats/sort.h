// Sorts numbers, and remembers where each came from.
#pragma once

#include <stdint.h>

#include "stats/reals.h"

typedef struct {
    uint32_t key;      // free for other use once sorted
    uint32_t position; // in the unsorted array
} SortEntry;

// Both arrays lie in the sort's memory.
typedef struct {
    double *values; // ascending
    SortEntry *entries;
    size_t count;
} Sorted;

// `memory` has room for 2 * count entries. No value may be NaN, and count < 2^32.
Sorted sort_reals(Reals values, size_t count, SortEntry *memory);

// Interpolates linearly between neighbours, as NumPy and R do by default.
double sorted_quantile(Sorted sorted, double probability);
