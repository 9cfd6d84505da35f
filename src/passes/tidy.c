#include "passes/tidy.h"

typedef LIST(size_t) Places;

// From each variable to the Places of the statements that use it.
static Map find_users(Block block) {
    Map users = {0};
    for (size_t i = 0; i < block.count; i++)
        EACH (Variable, variable, members_of(block_uses(block_of(block.items[i])))) {
            Places *places = map_entry(&users, variable, sizeof *places);
            PUSH(places, i);
        }
    return users;
}

static bool names(Expression *expression, const Variable *variable) {
    EACH (Expression, node, all_nodes(expression, NULL))
        if (node->variable == variable)
            return true;
    return false;
}

static bool only_counts(Statement *statement, const Variable *variable) {
    if (statement->start.count && is_variable(statement->start.items[0]->target, variable))
        return !names(statement->start.items[0]->value, variable);
    Statement head = {statement->kind, .target = statement->target, .value = statement->value,
                      .start = statement->start, .step = statement->step};
    if (set_has(block_uses(block_of(&head)), variable))
        return false;
    for (int arm = 0; arm < 2; arm++)
        EACH (Statement, inner, statements_in(arm ? statement->otherwise : statement->body))
            if (!only_counts(inner, variable))
                return false;
    return true;
}

// Puts a declaration into `before`, the lists that will precede each statement, or into a branch
// that alone uses the variable. `users` are the places of the statements that use it.
static void place(Statement *declaration, Block block, const Places *users, Block *before) {
    const Variable *variable = declaration->variable;
    if (!users || !block.items)
        return;
    bool is_counter = variable->type->kind == TYPE_INTEGER;
    for (size_t i = 0; is_counter && i < users->count; i++)
        is_counter = only_counts(block.items[users->items[i]], variable);
    if (is_counter)
        return;
    size_t first = users->items[0];
    Statement *user = block.items[first];
    if (users->count == 1 && user->kind == STATEMENT_IF && !names(user->value, variable) &&
        !set_has(reads_of(user->value), variable)) {
        emit(&user->body, *declaration);
        emit(&user->otherwise, *declaration);
    } else {
        // The one that the statement assigns goes last, where it can merge with it.
        Block *list = &before[first];
        PUSH(list, declaration);
        if (list->count > 1 && is_variable(user->target, list->items[list->count - 2]->variable)) {
            list->items[list->count - 1] = list->items[list->count - 2];
            list->items[list->count - 2] = declaration;
        }
    }
}

// Makes a declaration take on the statement after it, if that gives the variable its first value.
static bool merge(Statement *declaration, const Statement *next) {
    const Variable *variable = declaration->variable;
    if (next->variable || !is_variable(next->target, variable) || names(next->value, variable))
        return false;
    if (next->kind == STATEMENT_ASSIGN &&
        (variable->type->kind == TYPE_ARRAY || (next->op != OP_NONE && !variable->is_accumulator)))
        return false;
    declaration->origin = next->origin;
    declaration->target = next->target;
    bool subtracts = next->kind == STATEMENT_ASSIGN && next->op == OP_SUBTRACT;
    declaration->value = subtracts ? negated(next->value) : next->value;
    return true;
}

static void place_declarations(Block *block) {
    Block declarations = {0}, rest = {0};
    EACH (Statement, statement, statements_in(*block))
        PUSH(statement->kind == STATEMENT_DECLARE ? &declarations : &rest, statement);
    Map users = find_users(rest);
    Block *before = allocate(rest.count, sizeof *before);
    EACH (Statement, declaration, statements_in(declarations))
        place(declaration, rest, map_find(users, declaration->variable), before);
    *block = (Block){0};
    for (size_t i = 0; i < rest.count; i++) {
        Statement *statement = rest.items[i];
        place_declarations(&statement->body);
        place_declarations(&statement->otherwise);
        emit_all(block, before[i]);
        if (!before[i].count || !merge(block->items[block->count - 1], statement))
            PUSH(block, statement);
    }
}

static Expression *fold_ones(Expression *node, void *context) {
    const Set *ones = context;
    if (node->variable && set_has(*ones, node->variable))
        return real_one();
    if (is_operator(node, OP_MULTIPLY) && node->type->kind == TYPE_REAL)
        return product(node->operands[0], node->operands[1]);
    return node;
}

static bool is_one(const Expression *expression) {
    return expression && is_literal(expression, 1) && expression->type->kind == TYPE_REAL;
}

// The variables that the block changes after their declarations, or whose addresses it takes.
static Set find_changed(Block block) {
    Set changed = {0};
    EACH (Statement, statement, all_statements(block)) {
        Statement own = *statement;
        own.target = own.variable ? NULL : own.target;
        set_join(&changed, own_writes(&own));
        EACH (Expression, node, all_nodes(statement->target, statement->value))
            if (node->kind == EXPRESSION_ADDRESS && node->operands[0]->variable)
                set_add(&changed, node->operands[0]->variable);
    }
    return changed;
}

// The result's adjoint is 1, and so is that of each sum on the way to it.
static void fold_constants(Block block, Set *ones, Block *out) {
    Set changed = find_changed(block), own = {0};
    EACH_ITEM (Statement, statement, block) {
        Expression *value = statement->value ? rewrite(statement->value, fold_ones, ones) : NULL;
        Block body = statement->body, otherwise = statement->otherwise;
        statement->value = value;
        statement->body = statement->otherwise = (Block){0};
        if (statement->variable && statement->variable->is_accumulator && is_one(value) &&
            !set_has(changed, statement->variable)) {
            set_add(ones, statement->variable);
            set_add(&own, statement->variable);
        } else if (statement->kind == STATEMENT_IF && value && is_operator(value, OP_NOT_EQUAL) &&
                   is_one(value->operands[0]) && is_literal(value->operands[1], 0)) {
            fold_constants(body, ones, out);
        } else {
            fold_constants(body, ones, &statement->body);
            fold_constants(otherwise, ones, &statement->otherwise);
            PUSH(out, statement);
        }
    }
    EACH (Variable, variable, members_of(own))
        set_remove(ones, variable);
}

// Whether the statement at `place` only copies the variable just declared, and is its last user.
static bool only_renames(const Statement *declaration, Block block, size_t place, Map users) {
    const Variable *variable = declaration->variable;
    const Statement *next = block.items[place];
    const Places *places = map_find(users, variable);
    return declaration->value && next->variable && is_variable(next->value, variable) &&
           next->variable->type == variable->type && places->items[places->count - 1] == place;
}

static void join_neighbours(Block *block) {
    Block out = {0};
    Map users = find_users(*block);
    for (size_t i = 0; i < block->count; i++) {
        Statement *statement = block->items[i];
        Statement *last = out.count ? out.items[out.count - 1] : NULL;
        join_neighbours(&statement->body);
        join_neighbours(&statement->otherwise);
        if (last && last->variable && !last->target && merge(last, statement))
            continue;
        if (last && last->variable && only_renames(last, *block, i, users)) {
            statement->value = last->value;
            out.count--;
        }
        PUSH(&out, statement);
    }
    *block = out;
}

void tidy(Block *block) {
    place_declarations(block);
    Block folded = {0};
    fold_constants(*block, &(Set){0}, &folded);
    join_neighbours(&folded);
    *block = folded;
}
