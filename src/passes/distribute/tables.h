// Copies of the data's rows, arranged as a work-group reads them.
#pragma once

#include "base/arena.h"

typedef struct Member Member;

// A work-item takes this many neighbouring observations together, since they often add to one
// place.
enum { TABLE_RUN = 4 };

// Each field is transposed, so that the observations are its last axis.
typedef struct {
    size_t rows;
    LIST(const Member *) fields; // of Data, in their order in the tables
    const Member *key;           // the column of whole numbers that the rows are sorted by, or NULL
} Tables;

size_t tables_bytes(const Tables *tables);

// Fills zeroed `copy` from the prepared data, for groups of `items` work-items.
MUST_USE bool tables_fill(const Tables *tables, const void *data, size_t items, void *copy,
                          Error *err);
