// What is proved, what is left to the device, and what is refused before the run.
// tests/language/test_subscripts.py runs the checks.
#include "checking.h"

static const char fields[] = "real y[N], X[N][3]; int g[N], one[N], start[N + 1], pair[N][2], n;";
static const char settings[] = "[data]\ny = 1, 2, 3, 4\nX = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12\n"
                               "g = 0, 1, 2, 1\none = 1, 2, 3, 1\nstart = 0, 1, 1, 3, 4\n"
                               "pair = 1, 2, 0, 2, 1, 2, 0, 0\nn = 3\n";

#define SUM(loop, term) "real s = 0; " loop " s += " term "; return s;"
#define AT "real at(shared const real *x, int k) { return x[k]; }"
#define FROM_A "int k = (int)p->a; "
#define LIST_TYPE                                                                                 \
    "typedef struct { int count; ushort at[3]; } List; "                                          \
    "void add(List *list, int k, bool is_in) { list->at[list->count] = k; list->count += is_in; " \
    "} "
#define FILL(last, value) \
    "List l; l.count = 0; for (int k = 0; k < " last "; k++) add(&l, " value ", p->a > k); "
#define OVER_LIST SUM("for (int k = 0; k < l.count; k++)", "p->b[l.at[k]]")

static const Case proved[] = {
    {FILL("3", "k") OVER_LIST, "0", LIST_TYPE},
    {"int n = 0, at[3]; for (int k = 0; k < 3; k++) if (p->b[k] > 0) at[n++] = k; " SUM(
         "for (int k = 0; k < n; k++)", "p->b[at[k]]"),
     "0"},
    {"int seen[3] = {0}; for (int k = 0; k < 2; k++) seen[d->g[k]]++; return p->b[seen[1]];", "0"},
    {"return d->y[i] + p->b[d->g[i]] + p->b[d->one[i] - 1];", "0"},
    {"int j = d->g[i]; global const real *row = d->X[i]; return row[j];", "0"},
    {"return p->m[d->pair[i][0]][d->pair[i][1]];", "0"},
    {"return i > 0 ? d->y[i - 1] : 0;", "0"},
    {"if (i + 1 >= N) return 0; return d->y[i + 1];", "0"},
    {"if (d->one[i] < 3) return p->b[d->one[i]]; return 0;", "0"},
    {"return d->g[i] && p->m[d->g[i] - 1][0] > 0;", "0"},
    {"return N > 9 ? d->y[9] : 0;", "0"},
    {"return d->y[(i + N - 1) % N] + d->y[i / 2] + d->y[i & 3] + d->y[min(i + 1, N - 1)];", "0"},
    {FROM_A "return p->b[clamp(k, 0, 2)] + ((uint)k < 3 ? p->b[k] : 0);", "0"},
    {FROM_A "if (k < 0 || k > 2) return 0; return p->b[k];", "0"},
    {SUM("for (int j = d->start[i]; j < d->start[i + 1]; j++)", "d->y[j]"), "0"},
    {SUM("for (int k = 2; k >= 0; k--) for (uint j = 0; j <= k; j += 2)", "p->b[k] * p->b[j]"),
     "0"},
    {"int k; for (k = 1; k < 3; k++) {} return p->b[k - 1];", "0"},
    {"real m[4]; multiply_vector(m, d->X, p->b, 2, 3); multiply_vector(m, d->X[0], p->b, 4, 2); "
     "return 0;",
     "0"},
    {"int best = 0; for (int k = 1; k < 3; k++) if (p->b[k] > p->b[best]) best = k; return best;",
     "0"},
    {"return dot_product(d->X[i], p->b, d->n) + dot_product(d->X[0], d->X[0], 12);", "0"},
    {SUM("for (int k = 0; k < 6; k++)", "at(&p->m[0][0], k) + at((shared const real *)p->m, k)"),
     "0", AT},
    {"return p->b[NEXT[i]];", "0", "const int NEXT[] = {1, 2, 0, 2};"},
    {"return p->b[d->g[i]];", "0", "void prepare(global Data *d) { d->y[0] = d->one[0] = 5; }"},
};

static const Case tested[] = {
    {FILL("4", "k % 3") OVER_LIST, "2", LIST_TYPE},
    {FILL("3", "k + 1") OVER_LIST, "1", LIST_TYPE},
    {FILL("3", "k") "((uchar *)&l)[5] = 1; " OVER_LIST, "2", LIST_TYPE},
    {FILL("3", "k") "List m = l, *q = p->a > 0 ? &l : &m; q->at[0] = 9; " OVER_LIST, "2",
     LIST_TYPE},
    {FILL("3", "k") "List m = {2, {7}}; if (p->a > 0) l = m; " OVER_LIST, "2", LIST_TYPE},
    {FILL("3", "k") "frexp(p->a, &l.count); " OVER_LIST, "2", LIST_TYPE},
    {FILL("3", "k") "spoil(&l, p->a); " OVER_LIST, "1",
     LIST_TYPE "void spoil(List *l, real a) { l->count = 4; if (a > 0) return; l->count = 0; }"},
    {"int n = 0; for (int k = 0; k < 2; k++) for (int j = 0; j < 2; j++) n += p->a > j; return "
     "p->b[n];",
     "1"},
    {"int n = 0; for (int k = 0; k < 2; k++) while (p->a > n) n++; return p->b[n];", "1"},
    {"int at[2] = {0}; for (int k = 0; k < 4; k++) at[k & 1] = at[~k & 1] + 1; return p->b[at[0]];",
     "1"},
    {"union { int k; uchar c[4]; } u; u.k = 0; u.c[1] = 1; return p->b[u.k];", "1"},
    {FROM_A "return p->b[k];", "1"},
    {FROM_A "return k < 3 ? p->b[k] : 0;", "1"},
    {FROM_A "return p->b[k % 3];", "1"},
    {FROM_A "if (k >= 0 && k < 3) { k++; return p->b[k]; } return 0;", "1"},
    {"if (d->y[i] > 3) return p->b[d->one[i]]; return 0;", "1"},
    {"if (d->one[i] < 3) { i = 2; return p->b[d->one[i]]; } return 0;", "1"},
    {"int k = 0; int *q = &k; *q = 5; return p->b[k];", "1"},
    {"int k = 0; again: if (p->b[k] > 0) { k++; goto again; } return 0;", "1"},
    {"int k = 0; switch (i) { case 1: k = 3; case 2: return p->b[k]; } return 0;", "1"},
    {SUM("for (uint k = 2; k >= 0 && s < 9; k--)", "p->b[k]"), "1"},
    {SUM("for (int k = 0, j = 0; k < 3; k++, j += 2)", "p->b[j]"), "1"},
    {SUM("for (int k = 0, j = d->n; k < 3; k++, j += 1u)", "j < 3 ? p->b[j] : 0"), "1"},
    {"return p->b[T[i] - 1];", "1", "const int T[4] = {1, 2, 3, [0] = 2};"},
    {"return p->b[T[i] + 2];", "1", "const bool T[4] = {0, 0, 0, 0.5};"},
    {"return at(p->b, 0) + at(p->m[1], 3);", "1", AT},
    {"return dot_product(d->X[i], p->b, i + 1);", "2"},
    {"return p->b[d->g[i]];", "1",
     "void prepare(global Data *d) { global int *q = d->g; q[1] = 7; }"},
};

static const Case refused[] = {
    {"return d->y[i + 1];",
     "m.cl:6: the subscript i + 1 reaches 4, but that axis of y has length 4"},
    {"int j = d->one[i]; return p->b[j];", "the subscript j is 3 at one[2]"},
    {"return p->b[d->g[i] - 1];", "is -1 at g[0]"},
    {SUM("for (int k = 0; k <= 3; k++)", "p->b[k]"), "the subscript k reaches 3"},
    {"real x[2]; x[2] = 1; return 0;", "a subscript of x is 2"},
    {"return dot_product(d->X[i], p->b, 4);",
     "dot_product needs 4 elements in argument 1, but d->X[i] has 3"},
    {"real m[4]; multiply_vector(m, d->X, p->b, N, 2); return 0;",
     "multiply_vector is told that argument 2 has rows of 2, but those of d->X have 3"},
    {"real L[2][2] = {0}; cholesky_decompose(L[1], 2); return 0;", "needs 4 elements"},
};

START_TEST(is_proved) {
    expect_of(fields, settings, proved[_i]);
}

START_TEST(is_left_to_the_device) {
    expect_of(fields, settings, tested[_i]);
}

START_TEST(is_refused_before_the_run) {
    expect_of(fields, settings, refused[_i]);
}

// 2^40 calls
START_TEST(too_much_to_prove_is_tested_instead) {
    Text text = {.arena = arena};
    text_printf(&text, "real f0(int k) { real x[2] = {0}; return x[k]; } ");
    for (int i = 1; i <= 40; i++)
        text_printf(&text, "real f%d(int k) { return f%d(k) + f%d(k); } ", i, i - 1, i - 1);
    expect_of(fields, settings, (Case){"return f40(1) + p->b[1];", "2", text_finish(&text, err)});
}

static const struct {
    const char *draw;
    size_t tested;
} draws[] = {
    {"rng_normal(c->rng) + rng_uniform(c->rng)", 0},
    {"rng_normal(c->rng, -1, 0.5) + rng_uniform(c->rng, -2, 1 / 3.0)", 0},
    {"rng_normal(c->rng, d->x[i], d->s) + rng_bernoulli(c->rng, d->s)", 0},
    {"rng_int(c->rng, i + 1) + rng_binomial(c->rng, i, 0.25) + rng_poisson(c->rng, i)", 0},
    {"noise(c->rng, 0.5) + noise(c->rng, 0)", 0},
    {"noise(c->rng, 0.5) + noise(c->rng, -0.5)", 1},
    {"rng_normal(c->rng, 0, d->x[i])", 1},
    {"rng_normal(c->rng, d->gappy[i], 1)", 1},
    {"rng_normal(c->rng, out->y, 1)", 1},
    {"rng_uniform(c->rng, d->s, 0.25)", 1},
    {"rng_int(c->rng, i) + rng_gamma(c->rng, i, 1)", 2},
    {"rng_exponential(c->rng, shrinking)", 1},
    {"rng_neg_binomial_2(c->rng, 1, 1)", 1},
};

START_TEST(only_draws_that_may_be_invalid_are_tested) {
    write_file(
        "m.cl",
        arena_printf(
            arena, err,
            "#include <simrun/trial.h>\ntypedef struct { real x[3], gappy[3] MISSING, s; } Data;\n"
            "typedef struct { real y; } Outcome;\n"
            "real noise(Rng *rng, real sd) { return rng_normal(rng, 0, sd); }\n"
            "void trial(Outcome *out, global const Data *d, Context *c) { real shrinking = 1.5;\n"
            "for (int i = 0; i < 3; i++, shrinking -= 1) out->y += %s; }",
            draws[_i].draw));
    bool ok = bind_files("[data]\nx = 1, -2, 3\ngappy = 1, nan, 3\ns = 0.5\n") &&
              model_check(&model, bound, err);
    ck_assert_msg(ok, "%s", err->message);
    ck_assert_msg(model_tested_draws(&model) == draws[_i].tested, "%s", draws[_i].draw);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, is_proved, 0, LENGTH(proved));
    tcase_add_loop_test(tests, is_left_to_the_device, 0, LENGTH(tested));
    tcase_add_loop_test(tests, is_refused_before_the_run, 0, LENGTH(refused));
    tcase_add_loop_test(tests, only_draws_that_may_be_invalid_are_tested, 0, LENGTH(draws));
    tcase_add_test(tests, too_much_to_prove_is_tested_instead);
}
