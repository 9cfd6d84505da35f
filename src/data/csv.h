// How a table of text is laid out, which its first rows show.
#pragma once

#include "data/csv_rows.h"
#include "data/input.h"

typedef struct CsvTable {
    char delimiter;
    bool has_header, decimal_comma, mark_is_decimal;
    int last_header_line; // the values follow it; 0 if nothing stands above them
    size_t width;         // cells in every row
    size_t filled_width;  // those past it are empty
    int width_line;       // the line that shows the width
    size_t rows;
} CsvTable;

// The first rows that hold anything, as one delimiter splits them.
typedef struct {
    char delimiter;
    LIST(Row) rows;
} Sample;

// There is a sample for each delimiter, in order of preference: tab, semicolon, comma and space.
enum { DELIMITERS = 4 };

MUST_USE bool samples_read(Arena *arena, const Input *input, Sample *samples, Error *err);

// The next row of values below `row`, or the first if `row` is NULL. NULL if there is none.
const Row *sample_next(const Sample *sample, const Row *row);

// Returns the column of the values that stands under the header's first cell.
size_t sample_lay_out_under(const Sample *sample, const Row *header, CsvTable *table);

// The cells up to the last that is not empty.
size_t row_filled_width(const Row *row);

// A mistyped number counts too, as do the marks that other programs put for a missing one, so that
// its row is refused and not passed over as a title.
bool looks_like_number(const char *text);
size_t row_numbers(const Row *row);
bool is_digits(const char *text);

// Whether the row starts as R writes its name: with a word or a count, which alone is in quotes.
bool row_has_quoted_name(const Row *row);

// The two ways to find the table's layout and each array's columns: by name, or all of them.
MUST_USE bool csv_find_named(Arena *scratch, Input *input, const Sample *samples, Error *err);
MUST_USE bool csv_find_matrix(Input *input, const Sample *samples, Error *err);
bool csv_wants_matrix(const Input *input);
