// Rows of a struct, such as genomes or their figures, as a dataset for each field.
#pragma once

#include "engine/ranking.h"
#include "store/result.h"

typedef struct {
    const void *bytes;
    size_t stride;
    const size_t *order; // the row for each place, or NO_ROW for a gap; NULL for all in turn
} Rows;

// Where the datasets go, and the axes that come before each field's own.
typedef struct {
    const char *group;
    const LeadingAxes *batched; // or NULL
    const Axis *axes;           // after those
    int rank;
    bool has_gaps; // which are NaN, so whole numbers are stored as doubles
} Placing;

typedef struct {
    const Layout *layout;
    Variable **variables; // NULL on ranks other than the root
    size_t places;        // in one position of the batched axis
    bool has_gaps;
} Columns;

MUST_USE bool columns_add(Arena *arena, Result *result, Placing placing, const Layout *layout,
                          Columns *columns, Error *err);

// Writes `count` positions of the batched axis.
MUST_USE bool columns_write(const Columns *columns, size_t first, size_t count, Rows rows,
                            Error *err);

// Both at once, without a batched axis.
MUST_USE bool columns_put(Arena *arena, Result *result, Placing placing, const Layout *layout,
                          Rows rows, Error *err);
