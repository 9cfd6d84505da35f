#include "passes/derivative/partials.h"

#include <string.h>

#include "base/numbers.h"

enum { MAX_ARITY = 3 };

// Derivatives by the arguments x, y and z, where f is the value. NULL is zero.
typedef struct {
    const char *names;
    const char *partials[MAX_ARITY];
} Rule;

// Where a slope is infinite at 0 the rule gives 0. An argument that is exactly 0 is in practice
// constant, like a point's distance from itself, and infinity times its zero slope would be NaN.
static const Rule rules[] = {
    {"exp", {"f"}},
    {"exp2", {"f * 0.6931471805599453"}},
    {"exp10", {"f * 2.302585092994046"}},
    {"expm1", {"exp(x)"}},
    {"log", {"1 / x"}},
    {"log2", {"1.4426950408889634 / x"}},
    {"log10", {"0.4342944819032518 / x"}},
    {"log1p", {"1 / (1 + x)"}},
    {"sqrt", {"f == 0 ? 0 : 0.5 / f"}},
    {"rsqrt", {"-0.5 * f * f * f"}},
    {"cbrt", {"f == 0 ? 0 : 1 / (3 * f * f)"}},
    {"recip", {"-f * f"}},
    {"divide", {"1 / y", "-f / y"}},
    {"pow powr", {"x == 0 ? (real)(y == 1) : y * pow(x, y - 1)", "f == 0 ? 0 : f * log(x)"}},
    {"pown", {"y == 0 ? 0 : y * pown(x, (int)y - 1)"}},
    {"rootn", {"x == 0 ? (real)(y == 1) : f / (y * x)"}},
    {"hypot", {"f == 0 ? 0 : x / f", "f == 0 ? 0 : y / f"}},
    {"ldexp", {"ldexp(1.0, (int)y)"}},
    {"sin", {"cos(x)"}},
    {"cos", {"-sin(x)"}},
    {"tan", {"1 + f * f"}},
    {"asin", {"rsqrt((1 - x) * (1 + x))"}},
    {"acos", {"-rsqrt((1 - x) * (1 + x))"}},
    {"atan", {"1 / (1 + x * x)"}},
    {"atan2", {"y / (x * x + y * y)", "-x / (x * x + y * y)"}},
    {"sinpi", {"3.141592653589793 * cospi(x)"}},
    {"cospi", {"-3.141592653589793 * sinpi(x)"}},
    {"tanpi", {"3.141592653589793 * (1 + f * f)"}},
    {"asinpi", {"0.3183098861837907 * rsqrt((1 - x) * (1 + x))"}},
    {"acospi", {"-0.3183098861837907 * rsqrt((1 - x) * (1 + x))"}},
    {"atanpi", {"0.3183098861837907 / (1 + x * x)"}},
    {"atan2pi",
     {"0.3183098861837907 * y / (x * x + y * y)", "-0.3183098861837907 * x / (x * x + y * y)"}},
    {"sinh", {"cosh(x)"}},
    {"cosh", {"sinh(x)"}},
    {"tanh", {"(1 - f) * (1 + f)"}},
    {"asinh", {"1 / hypot(x, 1.0)"}},
    {"acosh", {"rsqrt((x - 1) * (x + 1))"}},
    {"atanh", {"1 / ((1 - x) * (1 + x))"}},
    {"erf", {"1.1283791670955126 * exp(-x * x)"}},
    {"erfc", {"-1.1283791670955126 * exp(-x * x)"}},
    {"lgamma", {"digamma(x)"}},
    {"tgamma", {"f * digamma(x)"}},
    {"degrees", {"57.29577951308232"}},
    {"radians", {"0.017453292519943295"}},
    {"fabs abs", {"(real)((x > 0) - (x < 0))"}},
    {"copysign", {"x == 0 ? 0 : f / x"}},
    {"fmin fmax min max minmag maxmag", {"(real)(f == x)", "(real)(f != x)"}},
    {"clamp", {"(real)(f == x)", "(real)(f != x && f == y)", "(real)(f != x && f != y)"}},
    {"select", {"(real)(z == 0)", "(real)(z != 0)"}},
    {"fdim", {"(real)(x > y)", "-(real)(x > y)"}},
    {"fmod remainder", {"1.0", "rint((f - x) / y)"}},
    {"fma mad", {"y", "x", "1.0"}},
    {"mix", {"1 - z", "z", "y - x"}},
    {"smoothstep",
     {"z <= x || z >= y ? 0 : -6 * (z - x) * (y - z) * (y - z) / pown(y - x, 4)",
      "z <= x || z >= y ? 0 : -6 * (z - x) * (z - x) * (y - z) / pown(y - x, 4)",
      "z <= x || z >= y ? 0 : 6 * (z - x) * (y - z) / pown(y - x, 3)"}},
    {"nextafter convert_float convert_double", {"1.0"}},
    {"floor ceil round rint trunc sign step logb", {NULL}},
};

static const char *without_prefix(const char *name) {
    static const char *const prefixes[] = {"native_", "half_"};
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return name + strlen(prefixes[i]);
    return name;
}

static const Rule *find_rule(const Expression *call) {
    for (size_t i = 0; call->callee->kind == FUNCTION_BUILTIN && i < LENGTH(rules); i++)
        if (word_among(without_prefix(call->text), rules[i].names))
            return &rules[i];
    return NULL;
}

bool has_partials(const Expression *call) {
    return call->callee->has_derivative || (find_rule(call) && is_number(call->type));
}

bool is_step_function(const Expression *expression) {
    const Rule *rule = expression->kind == EXPRESSION_CALL ? find_rule(expression) : NULL;
    return (rule && !rule->partials[0]) || is_call_of(expression, "simrun_detach");
}

// Squares and cubes are too common to leave to pow.
static const char *formula_for(const Expression *call, size_t argument) {
    if (argument == 0 && call->count == 2 && word_among(call->text, "pow pown")) {
        if (is_literal(call->operands[1], 2))
            return "2 * x";
        if (is_literal(call->operands[1], 3))
            return "3 * x * x";
    }
    return argument < MAX_ARITY ? find_rule(call)->partials[argument] : NULL;
}

Expression *builtin_partial(const Subject *subject, const Expression *call, size_t argument,
                            Expression *value) {
    static const char *const names[] = {"f", "x", "y", "z"};
    const char *formula = formula_for(call, argument);
    Expression *values[LENGTH(names) + 1] = {value};
    for (size_t i = 0; i < call->count && i < MAX_ARITY; i++) {
        Expression *operand = call->operands[i];
        values[i + 1] = operand->type->kind == TYPE_REAL ? operand : cast(real_type(), operand);
    }
    return formula ? parse_text(subject->unit, formula, names, values) : NULL;
}
