#include "model_support.h"

#include <float.h>
#include <math.h>

// One text serves both the reader and this compiler, whose layout is the reference.
#define MIXED_STRUCTS           \
    typedef real Pair[2];       \
    enum { FIRST = 2, SECOND }; \
    typedef struct {            \
        char tag;               \
        Pair x;                 \
        bool alive;             \
    } Agent;                    \
    typedef struct {            \
        unsigned char a;        \
        Agent agents[SECOND];   \
        bool b, c[3];           \
        struct {                \
            int i;              \
            signed char s;      \
        } inner;                \
        unsigned u[2][1 + 2];   \
        char last;              \
    } Data;
#define QUOTED(...) #__VA_ARGS__
#define EXPANDED(...) QUOTED(__VA_ARGS__)

typedef double real;
MIXED_STRUCTS

#undef bool // on the device it is a keyword, and must be quoted as one
static const char mixed_structs[] = EXPANDED(MIXED_STRUCTS) PARAMS PRIOR;

START_TEST(structs_have_the_layout_of_c) {
    config.device.precision = PRECISION_DOUBLE;
    assert_ok(load_model(mixed_structs));
    ck_assert_uint_eq(model_struct(&model, "Data")->bytes, sizeof(Data));
    const Field *x = field_of("Data", "agents_x");
    ck_assert_str_eq(x->access, "agents[simrun_i0].x[simrun_i1]");
    ck_assert_int_eq(x->type, SCALAR_DOUBLE);
    ck_assert_uint_eq(x->count, 6);
    ck_assert_uint_eq(field_offset(x, 3), offsetof(Data, agents[1].x[1]));
    ck_assert_uint_eq(field_offset(field_of("Data", "agents_alive"), 2),
                      offsetof(Data, agents[2].alive));
    ck_assert_uint_eq(field_offset(field_of("Data", "c"), 1), offsetof(Data, c[1]));
    ck_assert_uint_eq(field_of("Data", "inner_s")->offset, offsetof(Data, inner.s));
    ck_assert_uint_eq(field_offset(field_of("Data", "u"), 4), offsetof(Data, u[1][1]));
    ck_assert_uint_eq(field_of("Data", "last")->offset, offsetof(Data, last));
    ck_assert_int_eq(field_of("Data", "a")->type, SCALAR_UCHAR);
    ck_assert_int_eq(field_of("Data", "u")->type, SCALAR_UINT);
}
END_TEST

START_TEST(data_exists_even_if_empty_or_absent) {
    assert_ok(load_model(_i ? WITH_DATA("") : PARAMS PRIOR));
    ck_assert_uint_eq(model_struct(&model, "Data")->fields.count, 0);
    ck_assert_uint_eq(model_struct(&model, "Data")->bytes, 1);
    ck_assert_ptr_null(model_struct(&model, "Predicted"));
}
END_TEST

START_TEST(literal_and_repeated_axes_are_named_after_their_field) {
    configure_size("K", "2");
    assert_ok(load_model(WITH_PARAMS("real a[3][K][K];")));
    const Axis *axes = field_of("Params", "a")->axes;
    ck_assert_str_eq(axes[0].name, "a_dim_0");
    ck_assert_str_eq(axes[1].name, "K");
    ck_assert_str_eq(axes[2].name, "a_dim_2");
}
END_TEST

START_TEST(a_mark_belongs_to_the_name_before_it) {
    assert_ok(load_model("typedef struct { real top DEFAULT(2) MISSING; } Data;" WITH_PARAMS(
        "real a, b LOWER(0), c, e BETWEEN(fmin(p->a, 1), d->top); int k DERIVED;") DERIVE));
    ck_assert_ptr_null(field_of("Params", "a")->marks.lower);
    ck_assert_str_eq(text_of(field_of("Params", "b")->marks.lower), "0");
    ck_assert_ptr_null(field_of("Params", "c")->marks.lower);
    ck_assert_str_eq(text_of(field_of("Params", "e")->marks.lower), "fmin(p->a, 1)");
    ck_assert_str_eq(text_of(field_of("Params", "e")->marks.upper), "d->top");
    ck_assert(field_of("Params", "k")->marks.derived && field_of("Data", "top")->marks.missing);
    ck_assert_str_eq(text_of(field_of("Data", "top")->marks.fallback), "2");
}
END_TEST

#define PREDICT                                                                                    \
    "void predict(global Predicted *o, shared const Params *p, global const Data *d, Context *c) " \
    "{}"

START_TEST(marks_reach_the_fields_of_nested_structs) {
    assert_ok(load_model("typedef struct { real s, t UPPER(9); } Scales;" WITH_PARAMS(
        "Scales scales[2] LOWER(1); struct { real w[3] SIMPLEX; } parts[2];") "typedef struct { "
                                                                              "Scales copy; } "
                                                                              "Predicted"
                                                                              ";" PREDICT));
    ck_assert_str_eq(text_of(field_of("Params", "scales_s")->marks.lower), "1");
    ck_assert_str_eq(text_of(field_of("Params", "scales_t")->marks.lower), "1");
    ck_assert_str_eq(text_of(field_of("Params", "scales_t")->marks.upper), "9");
    ck_assert_int_eq(field_of("Params", "parts_w")->marks.structure, STRUCTURE_SIMPLEX);
    ck_assert_ptr_null(field_of("Predicted", "copy_t")->marks.upper);
}
END_TEST

static const struct {
    const char *expression;
    double value;
} values[] = {
    {"1 / 2 + 1.0f / 4", 0.25},
    {"(real)1 / N + (int)2.9", 2.25},
    {"-INFINITY", -INFINITY},
    {"2 * M_PI", 2 * M_PI},
    {"REAL_EPSILON", FLT_EPSILON},
    {"sqrt(N) + pow(2, 3) + log(exp(0)) + fabs(-0x1p-1)", 10.5},
    {"max(N, 7) / 2 + min(0.5, 1) + abs(-3) / 2", 4.5},
    {"N > 3 ? 1e-3 : 5", 1e-3},
    {"HALF + THREE", 3.5},
    {"d->x[N - 1] * d->n", -6},
    {"d->x[d->n] + d->n / 2", 2.5},
    {"d->n > N ? d->x[d->n + 9] : d->part[1].v", 7},
};

START_TEST(arguments_have_the_values_of_c) {
    struct {
        float x[4];
        int n, part[2];
    } data = {{0, 0, 1.5F, -3}, 2, {0, 7}};
    configure_size("N", "4");
    assert_ok(load_model(
        arena_printf(arena, err,
                     "const real HALF = 0.5; enum { TWO = 2, THREE };" WITH_DATA(
                         "real x[N]; int n; struct { int v; } part[2]; real y LOWER(%s);"),
                     values[_i].expression)));
    double value;
    assert_ok(model_evaluate(&model, field_of("Data", "y")->marks.lower, &data, &value, err));
    ck_assert_msg(value == values[_i].value, "%s is %.17g", values[_i].expression, value);
}
END_TEST

static const Example faults[] = {
    {WITH_PARAMS("real a LOWR(0);"), "m.cl:2: there is no mark 'LOWR'; did you mean LOWER?"},
    {WITH_PARAMS("real a[2] simplex;"), "did you mean SIMPLEX?"},
    {WITH_PARAMS("real a LOWER;"), "write this mark as in LOWER(0)"},
    {WITH_PARAMS("real a LOWER(0, 1);"), "write this mark as in LOWER(0)"},
    {WITH_PARAMS("real a BETWEEN(0,);"), "expected a value before ')'"},
    {WITH_PARAMS("real a[2] SIMPLEX(2);"), "SIMPLEX, without brackets"},
    {WITH_PARAMS("real LOWER(0) a;"), "the mark LOWER belongs in a struct, after a field's name"},
    {WITH_PARAMS("real a LOWER(0) [2];"), "after a field's name and lengths"},
    {"void f(void) { real a LOWER(0); }", "the mark LOWER belongs in a struct"},
    {WITH_PARAMS("real a LOWER(0) BETWEEN(0, 1);"), "BETWEEN repeats or contradicts"},
    {WITH_PARAMS("real a[2] ORDERED SIMPLEX;"), "SIMPLEX repeats or contradicts"},
    {WITH_PARAMS("real a[2] LOWER(0) ORDERED;"), "take no bounds"},
    {WITH_PARAMS("real a ORDERED;"), "ORDERED needs an array of numbers"},
    {WITH_PARAMS("struct { real x ORDERED; } a[2];"), "ORDERED needs an array of numbers"},
    {WITH_PARAMS("struct { real x[2]; } a[2] ORDERED;"), "ORDERED needs an array of numbers"},
    {WITH_PARAMS("real a[2] CHOLESKY_CORR;"), "needs a square matrix"},
    {WITH_PARAMS("real a[2][3] CHOLESKY_CORR;"), "'a' is 2 by 3"},
    {WITH_PARAMS("real a BETWEEN(1, 1);"), "the bounds of 'a', 1 and 1, leave it no room"},
    {WITH_PARAMS("real a LOWER(log(-1));"), "leave it no room"},
    {WITH_PARAMS("real a LOWER(1 / 0);"), "'/' divides by zero"},
    {WITH_PARAMS("real a DEFAULT(1);"), "DEFAULT has no meaning in Params"},
    {WITH_PARAMS("int k;"), "'k' is int, but only real fields can be sampled"},
    {WITH_PARAMS("real a, b DERIVED LOWER(0);") DERIVE, "it takes no constraint"},
    {WITH_PARAMS("real a LOWER(p->b), b;"),
     "only sampled fields declared before it, which 'b' is not"},
    {WITH_PARAMS("real a LOWER(p->a);"), "which 'a' is not"},
    {WITH_PARAMS("real a DERIVED, b LOWER(p->a);") DERIVE, "which 'a' is not"},
    {WITH_PARAMS("real a, b LOWER(a);"), "a mark cannot read 'a'"},
    {WITH_PARAMS("real a, b LOWER(f(p));"), "there is no function 'f'"},
    {WITH_PARAMS("real alpha, b LOWER(p->alpah);"), "did you mean 'alpha'?"},
    {WITH_PARAMS("real a[2], b[2] LOWER(p->a);"), "'a' needs 1 index, not 0"},
    {WITH_PARAMS("real a[2], b LOWER(p->a[2]);"), "'a' has no index 2: they run from 0 to 1"},
    {WITH_DATA("real y LOWER(p->mu);"), "a mark cannot read 'p'"},
    {WITH_DATA("real y[2] SIMPLEX;"), "SIMPLEX has no meaning in Data"},
    {WITH_DATA("uchar y MISSING;"), "only a real can hold"},
    {WITH_DATA("real a[2], b[3] LOWER(d->a);"), "only if they have the same shape"},
    {WITH_DATA("real a[2], b[2] DEFAULT(d->a);"), "'a' needs 1 index, not 0"},
    {"typedef struct { real low[2]; } Data;" WITH_PARAMS("real a, b[2] LOWER(d->low + p->a);"),
     "may read only data"},
    {WITH_PARAMS("real a[1] UNIT_VECTOR;"), "at least 2 elements"},
    {WITH_PARAMS("real a[2][3] CHOLESKY_COV;"), "at least as many rows as columns"},
    {WITH_DATA("real y[2] CATEGORY(G);"), "CATEGORY needs an array of int"},
    {WITH_DATA("int y CATEGORY(G);"), "CATEGORY needs an array"},
    {WITH_DATA("int y[2] CATEGORY(3);"), "CATEGORY needs the name of a size"},
    {WITH_DATA("real y DERIVED DEFAULT(0);") PREPARE, "computed, not read"},
    {WITH_DATA("real y DERIVED, z LOWER(d->y);") PREPARE, "apply before 'y' is derived"},
    {WITH_DATA("real y = 1;"), "write y DEFAULT(VALUE)"},
    {PARAMS PRIOR "typedef struct { real y LOWER(0); } Predicted;" PREDICT, "take no marks"},
    {WITH_DATA("float y;"), "'y' is float, but a field of Data is real, int"},
    {WITH_DATA("unsigned long y;"), "'y' is ulong"},
    {WITH_DATA("real *y;"), "'y' is a pointer"},
    {WITH_DATA("int y : 2;"), "'y' is a bit-field"},
    {WITH_DATA("union { int a; } y;"), "'y' is a union"},
    {WITH_DATA("real y[];"), "'y' needs a length"},
    {WITH_PARAMS("real local[2];"), "'local' is a keyword"},
    {WITH_PARAMS("real a\nreal b;"), "m.cl:2: expected ';' after 'a'"},
    {WITH_PARAMS(""), "the struct 'Params' has no fields"},
    {WITH_PARAMS("real a_b;\nstruct { real b; } a;"),
     "m.cl:3: two things in Params would be called 'a_b'"},
    {WITH_PARAMS("real a[2], a_dim_0;"), "would be called 'a_dim_0'"},
    {WITH_PARAMS("real draw;"), "'draw' names an axis in the output"},
    {WITH_PARAMS("real simrun_a;"), "those that start with simrun_ are reserved"},
    {"typedef real Params;" PRIOR, "declare Params as: typedef struct { ... } Params;"},
};

START_TEST(faults_name_their_cause) {
    assert_refused(load_model(faults[_i].text), faults[_i].expected);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, structs_have_the_layout_of_c);
    tcase_add_loop_test(tests, data_exists_even_if_empty_or_absent, 0, 2);
    tcase_add_test(tests, literal_and_repeated_axes_are_named_after_their_field);
    tcase_add_test(tests, a_mark_belongs_to_the_name_before_it);
    tcase_add_test(tests, marks_reach_the_fields_of_nested_structs);
    tcase_add_loop_test(tests, arguments_have_the_values_of_c, 0, LENGTH(values));
    tcase_add_loop_test(tests, faults_name_their_cause, 0, LENGTH(faults));
}
