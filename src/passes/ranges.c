#include "passes/ranges.h"

#include "lang/constants.h"

typedef struct {
    bool has_range;
    Range range;
    const bool *is_changed;
} Assumed;

static Assumed *assumed_of(const Variable *variable) {
    static const char pass;
    return notes_on(&pass, variable, sizeof(Assumed));
}

void assume_range(const Variable *variable, Range range) {
    *assumed_of(variable) = (Assumed){true, .range = range};
}

void assume_marks(const Variable *pointer, const bool *is_changed) {
    assumed_of(pointer)->is_changed = is_changed;
}

static double bound_of(const Member *member, const char *name, size_t place_in_between) {
    const Mark *own = find_mark(member, name), *between = find_mark(member, "BETWEEN");
    return own       ? constant_value(own->arguments.items[0])
           : between ? constant_value(between->arguments.items[place_in_between])
                     : NAN;
}

// Marks hold for the data itself, and not for a copy that the model may have changed.
static Range field_range(const Expression *place) {
    while (place->kind == EXPRESSION_INDEX)
        place = place->operands[0];
    if (!place->member || place->operands[0]->kind != EXPRESSION_DEREFERENCE)
        return UNKNOWN_RANGE;
    const Expression *data = place->operands[0];
    const Variable *pointer = data->operands[0]->variable;
    const bool *is_changed = pointer ? assumed_of(pointer)->is_changed : NULL;
    if (!is_changed || is_changed[place->member - data->type->members.items])
        return UNKNOWN_RANGE;
    double lower = find_mark(place->member, "MISSING") ? NAN : bound_of(place->member, "LOWER", 0);
    return overlap(UNKNOWN_RANGE, (Range){ceil(lower), floor(bound_of(place->member, "UPPER", 1))});
}

static Range operation_range(const Expression *node) {
    enum { MOST_OPERANDS = 3 };
    Range ranges[MOST_OPERANDS] = {0};
    if (node->count > MOST_OPERANDS || !node->count)
        return UNKNOWN_RANGE;
    for (size_t i = 0; i < node->count; i++)
        ranges[i] = range_of(node->operands[i]);
    if (node->kind == EXPRESSION_CALL)
        return call_range(node, ranges);
    if (node->kind == EXPRESSION_CONDITIONAL)
        return is_exact(ranges[0]) ? ranges[ranges[0].low != 0 ? 1 : 2]
                                   : hull(ranges[1], ranges[2]);
    if (node->kind == EXPRESSION_CAST)
        return ranges[0];
    const Type *type = common_type(node->operands[0]->type, node->operands[node->count - 1]->type);
    if (!node->op || (is_unsigned(type) && (ranges[0].low < 0 || ranges[1].low < 0)))
        return UNKNOWN_RANGE;
    return combine(ranges[0], node->op, ranges[1]);
}

static Range unchecked_range(const Expression *expression) {
    if (expression->count)
        return is_place(expression) ? field_range(expression) : operation_range(expression);
    double value = constant_value(expression);
    if (!isnan(value))
        return exactly(value);
    const Assumed *assumed = expression->variable ? assumed_of(expression->variable) : NULL;
    return assumed && assumed->has_range ? assumed->range : UNKNOWN_RANGE;
}

Range range_of(const Expression *expression) {
    const Type *type = expression->type;
    if (type->kind != TYPE_INTEGER)
        return UNKNOWN_RANGE;
    Range range = unchecked_range(expression);
    // Signed arithmetic may not overflow, so one known end stays true when the other is unknown.
    bool may_wrap =
        is_unsigned(type) || expression->kind == EXPRESSION_CAST || type->bytes < int_type.bytes;
    return may_wrap && !is_within(range, type->range) ? UNKNOWN_RANGE : range;
}

// A subscript that fails its check gives no result that counts, so the check is looked through.
Range offset_from(const Expression *index, const Variable *counter) {
    if (is_call_of(index, "simrun_subscript"))
        return offset_from(index->operands[0], counter);
    if (is_variable(index, counter))
        return exactly(0);
    if (!is_operator(index, OP_SUM))
        return UNKNOWN_RANGE;
    const Expression *left = index->operands[0], *right = index->operands[1];
    if (index->op == OP_ADD && is_variable(right, counter))
        return range_of(left);
    return combine(offset_from(left, counter), index->op, range_of(right));
}
