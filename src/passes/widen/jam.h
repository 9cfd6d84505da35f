// Unroll and jam: several iterations of a loop run together, so that their inner loops share loads,
// and no sum waits for its own last addition.
#pragma once

#include "lang/tree.h"

// `loop` counts up from 0 by 1, and its iterations may run in any order. Returns it unchanged
// unless it has a short body around a long, plain loop.
Block jam_iterations(Statement *loop);
