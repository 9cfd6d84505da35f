// The interpreter against values that are worked out by hand.
#include "binding.h"

#include <math.h>

#include "passes/interpreter/interpreter.h"

static const char helpers[] =
    "#include <simrun/world.h>\n"
    "typedef struct { real x; } Agent;\n"
    "typedef struct { Agent agents[AGENTS]; } World;\n"
    "#define INPUTS shared const Genome *g, global const Data *d, Context *c\n"
    "void reset(shared World *w, INPUTS) {}\n"
    "void act(Agent *me, shared const World *w, INPUTS) {}\n"
    "real fitness(shared const World *w, INPUTS) { return 0; }\n"
    "typedef struct { char tag; real v[2]; int n; } Pair;\n"
    "constant int primes[] = {2, 3, 5, [5] = 13};\n"
    "int minus(int a, int b) { return a - b; }\n"
    "Pair pair_of(real x) { return (Pair){'a', {x, 2 * x}}; }\n"
    "real twice(real x) { return 2 * x; }\n";

static Interpreter *interpreter;

// Runs `body` as that of a function `real f(Rng *r)`.
static bool interpret(const char *body, bool rounds, double *value) {
    write_file("m.cl", arena_printf(arena, err, "%sreal f(Rng *r) { %s }\n", helpers, body));
    assert_ok(bind_files(""));
    assert_ok(interpreter_new(arena, model.subject, rounds, &interpreter, err));
    Word zeros[5] = {{0}}, rng, result;
    assert_ok(interpreter_call(interpreter, "simrun_stream", zeros, LENGTH(zeros), &rng, err));
    interpreter_allow(interpreter, 10000000);
    TRY(interpreter_call(interpreter, "f", &rng, 1, &result, err));
    *value = result.real;
    return true;
}

static const struct {
    const char *body;
    double value;
} cases[] = {
    {"return -7 / 2 + -7 % 2 + (1u - 2 > 0) + (-8 >> 1);", -7},
    {"uchar a = 250; a += 10; char b = 127; b++; return a + b + (bool)0.5;", -123},
    {"int i = 0, a[3] = {0}; a[i++] += 5; a[++i] = 7; return a[0] * 100 + a[2] * 10 + i;", 572},
    {"return minus(minus(9, 1), minus(5, 3)) + primes[2] + primes[4] + primes[5];", 24},
    {"Pair a = pair_of(1), b = pair_of(10); return a.v[1] + b.v[0] + pair_of(3).v[1] + a.n;", 18},
    {"real a[2][3] = {1, 2, 3, 4}, *p = a[1]; p[1] = 9; return *p++ + *p + (p - a[0]);", 17},
    {"int n = 0; for (int i = 0;; i++) { if (i == 2) continue; if (i > 4) break; n += i; } "
     "do n *= 2; while (n < 10); return n;",
     16},
    {"int n = 0; switch (2) { default: n = 50; case 2: n += 1; case 3: n += 2; break; case 4: "
     "n = 9; } again: n *= 2; if (n < 20) goto again; return n;",
     24},
    {"real2 a = (real2)(3, 4); a.yx = a * 2; real4 b = (real4)(a, 1, -a.x); "
     "return length(a) + b.x + b.w + dot(b.zz, a);",
     24},
    {"return clamp(7, 0, 5) + abs(-3) + pow(2, 3) + mix(0, 8, 0.25) + isnan(NAN) + floor(-0.5);",
     18},
    {"return direction_of(M_PI / 6).y + lgamma(3) - log(2);", 0.5},
    {"return normal_lpdf(1, 3, 2) + log(2) + log(2 * M_PI) / 2;", -0.5},
    {"return poisson_lpmf(2, 3) + 3 - log(4.5) + binomial_lpmf(1, 2, 0.5) + log(2);", 0},
    {"real a[2][2] = {4, 2, 2, 10}, y[] = {2, 4}, mu[2] = {0}; cholesky_decompose(a, 2); "
     "return a[1][1] + multi_normal_cholesky_lpdf(y, mu, a, 2) + log(12 * M_PI);",
     2},
    {"real w[] = {1, 2, 3, 4}, b[] = {1, -1}, x[] = {1, 1}, y[2], z[2]; "
     "dense_layer(y, w, b, x, 2, 2, twice); dense_layer(z, w, b, y, 2, 2, sqrt); "
     "return dot_product(z, z, 2);",
     104},
    {"real p[] = {0.25, 0.75}, a[] = {1, 2}; return exp(dirichlet_lpdf(p, a, 2));", 1.5},
    {"real p[] = {0, 1, 0}; return rng_categorical(r, p, 3) + rng_binomial(r, 40, 1);", 41},
    // Philox's known answer for a counter and key of 0.
    {"return rng_bits(r) == 0x6627e8d5 && rng_bits(r) == 0xe169c58d;", 1},
};

// The library's polynomials are those of single precision in both arithmetics.
START_TEST(code_means_what_it_does_on_a_device) {
    for (int rounds = 0; rounds < 2; rounds++) {
        double value;
        assert_ok(interpret(cases[_i].body, rounds, &value));
        ck_assert_double_eq_tol(value, cases[_i].value, 3e-6 * fmax(fabs(cases[_i].value), 1));
    }
}
END_TEST

START_TEST(one_arithmetic_is_single_and_the_other_double) {
    static const char body[] = "real t = 0; for (int i = 0; i < 100000; i++) t += 0.1; return t;";
    float single = 0;
    double wide = 0, value;
    for (int i = 0; i < 100000; i++) {
        single += 0.1F;
        wide += 0.1;
    }
    assert_ok(interpret(body, false, &value));
    ck_assert_double_eq(value, wide);
    ck_assert_double_eq(interpreter_lossiest_sum(interpreter).share, 0);
    assert_ok(interpret(body, true, &value));
    ck_assert_double_eq(value, single);
    ck_assert_double_ge(interpreter_lossiest_sum(interpreter).share, fabs(single - wide) / wide);
}
END_TEST

// The fields span many of the stretches in which Data is widened.
START_TEST(data_are_read_as_they_were_written) {
    write_file("m.cl", "#include <simrun/trial.h>\n"
                       "typedef struct { char tag; real x; } Row;\n"
                       "typedef struct { int n; Row rows[500]; uchar last; } Data;\n"
                       "typedef struct { real y; } Outcome;\n"
                       "void trial(Outcome *out, global const Data *d, Context *c) {}\n"
                       "real f(global const Data *d, int i) {\n"
                       "    Row row = d->rows[i];\n"
                       "    return row.x + row.tag + d->n + d->last;\n"
                       "}\n");
    Text settings = {.arena = arena};
    text_printf(&settings, "[data]\nn = -7\nlast = 200");
    for (int i = 0; i < 1000; i++)
        text_printf(&settings, "%s%d",
                    i == 0     ? "\nrows_tag = "
                    : i == 500 ? "\nrows_x = "
                               : ",\n  ",
                    i < 500 ? -i % 100 : i);
    assert_ok(bind_files(text_finish(&settings, err)));
    const Layout *layout = model_struct(&model, "Data");
    float *residuals;
    assert_ok(NEW(arena, residuals, layout->bytes / sizeof(float), err));
    residuals[field_offset(layout_field(layout, "rows_x"), 321) / sizeof(float)] = 0x1p-30F;

    Object data;
    assert_ok(interpreter_new(arena, model.subject, false, &interpreter, err));
    assert_ok(
        interpreter_data(interpreter, (DataImage){bound, bound, residuals}, false, &data, err));
    for (int i = 499; i >= 0; i--) {
        Word result;
        assert_ok(interpreter_call(interpreter, "f", (Word[]){data.pointer, {.whole = i}}, 2,
                                   &result, err));
        ck_assert_double_eq(result.real, 500 + i - i % 100 + 193 + (i == 321) * 0x1p-30);
    }
}
END_TEST

static const struct {
    const char *body, *message;
} refusals[] = {
    {"real a[2] = {0}; int i = 2; return a[i];", "leaves its object"},
    {"real a[2] = {0}, *p = a; p[-1] = 1; return 0;", "leaves its object"},
    {"real *p = 0; return *p;", "leaves its object"},
    {"for (;;); return 0;", "as much work as it may"},
    {"again: goto again; return 0;", "as much work as it may"},
    {"return ilogb(2.0);", "cannot run ilogb"},
};

START_TEST(what_cannot_be_run_is_refused) {
    double value;
    assert_refused(interpret(refusals[_i].body, true, &value), refusals[_i].message);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, code_means_what_it_does_on_a_device, 0, LENGTH(cases));
    tcase_add_test(tests, one_arithmetic_is_single_and_the_other_double);
    tcase_add_test(tests, data_are_read_as_they_were_written);
    tcase_add_loop_test(tests, what_cannot_be_run_is_refused, 0, LENGTH(refusals));
}
