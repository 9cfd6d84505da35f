#include "model/gradient/strips/widen.h"

typedef struct {
    const Member *field;
    Variable *lanes;
} Slope;

typedef struct {
    const Variation *variation;
    size_t width;
    Expression *lane, *observation, *tile;
    Variable **wide; // by number: what stands for a variable that outlives a loop over lanes
    Set pointed_at;
    LIST(Slope) slopes;
    size_t lane_loops;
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
    const Member *field = may_move ? row_field(widener->variation, node) : NULL;
    if (field) {
        Expression *rows = member_of(widener->tile, find_member(widener->tile->type, field->name));
        return element(moved(widener, node, rows, true), widener->lane);
    }
    const Expression *array = array_around(node);
    const Variable *variable = array && array->variable ? array->variable : NULL;
    if (variable && widener->wide[variable->number] && has_lanes_last(widener, variable))
        return element(moved(widener, node, use(widener->wide[variable->number]), false),
                       widener->lane);
    if (node->variable && widener->wide[node->variable->number])
        return element(use(widener->wide[node->variable->number]), widener->lane);
    if (is_variable(node, widener->variation->term->i))
        return widener->observation;
    node = copy_node(node);
    for (size_t i = 0; i < node->count; i++)
        node->operands[i] = in_lane(widener, node->operands[i], node->kind != EXPRESSION_ADDRESS);
    return node;
}

// Each lane adds to slopes of its own, so the order of every sum is in the source.
static Expression *lane_slope(Widener *widener, const Member *field, Expression *place) {
    size_t at = 0;
    while (at < widener->slopes.count && widener->slopes.items[at].field != field)
        at++;
    if (at == widener->slopes.count) {
        Variable *lanes =
            new_variable(joined("d_", field->name), with_lanes_last(field->type, widener->width));
        lanes->is_accumulator = lanes->is_aligned = true;
        PUSH(&widener->slopes, ((Slope){field, lanes}));
    }
    return element(moved(widener, place, use(widener->slopes.items[at].lanes), false),
                   widener->lane);
}

static void move_into_lane(Widener *widener, Block block) {
    EACH (Statement, statement, all_statements(block)) {
        const Member *field = common_slope(widener->variation, statement);
        if (statement->target)
            statement->target = field ? lane_slope(widener, field, statement->target)
                                      : in_lane(widener, statement->target, false);
        if (statement->value)
            statement->value = in_lane(widener, statement->value, true);
    }
}

static Statement *loop_up_to(Block *block, Expression *counter, size_t count) {
    Statement *loop = count_loop(block, counter, integer(0), integer(0), 1);
    loop->value = binary(counter, "<", integer((double)count));
    return loop;
}

// Declares in `out` a variable's copies for all lanes, and leaves in `rest` what sets its value.
static void declare_wide(Widener *widener, const Statement *declaration, Block *out, Block *rest) {
    Variable *variable = declaration->variable;
    const Type *type = has_lanes_last(widener, variable)
                           ? with_lanes_last(variable->type, widener->width)
                           : array_of(variable->type, widener->width);
    Variable *wide = declare(out, variable->name, type)->variable;
    wide->is_aligned = true;
    wide->targets = variable->targets;
    wide->is_accumulator = !declaration->value && (declaration->target || variable->is_accumulator);
    widener->wide[variable->number] = wide;
    if (declaration->value)
        assign(rest, declaration->target, "=", declaration->value)->origin = declaration->origin;
}

// `later` is what the rest of the block mentions.
static void write_lane_loop(Widener *widener, Block run, bool is_vector, Set later, Block *out) {
    EACH (Variable, variable, members_of(block_declarations(run)))
        widener->wide[variable->number] = NULL;
    Block body = {0};
    EACH (Statement, statement, statements_in(run)) {
        const Variable *variable = statement->variable;
        Block own = {0};
        if (variable && (set_has(later, variable) || set_has(widener->pointed_at, variable)))
            declare_wide(widener, statement, out, &own);
        else
            own = block_of(statement);
        move_into_lane(widener, own);
        emit_all(&body, own);
    }
    if (!body.count)
        return;
    Statement *loop = loop_up_to(out, widener->lane, widener->width);
    loop->text = is_vector ? "SIMRUN_IN_VECTORS" : "SIMRUN_IN_TURN";
    loop->body = body;
    widener->lane_loops++;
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

static void add_up_lanes(Expression *slope, Expression *lanes, Block *out) {
    if (slope->type->kind == TYPE_ARRAY) {
        Expression *k = use(new_variable("k", &int_type));
        Statement *loop = loop_up_to(out, k, slope->type->length);
        loop->text = "SIMRUN_IN_TURN";
        add_up_lanes(element(slope, k), element(lanes, k), &loop->body);
    } else {
        assign(out, slope,
               "+=", new_expression(EXPRESSION_CALL, real_type(), "simrun_sum_lanes", 1, &lanes));
    }
}

Widened widen(const Variation *variation, size_t width, size_t strips, const Type *tile) {
    const Derivative *term = variation->term;
    Widened widened = {
        .tiles = new_variable("tiles", pointer_to(tile, true)),
        .totals = new_variable("totals", pointer_to(real_type(), false)),
    };
    Expression *strip = use(new_variable("strip", &int_type));
    Widener widener = {variation, width, .lane = use(new_variable("lane", &int_type)),
                       .tile = element(use(widened.tiles), strip)};
    widener.observation = binary(binary(strip, "*", integer((double)width)), "+", widener.lane);
    widener.wide = allocate(widener.lane->variable->number + 1, sizeof(Variable *));
    EACH (Variable, variable, members_of(variation->declared))
        set_join(&widener.pointed_at, variable->targets);

    Block body = copy_block(term->body);
    assign(&body, element(use(widened.totals), widener.lane), "+=", term->value);
    body = widen_block(&widener, body);

    for (size_t i = 0; i < widener.slopes.count; i++)
        emit(&widened.body,
             (Statement){STATEMENT_DECLARE, .variable = widener.slopes.items[i].lanes});
    Statement *loop = loop_up_to(&widened.body, strip, strips);
    loop->text = "SIMRUN_IN_TURN";
    loop->body = body;
    for (size_t i = 0; i < widener.slopes.count; i++) {
        const Slope *slope = &widener.slopes.items[i];
        add_up_lanes(member_of(dereference(use(term->grad)), slope->field), use(slope->lanes),
                     &widened.body);
    }
    widened.lane_loops = widener.lane_loops;
    return widened;
}
