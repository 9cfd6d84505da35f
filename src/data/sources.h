// Which input gives each field and size.
#pragma once

#include "data/data.h"
#include "data/input.h"
#include "data/labels.h"

struct DataSources {
    Arena scratch;       // holds what was read, until data_close
    LIST(Input) inputs;  // no two have found the same field
    LIST(Labels) labels; // one for each size that a CATEGORY names
};

// Reads [data], then [model] data for the names that are left. Every field that needs data has it.
MUST_USE bool sources_find(Arena *arena, const Config *config, Model *model, DataSources *sources,
                           Error *err);

// Reads the array for one line of a section. If the input has a model, it may name a size.
MUST_USE bool sources_read_entry(Arena *arena, const Entry *entry, Input *input, Error *err);

// The array found for `name`, or NULL. `input` receives where it is.
Array *sources_array(const DataSources *sources, const char *name, const Input **input);
