// Named rows of numbers, printed for people or for programs. Every kind's summary is one.
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/text.h"
#include "store/stack.h"

typedef struct {
    const char *name;
    const double *values; // [columns], NaN where undefined
} Row;

typedef struct {
    const char *const *column_names;
    size_t columns;
    Row *rows;
    size_t row_count;
} Sheet;

// In characters of UTF-8.
int text_width(const char *text);

// The text of a value that is not NaN.
typedef ShortText CellText(const Row *row, size_t column);

// That text, or a dash for NaN.
ShortText sheet_cell_text(CellText *cell_text, const Row *row, size_t column);

MUST_USE bool sheet_print_table(Arena *arena, const Sheet *sheet, CellText *cell_text, FILE *out,
                                Error *err);

// Each line starts with a cell for every stacked axis: its key, or its value in the layer.
void sheet_print_csv_heading(const Sheet *sheet, const Stack *stack, FILE *out);
MUST_USE bool sheet_print_csv_rows(Arena *arena, const Sheet *sheet, const Stack *stack,
                                   size_t layer, FILE *out, Error *err);

// One object: the members of `head`, then "warnings" and "quantities". `head` is NULL if
// building it failed.
MUST_USE bool sheet_print_json(const Sheet *sheet, json_t *head, const StringList *warnings,
                               FILE *out, Error *err);

// The most rows that each of `count` fields can have, at least 1, in a table of `max_rows`.
size_t rows_per_field(const size_t *field_rows, size_t count, size_t max_rows);

// Rounds to a place that shows `scale` as a number from 300 to 2999.
ShortText estimate_text(double value, double scale);

static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}
