// Linear recurrences as scans. Each work-item takes a stretch of iterations, which maps the carry c
// to slope * c + offset. It runs the stretch once from c = 0 to find that map, the group composes
// the maps, and then it runs the stretch again from its true carry.
#include "passes/distribute/hook.h"
#include "passes/prune.h"
#include "passes/ranges.h"

// Arrays

// How many iterations after `a` is used the same element is `b`: NaN unless that is constant.
static double lead_of(const SharedLoop *shared, const Expression *a, const Expression *b) {
    if (a->kind != EXPRESSION_INDEX || b->kind != EXPRESSION_INDEX ||
        !same_expression(a->operands[0], b->operands[0]))
        return NAN;
    Set moving = block_writes(block_of(shared->loop));
    Range from = offset_from(a->operands[1], shared->count.counter->variable);
    Range to = offset_from(b->operands[1], shared->count.counter->variable);
    bool is_plain =
        is_exact(from) && is_exact(to) && !sets_meet(address_reads(a->operands[0]), moving);
    return is_plain ? (from.low - to.low) / shared->count.stride : NAN;
}

// The loop may have used an element only in some iterations.
static Block *if_in_range(const Expression *place, Block *out) {
    Expression *test = NULL;
    for (; !place->variable; place = place->operands[0]) {
        if (place->kind != EXPRESSION_INDEX)
            continue;
        Expression *length = integer((double)place->operands[0]->type->length);
        Expression *own = binary(cast(builtin_type("uint"), place->operands[1]), OP_LESS, length);
        test = test ? binary(own, OP_AND, test) : own;
    }
    return &emit(out, (Statement){STATEMENT_IF, .value = test})->body;
}

static Expression *at_trip(const SharedLoop *shared, Expression *place, Expression *trip) {
    Block holder = {0};
    emit(&holder, (Statement){STATEMENT_CLEAR, .target = place});
    replace_all(holder, shared->count.counter,
                binary(shared->count.first, OP_ADD,
                       binary(trip, OP_MULTIPLY, integer(shared->count.stride))));
    return holder.items[0]->target;
}

// The two elements that an iteration uses: the earlier, and the one that is earlier next time.
static bool find_neighbours(const SharedLoop *shared, AccessList accesses, Expression **pair) {
    for (size_t i = 0; i < accesses.count; i++) {
        Expression *place = accesses.items[i].place;
        TRY(accesses.items[i].kind != ACCESS_BY_POINTER && same_type(place->type, real_type()));
        EACH (Expression, node, all_nodes(place, NULL))
            TRY(!node->callee); // a check, which must stay where it is
        size_t which = pair[0] && !same_expression(place, pair[0]);
        TRY(!pair[which] || same_expression(place, pair[which]));
        pair[which] = place;
    }
    TRY(pair[1]);
    if (lead_of(shared, pair[0], pair[1]) == 1)
        memcpy(pair, (Expression *[]){pair[1], pair[0]}, 2 * sizeof(Expression *));
    return lead_of(shared, pair[1], pair[0]) == 1;
}

static bool is_only(AccessList accesses, const Expression *place, unsigned kind) {
    for (size_t i = 0; i < accesses.count; i++)
        TRY(accesses.items[i].kind == kind || !same_expression(accesses.items[i].place, place));
    return true;
}

static Expression *declare_like(Block *block, const char *name, const Variable *array) {
    Expression *scalar = declare(block, name, real_type());
    scalar->variable->is_accumulator = array->is_accumulator;
    assign(block, scalar, OP_NONE, integer(0));
    return scalar;
}

bool carry_in_scalar(SharedLoop *shared, Variable *array) {
    Block *body = &shared->loop->body, opening = {0};
    EACH (Variable, pointer, members_of(block_uses(*body)))
        TRY(!set_has(flow_of(pointer)->targets, array));
    AccessList accesses = accesses_to(array, *body);
    Expression *pair[2] = {0};
    TRY(find_neighbours(shared, accesses, pair));
    bool looks_back = is_only(accesses, pair[0], ACCESS_READ);
    TRY(looks_back || is_only(accesses, pair[1], ACCESS_ADD));

    Expression *own = pair[looks_back], *other = pair[!looks_back];
    Expression *carry = declare_like(&shared->before, plain_name(array), array);
    Expression *cell = declare_like(&opening, "simrun_element", array);
    replace_all(*body, own, cell);
    replace_all(*body, other, carry);
    assign(if_in_range(own, &opening), cell, OP_NONE, own);
    assign(if_in_range(own, body), own, OP_NONE, cell);
    if (looks_back) {
        Expression *first = at_trip(shared, other, integer(0));
        assign(if_in_range(first, &shared->before), carry, OP_NONE, first);
        assign(body, carry, OP_NONE, cell);
    } else {
        Expression *last = at_trip(shared, other, plus(shared->count.trips, -1));
        assign(&opening, cell, OP_ADD, carry);
        assign(&opening, carry, OP_NONE, integer(0));
        assign(if_in_range(last, &shared->after), last, OP_ADD, carry);
    }
    emit_all(&opening, *body);
    *body = opening;
    shared->carry = carry->variable;
    return true;
}

// Slopes

typedef struct {
    Variable *carry;
    Set dependent; // on the carry
    Map slopes;    // the variable that holds each one's
} Linearity;

static _Noreturn void not_linear(const Linearity *linear) {
    cannot_distribute("each iteration takes %s from the one before, and is not linear in it",
                      plain_name(linear->carry));
}

static bool depends(const Linearity *linear, const Expression *expression) {
    return expression && sets_meet(reads_of(expression), linear->dependent);
}

static Expression *slope_of(const Linearity *linear, Expression *value) {
    if (!depends(linear, value))
        return cast(real_type(), integer(0));
    if (value->variable)
        return use(map_find(linear->slopes, value->variable));
    Expression *slope = copy_node(value), **operands = slope->operands;
    size_t linear_operands = 0; // a bit for each
    if (is_operator(value, OP_SUM | OP_NEGATE) || value->kind == EXPRESSION_CAST)
        linear_operands = 3;
    else if (is_operator(value, OP_MULTIPLY | OP_DIVIDE))
        linear_operands = value->op == OP_DIVIDE || depends(linear, operands[0]) ? 1 : 2;
    else if (value->kind == EXPRESSION_CONDITIONAL)
        linear_operands = 6;
    for (size_t i = 0; i < value->count; i++) {
        if (linear_operands >> i & 1 && value->type->kind == TYPE_REAL)
            operands[i] = slope_of(linear, operands[i]);
        else if (depends(linear, operands[i]))
            not_linear(linear);
    }
    return slope;
}

static void add_slopes(const Linearity *linear, Block block, Block *out) {
    EACH_ITEM (Statement, statement, block) {
        bool is_compound = statement->kind == STATEMENT_IF || statement->kind == STATEMENT_LOOP;
        Expression *target = statement->variable ? use(statement->variable) : statement->target;
        if (is_compound && depends(linear, statement->value)) {
            if (statement->role != ROLE_SEED_TEST)
                not_linear(linear);
            add_slopes(linear, statement->body, out);
            continue;
        }
        bool changes = target && target->variable && set_has(linear->dependent, target->variable);
        if (statement->kind == STATEMENT_CALL && depends(linear, statement->value))
            not_linear(linear);
        if (changes)
            assign(out, slope_of(linear, target), statement->op,
                   slope_of(linear, statement->value));
        Statement *made = emit(out, *statement);
        made->body = made->otherwise = (Block){0};
        add_slopes(linear, statement->body, &made->body);
        add_slopes(linear, statement->otherwise, &made->otherwise);
    }
}

static Set find_dependent(Block slice, Variable *carry) {
    Set dependent = {0};
    set_add(&dependent, carry);
    for (bool grew = true; grew;) {
        grew = false;
        EACH (Statement, statement, all_statements(slice)) {
            Set reads = {0};
            add_own_reads(&reads, statement, 0);
            if (sets_meet(reads, dependent))
                grew |= set_join(&dependent, own_writes(statement));
        }
    }
    return dependent;
}

// Of one iteration, only what leads to the carry. The stores of common variables stay out, so an
// iteration must not read back what it has written there.
static Block slice_for(const GroupHook *hook, const SharedLoop *shared) {
    Block slice = copy_block(shared->loop->body);
    Set outputs = {0};
    set_add(&outputs, shared->carry);
    prune(&slice, outputs, 0);
    EACH (Variable, variable, members_of(block_writes(slice)))
        if (set_has(hook->common, variable))
            cannot_distribute("its recurrence passes through %s", plain_name(variable));
    return slice;
}

void write_scan(const GroupHook *hook, const SharedLoop *shared, Expression *trip,
                Statement *stretch, Block *out) {
    Block slice = slice_for(hook, shared);
    Linearity linear = {shared->carry, .dependent = find_dependent(slice, shared->carry)};
    EACH (Variable, variable, members_of(linear.dependent)) {
        if (!same_type(variable->type, real_type()) || variable->is_addressed)
            not_linear(&linear);
        Expression *slope = declare(out, FORMAT("%s_slope", variable->name), real_type());
        assign(out, slope, OP_NONE, integer(variable == shared->carry));
        map_set(&linear.slopes, variable, slope->variable);
    }
    Expression *carry = use(shared->carry), *start = keep_value(out, "simrun_start", carry);
    assign(out, carry, OP_NONE, integer(0));
    Statement *trial = copy_block(block_of(stretch)).items[0];
    trial->body = (Block){0};
    assign(&trial->body, shared->count.counter, OP_NONE,
           binary(shared->count.first, OP_ADD, product(trip, integer(shared->count.stride))));
    add_slopes(&linear, slice, &trial->body);
    PUSH(out, trial);

    Expression *end = declare(out, "simrun_end", real_type());
    Expression *arguments[] = {slope_of(&linear, carry), carry, start, address_of(end)};
    assign(out, carry, OP_NONE, group_call("simrun_scan", real_type(), 4, arguments));
    PUSH(out, stretch);
    assign(out, carry, OP_NONE, end);
}
