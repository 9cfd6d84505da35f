#include "passes/widen/expand.h"

#include "passes/derivative/activity.h"
#include "passes/ranges.h"

enum {
    MOST_NODES = 16,   // in a subscript that is written out at each use
    MOST_PAIRWISE = 32 // terms, since each adds a rounding of the total
};

// Whether the statement keeps the result of this library function, of plain arrays and a length.
static bool calls(const Statement *statement, const char *name) {
    const Expression *call = statement->value;
    if (statement->kind != STATEMENT_CALL || call->callee->kind != FUNCTION_LIBRARY ||
        !word_among(call->text, name) || !statement->target)
        return false;
    for (size_t i = 0; i + 1 < call->count; i++)
        if (!is_address(call->operands[i]->type) ||
            !same_type(call->operands[i]->type->element, real_type()))
            return false;
    return same_type(call->operands[call->count - 1]->type, &int_type);
}

static Expression *log_sum_exp(const Subject *subject, Expression *a, Expression *b) {
    return call_of(unit_symbol(subject->unit->library, "log_sum_exp")->function, 2,
                   (Expression *[]){a, b});
}

static void expand_calls(const Subject *subject, Block *block) {
    Block out = {0};
    EACH (Statement, statement, statements_in(*block)) {
        expand_calls(subject, &statement->body);
        expand_calls(subject, &statement->otherwise);
        bool is_dot = calls(statement, "dot_product");
        if (!is_dot && !(calls(statement, "log_sum_exp_array") &&
                         range_of(statement->value->operands[1]).high <= MOST_PAIRWISE)) {
            PUSH(&out, statement);
            continue;
        }
        size_t first = out.count;
        Expression *const *arguments = statement->value->operands;
        Expression *length = arguments[statement->value->count - 1];
        Expression *sum = declare(&out, "sum", real_type()), *k = declare(&out, "k", &int_type);
        assign(&out, sum, OP_NONE,
               is_dot ? integer(0) : negated(constant("INFINITY", real_type())));
        assign(&out, k, OP_NONE, integer(0));
        Block *body =
            &emit(&out, (Statement){STATEMENT_LOOP, .value = binary(k, OP_LESS, length)})->body;
        if (is_dot)
            assign(body, sum, OP_ADD, product(element(arguments[0], k), element(arguments[1], k)));
        else
            assign(body, sum, OP_NONE, log_sum_exp(subject, sum, element(arguments[0], k)));
        assign(body, k, OP_ADD, integer(1));
        assign(&out, statement->target, OP_NONE, sum);
        locate(out, first, statement->origin);
    }
    *block = out;
}

// What a variable is given, if that happens in one place and depends on no other local; else NULL.
static Expression *sole_value(Block body, const Variable *variable) {
    Statement *setter = NULL;
    EACH (Statement, statement, all_statements(body)) {
        if (!set_has(own_writes(statement), variable))
            continue;
        if (setter || statement->kind != STATEMENT_ASSIGN || statement->op != OP_NONE)
            return NULL;
        setter = statement;
    }
    if (!setter || variable->is_addressed)
        return NULL;
    Set declared = block_declarations(body);
    EACH (Expression, node, all_nodes(setter->value, NULL))
        if (node->callee || (node->variable && set_has(declared, node->variable)))
            return NULL;
    return setter->value;
}

static bool can_stand_in(const Variable *variable, Expression *value) {
    if (variable->type->kind == TYPE_POINTER)
        return value->type->kind == TYPE_ARRAY &&
               same_type(value->type->element, variable->type->element);
    size_t nodes = 0;
    EACH (Expression, node, all_nodes(value, NULL))
        if (++nodes > MOST_NODES || (is_place(node) && !node->variable))
            return false;
    return same_type(value->type, &int_type) && same_type(variable->type, &int_type);
}

typedef struct {
    const Variable *variable;
    Expression *value;
} Alias;

static Expression *substitute(Expression *node, void *context) {
    const Alias *alias = context;
    for (size_t i = 0; i < node->count; i++)
        if (is_variable(node->operands[i], alias->variable) &&
            (node->kind == EXPRESSION_INDEX || alias->variable->type->kind == TYPE_INTEGER))
            node->operands[i] = alias->value;
    return node;
}

void expand_subscripts(const Subject *subject, Derivative *lowered) {
    expand_calls(subject, &lowered->body);
    EACH (Variable, variable, members_of(block_declarations(lowered->body))) {
        if (variable->type->kind != TYPE_POINTER && !same_type(variable->type, &int_type))
            continue;
        Alias alias = {variable, sole_value(lowered->body, variable)};
        if (alias.value && can_stand_in(variable, alias.value))
            rewrite_block(lowered->body, substitute, &alias);
    }
    find_activity(lowered->body);
}
