// What can be proved about loops before they are reversed.
#pragma once

#include "passes/flow.h"

// Finds each loop's counter, bounds and slices, and marks the elements that it has finished with.
void study_loops(Block *block);

// The operands of a chain of &&.
Expression *const *conjuncts_of(Expression *condition);

// The last value that a condition `counter < bound` or the like lets through, or NULL.
Expression *last_value(const Statement *loop, const Expression *condition);
