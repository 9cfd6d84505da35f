// The rows of a delimited text file, one at a time, with their line numbers.
#pragma once

#include <csv.h>

#include "base/files.h"
#include "base/text.h"

typedef enum {
    ROW_VALUES,
    ROW_BLANK,    // nothing but space
    ROW_EMPTY,    // several cells, all empty
    ROW_COMMENT,  // "##..."
    ROW_HASH,     // "# ...", split as if the # were not there
    ROW_DOUBTFUL, // "#...", likewise
    ROW_END,
} RowKind;

typedef struct {
    char *text; // without its quotes or the space around it
    bool is_quoted;
} CsvCell;

typedef struct {
    RowKind kind;
    Origin origin;
    CsvCell *cells;
    size_t count;
    size_t indent; // the spaces before its first cell
    bool has_gap;  // where spaces part the cells: more than one in a row, or one at the end
} Row;

typedef struct {
    Arena arena;
    InputFile file;
    struct csv_parser parser;
    Origin origin; // of the last line read
    LIST(char) line;
    Text cell_chars; // the row's cells, each after a byte for is_quoted, and with its NUL
    LIST(CsvCell) cells;
    bool row_is_open;
} CsvRows;

// A space as the delimiter stands for any run of spaces and tabs. After success, call
// csv_rows_close.
MUST_USE bool csv_rows_open(CsvRows *rows, const char *path, Origin named_at, char delimiter,
                            Error *err);

// The row lasts until the next call.
MUST_USE bool csv_rows_next(CsvRows *rows, Row *row, Error *err);

void csv_rows_close(CsvRows *rows);
