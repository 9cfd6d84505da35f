#include "model/gradient/builtins.h"

#include <string.h>

#include "base/numbers.h"
#include "model/gradient/ranges.h"
#include "model/library.h"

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

// Their values are steps, so they pass on no derivative.
static const char integer_functions[] =
    "isnan isinf isfinite isnormal signbit isequal isnotequal isgreater isgreaterequal isless "
    "islessequal isordered isunordered ilogb printf convert_int convert_int_sat convert_int_rte "
    "convert_int_rtz convert_int_rtn convert_int_rtp";
static const char as_arguments[] = "min max clamp abs select";
static const char bit_functions[] =
    "add_sat sub_sat mad_sat mad_hi mul24 mad24 popcount clz rotate mul_hi hadd rhadd abs_diff";

static const char *without_prefix(const char *name) {
    static const char *const prefixes[] = {"native_", "half_"};
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return name + strlen(prefixes[i]);
    return name;
}

const Callee *builtin_function(const char *name) {
    static const char *const none[MAX_ARITY] = {NULL};
    Callee *callee = allocate(1, sizeof *callee);
    *callee = (Callee){CALLEE_BUILTIN, name, .partials = none, .has_derivative = true};
    if (word_among(name, integer_functions))
        callee->result = &int_type;
    if (callee->result || word_among(name, bit_functions))
        return callee;
    for (size_t i = 0; i < LENGTH(rules); i++)
        if (word_among(without_prefix(name), rules[i].names)) {
            callee->result = word_among(name, as_arguments) ? NULL : real_type();
            callee->partials = rules[i].partials;
            return callee;
        }
    *callee = (Callee){CALLEE_UNKNOWN, .name = name};
    if (strncmp(name, "as_", 3) == 0 || strncmp(name, "convert_", 8) == 0)
        callee->result = builtin_type(strchr(name, '_') + 1);
    else if (word_among(name, "sincos modf fract frexp lgamma_r remquo nan"))
        callee->result = real_type();
    return callee;
}

Expression *builtin_constant(const char *name) {
    if (word_among(name, "true false NULL INT_MAX INT_MIN SHRT_MAX SHRT_MIN USHRT_MAX CHAR_MAX "
                         "CHAR_MIN UCHAR_MAX CHAR_BIT SCHAR_MAX SCHAR_MIN FLT_DIG DBL_DIG "
                         "FLT_MANT_DIG DBL_MANT_DIG SIMRUN_DOUBLE SIMRUN_GPU"))
        return constant(name, &int_type);
    const char *type = word_among(name, "UINT_MAX")            ? "uint"
                       : word_among(name, "LONG_MAX LONG_MIN") ? "long"
                       : word_among(name, "ULONG_MAX")         ? "ulong"
                                                               : NULL;
    if (!type && library_constant(name, SCALAR_DOUBLE, &(double){0}))
        type = "real";
    return type ? constant(name, builtin_type(type)) : NULL;
}

// Squares and cubes are too common to leave to pow.
static const char *formula_for(const Expression *call, size_t argument) {
    if (argument == 0 && call->count == 2 && word_among(call->text, "pow pown")) {
        if (is_operator(call->operands[1], EXPRESSION_NUMBER, "2 2.0 2.0f"))
            return "2 * x";
        if (is_operator(call->operands[1], EXPRESSION_NUMBER, "3 3.0 3.0f"))
            return "3 * x * x";
    }
    return argument < MAX_ARITY ? call->callee->partials[argument] : NULL;
}

Expression *builtin_partial(const Program *program, const Expression *call, size_t argument,
                            Expression *value) {
    static const char *const names[MAX_ARITY] = {"x", "y", "z"};
    const char *formula = formula_for(call, argument);
    if (!formula)
        return NULL;
    SymbolList scope = {0};
    PUSH(&scope, ((Symbol){"f", .value = value}));
    for (size_t i = 0; i < call->count && i < MAX_ARITY; i++) {
        Expression *operand = call->operands[i];
        if (operand->type->kind != TYPE_REAL)
            operand = cast(real_type(), operand);
        PUSH(&scope, ((Symbol){names[i], .value = operand}));
    }
    TokenList tokens;
    REQUIRE(tokenize(workspace_arena(), formula, (Origin){0}, &tokens, workspace_error()));
    Program library_only = {program->model, .library = program->library};
    return parse_formula(&library_only, tokens_all(&tokens), scope);
}
