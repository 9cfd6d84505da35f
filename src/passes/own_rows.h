// Lets one program serve data sets of several lengths. Arrays keep room for the longest, and code
// reads the size from the data.
#pragma once

#include "base/arena.h"

typedef struct Subject Subject;

typedef struct {
    const char *size, *member; // of Data, which holds it
    size_t least;
    bool is_observed;     // OBSERVATIONS is that size
    StringList followers; // other sizes whose values follow from it
} OwnRows;

// Changes the parsed tree itself, and so comes before every other pass. Refuses a use of the size
// that needs a constant.
MUST_USE bool read_rows_from_data(Subject *subject, const OwnRows *rows, Error *err);
