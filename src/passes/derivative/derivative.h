// One of the model's functions on its way from source to printable code.
#pragma once

#include "passes/subject.h"

// One derivative, with the parameters that they all choose from.
typedef struct Derivative {
    Variable *p, *d, *i, *grad, *seed;
    Block body;
    Expression *result; // what the lowered body computes; NULL if it returns nothing
    Expression *value;  // what holds a hook's result in the finished body, or NULL
    bool stays_in_core; // for a further pass, and is not tidied for reading
} Derivative;

// A hook's parameter, with a variable for what it points at.
Variable *pointer_parameter(const char *name, const Type *type, Qualifiers qualifiers);

// The hook in the core language, with the functions that meet the parameters inlined.
Derivative lower_hook(const Subject *subject, const char *name);

// Each finishes a lowered body. The first turns it into both its sweeps, with `seed` as the
// result's adjoint.
void differentiate(const Subject *subject, Derivative *derivative, Expression *seed);
void leave_as_written(Derivative *derivative);

Derivative derive_hook(const Subject *subject, const char *name);
Derivative derive_bound(const Subject *subject, const char *name);
