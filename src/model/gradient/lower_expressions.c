#include "model/gradient/builtins.h"
#include "model/gradient/lower.h"

// Made of integers, tables and the data alone.
static bool is_independent(const Expression *expression) {
    const Variable *variable = expression->variable;
    if (variable && variable->alias)
        return is_independent(variable->alias);
    if (variable)
        return variable->type->kind == TYPE_INTEGER ||
               (variable->is_read_only && !variable->is_active);
    if (expression->kind >= EXPRESSION_ASSIGNMENT || expression->outputs)
        return false;
    EACH (Expression, operand, expression->operands)
        if (!is_independent(operand))
            return false;
    return true;
}

// A call stays within its expression if it is never inlined, and only gives a number.
static bool is_statement_call(const Expression *call) {
    if (call->type->kind != TYPE_INTEGER && call->type->kind != TYPE_REAL)
        return true;
    bool takes_address = false;
    EACH (Expression, operand, call->operands)
        takes_address |= is_address(operand->type);
    return (takes_address || call->callee->kind == CALLEE_AUTHOR) && !is_independent(call);
}

static bool needs_statements(const Expression *expression) {
    if (expression->kind >= EXPRESSION_ASSIGNMENT ||
        (expression->kind == EXPRESSION_CALL && is_statement_call(expression)) ||
        (expression->kind == EXPRESSION_CONDITIONAL && expression->type->kind != TYPE_INTEGER &&
         !is_independent(expression)))
        return true;
    EACH (Expression, operand, expression->operands)
        if (needs_statements(operand))
            return true;
    return false;
}

static bool has_effects(const Expression *expression) {
    bool found = expression->kind >= EXPRESSION_ASSIGNMENT || expression->outputs;
    EACH (Expression, operand, expression->operands)
        found = found || has_effects(operand);
    return found;
}

static Expression *lower_value(Expression *expression, Block *out) {
    Expression *value = lower_expression(expression, out);
    if (!value)
        give_up(expression->origin, "this has no value");
    return value;
}

// Compilers go from left to right, so a value is kept from the side effects that follow it.
static Expression *lower_operands(const Expression *expression, Block *out) {
    Expression *node = copy_node(expression);
    for (size_t i = 0; i < node->count; i++) {
        Expression *operand = lower_value(node->operands[i], out);
        bool is_at_risk = false;
        for (size_t later = i + 1; later < node->count; later++)
            is_at_risk |= has_effects(node->operands[later]);
        if (is_at_risk && operand->type->kind != TYPE_ARRAY && operand->kind != EXPRESSION_NUMBER)
            operand = keep_value(out, "operand", operand);
        node->operands[i] = operand;
    }
    return node;
}

static Expression *call_builtin(const char *name, Expression *argument, Origin origin) {
    Expression *call = new_expression(EXPRESSION_CALL, real_type(), name, 1, &argument);
    call->callee = builtin_function(name);
    call->origin = origin;
    return call;
}

// sincos, modf and fract store a second result, and are written with functions that give one.
static Expression *lower_two_results(const Expression *call, Block *out) {
    bool is_sincos = word_among(call->text, "sincos");
    const char *stored = is_sincos ? "cos" : word_among(call->text, "modf") ? "trunc" : "floor";
    Expression *x = declare(out, "x", real_type());
    assign(out, x, "=", call->operands[0]);
    Expression *second = call_builtin(stored, x, call->origin);
    assign(out, dereference(call->operands[1]), "=", second);
    return is_sincos ? call_builtin("sin", x, call->origin) : binary(x, "-", second);
}

static Expression *lower_call(const Expression *expression, Block *out) {
    Expression *call = lower_operands(expression, out), *result = NULL;
    if (!is_statement_call(expression))
        return call;
    if (!call->is_own && word_among(call->text, "sincos modf fract") && call->outputs == 2)
        return lower_two_results(call, out);
    // The adjoint takes the same numbers again, after the outputs have changed.
    for (size_t i = 0; call->callee->kind == CALLEE_LIBRARY && call->outputs && i < call->count;
         i++)
        if (!is_address(call->operands[i]->type) && !is_independent(call->operands[i]))
            call->operands[i] =
                keep_value(out, call->callee->parameters.items[i]->name, call->operands[i]);
    if (call->type->kind == TYPE_OPAQUE)
        give_up(call->origin, "%s gives a vector, a union or an unknown type", call->text);
    if (call->type->kind != TYPE_VOID) {
        result = declare(out, joined(call->text, "_value"), call->type);
        result->variable->is_set_once = true;
    }
    emit(out, (Statement){STATEMENT_CALL, call->origin, .target = result, .value = call});
    return result;
}

static void lower_choice(const Expression *choice, Expression *target, Block *out) {
    Expression *condition = lower_value(choice->operands[0], out);
    Statement *branch = emit(out, (Statement){STATEMENT_IF, .value = condition});
    for (size_t i = 1; i <= 2; i++) {
        Block *arm = i == 1 ? &branch->body : &branch->otherwise;
        if (target)
            assign(arm, target, "=", lower_value(choice->operands[i], arm));
        else
            lower_effects(choice->operands[i], arm);
    }
}

static Expression *lower_logic(const Expression *logic, Block *out) {
    Expression *left = lower_value(logic->operands[0], out);
    Expression *holds_true = declare(out, "test", &bool_type);
    assign(out, holds_true, "=", left);
    Expression *is_open = logic->text[0] == '&' ? holds_true : unary("!", holds_true);
    Block *rest = &emit(out, (Statement){STATEMENT_IF, .value = is_open})->body;
    assign(rest, holds_true, "=", lower_value(logic->operands[1], rest));
    return holds_true;
}

static void update(Expression *target, const char *symbol, Expression *value, Block *out) {
    if (!*symbol && is_operator(value, EXPRESSION_BINARY, "+ -") &&
        same_expression(target, value->operands[0]))
        update(target, value->text, value->operands[1], out);
    else if (word_among(symbol, "+ -"))
        assign(out, target, joined(symbol, "="), value);
    else
        assign(out, target, "=", *symbol ? binary(target, symbol, value) : value);
}

// Compilers evaluate the right side first.
static Expression *lower_assignment(const Expression *expression, Block *out) {
    Expression *value = lower_value(expression->operands[1], out);
    if (has_effects(expression->operands[0]) && value->type->kind != TYPE_ARRAY)
        value = keep_value(out, "operand", value);
    Expression *target = lower_value(expression->operands[0], out);
    update(target, expression->text, value, out);
    return target;
}

Expression *lower_expression(Expression *expression, Block *out) {
    switch (expression->kind) {
    case EXPRESSION_VARIABLE:
        return expression->variable->alias ? expression->variable->alias : expression;
    case EXPRESSION_DEREFERENCE:
        return dereference(lower_value(expression->operands[0], out));
    case EXPRESSION_CALL:
        return lower_call(expression, out);
    case EXPRESSION_ASSIGNMENT:
        return lower_assignment(expression, out);
    case EXPRESSION_POSTFIX: {
        Expression *target = lower_value(expression->operands[0], out);
        Expression *before = keep_value(out, "before", target);
        update(target, expression->text, integer(1), out);
        return before;
    }
    case EXPRESSION_SEQUENCE:
        lower_statements(expression->statements, out);
        return lower_expression(expression->operands[0], out);
    case EXPRESSION_CONDITIONAL:
        if (needs_statements(expression)) {
            Expression *chosen = declare(out, "chosen", expression->type);
            chosen->variable->is_set_once = true;
            lower_choice(expression, chosen, out);
            return chosen;
        }
        break;
    case EXPRESSION_BINARY:
        if (word_among(expression->text, "&& ||") && needs_statements(expression->operands[1]))
            return lower_logic(expression, out);
        break;
    default:
        break;
    }
    return lower_operands(expression, out);
}

void lower_effects(Expression *expression, Block *out) {
    if (expression->kind == EXPRESSION_CAST) {
        lower_effects(expression->operands[0], out);
    } else if (expression->kind == EXPRESSION_SEQUENCE) {
        lower_statements(expression->statements, out);
        lower_effects(expression->operands[0], out);
    } else if (expression->kind == EXPRESSION_POSTFIX) {
        update(lower_value(expression->operands[0], out), expression->text, integer(1), out);
    } else if (expression->kind == EXPRESSION_CONDITIONAL) {
        lower_choice(expression, NULL, out);
    } else {
        lower_expression(expression, out);
    }
}
