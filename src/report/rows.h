// The summary's rows and columns, which all its formats share.
#pragma once

#include <stdio.h>

#include "report/analysis.h"
#include "report/sheet.h"

typedef enum {
    COLUMN_MEAN,
    COLUMN_SD,
    COLUMN_Q5,
    COLUMN_Q50,
    COLUMN_Q95,
    COLUMN_MCSE_MEAN,
    COLUMN_ESS_BULK,
    COLUMN_ESS_TAIL,
    COLUMN_RHAT,
    COLUMN_NESTED_RHAT,
    COLUMNS,
} Column;

typedef struct {
    const Analysis *analysis;
    Sheet sheet;
    StringList warnings;
} Summary;

// With more quantities than `max_rows` (unless 0), the largest fields lose their last rows.
MUST_USE bool choose_rows(Arena *arena, size_t max_rows, Summary *summary, Error *err);

MUST_USE bool print_table(Arena *arena, const Summary *summary, FILE *out, Error *err);

// The draws behind the rank-based figures, or JSON's null for all.
json_t *subset_json(const Analysis *analysis);
MUST_USE bool print_json(const Summary *summary, FILE *out, Error *err);
