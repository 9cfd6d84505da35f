// The types of OpenCL's own functions.
#include <stdlib.h>

#include "base/numbers.h"
#include "lang/library.h"

typedef enum {
    GIVES_FLOATING, // the arguments' common type, as a real
    GIVES_COMMON,   // the arguments' common type
    GIVES_FIRST,
    GIVES_UNSIGNED, // of the first's size
    GIVES_WIDER,    // twice the first's size
    GIVES_TRUTH,
    GIVES_COMPONENT,
    GIVES_TARGET, // what the first points at
    GIVES_SHUFFLED,
    GIVES_INT,
    GIVES_SIZE,
    GIVES_NOTHING,
} Result;

enum { ANY_COUNT = -1 };

typedef struct {
    bool is_adapted;
    int arguments;
    Result result;
    const char *names;
} Family;

static const Family families[] = {
    {true, 1, GIVES_FLOATING,
     "acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi degrees erf "
     "erfc exp exp10 exp2 expm1 fabs floor lgamma log log10 log1p log2 radians rint round rsqrt "
     "sign sin sinh sinpi sqrt tan tanh tanpi tgamma trunc"},
    {true, 2, GIVES_FLOATING,
     "atan2 copysign fdim fmax fmin fmod hypot ldexp nextafter pow pown powr remainder rootn step"},
    {true, 3, GIVES_FLOATING, "fma mad mix smoothstep"},
    {true, 1, GIVES_TRUTH, "isfinite isinf isnan"},
    {true, 1, GIVES_UNSIGNED, "abs"},
    {true, 2, GIVES_COMMON, "max min"},
    {true, 3, GIVES_COMMON, "clamp"},
    {false, 1, GIVES_FLOATING,
     "logb nan normalize fast_normalize native_cos native_exp native_exp10 native_exp2 native_log "
     "native_log10 native_log2 native_recip native_rsqrt native_sin native_sqrt native_tan "
     "half_cos "
     "half_exp half_exp10 half_exp2 half_log half_log10 half_log2 half_recip half_rsqrt half_sin "
     "half_sqrt half_tan"},
    {false, 2, GIVES_FLOATING,
     "atan2pi cross fract frexp lgamma_r maxmag minmag modf sincos native_divide native_powr "
     "half_divide half_powr"},
    {false, 3, GIVES_FLOATING, "remquo"},
    {false, 1, GIVES_TRUTH, "ilogb isnormal signbit"},
    {false, 2, GIVES_TRUTH,
     "isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered "
     "isunordered"},
    {false, 1, GIVES_COMPONENT, "length fast_length"},
    {false, 2, GIVES_COMPONENT, "dot distance fast_distance"},
    {false, 1, GIVES_FIRST, "clz popcount"},
    {false, 2, GIVES_FIRST, "add_sat sub_sat hadd rhadd mul_hi mul24 rotate __builtin_expect"},
    {false, 3, GIVES_FIRST, "mad_hi mad_sat mad24 select bitselect"},
    {false, 2, GIVES_UNSIGNED, "abs_diff"},
    {false, 2, GIVES_WIDER, "upsample"},
    {false, 2, GIVES_SHUFFLED, "shuffle"},
    {false, 3, GIVES_SHUFFLED, "shuffle2"},
    {false, 1, GIVES_TARGET, "atomic_inc atomic_dec atom_inc atom_dec"},
    {false, 2, GIVES_TARGET,
     "atomic_add atomic_sub atomic_xchg atomic_min atomic_max atomic_and atomic_or atomic_xor "
     "atom_add atom_sub atom_xchg atom_min atom_max atom_and atom_or atom_xor"},
    {false, 3, GIVES_TARGET, "atomic_cmpxchg atom_cmpxchg"},
    {false, 0, GIVES_INT, "get_work_dim"},
    {false, 1, GIVES_INT,
     "any all __builtin_constant_p __builtin_clz __builtin_ctz __builtin_popcount"},
    {false, ANY_COUNT, GIVES_INT, "printf"},
    {false, 1, GIVES_SIZE,
     "get_global_id get_global_size get_global_offset get_local_id get_local_size get_group_id "
     "get_num_groups"},
    {false, 1, GIVES_NOTHING, "barrier mem_fence read_mem_fence write_mem_fence"},
    {false, 2, GIVES_TARGET, "vload2 vload3 vload4 vload8 vload16"},
    {false, 3, GIVES_NOTHING, "vstore2 vstore3 vstore4 vstore8 vstore16"},
};

static const Family *find_family(const char *name) {
    for (size_t i = 0; i < LENGTH(families); i++)
        if (word_among(name, families[i].names))
            return &families[i];
    return NULL;
}

// The type in as_int or convert_float2_sat_rte, or NULL.
static const Type *type_in_name(const char *name) {
    if (strncmp(name, "as_", 3) != 0 && strncmp(name, "convert_", 8) != 0)
        return NULL;
    const char *type = strchr(name, '_') + 1;
    return builtin_type(FORMAT("%.*s", (int)strcspn(type, "_"), type));
}

bool is_builtin_function(const char *name) {
    return find_family(name) || type_in_name(name);
}

bool is_adapted(const char *name) {
    const Family *family = find_family(name);
    return family && family->is_adapted;
}

const char *next_builtin_function(size_t *place) {
    size_t offset = *place;
    for (size_t i = 0; i < LENGTH(families); offset -= strlen(families[i++].names) + 1)
        if (offset <= strlen(families[i].names)) {
            size_t length = strcspn(families[i].names + offset, " ");
            *place += length + 1;
            return FORMAT("%.*s", (int)length, families[i].names + offset);
        }
    return NULL;
}

static const Type *component_type(const Type *type) {
    return type->kind == TYPE_VECTOR ? type->element : type;
}

// Integers of the given size, in the shape of `like`.
static const Type *integers(const Type *like, bool as_unsigned, size_t bytes) {
    const char *name = bytes <= 1 ? "char" : bytes == 2 ? "short" : bytes == 4 ? "int" : "long";
    const Type *type = builtin_type(FORMAT("%s%s", as_unsigned ? "u" : "", name));
    return like->kind == TYPE_VECTOR ? vector_of(type, like->length) : type;
}

// An adapted function takes a whole number or a float as a real.
static const Type *argument_type(ExpressionList arguments, bool as_reals) {
    const Type *type = as_reals ? real_type() : arguments.items[0]->type;
    EACH_ITEM (Expression, argument, arguments)
        if (!is_address(argument->type) && !same_type(type, argument->type))
            type = common_type(type, argument->type);
    return type;
}

static const Type *result_type(Result result, bool adapts, ExpressionList arguments) {
    if (result >= GIVES_INT)
        return result == GIVES_INT ? &int_type : result == GIVES_SIZE ? &size_type : &void_type;
    const Type *first = arguments.items[0]->type,
               *last = arguments.items[arguments.count - 1]->type;
    const Type *common = argument_type(arguments, false);
    switch (result) {
    case GIVES_FLOATING:
        return argument_type(arguments, adapts || common->kind == TYPE_INTEGER);
    case GIVES_UNSIGNED:
        return adapts ? common_type(first, &int_type)
                      : integers(first, true, component_type(first)->bytes);
    case GIVES_COMMON:
        return adapts ? common_type(common, &int_type) : common;
    case GIVES_WIDER:
        return integers(first, is_unsigned(component_type(first)),
                        2 * component_type(first)->bytes);
    case GIVES_TRUTH:
        return truth_type(common);
    case GIVES_COMPONENT:
        return component_type(common);
    case GIVES_TARGET:
        return is_address(first) ? first->element : is_address(last) ? last->element : first;
    case GIVES_SHUFFLED:
        return last->kind == TYPE_VECTOR ? vector_of(component_type(first), last->length) : first;
    default:
        return first;
    }
}

// vload4(k, p) becomes vload4(0, p + k * 4), so that the pointer alone says what it touches.
static void fold_offset(Function *callee, ExpressionList arguments) {
    Expression **offset = &arguments.items[arguments.count - 2], **pointer = offset + 1;
    callee->extent = strtoul(callee->name + strcspn(callee->name, "12348"), NULL, 10);
    if (is_number(callee->result))
        callee->result = vector_of(callee->result, callee->extent);
    Expression *moved = binary(*pointer, OP_ADD, product(*offset, integer((double)callee->extent)));
    moved->origin = (*pointer)->origin;
    moved->written = (*pointer)->written;
    *pointer = moved;
    *offset = integer(0);
}

Expression *builtin_call(const char *name, bool adapts, ExpressionList arguments, Origin origin) {
    const Family *family = find_family(name);
    int wanted = family ? family->arguments : 1;
    if (wanted != ANY_COUNT && arguments.count != (size_t)wanted)
        give_up(origin, "%s takes %d argument%s, not %zu", name, wanted, wanted == 1 ? "" : "s",
                arguments.count);
    adapts &= is_adapted(name);
    EACH_ITEM (Expression, argument, arguments)
        if (wanted != ANY_COUNT && (is_address(argument->type) ? adapts
                                                               : is_record(argument->type) ||
                                                                     argument->type == &void_type))
            give_up(argument->origin, "%s takes numbers, and this is none%s", name,
                    is_address(argument->type) ? "; loop over the array's elements" : "");
    Function *callee =
        MAKE(Function, FUNCTION_BUILTIN, name, adapts ? FORMAT(CALL_PREFIX "%s", name) : name,
             .result = family ? result_type(family->result, adapts, arguments) : type_in_name(name),
             .extent = wanted != ANY_COUNT);
    if (name[0] == 'v' && is_address(arguments.items[wanted - 1]->type) &&
        is_number(arguments.items[wanted - 2]->type))
        fold_offset(callee, arguments);
    return call_of(callee, arguments.count, arguments.items);
}
