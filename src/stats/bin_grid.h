// The narrowest bins that cover a span, among those whose width is a power of 2 and whose edges are
// multiples of it. A wider span can only join such bins, and never splits one. So counts carry over
// exactly as more values arrive, and end the same in whatever order they came.
#pragma once

#include <stddef.h>

#include "base/scalar.h"
#include "stats/span.h"

// Bin k holds the values x with floor(x / 2^exponent) = first + k. A lone bin holds them all.
typedef struct {
    size_t bins;
    ScalarType real; // no bin is narrower than the gaps between numbers of this type
    bool is_whole;   // nor, for whole numbers, than 1
    Span covered;
    int exponent;
    double first;
} BinGrid;

BinGrid bin_grid_new(size_t bins, ScalarType real, bool is_whole);

// Widens the grid, if need be, to cover `span` too.
void bin_grid_cover(BinGrid *grid, Span span);

static inline bool bin_grids_match(const BinGrid *a, const BinGrid *b) {
    return a->exponent == b->exponent && a->first == b->first;
}

// The bin of a value that the grid covers.
size_t bin_grid_find(const BinGrid *grid, double value);

// Fills edges[bins + 1]. Those of whole numbers lie halfway between them.
void bin_grid_edges(const BinGrid *grid, double *edges);

// Moves counts[bins] from one grid to another that covers more. `scratch` has as much room.
void bin_grid_move(const BinGrid *from, const BinGrid *to, double *counts, double *scratch);
