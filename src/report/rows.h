// The summary's rows and columns, which all its formats share.
#pragma once

#include <stdio.h>

#include "report/analysis.h"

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

extern const char *const column_names[COLUMNS];

typedef struct {
    const char *name;
    double values[COLUMNS]; // NaN where undefined
} Row;

typedef struct {
    const Analysis *analysis;
    Row *rows;
    size_t row_count;
    StringList warnings;
} Summary;

// With more quantities than `max_rows` (unless 0), the largest fields lose their last rows.
MUST_USE bool choose_rows(Arena *arena, size_t max_rows, Summary *summary, Error *err);

void print_table(const Summary *summary, FILE *out);
void print_csv(const Summary *summary, FILE *out);
MUST_USE bool print_json(const Summary *summary, FILE *out, Error *err);
