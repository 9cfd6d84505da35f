#include "stats/bin_grid.h"

#include <float.h>
#include <string.h>

// A value that never varies gets a bin this many powers of 2 below its own size.
enum { CONSTANT_BITS = 6 };

// A negative value stays below 0 even if the division underflows.
static double multiples_in(double value, int exponent) {
    double whole = floor(ldexp(value, -exponent));
    return value < 0 ? fmin(whole, -1) : whole + 0.0;
}

// A double gives up one digit, so that the edges beyond the greatest value are doubles too.
static int finest_exponent(const BinGrid *grid) {
    bool is_double = grid->real == SCALAR_DOUBLE;
    double size = fmax(fabs(grid->covered.low), fabs(grid->covered.high));
    int least = grid->is_whole ? 0 : (is_double ? DBL_MIN_EXP : FLT_MIN_EXP) - 1;
    int exponent;
    if (grid->covered.low == grid->covered.high && !grid->is_whole)
        exponent = (size > 0 ? ilogb(size) : 0) - CONSTANT_BITS;
    else
        exponent = ilogb(fmax(size, DBL_MIN)) + 1 - (is_double ? DBL_MANT_DIG - 1 : FLT_MANT_DIG);
    return exponent > least ? exponent : least;
}

BinGrid bin_grid_new(size_t bins, ScalarType real, bool is_whole) {
    return (BinGrid){.bins = bins, .real = real, .is_whole = is_whole, .covered = EMPTY_SPAN};
}

void bin_grid_cover(BinGrid *grid, Span span) {
    if (span.low >= grid->covered.low && span.high <= grid->covered.high)
        return;
    span = grid->covered = span_union(grid->covered, span);
    if (grid->bins == 1)
        return;
    int exponent = finest_exponent(grid);
    while (multiples_in(span.high, exponent) - multiples_in(span.low, exponent) >=
           (double)grid->bins)
        exponent++;
    grid->exponent = exponent;
    grid->first = multiples_in(span.low, exponent);
}

size_t bin_grid_find(const BinGrid *grid, double value) {
    double bin = multiples_in(value, grid->exponent) - grid->first;
    return (size_t)fmin(fmax(bin, 0), (double)grid->bins - 1);
}

static double lower_end(const BinGrid *grid, size_t bin) {
    return fmin(fmax(ldexp(grid->first + (double)bin, grid->exponent), -DBL_MAX), DBL_MAX);
}

void bin_grid_edges(const BinGrid *grid, double *edges) {
    double half = grid->is_whole ? 0.5 : 0;
    for (size_t k = 0; k <= grid->bins; k++)
        edges[k] = lower_end(grid, k) - half;
    if (grid->bins > 1 || span_is_empty(grid->covered))
        return;
    edges[0] = grid->covered.low - half;
    edges[1] = grid->covered.high + half;
    if (edges[0] == edges[1])
        edges[1] = fmin(edges[0] + fmax(fabs(edges[0]), 1), DBL_MAX);
}

void bin_grid_move(const BinGrid *from, const BinGrid *to, double *counts, double *scratch) {
    memcpy(scratch, counts, from->bins * sizeof *counts);
    memset(counts, 0, from->bins * sizeof *counts);
    for (size_t bin = 0; bin < from->bins; bin++)
        if (scratch[bin] != 0)
            counts[bin_grid_find(to, fmax(lower_end(from, bin), from->covered.low))] +=
                scratch[bin];
}
