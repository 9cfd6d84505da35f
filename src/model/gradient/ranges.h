// Interval arithmetic on integer expressions: lengths of arrays and bounds of loops.
#pragma once

#include "model/gradient/tree.h"

// Unknown, for anything but an integer, and wherever a step might wrap around.
Range range_of(const Expression *expression);

// The range of `index - counter`; unknown unless the index is the counter plus or minus terms.
Range offset_from(const Expression *index, const Variable *counter);

static inline bool is_exact(Range range) {
    return range.low == range.high;
}

static inline bool is_within(Range inner, Range outer) {
    return inner.low >= outer.low && inner.high <= outer.high;
}
