#include "lang/library.h"

#include <float.h>
#include <limits.h>
#include <math.h>

#include "base/numbers.h"
#include "lang/constants.h"

// Only the device knows those whose value is given as a NaN of an integer type.
static const struct {
    const char *type, *names;
    double value;
} constants[] = {
    {"float", "INFINITY HUGE_VALF", INFINITY},
    {"real", "HUGE_VAL", INFINITY},
    {"float", "NAN", NAN},
    {"real", "M_E M_E_F", M_E},
    {"real", "M_LOG2E M_LOG2E_F", M_LOG2E},
    {"real", "M_LOG10E M_LOG10E_F", M_LOG10E},
    {"real", "M_LN2 M_LN2_F", M_LN2},
    {"real", "M_LN10 M_LN10_F", M_LN10},
    {"real", "M_PI M_PI_F", M_PI},
    {"real", "M_PI_2 M_PI_2_F", M_PI_2},
    {"real", "M_PI_4 M_PI_4_F", M_PI_4},
    {"real", "M_1_PI M_1_PI_F", M_1_PI},
    {"real", "M_2_PI M_2_PI_F", M_2_PI},
    {"real", "M_2_SQRTPI M_2_SQRTPI_F", M_2_SQRTPI},
    {"real", "M_SQRT2 M_SQRT2_F", M_SQRT2},
    {"real", "M_SQRT1_2 M_SQRT1_2_F", M_SQRT1_2},
    {"float", "FLT_EPSILON", FLT_EPSILON},
    {"float", "FLT_MIN", FLT_MIN},
    {"float", "FLT_MAX MAXFLOAT", FLT_MAX},
    {"real", "DBL_EPSILON", DBL_EPSILON},
    {"real", "DBL_MIN", DBL_MIN},
    {"real", "DBL_MAX", DBL_MAX},
    {"int", "false NULL", 0},
    {"int", "true", 1},
    {"int", "CHAR_BIT", 8},
    {"int", "CHAR_MIN SCHAR_MIN", SCHAR_MIN},
    {"int", "CHAR_MAX SCHAR_MAX", SCHAR_MAX},
    {"int", "UCHAR_MAX", UCHAR_MAX},
    {"int", "SHRT_MIN", SHRT_MIN},
    {"int", "SHRT_MAX", SHRT_MAX},
    {"int", "USHRT_MAX", USHRT_MAX},
    {"int", "INT_MIN", INT_MIN},
    {"int", "INT_MAX", INT_MAX},
    {"uint", "UINT_MAX", UINT_MAX},
    {"long", "LONG_MIN", -0x1p63},
    {"long", "LONG_MAX", 0x1p63},
    {"ulong", "ULONG_MAX", -1},
    {"int",
     "SIMRUN_GPU FP_ILOGB0 FP_ILOGBNAN CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE CL_VERSION_1_0 "
     "CL_VERSION_1_1 CL_VERSION_1_2 FLT_DIG FLT_MANT_DIG FLT_RADIX FLT_MAX_EXP FLT_MIN_EXP "
     "FLT_MAX_10_EXP FLT_MIN_10_EXP DBL_DIG DBL_MANT_DIG DBL_MAX_EXP DBL_MIN_EXP DBL_MAX_10_EXP "
     "DBL_MIN_10_EXP",
     NAN},
};

static size_t constant_index(const char *name) {
    size_t i = 0;
    while (i < LENGTH(constants) && !word_among(name, constants[i].names))
        i++;
    return i;
}

static bool is_of_real(const char *name) {
    return word_among(name, "REAL_EPSILON REAL_MIN REAL_MAX");
}

Expression *builtin_constant(const char *name) {
    const char *family = workspace_real() == SCALAR_FLOAT ? "FLT" : "DBL";
    size_t i = constant_index(is_of_real(name) ? FORMAT("%s%s", family, strchr(name, '_')) : name);
    if (i == LENGTH(constants))
        return NULL;
    const Type *type = builtin_type(constants[i].type);
    double value = constants[i].value;
    Constant *named = MAKE(Constant, .name = name);
    if (type->kind == TYPE_REAL)
        named->value = real_number(value);
    else if (!isnan(value))
        named->value = whole_number(type, value < 0x1p63 ? (int64_t)value : INT64_MAX);
    Expression *node = constant(name, same_type(type, real_type()) ? real_type() : type);
    node->constant = named;
    return node;
}

bool is_reserved(const char *name) {
    return strncmp(name, "simrun_", 7) == 0 || strncmp(name, "SIMRUN_", 7) == 0;
}

void check_not_reserved(const Unit *unit, const Token *name) {
    if (unit->library && is_reserved(name->text))
        give_up(name->origin, "'%s' needs another name: those that start with %.7s are reserved",
                name->text, name->text);
}

bool library_has_macro(const Unit *unit, const char *name) {
    return unit->library && !word_among(name, "true false") &&
           (unit_macro(unit->library, name) || is_of_real(name) ||
            constant_index(name) < LENGTH(constants));
}
