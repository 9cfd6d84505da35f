// Whether a loop's iterations can run side by side, and how they share each variable.
#include "passes/distribute/hook.h"
#include "passes/ranges.h"

enum { MOST_COPIED = 1024 }; // reals, in each work-item

const char *plain_name(const Variable *variable) {
    const char *arrow = strstr(variable->name, "->");
    bool is_adjoint = variable->is_accumulator && strncmp(variable->name, "d_", 2) == 0;
    return arrow ? arrow + 2 : variable->name + (is_adjoint ? 2 : 0);
}

typedef struct {
    const GroupHook *hook;
    SharedLoop *shared;
    Set moving; // all that the loop writes
} Study;

// Whether no two iterations give a subscript the same value. One that fails its check stops the
// run.
static bool is_one_to_one(const Study *study, const Expression *index) {
    if (is_call_of(index, "simrun_subscript") ||
        (index->kind == EXPRESSION_CAST && index->type->bytes >= int_type.bytes))
        return is_one_to_one(study, index->operands[0]);
    for (size_t side = 0; side < 2 && is_operator(index, OP_SUM | OP_MULTIPLY); side++) {
        const Expression *other = index->operands[1 - side];
        Range range = range_of(other);
        if (index->type->kind == TYPE_INTEGER && !sets_meet(reads_of(other), study->moving) &&
            (index->op != OP_MULTIPLY || range.low > 0))
            return is_one_to_one(study, index->operands[side]);
    }
    return same_expression(index, study->shared->count.counter);
}

// The part of a place that is `depth` subscripts or members from its variable, or NULL.
static const Expression *prefix_of(const Expression *place, int depth) {
    int length = 0;
    for (const Expression *part = place; !part->variable; part = part->operands[0])
        length++;
    for (; length > depth; length--)
        place = place->operands[0];
    return length == depth ? place : NULL;
}

static const Expression *unchecked(const Expression *index) {
    return is_call_of(index, "simrun_subscript") ? index->operands[0] : index;
}

static bool has_own_subscript(const Study *study, AccessList accesses, int depth) {
    const Expression *first = prefix_of(accesses.items[0].place, depth);
    for (size_t i = 0; i < accesses.count; i++) {
        const Expression *prefix = prefix_of(accesses.items[i].place, depth);
        TRY(prefix && prefix->kind == EXPRESSION_INDEX &&
            accesses.items[i].kind != ACCESS_BY_POINTER);
        TRY(same_type(prefix->operands[0]->type, first->operands[0]->type));
        TRY(same_expression(unchecked(prefix->operands[1]), unchecked(first->operands[1])));
    }
    return is_one_to_one(study, first->operands[1]);
}

// A pointer that the loop makes to its own row stays in that row, as the checks see to.
static bool is_owned(const Study *study, const Variable *variable, AccessList accesses) {
    Block body = study->shared->loop->body;
    Set inner = block_declarations(body);
    EACH (Variable, pointer, members_of(block_uses(body)))
        TRY(set_has(inner, pointer) || !set_has(flow_of(pointer)->targets, variable));
    for (int depth = 1; accesses.count && prefix_of(accesses.items[0].place, depth); depth++)
        if (has_own_subscript(study, accesses, depth))
            return true;
    return false;
}

static bool is_only_added_to(const Study *study, const Variable *variable) {
    Block body = study->shared->loop->body;
    if (set_has(study->hook->only_added, variable))
        return true;
    TRY(!set_has(block_reads(body), variable));
    EACH (Statement, statement, all_statements(body))
        TRY(!set_has(own_writes(statement), variable) ||
            (statement->kind == STATEMENT_ASSIGN && statement->op));
    return true;
}

// Whether each write is an addition to one real, and no inner loop runs over the whole array.
static bool suits_scattering(const Study *study, const Variable *variable, bool *is_swept) {
    Block body = study->shared->loop->body;
    Set chosen = set_copy(study->moving);
    EACH (Statement, inner, all_statements(body))
        if (inner->step.count && inner->step.items[0]->target->variable)
            set_remove(&chosen, inner->step.items[0]->target->variable);
    EACH (Statement, statement, all_statements(body)) {
        Set written = own_writes(statement);
        if (!set_has(written, variable))
            continue;
        TRY(statement->kind == STATEMENT_ASSIGN && statement->op && map_count(written) == 1);
        Set subscripts = address_reads(statement->target);
        *is_swept |= sets_meet(subscripts, study->moving) && !sets_meet(subscripts, chosen);
    }
    return true;
}

// A copy takes the variable's place by name, so no pointer from outside may lead to it.
static bool can_be_copied(const Study *study, const Variable *variable) {
    Block body = study->shared->loop->body;
    Set inner = block_declarations(body);
    EACH (Variable, pointer, members_of(block_uses(body))) {
        Set targets = flow_of(pointer)->targets;
        TRY(!set_has(targets, variable) || (set_has(inner, pointer) && map_count(targets) == 1));
    }
    return reals_in(variable->type) <= MOST_COPIED;
}

static bool share_sum(const Study *study, Variable *variable) {
    SharedLoop *shared = study->shared;
    size_t reals = reals_in(variable->type);
    TRY(reals && is_only_added_to(study, variable));
    bool is_swept = false, can_copy = can_be_copied(study, variable);
    // Fixed point suits a force, which need not be exact, but not what goes into the density.
    bool can_scatter = variable->is_accumulator && set_has(study->hook->common, variable) &&
                       suits_scattering(study, variable, &is_swept);
    TRY(can_copy || can_scatter);
    bool copies = can_copy && (!can_scatter || is_swept || reals <= FEW_REALS);
    PUSH(copies ? &shared->reduced : &shared->scattered, variable);
    return true;
}

static void share_common(const Study *study, Variable *variable) {
    SharedLoop *shared = study->shared;
    if (is_owned(study, variable, accesses_to(variable, shared->loop->body)))
        PUSH(&shared->owned, variable);
    else if (share_sum(study, variable))
        return;
    else if (carry_in_scalars(shared, variable))
        PUSH(&shared->owned, variable);
    else
        cannot_distribute("one iteration may use an element of %s that another writes",
                          plain_name(variable));
}

// What a carry needs from the iteration before is carried too.
static void share_private(const Study *study, VariableList rest, Set live) {
    SharedLoop *shared = study->shared;
    Set outputs = {0}, needed = set_copy(live);
    EACH_ITEM (Variable, variable, shared->reduced)
        set_add(&outputs, variable);
    EACH_ITEM (Variable, carry, shared->carries)
        set_add(&outputs, carry);
    for (bool grew = true; grew;) {
        set_join(&needed, live_before(study->hook, shared->loop->body, outputs));
        grew = false;
        EACH_ITEM (Variable, variable, rest) {
            if (!set_has(needed, variable) || set_has(outputs, variable))
                continue;
            if (!same_type(variable->type, real_type()))
                cannot_distribute("each iteration takes %s from the one before",
                                  plain_name(variable));
            PUSH(&shared->carries, variable);
            set_add(&outputs, variable);
            grew = true;
        }
    }
    if (shared->carries.count > MOST_CARRIES)
        cannot_distribute("each iteration takes more than %d values from the one before",
                          MOST_CARRIES);
}

// A loop that scatters may run twice, and writes its own elements only in one of those runs.
static void check_repeatable(const SharedLoop *shared) {
    if (shared->carries.count)
        cannot_distribute("it has both a recurrence and subscripts that the data choose");
    EACH_ITEM (Variable, variable, shared->owned) {
        bool is_written = false;
        EACH (Statement, statement, statements_in(shared->loop->body)) {
            Block one = block_of(statement);
            bool writes = set_has(block_writes(one), variable);
            if ((is_written || (writes && statement->kind != STATEMENT_ASSIGN)) &&
                set_has(block_reads(one), variable))
                cannot_distribute("it reads back %s, beside subscripts that the data choose",
                                  plain_name(variable));
            is_written |= writes;
        }
    }
}

SharedLoop study_dependence(const GroupHook *hook, Statement *loop, Set live) {
    SharedLoop shared = {.loop = copy_block(block_of(loop)).items[0]};
    Study study = {hook, &shared, block_writes(block_of(loop))};
    if (!read_count(loop, &shared.count) || sets_meet(reads_of(shared.count.trips), study.moving) ||
        set_has(block_writes(loop->body), shared.count.counter->variable))
        cannot_distribute("it may end early, or its trips are not known when it starts");
    if (set_has(live, shared.count.counter->variable))
        cannot_distribute("its counter is used afterwards");
    shared.written = block_writes(loop->body);
    EACH (Variable, inner, members_of(block_declarations(loop->body)))
        set_remove(&shared.written, inner);

    VariableList rest = {0};
    EACH (Variable, variable, members_of(shared.written)) {
        if (variable == hook->total || variable == hook->stream)
            continue;
        if (set_has(hook->common, variable))
            share_common(&study, variable);
        else if (!share_sum(&study, variable))
            PUSH(&rest, variable);
    }
    share_private(&study, rest, live);
    if (shared.scattered.count)
        check_repeatable(&shared);
    return shared;
}
