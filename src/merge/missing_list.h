// Lists a sweep's missing tasks, in a refusal or in the merged file.
#pragma once

#include "merge/missing.h"
#include "store/result.h"

// Always false.
MUST_USE bool refuse_missing(const Missing *missing, Error *err);

// Writes /missing and the count at the root, unless nothing is missing.
MUST_USE bool record_missing(Arena *arena, const Missing *missing, Result *result, Error *err);
