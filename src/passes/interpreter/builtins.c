// OpenCL's functions, and those of the library that work on the bits of a real. Each is exact here,
// and then rounded.
#include <Random123/philox.h>

#include "base/numbers.h"
#include "base/spelling.h"
#include "lang/library.h"
#include "passes/interpreter/nodes.h"

// A function costs about as much as so many operators.
enum { FUNCTION_WORK = 4 };

#define FUNCTION(name, result, ...)          \
    static double host_##name(__VA_ARGS__) { \
        return result;                       \
    }

// clang-format off
FUNCTION(same, x, double x)
FUNCTION(recip, 1 / x, double x)
FUNCTION(rsqrt, 1 / sqrt(x), double x)
FUNCTION(exp10, pow(10, x), double x)
FUNCTION(sign, (x > 0) - (x < 0), double x)
FUNCTION(degrees, x * (180 / M_PI), double x)
FUNCTION(radians, x * (M_PI / 180), double x)
FUNCTION(sinpi, x == rint(x) ? 0 : sin(M_PI * remainder(x, 2)), double x)
FUNCTION(cospi, host_sinpi(remainder(x, 2) + 0.5), double x)
FUNCTION(tanpi, host_sinpi(x) / host_cospi(x), double x)
FUNCTION(asinpi, asin(x) / M_PI, double x)
FUNCTION(acospi, acos(x) / M_PI, double x)
FUNCTION(atanpi, atan(x) / M_PI, double x)
FUNCTION(isfinite, isfinite(x) != 0, double x)
FUNCTION(isinf, isinf(x) != 0, double x)
FUNCTION(isnan, isnan(x) != 0, double x)
FUNCTION(isnormal, isnormal(x) != 0, double x)
FUNCTION(signbit, signbit(x) != 0, double x)
FUNCTION(popcount, __builtin_popcount((unsigned)(int64_t)x), double x)
FUNCTION(divide, x / y, double x, double y)
FUNCTION(step, !(y < x), double x, double y)
FUNCTION(ldexp, x * exp2(y), double x, double y)
FUNCTION(rootn, copysign(pow(fabs(x), 1 / y), x), double x, double y)
FUNCTION(nextafter, x == (float)x ? nextafterf((float)x, (float)y) : nextafter(x, y), double x, double y)
FUNCTION(clamp, fmin(fmax(x, y), z), double x, double y, double z)
FUNCTION(mix, x + (y - x) * z, double x, double y, double z)
FUNCTION(select, z != 0 ? y : x, double x, double y, double z)
FUNCTION(ease, x * x * (3 - 2 * x), double x)
FUNCTION(smoothstep, host_ease(host_clamp((z - x) / (y - x), 0, 1)), double x, double y, double z)

#define C(name) {#name, name}
#define OWN(name) {#name, host_##name}

static const struct {
    const char *names;
    double (*function)(double);
} of_one[] = {
    C(acos), C(acosh), C(asin), C(asinh), C(atan), C(atanh), C(cbrt), C(ceil), C(cosh),
    C(erf), C(erfc), C(exp2), C(expm1), C(floor), C(lgamma), C(log10), C(log2), C(logb), C(rint),
    C(round), C(sinh), C(tan), C(tanh), C(tgamma), C(trunc),
    OWN(recip), OWN(rsqrt), OWN(exp10), OWN(sign), OWN(degrees), OWN(radians), OWN(sinpi),
    OWN(cospi), OWN(tanpi), OWN(asinpi), OWN(acospi), OWN(atanpi), OWN(isfinite), OWN(isinf),
    OWN(isnan), OWN(isnormal), OWN(signbit), OWN(popcount),
    {"cos simrun_cosine", cos}, {"sin simrun_sine", sin},
    {"fabs abs simrun_abs", fabs}, {"sqrt simrun_sqrt", sqrt}, {"exp simrun_exp", exp},
    {"log simrun_log", log}, {"log1p simrun_log1p simrun_log1p_by_log simrun_log1p_of_fraction", log1p},
    {"convert_float convert_double convert_int convert_uint convert_long", host_same},
    {"convert_int_rtn", floor}, {"convert_int_rtp", ceil}, {"convert_int_rte", rint},
};

static const struct {
    const char *names;
    double (*function)(double, double);
} of_two[] = {
    C(atan2), C(copysign), C(fdim), C(fmod), C(hypot), C(remainder),
    OWN(divide), OWN(step), OWN(ldexp), OWN(rootn), OWN(nextafter),
    {"fmax max", fmax}, {"fmin min", fmin}, {"pow powr pown", pow},
};

static const struct {
    const char *names;
    double (*function)(double, double, double);
} of_three[] = {OWN(clamp), OWN(mix), OWN(select), OWN(smoothstep), {"fma mad", fma}};
// clang-format on

static Word run_function(Node *node, Interpreter *self) {
    double a = RUN(node->a).real;
    if (!node->b)
        return (Word){node->of_one(a)};
    double b = RUN(node->b).real;
    return (Word){node->c ? node->of_three(a, b, RUN(node->c).real) : node->of_two(a, b)};
}

static bool find_function(const char *name, size_t count, Node *node) {
    for (size_t i = 0; count == 1 && i < LENGTH(of_one); i++)
        if (word_among(name, of_one[i].names))
            return (node->of_one = of_one[i].function);
    for (size_t i = 0; count == 2 && i < LENGTH(of_two); i++)
        if (word_among(name, of_two[i].names))
            return (node->of_two = of_two[i].function);
    for (size_t i = 0; count == 3 && i < LENGTH(of_three); i++)
        if (word_among(name, of_three[i].names))
            return (node->of_three = of_three[i].function);
    return false;
}

// Whole numbers go through as doubles, which hold all those of 32 bits.
static Node *translate_function(Interpreter *self, const Expression *call) {
    const char *name = call->callee->name;
    if (strncmp(name, "native_", 7) == 0 || strncmp(name, "half_", 5) == 0)
        name = strchr(name, '_') + 1;
    Node node = {.run = run_function};
    if (!find_function(name, call->count, &node))
        return NULL;
    node.a = translate_as(self, call->operands[0], &double_type);
    node.b = call->count > 1 ? translate_as(self, call->operands[1], &double_type) : NULL;
    node.c = call->count > 2 ? translate_as(self, call->operands[2], &double_type) : NULL;
    self->nodes_made += FUNCTION_WORK;
    return convert_node(self, memcpy(allocate(1, sizeof node), &node, sizeof node), &double_type,
                        call->type);
}

static Word run_bits_of_float(Node *node, Interpreter *self) {
    float real = (float)RUN(node->a).real;
    int32_t bits;
    memcpy(&bits, &real, sizeof bits);
    return cut_to(node->slot, bits);
}

static Word run_float_of_bits(Node *node, Interpreter *self) {
    int32_t bits = (int32_t)RUN(node->a).whole;
    float real;
    memcpy(&real, &bits, sizeof real);
    return (Word){real};
}

// Of 64 bits, a Word is its own reinterpretation.
static Node *translate_bits(Interpreter *self, const Expression *call) {
    const Type *from = call->operands[0]->type, *to = call->type;
    Node *value = translate(self, call->operands[0]);
    if (from->kind == to->kind)
        return convert_node(self, value, from, to);
    return to->bytes == sizeof(Word)
               ? value
               : NODE(to->kind == TYPE_REAL ? run_float_of_bits : run_bits_of_float, value,
                      .slot = slot_of(to));
}

// Gives a pointer to the block of words, which `c` has room for.
static Word run_philox(Node *node, Interpreter *self) {
    philox4x32_ctr_t counter;
    philox4x32_key_t key;
    const char *counters = memory_at(self, RUN(node->a), 2 * sizeof counter);
    const char *keys = memory_at(self, RUN(node->b), 2 * sizeof key);
    for (size_t i = 0; i < LENGTH(counter.v); i++)
        counter.v[i] = (uint32_t)slot_load(SLOT_UINT, counters + i * sizeof(Word)).whole;
    for (size_t i = 0; i < LENGTH(key.v); i++)
        key.v[i] = (uint32_t)slot_load(SLOT_UINT, keys + i * sizeof(Word)).whole;
    philox4x32_ctr_t block = philox4x32(counter, key);
    char *words = memory_at(self, node->c->value, 2 * sizeof block);
    for (size_t i = 0; i < LENGTH(block.v); i++)
        slot_put(SLOT_UINT, words + i * sizeof(Word), (Word){.whole = block.v[i]});
    return node->c->value;
}

__extension__ typedef unsigned __int128 Product;

static Word run_high_product(Node *node, Interpreter *self) {
    int64_t a = RUN(node->a).whole, b = RUN(node->b).whole;
    Product product =
        node->is_unsigned ? (Product)(uint64_t)a * (uint64_t)b : (Product)a * (Product)b;
    return (Word){.whole = (int64_t)(product >> node->value.whole)};
}

static Node *translate_formula(Interpreter *self, const Expression *call, const char *formula) {
    static const char *const names[] = {"a", "b", "c"};
    return translate_as(self, parse_text(self->unit, formula, names, call->operands), call->type);
}

// vload4(0, p) and vstore4(v, 0, p), once the parser has folded the offset into the pointer.
static Node *translate_transfer(Interpreter *self, const Expression *call) {
    const Expression *pointer = call->operands[call->count - 1];
    const Type *elements = array_of(pointer->type->element, call->callee->extent);
    if (call->count == 3)
        return store_node(self, translate(self, pointer), elements,
                          translate(self, call->operands[0]));
    return store_node(self, new_place(self, call->type), elements, translate(self, pointer));
}

Node *translate_builtin(Interpreter *self, const Expression *call) {
    const char *name = call->callee->name;
    if (word_among(name, "printf sync_lanes barrier mem_fence __builtin_constant_p"))
        return constant_node(self, (Word){0});
    if (strcmp(name, "philox4x32") == 0)
        return NODE(run_philox, translate(self, call->operands[0]),
                    translate(self, call->operands[1]), new_place(self, call->type));
    if (strncmp(name, "vload", 5) == 0 || strncmp(name, "vstore", 6) == 0)
        return translate_transfer(self, call);
    if (word_among(name, "atomic_inc atomic_add") && !has_effects(call->operands[call->count - 1]))
        return translate_formula(self, call, call->count == 1 ? "(*a)++" : "(*a += b) - b");
    EACH (Expression, argument, call->operands)
        if (!is_number(argument->type))
            return NULL;
    if (strcmp(name, "__builtin_expect") == 0)
        return translate_formula(self, call, "a");
    if (strcmp(name, "mul_hi") == 0)
        return NODE(run_high_product, translate(self, call->operands[0]),
                    translate(self, call->operands[1]), .is_unsigned = is_unsigned(call->type),
                    .value.whole = 8 * (int64_t)call->type->bytes);
    return strncmp(name, "as_", 3) == 0 ? translate_bits(self, call)
                                        : translate_function(self, call);
}
