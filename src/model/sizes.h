// Which names are sizes, and how they get their values.
#pragma once

#include "model/model.h"

// A value that the model itself gives to a size.
typedef struct {
    const Expression *value;
    Origin origin;
    bool fixed; // by a plain #define; otherwise it is a default
} SizeDefinition;

// The data says that an expression of sizes has this value.
typedef struct {
    const Expression *expression;
    size_t value;
    const char *reason;
    Origin origin;
    bool defines_size; // the expression is a fixed size's, which is checked by name
} Equation;

// Finding them, in sizes.c.

// Fills model->sizes from what this reading found. It needs a workspace.
void sizes_collect(Model *model);

// Refuses an entry of [sizes] that the model has no use for.
MUST_USE bool sizes_check_used(const Model *model, const Entry *entry, Error *err);

// The size that makes up the whole expression, or NULL.
const Size *sizes_lone_size(const Model *model, const Expression *expression);

// Their values, in evidence.c.

// What the configuration or the data has said of the size, or NULL.
const Size *sizes_evidence(const Model *model, const char *name);

// Takes an entry of [sizes] as evidence.
MUST_USE bool sizes_configure(Model *model, const Entry *entry, Error *err);

// Solves the equations that have one unknown size.
MUST_USE bool sizes_solve(Model *model, bool with_defaults, Error *err);

// Gives the sizes their values. In the final reading all must have one, and all evidence must
// agree.
MUST_USE bool sizes_settle(Model *model, Error *err);

// Always false.
bool sizes_refuse_unset(const Model *model, const char *name, Origin origin, Error *err);

// Continues a message with the value and the source of each size in the expression.
void sizes_explain(const Model *model, const Expression *expression, Error *err);
