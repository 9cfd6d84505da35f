// Expressions become nodes.
#include "base/spelling.h"
#include "lang/constants.h"
#include "lang/library.h"
#include "passes/interpreter/nodes.h"
#include "passes/lower.h"

static Word run_unknown(Node *node, Interpreter *self) {
    (void)self;
    give_up((Origin){0}, "the interpreter cannot run %s", node->text);
}

Node *unknown_node(Interpreter *self, const char *what) {
    return NODE(run_unknown, .text = what);
}

Node *variable_place(Interpreter *self, const Variable *variable) {
    Node *place = map_find(self->places, variable);
    if (place)
        return place;
    map_set(&self->places, variable, place = new_place(self, variable->type));
    if (variable->is_table && variable->initializer) {
        Node *filling = initialise_node(self, (Variable *)variable, variable->initializer);
        RUN(filling);
    }
    return place;
}

static Node *translate_place(Interpreter *self, const Expression *place) {
    Expression *const *operands = place->operands;
    switch (place->kind) {
    case EXPRESSION_VARIABLE:
        return variable_place(self, place->variable);
    case EXPRESSION_MEMBER:
        return offset_place(self, translate(self, operands[0]), 2 * place->member->offset);
    case EXPRESSION_INDEX:
        return pointer_plus(self, translate(self, operands[0]), translate(self, operands[1]),
                            (int64_t)wide_size(place->type));
    case EXPRESSION_DEREFERENCE:
        return translate(self, operands[0]);
    default: {
        Variable *literal = new_variable("literal", place->type);
        return then_node(self, initialise_node(self, literal, operands[0]),
                         variable_place(self, literal));
    }
    }
}

static Node *number_node(Interpreter *self, Number number, const Type *type) {
    if (type->kind != TYPE_REAL)
        return constant_node(self, (Word){.whole = number.whole});
    return constant_node(self, (Word){rounds_type(self, type) ? (float)number.real : number.real});
}

static Node *translate_constant(Interpreter *self, const Expression *node) {
    if (!self->rounds && word_among(node->text, "REAL_EPSILON REAL_MIN REAL_MAX"))
        node = builtin_constant(FORMAT("DBL%s", strchr(node->text, '_')));
    Error ignored;
    Number number;
    return evaluate(&(Evaluation){.err = &ignored}, node, &number)
               ? number_node(self, number, node->type)
               : unknown_node(self, node->text);
}

Node *translate_as(Interpreter *self, const Expression *expression, const Type *type) {
    if (type->kind == TYPE_VECTOR && is_number(expression->type))
        return translate(self, cast(type, (Expression *)expression));
    if (type->kind == TYPE_REAL && expression->kind == EXPRESSION_NUMBER)
        return number_node(self, expression->value, type);
    return convert_node(self, translate(self, expression), expression->type, type);
}

Node *translate_condition(Interpreter *self, const Expression *expression) {
    return expression->type->kind == TYPE_REAL ? translate_as(self, expression, &bool_type)
                                               : translate(self, expression);
}

static Word run_choice(Node *node, Interpreter *self) {
    return RUN(node->a).whole ? RUN(node->b) : RUN(node->c);
}

static Node *translate_logical(Interpreter *self, const Expression *node) {
    Node *first = translate_condition(self, node->operands[0]);
    Node *second = translate_as(self, node->operands[1], &bool_type);
    Node *settled = constant_node(self, (Word){.whole = node->op == OP_OR});
    return node->op == OP_OR ? NODE(run_choice, first, settled, second)
                             : NODE(run_choice, first, second, settled);
}

static Node *translate_pointers(Interpreter *self, const Expression *node) {
    bool is_first = is_address(node->operands[0]->type);
    const Expression *pointer = node->operands[!is_first], *other = node->operands[is_first];
    int64_t stride = (int64_t)wide_size(pointer->type->element);
    if (!(node->op & OP_COMPARISON) && !is_address(other->type))
        return pointer_plus(self, translate(self, pointer), translate(self, other),
                            node->op == OP_ADD ? stride : -stride);
    Node *result = operator_node(self, translate(self, node->operands[0]), node->op,
                                 translate(self, node->operands[1]), &long_type);
    return node->op & OP_COMPARISON
               ? result
               : operator_node(self, result, OP_DIVIDE,
                               constant_node(self, (Word){.whole = stride}), &long_type);
}

static Node *translate_binary(Interpreter *self, const Expression *node) {
    const Expression *left = node->operands[0], *right = node->operands[1];
    if (node->op & OP_LOGICAL)
        return translate_logical(self, node);
    if (is_address(left->type) || is_address(right->type))
        return translate_pointers(self, node);
    const Type *type = node->op & OP_COMPARISON ? common_type(left->type, right->type) : node->type;
    return watch_comparison(self, node,
                            operator_node(self, translate_as(self, left, type), node->op,
                                          translate_as(self, right, type), type));
}

static Node *translate_unary(Interpreter *self, const Expression *node) {
    const Expression *operand = node->operands[0];
    if (node->op == OP_NOT)
        return operator_node(self, translate(self, operand), OP_EQUAL,
                             constant_node(self, (Word){0}), operand->type);
    return operator_node(self, translate_as(self, operand, node->type),
                         node->op == OP_NEGATE ? OP_MULTIPLY : OP_BIT_XOR,
                         number_node(self, whole_number(&int_type, -1), node->type), node->type);
}

static Node *translate_then(Interpreter *self, Block statements, const Expression *value) {
    Node *first = translate_block(self, statements);
    return then_node(self, first, translate(self, value));
}

static bool is_of_vectors(const Expression *node) {
    bool may_compute = node->kind > EXPRESSION_ADDRESS && node->kind < EXPRESSION_ASSIGNMENT;
    if (node->kind == EXPRESSION_CALL || node->kind == EXPRESSION_CONDITIONAL)
        return is_vector_operation(node);
    return may_compute && node->type->kind == TYPE_VECTOR;
}

// A vector's truth is -1.
static Node *translate_vectors(Interpreter *self, const Expression *node) {
    Block steps = {0};
    Expression *operation = copy_node(node);
    for (size_t i = 0; i < node->count; i++)
        if (!is_place(node->operands[i]) || has_effects(node->operands[i]))
            operation->operands[i] = keep_value(&steps, "operand", node->operands[i]);
    Expression *value = lower_vector(operation, &steps);
    if (is_operator(node, OP_COMPARISON | OP_LOGICAL | OP_NOT))
        value = unary(OP_NEGATE, value);
    return translate_then(self, steps, value);
}

// The place, with its effects moved to `steps`, so that it can be named twice.
static Expression *settled_place(Expression *place, Block *steps) {
    return has_effects(place) && is_place(place)
               ? dereference(keep_value(steps, "place", address_of(place)))
               : place;
}

static Node *translate_assignment(Interpreter *self, const Expression *node) {
    Expression *target = node->operands[0], *value = node->operands[1];
    Operator op = node->op;
    if (!op && is_operator(value, OP_SUM) && !has_effects(target) &&
        same_expression(target, value->operands[0])) {
        op = value->op;
        value = value->operands[1];
    }
    const Type *type = target->type;
    if (op & OP_SUM && type->kind == TYPE_REAL && value->type->bytes <= type->bytes)
        return accumulate_node(self, translate_place(self, target), target, op,
                               translate_as(self, value, type));
    Block steps = {0};
    if (op) {
        target = settled_place(target, &steps);
        value = binary(target, op, value);
    }
    if (target->kind == EXPRESSION_SWIZZLE) {
        store(&steps, target, value);
        return translate_then(self, steps, target);
    }
    Node *first = translate_block(self, steps);
    return then_node(
        self, first,
        store_node(self, translate_place(self, target), type, translate_as(self, value, type)));
}

static Node *translate_postfix(Interpreter *self, const Expression *node) {
    Block steps = {0};
    Expression *target = settled_place(node->operands[0], &steps);
    Expression *before = keep_value(&steps, "before", target);
    assign(&steps, target, node->op, integer(1));
    return translate_then(self, steps, before);
}

Node *translate(Interpreter *self, const Expression *node) {
    if (is_of_vectors(node))
        return translate_vectors(self, node);
    if (is_place(node) || node->kind == EXPRESSION_MEMBER || node->kind == EXPRESSION_LITERAL)
        return load_node(self, translate_place(self, node), node->type);
    Expression *const *operands = node->operands;
    switch (node->kind) {
    case EXPRESSION_ADDRESS:
        return translate_place(self, operands[0]);
    case EXPRESSION_UNARY:
        return translate_unary(self, node);
    case EXPRESSION_BINARY:
        return translate_binary(self, node);
    case EXPRESSION_CONDITIONAL:
        return NODE(run_choice, translate_condition(self, operands[0]),
                    translate_as(self, operands[1], node->type),
                    translate_as(self, operands[2], node->type));
    case EXPRESSION_CAST:
        return translate_as(self, operands[0], node->type);
    case EXPRESSION_CALL:
        return translate_call(self, node);
    case EXPRESSION_STRING: // its characters cannot be read
        return constant_node(self, new_object(self, 0).pointer);
    case EXPRESSION_ASSIGNMENT:
        return translate_assignment(self, node);
    case EXPRESSION_POSTFIX:
        return translate_postfix(self, node);
    case EXPRESSION_SEQUENCE:
        return translate_then(self, node->statements, operands[0]);
    default:
        return translate_constant(self, node);
    }
}
