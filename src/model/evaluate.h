// The values of expressions over a model's sizes, constants and data.
#pragma once

#include "model/expression.h"
#include "model/model.h"

// What names stand for.
typedef struct {
    const Model *model;
    const void *data; // for d->, or NULL
    bool with_defaults;
    const char *assumed; // a size that is tried at `assumed_value`, or NULL
    int64_t assumed_value;
    const char *unknown; // set to the size whose lack made the evaluation fail
} Scope;

MUST_USE bool evaluate(Scope *scope, TokenRange expression, Value *value, Error *err);

// A whole number from `least` to INT_MAX. `what` and `name` make up "the length of" "y".
MUST_USE bool evaluate_count(const Model *model, TokenRange expression, int least, const char *what,
                             const char *name, size_t *count, Error *err);

// One number of a struct, as in d->x[2].
typedef struct {
    const Field *field;
    TokenRange indices[MAX_RANK];
    Origin origin;
} Reference;

// Moves `next` from the token after the pointer's name to the one after the reference.
MUST_USE bool reference_read(const Layout *layout, TokenRange tokens, size_t *next,
                             Reference *reference, Error *err);
MUST_USE bool reference_check_index(const Reference *reference, int axis, double index, Error *err);
