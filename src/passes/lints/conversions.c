#include "passes/lints/conversions.h"

const void *cell_of(const Expression *place) {
    if (place->variable || place->member)
        return place->variable ? (const void *)place->variable : place->member;
    if (place->kind == EXPRESSION_BINARY)
        return cell_of(place->operands[!is_address(place->operands[0]->type)]);
    return place->count && !place->callee ? cell_of(place->operands[0]) : NULL;
}

static void add_initials(Expression *whole, Expression *initializer, ConversionList *list) {
    Initials initials = initials_of(whole, &initializer);
    for (size_t i = 0; i < initials.items.count; i++) {
        Initial initial = initials.items.items[i];
        PUSH(list,
             ((Conversion){*initial.value, initial.place->type, .cell = cell_of(initial.place)}));
    }
}

// pown, rootn and ldexp take a whole number second.
static const Type *builtin_parameter(const Expression *call, size_t position) {
    const Type *given = call->operands[position]->type;
    if (position == 1 && is_call_of(call, "pown rootn ldexp") && is_number(given))
        return &int_type;
    return holds(call->type, TYPE_REAL) && is_number(given) ? call->type : given;
}

static void add_arguments(const Expression *call, ConversionList *list) {
    for (size_t i = 0; i < call->count; i++) {
        const Variable *parameter =
            call->callee->parameters.count ? call->callee->parameters.items[i] : NULL;
        PUSH(list, ((Conversion){call->operands[i],
                                 parameter ? parameter->type : builtin_parameter(call, i),
                                 call->callee->kind == FUNCTION_AUTHOR ? parameter : NULL, call,
                                 .position = i + 1}));
    }
}

static void add_own_conversions(const Expression *node, ConversionList *list) {
    Expression *const *operands = node->operands;
    if (node->kind == EXPRESSION_CALL)
        add_arguments(node, list);
    if (node->kind == EXPRESSION_LITERAL)
        add_initials(use(new_variable("", node->type)), operands[0], list);
    if (node->kind == EXPRESSION_ASSIGNMENT)
        PUSH(list, ((Conversion){node->op && !holds(node->type, TYPE_REAL)
                                     ? binary(operands[0], node->op, operands[1])
                                     : operands[1],
                                 node->type, .cell = cell_of(operands[0])}));
    const Type *type = node->type;
    if (node->kind == EXPRESSION_BINARY && !(node->op & OP_LOGICAL))
        type = common_type(operands[0]->type, operands[1]->type);
    else if (node->kind != EXPRESSION_CAST && node->kind != EXPRESSION_VECTOR &&
             node->kind != EXPRESSION_CONDITIONAL)
        return;
    for (size_t i = node->kind == EXPRESSION_CONDITIONAL; i < node->count; i++)
        if (holds(type, TYPE_REAL) && !is_address(node->type))
            PUSH(list, ((Conversion){operands[i], type, .is_cast = node->kind == EXPRESSION_CAST}));
}

void add_conversions(const Expression *expression, ConversionList *list) {
    EACH (Expression, node, all_nodes(expression, NULL))
        add_own_conversions(node, list);
}

// `function` is NULL outside any.
static void add_block(Block block, const Function *function, ConversionList *list) {
    EACH (Statement, statement, every_statement(block)) {
        if (statement->variable && statement->value)
            add_initials(use(statement->variable), statement->value, list);
        if (function && statement->kind == STATEMENT_RETURN && statement->value)
            PUSH(list, ((Conversion){statement->value, function->result, .cell = function}));
        if (statement->value)
            add_conversions(statement->value, list);
    }
}

ConversionList conversions_in(const Tree *tree) {
    ConversionList list = {0};
    add_block(tree->items, NULL, &list);
    EACH_ITEM (Function, function, tree->functions)
        add_block(function->body, function, &list);
    return list;
}

static void add_all(Map *sources, const Map *more) {
    const void *source;
    for (size_t place = 0; more && (source = map_next(*more, &place));)
        map_set(sources, source, source);
}

static bool passes_on(const Taint *taint, const Expression *node, size_t position) {
    const Type *operand = node->operands[position]->type;
    switch (node->kind) {
    case EXPRESSION_INDEX:
    case EXPRESSION_DEREFERENCE:
    case EXPRESSION_ADDRESS:
    case EXPRESSION_SEQUENCE:
    case EXPRESSION_POSTFIX:
    case EXPRESSION_ASSIGNMENT:
        return position == 0;
    case EXPRESSION_CONDITIONAL:
        return position > 0;
    case EXPRESSION_CAST:
        return operand->kind != TYPE_REAL && node->type != &bool_type;
    default:
        if (is_address(node->type))
            return node->op && is_address(operand);
        return taint->passes_arithmetic &&
               (is_call_of(node, "min max clamp abs") ||
                (node->op && !(node->op & (OP_COMPARISON | OP_LOGICAL | OP_NOT))));
    }
}

static void add_sources(const Taint *taint, const Expression *node, Map *sources) {
    const void *own = taint->source(taint, node);
    if (own)
        map_set(sources, own, own);
    if (node->type->kind == TYPE_REAL)
        return;
    add_all(sources, map_find(taint->cells, node->callee                     ? node->callee
                                            : node->variable || node->member ? cell_of(node)
                                                                             : node));
    for (size_t i = 0; i < node->count; i++)
        if (passes_on(taint, node, i))
            add_sources(taint, node->operands[i], sources);
}

Map sources_of(const Taint *taint, const Expression *expression) {
    Map sources = {0};
    add_sources(taint, expression, &sources);
    return sources;
}

static Map find_counters(const Tree *tree) {
    Map counters = {0};
    EACH_ITEM (Function, function, tree->functions)
        EACH (Statement, loop, every_statement(function->body))
            EACH (Expression, node, every_node(loop->step))
                if (node->op & OP_SUM && node->kind >= EXPRESSION_ASSIGNMENT &&
                    node->operands[0]->variable && is_number(node->type))
                    map_set(&counters, node->operands[0]->variable, node);
    return counters;
}

static bool fill_cell(Taint *taint, const void *cell, const Map *sources) {
    if (!cell || !sources || !map_count(*sources))
        return false;
    Map *kept = map_entry(&taint->cells, cell, sizeof *kept);
    size_t before = map_count(*kept);
    add_all(kept, sources);
    return map_count(*kept) > before;
}

void spread_taint(Taint *taint, const Tree *tree, ConversionList conversions) {
    enum { MOST_ROUNDS = 64 }; // each takes a source at least one copy further
    Map counters = find_counters(tree);
    bool grew = true;
    for (int round = 0; grew && round < MOST_ROUNDS; round++) {
        grew = false;
        for (size_t i = 0; i < conversions.count; i++) {
            const Conversion *flow = &conversions.items[i];
            if (!flow->cell || flow->type->kind == TYPE_REAL || map_find(counters, flow->cell))
                continue;
            Map sources = sources_of(taint, flow->value);
            grew |= fill_cell(taint, flow->cell, &sources);
            // What a function writes through a pointer comes back to the caller.
            if (flow->call && flow->call->outputs >> (flow->position - 1) & 1 &&
                flow->type->element && flow->type->element->kind == TYPE_INTEGER)
                grew |= fill_cell(taint, cell_of(flow->value), map_find(taint->cells, flow->cell));
        }
    }
}
