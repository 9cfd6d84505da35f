// The numbers of Data by which the means are differentiated, and how each derivative is found.
#pragma once

#include "engine/job.h"
#include "model/glue/trial.h"
#include "passes/tangent/tangents.h"

typedef struct {
    const Field *field;
    size_t index;
} Input;

typedef struct {
    size_t count; // 0 without derivatives
    Input items[MOST_INPUTS];
    DerivativeField *derivatives; // in the order of the fields that they add to Outcome
    size_t derivative_count;

    // Once the code is written: a bit for each input that has derivatives of either kind.
    uint32_t followed, differenced;
    const char *cause; // of the differences
} Inputs;

// `outcome` becomes Outcome, with a field after its own for each derivative.
MUST_USE bool inputs_plan(const Job *job, Inputs *inputs, const Layout **outcome, Error *err);

// Chooses the estimators, and writes what kernels/engine/trial/derivatives.cl needs. It follows the
// model. `ratio` is the field of likelihood ratios, or NULL.
MUST_USE bool inputs_write_code(const Job *job, Inputs *inputs, const Field *ratio, Source *source,
                                Error *err);

// Stores which estimators those are.
MUST_USE bool inputs_describe(const Job *job, const Inputs *inputs, Error *err);
