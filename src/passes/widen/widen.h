// Rewrites the code for one observation into code for strips of them.
#pragma once

#include "passes/widen/varying.h"

// A strip is a whole number of vectors.
enum { VECTOR_LANES = 16 };

typedef struct {
    Variable *tiles, *totals; // the parameters that it needs besides the term's own
    Block body;
    size_t lane_loops;
    bool takes_turns; // one of them is not meant for vectors
} Widened;

// `tile` has a member for each field that row_field finds, with the observations as its last axis.
Widened widen(const Variation *variation, size_t width, size_t observations, const Type *tile);

// The same for code that runs for `width` chains at once. `wide` has an array, by lane, for each
// variable that varies and that the code does not declare.
Widened widen_pack(const Variation *variation, size_t width, Map wide);

// The type with one more axis, after all of its own.
const Type *with_lanes_last(const Type *type, size_t width);
