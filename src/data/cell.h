// One value as the user gave it, and its way into a field.
#pragma once

#include "base/text.h"
#include "model/layout.h"

typedef struct {
    const char *text; // NULL where the file stores a number
    double number;
    Origin origin;
    bool is_quoted;       // or otherwise known to be text, so that NA can be a label
    bool mark_is_decimal; // as its file shows, so that 3.000 is three
} Cell;

// Reads a number, a truth value as 0 or 1, or a missing value as NaN.
bool cell_number(const Cell *cell, double *number);

// The point or comma in a number, or NULL. In 1,234 and 1.234 it might separate thousands.
const char *decimal_mark(const char *text, bool *is_certain);

// The cell as a message shows it, for use within one expression.
typedef struct {
    char chars[64];
} CellText;

CellText cell_text(const Cell *cell);

// Stores the cell as the field's number `index`, if its type and its MISSING mark allow.
MUST_USE bool cell_store(const Cell *cell, const Field *field, size_t index, void *bytes,
                         Error *err);

// Starts a refusal with "file:line: y[3] is 7", for the caller to continue.
void cell_refuse(const Cell *cell, const Field *field, size_t index, Error *err);

// Compares as strcmp does, ignoring ASCII case, space at the ends, a final point, and whether words
// are parted by space, underscore, point or hyphen.
int compare_loosely(const char *a, const char *b);
