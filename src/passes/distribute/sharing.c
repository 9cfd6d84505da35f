// Writes a loop whose iterations the work-items share. The engine's side is in
// kernels/engine/posterior/space/collectives.h.
#include "passes/distribute/sharing.h"

#include "base/numbers.h"
#include "passes/ranges.h"

enum {
    LONG_LOOP = 512,  // trips
    MOST_PEELED = 30, // statements in an iteration
};

Expression *group_call(const char *name, const Type *result, size_t count,
                       Expression *const *arguments) {
    ExpressionList all = {0};
    PUSH(&all, constant("simrun_group", &int_type));
    for (size_t i = 0; i < count; i++)
        PUSH(&all, arguments[i]);
    return device_call(name, result, all.count, all.items);
}

void emit_call(Block *out, Expression *call) {
    emit(out, (Statement){STATEMENT_CALL, .value = call});
}

Expression *member_number(void) {
    return constant("SIMRUN_MEMBER", &int_type);
}

Expression *group_size(void) {
    return constant("SIMRUN_GROUP", &int_type);
}

Statement *loop_by(Block *out, Expression *counter, Expression *first, Expression *end,
                   Expression *stride) {
    Statement *loop = count_loop(out, counter, first, end, 1);
    loop->value = binary(counter, OP_LESS, end);
    loop->step.items[0]->value = stride;
    return loop;
}

void write_iteration(const SharedLoop *shared, Expression *trip, Block *out) {
    assign(out, shared->count.counter, OP_NONE,
           binary(shared->count.first, OP_ADD, product(trip, integer(shared->count.stride))));
    emit_all(out, shared->loop->body);
}

// Neighbouring work-items take neighbouring iterations, so that their loads join. Where the trips
// are known, the loop is that of SIMRUN_EACH_SHARE. A long loop of little work waits for its loads,
// so its whole rounds come first, without the test that would keep those apart.
static void write_interleaved(const SharedLoop *shared, Block *out) {
    Expression *trip = declare(out, "simrun_trip", &int_type), *trips = shared->count.trips;
    Range known = range_of(trips);
    if (!is_exact(known)) {
        write_iteration(shared, trip,
                        &loop_by(out, trip, member_number(), trips, group_size())->body);
        return;
    }
    Expression *first = declare(out, "simrun_first", &int_type), *count = integer(known.low);
    Expression *last_whole = binary(count, OP_SUBTRACT, group_size());
    Expression *start = integer(0);
    if (known.low >= LONG_LOOP && work_in(shared->loop->body) <= MOST_PEELED) {
        Statement *whole = loop_by(out, first, start, plus(last_whole, 1), group_size());
        hint(whole, "SIMRUN_GPU_UNROLL_PARTLY");
        write_iteration(shared, binary(first, OP_ADD, member_number()), &whole->body);
        whole->body = copy_block(whole->body);
        start = product(binary(count, OP_DIVIDE, group_size()), group_size());
    }
    Block *round = &loop_by(out, first, start, trips, group_size())->body;
    assign(round, trip, OP_NONE, binary(first, OP_ADD, member_number()));
    Expression *exists =
        binary(binary(first, OP_LESS_EQUAL, last_whole), OP_OR, binary(trip, OP_LESS, trips));
    write_iteration(shared, trip, &emit(round, (Statement){STATEMENT_IF, .value = exists})->body);
}

// An odd length keeps the work-items in different banks of local memory.
static void write_stretches(const GroupHook *hook, const SharedLoop *shared, Block *out) {
    Expression *trips = device_call("simrun_extent", &long_type, ARGUMENTS(shared->count.trips));
    Expression *share =
        binary(binary(trips, OP_ADD, plus(group_size(), -1)), OP_DIVIDE, group_size());
    Expression *length =
        keep_value(out, "simrun_length", cast(&int_type, binary(share, OP_BIT_OR, integer(1))));
    Expression *first = keep_value(out, "simrun_first", product(member_number(), length));
    Expression *end =
        keep_value(out, "simrun_last",
                   device_call("min", &int_type,
                               ARGUMENTS(binary(first, OP_ADD, length), shared->count.trips)));
    Expression *trip = declare(out, "simrun_trip", &int_type);
    Statement *stretch = loop_by(&(Block){0}, trip, first, end, integer(1));
    write_iteration(shared, trip, &stretch->body);
    write_scan(hook, shared, stretch, out);
}

Expression *start_of(Expression *aggregate) {
    return aggregate->type->kind == TYPE_ARRAY ? aggregate : address_of(aggregate);
}

static void sum_across_group(Expression *copy, Block *out) {
    Expression *reals = cast(pointer_to(real_type(), (Qualifiers){0}), start_of(copy));
    Expression *count = integer((double)reals_in(copy->type));
    emit_call(out, group_call("simrun_sum_group", &void_type, ARGUMENTS(reals, count)));
}

static void use_copy(const SharedLoop *shared, Variable *variable, Expression *copy) {
    Block body = shared->loop->body;
    replace_all(body, use(variable), copy);
    EACH (Variable, pointer, members_of(block_declarations(body)))
        set_remove(&flow_of(pointer)->targets, variable);
    find_targets(body);
}

// A loop that scatters may run again, so its sums must wait until it is over.
static void sum_array(GroupHook *hook, SharedLoop *shared, Variable *variable, Expression *copy,
                      Block *sum) {
    size_t reals = reals_in(variable->type);
    Expression *to = start_of(use(variable)), *count = integer((double)reals);
    if (set_has(hook->common, variable) && !shared->scattered.count && reals > FEW_REALS) {
        emit_call(
            sum, group_call("simrun_add_shares", &void_type, ARGUMENTS(to, start_of(copy), count)));
        hook->found.adds_shares = true;
        return;
    }
    sum_across_group(copy, sum);
    emit_call(&shared->after,
              device_call("simrun_add_reals", &void_type, ARGUMENTS(to, start_of(copy), count)));
}

static Copies make_copies(GroupHook *hook, SharedLoop *shared, Block *out) {
    Copies copies = {0};
    size_t scalars = shared->scattered.count;
    EACH_ITEM (Variable, variable, shared->reduced)
        scalars += is_number(variable->type);
    if (scalars) {
        Type *type = array_of(real_type(), scalars);
        copies.scalars = declare(out, "simrun_scalars", type);
        emit(&copies.clear, (Statement){STATEMENT_CLEAR, .target = copies.scalars});
        sum_across_group(copies.scalars, &copies.sum);
    }
    EACH_ITEM (Variable, variable, shared->reduced) {
        Expression *copy;
        if (is_number(variable->type)) {
            copy = element(copies.scalars, integer((double)copies.scalar_count++));
            assign(&shared->after, use(variable), OP_ADD, copy);
        } else {
            copy = declare(out, FORMAT("%s_part", plain_name(variable)), variable->type);
            emit(&copies.clear, (Statement){STATEMENT_CLEAR, .target = copy});
            sum_array(hook, shared, variable, copy, &copies.sum);
        }
        use_copy(shared, variable, copy);
    }
    return copies;
}

void write_shared_loop(GroupHook *hook, SharedLoop *shared, Block *out) {
    Copies copies = make_copies(hook, shared, out);
    if (shared->scattered.count) {
        write_scattering(hook, shared, copies, out);
        return;
    }
    emit_all(out, copies.clear);
    if (shared->carries.count)
        write_stretches(hook, shared, out);
    else
        write_interleaved(shared, out);
    emit_all(out, copies.sum);
    hook->found.carries = max_size(hook->found.carries, shared->carries.count);
}
