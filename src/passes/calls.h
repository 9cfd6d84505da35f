// The graph of calls among the model's functions.
#pragma once

#include "lang/unit.h"

// Refuses recursion, and decides which functions are inlined.
MUST_USE bool check_calls(const Unit *unit, Error *err);
