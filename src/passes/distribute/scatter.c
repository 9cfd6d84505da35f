// Writes a shared loop that adds to adjoints at places that the data choose. The engine's side is
// in kernels/engine/posterior/likelihood/scatter.h.
#include <math.h>

#include "base/numbers.h"
#include "passes/distribute/sharing.h"

enum {
    MOST_COPIES = 32,   // of each scattered sum, so that fewer work-items meet at one
    MOST_CELLS = 1024,  // with their copies
    TRIPS_PER_COPY = 4, // fewer would not repay clearing and reading it
    CELL_BYTES = 8,
    COARSE_CELL_BYTES = 4,
    MOST_COARSE_SHIFT = 30, // so that an overflow fits a fine cell
    MOST_UNROLLED = 100,    // statements in an iteration
};

static bool is_table_column(const SharedLoop *shared, const Expression *node) {
    return (same_type(node->type, &int_type) || same_type(node->type, real_type())) &&
           node->kind == EXPRESSION_INDEX && node->operands[0]->member &&
           node->operands[0]->operands[0]->kind == EXPRESSION_CONSTANT &&
           same_expression(node->operands[1], shared->count.counter);
}

// No compiler moves a load past an atomic, so a run's entries of each column are read together,
// before it. Only the loop over the observations has tables, and they are padded.
static void read_columns_first(const SharedLoop *shared, Expression *first, Expression *k,
                               Block *out) {
    Map settled = {0};
    EACH (Expression, node, every_node(shared->loop->body)) {
        if (!is_table_column(shared, node) || map_find(settled, node->operands[0]->member))
            continue;
        Expression *column = node->operands[0];
        map_set(&settled, column->member, node);
        Expression *entries = declare(out, column->member->name, array_of(node->type, TABLE_RUN));
        emit_call(out, device_call("simrun_read_run", &void_type,
                                   ARGUMENTS(entries, address_of(element(column, first)))));
        replace_all(shared->loop->body, node, element(entries, k));
    }
}

// The pieces of a loop that scatters, in the order that they run.
typedef struct {
    Block open, before_run, after_run, close, judge, finish;
    Expression *k; // the iteration's place in its run
    bool is_unrolled;
    size_t cells, coarse_cells;
} Scatter;

static void write_runs(const SharedLoop *shared, const Scatter *scatter, Block *out) {
    Expression *first = declare(out, "simrun_first", &int_type), *run = integer(TABLE_RUN);
    Statement *outer = loop_by(out, first, product(member_number(), run), shared->count.trips,
                               product(group_size(), run));
    hint(outer, "#pragma unroll 1");
    Expression *k = scatter->k;
    if (scatter->is_unrolled)
        read_columns_first(shared, first, k, &outer->body);
    emit_all(&outer->body, scatter->before_run);
    Statement *inner = loop_up_to(&outer->body, k, TABLE_RUN);
    hint(inner, scatter->is_unrolled ? "SIMRUN_GPU_UNROLL" : "#pragma unroll 1");
    Expression *trip = binary(first, OP_ADD, k);
    Block *body = &inner->body;
    if (shared->count.trips->kind != EXPRESSION_NUMBER ||
        shared->count.trips->value.whole % TABLE_RUN)
        body = &emit(body,
                     (Statement){STATEMENT_IF, .value = binary(trip, OP_LESS, shared->count.trips)})
                    ->body;
    write_iteration(shared, trip, body);
    emit_all(&outer->body, scatter->after_run);
}

static const Type *engine_struct(const char *name) {
    return new_struct(TYPE_STRUCT, name);
}

static size_t copies_of_cells(const SharedLoop *shared, size_t cells) {
    double room = fmin(MOST_CELLS, trips_in(shared->loop) / TRIPS_PER_COPY);
    return power_of_two_below(clamp_size((size_t)room / cells, 1, MOST_COPIES));
}

// The place's number among the variable's reals.
static Expression *cell_of(Expression *place, Variable *variable) {
    return device_call("SIMRUN_CELL_OF", &int_type, ARGUMENTS(place, start_of(use(variable))));
}

// The terms' magnitudes add up to about 2^60 fine units, and the mean is to be 2^24 coarse ones.
static size_t coarse_shift(const SharedLoop *shared) {
    return (size_t)fmin(fmax(36 - logb(trips_in(shared->loop)), 0), MOST_COARSE_SHIFT);
}

// Sorted rows leave few terms to add, and those are larger than coarse cells expect.
static Expression *open_sums(GroupHook *hook, const SharedLoop *shared, Variable *variable,
                             const Type *type, Scatter *scatter) {
    size_t count = reals_in(variable->type), cells = count | 1; // as SIMRUN_COPY_STRIDE
    size_t copies = copies_of_cells(shared, cells);
    bool is_keyed = set_has(hook->keyed, variable);
    bool is_coarse = !is_keyed && (scatter->coarse_cells + cells * copies) * COARSE_CELL_BYTES <=
                                      hook->coarse_room;
    size_t fine_copies = is_keyed || is_coarse ? 1 : copies, coarse_copies = is_coarse ? copies : 0;
    const size_t numbers[] = {
        hook->found.scatters++, count,         scatter->cells,      fine_copies,
        scatter->coarse_cells,  coarse_copies, coarse_shift(shared)};
    Expression *arguments[LENGTH(numbers)];
    for (size_t i = 0; i < LENGTH(numbers); i++)
        arguments[i] = integer((double)numbers[i]);
    scatter->cells += cells * fine_copies;
    scatter->coarse_cells += cells * coarse_copies;
    hook->found.has_busy_sums |= !is_keyed && !is_coarse;
    return group_call("simrun_open_sums", type, LENGTH(arguments), arguments);
}

static bool is_in_inner_loop(Block body, const Statement *statement) {
    EACH (Statement, loop, all_statements(body))
        if (loop->kind == STATEMENT_LOOP)
            EACH (Statement, inner, all_statements(block_of(loop)))
                if (inner == statement)
                    return true;
    return false;
}

// Makes the statement leave its term in a slot, and adds a run's slots together.
static void defer_term(Statement *statement, Expression *sums, Expression *run, Expression *cell,
                       Expression *term, Scatter *scatter) {
    Expression *slots =
        declare(&scatter->before_run, "simrun_slots", array_of(run->type, TABLE_RUN));
    emit_call(&scatter->before_run,
              device_call("simrun_clear_slots", &void_type, ARGUMENTS(slots, run)));
    *statement =
        (Statement){STATEMENT_ASSIGN, statement->origin, .target = element(slots, scatter->k),
                    .value = device_call("SIMRUN_TERM_FOR", run->type, ARGUMENTS(cell, term))};
    emit_call(&scatter->after_run,
              device_call("simrun_scatter_four", &void_type,
                          ARGUMENTS(address_of(sums), address_of(run), slots)));
}

static void scatter_into(GroupHook *hook, const SharedLoop *shared, Variable *variable,
                         Expression *magnitude, Expression *again, Scatter *scatter, Block *out) {
    const char *name = plain_name(variable);
    Expression *sums = declare(out, FORMAT("%s_sums", name), engine_struct("simrun_fixed_sums"));
    assign(&scatter->open, sums, OP_NONE, open_sums(hook, shared, variable, sums->type, scatter));
    EACH (Statement, statement, all_statements(shared->loop->body)) {
        if (!set_has(own_writes(statement), variable))
            continue;
        Expression *run = declare(out, FORMAT("%s_run", name), engine_struct("simrun_run"));
        assign(&scatter->open, run, OP_NONE, constant("SIMRUN_NO_RUN", run->type));
        Expression *term = statement->op == OP_ADD ? statement->value : negated(statement->value);
        Expression *cell = cell_of(statement->target, variable);
        if (scatter->is_unrolled && !is_in_inner_loop(shared->loop->body, statement))
            defer_term(statement, sums, run, cell, term, scatter);
        else
            *statement = (Statement){
                STATEMENT_CALL, statement->origin,
                .value = device_call("simrun_scatter", &void_type,
                                     ARGUMENTS(address_of(sums), address_of(run), cell, term))};
        emit_call(&scatter->close,
                  device_call("simrun_end_run", &void_type, ARGUMENTS(address_of(sums), run)));
    }
    assign(&scatter->close, magnitude, OP_NONE,
           device_call("SIMRUN_MAGNITUDE", real_type(), ARGUMENTS(sums)));
    Expression *is_off = group_call("simrun_rescale", &bool_type, ARGUMENTS(sums, magnitude));
    assign(&scatter->judge, again, OP_NONE, binary(is_off, OP_OR, again));
    emit_call(&scatter->finish, group_call("simrun_add_sums", &void_type,
                                           ARGUMENTS(start_of(use(variable)), sums, magnitude)));
}

static void guard_writes(Block *block, Set owned, Expression *condition) {
    Block guarded = {0};
    EACH_ITEM (Statement, statement, *block) {
        guard_writes(&statement->body, owned, condition);
        guard_writes(&statement->otherwise, owned, condition);
        if (sets_meet(own_writes(statement), owned))
            emit(&guarded, (Statement){STATEMENT_IF, statement->origin, .value = condition,
                                       .body = block_of(statement)});
        else
            PUSH(&guarded, statement);
    }
    *block = guarded;
}

// The attempt that writes the loop's own elements: the last, if it reads them too.
static int writing_attempt(const GroupHook *hook, SharedLoop *shared, Expression *attempt) {
    Set owned = {0}, reads = block_reads(shared->loop->body);
    bool is_read = false;
    EACH_ITEM (Variable, variable, shared->owned) {
        set_add(&owned, variable);
        is_read |= set_has(reads, variable) && !set_has(hook->only_added, variable);
    }
    guard_writes(&shared->loop->body, owned, binary(attempt, OP_EQUAL, integer(is_read)));
    return is_read;
}

static bool is_scalar_parameter(const GroupHook *hook, const Expression *node) {
    return field_at(node, hook->code.p) && is_number(node->type);
}

// No compiler moves a load past an atomic, so the scalar parameters are read before the loop.
static void hoist_parameters(const GroupHook *hook, Block body, Block *out) {
    Map settled = {0};
    Expression *const *nodes = every_node(body);
    EACH (Expression, node, nodes)
        if (node->kind == EXPRESSION_ADDRESS && is_scalar_parameter(hook, node->operands[0]))
            map_set(&settled, node->operands[0]->member, node);
    EACH (Expression, node, nodes)
        if (is_scalar_parameter(hook, node) && !map_find(settled, node->member)) {
            map_set(&settled, node->member, node);
            replace_all(body, node, keep_value(out, node->text, node));
        }
}

// The sums' scales are guessed from the evaluation before. If one was wrong, the loop runs again.
void write_scattering(GroupHook *hook, SharedLoop *shared, Copies copies, Block *out) {
    hoist_parameters(hook, shared->loop->body, out);
    Expression *attempt = keep_value(out, "simrun_attempt", integer(0));
    Expression *again = keep_value(out, "simrun_again", cast(&bool_type, integer(1)));
    int writing = writing_attempt(hook, shared, attempt);
    Scatter scatter = {.k = declare(out, "simrun_k", &int_type),
                       .is_unrolled = work_in(shared->loop->body) <= MOST_UNROLLED};
    EACH_ITEM (Variable, variable, shared->scattered) {
        Expression *magnitude = element(copies.scalars, integer((double)copies.scalar_count++));
        scatter_into(hook, shared, variable, magnitude, again, &scatter, out);
    }
    hook->found.sums_bytes = max_size(hook->found.sums_bytes, scatter.cells * CELL_BYTES);
    hook->found.coarse_bytes =
        max_size(hook->found.coarse_bytes, scatter.coarse_cells * COARSE_CELL_BYTES);
    Expression *earlier = NULL;
    if (hook->total) {
        earlier = declare(out, "simrun_earlier", engine_struct("simrun_wide"));
        assign(out, earlier, OP_NONE, use(hook->total));
    }

    Block *body = &emit(out, (Statement){STATEMENT_LOOP, .value = again})->body;
    if (earlier)
        assign(body, use(hook->total), OP_NONE, earlier);
    emit_all(body, copies.clear);
    emit_all(body, scatter.open);
    emit_call(body, device_call("simrun_meet_group", &void_type, 0, NULL));
    write_runs(shared, &scatter, body);
    emit_all(body, scatter.close);
    emit_all(body, copies.sum);
    assign(body, again, OP_NONE, binary(attempt, OP_LESS, integer(writing)));
    emit_all(body, scatter.judge);
    assign(body, attempt, OP_ADD, integer(1));
    emit_all(out, scatter.finish);
}
