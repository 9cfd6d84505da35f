#include "model_support.h"

#include <sys/stat.h>
#include <unistd.h>

#include "model/reading.h"

// The tokens between `const int probe[] = {` and its `}`, joined by single spaces.
static const char *probe(void) {
    TokenRange tokens = tokens_all(&unit_of(&model)->preprocessed.tokens);
    size_t name = 0;
    while (name < tokens.count && !token_is(&tokens.items[name], "probe"))
        name++;
    size_t open = name + 4;
    ck_assert_uint_lt(open, tokens.count);
    Text text = {.arena = arena};
    for (size_t i = open + 1; i < tokens_closing(tokens, open); i++)
        text_printf(&text, "%s%s", i > open + 1 ? " " : "", tokens.items[i].text);
    return text_finish(&text, err);
}

#define PROBE(code) "\nconst int probe[] = {" code "};\n" PARAMS PRIOR
#define CHOICE(condition) "#if " condition "\n#define V 1\n#else\n#define V 0\n#endif" PROBE("V")

static const Example expansions[] = {
    {"#define TWICE(x) (2 * (x))" PROBE("TWICE(TWICE(1))"), "( 2 * ( ( 2 * ( 1 ) ) ) )"},
    {"#define f(x) x\n#define alias f" PROBE("alias(3), f"), "3 , f"},
    {"#define a a + b\n#define b a" PROBE("a"), "a + a"},
    {"#define f(a) a * g\n#define g(a) f(a)" PROBE("f(2)(9)"), "2 * 9 * g"},
    {"#define id(x) x\n#define loop id(loop)" PROBE("id(loop)"), "loop"},
    {"#define spaced (x)" PROBE("spaced"), "( x )"},
    {"#define none() 4" PROBE("none( )"), "4"},
    {"#define join(a, b, c) a ## b ## c" PROBE(
         "join(1,2,3) join(,4,5) join(6,,7) join(8,,) join(,,)"),
     "123 45 67 8"},
    {"#define cat(a, b) a ## b\n#define xcat(a, b) cat(a, b)\n#define v 2" PROBE(
         "cat(x, v) xcat(x, v) cat(<, <)"),
     "xv x2 <<"},
    {"#define s(x) #x" PROBE("s( a  +b \"c\\n\")"), "\"a +b \\\"c\\\\n\\\"\""},
    {"#define rest(a, ...) f(__VA_ARGS__)" PROBE("rest(1, 2, (3, 4)) rest(1)"),
     "f ( 2 , ( 3 , 4 ) ) f ( )"},
    {"#define v 1\n#undef v\n#define v 2\n#define v 2" PROBE("v"), "2"},
    {"#def\\\nine v 1 \\ \r\n + 2 // note \\\n // still a note" PROBE("v /* a\nb */ 1e+3"),
     "1 + 2 1e+3"},
    {"#if 0\n it's @ \xce\xbc\n#bogus\n#if 1\n#else\n#endif\n#elif 1\n#define v 5\n#elif 1/0\n"
     "#else\n#error no\n#endif" PROBE("v"),
     "5"},
    {"#ifndef SCALE\n#define SCALE 2.5\n#endif" PROBE("SCALE"), "2.5"},
    {"#ifndef SHIFT\n#define SHIFT (-1)\n#endif" PROBE("SHIFT"), "( - 1 )"},
    {"#ifndef M_PI\n#define M_PI 3\n#endif" PROBE("M_PI REAL_EPSILON"), "M_PI REAL_EPSILON"},
    {CHOICE("SIMRUN_DOUBLE"), "0"},
    {CHOICE("1 + 2 * 3 == 7 && -7 / 2 == -3 && 7 % 4 == 3 && (1 << 40) >> 39 == 2"), "1"},
    {CHOICE("(6 & 3) == 2 && (6 | 3) == 7 && (6 ^ 3) == 5 && ~0 == -1 && 010 == 0x8"), "1"},
    {CHOICE("1 <= 1 && 1 >= 1 && 1 != 2 && !(1 < 1) && !(1 > 1) && 'a' == 97"), "1"},
    {CHOICE("defined(NOTHING) && NOTHING > 1 / 0 || unknown"), "0"},
    {CHOICE("0 ? 1 / 0 : defined SIMRUN_DOUBLE"), "1"},
};

// Most of these are no valid C, so only the preprocessor need accept them.
START_TEST(macros_expand_as_in_c) {
    (void)!load_model(expansions[_i].text);
    ck_assert_str_eq(probe(), expansions[_i].expected);
}
END_TEST

static const Example faults[] = {
    {"\n/* open", "m.cl:3: this comment never ends"},
    {"\n// C:\\ \r\nint lost;", "m.cl:3: this comment ends in a backslash"},
    {"#if 1\n", "m.cl:2: this #if has no #endif"},
    {"#endif\n", "m.cl:2: #endif has no #if"},
    {"#if 1\n#else\n#else\n#endif", "m.cl:4: #else cannot follow #else"},
    {"#if 0\n#else if 1\n#endif", "m.cl:3: write #elif"},
    {"#if\n#endif", "m.cl:2: the condition is empty"},
    {"#if 1 +\n#endif", "m.cl:2: expected a value, but the text ends here"},
    {"#if 1 / 0\n#endif", "m.cl:2: '/' divides by zero"},
    {"#if 0.5\n#endif", "m.cl:2: #if works on whole numbers"},
    {"#if SIMRUN_GPU\n#endif", "m.cl:2: #if cannot read SIMRUN_GPU"},
    {"#ifdef\n#endif", "m.cl:2: 'ifdef' needs a name"},
    {"#error don't", "m.cl:2: #error don't"},
    {"#ifndef N\n#error set N\n#endif\n" PARAMS PRIOR, "m.cl:3: #error set N"},
    {"#ifndef N\n#error set N\n#endif\n)", "m.cl:3: #error set N"},
    {"#defne A 1", "did you mean #define?"},
    {"#define A 1\n#define A 2", "m.cl:3: A is already defined differently, at m.cl:2"},
    {"#define F(a, 1) a", "m.cl:2: the parameters of F"},
    {"#define F(a) a ##", "m.cl:2: ## needs something on each side"},
    {"#define F(a) #b", "m.cl:2: # must come before"},
    {"#define F(a, b) a\nF(1)", "m.cl:3: the macro F takes 2 arguments, not 1"},
    {"#define F(a) a\nF(1", "m.cl:3: the arguments of F lack their ')'"},
    {"#define F(a, b) a ## b\nF(+, x)", "m.cl:3: ## cannot join '+' and 'x'"},
    {"#define SIMRUN_X 1", "m.cl:2: 'SIMRUN_X' needs another name"},
    {"#include <math.h>", "m.cl:2: there is no <math.h>: OpenCL C has its maths built in"},
    {"#include <simrun/posterio.h>", "did you mean <simrun/posterior.h>?"},
    {"#include <simrun/world.h>",
     "m.cl:2: a model has one kind, and this one is already posterior"},
    {"#include \"gone.h\"", "m.cl:2: cannot read 'gone.h'"},
    {"#include \".\"", "m.cl:2: cannot include '.': it is not a plain file"},
    {"#include \"m.cl\"", "includes nest past the limit of 32"},
    {"const real a = \xe2\x88\x92 1;", "m.cl:2: '\xe2\x88\x92' is not ASCII"},
    {"const real a = 1; # one", "m.cl:2: a directive starts its line"},
    {"const char a[] = \"b;", "m.cl:2: this quote (\") is never closed"},
};

START_TEST(faults_name_their_line) {
    assert_refused(load_model(faults[_i].text), faults[_i].expected);
}
END_TEST

START_TEST(a_model_names_its_kind) {
    write_file("m.cl", PARAMS PRIOR);
    assert_refused(model_read(arena, &config, &model, err),
                   "m.cl: a model starts by naming its kind");
}
END_TEST

START_TEST(precision_reaches_conditions) {
    config.device.precision = PRECISION_DOUBLE;
    assert_ok(load_model(CHOICE("SIMRUN_DOUBLE")));
    ck_assert_str_eq(probe(), "1");
}
END_TEST

START_TEST(line_endings_and_byte_order_marks_change_nothing) {
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    const char *end = endings[_i];
    write_file("m.cl", arena_printf(arena, err,
                                    "\xEF\xBB\xBF#include <simrun/posterior.h>%s#define V \\%s 7%s"
                                    "const int probe[] = {V}; // seven%s" PARAMS PRIOR,
                                    end, end, end, end));
    assert_ok(model_read(arena, &config, &model, err));
    ck_assert_str_eq(probe(), "7");
    ck_assert_int_eq(model_function(&model, "log_prior")->origin.line, 5);
}
END_TEST

START_TEST(includes_are_found_beside_their_file_and_read_once) {
    ck_assert_int_eq(mkdir("my parts", 0700), 0);
    write_file("my parts/a.h", "#pragma once\n#include \"b.h\"\n");
    write_file("my parts/b.h", "\nreal helper(void) { return 1; }");
    assert_ok(read_model("#include \"my parts/a.h\"\n#include \"./my parts/a.h\"\n" PARAMS PRIOR));
    ck_assert_int_eq(unlink("my parts/b.h"), 0);
    assert_ok(model_resolve(&model, err));
    ck_assert_uint_eq(model.files.count, 3);
    ck_assert_str_eq(model_function(&model, "helper")->origin.file, "my parts/b.h");
    ck_assert_int_eq(model_function(&model, "helper")->origin.line, 2);
}
END_TEST

START_TEST(pragmas_are_kept_with_their_macros_expanded) {
    assert_ok(load_model(
        "#define WAYS 4\nvoid f(void) {\n#pragma unroll WAYS\nfor (;;) {} }" PARAMS PRIOR));
    const Statement *pragma = model_function(&model, "f")->body.items[0]->hints.items[0];
    ck_assert_str_eq(pragma->text, "#pragma unroll");
    ck_assert(is_literal(pragma->value, 4));
}
END_TEST

// `start`, then `step` with %1$d and %2$d counting up one apart, then `end`.
static const struct {
    const char *start, *step;
    int count;
    const char *end, *expected;
} excesses[] = {
    {"", "// %1$d %2$d ........................\n", 40000, "", "larger than the limit of 1 MB"},
    {"", "#define a%1$d a%2$d a%2$d\n", 40, "a0", "limit of 1000000 tokens"},
    {"", "#define a%1$d(x) a%2$d(x x)\n", 40, "a0(1)", "limit of 1000000 tokens"},
    {"", "#define a%1$d(x) a%2$d(x ## x)\n", 40, "a0(1)", "limit of 4096 characters"},
    {"", "#define a%1$d a%2$d\n", 300, "a0", "macros nest past the limit of 200"},
    {"", "#if %1$d < %2$d\n", 300, "", "#if nests past the limit of 200"},
    {"#if ", "%1$d ? %2$d : ", 3000, "0\n#endif", "limit of 2000 operators"},
    {"#if ", "%1$d + %2$d + ", 600, "0\n#endif", "1000 terms"},
    {"typedef struct { real a LOWER(", "%1$d + %2$d + ", 300, "0); } Data;", "1000 terms"},
    {"const int a = ", "(%1$d + %2$d + ", 300, "", "brackets nest past the limit of 200"},
    {"void f(void) {", "while (%1$d < %2$d) ", 300, ";}", "the code nests past the limit of 200"},
    {"const int a = 0", " + A%1$d_%2$d", 300, ";", "limit of 256 sizes"},
    {"typedef real T0;", "typedef struct { T%1$d a; } T%2$d;", 40, "typedef T40 Data;",
     "structs nest past the limit of 32"},
    {"typedef real T0;", "typedef struct { T%1$d a, b; } T%2$d;", 30, "typedef T30 Data;",
     "limit of 4096 fields"},
    {"typedef real T0;", "typedef T%1$d T%2$d[1];", 9, "typedef struct { T9 a; } Data;",
     "limit of 8 axes"},
    {"void f0(void);", "void f%2$d(void); void f%1$d(void) { f%2$d(); }", 300, "",
     "calls nest past the limit of 200"},
};

START_TEST(input_past_a_limit_is_refused) {
    Text text = {.arena = arena};
    text_printf(&text, "%s", excesses[_i].start);
    for (int i = 0; i < excesses[_i].count; i++)
        text_printf(&text, excesses[_i].step, i, i + 1);
    text_printf(&text, "%s", excesses[_i].end);
    assert_refused(load_model(text_finish(&text, err)), excesses[_i].expected);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, macros_expand_as_in_c, 0, LENGTH(expansions));
    tcase_add_loop_test(tests, faults_name_their_line, 0, LENGTH(faults));
    tcase_add_test(tests, a_model_names_its_kind);
    tcase_add_test(tests, precision_reaches_conditions);
    tcase_add_loop_test(tests, line_endings_and_byte_order_marks_change_nothing, 0, 3);
    tcase_add_test(tests, includes_are_found_beside_their_file_and_read_once);
    tcase_add_test(tests, pragmas_are_kept_with_their_macros_expanded);
    tcase_add_loop_test(tests, input_past_a_limit_is_refused, 0, LENGTH(excesses));
}
