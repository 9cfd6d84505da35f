// An exact quantile of more numbers than memory holds (after Floyd and Rivest, 1975). A sample
// gives two bounds that very probably enclose it. A pass counts the numbers below them and keeps
// those between. If those are too many, or the bounds were wrong, it gives bounds for another pass.
#pragma once

#include "base/arena.h"
#include "stats/sort.h"

typedef struct {
    double low, high;
} Bounds;

typedef struct {
    double quantile; // NaN until it is found
    double place;    // in the sorted order, counting from 0
    size_t count;    // of all the numbers
    Bounds bounds;
    Bounds known;                           // sure to enclose the quantile
    size_t below, at_low, between, at_high; // so far in this pass
    Reals kept;                             // one in `stride` of those between
    size_t kept_count, stride, capacity;
} Selection;

// How many numbers it keeps at most, out of `count`, given a sample of this size.
size_t selection_capacity(double probability, size_t count, size_t sample_size);

MUST_USE bool selection_create(Arena *arena, double probability, size_t count, size_t sample_size,
                               bool wide, Selection *selection, Error *err);

void selection_start(Selection *selection, Sorted sample);

// Takes finite numbers, in any order.
void selection_add(Selection *selection, const double *values, size_t count);

// Sets the quantile, or else prepares another pass. `memory` has room for twice the capacity.
void selection_end_pass(Selection *selection, SortEntry *memory);
