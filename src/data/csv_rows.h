// The rows of a delimited text file, one at a time, with their line numbers.
#pragma once

#include <csv.h>

#include "base/text.h"

typedef enum {
    ROW_VALUES,
    ROW_BLANK,    // nothing but space
    ROW_EMPTY,    // several cells, all empty
    ROW_COMMENT,  // "# ...", split as if the # were not there
    ROW_DOUBTFUL, // "#...", likewise: a comment, or a value that starts with #
    ROW_END,
} RowKind;

typedef struct {
    RowKind kind;
    Origin origin;
    char **cells; // without their quotes or the space around them
    size_t count;
    size_t quotes; // on its last line; counted only in a Sample
} Row;

typedef struct {
    Arena arena;
    FILE *file;
    struct csv_parser parser;
    Origin origin; // of the last line read
    LIST(char) line;
    Text cell_chars; // the row's cells, each with its NUL
    LIST(char *) cells;
    bool row_is_open;
} CsvRows;

// After success, call csv_rows_close.
MUST_USE bool csv_rows_open(CsvRows *rows, const char *path, Origin named_at, char delimiter,
                            Error *err);

// The row lasts until the next call.
MUST_USE bool csv_rows_next(CsvRows *rows, Row *row, Error *err);

void csv_rows_close(CsvRows *rows);
