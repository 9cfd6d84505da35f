#include "passes/flow.h"

#include <stdlib.h>

Flow *flow_of(const Variable *variable) {
    static const char pass;
    return notes_on(&pass, variable, sizeof(Flow));
}

bool is_read_only(const Variable *variable) {
    return variable->is_table || flow_of(variable)->is_read_only;
}

bool is_fixed(const Variable *variable) {
    return variable->is_table || flow_of(variable)->is_fixed;
}

void set_add(Set *set, const Variable *variable) {
    map_set(set, variable, variable);
}

void set_remove(Set *set, const Variable *variable) {
    map_set(set, variable, NULL);
}

bool set_has(Set set, const Variable *variable) {
    return map_find(set, variable);
}

bool sets_meet(Set a, Set b) {
    if (map_count(a) > map_count(b))
        return sets_meet(b, a);
    const Variable *member;
    for (size_t place = 0; (member = map_next(a, &place));)
        if (set_has(b, member))
            return true;
    return false;
}

bool set_join(Set *set, Set other) {
    size_t before = map_count(*set);
    const Variable *member;
    for (size_t place = 0; (member = map_next(other, &place));)
        set_add(set, member);
    return map_count(*set) > before;
}

Set set_copy(Set set) {
    Set copy = {0};
    set_join(&copy, set);
    return copy;
}

static int by_number(const void *a, const void *b) {
    size_t first = (*(Variable *const *)a)->number, second = (*(Variable *const *)b)->number;
    return (first > second) - (first < second);
}

Variable *const *members_of(Set set) {
    Variable **members = allocate(map_count(set) + 1, sizeof(Variable *));
    for (size_t i = 0, place = 0; i < map_count(set); i++)
        members[i] = map_next(set, &place);
    qsort(members, map_count(set), sizeof(Variable *), by_number);
    return members;
}

static void add_targets(Set *targets, const Expression *pointer);

static void add_roots(Set *roots, const Expression *place) {
    if (place->variable)
        set_add(roots, place->variable);
    else if (place->kind == EXPRESSION_MEMBER)
        add_roots(roots, place->operands[0]);
    else if (is_place(place))
        add_targets(roots, place->operands[0]);
}

// Adds what the pointers stored at a place may point into.
static void add_stored_targets(Set *targets, const Expression *place) {
    if (place->variable)
        set_join(targets, flow_of(place->variable)->targets);
    else
        EACH (Variable, root, members_of(roots_of(place)))
            set_join(targets, flow_of(root)->targets);
}

static void add_targets(Set *targets, const Expression *pointer) {
    if (pointer->type->kind == TYPE_ARRAY)
        add_roots(targets, pointer);
    else if (pointer->kind == EXPRESSION_ADDRESS)
        add_roots(targets, pointer->operands[0]);
    else if (is_place(pointer))
        add_stored_targets(targets, pointer);
    else
        EACH (Expression, operand, pointer->operands)
            if (is_address(operand->type))
                add_targets(targets, operand);
}

Variable *target_of(const Variable *pointer) {
    return members_of(flow_of(pointer)->targets)[0];
}

Set roots_of(const Expression *place) {
    Set roots = {0};
    add_roots(&roots, place);
    return roots;
}

Set targets_of(const Expression *pointer) {
    Set targets = {0};
    add_targets(&targets, pointer);
    return targets;
}

static void add_address_reads(Set *reads, const Expression *place, int depth) {
    if (place->kind == EXPRESSION_MEMBER)
        add_address_reads(reads, place->operands[0], depth);
    else
        EACH (Expression, operand, place->operands)
            add_reads(reads, operand, depth);
}

static bool is_settled(const Expression *place, int depth) {
    for (; place->kind == EXPRESSION_INDEX || place->kind == EXPRESSION_MEMBER;
         place = place->operands[0]) {
        if (place->settled_depth && place->settled_depth <= depth)
            return true;
        if (place->operands[0]->type->kind == TYPE_POINTER)
            break;
    }
    return false;
}

static void add_contents(Set *reads, const Expression *place, int depth) {
    add_address_reads(reads, place, depth);
    if (!is_settled(place, depth))
        add_roots(reads, place);
}

void add_reads(Set *reads, const Expression *expression, int depth) {
    if (expression->kind == EXPRESSION_ADDRESS)
        add_address_reads(reads, expression->operands[0], depth);
    else if (expression->type->kind == TYPE_ARRAY)
        add_address_reads(reads, expression, depth);
    else if (is_place(expression))
        add_contents(reads, expression, depth);
    else
        EACH (Expression, operand, expression->operands) {
            add_reads(reads, operand, depth);
            if (expression->callee && is_address(operand->type))
                add_targets(reads, operand);
        }
}

Set reads_of(const Expression *expression) {
    Set reads = {0};
    add_reads(&reads, expression, 0);
    return reads;
}

Set address_reads(const Expression *place) {
    Set reads = {0};
    add_address_reads(&reads, place, 0);
    return reads;
}

// The old value in `x += ...` does not count as read.
void add_own_reads(Set *reads, const Statement *statement, int depth) {
    if (statement->target)
        add_address_reads(reads, statement->target, depth);
    if (statement->target && statement->value && statement->target->type->kind == TYPE_ARRAY)
        add_contents(reads, statement->value, depth);
    else if (statement->value)
        add_reads(reads, statement->value, depth);
}

static void add_own_writes(Set *writes, const Statement *statement) {
    if (statement->target)
        add_roots(writes, statement->target);
    for (size_t i = 0; statement->kind == STATEMENT_CALL && i < statement->value->count; i++)
        if (statement->value->outputs >> i & 1)
            EACH (Variable, target, members_of(targets_of(statement->value->operands[i])))
                if (!is_read_only(target))
                    set_add(writes, target);
}

Set own_writes(const Statement *statement) {
    Set writes = {0};
    add_own_writes(&writes, statement);
    return writes;
}

Set block_reads(Block block) {
    Set reads = {0};
    EACH (Statement, statement, all_statements(block))
        add_own_reads(&reads, statement, 0);
    return reads;
}

Set block_writes(Block block) {
    Set writes = {0};
    EACH (Statement, statement, all_statements(block))
        add_own_writes(&writes, statement);
    return writes;
}

Set block_declarations(Block block) {
    Set declared = {0};
    EACH (Statement, statement, all_statements(block))
        if (statement->kind == STATEMENT_DECLARE)
            set_add(&declared, statement->variable);
    return declared;
}

static void add_names(Set *names, const Expression *expression) {
    if (!expression)
        return;
    if (expression->variable)
        set_add(names, expression->variable);
    EACH (Expression, operand, expression->operands)
        add_names(names, operand);
}

Set block_uses(Block block) {
    Set uses = {0};
    EACH (Statement, statement, all_statements(block)) {
        add_own_reads(&uses, statement, 0);
        add_own_writes(&uses, statement);
        add_names(&uses, statement->target);
        add_names(&uses, statement->value);
    }
    return uses;
}

void find_targets(Block block) {
    Statement *const *statements = all_statements(block);
    for (bool grew = true; grew;) {
        grew = false;
        EACH (Statement, statement, statements) {
            if (statement->kind != STATEMENT_ASSIGN ||
                !holds(statement->target->type, TYPE_POINTER))
                continue;
            Set targets = targets_of(statement->value);
            EACH (Variable, root, members_of(roots_of(statement->target)))
                grew |= set_join(&flow_of(root)->targets, targets);
        }
    }
}

const Member *field_at(const Expression *node, const Variable *pointer) {
    bool is_field = node->member && node->operands[0]->kind == EXPRESSION_DEREFERENCE &&
                    is_variable(node->operands[0]->operands[0], pointer);
    return is_field ? node->member : NULL;
}
