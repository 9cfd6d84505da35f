// Dead-code elimination. It decides what the gradient saves, tapes and computes again.
#pragma once

#include "passes/flow.h"

// Removes the statements that `outputs` do not depend on, and returns the variables whose first
// values they do depend on. `depth` is that of the loop whose body this is, or 0.
Set prune(Block *block, Set outputs, int depth);

// The accumulators that a block writes and does not declare.
Set outer_accumulators(Block block);
