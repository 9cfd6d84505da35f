// The terms of the result that only the backward sweep needs to add.
#include "passes/derivative/reverse.h"

// Adds what an expression reads other than as a whole term of its sum.
static void add_reads_within_terms(Set *reads, const Expression *sum) {
    if (is_operator(sum, OP_ADD) && sum->type->kind == TYPE_REAL)
        EACH (Expression, term, sum->operands)
            add_reads_within_terms(reads, term);
    else if (!sum->variable)
        add_reads(reads, sum, 0);
}

// The variables whose values matter to anything but a sum in the result.
static Set find_consumed(Statement *const *statements) {
    Set consumed = {0};
    for (bool grew = true; grew;) {
        Set reads = {0};
        EACH (Statement, statement, statements) {
            const Variable *total =
                statement->kind == STATEMENT_ASSIGN ? statement->target->variable : NULL;
            if (total && total->type->kind == TYPE_REAL && statement->op != OP_SUBTRACT &&
                !set_has(consumed, total))
                add_reads_within_terms(&reads, statement->value);
            else
                add_own_reads(&reads, statement, 0);
        }
        grew = set_join(&consumed, reads);
    }
    return consumed;
}

void defer_terms(Block block, const Variable *result) {
    Statement *const *statements = all_statements(block);
    Set consumed = find_consumed(statements);
    EACH (Statement, loop, statements)
        EACH (Statement, statement,
              all_statements(loop->kind == STATEMENT_LOOP ? loop->body : (Block){0})) {
            const Variable *total =
                statement->kind == STATEMENT_ASSIGN ? statement->target->variable : NULL;
            if (total && total != result && carries_derivative(total) &&
                total->type->kind == TYPE_REAL && statement->op != OP_NONE &&
                !set_has(consumed, total) && is_active(statement->value))
                statement->role = ROLE_DEFERRED;
        }
}
