// Says who runs each statement, and puts a barrier wherever one work-item could meet what another
// has just done.
#include <math.h>

#include "base/numbers.h"
#include "passes/distribute/hook.h"

enum {
    FEWEST_SHARED_TRIPS = 9, // a group sum costs more than a shorter loop
    LONG_LOOP = 32,          // trips; also a GPU's warp
    MOST_BROADCAST_BYTES = 256,
};

typedef enum { BY_ALL, BY_LEADER } Runner;

// The common variables that have been used since the last barrier.
typedef struct {
    Set read[2], written[2]; // by each Runner
} Pending;

typedef struct {
    GroupHook *hook;
    Pending pending;
    Statement *led; // the latest branch that only the leader takes
} Scheduler;

static void schedule_block(Scheduler *scheduler, Block block, Set live, Block *out);

// Barriers

static Set common_among(const GroupHook *hook, Set variables) {
    Set common = {0};
    EACH (Variable, variable, members_of(variables))
        if (set_has(hook->common, variable) && variable != hook->total && variable != hook->stream)
            set_add(&common, variable);
    return common;
}

static void meet(Scheduler *scheduler, Block *out) {
    emit_call(out, device_call("simrun_meet_group", &void_type, 0, NULL));
    scheduler->pending = (Pending){0};
}

static void meet_if_pending(Scheduler *scheduler, Block *out) {
    const Pending *pending = &scheduler->pending;
    if (map_count(pending->read[0]) || map_count(pending->read[1]) ||
        map_count(pending->written[0]) || map_count(pending->written[1]))
        meet(scheduler, out);
}

static void before_use(Scheduler *scheduler, Runner runner, Set reads, Set writes, Block *out) {
    Pending *pending = &scheduler->pending;
    for (Runner earlier = BY_ALL; earlier <= (runner == BY_ALL ? BY_LEADER : BY_ALL); earlier++)
        if (sets_meet(writes, pending->read[earlier]) ||
            sets_meet(writes, pending->written[earlier]) ||
            sets_meet(reads, pending->written[earlier]))
            meet(scheduler, out);
    set_join(&pending->read[runner], reads);
    set_join(&pending->written[runner], writes);
}

static void before_block(Scheduler *scheduler, Runner runner, Block block, Block *out) {
    const GroupHook *hook = scheduler->hook;
    before_use(scheduler, runner, common_among(hook, block_reads(block)),
               common_among(hook, block_writes(block)), out);
}

static bool may_fail(Block code) {
    EACH (Expression, node, every_node(code))
        if (node->callee && (node->callee->kind == FUNCTION_AUTHOR ||
                             strncmp(node->text, "simrun_", strlen("simrun_")) == 0))
            return true;
    return false;
}

// Follows code that the work-items have run apart.
static void share_fault(Scheduler *scheduler, Block code, Block *out) {
    if (!scheduler->hook->shares_faults || !may_fail(code))
        return;
    emit_call(out, group_call("SIMRUN_SHARE_FAULT", &void_type, 0, NULL));
    scheduler->pending = (Pending){0};
}

// Statements that are not shared

static void broadcast(Scheduler *scheduler, Variable *variable, Block *out) {
    if (holds(variable->type, TYPE_POINTER) || variable->type->bytes > MOST_BROADCAST_BYTES)
        cannot_distribute("%s cannot be passed between work-items", plain_name(variable));
    Expression *arguments[] = {address_of(use(variable)), integer((double)variable->type->bytes)};
    emit_call(out, group_call("simrun_broadcast", &void_type, 2, arguments));
    scheduler->pending = (Pending){0};
}

static void schedule_whole(Scheduler *scheduler, Statement *statement, Set live, Block *out) {
    GroupHook *hook = scheduler->hook;
    Block one = block_of(statement);
    Set written = block_writes(one), inner = block_declarations(one);
    hook->found.serial += work_in(one);
    if (!sets_meet(written, hook->common)) {
        before_block(scheduler, BY_ALL, one, out);
        PUSH(out, statement);
        return;
    }
    before_block(scheduler, BY_LEADER, one, out);
    if (!out->count || out->items[out->count - 1] != scheduler->led)
        scheduler->led =
            emit(out, (Statement){STATEMENT_IF, .value = constant("SIMRUN_IS_LEADER", &int_type)});
    PUSH(&scheduler->led->body, statement);
    EACH (Variable, variable, members_of(written))
        if (set_has(live, variable) && !set_has(hook->common, variable) &&
            !set_has(inner, variable))
            broadcast(scheduler, variable, out);
    share_fault(scheduler, one, out);
}

static void note_serial(GroupHook *hook, Origin origin, const char *reason) {
    PUSH(&hook->found.serial_loops, ((SerialLoop){origin, reason}));
}

// Shared loops

typedef struct {
    Scheduler *scheduler;
    Statement *loop;
    Set live;
    SharedLoop shared;
    Block code;
    Distribution found;
} Trial;

static void try_sharing(void *context) {
    Trial *trial = context;
    GroupHook hook = *trial->scheduler->hook;
    trial->shared = study_dependence(&hook, trial->loop, trial->live);
    write_shared_loop(&hook, &trial->shared, &trial->code);
    trial->found = hook.found;
}

static void schedule_shared(Trial *trial, Block *out) {
    Scheduler *scheduler = trial->scheduler;
    GroupHook *hook = scheduler->hook;
    const SharedLoop *shared = &trial->shared;
    Block original = block_of(trial->loop);
    hook->found = trial->found;
    hook->found.distributed += work_in(original);
    hook->found.longest = fmax(hook->found.longest, trips_in(trial->loop));
    Set live = set_copy(trial->live);
    EACH_ITEM (Variable, carry, shared->carries)
        set_add(&live, carry);
    locate(shared->before, 0, trial->loop->origin);
    schedule_block(scheduler, shared->before, live_before(hook, original, live), out);

    Set reads = common_among(hook, block_reads(original));
    Set writes = common_among(hook, shared->written);
    EACH_ITEM (Variable, variable, shared->reduced) {
        set_remove(&reads, variable);
        set_remove(&writes, variable);
    }
    if (shared->scattered.count)
        set_add(&writes, hook->sums);
    before_use(scheduler, BY_ALL, reads, writes, out);
    locate(trial->code, 0, trial->loop->origin);
    emit_all(out, trial->code);
    if (shared->reduced.count && !shared->scattered.count)
        scheduler->pending = (Pending){0}; // the loop ends with a group sum
    share_fault(scheduler, original, out);
    schedule_block(scheduler, shared->after, trial->live, out);
}

// Branches and loops that all work-items enter together

static double longest_within(const Statement *statement) {
    double longest = 0;
    EACH (Statement, inner, all_statements(block_of((Statement *)statement)))
        if (inner != statement && inner->kind == STATEMENT_LOOP)
            longest = fmax(longest, trips_in(inner));
    return longest;
}

static void schedule_arm(Scheduler *scheduler, Block *arm, Set tested, Set live) {
    Block body = *arm;
    *arm = (Block){0};
    scheduler->pending = (Pending){.read[BY_ALL] = set_copy(tested)};
    schedule_block(scheduler, body, live, arm);
    meet_if_pending(scheduler, arm);
}

// False, with nothing changed, if no loop within the statement is shared.
static bool schedule_within(Scheduler *scheduler, Statement *statement, Set live, Block *out) {
    GroupHook *hook = scheduler->hook;
    bool is_loop = statement->kind == STATEMENT_LOOP;
    TRY(longest_within(statement) >= (is_loop ? LONG_LOOP : FEWEST_SHARED_TRIPS));
    Statement *copy = copy_block(block_of(statement)).items[0];
    Statement head = {copy->kind, .value = copy->value, .start = copy->start, .step = copy->step};
    Set tested = common_among(hook, block_reads(block_of(&head)));
    Set inner_live = set_copy(live);
    if (is_loop) {
        set_join(&inner_live, live_before(hook, block_of(statement), live));
        set_join(&inner_live, block_reads(block_of(&head)));
    }

    GroupHook trial = *hook;
    trial.common = set_copy(hook->common);
    trial.found.distributed = trial.found.serial = 0;
    Scheduler within = {.hook = &trial};
    schedule_arm(&within, &copy->body, tested, inner_live);
    if (copy->otherwise.count)
        schedule_arm(&within, &copy->otherwise, tested, inner_live);
    TRY(trial.found.distributed > 0);

    double trips = is_loop ? trips_in(statement) : 1;
    trial.found.distributed = hook->found.distributed + trips * trial.found.distributed;
    trial.found.serial = hook->found.serial + trips * trial.found.serial;
    *hook = trial;
    meet_if_pending(scheduler, out);
    set_join(&scheduler->pending.read[BY_ALL], tested);
    PUSH(out, copy);
    return true;
}

static void schedule_loop(Scheduler *scheduler, Statement *loop, Set live, Block *out) {
    double trips = trips_in(loop);
    if (trips < LONG_LOOP && longest_within(loop) > trips &&
        schedule_within(scheduler, loop, live, out))
        return;
    Trial trial = {scheduler, loop, .live = live};
    const char *reason = "it has few trips, and none of its inner loops can be shared";
    if (trips >= FEWEST_SHARED_TRIPS) {
        if (attempt(try_sharing, &trial)) {
            schedule_shared(&trial, out);
            return;
        }
        reason = FORMAT("%s", workspace_error()->message);
    }
    if (trips >= LONG_LOOP && schedule_within(scheduler, loop, live, out))
        return;
    if (fmax(trips, longest_within(loop)) >= LONG_LOOP)
        note_serial(scheduler->hook, loop->origin, reason);
    schedule_whole(scheduler, loop, live, out);
}

static void schedule_declaration(Scheduler *scheduler, Statement *declaration, Set live,
                                 Block *out) {
    GroupHook *hook = scheduler->hook;
    Variable *variable = declaration->variable;
    if (!belongs_in_common(hook, variable)) {
        PUSH(out, declaration);
        return;
    }
    set_add(&hook->common, variable);
    PUSH(&hook->work, variable);
    if (variable->is_accumulator)
        schedule_block(scheduler, array_as_loop(declaration, use(variable)), live, out);
}

// Loops within branches that stay whole.
static void note_serial_within(GroupHook *hook, Statement *statement) {
    EACH (Statement, inner, all_statements(block_of(statement))) {
        if (inner->kind == STATEMENT_CALL && work_in(block_of(inner)) >= LONG_LOOP * LONG_LOOP)
            note_serial(hook, inner->origin, "the library's functions of arrays are not shared");
        if (inner->kind == STATEMENT_LOOP && trips_in(inner) >= LONG_LOOP)
            note_serial(hook, inner->origin, "its iterations depend on each other");
    }
}

static void schedule_statement(Scheduler *scheduler, Statement *statement, Set live, Block *out) {
    Expression *target = statement->target;
    if (statement->kind == STATEMENT_DECLARE) {
        schedule_declaration(scheduler, statement, live, out);
    } else if (statement->kind == STATEMENT_LOOP) {
        schedule_loop(scheduler, statement, live, out);
    } else if (statement->kind != STATEMENT_CALL && target && target->type->kind == TYPE_ARRAY &&
               sets_meet(roots_of(target), scheduler->hook->common)) {
        schedule_block(scheduler, array_as_loop(statement, target), live, out);
    } else if (statement->kind != STATEMENT_IF ||
               !schedule_within(scheduler, statement, live, out)) {
        note_serial_within(scheduler->hook, statement);
        schedule_whole(scheduler, statement, live, out);
    }
}

// A long array is live wherever it is written, even before its declaration has made it common.
static void schedule_block(Scheduler *scheduler, Block block, Set live, Block *out) {
    Set *after = allocate(block.count + 1, sizeof(Set));
    after[block.count] = set_copy(live);
    EACH_ITEM (Statement, statement, block)
        if (statement->variable && statement->variable->type->kind == TYPE_ARRAY &&
            belongs_in_common(scheduler->hook, statement->variable))
            set_add(&after[block.count], statement->variable);
    for (size_t i = block.count; i-- > 0;)
        after[i] = live_before(scheduler->hook, block_of(block.items[i]), after[i + 1]);
    for (size_t i = 0; i < block.count; i++)
        schedule_statement(scheduler, block.items[i], after[i + 1], out);
}

void share_out(GroupHook *hook) {
    GroupHook trial = *hook;
    Scheduler scheduler = {.hook = &trial};
    Block out = {0};
    trial.common = set_copy(hook->common);
    schedule_block(&scheduler, copy_block(hook->code.body), (Set){0}, &out);
    meet_if_pending(&scheduler, &out);
    *hook = trial;
    hook->code.body = out;
}

static void schedule_hook(void *hook) {
    share_out(hook);
}

void schedule(GroupHook *hook) {
    if (attempt(schedule_hook, hook))
        return;
    Block *body = &hook->code.body, whole = *body;
    note_serial(hook, whole.items[whole.count - 1]->origin,
                FORMAT("%s", workspace_error()->message));
    hook->found.serial += work_in(whole);
    *body = (Block){0};
    emit(body, (Statement){STATEMENT_IF, .value = constant("SIMRUN_IS_LEADER", &int_type),
                           .body = whole});
    meet(&(Scheduler){0}, body);
}
