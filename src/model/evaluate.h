// The values of expressions over a model's sizes, constants and data.
#pragma once

#include "lang/constants.h"
#include "model/model.h"

// What names stand for.
typedef struct {
    const Model *model;
    const void *data; // for d->, or NULL
    bool with_defaults;
    const size_t *element; // at which a whole array of Data is read, or NULL
    const char *assumed;   // a size that is tried at `assumed_value`, or NULL
    int64_t assumed_value;
    const char *unknown; // set to the size whose lack made the evaluation fail
} Scope;

MUST_USE bool evaluate_in(Scope *scope, const Expression *expression, Number *value, Error *err);

// A whole number from `least` to INT_MAX. `what` and `name` make up "the length of" "y".
MUST_USE bool evaluate_count(const Model *model, const Expression *expression, int least,
                             const char *what, const char *name, size_t *count, Error *err);

// One number of a struct, as a mark names it: d->x[2]. If the caller sets `may_be_whole`, it may
// also be an array with no indices.
typedef struct {
    const Field *field;
    const Expression *indices[MAX_RANK];
    Origin origin;
    bool may_be_whole, is_whole;
} Reference;

// The variable that a place in a mark starts from, or NULL.
const char *reference_root(const Expression *place);

MUST_USE bool reference_read(const Layout *layout, const Expression *place, Reference *reference,
                             Error *err);
MUST_USE bool reference_check_index(const Reference *reference, int axis, double index, Error *err);

// Calls `visit` on each part of a mark's argument, taking each such place as a whole.
typedef bool PartVisitor(void *context, const Expression *part);
MUST_USE bool visit_parts(const Expression *argument, PartVisitor *visit, void *context);
