// The attributes of a dataset in the user's HDF5 file.
#pragma once

#include <hdf5.h>

#include "base/arena.h"

typedef struct {
    hid_t file;
    const char *dataset, *name;
    const char *path; // of the file, for messages
} Attribute;

typedef struct {
    double *items;
    size_t count;  // 0 if there is no such attribute
    bool is_real;  // by its type in the file
    bool is_float; // and of single precision
} AttributeNumbers;

// Text that spells a number counts as one.
MUST_USE bool attribute_numbers(Arena *arena, Attribute attribute, AttributeNumbers *numbers,
                                Error *err);

// NULL if there is no such attribute, or it is not one text.
MUST_USE bool attribute_text(Arena *arena, Attribute attribute, const char **text, Error *err);
