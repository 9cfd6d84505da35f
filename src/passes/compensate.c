#include "passes/compensate.h"

#include <math.h>

#include "lang/constants.h"

// Up to here, a plain sum of terms near 1 is good to 0.001.
static const double LONG_SUM = 1000;

static bool is_loop(const Statement *statement) {
    return statement->kind == STATEMENT_LOOP || statement->kind == STATEMENT_DO;
}

// The distance from a constant start to a constant end, or else infinite.
static double trips_of(const Statement *loop) {
    const Expression *start =
        loop->start.count ? loop->start.items[loop->start.count - 1]->value : NULL;
    if (start && start->kind == EXPRESSION_ASSIGNMENT)
        start = start->operands[1];
    if (!start || !is_operator(loop->value, OP_COMPARISON))
        return INFINITY;
    double trips = fabs(constant_value(loop->value->operands[1]) - constant_value(start));
    return isnan(trips) ? INFINITY : trips + 1;
}

// A statement that adds to a local real, in either form of the tree.
typedef struct {
    Expression *total, *term;
} Addition;

static Addition addition_in(const Statement *statement) {
    Expression *target = statement->target, *value = statement->value;
    Operator op = statement->op;
    if (statement->kind == STATEMENT_EVALUATE && value->kind == EXPRESSION_ASSIGNMENT) {
        op = value->op;
        target = value->operands[0];
        value = value->operands[1];
    } else if (statement->kind != STATEMENT_ASSIGN) {
        return (Addition){0};
    }
    if (!target->variable || target->type != real_type() || value->type->bytes > sizeof(float))
        return (Addition){0};
    if (!op && is_operator(value, OP_SUM) && is_variable(value->operands[0], target->variable)) {
        op = value->op;
        value = value->operands[1];
    }
    return op & OP_SUM ? (Addition){target, op == OP_ADD ? value : negated(value)} : (Addition){0};
}

// Whether the variable outlasts the loop, which changes it by nothing but such statements.
static bool is_only_added_to(const Variable *total, Statement *loop) {
    size_t additions = 0, changes = 0;
    EACH (Statement, statement, every_statement(block_of(loop))) {
        additions += is_variable(addition_in(statement).total, total);
        changes += statement->variable == total || is_variable(statement->target, total);
    }
    EACH (Expression, node, every_node(block_of(loop)))
        changes += (node->kind == EXPRESSION_ASSIGNMENT || node->kind == EXPRESSION_POSTFIX ||
                    node->kind == EXPRESSION_ADDRESS) &&
                   is_variable(node->operands[0], total);
    return changes == additions && !total->is_addressed;
}

// How often a block adds to the variable, at most.
static double terms_in(Block block, const Variable *total) {
    double terms = 0;
    EACH_ITEM (Statement, statement, block) {
        double inner = terms_in(statement->body, total) + terms_in(statement->otherwise, total);
        terms += is_loop(statement) && inner > 0 ? inner * trips_of(statement) : inner;
        terms += is_variable(addition_in(statement).total, total);
    }
    return terms;
}

static void note_losses(Statement *loop, const Variable *total, Expression *lost) {
    EACH (Statement, statement, all_statements(loop->body)) {
        Addition addition = addition_in(statement);
        if (!is_variable(addition.total, total))
            continue;
        Expression *arguments[] = {addition.total, addition.term, address_of(lost)};
        Expression *sum = device_call("simrun_add_noting_loss", real_type(), 3, arguments);
        *statement = (Statement){STATEMENT_ASSIGN, statement->origin, .target = addition.total,
                                 .value = sum};
    }
}

// The loop becomes a block, which declares each loss before it and restores it afterwards.
static void compensate_loop(Statement *loop) {
    Block before = {0}, after = {0};
    EACH (Statement, statement, all_statements(loop->body)) {
        Expression *total = addition_in(statement).total;
        if (!total || terms_in(block_of(loop), total->variable) <= LONG_SUM ||
            !is_only_added_to(total->variable, loop))
            continue;
        Expression *lost = use(new_variable("simrun_lost", real_type()));
        emit(&before,
             (Statement){STATEMENT_DECLARE, .variable = lost->variable, .value = integer(0)});
        note_losses(loop, total->variable, lost);
        assign(&after, total, OP_NONE,
               device_call("simrun_restore_loss", real_type(), 2, (Expression *[]){total, lost}));
    }
    compensate_sums(&loop->body);
    if (before.count == 0)
        return;
    emit(&before, *loop);
    emit_all(&before, after);
    locate(before, 0, loop->origin);
    *loop = (Statement){STATEMENT_BLOCK, loop->origin, .body = before};
}

void compensate_sums(Block *block) {
    if (workspace_real() == SCALAR_DOUBLE)
        return;
    EACH_ITEM (Statement, statement, *block) {
        if (is_loop(statement)) {
            compensate_loop(statement);
        } else {
            compensate_sums(&statement->body);
            compensate_sums(&statement->otherwise);
        }
    }
}

static void add_with_callees(Map *functions, const Function *function) {
    if (!function || function->kind != FUNCTION_AUTHOR || map_find(*functions, function))
        return;
    map_set(functions, function, function);
    EACH (Expression, node, every_node(function->body))
        add_with_callees(functions, node->callee);
}

const Tree *with_compensated_priors(const Tree *tree) {
    Map of_prior = {0};
    add_with_callees(&of_prior, tree_function(tree, "log_prior"));
    add_with_callees(&of_prior, tree_function(tree, "log_prior_grad"));
    Tree *copy = memcpy(allocate(1, sizeof *copy), tree, sizeof *copy);
    copy->items = (Block){0};
    EACH_ITEM (Statement, item, tree->items) {
        Statement *made = emit(&copy->items, *item);
        if (item->kind != STATEMENT_FUNCTION || !map_find(of_prior, item->function))
            continue;
        made->function = clone_function(item->function, NULL);
        compensate_sums(&made->function->body);
    }
    return copy;
}
