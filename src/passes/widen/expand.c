#include "passes/widen/expand.h"

#include "passes/derivative/activity.h"
#include "passes/ranges.h"

enum {
    MOST_NODES = 16,   // in a subscript that is written out at each use
    MOST_PAIRWISE = 32 // terms, since each adds a rounding of the total
};

static bool is_reals(const Expression *array) {
    return is_address(array->type) && same_type(array->type->element, real_type());
}

static bool is_length(const Expression *length) {
    return same_type(length->type, &int_type);
}

// A flat array, or one whose rows are known to be so long.
static bool is_matrix(const Expression *array, const Expression *columns) {
    const Type *row = is_address(array->type) ? array->type->element : &void_type;
    return is_length(columns) &&
           (is_reals(array) || (row->kind == TYPE_ARRAY && same_type(row->element, real_type()) &&
                                is_within(range_of(columns), exactly((double)row->length))));
}

static Expression *entry_of(Expression *matrix, Expression *i, Expression *j, Expression *columns) {
    if (!is_reals(matrix))
        return element(element(matrix, i), j);
    return element(matrix, is_literal(columns, 1) ? i : binary(product(i, columns), OP_ADD, j));
}

// A loop as lowering leaves it, whose body the caller fills and then closes with `end_loop`.
static Block *begin_loop(Block *out, Expression **k, Expression *length) {
    *k = declare(out, "k", &int_type);
    assign(out, *k, OP_NONE, integer(0));
    return &emit(out, (Statement){STATEMENT_LOOP, .value = binary(*k, OP_LESS, length)})->body;
}

static void end_loop(Block *body, Expression *k) {
    assign(body, k, OP_ADD, integer(1));
}

static Expression *start_sum(Block *out, Expression *first) {
    Expression *sum = declare(out, "sum", real_type());
    assign(out, sum, OP_NONE, first);
    return sum;
}

static Expression *log_sum_exp(const Subject *subject, Expression *a, Expression *b) {
    return call_of(unit_symbol(subject->unit->library, "log_sum_exp")->function, 2,
                   (Expression *[]){a, b});
}

static bool expand_dot_product(Expression *const *given, Expression *result, Block *out) {
    TRY(result && is_reals(given[0]) && is_reals(given[1]) && is_length(given[2]));
    Expression *k, *sum = start_sum(out, integer(0));
    Block *body = begin_loop(out, &k, given[2]);
    assign(body, sum, OP_ADD, product(element(given[0], k), element(given[1], k)));
    end_loop(body, k);
    assign(out, result, OP_NONE, sum);
    return true;
}

static bool expand_log_sum_exp(const Subject *subject, Expression *const *given, Expression *result,
                               Block *out) {
    TRY(result && is_reals(given[0]) && is_length(given[1]) &&
        range_of(given[1]).high <= MOST_PAIRWISE);
    Expression *k, *sum = start_sum(out, negated(constant("INFINITY", real_type())));
    Block *body = begin_loop(out, &k, given[1]);
    assign(body, sum, OP_NONE, log_sum_exp(subject, sum, element(given[0], k)));
    end_loop(body, k);
    assign(out, result, OP_NONE, sum);
    return true;
}

// The first five arguments of `multiply` and `multiply_vector` are alike. A product with one column
// has no loop over them.
static bool expand_product(Expression *const *given, Expression *columns, Block *out) {
    Expression *rows = given[3], *inner = given[4], *i, *j = integer(0), *k;
    TRY(is_length(rows) && is_matrix(given[0], columns) && is_matrix(given[1], inner) &&
        is_matrix(given[2], columns));
    Block *row = begin_loop(out, &i, rows);
    Block *cell = is_literal(columns, 1) ? row : begin_loop(row, &j, columns);
    Expression *sum = start_sum(cell, integer(0));
    Block *term = begin_loop(cell, &k, inner);
    assign(term, sum, OP_ADD,
           product(entry_of(given[1], i, k, inner), entry_of(given[2], k, j, columns)));
    end_loop(term, k);
    assign(cell, entry_of(given[0], i, j, columns), OP_NONE, sum);
    if (cell != row)
        end_loop(cell, j);
    end_loop(row, i);
    return true;
}

static bool expand_call(const Subject *subject, const Statement *statement, Block *out) {
    const Expression *call = statement->value;
    TRY(statement->kind == STATEMENT_CALL && call->callee->kind == FUNCTION_LIBRARY);
    Expression *const *given = call->operands;
    if (is_call_of(call, "dot_product"))
        return expand_dot_product(given, statement->target, out);
    if (is_call_of(call, "log_sum_exp_array"))
        return expand_log_sum_exp(subject, given, statement->target, out);
    return is_call_of(call, "multiply multiply_vector") &&
           expand_product(given, call->count > 5 ? given[5] : integer(1), out);
}

static void expand_calls(const Subject *subject, Block *block) {
    Block out = {0};
    EACH (Statement, statement, statements_in(*block)) {
        expand_calls(subject, &statement->body);
        expand_calls(subject, &statement->otherwise);
        size_t first = out.count;
        if (expand_call(subject, statement, &out))
            locate(out, first, statement->origin);
        else
            PUSH(&out, statement);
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
