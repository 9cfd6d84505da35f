// How some numbers are spread.
#pragma once

#include "report/page/writer.h"
#include "stats/sort.h"

enum { DENSITY_BINS = 128 };

// Room to sort up to a fixed count of numbers.
typedef struct {
    double *finite;
    SortEntry *entries;
} Sorter;

MUST_USE bool sorter_create(Arena *arena, size_t count, Sorter *sorter, Error *err);

// Passes over what is not finite. The result lasts until the sorter's next use.
Sorted sort_finite(const Sorter *sorter, const double *values, size_t count, size_t stride);

// NaN if there are no numbers.
double quantile_or_nan(Sorted sorted, double probability);

// Writes {range, counts, total, bandwidth}: a histogram that far outliers do not
// stretch. Writes nothing if there are no numbers.
void write_density(Page *page, const char *key, Sorted sorted);
