#include "passes/widen/widen.h"

#include "base/numbers.h"

enum { SHORT_BODY = 4 }; // statements

#define VECTOR_ALIGNED " SIMRUN_VECTOR_ALIGNED"

typedef struct {
    const Member *field;
    Variable *slots;
} Adjoint;

typedef struct {
    const Variation *variation;
    size_t width;
    Expression *vector, *slot; // a lane's vector within the strip, and its place within that
    Expression *lane, *observation, *tile;
    Expression *weight; // 0 for an observation that another strip has counted, else 1
    bool has_repeats;
    Map wide; // what stands for a variable that outlives a loop over lanes
    Set pointed_at;
    LIST(Adjoint) adjoints;
    size_t lane_loops;
    bool takes_turns;
} Widener;

const Type *with_lanes_last(const Type *type, size_t width) {
    return type->kind == TYPE_ARRAY ? array_of(with_lanes_last(type->element, width), type->length)
                                    : array_of(type, width);
}

// Lanes last suits vectors, but hides an array from pointers.
static bool has_lanes_last(const Widener *widener, const Variable *variable) {
    const Type *type = variable->type;
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    return (type->kind == TYPE_REAL || type->kind == TYPE_INTEGER) &&
           !set_has(widener->variation->addressed, variable);
}

static Expression *in_lane(const Widener *widener, Expression *node, bool may_move);

// The place's subscripts, on another array.
static Expression *moved(const Widener *widener, Expression *place, Expression *array,
                         bool skips_first) {
    if (place->kind != EXPRESSION_INDEX ||
        (skips_first && place->operands[0]->kind != EXPRESSION_INDEX))
        return array;
    return element(moved(widener, place->operands[0], array, skips_first),
                   in_lane(widener, place->operands[1], true));
}

// Only a value may be read from a tile; an address must stay in the data.
static Expression *in_lane(const Widener *widener, Expression *node, bool may_move) {
    const Member *field = may_move && widener->tile ? row_field(widener->variation, node) : NULL;
    if (field) {
        Expression *rows = member_of(widener->tile, find_member(widener->tile->type, field->name));
        return element(moved(widener, node, rows, true), widener->lane);
    }
    const Expression *array = array_around(node);
    const Variable *variable = array && array->variable ? array->variable : NULL;
    if (variable && map_find(widener->wide, variable) && has_lanes_last(widener, variable))
        return element(moved(widener, node, use(map_find(widener->wide, variable)), false),
                       widener->lane);
    if (node->variable && map_find(widener->wide, node->variable))
        return element(use(map_find(widener->wide, node->variable)), widener->lane);
    if (is_variable(node, widener->variation->term->i))
        return widener->observation;
    if (is_variable(node, widener->variation->term->seed))
        return widener->weight;
    node = copy_node(node);
    for (size_t i = 0; i < node->count; i++)
        node->operands[i] = in_lane(widener, node->operands[i], node->kind != EXPRESSION_ADDRESS);
    return node;
}

// Each slot adds to adjoints of its own, so the order of every sum is in the source.
static Expression *slot_of_slope(Widener *widener, const Member *field, Expression *place) {
    size_t at = 0;
    while (at < widener->adjoints.count && widener->adjoints.items[at].field != field)
        at++;
    if (at == widener->adjoints.count) {
        Variable *slots =
            new_variable(FORMAT("d_%s", field->name), with_lanes_last(field->type, VECTOR_LANES));
        slots->is_accumulator = true;
        slots->attributes = VECTOR_ALIGNED;
        PUSH(&widener->adjoints, ((Adjoint){field, slots}));
    }
    return element(moved(widener, place, use(widener->adjoints.items[at].slots), false),
                   widener->slot);
}

// A derived gradient has the weight as its seed. One by hand is multiplied by it at every sum,
// since a test there keeps the loop from running in vectors.
static bool needs_weighing(const Widener *widener, const Statement *statement) {
    return widener->has_repeats && !widener->variation->is_seeded &&
           sets_meet(own_writes(statement), flow_of(widener->variation->term->grad)->targets);
}

static void move_into_lane(Widener *widener, Block block) {
    EACH (Statement, statement, all_statements(block)) {
        const Member *field = common_slope(widener->variation, statement);
        bool is_weighed = needs_weighing(widener, statement);
        if (statement->target)
            statement->target = field ? slot_of_slope(widener, field, statement->target)
                                      : in_lane(widener, statement->target, false);
        if (statement->value)
            statement->value = in_lane(widener, statement->value, true);
        if (is_weighed)
            statement->value = binary(widener->weight, OP_MULTIPLY, statement->value);
    }
}

// Declares a variable's copies for all lanes.
static Variable *new_wide(Widener *widener, const Variable *variable, Block *out) {
    const Type *type = has_lanes_last(widener, variable)
                           ? with_lanes_last(variable->type, widener->width)
                           : array_of(variable->type, widener->width);
    Variable *wide = declare(out, variable->name, type)->variable;
    wide->attributes = VECTOR_ALIGNED;
    flow_of(wide)->targets = flow_of(variable)->targets;
    map_set(&widener->wide, variable, wide);
    return wide;
}

// Returns what is left of the declaration for each lane to do.
static Block declare_wide(Widener *widener, const Statement *declaration, Block *out) {
    const Variable *variable = declaration->variable;
    new_wide(widener, variable, out)->is_accumulator =
        !declaration->value && (declaration->target || variable->is_accumulator);
    Block rest = {0};
    if (declaration->value)
        assign(&rest, declaration->target, OP_NONE, declaration->value)->origin =
            declaration->origin;
    return rest;
}

static bool is_short(Block block) {
    EACH (Statement, statement, all_statements(block))
        EACH (Expression, node, all_nodes(statement->value, NULL))
            if (node->callee)
                return false;
    return block.count <= SHORT_BODY;
}

static void loop_over_lanes(Widener *widener, Block body, bool is_vector, Block *out) {
    widener->lane_loops++;
    widener->takes_turns |= !is_vector;
    if (widener->variation->is_pack) {
        Statement *loop = loop_up_to(out, widener->lane, widener->width);
        hint(loop, is_vector ? "SIMRUN_IN_ONE_VECTOR" : "SIMRUN_IN_TURN");
        loop->body = body;
        loop->role = is_vector ? ROLE_IN_VECTOR : ROLE_IN_TURN;
        return;
    }
    // Unrolled, a short body keeps its operands in registers from one pass to the next.
    Statement *vectors = loop_up_to(out, widener->vector, widener->width / VECTOR_LANES);
    hint(vectors, is_vector && is_short(body) ? "#pragma unroll" : "SIMRUN_IN_TURN");
    Statement *loop = loop_up_to(&vectors->body, widener->slot, VECTOR_LANES);
    hint(loop, is_vector ? "SIMRUN_IN_VECTORS" : "SIMRUN_IN_TURN");
    loop->body = body;
}

// `later` is what the rest of the block mentions.
static void write_lane_loop(Widener *widener, Block run, bool is_vector, Set later, Block *out) {
    Block body = {0}, numbers = {0};
    Set written = block_writes(run);
    EACH (Statement, statement, statements_in(run)) {
        const Variable *variable = statement->variable;
        Block own = block_of(statement);
        bool is_pointed_at = variable && set_has(widener->pointed_at, variable);
        if (is_pointed_at || (variable && set_has(later, variable))) {
            if (!is_pointed_at && !is_aggregate(variable->type) && set_has(written, variable))
                PUSH(&numbers, statement);
            else
                own = declare_wide(widener, statement, out);
        }
        move_into_lane(widener, own);
        emit_all(&body, own);
    }
    // A number that starts here stays in a register until the end.
    EACH (Statement, number, statements_in(numbers)) {
        Variable *wide = new_wide(widener, number->variable, out);
        assign(&body, element(use(wide), widener->lane), OP_NONE, use(number->variable));
    }
    if (body.count)
        loop_over_lanes(widener, body, is_vector, out);
}

// Neighbouring statements that vary share a loop over lanes, if they are alike in being straight.
static Block widen_block(Widener *widener, Block block) {
    const Variation *variation = widener->variation;
    Block out = {0};
    for (size_t first = 0, end; first < block.count; first = end) {
        Statement *statement = block.items[first];
        end = first + 1;
        if (!varies(variation, statement)) {
            statement->body = widen_block(widener, statement->body);
            statement->otherwise = widen_block(widener, statement->otherwise);
            PUSH(&out, statement);
            continue;
        }
        bool is_vector = is_straight(variation, statement);
        while (end < block.count && varies(variation, block.items[end]) &&
               is_straight(variation, block.items[end]) == is_vector)
            end++;
        write_lane_loop(widener, (Block){block.items + first, end - first, 0}, is_vector,
                        block_mentions((Block){block.items + end, block.count - end, 0}), &out);
    }
    return out;
}

static void add_up_slots(Expression *adjoint, Expression *slots, Block *out) {
    if (adjoint->type->kind == TYPE_ARRAY) {
        Expression *k = use(new_variable("k", &int_type));
        Statement *loop = loop_up_to(out, k, adjoint->type->length);
        hint(loop, "SIMRUN_IN_TURN");
        add_up_slots(element(adjoint, k), element(slots, k), &loop->body);
    } else {
        assign(out, adjoint, OP_ADD, device_call("simrun_sum_slots", real_type(), 1, &slots));
    }
}

// The last strip ends at the last observation, so it may repeat some of the one before.
static Expression *first_observation(Widener *widener, Expression *strip, size_t observations,
                                     Block *out) {
    Expression *first = binary(strip, OP_MULTIPLY, integer((double)widener->width));
    if (!widener->has_repeats)
        return first;
    Expression *last = integer((double)(observations - widener->width));
    Expression *repeated = declare(out, "repeated", &int_type);
    assign(
        out, repeated, OP_NONE,
        conditional(binary(first, OP_GREATER, last), binary(first, OP_SUBTRACT, last), integer(0)));
    Expression *weights = declare(out, "weights", array_of(real_type(), widener->width));
    weights->variable->attributes = VECTOR_ALIGNED;
    widener->weight = element(weights, widener->lane);
    Block weigh = {0};
    assign(&weigh, widener->weight, OP_NONE, binary(widener->lane, OP_GREATER_EQUAL, repeated));
    loop_over_lanes(widener, weigh, true, out);
    return binary(first, OP_SUBTRACT, repeated);
}

Widened widen(const Variation *variation, size_t width, size_t observations, const Type *tile) {
    const Derivative *term = variation->term;
    Widened widened = {
        .tiles = new_variable("tiles", pointer_to(tile, (Qualifiers){IN_GLOBAL, .is_const = true})),
        .totals = new_variable("totals", pointer_to(real_type(), (Qualifiers){0})),
    };
    Expression *strip = use(new_variable("strip", &int_type));
    Widener widener = {variation,
                       width,
                       .weight = real_one(),
                       .has_repeats = observations % width != 0,

                       .vector = use(new_variable("vector", &int_type)),
                       .slot = use(new_variable("slot", &int_type)),
                       .tile = element(use(widened.tiles), strip)};
    widener.lane =
        binary(binary(widener.vector, OP_MULTIPLY, integer(VECTOR_LANES)), OP_ADD, widener.slot);
    Block each_strip = {0};
    widener.observation =
        binary(first_observation(&widener, strip, observations, &each_strip), OP_ADD, widener.lane);
    EACH (Variable, variable, members_of(variation->declared))
        set_join(&widener.pointed_at, flow_of(variable)->targets);

    Block body = copy_block(term->body);
    assign(&body, element(use(widened.totals), widener.slot), OP_ADD,
           conditional(binary(use(term->seed), OP_NOT_EQUAL, integer(0)), term->value, integer(0)));
    emit_all(&each_strip, widen_block(&widener, body));

    for (size_t i = 0; i < widener.adjoints.count; i++)
        emit(&widened.body,
             (Statement){STATEMENT_DECLARE, .variable = widener.adjoints.items[i].slots});
    Statement *loop = loop_up_to(&widened.body, strip, divide_up(observations, width));
    hint(loop, "SIMRUN_IN_TURN");
    loop->body = each_strip;
    for (size_t i = 0; i < widener.adjoints.count; i++) {
        const Adjoint *adjoint = &widener.adjoints.items[i];
        add_up_slots(member_of(dereference(use(term->grad)), adjoint->field), use(adjoint->slots),
                     &widened.body);
    }
    widened.lane_loops = widener.lane_loops;
    widened.takes_turns = widener.takes_turns;
    return widened;
}

Widened widen_pack(const Variation *variation, size_t width, Map wide) {
    Widener widener = {variation, width, .lane = use(new_variable("simrun_lane", &int_type)),
                       .wide = wide};
    EACH (Variable, variable, members_of(variation->declared))
        set_join(&widener.pointed_at, flow_of(variable)->targets);
    Block body = widen_block(&widener, variation->term->body);
    return (Widened){.body = body, .lane_loops = widener.lane_loops};
}
