#include "passes/prune.h"

typedef struct {
    bool is_needed;
    Set at_loop_head;
    Variable *const *mentioned; // by a branch or a loop, once that has been looked up
} Liveness;

static Liveness *liveness_of(const Statement *statement) {
    static const char pass;
    return notes_on(&pass, statement, sizeof(Liveness));
}

static bool mark_block(Block block, Set *live, int depth);

// The set at the head only grows, so it is kept between visits; nested loops then stay cheap.
static void mark_loop(Statement *loop, Set *live, int depth) {
    Liveness *own = liveness_of(loop);
    set_join(&own->at_loop_head, *live);
    for (bool grew = true; grew;) {
        Set inner = set_copy(own->at_loop_head);
        own->is_needed |= mark_block(loop->step, &inner, depth);
        own->is_needed |= mark_block(loop->body, &inner, depth);
        if (own->is_needed)
            add_own_reads(&inner, loop, depth);
        grew = set_join(&own->at_loop_head, inner);
    }
    set_join(live, own->at_loop_head);
    own->is_needed |= mark_block(loop->start, live, depth);
}

static void mark_branch(Statement *branch, Set *live, int depth) {
    Liveness *own = liveness_of(branch);
    Set other = set_copy(*live);
    own->is_needed |= mark_block(branch->body, live, depth);
    own->is_needed |= mark_block(branch->otherwise, &other, depth);
    set_join(live, other);
    if (own->is_needed)
        add_own_reads(live, branch, depth);
}

// Only the variables that it mentions are copied, which keeps long code linear.
static void mark_compound(Statement *statement, Set *live, int depth) {
    Liveness *own = liveness_of(statement);
    if (!own->mentioned)
        own->mentioned = members_of(block_uses(block_of(statement)));
    Set part = {0};
    EACH (Variable, variable, own->mentioned) {
        if (set_has(*live, variable))
            set_add(&part, variable);
        set_remove(live, variable);
    }
    (statement->kind == STATEMENT_LOOP ? mark_loop : mark_branch)(statement, &part, depth);
    set_join(live, part);
}

static void mark_simple(Statement *statement, Set *live, int depth) {
    const Variable *whole = statement->target ? statement->target->variable : NULL;
    if (whole && statement->kind != STATEMENT_CALL ? !set_has(*live, whole)
                                                   : !sets_meet(*live, own_writes(statement)))
        return;
    liveness_of(statement)->is_needed = true;
    if (whole && (statement->kind != STATEMENT_ASSIGN || statement->op == OP_NONE))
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
        else if (statement->kind == STATEMENT_LOOP || statement->kind == STATEMENT_IF)
            mark_compound(statement, live, depth);
        else
            mark_simple(statement, live, depth);
        is_needed |= statement->kind != STATEMENT_DECLARE && liveness_of(statement)->is_needed;
    }
    return is_needed;
}

// For each variable, the latest statement of a block that writes it, counting from 1.
typedef struct {
    Block block;
    Map positions;
} Writers;

static size_t latest_write(const Writers *writers, const Variable *variable) {
    const size_t *position = map_find(writers->positions, variable);
    return position ? *position : 0;
}

// Whether the statement restores a variable that has not changed since it was saved.
static bool is_idle_restore(const Writers *writers, const Statement *restore) {
    if (restore->role != ROLE_RESTORE || !restore->target->variable || !restore->value->variable)
        return false;
    size_t saved = latest_write(writers, restore->value->variable);
    TRY(saved > latest_write(writers, restore->target->variable) && writers->block.items);
    const Statement *save = writers->block.items[saved - 1];
    return is_variable(save->target, restore->value->variable) &&
           is_variable(save->value, restore->target->variable);
}

// True if an idle restore went, which may leave more that is dead.
static bool sweep(Block *block) {
    bool again = false;
    Writers kept = {0};
    EACH_ITEM (Statement, statement, *block) {
        if (statement->kind == STATEMENT_DECLARE) {
            PUSH(&kept.block, statement);
            continue;
        }
        if (!liveness_of(statement)->is_needed)
            continue;
        *liveness_of(statement) = (Liveness){0};
        again |= sweep(&statement->start) | sweep(&statement->step);
        again |= sweep(&statement->body) | sweep(&statement->otherwise);
        if (is_idle_restore(&kept, statement)) {
            again = true;
            continue;
        }
        PUSH(&kept.block, statement);
        EACH (Variable, variable, members_of(block_writes(block_of(statement))))
            *(size_t *)map_entry(&kept.positions, variable, sizeof(size_t)) = kept.block.count;
    }
    *block = kept.block;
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
