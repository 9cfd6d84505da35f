// Says in plain words what is wrong with a run, and what to try.
#pragma once

#include "diagnostics/analysis.h"

MUST_USE bool find_warnings(Arena *arena, const Analysis *analysis, StringList *warnings,
                            Error *err);
