// Which sums count as a linear predictor. tests/posterior/test_tensor_cores.py checks the numbers.
#include "model_support.h"

#include "passes/predictor/predictor.h"

#define STRUCTS                                                                                \
    "typedef struct { real y[200], x[200][9], flat[1800]; int code[200][9], group[200], n; } " \
    "Data; typedef struct { real a, b[9], m[3][9]; int pick[9] DERIVED; } Params;\n#define "   \
    "OBSERVATIONS 200\n"
#define TERM "(shared const Params *p, global const Data *d, int i"
#define LIKELIHOOD_IS(body) "real log_likelihood" TERM ") {" body "} "
#define LOOP(head, body) LIKELIHOOD_IS("real s = 0; for (" head ") {" body "} return s * s;")
#define EACH_COLUMN(body) LOOP("int k = 0; k < 9; k++", body)
#define ADD "s += d->x[i][k] * p->b[k];"

static const struct {
    const char *functions;
    size_t columns;
} examples[] = {
    {EACH_COLUMN(ADD), 9},
    {EACH_COLUMN("s = s + p->b[k] * d->x[i][k];"), 9},
    {EACH_COLUMN("s += d->flat[9 * i + k] * p->m[1][8 - k];"), 9},
    {EACH_COLUMN("s += d->code[i][k] * p->b[k];"), 9},
    {EACH_COLUMN("real x = d->x[i][k], b = p->b[k]; s += x * b;"), 9},
    {EACH_COLUMN("int j = 8 - k; real term = d->code[i][j] * p->b[j]; s += term;"), 9},
    {LOOP("uint k = 2; k <= 7; ++k", ADD), 6},
    {LIKELIHOOD_IS("return dot_product(d->x[i], p->b, 4) * dot_product(p->m[0], d->x[i], 7);"), 7},
    {LIKELIHOOD_IS("global const real *row = d->x[i]; return dot_product(row, p->b, 9);"), 9},
    {"real mean" TERM
     ") { return dot_product(d->x[i], p->b, 9); } " LIKELIHOOD_IS("return sin(mean(p, d, i));"),
     9},

    {EACH_COLUMN("s += d->x[i][k] * p->m[d->group[i]][k];"), 0},
    {EACH_COLUMN("s += d->x[i][k] * p->m[i % 3][k];"), 0},
    {EACH_COLUMN("s += d->x[i][k] * p->b[p->pick[k]];"), 0},
    {EACH_COLUMN("s += d->x[i][k] * p->m[p->a > 0][k];"), 0},
    {EACH_COLUMN("s += d->x[i][k] * *(p->b + p->pick[k]);"), 0},
    {EACH_COLUMN("s += d->x[i][p->pick[k]] * p->b[k];"), 0},
    {EACH_COLUMN("s += d->x[i][k] * p->a * p->b[k];"), 0},
    {EACH_COLUMN("s += d->x[i][k] * exp(p->b[k]);"), 0},
    {EACH_COLUMN("s += (d->x[i][k] + s) * p->b[k];"), 0},
    {EACH_COLUMN("s -= d->x[i][k] * p->b[k];"), 0},
    {EACH_COLUMN("s = d->x[i][k] * p->b[k];"), 0},
    {EACH_COLUMN(ADD "s *= 0.5;"), 0},
    {EACH_COLUMN("real x = d->x[i][k]; x = x + s; s += x * p->b[k];"), 0},
    {EACH_COLUMN("int b = p->b[k]; s += d->x[i][k] * b;"), 0},
    {EACH_COLUMN("if (k == 4) continue;" ADD), 0},
    {EACH_COLUMN(ADD "if (s > 1) break;"), 0},
    {LOOP("int k = 0; k < d->n; k++", ADD), 0},
    {LOOP("int k = 0; k < 9; k += 2", ADD), 0},
    {LOOP("int k = 0; k < 0; k++", ADD), 0},
    {LIKELIHOOD_IS("if (i < 5) return 0; return dot_product(d->x[i - 5], p->b, 9);"), 0},
    {LIKELIHOOD_IS("i = d->group[i]; return dot_product(d->x[i], p->b, 9);"), 0},
    {LIKELIHOOD_IS("int s = 0; for (int k = 0; k < 9; k++) " ADD " return s * p->a;"), 0},
    {EACH_COLUMN(ADD) "real log_likelihood_grad" TERM ", shared Params *g) { return 0; }", 0},
};

static const char *written(const char *functions, size_t *columns) {
    assert_ok(load_model(arena_printf(arena, err, STRUCTS DERIVE "%s", functions)));
    Source source = source_new(arena);
    assert_ok(predictor_write(model.subject, false, columns, &source, err));
    return source_finish(&source, err);
}

START_TEST(finds_only_products_of_matrices) {
    size_t columns;
    assert_ok(written(examples[_i].functions, &columns));
    ck_assert_uint_eq(columns, examples[_i].columns);
}

START_TEST(frees_a_term_without_other_parameters) {
    size_t columns;
    assert_contains(written(EACH_COLUMN(ADD), &columns), "SIMRUN_ONLY_PREDICTOR 1");
}

static const char *const with_other_parameters[] = {
    LIKELIHOOD_IS("return dot_product(d->x[i], p->b, 9) + p->a;"),
    LIKELIHOOD_IS("real s = dot_product(d->x[i], p->b, 9); return p->a > 0 ? s : -s;"),
};

START_TEST(keeps_other_parameters_with_their_chain) {
    size_t columns;
    assert_contains(written(with_other_parameters[_i], &columns), "SIMRUN_ONLY_PREDICTOR 0");
}

static const struct {
    const char *functions;
    size_t columns;
} for_groups[] = {
    {EACH_COLUMN(ADD), 9},
    {EACH_COLUMN("s += d->x[i][k] * p->m[1][8 - k];"), 9},
    {LOOP("int k = 0; k < 8; k++", "s += d->x[i][k] * p->b[k + 1];"), 8},
    {EACH_COLUMN("s += d->x[i][k] * p->b[k / 2];"), 0},
    {EACH_COLUMN("s += d->x[i][k] * p->b[k - k];"), 0},
    {EACH_COLUMN("s += d->x[i][k] * p->a;"), 0},
};

START_TEST(a_work_group_needs_a_coefficient_for_each_column) {
    size_t columns;
    assert_ok(load_model(arena_printf(arena, err, STRUCTS DERIVE "%s", for_groups[_i].functions)));
    Source source = source_new(arena);
    assert_ok(predictor_write(model.subject, true, &columns, &source, err));
    ck_assert_uint_eq(columns, for_groups[_i].columns);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_work_group_needs_a_coefficient_for_each_column, 0,
                        LENGTH(for_groups));
    tcase_add_loop_test(tests, finds_only_products_of_matrices, 0, LENGTH(examples));
    tcase_add_test(tests, frees_a_term_without_other_parameters);
    tcase_add_loop_test(tests, keeps_other_parameters_with_their_chain, 0,
                        LENGTH(with_other_parameters));
}
