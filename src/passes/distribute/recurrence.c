// Linear recurrences as scans. Each work-item takes a stretch of iterations, which maps the carries
// c to slopes * c + offsets. It runs the stretch once from c = 0 to find that map, the group
// composes the maps, and then it runs the stretch again from its true carries.
#include "base/numbers.h"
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

static Expression *shifted(const SharedLoop *shared, const Expression *place, int trips) {
    return element(place->operands[0], plus(place->operands[1], trips * shared->count.stride));
}

// The elements that an iteration uses lie in a window, which moves on by one with each.
typedef struct {
    Expression *ends[2]; // the earliest and the latest
    int span;
} Window;

static bool find_window(const SharedLoop *shared, AccessList accesses, Window *window) {
    for (size_t i = 0; i < accesses.count; i++) {
        Expression *place = accesses.items[i].place, **ends = window->ends;
        TRY(accesses.items[i].kind != ACCESS_BY_POINTER && same_type(place->type, real_type()));
        EACH (Expression, node, all_nodes(place, NULL))
            TRY(!node->callee); // a check, which must stay where it is
        double lead = lead_of(shared, place, i ? ends[0] : place);
        TRY(lead == floor(lead));
        if (i == 0 || lead < 0)
            ends[0] = place;
        if (i == 0 || lead_of(shared, place, ends[1]) > 0)
            ends[1] = place;
    }
    double span = accesses.count ? lead_of(shared, window->ends[1], window->ends[0]) : 0;
    TRY(span >= 1 && span <= MOST_CARRIES);
    window->span = (int)span;
    return true;
}

// Whether every use but those of one element is of this kind.
static bool others_are(const SharedLoop *shared, AccessList accesses, const Expression *place,
                       unsigned kind) {
    for (size_t i = 0; i < accesses.count; i++)
        TRY(accesses.items[i].kind == kind || lead_of(shared, accesses.items[i].place, place) == 0);
    return true;
}

static Expression *declare_like(Block *block, const char *name, const Variable *array) {
    Expression *scalar = declare(block, name, real_type());
    scalar->variable->is_accumulator = array->is_accumulator;
    assign(block, scalar, OP_NONE, integer(0));
    return scalar;
}

// scalars[k] stands for the element k iterations before the loop's own.
static void look_back(SharedLoop *shared, Expression *own, Expression **scalars, int span) {
    for (int k = span; k > 0; k--) {
        Expression *first = at_trip(shared, shifted(shared, own, -k), integer(0));
        assign(if_in_range(first, &shared->before), scalars[k], OP_NONE, first);
        assign(&shared->loop->body, scalars[k], OP_NONE, scalars[k - 1]);
    }
}

// scalars[k] stands for what has been added to the element k iterations after the loop's own.
static void add_ahead(SharedLoop *shared, Expression *own, Expression **scalars, int span,
                      Block *opening) {
    for (int k = 1; k <= span; k++) {
        Expression *last = at_trip(shared, shifted(shared, own, k), plus(shared->count.trips, -1));
        assign(opening, scalars[k - 1], k == 1 ? OP_ADD : OP_NONE, scalars[k]);
        assign(if_in_range(last, &shared->after), last, OP_ADD, scalars[k]);
    }
    assign(opening, scalars[span], OP_NONE, integer(0));
}

bool carry_in_scalars(SharedLoop *shared, Variable *array) {
    Block *body = &shared->loop->body, opening = {0};
    EACH (Variable, pointer, members_of(block_uses(*body)))
        TRY(!set_has(flow_of(pointer)->targets, array));
    AccessList accesses = accesses_to(array, *body);
    Window window = {0};
    TRY(find_window(shared, accesses, &window));
    bool looks_back = others_are(shared, accesses, window.ends[1], ACCESS_READ);
    TRY(looks_back || others_are(shared, accesses, window.ends[0], ACCESS_ADD));

    Expression *own = window.ends[looks_back];
    Expression *scalars[MOST_CARRIES + 1] = {declare_like(&opening, "simrun_element", array)};
    for (int k = 1; k <= window.span; k++) {
        scalars[k] = declare_like(&shared->before, plain_name(array), array);
        PUSH(&shared->carries, scalars[k]->variable);
    }
    for (size_t i = 0; i < accesses.count; i++) {
        Expression *place = accesses.items[i].place;
        replace_all(*body, place, scalars[(int)fabs(lead_of(shared, place, own))]);
    }
    assign(if_in_range(own, &opening), scalars[0], OP_NONE, own);
    assign(if_in_range(own, body), own, OP_NONE, scalars[0]);
    if (looks_back)
        look_back(shared, own, scalars, window.span);
    else
        add_ahead(shared, own, scalars, window.span, &opening);
    emit_all(&opening, *body);
    *body = opening;
    return true;
}

// Slopes

typedef struct {
    VariableList carries;
    Set dependent; // on those
    Map slopes;    // for each such variable, an array of its slopes by each carry
} Linearity;

static _Noreturn void not_linear(const Linearity *linear) {
    cannot_distribute("each iteration takes %s from the one before, and is not linear in it",
                      plain_name(linear->carries.items[0]));
}

static bool depends(const Linearity *linear, const Expression *expression) {
    return expression && sets_meet(reads_of(expression), linear->dependent);
}

static Expression *slope_of(const Linearity *linear, Expression *value, size_t by) {
    if (!depends(linear, value))
        return cast(real_type(), integer(0));
    if (value->variable)
        return element(map_find(linear->slopes, value->variable), integer((double)by));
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
            operands[i] = slope_of(linear, operands[i], by);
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
        for (size_t by = 0; changes && by < linear->carries.count; by++)
            assign(out, slope_of(linear, target, by), statement->op,
                   slope_of(linear, statement->value, by));
        Statement *made = emit(out, *statement);
        made->body = made->otherwise = (Block){0};
        add_slopes(linear, statement->body, &made->body);
        add_slopes(linear, statement->otherwise, &made->otherwise);
    }
}

static Set carries_of(const SharedLoop *shared) {
    Set carries = {0};
    EACH_ITEM (Variable, carry, shared->carries)
        set_add(&carries, carry);
    return carries;
}

static Set find_dependent(Block slice, Set dependent) {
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
// iteration must not read back what it has written there. If it needs one draw, it makes them all.
static Block slice_for(const GroupHook *hook, const SharedLoop *shared) {
    Block slice = copy_block(shared->loop->body);
    prune(&slice, carries_of(shared), 0);
    if (hook->stream && set_has(block_writes(slice), hook->stream)) {
        Set needed = carries_of(shared);
        set_add(&needed, hook->stream);
        slice = copy_block(shared->loop->body);
        prune(&slice, needed, 0);
    }
    EACH (Variable, variable, members_of(block_writes(slice)))
        if (set_has(hook->common, variable) && variable != hook->stream)
            cannot_distribute("its recurrence passes through %s", plain_name(variable));
    return slice;
}

static Linearity declare_slopes(const SharedLoop *shared, Block slice, Block *out) {
    Linearity linear = {shared->carries, .dependent = find_dependent(slice, carries_of(shared))};
    size_t count = shared->carries.count;
    EACH (Variable, variable, members_of(linear.dependent)) {
        if (!same_type(variable->type, real_type()) || variable->is_addressed)
            not_linear(&linear);
        Expression *slopes =
            declare(out, FORMAT("%s_slopes", variable->name), array_of(real_type(), count));
        map_set(&linear.slopes, variable, slopes);
        for (size_t by = 0; by < count; by++)
            assign(out, slope_of(&linear, use(variable), by), OP_NONE,
                   integer(variable == shared->carries.items[by]));
    }
    return linear;
}

static Expression *entry(Expression *array, size_t k) {
    return element(array, integer((double)k));
}

// The second run of the stretch must draw what the first did.
static void write_first_run(const GroupHook *hook, Block run, Block *out) {
    if (!hook->stream || !set_has(block_writes(run), hook->stream)) {
        emit_all(out, run);
        return;
    }
    Expression *mark = declare(out, "simrun_mark", new_struct(TYPE_STRUCT, "simrun_bookmark"));
    Expression *arguments[] = {use(hook->context), mark};
    assign(out, mark, OP_NONE, device_call("SIMRUN_BOOKMARK", mark->type, 1, arguments));
    emit_all(out, run);
    emit_call(out, device_call("SIMRUN_REWIND", &void_type, 2, arguments));
}

void write_scan(const GroupHook *hook, const SharedLoop *shared, Statement *stretch, Block *out) {
    Block slice = slice_for(hook, shared), enter = {0}, leave = {0};
    Linearity linear = declare_slopes(shared, slice, out);
    size_t count = shared->carries.count;
    Expression *map = declare(out, "simrun_map", array_of(real_type(), count * (count + 1)));
    Expression *own = declare(out, "simrun_own", array_of(real_type(), count));
    Expression *all = declare(out, "simrun_all", own->type);
    Statement *trial = copy_block(block_of(stretch)).items[0];
    trial->body = block_of(stretch->body.items[0]); // which sets the counter
    add_slopes(&linear, slice, &trial->body);
    Block summary = block_of(trial);
    for (size_t i = 0; i < count; i++) {
        Expression *carry = use(shared->carries.items[i]);
        assign(out, entry(all, i), OP_NONE, carry);
        assign(out, carry, OP_NONE, integer(0));
        for (size_t by = 0; by <= count; by++)
            assign(&summary, entry(map, i * (count + 1) + by), OP_NONE,
                   by < count ? slope_of(&linear, carry, by) : carry);
        assign(&enter, carry, OP_NONE, entry(own, i));
        assign(&leave, carry, OP_NONE, entry(all, i));
    }
    Expression *arguments[] = {map, integer((double)count), own, all};
    write_first_run(hook, copy_block(summary), out);
    emit_call(out, group_call("simrun_scan", &void_type, LENGTH(arguments), arguments));
    emit_all(out, enter);
    PUSH(out, stretch);
    emit_all(out, leave);
}
