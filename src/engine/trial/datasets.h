// Datasets that hold doubles for every number of Outcome: one dataset for each field.
#pragma once

#include "engine/trial/batch.h"

typedef struct {
    const Layout *outcome;
    Variable **variables; // by field
    size_t width;         // doubles for each number
} Datasets;

// Declares /GROUP/FIELD+SUFFIX, with the field's axes and then `last`, if that is not NULL.
MUST_USE bool datasets_declare(const Batch *batch, const char *group, const char *suffix,
                               const Axis *last, Datasets *datasets, Error *err);

// Takes values[number][width].
MUST_USE bool datasets_write(const Datasets *datasets, const double *values, Error *err);
