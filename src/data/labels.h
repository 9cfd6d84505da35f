// The labels of one CATEGORY size, and their codes.
#pragma once

#include <jansson.h>

#include "data/cell.h"

// Start without codes, and end with labels_free.
typedef struct {
    const char *size;
    json_t *codes; // jansson's hash table, from label to code
    Origin origin; // of the first field that added any
    const char *field;
} Labels;

MUST_USE bool labels_add(Labels *labels, const Cell *cell, const char *field, Error *err);

// Gives the codes: in numeric order if all labels are numbers, else in the order of their bytes.
MUST_USE bool labels_sort(Arena *arena, Labels *labels, StringList *sorted, Error *err);

// Replaces a label by its code.
MUST_USE bool labels_encode(const Labels *labels, Cell *cell, Error *err);

void labels_free(Labels *labels);
