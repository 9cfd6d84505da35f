// Arithmetic on vectors of reals becomes arithmetic on their components.
#include <stdlib.h>

#include "lang/library.h"
#include "passes/lower.h"

#define GEOMETRY "dot length distance normalize cross fast_length fast_distance fast_normalize"

static bool is_real_vector(const Type *type) {
    return type->kind == TYPE_VECTOR && holds(type, TYPE_REAL);
}

static bool works_by_component(const Expression *call) {
    EACH (Expression, argument, call->operands)
        TRY(!is_address(argument->type) && !is_record(argument->type));
    return call->callee->kind == FUNCTION_BUILTIN &&
           !is_call_of(call, "select bitselect shuffle shuffle2 nan") &&
           strncmp(call->text, "as_", 3) != 0;
}

bool is_vector_operation(const Expression *node) {
    if (node->kind == EXPRESSION_CALL)
        return is_call_of(node, GEOMETRY) ||
               (is_real_vector(node->type) && works_by_component(node));
    if (node->kind == EXPRESSION_CONDITIONAL && node->operands[0]->type->kind != TYPE_VECTOR)
        return false;
    return is_real_vector(node->type) && !is_place(node) && node->kind < EXPRESSION_ASSIGNMENT;
}

static size_t length_of(const Expression *value) {
    return value->type->kind == TYPE_VECTOR ? value->type->length : 1;
}

// A number is its own component, however many are asked for.
static Expression *component(Expression *value, size_t k) {
    if (value->kind == EXPRESSION_SWIZZLE)
        return component(value->operands[0], strtoul(FORMAT("%c", value->text[k]), NULL, 16));
    return value->type->kind == TYPE_VECTOR ? member_of(value, &value->type->members.items[k])
                                            : value;
}

static Expression *scalar_call(const Expression *call, const char *name, ExpressionList arguments) {
    Expression *made = builtin_call(name, true, arguments, call->origin);
    made->origin = call->origin;
    return made;
}

static Expression *component_of_operation(const Expression *node, size_t k) {
    const Type *real = node->type->element;
    if (node->kind == EXPRESSION_SWIZZLE)
        return component((Expression *)node, k);
    for (size_t i = 0; node->kind == EXPRESSION_VECTOR; k -= length_of(node->operands[i++]))
        if (k < length_of(node->operands[i]))
            return component(node->operands[i], k);
    Expression **part = allocate(node->count, sizeof *part);
    for (size_t i = 0; i < node->count; i++)
        part[i] = component(node->operands[i], k);
    if (node->kind == EXPRESSION_CAST || strncmp(node->text, "convert_", 8) == 0)
        return cast(real, part[0]);
    if (node->kind == EXPRESSION_CALL)
        return scalar_call(node, node->text, (ExpressionList){part, node->count, 0});
    if (node->kind == EXPRESSION_CONDITIONAL) // the highest bit chooses
        return conditional(binary(part[0], OP_LESS, integer(0)), part[1], part[2]);
    return node->count == 1 ? unary(node->op, part[0]) : binary(part[0], node->op, part[1]);
}

static Expression *dot_of(Expression *a, Expression *b) {
    Expression *sum = product(component(a, 0), component(b, 0));
    for (size_t k = 1; k < length_of(a); k++)
        sum = binary(sum, OP_ADD, product(component(a, k), component(b, k)));
    return sum;
}

static Expression *quotient(Expression *a, Expression *b, Block *out) {
    Expression *node = binary(a, OP_DIVIDE, b);
    return is_real_vector(node->type) ? lower_vector(node, out) : node;
}

static Expression *cross_of(Expression *a, Expression *b, Block *out) {
    Expression *result = declare(out, "cross", a->type);
    emit(out, (Statement){STATEMENT_CLEAR, .target = result});
    for (size_t k = 0; k < 3 && length_of(a) >= 3; k++)
        assign(out, component(result, k), OP_NONE,
               binary(product(component(a, (k + 1) % 3), component(b, (k + 2) % 3)), OP_SUBTRACT,
                      product(component(a, (k + 2) % 3), component(b, (k + 1) % 3))));
    return result;
}

static Expression *lower_geometry(const Expression *call, Block *out) {
    Expression *a = call->operands[0], *b = call->operands[call->count - 1];
    if (is_call_of(call, "dot cross"))
        return call->text[0] == 'd' ? dot_of(a, b) : cross_of(a, b, out);
    if (call->count == 2)
        a = lower_value(binary(a, OP_SUBTRACT, b), out);
    Expression *square = dot_of(a, a);
    Expression *length = scalar_call(call, "sqrt", (ExpressionList){&square, 1, 0});
    if (!is_call_of(call, "normalize fast_normalize"))
        return length;
    length = keep_value(out, "length", length); // a vector of length 0 stays as it is
    return quotient(a, binary(length, OP_ADD, binary(length, OP_EQUAL, integer(0))), out);
}

Expression *lower_vector(Expression *operation, Block *out) {
    for (size_t i = 0; i < operation->count; i++) {
        Expression **operand = &operation->operands[i];
        if ((*operand)->kind == EXPRESSION_SWIZZLE || is_place(*operand) || !(*operand)->count)
            continue;
        if (operation->kind != EXPRESSION_VECTOR)
            *operand = keep_value(out, "operand", *operand);
    }
    if (is_call_of(operation, GEOMETRY))
        return lower_geometry(operation, out);
    Expression *result = declare(out, "vector", operation->type);
    for (size_t k = 0; k < length_of(result); k++) {
        Expression *part = component_of_operation(operation, k);
        if (part->kind != EXPRESSION_CONDITIONAL) {
            assign(out, component(result, k), OP_NONE, part);
            continue;
        }
        Statement *branch = emit(out, (Statement){STATEMENT_IF, .value = part->operands[0]});
        assign(&branch->body, component(result, k), OP_NONE, part->operands[1]);
        assign(&branch->otherwise, component(result, k), OP_NONE, part->operands[2]);
    }
    return result;
}

void store(Block *out, Expression *target, Expression *value) {
    bool spreads = target->type->kind == TYPE_VECTOR && is_number(value->type);
    if (!spreads && target->kind != EXPRESSION_SWIZZLE) {
        assign(out, target, OP_NONE, value);
        return;
    }
    value = keep_value(out, "whole", value);
    for (size_t k = 0; k < length_of(target); k++)
        assign(out, component(target, k), OP_NONE, component(value, k));
}
