#include "model/gradient/ranges.h"

#include <math.h>

static const Range unknown = {-INFINITY, INFINITY};

static Range exactly(double value) {
    return (Range){value, value};
}

static bool is_bounded(Range range) {
    return isfinite(range.low) && isfinite(range.high);
}

static Range hull(Range a, Range b) {
    return (Range){fmin(a.low, b.low), fmax(a.high, b.high)};
}

static Range sum(Range a, Range b) {
    return (Range){a.low + b.low, a.high + b.high};
}

static Range opposite(Range range) {
    return (Range){-range.high, -range.low};
}

static Range times(Range a, Range b) {
    if (!is_bounded(a) || !is_bounded(b))
        return unknown;
    return hull(hull(exactly(a.low * b.low), exactly(a.low * b.high)),
                hull(exactly(a.high * b.low), exactly(a.high * b.high)));
}

static Range truth(bool always, bool never) {
    return (Range){always, !never};
}

static Range compare(Range a, const char *symbol, Range b) {
    if (symbol[0] == '>')
        return compare(b, symbol[1] ? "<=" : "<", a);
    if (symbol[0] == '<')
        return symbol[1] ? truth(a.high <= b.low, a.low > b.high)
                         : truth(a.high < b.low, a.low >= b.high);
    bool equal = is_exact(a) && is_exact(b) && a.low == b.low;
    bool apart = a.high < b.low || b.high < a.low;
    return symbol[0] == '=' ? truth(equal, apart) : truth(apart, equal);
}

static Range bits(Range a, char symbol, Range b) {
    if (!is_exact(a) || !is_exact(b) || fmax(fabs(a.low), fabs(b.low)) >= 0x1p53)
        return unknown;
    int64_t x = (int64_t)a.low, y = (int64_t)b.low;
    return exactly((double)(symbol == '&' ? x & y : symbol == '|' ? x | y : x ^ y));
}

static Range binary_range(const Expression *expression) {
    const char *symbol = expression->text;
    const Type *type = common_type(expression->operands[0]->type, expression->operands[1]->type);
    Range a = range_of(expression->operands[0]), b = range_of(expression->operands[1]);
    if (type->range.low == 0 && (a.low < 0 || b.low < 0))
        return unknown;
    if (word_among(symbol, "< > <= >= == !="))
        return compare(a, symbol, b);
    if (word_among(symbol, "+ -"))
        return sum(a, symbol[0] == '+' ? b : opposite(b));
    if (symbol[0] == '*')
        return times(a, b);
    if (word_among(symbol, "& | ^"))
        return bits(a, symbol[0], b);
    if (!is_exact(b) || b.low < 0)
        return unknown;
    if (word_among(symbol, "<< >>") && a.low >= 0) {
        double scale = exp2(symbol[0] == '<' ? b.low : -b.low);
        return (Range){floor(a.low * scale), floor(a.high * scale)};
    }
    if (symbol[0] == '/' && b.low > 0)
        return (Range){trunc(a.low / b.low), trunc(a.high / b.low)};
    if (symbol[0] == '%' && b.low > 0)
        return is_exact(a) ? exactly(fmod(a.low, b.low))
                           : (Range){a.low >= 0 ? 0 : 1 - b.low, b.low - 1};
    return unknown;
}

static Range call_range(const Expression *call) {
    if (call->callee->kind != CALLEE_BUILTIN || call->count != 2 ||
        !word_among(call->text, "min max"))
        return unknown;
    Range a = range_of(call->operands[0]), b = range_of(call->operands[1]);
    if (call->type->range.low == 0 && (a.low < 0 || b.low < 0))
        return unknown;
    double (*pick)(double, double) = word_among(call->text, "min") ? fmin : fmax;
    return (Range){pick(a.low, b.low), pick(a.high, b.high)};
}

// Marks hold for the data itself, and not for a copy that the model may have changed.
static Range field_range(const Expression *place) {
    while (place->kind == EXPRESSION_INDEX)
        place = place->operands[0];
    if (place->kind != EXPRESSION_MEMBER || place->operands[0]->kind != EXPRESSION_DEREFERENCE)
        return unknown;
    const Variable *pointer = place->operands[0]->operands[0]->variable;
    return pointer && pointer->is_read_only ? place->member->range : unknown;
}

static Range unchecked_range(const Expression *expression) {
    Expression *const *operands = expression->operands;
    switch (expression->kind) {
    case EXPRESSION_VARIABLE:
        return expression->variable->range;
    case EXPRESSION_INDEX:
    case EXPRESSION_MEMBER:
        return field_range(expression);
    case EXPRESSION_UNARY:
        return expression->text[0] == '-' ? opposite(range_of(operands[0])) : unknown;
    case EXPRESSION_BINARY:
        return binary_range(expression);
    case EXPRESSION_CONDITIONAL: {
        Range condition = range_of(operands[0]);
        return is_exact(condition) ? range_of(operands[condition.low != 0 ? 1 : 2])
                                   : hull(range_of(operands[1]), range_of(operands[2]));
    }
    case EXPRESSION_CAST:
        return range_of(operands[0]);
    case EXPRESSION_CALL:
        return call_range(expression);
    default:
        return expression->range;
    }
}

Range range_of(const Expression *expression) {
    const Type *type = expression->type;
    if (type->kind != TYPE_INTEGER)
        return unknown;
    Range range = unchecked_range(expression);
    // Signed arithmetic may not overflow, so one known end stays true when the other is unknown.
    bool may_wrap =
        type->range.low == 0 || expression->kind == EXPRESSION_CAST || type->bytes < int_type.bytes;
    return may_wrap && !is_within(range, type->range) ? unknown : range;
}

Range offset_from(const Expression *index, const Variable *counter) {
    if (is_variable(index, counter))
        return exactly(0);
    if (!is_operator(index, EXPRESSION_BINARY, "+ -"))
        return unknown;
    const Expression *left = index->operands[0], *right = index->operands[1];
    if (index->text[0] == '-')
        return sum(offset_from(left, counter), opposite(range_of(right)));
    return is_variable(right, counter) ? range_of(left)
                                       : sum(offset_from(left, counter), range_of(right));
}
