// A column of labels that need not be a field of Data.
#pragma once

#include "config/config.h"

typedef struct {
    StringList labels; // in the order of a CATEGORY's
    int *codes;        // [rows]
    size_t rows;
} LabelColumn;

// Looks under [data], and then in [model] data. `named_at` is where the user asks for it.
MUST_USE bool data_read_column(Arena *arena, const Config *config, const char *name,
                               Origin named_at, LabelColumn *column, Error *err);
