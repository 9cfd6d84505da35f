#include "passes/intervals.h"

static bool is_bounded(Range range) {
    return isfinite(range.low) && isfinite(range.high);
}

static Range times(Range a, Range b) {
    if (!is_bounded(a) || !is_bounded(b))
        return UNKNOWN_RANGE;
    return hull(hull(exactly(a.low * b.low), exactly(a.low * b.high)),
                hull(exactly(a.high * b.low), exactly(a.high * b.high)));
}

static Range truth(bool always, bool never) {
    return (Range){always, !never};
}

// Beyond 2^53, a double may stand for several integers.
static Range compare(Range a, Operator op, Range b) {
    if (op & (OP_GREATER | OP_GREATER_EQUAL))
        return compare(b, op == OP_GREATER ? OP_LESS : OP_LESS_EQUAL, a);
    bool is_sharp = fmin(fabs(a.high), fabs(b.low)) < 0x1p53;
    if (op == OP_LESS)
        return truth(a.high < b.low, a.low >= b.high && fabs(a.low) < 0x1p53);
    if (op == OP_LESS_EQUAL)
        return truth(a.high <= b.low && is_sharp, a.low > b.high);
    bool equal = is_exact(a) && is_exact(b) && a.low == b.low && is_sharp;
    bool apart = a.high < b.low || b.high < a.low;
    return op == OP_EQUAL ? truth(equal, apart) : truth(apart, equal);
}

static Range bits(Range a, Operator op, Range b) {
    if (is_exact(a) && is_exact(b) && fmax(fabs(a.low), fabs(b.low)) < 0x1p53) {
        int64_t x = (int64_t)a.low, y = (int64_t)b.low;
        return exactly((double)(op == OP_BIT_AND ? x & y : op == OP_BIT_OR ? x | y : x ^ y));
    }
    if (op == OP_BIT_AND && (a.low >= 0 || b.low >= 0))
        return (Range){0, fmin(a.low >= 0 ? a.high : INFINITY, b.low >= 0 ? b.high : INFINITY)};
    if (a.low < 0 || b.low < 0)
        return UNKNOWN_RANGE;
    return (Range){0, exp2(logb(fmax(fmax(a.high, b.high), 0.5)) + 1) - 1};
}

// Of a division, a remainder or a shift by something that is not negative.
static Range scaled(Range a, Operator op, Range b) {
    if (op == OP_SHIFT_LEFT)
        return b.high < 32 ? times(a, (Range){exp2(b.low), exp2(b.high)}) : UNKNOWN_RANGE;
    if (op == OP_SHIFT_RIGHT)
        return hull((Range){floor(a.low / exp2(b.low)), floor(a.high / exp2(b.low))},
                    exactly(is_exact(b) ? floor(fmax(a.low, fmin(a.high, 0)) / exp2(b.low))
                                        : -(a.low < 0)));
    if (b.low < 1 || isinf(b.high))
        return UNKNOWN_RANGE;
    if (op == OP_DIVIDE)
        return (Range){trunc(fmin(a.low / b.low, a.low / b.high)),
                       trunc(fmax(a.high / b.low, a.high / b.high))};
    if (is_exact(a) && is_exact(b) && fabs(a.low) < 0x1p53)
        return exactly(fmod(a.low, b.low));
    return (Range){fmax(fmin(a.low, 0), 1 - b.high), fmin(fmax(a.high, 0), b.high - 1)};
}

Range combine(Range a, Operator op, Range b) {
    if (op == OP_ADD)
        return (Range){a.low + b.low, a.high + b.high};
    if (op == OP_SUBTRACT)
        return (Range){a.low - b.high, a.high - b.low};
    if (op & (OP_NEGATE | OP_COMPLEMENT))
        return combine(exactly(op == OP_NEGATE ? 0 : -1), OP_SUBTRACT, a);
    if (op == OP_MULTIPLY)
        return times(a, b);
    if (op & OP_COMPARISON)
        return compare(a, op, b);
    if (op & (OP_LOGICAL | OP_NOT))
        return (Range){0, 1};
    if (op & OP_BITWISE)
        return bits(a, op, b);
    return b.low < 0 ? UNKNOWN_RANGE : scaled(a, op, b);
}

static Range extreme(double (*pick)(double, double), Range a, Range b) {
    return (Range){pick(a.low, b.low), pick(a.high, b.high)};
}

Range call_range(const Expression *call, const Range *arguments) {
    if (!is_call_of(call, "min max clamp abs"))
        return UNKNOWN_RANGE;
    Range a = arguments[0];
    for (size_t i = 0; i < call->count; i++)
        if (is_unsigned(call->type) && arguments[i].low < 0)
            return UNKNOWN_RANGE;
    if (call->count == 1)
        return (Range){fmax(fmax(a.low, -a.high), 0), fmax(-a.low, a.high)};
    if (call->count == 2)
        return extreme(is_call_of(call, "min") ? fmin : fmax, a, arguments[1]);
    return extreme(fmin, extreme(fmax, a, arguments[1]), arguments[2]);
}
