// How one CSV file is laid out.
#pragma once

#include "data/csv_rows.h"
#include "data/input.h"

typedef struct CsvTable {
    char delimiter;
    bool decimal_comma;
    int last_header_line; // the values follow it; 0 if nothing stands above them
    size_t width;         // cells in every row
    size_t filled_width;  // those past it are empty
    int width_line;       // the line that shows the width
    size_t rows;
} CsvTable;

// Works out the delimiter, the header and each array's columns from the file's first rows.
MUST_USE bool csv_find_columns(Input *input, CsvTable *table, Error *err);
