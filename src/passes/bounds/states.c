// What the prover knows at one point of the code.
#include "passes/bounds/prover.h"

enum { MOST_FACTS = 32 };

Abstract anything(const Type *type) {
    return (Abstract){.range = type->kind == TYPE_INTEGER ? type->range : UNKNOWN_RANGE};
}

Abstract either(Abstract a, Abstract b) {
    return (Abstract){hull(a.range, b.range),
                      .is_whole = a.is_whole && b.is_whole,
                      .is_null = a.is_null && b.is_null,
                      .is_bounded = a.is_bounded && b.is_bounded,
                      .before = fmin(a.before, b.before),
                      .after = fmin(a.after, b.after),
                      .box = a.box == b.box ? a.box : NULL,
                      .table = a.table == b.table ? a.table : NULL,
                      .cell = a.cell == b.cell ? a.cell : NULL};
}

Abstract converted(Abstract value, const Type *from, const Type *to) {
    Abstract result = anything(to);
    result.is_stable = value.is_stable;
    if (to->kind == TYPE_POINTER && is_address(from)) {
        value.cell = cell_as(value.cell, to->element);
        return value;
    }
    result.is_null = to->kind == TYPE_POINTER;
    if (to->kind == TYPE_REAL && from->kind == TYPE_REAL)
        return value;
    result.is_whole = to->kind == TYPE_REAL && from->kind == TYPE_INTEGER;
    result.range = result.is_whole ? value.range : result.range;
    bool is_kept =
        to->kind == TYPE_INTEGER && from->kind == TYPE_INTEGER && is_within(value.range, to->range);
    return is_kept ? value : result;
}

bool is_tracked(const Prover *prover, const Variable *variable) {
    const Type *type = variable->type;
    return (is_number(type) || type->kind == TYPE_POINTER) && !variable->is_addressed &&
           !variable->is_table && !(prover->is_blind && variable->is_assigned);
}

Abstract value_of(const Prover *prover, const Variable *variable) {
    const Abstract *known = map_find(prover->state.values, variable);
    return known ? *known : anything(variable->type);
}

// Most reals are not known to be anything, and take no room.
static void keep(Prover *prover, const Variable *variable, Abstract value) {
    bool is_blank = variable->type->kind == TYPE_REAL && !value.is_whole && !value.contents &&
                    is_within(UNKNOWN_RANGE, value.range);
    Abstract *kept = is_blank ? NULL : allocate(1, sizeof *kept);
    if (kept)
        *kept = value;
    map_set(&prover->state.values, variable, kept);
}

static bool names(const Expression *expression, const Variable *variable) {
    bool found = expression->variable == variable;
    EACH (Expression, operand, expression->operands)
        found = found || names(operand, variable);
    return found;
}

static const Fact *without(const Fact *fact, const Variable *variable) {
    if (!fact)
        return NULL;
    const Fact *earlier = without(fact->earlier, variable);
    if (names(fact->expression, variable))
        return earlier;
    return earlier == fact->earlier ? fact : MAKE(Fact, fact->expression, fact->range, earlier);
}

static void forget_facts(Prover *prover, const Variable *variable) {
    prover->state.facts = without(prover->state.facts, variable);
}

void set_variable(Prover *prover, const Variable *variable, Abstract value, Range step) {
    bool may_wrap =
        !is_within(combine(value_of(prover, variable).range, OP_ADD, step), value.range);
    forget_facts(prover, variable);
    keep(prover, variable, value);
    if (!prover->writes || !prover->state.is_live)
        return;
    Writes *writes = map_find(*prover->writes, variable);
    if (!writes)
        map_set(prover->writes, variable, writes = MAKE(Writes, .hull = value));
    writes->hull = either(writes->hull, value);
    writes->may_rise |= may_wrap || step.high > 0;
    writes->may_fall |= may_wrap || step.low < 0;
    writes->added.low += step.low < 0 ? step.low * prover->repeats : 0;
    writes->added.high += step.high > 0 ? step.high * prover->repeats : 0;
}

static bool keeps_values(const Type *from, const Type *to) {
    return from->kind == TYPE_INTEGER && to->bytes >= from->bytes && to != &bool_type;
}

void narrow(Prover *prover, const Expression *expression, Range range) {
    const Variable *variable = expression->variable;
    if (!is_within(range, expression->type->range) || prover->is_blind)
        return;
    if (variable && is_tracked(prover, variable)) {
        Abstract value = value_of(prover, variable);
        if (!is_within(value.range, range))
            keep(prover, variable,
                 (Abstract){overlap(value.range, range), .contents = value.contents});
        return;
    }
    if (expression->kind == EXPRESSION_CAST &&
        keeps_values(expression->operands[0]->type, expression->type))
        narrow(prover, expression->operands[0], range);
    size_t count = 0;
    for (const Fact *fact = prover->state.facts; fact; fact = fact->earlier)
        count++;
    if (count < MOST_FACTS && expression->count)
        prover->state.facts = MAKE(Fact, expression, range, prover->state.facts);
}

Range apply_facts(const Prover *prover, const Expression *expression, Range range) {
    for (const Fact *fact = prover->state.facts; fact; fact = fact->earlier)
        if (same_expression(fact->expression, expression) && fact->range.low <= range.high &&
            range.low <= fact->range.high)
            range = overlap(range, fact->range);
    return range;
}

State copy_state(Prover *prover, State state) {
    Map values = {0};
    const Variable *variable;
    spend(prover, map_count(state.values));
    for (size_t place = 0; state.is_live && (variable = map_next(state.values, &place));)
        map_set(&values, variable, map_find(state.values, variable));
    state.values = values;
    return state;
}

static const Fact *common_facts(const Fact *a, const Fact *b) {
    for (; a; a = a->earlier)
        for (const Fact *other = b; other; other = other->earlier)
            if (a == other)
                return a;
    return NULL;
}

void join_state(Prover *prover, State *into, State other) {
    if (!into->is_live || !other.is_live) {
        *into = into->is_live ? *into : copy_state(prover, other);
        return;
    }
    const Variable *variable;
    spend(prover, map_count(into->values));
    State joined = {true, .facts = common_facts(into->facts, other.facts)};
    for (size_t place = 0; (variable = map_next(into->values, &place));) {
        const Abstract *a = map_find(into->values, variable), *b = map_find(other.values, variable);
        Abstract *both = b && a != b ? allocate(1, sizeof *both) : NULL;
        if (both)
            *both = either(*a, *b);
        map_set(&joined.values, variable, both ? both : b);
    }
    *into = joined;
}
