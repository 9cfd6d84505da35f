// A loop's forward sweep is the loop itself. Its backward sweep visits each iteration again, and
// runs both sweeps of the body there, so that only what passes between iterations needs a tape.
#include <math.h>
#include <stdlib.h>

#include "passes/derivative/records.h"
#include "passes/derivative/reverse.h"
#include "passes/loops.h"
#include "passes/prune.h"

enum {
    MOST_TAPE_BYTES = 128 * 1024, // for one loop
    BLIND_TAPE_BYTES = 2048,      // where nothing hints at the number of iterations
    FEWEST_BLIND_SLOTS = 16,
};

typedef struct {
    Statement *loop;
    Set carried;      // declared outside the loop and written in it, the counter included
    Sweeps body;      // of one iteration
    RecordList entry; // the carried variables as the loop finds them
    RecordList tapes; // as each iteration finds them
    size_t slots;
    bool may_wrap; // the loop may outrun its tapes
    Sweeps out;
} Plan;

static void drop_deferred(Block *block) {
    Block rest = {0};
    EACH (Statement, statement, statements_in(*block)) {
        drop_deferred(&statement->body);
        drop_deferred(&statement->otherwise);
        if (statement->role != ROLE_DEFERRED)
            PUSH(&rest, statement);
    }
    *block = rest;
}

static Statement *plain_copy(Statement *loop) {
    Statement *copy = copy_block(block_of(loop)).items[0];
    drop_deferred(&copy->body);
    return copy;
}

static void prepend(Block *block, Block first) {
    emit_all(&first, *block);
    *block = first;
}

// Runs the loop and returns its copy. Where `entry_copies` is false, journals will do.
static Statement *run_forward(Plan *plan, bool entry_copies) {
    Block code = block_of(plain_copy(plan->loop));
    EACH (Variable, variable, members_of(plan->carried))
        PUSH(&plan->entry,
             entry_copies ? copy_record(use(variable)) : smallest_record(variable, code));
    declare_records(plan->entry, 0, &plan->out.forward);
    save_records(plan->entry, NULL, &code, &plan->out.forward);
    emit_all(&plan->out.forward, code);
    return code.items[0];
}

// Whether the iterations' adjoints are independent, and what else passes between them is small.
static bool is_order_free(const Plan *plan) {
    Set reads = block_reads(block_of(plan->loop)), overwritten = {0};
    EACH (Statement, statement, all_statements(plan->loop->body))
        if (statement->kind != STATEMENT_ASSIGN || statement->op == OP_NONE)
            set_join(&overwritten, own_writes(statement));
    EACH (Variable, variable, members_of(plan->carried)) {
        bool is_read = set_has(reads, variable);
        if (carries_derivative(variable)
                ? is_read || (set_has(overwritten, variable) && !variable->is_set_once)
                : is_aggregate(variable->type) && (is_read || holds(variable->type, TYPE_POINTER)))
            return false;
    }
    return true;
}

// A loop that only accumulates is simply run again, with no tape and no need of a bound.
static void repeat_in_order(Plan *plan) {
    run_forward(plan, false);
    RecordList next = {0};
    EACH (Variable, variable, members_of(plan->carried))
        if (!carries_derivative(variable) && !is_aggregate(variable->type) &&
            variable != plan->loop->loop.counter)
            PUSH(&next, copy_record(use(variable)));
    Statement *again = plain_copy(plan->loop);
    again->body = plan->body.forward;
    declare_records(next, 0, &again->body);
    save_records(next, NULL, NULL, &again->body);
    emit_all(&again->body, plan->body.backward);
    restore_records(next, NULL, &again->body);
    restore_records(plan->entry, NULL, &plan->out.backward);
    PUSH(&plan->out.backward, again);
}

// Both sweeps of the body, cut down to what the adjoints need. `inputs` gets what they read.
static Block pruned_iteration(const Plan *plan, Set *inputs) {
    Block iteration = {0};
    EACH (Expression, condition, conjuncts_of(plan->loop->value))
        if (is_operator(condition, OP_NOT) && condition->operands[0]->type == &bool_type &&
            condition->operands[0]->variable &&
            set_has(plan->carried, condition->operands[0]->variable))
            assign(&iteration, condition->operands[0], OP_NONE, constant("false", &int_type));
    emit_all(&iteration, plan->body.forward);
    emit_all(&iteration, plan->body.backward);
    hoist_declarations(&iteration);
    *inputs = prune(&iteration, outer_accumulators(iteration), plan->loop->loop.depth);
    return iteration;
}

static Record tape_for(const Statement *loop, Variable *variable) {
    Record record = smallest_record(variable, loop->body);
    for (size_t i = 0; i < loop->loop.slices.count; i++) {
        Record slice = copy_record(loop->loop.slices.items[i]);
        if (slice.variable == variable && record_bytes(&slice) <= record_bytes(&record))
            return slice;
    }
    return record;
}

static void plan_tapes(Plan *plan, Set inputs) {
    const LoopFacts *facts = &plan->loop->loop;
    double bytes = 0;
    EACH (Variable, variable, members_of(plan->carried))
        if (set_has(inputs, variable) && variable != facts->counter) {
            Record tape = tape_for(plan->loop, variable);
            bytes += (double)record_bytes(&tape);
            PUSH(&plan->tapes, tape);
        }
    if (!plan->tapes.count)
        return;
    double wanted = isfinite(facts->most_trips) ? facts->most_trips
                    : isfinite(facts->likely_trips)
                        ? facts->likely_trips
                        : fmax(FEWEST_BLIND_SLOTS, BLIND_TAPE_BYTES / bytes);
    plan->slots = (size_t)fmax(1, fmin(wanted, MOST_TAPE_BYTES / bytes));
    plan->may_wrap = (double)plan->slots < facts->most_trips;
    declare_records(plan->tapes, plan->slots, &plan->out.forward);
}

static void write_tapes(const Plan *plan, Expression *slot, Block *body) {
    Block saves = {0};
    save_records(plan->tapes, slot, body, &saves);
    prepend(body, saves);
}

// A record of part of a variable is undone twice, since the iteration writes those parts again.
static void revisit(const Plan *plan, Block iteration, Expression *slot, Block *out) {
    restore_records(plan->tapes, slot, out);
    emit_all(out, iteration);
    for (size_t i = 0; i < plan->tapes.count; i++) {
        const Record *tape = &plan->tapes.items[i];
        if (!tape->place || !tape->place->variable)
            restore_record(tape, slot, out);
    }
}

// The counter's last value, if the loop is `for (i = first; i < bound; i++)` or its mirror image.
static Expression *plain_last_value(const Plan *plan) {
    const Statement *loop = plan->loop;
    Expression *last = last_value(loop, loop->value);
    if (!last || !loop->start.count || abs(loop->loop.stride) != 1 || plan->may_wrap)
        return NULL;
    Expression *first = loop->start.items[0]->value;
    bool is_plain = loop->loop.counter->type == &int_type && first->type == &int_type &&
                    last->type == &int_type && !sets_meet(plan->carried, reads_of(first)) &&
                    !sets_meet(plan->carried, reads_of(last));
    return is_plain ? last : NULL;
}

static void count_back(Plan *plan, Block iteration, Expression *last) {
    Expression *counter = use(plan->loop->loop.counter), *first = plan->loop->start.items[0]->value;
    int stride = plan->loop->loop.stride;
    Expression *slot = stride < 0             ? binary(first, OP_SUBTRACT, counter)
                       : is_literal(first, 0) ? counter
                                              : binary(counter, OP_SUBTRACT, first);
    write_tapes(plan, slot, &run_forward(plan, false)->body);
    Statement *back = count_loop(&plan->out.backward, counter, last, first, -stride);
    back->hints = plan->loop->hints;
    revisit(plan, iteration, slot, &back->body);
}

static Expression *slot_of(const Plan *plan, Expression *trip) {
    return plan->may_wrap ? binary(trip, OP_REMAINDER, integer((double)plan->slots)) : trip;
}

// The tapes are rings that hold the latest stretch of iterations. On entering an earlier stretch,
// the loop is run again from its start to fill them, so that no bound has to be right.
static void refill_tapes(const Plan *plan, Expression *trip, Expression *trips, Block *out) {
    Expression *ends_stretch =
        binary(slot_of(plan, trip), OP_EQUAL, integer((double)plan->slots - 1));
    Expression *is_earlier = binary(plus(trip, 1), OP_LESS, trips);
    out = &emit(out, (Statement){STATEMENT_IF, .value = binary(ends_stretch, OP_AND, is_earlier)})
               ->body;
    Statement *copy = plain_copy(plan->loop);
    restore_records(plan->entry, NULL, out);
    emit_all(out, copy->start);
    Expression *again = declare(out, "again", &int_type);
    Statement *replay = count_loop(out, again, integer(0), trip, 1);
    replay->body = copy->body;
    write_tapes(plan, slot_of(plan, again), &replay->body);
    emit_all(&replay->body, copy->step);
}

static void retrace_trips(Plan *plan, Block iteration) {
    const LoopFacts *facts = &plan->loop->loop;
    Expression *trips = declare(&plan->out.forward, "trips", &int_type);
    assign(&plan->out.forward, trips, OP_NONE, integer(0));
    Statement *forward = run_forward(plan, plan->may_wrap);
    write_tapes(plan, slot_of(plan, trips), &forward->body);
    assign(&forward->body, trips, OP_ADD, integer(1));

    Expression *trip = declare(&plan->out.backward, "trip", &int_type);
    Block *body = &count_loop(&plan->out.backward, trip, plus(trips, -1), integer(0), -1)->body;
    if (plan->may_wrap)
        refill_tapes(plan, trip, trips, body);
    if (facts->counter)
        assign(body, use(facts->counter), facts->stride > 0 ? OP_SUBTRACT : OP_ADD,
               integer(abs(facts->stride)));
    revisit(plan, iteration, slot_of(plan, trip), body);
}

Sweeps reverse_loop(const Reversal *reversal, Statement *loop) {
    Plan plan = {loop, block_writes(block_of(loop)), .body = reverse_block(reversal, loop->body)};
    EACH (Variable, inner, members_of(block_declarations(loop->body)))
        set_remove(&plan.carried, inner);
    if (is_order_free(&plan)) {
        repeat_in_order(&plan);
    } else {
        Set inputs;
        Block iteration = pruned_iteration(&plan, &inputs);
        plan_tapes(&plan, inputs);
        Expression *last = plain_last_value(&plan);
        if (last)
            count_back(&plan, iteration, last);
        else
            retrace_trips(&plan, iteration);
    }
    restore_records(plan.entry, NULL, &plan.out.backward);
    return plan.out;
}
