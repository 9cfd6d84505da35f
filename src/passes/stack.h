// How much private memory the model's own variables take.
#pragma once

#include "base/source.h"

typedef struct Subject Subject;
typedef struct Function Function;

// Within a workspace. Inlining may give each call memory of its own, so calls add up.
size_t inlined_bytes(const Function *function);

// The variable with which those of all the functions together pass `limit`.
typedef struct {
    const char *name; // NULL if they do not
    Origin origin;
    double bytes; // up to and with it
} Excess;

MUST_USE bool find_stack_excess(const Subject *subject, double limit, Excess *excess, Error *err);
