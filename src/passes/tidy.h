// Makes finished code read as if a person had written it.
#pragma once

#include "passes/flow.h"

// Moves each declaration to the first use, with its first value, and folds constant adjoints.
// A variable that only counts loops loses its declaration: each such loop declares it.
void tidy(Block *block);
