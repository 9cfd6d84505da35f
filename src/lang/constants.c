#include "lang/constants.h"

#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "lang/limits.h"

static const struct {
    const char *name;
    double (*of_one)(double);
    double (*of_two)(double, double);
} functions[] = {
    {"abs", fabs, NULL},      {"min", NULL, fmin},    {"max", NULL, fmax},
    {"fabs", fabs, NULL},     {"fmin", NULL, fmin},   {"fmax", NULL, fmax},
    {"sqrt", sqrt, NULL},     {"cbrt", cbrt, NULL},   {"pow", NULL, pow},
    {"exp", exp, NULL},       {"exp2", exp2, NULL},   {"expm1", expm1, NULL},
    {"log", log, NULL},       {"log2", log2, NULL},   {"log10", log10, NULL},
    {"log1p", log1p, NULL},   {"sin", sin, NULL},     {"cos", cos, NULL},
    {"tan", tan, NULL},       {"asin", asin, NULL},   {"acos", acos, NULL},
    {"atan", atan, NULL},     {"atan2", NULL, atan2}, {"sinh", sinh, NULL},
    {"cosh", cosh, NULL},     {"tanh", tanh, NULL},   {"floor", floor, NULL},
    {"ceil", ceil, NULL},     {"round", round, NULL}, {"trunc", trunc, NULL},
    {"fmod", NULL, fmod},     {"hypot", NULL, hypot}, {"erf", erf, NULL},
    {"tgamma", tgamma, NULL},
};

// Wide enough for any product of two signed operands.
__extension__ typedef __int128 Wide;

static Wide widened(Number number) {
    return is_unsigned(number.type) ? (Wide)(uint64_t)number.whole : number.whole;
}

Number whole_number(const Type *type, int64_t whole) {
    int spare = 64 - 8 * (int)type->bytes;
    uint64_t raised = (uint64_t)whole << spare;
    Number number = {type,
                     type == &bool_type  ? whole != 0
                     : is_unsigned(type) ? (int64_t)(raised >> spare)
                                         : (int64_t)raised >> spare,
                     0};
    number.real = (double)widened(number);
    return number;
}

Number real_number(double real) {
    return (Number){&double_type, .real = real};
}

static bool convert(const Type *type, Origin origin, Number *value, Error *err) {
    bool is_real = value->type->kind == TYPE_REAL;
    if (type->kind == TYPE_REAL)
        *value = real_number(value->real);
    else if (!is_real || type == &bool_type)
        *value = whole_number(type, is_real ? value->real != 0 : value->whole);
    else if (value->real > type->range.low - 1 && value->real < fmin(type->range.high + 1, 0x1p63))
        *value = whole_number(type, (int64_t)value->real);
    else
        return refuse(err, origin, "%g overflows the type %s here", value->real, type->name);
    return true;
}

static bool compare(Number a, Operator op, Number b) {
    bool is_real = a.type->kind == TYPE_REAL;
    bool less = is_real ? a.real < b.real : widened(a) < widened(b);
    bool greater = is_real ? a.real > b.real : widened(a) > widened(b);
    bool equal = is_real ? a.real == b.real : a.whole == b.whole;
    return (less && op & (OP_LESS | OP_LESS_EQUAL)) ||
           (greater && op & (OP_GREATER | OP_GREATER_EQUAL)) ||
           op & (equal ? OP_EQUAL | OP_LESS_EQUAL | OP_GREATER_EQUAL : OP_NOT_EQUAL);
}

// An unsigned product may wrap, which keeps its low bits right.
static Wide exact_result(Wide a, Operator op, Wide b) {
    Wide result;
    if (op & (OP_MULTIPLY | OP_SHIFT_LEFT)) {
        (void)__builtin_mul_overflow(a, op == OP_MULTIPLY ? b : (Wide)1 << b, &result);
        return result;
    }
    return op == OP_ADD           ? a + b
           : op == OP_SUBTRACT    ? a - b
           : op == OP_DIVIDE      ? a / b
           : op == OP_REMAINDER   ? a % b
           : op == OP_SHIFT_RIGHT ? a >> b
           : op == OP_BIT_AND     ? a & b
           : op == OP_BIT_OR      ? a | b
                                  : a ^ b;
}

static bool apply(Number *a, Operator op, Number b, Origin origin, Error *err) {
    const Type *type = common_type(a->type, op & OP_SHIFT ? &int_type : b.type);
    TRY(convert(type, origin, a, err) && (op & OP_SHIFT || convert(type, origin, &b, err)));
    if (op & OP_COMPARISON) {
        *a = whole_number(&int_type, compare(*a, op, b));
        return true;
    }
    if (b.type->kind == TYPE_REAL || type->kind == TYPE_REAL) {
        double x = a->real, y = b.real;
        *a = real_number(op == OP_ADD        ? x + y
                         : op == OP_SUBTRACT ? x - y
                         : op == OP_MULTIPLY ? x * y
                                             : x / y);
        return op & (OP_SUM | OP_MULTIPLY | OP_DIVIDE) ||
               refuse(err, origin, "'%s' needs whole numbers here", operator_text(op));
    }
    if (op & (OP_DIVIDE | OP_REMAINDER) && b.whole == 0)
        return refuse(err, origin, "'%s' divides by zero here", operator_text(op));
    bool is_defined = !(op & OP_SHIFT) || (b.real >= 0 && b.real < 8 * (double)type->bytes);
    Wide result = is_defined ? exact_result(widened(*a), op, widened(b)) : 0;
    *a = whole_number(type, (int64_t)result);
    // A bit may be shifted into the sign.
    bool fits = is_unsigned(type) || result == a->whole ||
                (op == OP_SHIFT_LEFT && result >> 8 * type->bytes == 0);
    return (is_defined && fits) || refuse(err, origin, "'%s' overflows here", operator_text(op));
}

static bool evaluate_operator(Evaluation *self, const Expression *node, Number *value) {
    Operator op = node->op;
    Number right = whole_number(&int_type, -1);
    TRY(evaluate(self, node->operands[0], value));
    if (op & (OP_LOGICAL | OP_NOT)) {
        if (op != OP_NOT && (value->real != 0) == (op == OP_AND))
            TRY(evaluate(self, node->operands[1], value));
        *value = whole_number(&int_type, (value->real != 0) != (op == OP_NOT));
        return true;
    }
    TRY(node->count == 1 || evaluate(self, node->operands[1], &right));
    op = op == OP_NEGATE ? OP_MULTIPLY : op == OP_COMPLEMENT ? OP_BIT_XOR : op;
    return apply(value, op, right, node->origin, self->err);
}

static size_t function_index(const Expression *call) {
    size_t i = 0;
    while (i < LENGTH(functions) && !is_call_of(call, functions[i].name))
        i++;
    return i;
}

static bool evaluate_call(Evaluation *self, const Expression *call, Number *value) {
    size_t i = function_index(call);
    Number first, second = whole_number(&int_type, 0);
    TRY(evaluate(self, call->operands[0], &first));
    TRY(call->count == 1 || evaluate(self, call->operands[1], &second));
    bool keeps_whole = word_among(call->text, "abs min max");
    const Type *type = keeps_whole ? common_type(first.type, second.type) : &double_type;
    TRY(convert(type, call->origin, &first, self->err) &&
        convert(type, call->origin, &second, self->err));
    *value = real_number(functions[i].of_two ? functions[i].of_two(first.real, second.real)
                                             : functions[i].of_one(first.real));
    return convert(type, call->origin, value, self->err);
}

static bool read_leaf(Evaluation *self, const Expression *leaf, Number *value) {
    return self->read ? self->read(self, leaf, value)
                      : refuse(self->err, leaf->origin, "this is not a constant");
}

static bool evaluate_name(Evaluation *self, const Expression *node, Number *value) {
    const Constant *named = node->constant;
    *value = named->value;
    if (value->type && !(self->is_afresh && (named->kind == CONSTANT_SIZE || named->base)))
        return true;
    if (named->kind != CONSTANT_ENUMERATOR)
        return read_leaf(self, node, value);
    *value = whole_number(&int_type, 0);
    TRY(!named->base || evaluate(self, named->base, value));
    *value = real_number(value->real + named->increment);
    return convert(value->real > INT32_MAX ? scalar_type(SCALAR_UINT) : &int_type, named->origin,
                   value, self->err);
}

bool check_evaluable(const Expression *node, Error *err) {
    if (node->kind == EXPRESSION_CALL && function_index(node) == LENGTH(functions))
        return refuse(err, node->origin,
                      "a constant expression cannot call '%s', only common built-in functions such "
                      "as sqrt and log",
                      node->text);
    if (node->constant && node->constant->kind == CONSTANT_BUILTIN && !node->constant->value.type)
        return refuse(err, node->origin, "only the device knows %s", node->text);
    if (node->measured && (node->measured->is_irregular || !node->measured->bytes))
        return refuse(err, node->origin, "this size is not known here");
    bool is_plain = node->kind <= EXPRESSION_CALL && node->kind != EXPRESSION_ADDRESS;
    return node->measured || is_place(node) ||
           (is_plain && (is_number(node->type) || node->type->kind == TYPE_UNTYPED)) ||
           refuse(err, node->origin, "this is not a single constant number");
}

bool evaluate(Evaluation *self, const Expression *node, Number *value) {
    if (++self->terms > MAX_EXPRESSION_TERMS)
        return refuse(self->err, node->origin,
                      "this expression depends on itself, or is past the limit of %d terms",
                      MAX_EXPRESSION_TERMS);
    TRY(check_evaluable(node, self->err));
    const Expression *chosen = node->variable ? node->variable->initializer : NULL;
    *value =
        node->measured ? whole_number(&size_type, (int64_t)node->measured->bytes) : node->value;
    if (value->type)
        return true;
    if (node->constant)
        return evaluate_name(self, node, value);
    if (node->op)
        return evaluate_operator(self, node, value);
    if (node->callee)
        return evaluate_call(self, node, value);
    if (node->kind == EXPRESSION_CAST)
        chosen = node->operands[0];
    if (node->kind == EXPRESSION_CONDITIONAL) {
        TRY(evaluate(self, node->operands[0], value));
        chosen = node->operands[value->real != 0 ? 1 : 2];
    }
    if (!chosen || (node->variable && !is_number(node->type)))
        return read_leaf(self, node, value);
    return evaluate(self, chosen, value) &&
           (!is_number(node->type) || convert(node->type, node->origin, value, self->err));
}

double constant_value(const Expression *expression) {
    Error ignored;
    Number value;
    return evaluate(&(Evaluation){.err = &ignored}, expression, &value) ? value.real : NAN;
}

double whole_constant(const Expression *expression) {
    Number value;
    REQUIRE(evaluate(&(Evaluation){.err = workspace_error()}, expression, &value));
    if (value.type->kind != TYPE_INTEGER)
        give_up(expression->origin, "this is the real number %g; write it as a whole number",
                value.real);
    return value.real;
}

const char *string_value(const Expression *string) {
    char *value = allocate(strlen(string->text), 1), *end = value;
    bool is_inside = false;
    for (const char *at = string->text; *at;) {
        is_inside ^= *at == '"';
        if (is_inside && *at != '"')
            *end++ = read_character(&at);
        else
            at++;
    }
    return value;
}
