// The parts of one evaluation of a gradient, for passes that rearrange them. Each is in the core
// language, and each field that it writes is a variable, whose flow is known apart from the
// others'.
#pragma once

#include "passes/derivative/derivative.h"
#include "passes/flow.h"

// In the order that they run.
typedef enum { PART_DERIVE, PART_LIKELIHOOD, PART_PRIOR, PART_DERIVE_GRAD, PARTS } PartName;

typedef struct {
    Derivative code; // the likelihood's has its loop over the observations
    Set fields;      // of the adjoints, or those that derive sets: see Activity.field
    Set only_added;  // those of them that are never read
    Variable *total; // which the hook's value is added to; or NULL
} Part;

// Turns `x = x + y + z` into `x += y + z`.
void shorten_sums(Block body);

// Removes the declarations of variables that are not `used`.
void drop_unused(Block *block, Set used);

const char *hook_of_part(PartName name);

// The model must have the hook, and its gradient must be derivable.
Part lower_part(const Subject *subject, PartName name);

// The same in two steps, between which the code may be changed.
Derivative lower_for_part(const Subject *subject, PartName name);
Part finish_part(const Subject *subject, PartName name, Derivative lowered);
