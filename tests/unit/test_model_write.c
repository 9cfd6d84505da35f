#include "model_support.h"

#include <stdio.h>

#include "base/files.h"
#include "lang/library.h"
#include "model/reading.h"

static Source source;

// What model_write adds to the library's headers.
static const char *written(void) {
    source = source_new(arena);
    source_include(&source, "simrun/posterior.h");
    size_t start = source.text.length;
    assert_ok(model_write(&model, &source, err));
    model_write_end(&model, &source);
    const char *text = source_finish(&source, err);
    assert_ok(text);
    return text + start;
}

#define IN_FUNCTION(code) "void f(real x, Context *c) { " code " }" PARAMS PRIOR

static const Example translations[] = {
    {"static inline real g(void); extern real g(void) { return 1; }" PARAMS PRIOR,
     "SIMRUN_INLINE\nreal simrun_model_g(simrun_fault *simrun_faults) {"},
    {"__attribute__((noinline)) void g(void) {}" PARAMS PRIOR,
     "static __attribute__((noinline))\nvoid"},
    {PARAMS PRIOR, "SIMRUN_INLINE\nreal log_prior(shared const Params *p,"},
    {PARAMS PRIOR, "struct Data {char simrun_unused;"},
    {WITH_DATA(""), "struct Data {char simrun_unused;"},
    {"typedef struct { real mu; } Own; typedef Own Params;" PRIOR,
     "typedef simrun_model_Own Params;"},
    {"enum { K = 2 }; void f(void) {\n#pragma unroll K\nfor (;;) {} }" PARAMS PRIOR,
     "{\n#pragma unroll 2\n"},
    {"static const real a[] = {1, [2] = 3};" PARAMS PRIOR,
     "constant const real simrun_model_a[3] = {1, [2] = 3};"},
    {IN_FUNCTION("static const int a = 1;"), " const int a = 1;"},
    {IN_FUNCTION("x = sqrt(2) + (max)(x, x) + step(c->step, 1);"),
     "simrun_call_sqrt(2) + max(x, x) + simrun_call_step(c->step, 1);"},
    {"typedef struct Rng { int step; } Rng; int step(Rng r) { return r.step; }" IN_FUNCTION(
         "{ int step = 1; x = step; } x = step((struct Rng){.step = c->step});"),
     "x = simrun_model_step(((simrun_model_Rng){.step = c->step}), simrun_faults);"},
    {"#define MINUS -x\n#define HEX 0xe\n" IN_FUNCTION("x = -MINUS+HEX+1;"),
     "x = -(-x) + 0xe + 1;"},
    {IN_FUNCTION("x = (x - (x - x)) * ((x = 1), x ? 1 : 2);"),
     "x = (x - (x - x)) * (x = 1, x != 0 ? 1 : 2);"},
    {IN_FUNCTION("{ real x = 1; real2 v = (real2)(x, 2).yx; }"),
     "real2 v = ((real2)(x_2, 2)).s10;"},
    {"#ifndef N\n#define N 3\n#endif\n" WITH_PARAMS("real a[2][N];"),
     "#undef N\n#define N SIMRUN_SIZE_N\n"},
    {WITH_PARAMS("real a; struct { real b[3]; } c[2];"),
     "__builtin_offsetof(Params, c[1].b[2]) == 24UL"},
};

START_TEST(the_model_is_written_for_the_device) {
    assert_ok(load_model(translations[_i].text));
    assert_contains(written(), translations[_i].expected);
}
END_TEST

// NVIDIA's compiler refuses them, and no runtime for a CPU does.
START_TEST(a_callback_needs_no_variadic_macro) {
    assert_ok(load_model("#include <simrun/physics.h>\n"
                         "Shape own(const real *x, int i) { return disc_shape(x[i], 0, 1); }"
                         "void f(real x, Context *c) { Shape s = own(&x, 0);"
                         "place_apart(c, s, s, 1, own, &x); }" PARAMS PRIOR));
    const char *text = written();
    assert_contains(text, "own_simrun_callback(x0, x1) simrun_model_own(x0, x1, simrun_faults)");
    ck_assert_ptr_null(strstr(source.text.chars, "__VA_ARGS__"));
}
END_TEST

START_TEST(every_line_remembers_the_authors) {
    assert_ok(load_model("#define TWICE(x) \\\n (x + x)\n/* a\n b */ real f(real y) {\n\n "
                         "return\nTWICE(y); }" PARAMS PRIOR));
    const char *text = written(), *marker = strstr(text, "y + y");
    ck_assert_ptr_null(strstr(text, "TWICE"));
    size_t line = 1;
    for (const char *at = source.text.chars; at < marker; at++)
        line += *at == '\n';
    ck_assert_str_eq(source_origin(&source, line).file, "m.cl");
    ck_assert_int_eq(source_origin(&source, line).line, 7);
}
END_TEST

START_TEST(inlining_stops_before_it_multiplies_the_code) {
    Text text = {.arena = arena};
    text_printf(&text, PARAMS PRIOR "void f0(void) {}");
    for (int i = 0; i < 30; i++)
        text_printf(&text, "\nvoid f%d(void) { f%d(); f%d(); }", i + 1, i, i);
    assert_ok(load_model(text_finish(&text, err)));
    assert_contains(written(), "SIMRUN_INLINE\nvoid simrun_model_f5(");
    assert_contains(written(), "static\nvoid simrun_model_f1");
}
END_TEST

START_TEST(hooks_may_be_spelt_in_any_equivalent_way) {
    assert_ok(load_model(PARAMS "\n#define OBSERVATIONS 1\nstatic real inline log_likelihood("
                                "const shared Params *restrict q, __global Data const *const e, "
                                "const int n) { return 0; }"));
}
END_TEST

START_TEST(a_near_miss_of_a_hook_draws_one_warning) {
    ck_assert_ptr_nonnull(freopen("log", "w", stderr));
    assert_ok(load_model(PARAMS PRIOR
                         "\nvoid Derive(void) {}\nvoid log_lik(void) {}\nvoid prepar(void) {}"
                         "\nvoid unrelated(void) { prepar(); }"));
    ck_assert_int_eq(fflush(stderr), 0);
    const char *log = file_read_text(arena, "log", (Origin){0}, 1000, err);
    const char *first = strstr(log, "m.cl:3");
    ck_assert(first && !strstr(first + 1, "m.cl:3") && !strstr(log, "m.cl:5") &&
              !strstr(log, "m.cl:6"));
    assert_contains(log, "'Derive' is never called; did you mean the hook derive?");
    assert_contains(log, "'log_lik' is never called; did you mean the hook log_likelihood?");
}
END_TEST

#define PRIOR_AS(result, parameters) PARAMS "\n" result " log_prior(" parameters ") { return 0; }"
#define RIGHT_PRIOR                                                                           \
    "m.cl:3: the hook log_prior must be declared as: real log_prior(shared const Params *p, " \
    "global const Data *d)"

static const Example faults[] = {
    {PRIOR_AS("float", "shared const Params *p, global const Data *d"), RIGHT_PRIOR},
    {PRIOR_AS("real", "const Params *p, global const Data *d"), RIGHT_PRIOR},
    {PRIOR_AS("real", "shared Params *p, global const Data *d"), RIGHT_PRIOR},
    {PRIOR_AS("real", "shared const Params p, global const Data *d"), RIGHT_PRIOR},
    {PRIOR_AS("real", "global const Data *d, shared const Params *p"), RIGHT_PRIOR},
    {PRIOR_AS("real", "shared const Params *p"), RIGHT_PRIOR},
    {PRIOR_AS("real", "shared const Params *p, global const Data *d, int i"), RIGHT_PRIOR},
    {PRIOR_AS("real", ""), RIGHT_PRIOR},
    {PARAMS, "m.cl: a posterior model needs the hook: real log_prior("},
    {PARAMS "void logprior(void) {}", "is 'logprior' at m.cl:2 meant to be log_prior?"},
    {PRIOR, "m.cl: a posterior model needs: typedef struct { ... } Params;"},
    {PARAMS PRIOR "void derive(shared Params *p, global const Data *d);",
     "declared but never defined"},
    {WITH_PARAMS("real a, b DERIVED;"),
     "nothing fills the DERIVED field 'b'; add the hook: void derive("},
    {WITH_PARAMS("real b DERIVED;") DERIVE, "Params has nothing to sample"},
    {WITH_DATA("real b DERIVED;"), "add the hook: void prepare(global Data *d)"},
    {PARAMS PRIOR "typedef struct { real y; } Predicted;", "nothing fills Predicted"},
    {PARAMS PRIOR
     "void derive_grad(shared const Params *p, global const Data *d, shared Params *g) {}",
     "derive_grad needs this hook beside it: void derive("},
    {PARAMS PRIOR "\n" PRIOR, "m.cl:3: 'log_prior' is already defined, at m.cl:2"},
    {"int f(int n) {\nreturn f(n); }", "m.cl:3: 'f' calls itself, but OpenCL C has no recursion"},
    {"void g(void); void f(void) { g(); } void g(void) { f(); }", "'f' calls itself through 'g'"},
    {"void g(void); void f(void) { g(); }", "'g' is declared but never defined"},
    {"real f(void) { return step(0, 1); }\nreal step(int a, int b) { return 0; }",
     "m.cl:2: 'step' is used before its declaration at m.cl:3"},
    {"real total = 0;", "'total' is outside any function, so it must be const"},
    {"typedef double real;", "simrun defines 'real'"},
    {"kernel void f(void) {}", "no kernels"},
    {"void f(int simrun_i) {}", "'simrun_i' needs another name"},
    {"void f(void) { real a = 1\nreal B = 2; }", "m.cl:2: expected ';' after '1'"},
    {"void f(void) { real a = (1;\n}",
     "m.cl:2: the '(' on line 2 does not match the '}' on line 3"},
    {"void f(void) {\n" PRIOR, "m.cl:2: this '{' is never closed"},
    {"typedef struct { real a; } Params\n" PRIOR, "m.cl:2: expected ';' after 'Params'"},
    {"typedef struct { real a; }\n" PRIOR, "m.cl:2: expected a name and ';' after '}'"},
    {IN_FUNCTION("\n\tx = x^2;"),
     "m.cl:3: in C, ^ is no power; write pow(x, 2), or x * x\n    x = x^2; }"},
    {IN_FUNCTION("\n/* é */ x = y;\n"),
     "'y' is not declared\n    /* é */ x = y;\n                ^"},
    {IN_FUNCTION("x ~ normal(0, 1);"), "C has no ~ statement"},
    {IN_FUNCTION("c->step ~ poisson(1);"), "C has no ~ statement"},
    {IN_FUNCTION("target += x;"), "'target' is not declared; add up the log density"},
    {IN_FUNCTION("x = normal_lpdf(x | 0, 1);"), "between arguments write a comma"},
    {IN_FUNCTION("x <- 3;"), "write = for <-"},
    {IN_FUNCTION("x = x ** 2;"), "a power is pow(x, y)"},
    {IN_FUNCTION("for (i in 1:3) {}"), "a loop counts from 0"},
    {IN_FUNCTION("real m[2][2]; x = m[0, 1];"), "each subscript has brackets of its own"},
    {IN_FUNCTION("real v[2]; x = v[x];"), "a subscript is a whole number"},
    {IN_FUNCTION("x = step;"), "this is a function, where a number is wanted"},
    {IN_FUNCTION("x = world;"), "'world' is not declared; write c->world for that field"},
    {IN_FUNCTION("x = c->stpe;"), "Context has no field 'stpe'; did you mean 'step'?"},
    {IN_FUNCTION("Thing *t = 0;"), "there is no type 'Thing'"},
    {IN_FUNCTION("int k; real k;"), "'k' is already declared"},
    {WITH_PARAMS("real<lower=0> sigma;"), "a bound is a mark"},
    {WITH_PARAMS("vector[3] beta;"), "there is no type 'vector'; declare an array"},
};

// The parser and builtins.h must agree on which functions take any mix of numbers.
START_TEST(the_adapted_functions_are_those_of_the_header) {
    const char *header = embedded_text("simrun/math/builtins.h"), *prefix = CALL_PREFIX;
    for (const char *at = strstr(header, "#define " CALL_PREFIX); (at = strstr(at + 1, prefix));) {
        const char *name = at + strlen(prefix);
        ck_assert(is_adapted(arena_strndup(arena, name, strcspn(name, "(,"), err)));
    }
}
END_TEST

static void parse_every_body(void *context) {
    const Unit *unit = context;
    EACH_ITEM (Function, function, unit->library->parsed.tree.functions)
        if (!is_reserved(function->name) && !strstr(function->name, "_partials") &&
            strncmp(function->name, "rng_", 4) != 0)
            ck_assert_msg(library_body(unit, function)->body.count, "%s", function->name);
}

START_TEST(the_parser_reads_the_librarys_functions) {
    assert_ok(load_model("#include <simrun/physics.h>\n" PARAMS PRIOR));
    assert_ok(unit_run(unit_of(&model), false, parse_every_body, unit_of(&model), err));
}
END_TEST

START_TEST(faults_name_their_cause) {
    assert_refused(load_model(faults[_i].text), faults[_i].expected);
}
END_TEST

static const char whole_model[] = HEADER
    "#ifndef N\n#define N 4\n#endif\n#define K (N + 1)\n#define AT(a, ...) a ## s[__VA_ARGS__]\n"
    "#if N > 3 && defined(K)\n#define OBSERVATIONS N * 2\n#else\n#error small\n#endif\n"
    "enum { A = 1, B }; const real ws[B] = {1, 2}; typedef struct S { real x[2] ORDERED; } Part;\n"
    "typedef struct { real y[N][K] BETWEEN(0, sqrt(N)), top DEFAULT(1); int g[N] CATEGORY(N); } "
    "Data;\n"
    "typedef struct { Part parts[B]; real a LOWER(p->parts[0].x[1] + d->top), b DERIVED; } "
    "Params;\n"
    "real f(real (*x)[2], int n) { for (int I = 0; I < n; I++) if (I) do n--; while (n); else\n"
    "switch (n) { case A: return AT(w, 0); } return 0; }\n" DERIVE PRIOR LIKELIHOOD;

// Replaces a short stretch of the model with another stretch of it, or with nothing.
static const char *mutated(Arena *scratch, const char *text, uint64_t *state) {
    enum { LONGEST = 12 };
    double length = (double)(strlen(text) - LONGEST);
    int at = (int)(next_uniform(state) * length), from = (int)(next_uniform(state) * length);
    int cut = (int)(next_uniform(state) * LONGEST), copied = (int)(next_uniform(state) * LONGEST);
    return arena_printf(scratch, err, "%.*s%.*s%s", at, text, copied * (copied % 2), text + from,
                        text + at + cut);
}

START_TEST(a_damaged_model_is_read_or_refused_with_its_name) {
    ck_assert_ptr_nonnull(freopen("warnings", "w", stderr));
    uint64_t state = 1;
    int accepted = 0, rounds = 300;
    for (int round = 0; round < rounds; round++) {
        Arena scratch = {0};
        write_file("m.cl", round ? mutated(&scratch, whole_model, &state) : whole_model);
        if (model_read(&scratch, &config, &model, err) && model_resolve(&model, err)) {
            accepted++;
        } else {
            ck_assert_msg(round && err->status == STATUS_BAD_INPUT, "%s", err->message);
            assert_contains(err->message, "m.cl:");
        }
        arena_free(&scratch);
    }
    ck_assert(accepted > 1 && accepted < rounds);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_model_is_written_for_the_device, 0, LENGTH(translations));
    tcase_add_test(tests, a_callback_needs_no_variadic_macro);
    tcase_add_test(tests, every_line_remembers_the_authors);
    tcase_add_test(tests, inlining_stops_before_it_multiplies_the_code);
    tcase_add_test(tests, hooks_may_be_spelt_in_any_equivalent_way);
    tcase_add_test(tests, a_near_miss_of_a_hook_draws_one_warning);
    tcase_add_test(tests, the_adapted_functions_are_those_of_the_header);
    tcase_add_test(tests, the_parser_reads_the_librarys_functions);
    tcase_add_loop_test(tests, faults_name_their_cause, 0, LENGTH(faults));
    tcase_add_test(tests, a_damaged_model_is_read_or_refused_with_its_name);
}
