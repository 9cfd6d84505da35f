// Building and comparing expressions.
#include <math.h>

#include "base/numbers.h"
#include "lang/tree.h"

Variable *new_variable(const char *name, const Type *type) {
    static _Thread_local size_t made;
    return MAKE(Variable, name, type, .number = made++);
}

Expression *new_expression(ExpressionKind kind, const Type *type, size_t count,
                           Expression *const *operands) {
    Expression *node = allocate(1, sizeof *node + (count + 1) * sizeof(Expression *));
    *node =
        (Expression){kind, type, .text = "", .operands = (Expression **)(node + 1), .count = count};
    for (size_t i = 0; i < count; i++) {
        node->operands[i] = operands[i];
        node->depth = operands[i]->depth < node->depth ? node->depth : operands[i]->depth + 1;
    }
    return node;
}

static Expression *number(const char *text, Number value) {
    Expression *node = new_expression(EXPRESSION_NUMBER, value.type, 0, NULL);
    node->text = text;
    node->value = value;
    return node;
}

Expression *integer(double value) {
    if (value < 0)
        return unary(OP_NEGATE, integer(-value));
    const Type *type = value > int_type.range.high ? &long_type : &int_type;
    return number(FORMAT("%.0f", fabs(value)), (Number){type, (int64_t)value, value});
}

Expression *real_one(void) {
    return number("1.0", (Number){real_type(), .real = 1});
}

Expression *constant(const char *name, const Type *type) {
    Expression *node = new_expression(EXPRESSION_CONSTANT, type, 0, NULL);
    node->constant = MAKE(Constant, .name = node->text = name);
    return node;
}

Expression *use(Variable *variable) {
    Expression *node = new_expression(EXPRESSION_VARIABLE, variable->type, 0, NULL);
    node->variable = variable;
    return node;
}

Expression *element(Expression *array, Expression *index) {
    return new_expression(EXPRESSION_INDEX, array->type->element, 2,
                          (Expression *[]){array, index});
}

Expression *member_of(Expression *structure, const Member *member) {
    Expression *node = new_expression(EXPRESSION_MEMBER, member->type, 1, &structure);
    node->text = member->name;
    node->member = member;
    return node;
}

Expression *dereference(Expression *pointer) {
    if (pointer->kind == EXPRESSION_ADDRESS)
        return pointer->operands[0];
    return new_expression(EXPRESSION_DEREFERENCE, pointer->type->element, 1, &pointer);
}

Qualifiers qualifiers_of(const Expression *place) {
    if (place->variable)
        return place->variable->qualifiers;
    if (place->kind == EXPRESSION_INDEX || place->kind == EXPRESSION_DEREFERENCE)
        return target_qualifiers(place->operands[0]);
    if (place->kind != EXPRESSION_MEMBER && place->kind != EXPRESSION_SWIZZLE)
        return (Qualifiers){0};
    Qualifiers whole = qualifiers_of(place->operands[0]);
    whole.is_const |= place->member && place->member->qualifiers.is_const;
    whole.is_volatile |= place->member && place->member->qualifiers.is_volatile;
    return whole;
}

Qualifiers target_qualifiers(const Expression *pointer) {
    return pointer->type->kind == TYPE_POINTER ? pointer->type->target : qualifiers_of(pointer);
}

const Type *value_type(const Expression *expression) {
    const Type *type = expression->type;
    return type->kind == TYPE_ARRAY ? pointer_to(type->element, qualifiers_of(expression)) : type;
}

Expression *address_of(Expression *place) {
    return new_expression(EXPRESSION_ADDRESS, pointer_to(place->type, qualifiers_of(place)), 1,
                          &place);
}

const Type *truth_type(const Type *compared) {
    static const char *const by_bytes[] = {[1] = "char", [2] = "short", [4] = "int", [8] = "long"};
    return compared->kind == TYPE_VECTOR
               ? vector_of(builtin_type(by_bytes[compared->element->bytes]), compared->length)
               : &int_type;
}

static Expression *with_operator(Operator op, Expression *node) {
    node->op = op;
    return node;
}

Expression *unary(Operator op, Expression *operand) {
    const Type *type =
        op == OP_NOT ? truth_type(operand->type) : common_type(operand->type, &int_type);
    return with_operator(op, new_expression(EXPRESSION_UNARY, type, 1, &operand));
}

static const Type *binary_type(const Expression *left, Operator op, const Expression *right) {
    if (op & (OP_COMPARISON | OP_LOGICAL))
        return truth_type(common_type(left->type, right->type));
    if (is_address(left->type) && is_address(right->type))
        return builtin_type("ptrdiff_t");
    return common_type(value_type(left), op & OP_SHIFT ? &int_type : value_type(right));
}

Expression *binary(Expression *left, Operator op, Expression *right) {
    return with_operator(op, new_expression(EXPRESSION_BINARY, binary_type(left, op, right), 2,
                                            (Expression *[]){left, right}));
}

Expression *conditional(Expression *condition, Expression *yes, Expression *no) {
    const Type *type = is_null(yes) && is_address(no->type)
                           ? value_type(no)
                           : common_type(value_type(yes), value_type(no));
    if (is_address(yes->type) && is_address(no->type) && target_qualifiers(no).is_const)
        type = value_type(no);
    if (condition->type->kind == TYPE_VECTOR && is_number(type))
        type = vector_of(type, condition->type->length);
    return new_expression(EXPRESSION_CONDITIONAL, type, 3, (Expression *[]){condition, yes, no});
}

Expression *cast(const Type *type, Expression *operand) {
    return new_expression(EXPRESSION_CAST, type, 1, &operand);
}

Expression *assignment(Expression *target, Operator op, Expression *value) {
    return with_operator(op, new_expression(EXPRESSION_ASSIGNMENT, target->type, 2,
                                            (Expression *[]){target, value}));
}

Expression *call_of(const Function *callee, size_t count, Expression *const *arguments) {
    Expression *call = new_expression(EXPRESSION_CALL, callee->result, count, arguments);
    call->text = callee->name;
    call->callee = callee;
    for (size_t i = 0; i < count; i++) {
        if (!is_address(arguments[i]->type))
            continue;
        Qualifiers target = i < callee->parameters.count ? callee->parameters.items[i]->type->target
                                                         : target_qualifiers(arguments[i]);
        call->outputs |= (uint64_t)(!target.is_const && target.memory != IN_CONSTANT) << i;
    }
    return call;
}

Expression *device_call(const char *name, const Type *result, size_t count,
                        Expression *const *arguments) {
    return call_of(MAKE(Function, FUNCTION_BUILTIN, name, name, .result = result), count,
                   arguments);
}

Expression *sequence(Block statements, Expression *value) {
    if (!statements.count)
        return value;
    Expression *node = new_expression(EXPRESSION_SEQUENCE, value_type(value), 1, &value);
    node->statements = statements;
    return node;
}

Expression *product(Expression *left, Expression *right) {
    if (is_operator(left, OP_NEGATE) && left->type->kind == TYPE_REAL)
        return negated(product(left->operands[0], right));
    if (is_literal(right, 1) && left->type->kind == TYPE_REAL)
        return left;
    if (is_literal(left, 1) && right->type->kind == TYPE_REAL)
        return right;
    return binary(left, OP_MULTIPLY, right);
}

Expression *negated(Expression *operand) {
    return is_operator(operand, OP_NEGATE) ? operand->operands[0] : unary(OP_NEGATE, operand);
}

Expression *plus(Expression *left, double right) {
    if (left->kind == EXPRESSION_NUMBER && left->type->kind == TYPE_INTEGER &&
        left->value.real < 0x1p52)
        return integer(left->value.real + right);
    return right == 0 ? left : binary(left, right < 0 ? OP_SUBTRACT : OP_ADD, integer(fabs(right)));
}

Expression *copy_node(const Expression *expression) {
    Expression *node =
        new_expression(expression->kind, NULL, expression->count, expression->operands);
    Expression **operands = node->operands;
    *node = *expression;
    node->operands = operands;
    return node;
}

Expression *rewrite(const Expression *expression, Change *change, void *context) {
    Expression *node = copy_node(expression);
    for (size_t i = 0; i < node->count; i++)
        node->operands[i] = rewrite(node->operands[i], change, context);
    return change(node, context);
}

bool is_operator(const Expression *expression, unsigned operators) {
    return expression->op & operators && expression->kind < EXPRESSION_ASSIGNMENT;
}

bool is_literal(const Expression *expression, double value) {
    return expression->kind == EXPRESSION_NUMBER && expression->value.real == value;
}

bool is_null(const Expression *expression) {
    if (expression->kind == EXPRESSION_CAST && expression->type->kind == TYPE_POINTER)
        return is_null(expression->operands[0]);
    return expression->type->kind == TYPE_INTEGER &&
           (is_literal(expression, 0) ||
            (expression->constant && strcmp(expression->text, "NULL") == 0));
}

bool is_place(const Expression *expression) {
    return expression->kind >= EXPRESSION_VARIABLE && expression->kind <= EXPRESSION_DEREFERENCE;
}

bool is_variable(const Expression *expression, const Variable *variable) {
    return expression && expression->kind == EXPRESSION_VARIABLE &&
           expression->variable == variable;
}

bool is_call_of(const Expression *expression, const char *names) {
    return expression->kind == EXPRESSION_CALL && expression->callee->kind != FUNCTION_AUTHOR &&
           word_among(expression->text, names);
}

bool has_effects(const Expression *expression) {
    bool found = expression->kind >= EXPRESSION_ASSIGNMENT || expression->outputs;
    EACH (Expression, operand, expression->operands)
        found = found || has_effects(operand);
    return found;
}

bool same_expression(const Expression *a, const Expression *b) {
    if (a->kind != b->kind || a->count != b->count || a->variable != b->variable ||
        a->op != b->op || strcmp(a->text, b->text) != 0 || !same_type(a->type, b->type) ||
        a->statements.count || a->measured != b->measured ||
        (a->constant && a->constant->kind && a->constant != b->constant))
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!same_expression(a->operands[i], b->operands[i]))
            return false;
    return true;
}

// In the order of their bits.
static const struct {
    const char *text;
    int precedence;
} operators[] = {{"||", 2}, {"&&", 3}, {"|", 4},  {"^", 5},  {"&", 6},  {"==", 7}, {"!=", 7},
                 {"<", 8},  {">", 8},  {"<=", 8}, {">=", 8}, {"<<", 9}, {">>", 9}, {"+", 10},
                 {"-", 10}, {"*", 11}, {"/", 11}, {"%", 11}, {"-", 0},  {"!", 0},  {"~", 0}};

int precedence_of(Operator op) {
    return op ? operators[__builtin_ctz(op)].precedence : 0;
}

const char *operator_text(Operator op) {
    return op ? operators[__builtin_ctz(op)].text : "";
}
