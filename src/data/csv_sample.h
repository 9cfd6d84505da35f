// The first rows of a CSV file, from which its layout is worked out.
#pragma once

#include "data/csv_table.h"

enum { DELIMITERS = 3 };

// The first rows that hold anything, as one delimiter splits them.
typedef struct {
    char delimiter;
    LIST(Row) rows;
    size_t cell_count;
} Sample;

// The index of the first row of values from `start` on, or the number of rows.
size_t sample_next_values(const Sample *sample, size_t start);

// Returns the column of the values that stands under the header's first cell.
size_t sample_lay_out_under(const Sample *sample, size_t header, CsvTable *table);

// The cells up to the last that is not empty.
size_t row_filled_width(const Row *row);

// A mistyped number counts too, as do the marks that other programs put for a missing one, so that
// its row is refused and not passed over as a title.
bool looks_like_number(const char *text);
bool row_has_number(const Row *row);

// The two ways to find columns: by name, or all of them. There is a sample for each delimiter, and
// the comma's is the last.
MUST_USE bool csv_find_named(Arena *scratch, Input *input, const Sample *samples, CsvTable *table,
                             Error *err);
MUST_USE bool csv_find_matrix(Input *input, const Sample *samples, CsvTable *table, Error *err);
