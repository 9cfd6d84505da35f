// Building and comparing expressions.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "model/gradient/tree.h"

static _Thread_local LIST(Variable *) variables;

void variables_start(void) {
    memset(&variables, 0, sizeof variables);
}

Variable *new_variable(const char *name, const Type *type) {
    Variable *variable = allocate(1, sizeof *variable);
    *variable = (Variable){name, type, variables.count, "", .range = {-INFINITY, INFINITY}};
    PUSH(&variables, variable);
    return variable;
}

Variable *variable_numbered(size_t number) {
    return variables.items[number];
}

Expression *new_expression(ExpressionKind kind, const Type *type, const char *text, size_t count,
                           Expression *const *operands) {
    // The operands follow the node, and end with NULL.
    Expression *node = allocate(1, sizeof *node + (count + 1) * sizeof(Expression *));
    *node = (Expression){
        kind, type, text, (Expression **)(node + 1), count, .range = {-INFINITY, INFINITY}};
    for (size_t i = 0; i < count; i++)
        node->operands[i] = operands[i];
    return node;
}

Expression *integer(double value) {
    if (value < 0)
        return unary("-", integer(-value));
    char digits[32];
    snprintf(digits, sizeof digits, "%.0f", fabs(value));
    Expression *node = new_expression(EXPRESSION_NUMBER, &int_type, joined(digits, ""), 0, NULL);
    node->range = (Range){value, value};
    return node;
}

Expression *real_one(void) {
    return new_expression(EXPRESSION_NUMBER, real_type(), "1.0", 0, NULL);
}

Expression *constant(const char *name, const Type *type) {
    return new_expression(EXPRESSION_CONSTANT, type, name, 0, NULL);
}

Expression *use(Variable *variable) {
    Expression *node = new_expression(EXPRESSION_VARIABLE, variable->type, "", 0, NULL);
    node->variable = variable;
    return node;
}

Expression *element(Expression *array, Expression *index) {
    return new_expression(EXPRESSION_INDEX, array->type->element, "", 2,
                          (Expression *[]){array, index});
}

Expression *member_of(Expression *structure, const Member *member) {
    Expression *node = new_expression(EXPRESSION_MEMBER, member->type, member->name, 1, &structure);
    node->member = member;
    return node;
}

Expression *dereference(Expression *pointer) {
    if (pointer->kind == EXPRESSION_ADDRESS)
        return pointer->operands[0];
    return new_expression(EXPRESSION_DEREFERENCE, pointer->type->element, "*", 1, &pointer);
}

Expression *address_of(Expression *place) {
    return new_expression(EXPRESSION_ADDRESS, pointer_to(place->type, false), "&", 1, &place);
}

Expression *unary(const char *symbol, Expression *operand) {
    const Type *type = symbol[0] == '!' ? &int_type : common_type(operand->type, &int_type);
    return new_expression(EXPRESSION_UNARY, type, symbol, 1, &operand);
}

static const Type *as_value(const Type *type) {
    return type->kind == TYPE_ARRAY ? pointer_to(type->element, false) : type;
}

static const Type *binary_type(const Type *left, const char *symbol, const Type *right) {
    if (word_among(symbol, "< > <= >= == != && ||"))
        return &int_type;
    if (is_address(left) && is_address(right))
        return builtin_type("ptrdiff_t");
    return as_value(common_type(left, word_among(symbol, "<< >>") ? &int_type : right));
}

Expression *binary(Expression *left, const char *symbol, Expression *right) {
    return new_expression(EXPRESSION_BINARY, binary_type(left->type, symbol, right->type), symbol,
                          2, (Expression *[]){left, right});
}

Expression *conditional(Expression *condition, Expression *yes, Expression *no) {
    const Type *type = as_value(is_address(no->type) ? no->type : common_type(yes->type, no->type));
    return new_expression(EXPRESSION_CONDITIONAL, type, "?", 3,
                          (Expression *[]){condition, yes, no});
}

Expression *cast(const Type *type, Expression *operand) {
    return new_expression(EXPRESSION_CAST, type, "", 1, &operand);
}

Expression *product(Expression *left, Expression *right) {
    if (is_operator(left, EXPRESSION_UNARY, "-") && left->type->kind == TYPE_REAL)
        return negated(product(left->operands[0], right));
    if (is_operator(right, EXPRESSION_NUMBER, "1 1.0") && left->type->kind == TYPE_REAL)
        return left;
    if (is_operator(left, EXPRESSION_NUMBER, "1 1.0") && right->type->kind == TYPE_REAL)
        return right;
    return binary(left, "*", right);
}

Expression *negated(Expression *operand) {
    return is_operator(operand, EXPRESSION_UNARY, "-") ? operand->operands[0] : unary("-", operand);
}

Expression *plus(Expression *left, double right) {
    if (left->kind == EXPRESSION_NUMBER && isfinite(left->range.low))
        return integer(left->range.low + right);
    return right == 0 ? left : binary(left, right < 0 ? "-" : "+", integer(fabs(right)));
}

Expression *copy_node(const Expression *expression) {
    Expression *node =
        new_expression(expression->kind, NULL, NULL, expression->count, expression->operands);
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

bool is_operator(const Expression *expression, ExpressionKind kind, const char *symbols) {
    return expression->kind == kind && word_among(expression->text, symbols);
}

bool is_place(const Expression *expression) {
    return expression->kind >= EXPRESSION_VARIABLE && expression->kind <= EXPRESSION_DEREFERENCE;
}

bool is_variable(const Expression *expression, const Variable *variable) {
    return expression && expression->kind == EXPRESSION_VARIABLE &&
           expression->variable == variable;
}

bool same_expression(const Expression *a, const Expression *b) {
    if (a->kind != b->kind || a->count != b->count || a->variable != b->variable ||
        strcmp(a->text, b->text) != 0 || !same_type(a->type, b->type))
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!same_expression(a->operands[i], b->operands[i]))
            return false;
    return true;
}

static void collect_nodes(Expression *expression, ExpressionList *nodes) {
    if (!expression)
        return;
    PUSH(nodes, expression);
    EACH (Expression, operand, expression->operands)
        collect_nodes(operand, nodes);
}

Expression *const *all_nodes(Expression *first, Expression *second) {
    ExpressionList nodes = {0};
    collect_nodes(first, &nodes);
    collect_nodes(second, &nodes);
    PUSH(&nodes, NULL);
    return nodes.items;
}

int precedence_of(const char *symbol) {
    static const char *const levels[] = {"||",    "&&",        "|",     "^",   "&",
                                         "== !=", "< > <= >=", "<< >>", "+ -", "* / %"};
    for (int level = LOOSEST_BINARY; level <= TIGHTEST_BINARY; level++)
        if (word_among(symbol, levels[level - LOOSEST_BINARY]))
            return level;
    return 0;
}
