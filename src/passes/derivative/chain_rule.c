#include "passes/derivative/partials.h"
#include "passes/derivative/reverse.h"

enum { LONG_OPERAND = 3 }; // operators

static size_t count_operators(const Expression *expression) {
    size_t count = expression->kind == EXPRESSION_BINARY;
    if (!is_place(expression))
        EACH (Expression, operand, expression->operands)
            count += count_operators(operand);
    return count;
}

static Expression *stand_in(Expression *temporary, Expression *definition) {
    activity_of(temporary->variable)->definition = definition;
    activity_of(temporary->variable)->is_active = is_active(definition);
    activity_of(temporary->variable)->is_suspect = is_suspect(definition);
    return temporary;
}

Expression *companion_call(const Expression *call, const char *suffix, ExpressionList arguments) {
    ExpressionList all = {0};
    EACH (Expression, argument, call->operands)
        PUSH(&all, argument);
    uint64_t outputs = 0;
    for (size_t i = 0; i < arguments.count; i++) {
        outputs |= (uint64_t)is_address(arguments.items[i]->type) << all.count;
        PUSH(&all, arguments.items[i]);
    }
    Expression *companion =
        device_call(FORMAT("%s%s", call->text, suffix), call->type, all.count, all.items);
    companion->outputs = outputs;
    return companion;
}

// One call gives the value and the partials, which share most of their work.
static Expression *name_library_call(Expression *call, Block *forward) {
    ExpressionList addresses = {0};
    Expression **partials = allocate(call->count, sizeof(Expression *));
    for (size_t i = 0; i < call->count; i++) {
        const Variable *parameter = call->callee->parameters.items[i];
        if (parameter->type->kind != TYPE_REAL)
            continue;
        partials[i] = declare(forward, FORMAT("by_%s", parameter->name), real_type());
        PUSH(&addresses, address_of(partials[i]));
    }
    Expression *value = declare(forward, FORMAT("%s_value", call->text), call->type);
    emit(forward, (Statement){STATEMENT_CALL, .target = value,
                              .value = companion_call(call, "_partials", addresses)});
    activity_of(value->variable)->partials = partials;
    return stand_in(value, call);
}

Expression *name_subexpressions(Expression *expression, Block *forward) {
    if (expression->type->kind != TYPE_REAL || is_place(expression) || !expression->count ||
        expression->kind == EXPRESSION_CONDITIONAL)
        return expression;
    Expression *node = copy_node(expression);
    bool reuses_operands = node->callee || is_operator(node, OP_MULTIPLY | OP_DIVIDE);
    for (size_t i = 0; i < node->count; i++) {
        Expression *operand = name_subexpressions(node->operands[i], forward);
        if (reuses_operands && operand->type->kind == TYPE_REAL &&
            count_operators(operand) >= LONG_OPERAND)
            operand = stand_in(keep_value(forward, "part", operand), operand);
        node->operands[i] = operand;
    }
    if (!node->callee)
        return node;
    if (node->callee->kind == FUNCTION_LIBRARY && is_active(node))
        return name_library_call(node, forward);
    return stand_in(keep_value(forward, FORMAT("%s_value", node->text), node), node);
}

static bool is_brief(const Expression *seed) {
    if (seed->kind == EXPRESSION_UNARY)
        return is_brief(seed->operands[0]);
    return !seed->count;
}

static Seed named(Seed seed, Block *out) {
    if (!is_brief(seed.value))
        seed.value = keep_value(out, "seed", seed.value);
    return seed;
}

Block *unless_zero(Seed *seed, Block *out) {
    if (seed->is_tested)
        return out;
    *seed = named(*seed, out);
    seed->is_tested = true;
    Expression *size =
        seed->value->kind == EXPRESSION_UNARY ? seed->value->operands[0] : seed->value;
    return &emit(out, (Statement){STATEMENT_IF, .value = binary(size, OP_NOT_EQUAL, integer(0)),
                                  .role = ROLE_SEED_TEST})
                ->body;
}

static Seed scaled(Seed seed, Expression *factor) {
    return (Seed){product(seed.value, factor), seed.is_tested};
}

static void propagate_call(const Subject *subject, const Expression *call, Expression *value,
                           Seed seed, Block *out) {
    out = unless_zero(&seed, out);
    seed = named(seed, out);
    seed.is_tested = false; // a partial derivative may be exactly zero
    Expression **partials = value->variable ? activity_of(value->variable)->partials : NULL;
    for (size_t i = 0; i < call->count; i++) {
        if (!is_active(call->operands[i]))
            continue;
        Expression *partial = partials ? partials[i] : builtin_partial(subject, call, i, value);
        if (partial)
            propagate(subject, call->operands[i], scaled(seed, partial), out);
    }
}

static void propagate_quotient(const Subject *subject, Expression *quotient, Seed seed,
                               Block *out) {
    Expression *numerator = quotient->operands[0], *denominator = quotient->operands[1];
    if (denominator->kind > EXPRESSION_CONSTANT)
        out = unless_zero(&seed, out);
    seed.value = binary(seed.value, OP_DIVIDE, denominator);
    if (is_active(denominator)) {
        seed = named(seed, out);
        propagate(subject, denominator, (Seed){negated(product(seed.value, quotient)), false}, out);
    }
    propagate(subject, numerator, seed, out);
}

static void propagate_binary(const Subject *subject, Expression *node, Seed seed, Block *out) {
    Expression *left = node->operands[0], *right = node->operands[1];
    if (node->op == OP_DIVIDE) {
        propagate_quotient(subject, node, seed, out);
        return;
    }
    if (is_active(left) && is_active(right))
        seed = named(seed, out);
    if (node->op != OP_MULTIPLY) {
        propagate(subject, left, seed, out);
        seed.value = node->op == OP_SUBTRACT ? negated(seed.value) : seed.value;
        propagate(subject, right, seed, out);
        return;
    }
    if ((is_active(left) && is_suspect(right)) || (is_active(right) && is_suspect(left)))
        out = unless_zero(&seed, out);
    if (same_expression(left, right)) {
        propagate(subject, left, scaled(scaled(seed, integer(2)), left), out);
        return;
    }
    propagate(subject, left, scaled(seed, right), out);
    propagate(subject, right, scaled(seed, left), out);
}

void propagate(const Subject *subject, Expression *expression, Seed seed, Block *out) {
    if (!is_active(expression))
        return;
    Expression *definition =
        expression->variable ? activity_of(expression->variable)->definition : NULL;
    Expression *node = definition ? definition : expression;
    if (node->callee) {
        propagate_call(subject, node, expression, seed, out);
    } else if (node->kind == EXPRESSION_BINARY) {
        propagate_binary(subject, node, seed, out);
    } else if (!is_place(node)) {
        seed.value = node->kind == EXPRESSION_UNARY ? negated(seed.value) : seed.value;
        propagate(subject, node->operands[0], seed, out);
    } else if (is_operator(seed.value, OP_NEGATE)) {
        assign(out, adjoint_of(node), OP_SUBTRACT, negated(seed.value));
    } else {
        assign(out, adjoint_of(node), OP_ADD, seed.value);
    }
}
