// The shape of derived code, and refusals. tests/language/test_gradients.py checks its numbers.
#include "model_support.h"

#include "passes/derivative/gradient.h"
#include "passes/subject.h"

#define STRUCTS                                                                                \
    "typedef struct { real y[100], x[100][3]; int n, most UPPER(7); } Data; typedef struct { " \
    "real a, b[3], c[3] DERIVED; } Params; "
#define PRIOR_IS(body) "real log_prior(shared const Params *p, global const Data *d) {" body "} "
#define DERIVE_IS(body) "void derive(shared Params *p, global const Data *d) {" body "} "
#define RECURRENCE(head, step) \
    PRIOR_IS("real h = p->a; " head " h = sin(h * " step "); return h;") DERIVE

static Source source;

// NULL if the gradient is refused.
static const char *derived(const char *functions) {
    assert_ok(load_model(arena_printf(arena, err, STRUCTS "%s", functions)));
    static bool none_is_prepared[4];
    model.subject->is_prepared = none_is_prepared;
    source = source_new(arena);
    return gradient_write(model.subject, (StringList){0}, &source, err)
               ? source_finish(&source, err)
               : NULL;
}

static const char *const without_tapes[] = {
    PRIOR_IS("real lp = 0; for (int i = 0; i < 100; i++) { real mu = 0; for (int k = 0; k < 3; k++)"
             " mu += d->x[i][k] * p->b[k]; lp += normal_lpdf(d->y[i], mu, exp(p->a)); } return lp;")
        DERIVE,
    PRIOR_IS("real s = 0, mu; int i; for (i = 0; i < d->n; i++) { mu = p->a * d->y[i]; "
             "s += mu * mu; } return log(s);") DERIVE,
    PRIOR_IS("real s = 0; int at = 0; while (d->y[at] > 0) { if (at > 50) break; "
             "s += sin(p->a * d->y[at]); at += d->n; } return s * s;") DERIVE,
    PRIOR_IS("real h[100]; h[0] = p->a; for (int t = 1; t < 100; t++) h[t] = sin(h[t - 1]) * p->a; "
             "return h[99];") DERIVE,
    PRIOR DERIVE_IS("for (int k = 0; k < 3; k++) p->c[k] = p->a * p->b[k];"),
};

START_TEST(needs_no_tape) {
    const char *code = derived(without_tapes[_i]);
    assert_ok(code);
    ck_assert_msg(!strstr(code, "_tape") && !strstr(code, "_places"), "%s", code);
}

// A tape without a proved bound is a ring, indexed with %.
static const Example tapes[] = {
    {RECURRENCE("for (int t = 0; t < 40; t++)", "p->a"), "real h_tape[40];"},
    {RECURRENCE("for (int t = 9; t > 0; t -= 2)", "p->a"), "real h_tape[5];"},
    {RECURRENCE("for (int t = 0; t <= d->most; t++)", "p->a"), "real h_tape[8];"},
    {RECURRENCE("for (int s = 0; s < 6; s++) for (int t = 0; t < s; t++)", "p->a"), "_2[5];"},
    {RECURRENCE("for (int t = 0; t < d->n; t++)", "d->y[t]"), "h_tape[trips % 100]"},
    {RECURRENCE("while (h > 0.1)", "p->a"), "h_tape[trips % 512]"},
    {RECURRENCE("for (int t = 0; t < 1000000; t++)", "p->a"), "h_tape[trips % 32768]"},
    {RECURRENCE("for (uint t = 5; t >= 0 && h > 0; t--)", "p->a"), "h_tape[trips % 512]"},
};

START_TEST(sizes_tapes) {
    const char *code = derived(tapes[_i].text);
    assert_ok(code);
    assert_contains(code, tapes[_i].expected);
}

static const Example refusals[] = {
    {PRIOR_IS("\n goto end; end: return p->a;") DERIVE, "goto"},
    {PRIOR_IS("\n return as_float(as_int(p->a) + 1);") DERIVE, "as_int has no known derivative"},
    {PRIOR_IS("float2 v = p->a;\n return v[d->n];") DERIVE, "subscripts a vector"},
    {PRIOR_IS("real x = p->a;\n *(int *)&x += 1; return x;") DERIVE, "the bytes of x"},
    {"typedef union { real r; int i; } Bits; " PRIOR_IS("\n Bits b; b.r = p->a; return b.r;")
         DERIVE,
     "a union"},
    {"typedef struct { real *x; } View; " PRIOR_IS("real x = p->a;\n View v = {&x}; return *v.x;")
         DERIVE,
     "the struct v holds a pointer"},
    {PRIOR_IS("real a[4] = {p->a};\n multiply(a, a, a, 2, 2, 2); return a[0];") DERIVE,
     "the output of multiply may overlap"},
    {PRIOR_IS("\n ((shared Params *)p)->a = 1; return p->a;") DERIVE, "must stay unchanged"},
    {PRIOR DERIVE_IS("\n p->a = 2 * p->a;"), "a, which is not marked DERIVED"},
    {PRIOR DERIVE_IS("\n cholesky_decompose(p->b, 1);"), "must stay unchanged"},
    {PRIOR DERIVE_IS("\n shared real *q = d->n ? p->b : p->c; p->c[0] = q[1];"), "may point at"},
};

START_TEST(refuses_with_the_line_and_the_ways_out) {
    assert_refused(derived(refusals[_i].text), refusals[_i].expected);
    assert_contains(err->message, "m.cl:3: ");
    assert_contains(err->message, "_grad by hand");
    assert_contains(err->message, "metropolis or ensemble");
}

START_TEST(leaves_alone_what_no_parameter_reaches) {
    const char *code =
        derived("real odd(real x) { float2 v = x; goto end; end: return v.y; } " PRIOR_IS(
            "real scale = odd(d->y[0]); return scale * p->a;") DERIVE);
    assert_ok(code);
    assert_contains(code, "odd(d->y[0], ");
    ck_assert_ptr_null(strstr(code, "d_scale"));
}

START_TEST(keeps_hand_written_hooks) {
    const char *code = derived(
        PRIOR_IS("goto end; end: return 0;") DERIVE
        "real log_prior_grad(shared const Params *p, global const Data *d, shared Params *grad) "
        "{ return 0; }");
    assert_ok(code);
    assert_contains(code, "derive_grad");
    ck_assert_ptr_null(strstr(code, "log_prior_grad"));
}

START_TEST(lines_lead_back_to_the_model) {
    const char *code = derived(PRIOR_IS("\n\n real e = exp(p->a);\n return e * p->b[0];") DERIVE);
    assert_ok(code);
    size_t line = 1;
    for (const char *at = code; at < strstr(code, "grad->a +="); at++)
        line += *at == '\n';
    ck_assert_str_eq(source_origin(&source, line).file, "m.cl");
    ck_assert_int_eq(source_origin(&source, line).line, 4);
}

START_TEST(counts_private_memory) {
    assert_ok(derived("real work(real x) { real a[1000] = {x}; return a[0]; } " RECURRENCE(
        "h = work(h); for (int t = 0; t < 5000; t++)", "p->a")));
    size_t plain = gradient_private_bytes(model.subject, false);
    size_t whole = gradient_private_bytes(model.subject, true);
    ck_assert(plain >= 1000 * sizeof(float) && plain < 1100 * sizeof(float));
    ck_assert(whole >= plain + 7000 * sizeof(float) && whole < plain + 7100 * sizeof(float));
}

START_TEST(refuses_calls_that_multiply_without_end) {
    Text text = {.arena = arena};
    text_printf(&text, "real f0(real x) { return sin(x); } ");
    for (int i = 1; i <= 40; i++)
        text_printf(&text, "real f%d(real x) { return f%d(x) * f%d(x); } ", i, i - 1, i - 1);
    text_printf(&text, PRIOR_IS("return f40(p->a);") DERIVE);
    assert_refused(derived(text_finish(&text, err)), "statements");
}

START_TEST(the_model_may_take_the_solvers_name) {
    assert_ok(
        derived("real ode_rk4(real x) { return x; } " PRIOR_IS("return ode_rk4(p->a);") DERIVE));
    assert_ok(derived("\n#define ode_rk4(x) x\n" PRIOR_IS("return ode_rk4(p->a);") DERIVE));
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, needs_no_tape, 0, LENGTH(without_tapes));
    tcase_add_loop_test(tests, sizes_tapes, 0, LENGTH(tapes));
    tcase_add_loop_test(tests, refuses_with_the_line_and_the_ways_out, 0, LENGTH(refusals));
    tcase_add_test(tests, leaves_alone_what_no_parameter_reaches);
    tcase_add_test(tests, keeps_hand_written_hooks);
    tcase_add_test(tests, lines_lead_back_to_the_model);
    tcase_add_test(tests, counts_private_memory);
    tcase_add_test(tests, refuses_calls_that_multiply_without_end);
    tcase_add_test(tests, the_model_may_take_the_solvers_name);
}
