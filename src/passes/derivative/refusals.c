// What cannot be differentiated, although it is C.
#include <string.h>

#include "passes/derivative/activity.h"
#include "passes/derivative/partials.h"
#include "passes/ranges.h"

static void check_pointer(const Variable *pointer, Origin origin) {
    const Variable *first = target_of(pointer);
    EACH (Variable, target, members_of(flow_of(pointer)->targets)) {
        if (activity_of(target)->is_active && holds(pointer->type, TYPE_STRUCT))
            cannot_derive(
                origin,
                "the struct %s holds a pointer to values that depend on the parameters; pass "
                "the pointer on its own",
                pointer->name);
        if (!holds(pointer->type, TYPE_STRUCT) &&
            (activity_of(target)->is_active != activity_of(first)->is_active ||
             target->qualifiers.memory != first->qualifiers.memory))
            cannot_derive(origin, "%s may point at %s or at %s; give each a pointer of its own",
                          pointer->name, first->name, target->name);
    }
}

static bool is_made_of_reals(const Type *type) {
    if (type->kind == TYPE_ARRAY)
        return is_made_of_reals(type->element);
    for (size_t i = 0; i < type->members.count; i++)
        if (!is_made_of_reals(type->members.items[i].type))
            return false;
    return type->kind == TYPE_STRUCT || same_type(type, real_type());
}

static void check_conversion(const Type *type, const Expression *value, Origin origin) {
    if (type->kind != TYPE_POINTER || !is_address(value->type))
        return;
    const Type *from = value->type->element, *to = type->element;
    if (same_type(from, to) || (is_made_of_reals(from) && is_made_of_reals(to)))
        return;
    EACH (Variable, target, members_of(targets_of(value)))
        if (activity_of(target)->is_active || !is_read_only(target))
            cannot_derive(origin, "this reads the bytes of %s as another type", target->name);
}

static bool differ_by_constant(const Expression *a, const Expression *b) {
    Range x = range_of(a), y = range_of(b);
    EACH (Expression, node, all_nodes((Expression *)a, NULL))
        if (node->variable && !is_exact(x)) {
            x = offset_from(a, node->variable);
            y = offset_from(b, node->variable);
        }
    return x.high < y.low || y.high < x.low;
}

// Whether two arrays within one variable are different members or rows of it.
static bool are_apart(const Expression *a, const Expression *b) {
    if (a->kind != b->kind || (a->kind != EXPRESSION_MEMBER && a->kind != EXPRESSION_INDEX) ||
        a->type->kind == TYPE_POINTER)
        return false;
    if (!same_expression(a->operands[0], b->operands[0]))
        return are_apart(a->operands[0], b->operands[0]);
    return a->member ? a->member != b->member : differ_by_constant(a->operands[1], b->operands[1]);
}

static void check_writable(Set written, Origin origin) {
    EACH (Variable, variable, members_of(written))
        if (is_read_only(variable))
            cannot_derive(origin, "this writes to a part of %s that must stay unchanged",
                          variable->name);
}

static void check_outputs(const Expression *call, Origin origin) {
    for (size_t i = 0; i < call->count; i++) {
        if (!(call->outputs >> i & 1))
            continue;
        const Expression *output = call->operands[i];
        Set written = targets_of(output);
        check_writable(written, origin);
        for (size_t k = 0; k < call->count; k++) {
            const Expression *other = call->operands[k];
            bool may_overlap = k != i && is_address(other->type) &&
                               sets_meet(written, targets_of(other)) && !are_apart(output, other);
            if (may_overlap || sets_meet(written, reads_of(other)))
                cannot_derive(origin,
                              "the output of %s may overlap its argument %zu; give it an array "
                              "of its own",
                              call->text, k + 1);
        }
    }
}

static void check_call(const Expression *call, Origin origin) {
    bool has_active_argument = false;
    EACH (Expression, argument, call->operands)
        has_active_argument |= is_active(argument);
    if (!has_active_argument)
        return;
    bool gives_only_integer = !holds(call->type, TYPE_REAL) && call->type != &void_type &&
                              (!call->outputs || is_call_of(call, "printf")) &&
                              call->callee->kind != FUNCTION_AUTHOR &&
                              strncmp(call->text, "as_", 3) != 0;
    if (!has_partials(call) && !gives_only_integer)
        cannot_derive(origin,
                      "%s has no known derivative, and its arguments depend on the parameters",
                      call->text);
    if (call->callee->kind == FUNCTION_LIBRARY)
        check_outputs(call, origin);
}

static void check_statement(const Statement *statement, bool needs_derivatives) {
    Origin origin = statement->origin;
    if (statement->variable)
        check_pointer(statement->variable, origin);
    if (statement->kind == STATEMENT_ASSIGN) {
        check_writable(roots_of(statement->target), origin);
        if (statement->op == OP_NONE)
            check_conversion(statement->target->type, statement->value, origin);
    }
    EACH (Expression, node, all_nodes(statement->target, statement->value)) {
        Origin place = node->origin.file ? node->origin : origin;
        if (node->kind == EXPRESSION_CAST)
            check_conversion(node->type, node->operands[0], place);
        if (holds(node->type, TYPE_UNION))
            cannot_derive(place, "this is a union, or holds one");
        if (node->kind == EXPRESSION_INDEX && node->operands[0]->type->kind == TYPE_VECTOR)
            cannot_derive(place, "this subscripts a vector; name its components, as in v.x");
        if (node->kind == EXPRESSION_CALL && needs_derivatives)
            check_call(node, place);
    }
}

void check_traceable(Block block) {
    EACH (Statement, statement, all_statements(block))
        check_statement(statement, false);
}

void check_differentiable(Block block) {
    EACH (Statement, statement, all_statements(block))
        check_statement(statement, true);
}
