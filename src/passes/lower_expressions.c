#include "lang/library.h"
#include "passes/flow.h"
#include "passes/lower.h"

Expression **alias_of(const Variable *parameter) {
    static const char pass;
    return notes_on(&pass, parameter, sizeof(Expression *));
}

bool can_inline(const Function *function) {
    return function->written.count && !function->has_derivative;
}

// Made of integers, tables and the data alone.
static bool is_independent(const Expression *expression) {
    const Variable *variable = expression->variable;
    if (variable && *alias_of(variable))
        return is_independent(*alias_of(variable));
    if (variable)
        return variable->type->kind == TYPE_INTEGER || is_fixed(variable);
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
    return (takes_address || can_inline(call->callee)) && !is_independent(call);
}

static bool needs_statements(const Expression *expression) {
    if (expression->kind >= EXPRESSION_ASSIGNMENT || is_vector_operation(expression) ||
        (expression->kind == EXPRESSION_CALL && is_statement_call(expression)) ||
        (expression->kind == EXPRESSION_CONDITIONAL && expression->type->kind != TYPE_INTEGER &&
         !is_independent(expression)))
        return true;
    EACH (Expression, operand, expression->operands)
        if (needs_statements(operand))
            return true;
    return false;
}

Expression *lower_value(Expression *expression, Block *out) {
    Expression *value = lower_expression(expression, out);
    if (!value)
        cannot_derive(expression->origin, "this has no value");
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
        if (is_at_risk && operand->type->kind != TYPE_ARRAY && operand->kind != EXPRESSION_NUMBER &&
            operand->kind != EXPRESSION_FUNCTION)
            operand = keep_value(out, "operand", operand);
        node->operands[i] = operand;
    }
    return node;
}

static Expression *call_builtin(const char *name, Expression *argument, Origin origin) {
    Expression *call = builtin_call(name, true, (ExpressionList){&argument, 1, 0}, origin);
    call->origin = origin;
    return call;
}

// sincos, modf and fract store a second result, and are written with functions that give one.
static Expression *lower_two_results(const Expression *call, Block *out) {
    bool is_sincos = word_among(call->text, "sincos");
    const char *stored = is_sincos ? "cos" : word_among(call->text, "modf") ? "trunc" : "floor";
    Expression *x = declare(out, "x", real_type());
    assign(out, x, OP_NONE, call->operands[0]);
    Expression *second = call_builtin(stored, x, call->origin);
    assign(out, dereference(call->operands[1]), OP_NONE, second);
    return is_sincos ? call_builtin("sin", x, call->origin) : binary(x, OP_SUBTRACT, second);
}

static Expression *lower_call(const Expression *expression, Block *out) {
    Expression *call = lower_operands(expression, out), *result = NULL;
    if (!is_statement_call(expression))
        return call;
    if (is_call_of(call, "sincos modf fract") && call->outputs == 2 && is_number(call->type))
        return lower_two_results(call, out);
    // The adjoint takes the same numbers again, after the outputs have changed.
    for (size_t i = 0; call->callee->has_derivative && call->outputs && i < call->count; i++)
        if (!is_address(call->operands[i]->type) && !is_independent(call->operands[i]))
            call->operands[i] =
                keep_value(out, call->callee->parameters.items[i]->name, call->operands[i]);
    if (call->type->kind != TYPE_VOID) {
        result = declare(out, FORMAT("%s_value", call->text), call->type);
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
            store(arm, target, lower_value(choice->operands[i], arm));
        else
            lower_effects(choice->operands[i], arm);
    }
}

static Expression *lower_logic(const Expression *logic, Block *out) {
    Expression *left = lower_value(logic->operands[0], out);
    Expression *holds_true = declare(out, "test", &bool_type);
    assign(out, holds_true, OP_NONE, left);
    Expression *is_open = logic->op == OP_AND ? holds_true : unary(OP_NOT, holds_true);
    Block *rest = &emit(out, (Statement){STATEMENT_IF, .value = is_open})->body;
    assign(rest, holds_true, OP_NONE, lower_value(logic->operands[1], rest));
    return holds_true;
}

static void update(Expression *target, Operator op, Expression *value, Block *out) {
    if (holds(target->type, TYPE_REAL) && target->type->kind == TYPE_VECTOR)
        store(out, target, op ? lower_vector(binary(target, op, value), out) : value);
    else if (!op && is_operator(value, OP_SUM) && same_expression(target, value->operands[0]))
        update(target, value->op, value->operands[1], out);
    else if (op & OP_SUM)
        assign(out, target, op, value);
    else
        store(out, target, op ? binary(target, op, value) : value);
}

void lower_initializer(Expression *whole, Expression *initializer, Block *out) {
    if (initializer->kind == EXPRESSION_LIST)
        emit(out, (Statement){STATEMENT_CLEAR, .target = whole});
    Initials initials = initials_of(whole, &initializer);
    for (size_t i = 0; i < initials.items.count; i++) {
        Initial initial = initials.items.items[i];
        if (initial.place->type->kind == TYPE_ARRAY)
            cannot_derive((*initial.value)->origin, "this array is made from a string");
        update(initial.place, OP_NONE, lower_value(*initial.value, out), out);
    }
}

// Compilers evaluate the right side first.
static Expression *lower_assignment(const Expression *expression, Block *out) {
    Expression *value = lower_value(expression->operands[1], out);
    if (has_effects(expression->operands[0]) && value->type->kind != TYPE_ARRAY)
        value = keep_value(out, "operand", value);
    Expression *target = expression->operands[0]->kind == EXPRESSION_SWIZZLE
                             ? lower_operands(expression->operands[0], out)
                             : lower_value(expression->operands[0], out);
    update(target, expression->op, value, out);
    return target;
}

Expression *lower_expression(Expression *expression, Block *out) {
    if (is_vector_operation(expression))
        return lower_vector(lower_operands(expression, out), out);
    switch (expression->kind) {
    case EXPRESSION_VARIABLE:
        return *alias_of(expression->variable) ? *alias_of(expression->variable) : expression;
    case EXPRESSION_LITERAL: {
        Expression *literal = declare(out, "literal", expression->type);
        lower_initializer(literal, expression->operands[0], out);
        return literal;
    }
    case EXPRESSION_DEREFERENCE:
        return dereference(lower_value(expression->operands[0], out));
    case EXPRESSION_CALL:
        return lower_call(expression, out);
    case EXPRESSION_ASSIGNMENT:
        return lower_assignment(expression, out);
    case EXPRESSION_POSTFIX: {
        Expression *target = lower_value(expression->operands[0], out);
        Expression *before = keep_value(out, "before", target);
        update(target, expression->op, integer(1), out);
        return before;
    }
    case EXPRESSION_SEQUENCE:
        lower_statements(expression->statements, out);
        return lower_expression(expression->operands[0], out);
    case EXPRESSION_CONDITIONAL:
        if (needs_statements(expression) && expression->operands[0]->type->kind != TYPE_VECTOR) {
            Expression *chosen = declare(out, "chosen", expression->type);
            chosen->variable->is_set_once = true;
            lower_choice(expression, chosen, out);
            return chosen;
        }
        break;
    case EXPRESSION_BINARY:
        if (expression->op & OP_LOGICAL && is_number(expression->type) &&
            needs_statements(expression->operands[1]))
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
        update(lower_value(expression->operands[0], out), expression->op, integer(1), out);
    } else if (expression->kind == EXPRESSION_CONDITIONAL) {
        lower_choice(expression, NULL, out);
    } else {
        lower_expression(expression, out);
    }
}
