// The labels of one CATEGORY size, and their codes.
#pragma once

#include <jansson.h>

#include "data/cell.h"
#include "model/model.h"

// Start without codes, and end with labels_free.
typedef struct {
    const char *size;
    json_t *codes; // jansson's hash table, from label to code
    Origin origin; // of the first field that added any
    const char *field;
    StringList order; // as the model lists them; then there are no others
    bool is_sorted;   // the model says so
    bool is_fitted;   // the order is that of an earlier fit
} Labels;

// Takes the order that a field's mark lists, if it lists one.
MUST_USE bool labels_take_order(Labels *labels, const Field *field, Error *err);

// Takes the codes that an earlier fit gave, after any such order.
MUST_USE bool labels_take_coding(Labels *labels, const Size *fitted, Error *err);

MUST_USE bool labels_add(Labels *labels, const Cell *cell, const char *field, Error *err);

// Gives the codes: in the model's order if it lists one, in numeric order if all labels are
// numbers, and otherwise in the order of their bytes.
MUST_USE bool labels_sort(Arena *arena, Labels *labels, StringList *sorted, Error *err);

// Replaces a label by its code.
MUST_USE bool labels_encode(const Labels *labels, Cell *cell, Error *err);

void labels_free(Labels *labels);

// Whether the cell is a gap among labels, such as an empty one.
bool label_is_missing(const Cell *cell);
