// One model for several parts of a table, each of which has some of its rows.
#pragma once

#include "model/model.h"

// Where the parts differ in length, Data has room for the longest, and these two members besides.
// In code, the size of the rows stands for the first.
#define ROWS_MEMBER "simrun_rows"
#define OBSERVATIONS_MEMBER "simrun_observations"

typedef struct {
    const char *size; // that counts the rows; NULL if each part is a whole
    size_t least, most;
} RowCounts;

// Reads and resolves the model again, with the other sizes that `whole` has. Refuses a model that
// cannot serve parts of these lengths.
MUST_USE bool model_for_parts(Arena *arena, const Config *config, const Model *whole,
                              RowCounts rows, Model *model, Error *err);

// A view of that model in which the fields, and the observations, are those of a part with so many
// rows. The places of the numbers stay as they are.
MUST_USE bool model_of_part(Arena *arena, const Model *model, const char *size, size_t rows,
                            Model *part, Error *err);
