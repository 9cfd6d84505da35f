// A comparison as text, with a row for each setting. The terminal and the page both show it.
#pragma once

#include "report/comparison.h"

typedef struct {
    size_t rows, columns; // the first row is the heading
    size_t key_columns;   // the first so many
    const char **cells;   // [rows][columns]
    const char *footer;
} TextTable;

// Has the first `most_settings` that have a run.
MUST_USE bool comparison_table(Arena *arena, const Comparison *comparison, size_t most_settings,
                               TextTable *table, Error *err);

MUST_USE bool text_table_print(Arena *arena, const TextTable *table, FILE *out, Error *err);
