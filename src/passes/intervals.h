// Interval arithmetic on integers, without regard to their types.
#pragma once

#include <math.h>

#include "lang/tree.h"

#define UNKNOWN_RANGE ((Range){-INFINITY, INFINITY})

static inline Range exactly(double value) {
    return (Range){value, value};
}

static inline bool is_exact(Range range) {
    return range.low == range.high;
}

static inline bool is_within(Range inner, Range outer) {
    return inner.low >= outer.low && inner.high <= outer.high;
}

static inline Range hull(Range a, Range b) {
    return (Range){fmin(a.low, b.low), fmax(a.high, b.high)};
}

// Empty if its low end is above its high one.
static inline Range overlap(Range a, Range b) {
    return (Range){fmax(a.low, b.low), fmin(a.high, b.high)};
}

// `b` is ignored if the operator is unary.
Range combine(Range a, Operator op, Range b);

// Of a call of min, max, clamp or abs, from those of its arguments; unknown for any other.
Range call_range(const Expression *call, const Range *arguments);
