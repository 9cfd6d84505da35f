// The verdicts on a merge of posteriors or chains.
#pragma once

#include "merge/runs.h"
#include "store/result.h"

// Sets `converged` for each layer, and at the root for all together. The result must have its
// draws and its other attributes.
MUST_USE bool write_verdicts(Arena *arena, const Runs *runs, Result *result, Error *err);
