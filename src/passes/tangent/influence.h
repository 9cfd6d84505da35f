// Finds which inputs each location of lowered code changes with, and whether it may jump as they
// do. The derivative of a trial's path averages to that of the mean only where nothing jumps.
#pragma once

#include "passes/tangent/locations.h"

Influence influence_on(const Expression *node);
Influence joined(Influence a, Influence b);

// Passes over a hook's body once, and returns whether it learnt anything. `zeroed` is the parameter
// whose target starts as zeros, or NULL.
bool spread_influence(Block body, const Variable *zeroed);

// The derivatives of a call's result f by its arguments, where a, b and c follow the first. A NULL
// is an argument by which the result may jump.
enum { MOST_DRAW_ARGUMENTS = 4 };
typedef struct {
    const char *names;
    const char *partials[MOST_DRAW_ARGUMENTS];
} DrawRule;

// NULL unless the call is a draw that is a smooth function of some of its parameters.
const DrawRule *draw_rule(const Expression *call);

// In continuity.c.

// A branch, and what comes before it.
typedef struct {
    Block block;
    size_t position;
    const Variable *zeroed; // as above, if the block is the hook's whole body
} BranchSite;

// Whether both arms are sure to do the same where the two sides of the condition are equal.
bool is_continuous(BranchSite site);
