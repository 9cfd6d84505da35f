#include "model/gradient/prune.h"

static bool mark_block(Block block, Set *live, int depth);

// The set at the head only grows, so it is kept between visits; nested loops then stay cheap.
static void mark_loop(Statement *loop, Set *live, int depth) {
    Set *head = &loop->liveness.at_loop_head;
    set_join(head, *live);
    for (bool grew = true; grew;) {
        Set inner = set_copy(*head);
        loop->liveness.is_needed |= mark_block(loop->step, &inner, depth);
        loop->liveness.is_needed |= mark_block(loop->body, &inner, depth);
        if (loop->liveness.is_needed)
            add_own_reads(&inner, loop, depth);
        grew = set_join(head, inner);
    }
    set_join(live, *head);
    loop->liveness.is_needed |= mark_block(loop->start, live, depth);
}

static void mark_branch(Statement *branch, Set *live, int depth) {
    Set other = set_copy(*live);
    branch->liveness.is_needed |= mark_block(branch->body, live, depth);
    branch->liveness.is_needed |= mark_block(branch->otherwise, &other, depth);
    set_join(live, other);
    if (branch->liveness.is_needed)
        add_own_reads(live, branch, depth);
}

static void mark_simple(Statement *statement, Set *live, int depth) {
    const Variable *whole = statement->target ? statement->target->variable : NULL;
    if (whole && statement->kind != STATEMENT_CALL ? !set_has(*live, whole)
                                                   : !sets_meet(*live, own_writes(statement)))
        return;
    statement->liveness.is_needed = true;
    if (whole && (statement->kind != STATEMENT_ASSIGN || statement->text[0] == '='))
        set_remove(live, whole);
    add_own_reads(live, statement, depth);
}

// Turns the variables that are live after a block into those live before it. True if any of the
// block is needed.
static bool mark_block(Block block, Set *live, int depth) {
    bool is_needed = false;
    for (size_t i = block.count; i-- > 0;) {
        Statement *statement = block.items[i];
        if (statement->kind == STATEMENT_DECLARE)
            set_remove(live, statement->variable);
        else if (statement->kind == STATEMENT_LOOP)
            mark_loop(statement, live, depth);
        else if (statement->kind == STATEMENT_IF)
            mark_branch(statement, live, depth);
        else
            mark_simple(statement, live, depth);
        is_needed |= statement->liveness.is_needed;
    }
    return is_needed;
}

// Whether the statement at `index` restores a variable that has not changed since it was saved.
static bool is_idle_restore(Block block, size_t index) {
    const Statement *restore = block.items[index];
    if (!restore->is_restore || !restore->target->variable || !restore->value->variable)
        return false;
    for (size_t i = index; i-- > 0;) {
        Statement *earlier = block.items[i];
        if (is_variable(earlier->target, restore->value->variable))
            return is_variable(earlier->value, restore->target->variable);
        if (earlier->kind != STATEMENT_DECLARE &&
            set_has(block_writes(block_of(earlier)), restore->target->variable))
            return false;
    }
    return false;
}

// True if an idle restore went, which may leave more that is dead.
static bool sweep(Block *block) {
    bool again = false;
    Statement *const *statements = statements_in(*block);
    block->count = 0;
    EACH (Statement, statement, statements) {
        if (!statement->liveness.is_needed && statement->kind != STATEMENT_DECLARE)
            continue;
        statement->liveness.is_needed = false;
        statement->liveness.at_loop_head = (Set){0};
        again |= sweep(&statement->start) | sweep(&statement->step);
        again |= sweep(&statement->body) | sweep(&statement->otherwise);
        block->items[block->count++] = statement;
        if (is_idle_restore(*block, block->count - 1)) {
            block->count--;
            again = true;
        }
    }
    return again;
}

Set prune(Block *block, Set outputs, int depth) {
    Set live;
    do {
        live = set_copy(outputs);
        mark_block(*block, &live, depth);
    } while (sweep(block));
    return live;
}

Set outer_accumulators(Block block) {
    Set accumulators = {0}, inner = block_declarations(block);
    EACH (Variable, variable, members_of(block_writes(block)))
        if (variable->is_accumulator && !set_has(inner, variable))
            set_add(&accumulators, variable);
    return accumulators;
}
