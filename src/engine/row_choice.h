// Some of the positions along one axis, which a result keeps in place of all.
#pragma once

#include "model/layout.h"

// Zeroed, it keeps everything.
typedef struct {
    Axis axis;          // as it is stored
    const size_t *rows; // [axis.length]
} RowChoice;

// The positions of `whole` at which `flags` equal `wanted`.
MUST_USE bool row_choice_of(Arena *arena, const Axis *whole, const bool *flags, bool wanted,
                            RowChoice *choice, Error *err);

// Whether the field has the axis.
bool row_choice_cuts(const RowChoice *choice, const Field *field);

// What is left of the field, with its numbers side by side.
Field row_choice_field(const RowChoice *choice, const Field *field);

// Copies what is left of `items` such fields, which lie side by side. It must cut the field.
void row_choice_copy(const RowChoice *choice, const Field *field, size_t items, const char *from,
                     char *to);
