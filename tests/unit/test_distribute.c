// Which loops a work-group shares. tests/posterior/test_work_groups.py checks the numbers.
#include "model_support.h"

#include "passes/distribute/distribute.h"

#define STRUCTS                                                                        \
    "typedef struct { real x[200], X[200][40]; int g[200] BETWEEN(0, 39), n; } Data; " \
    "typedef struct { real a, z[200], u[40], h[200] DERIVED, m[3][200] DERIVED; } Params;\n"
#define ARGUMENTS "Params *p, global const Data *d"
#define EACH_T "for (int t = 0; t < 200; t++) "
#define LATER_T "for (int t = 1; t < 200; t++) "
#define IN_DERIVE(body) PRIOR "void derive(shared " ARGUMENTS ") {" body "}"
#define IN_PRIOR(body) \
    DERIVE "real log_prior(shared const " ARGUMENTS ") { real lp = 0; " body " return lp; }"
#define IN_LIKELIHOOD(body)                                                           \
    "#define OBSERVATIONS 200\n" DERIVE "real log_likelihood(shared const " ARGUMENTS \
    ", int i) {" body "}"

static const struct {
    const char *functions;
    size_t scatters;
    size_t carries;
} shared_loops[] = {
    {IN_DERIVE(EACH_T "p->h[t] = p->a * p->z[t];"), 0, 0},
    {IN_DERIVE(EACH_T "p->h[199 - t] = exp(p->u[d->g[t]]);"), 1, 0},
    {IN_DERIVE("for (int k = 0; k < 3; k++) " EACH_T "p->m[k][t] = p->z[t] * p->a;"), 0, 0},
    {IN_DERIVE(LATER_T "p->h[t] = p->a * p->h[t - 1] + p->z[t];"), 0, 1},
    {IN_DERIVE("real s = 0; " EACH_T "{ s += p->z[t]; p->h[t] = s; }"), 0, 1},
    {IN_DERIVE("real s = 0; " EACH_T "{ s = s * p->a + p->z[t]; p->h[t] = s; }"), 0, 1},
    {IN_DERIVE("for (int t = 2; t < 200; t++) p->h[t] = 2 * p->h[t - 1] - p->h[t - 2] + p->z[t];"),
     0, 2},
    {IN_DERIVE("real s = 0, v = p->a; " EACH_T "{ v += p->z[t]; s += v; p->h[t] = s; }"), 0, 2},
    {IN_DERIVE(EACH_T "p->h[t] = dot_product(d->X[t], p->u, 40);"), 0, 0},
    {IN_DERIVE("multiply_vector(p->h, d->X, p->u, 200, 40);"), 0, 0},
    {IN_PRIOR(EACH_T "lp += normal_lpdf(p->z[t], 0, p->a);"), 0, 0},
    {IN_PRIOR(EACH_T "lp = lp - p->z[t] * p->z[t] + p->a;"), 0, 0},
    {IN_PRIOR("if (p->a > 3) return -INFINITY; " EACH_T "lp -= exp(p->z[t]);"), 0, 0},
    {IN_PRIOR("for (int t = 0; t < d->n; t += 2) lp -= p->a * d->x[t % 200];"), 0, 0},
    {IN_PRIOR(LATER_T "lp -= pow(p->z[t] - p->z[t - 1], 2);"), 1, 0},
    {IN_PRIOR(EACH_T "lp -= pow(p->z[d->g[t]] - p->z[d->g[199 - t]], 2); lp = -exp(lp);"), 1,
     false},
    {IN_PRIOR("real y[200]; " EACH_T "y[t] = p->z[t]; " EACH_T "lp += y[t] * y[199 - t];"), 1,
     false},
    {IN_LIKELIHOOD("return p->z[i] * p->u[d->g[i]] * p->h[d->g[i]];"), 2, 0},
    {IN_LIKELIHOOD("if (d->x[i] > 0) return 0; return p->u[i % 37];"), 1, 0},
    {IN_LIKELIHOOD("return p->u[i % 40] * p->z[i / 40];"), 2, 0},
    {IN_LIKELIHOOD("int row = i / 40; return d->X[row][i % 40] * p->u[i % 40] * p->a;"), 0, 0},
    {IN_LIKELIHOOD("return p->z[i / 4] * p->u[i % 4] * d->x[i];"), 0, 0},
    {IN_LIKELIHOOD("return p->z[i / 4] * p->u[d->g[i]];"), 2, 0},
    {IN_LIKELIHOOD("return sin(dot_product(d->X[i], p->u, 40));"), 0, 0},
};

static const Example serial_loops[] = {
    {IN_DERIVE(LATER_T "p->h[t] = tanh(p->h[t - 1]) + p->z[t];"), "not linear"},
    {IN_DERIVE(LATER_T "p->h[t] = p->h[t - 1] * p->h[t - 1];"), "not linear"},
    {IN_DERIVE(LATER_T "if (p->h[t - 1] != 0) p->h[t] = p->h[t - 1] + p->a;"), "not linear"},
    {IN_DERIVE("for (int t = 4; t < 200; t++) p->h[t] = p->h[t - 4] + p->z[t];"), "element of h"},
    {IN_DERIVE(EACH_T "p->h[d->g[t]] = p->z[t];"), "element of h"},
    {IN_DERIVE(EACH_T "p->h[t / 2] = p->z[t];"), "element of h"},
    {IN_PRIOR(EACH_T "{ if (p->z[t] > 9) return -INFINITY; lp -= p->z[t]; }"), "end early"},
    {IN_PRIOR(EACH_T "lp = fmax(lp, p->z[t]);"), "not linear"},
    {IN_PRIOR("int k = 0; " EACH_T "{ k += d->x[t] > 0; lp += k * p->a; }"), "takes k from"},
};

static Distribution distributed(const char *functions) {
    Distribution found;
    Source source = source_new(arena);
    assert_ok(load_model(arena_printf(arena, err, STRUCTS "%s", functions)));
    assert_ok(distribute_write(model.subject, (Residence){0}, &found, &source, err));
    return found;
}

START_TEST(shares_maps_sums_gathers_and_linear_recurrences) {
    Distribution found = distributed(shared_loops[_i].functions);
    ck_assert_msg(!found.serial_loops.count, "%s", found.serial_loops.items[0].reason);
    ck_assert(found.distributed > found.serial);
    ck_assert_uint_eq(found.scatters, shared_loops[_i].scatters);
    ck_assert_uint_eq(found.carries, shared_loops[_i].carries);
}

START_TEST(names_a_serial_loop_and_its_reason) {
    Distribution found = distributed(serial_loops[_i].text);
    ck_assert_uint_eq(found.serial_loops.count, 1);
    ck_assert_int_eq(found.serial_loops.items[0].origin.line, 3);
    assert_contains(found.serial_loops.items[0].reason, serial_loops[_i].expected);
}

static const struct {
    const char *functions;
    bool is_sorted;
} orders[] = {
    {IN_LIKELIHOOD("return p->u[d->g[i]] * d->x[i];"), true},
    {IN_LIKELIHOOD("int j = 39 - d->g[i]; return p->u[j] * p->m[1][j] * d->X[i][j];"), true},
    {IN_LIKELIHOOD("return p->u[d->g[i]] * p->z[i];"), false},
    {IN_LIKELIHOOD("return p->u[d->g[i]] * d->x[199 - i];"), false},
    {IN_LIKELIHOOD("return i < 5 ? 0 : p->u[d->g[i]];"), false},
    {IN_LIKELIHOOD("return p->a * d->x[i];"), false},
};

START_TEST(sorts_rows_only_where_their_order_is_free) {
    ck_assert_int_eq(distributed(orders[_i].functions).tables.key != NULL, orders[_i].is_sorted);
}

START_TEST(sorted_tables_have_every_row_once_and_give_a_work_item_runs_of_a_group) {
    Tables tables = distributed(orders[0].functions).tables;
    static struct {
        float x[200], X[200][40];
        int g[200], n;
    } data;
    for (int i = 0; i < 200; i++) {
        data.x[i] = (float)i;
        data.g[i] = i * 7 % 40;
    }
    struct {
        int g[224];
        float x[224];
    } copy = {0};
    ck_assert_uint_eq(tables_bytes(&tables), sizeof copy);
    size_t items = 2 + 3 * (size_t)_i;
    assert_ok(tables_fill(&tables, &data, items, &copy, err));
    bool is_seen[200] = {0};
    for (size_t place = 0; place < 200; place++) {
        int row = (int)copy.x[place];
        ck_assert(!is_seen[row] && copy.g[place] == data.g[row]);
        is_seen[row] = true;
        size_t next =
            place % TABLE_RUN < TABLE_RUN - 1 ? place + 1 : place + 1 + (items - 1) * TABLE_RUN;
        ck_assert(next >= 200 || copy.g[next] >= copy.g[place]);
    }
}

#define IN_PREPARE(body) PRIOR DERIVE "void prepare(global Data *d) {" body "}"
#define IN_PREDICT(body)                                                                         \
    PRIOR DERIVE "typedef struct { real y[200], s; int k[200]; } Predicted; void "               \
                 "predict(global Predicted *out, shared const " ARGUMENTS ", Context *c) {" body \
                 "}"

static const struct {
    const char *functions;
    const char *reason; // for a loop that stays serial, or NULL
    size_t own_bytes;
} fillings[] = {
    {IN_PREPARE("real s = 0; " EACH_T "s += d->x[t]; " EACH_T "d->x[t] -= s / 200;"), NULL, 0},
    {IN_PREPARE("real y[200]; " EACH_T "y[t] = d->x[t]; " EACH_T "d->x[t] = y[199 - t];"), NULL,
     800},
    {IN_PREPARE(EACH_T "d->x[t] = d->x[199 - t];"), "element of x", 0},
    {IN_PREPARE("Data old = *d; " EACH_T "d->x[t] = old.x[199 - t];"), "whole struct", 0},
    {IN_PREDICT(EACH_T "out->y[t] = rng_normal(c->rng, p->u[d->g[t]], p->a);"), NULL, 0},
    {IN_PREDICT("Rng *r = c->rng; " EACH_T "out->s += out->k[t] = rng_poisson(r, p->a);"), NULL, 0},
    {IN_PREDICT(EACH_T "do out->y[t] = rng_normal(c->rng); while (out->y[t] < 0);"), NULL, 0},
    {IN_PREDICT(LATER_T "out->y[t] = p->a * out->y[t - 1] + rng_normal(c->rng);"), NULL, 0},
    {IN_PREDICT(LATER_T "out->y[t] = rng_normal(c->rng, 0, exp(out->y[t - 1]));"), "not linear", 0},
    {IN_PREDICT("Rng r = *c->rng; " EACH_T "out->y[t] = rng_normal(&r);"), "random stream", 0},
    {IN_PREDICT("c->step = 0; " EACH_T "out->y[t] = c->step;"), "its Context", 0},
    {IN_PREDICT(EACH_T "if (p->z[t] > 0) goto end; end: out->s = 1;"), "goto", 0},
};

START_TEST(shares_the_loops_of_prepare_and_predict_or_says_why_not) {
    Distribution found = distributed(fillings[_i].functions);
    const char *reason = found.serial_loops.count ? found.serial_loops.items[0].reason : NULL;
    ck_assert_msg(!reason == !fillings[_i].reason, "%s", reason ? reason : "no loop is serial");
    if (reason)
        assert_contains(reason, fillings[_i].reason);
    ck_assert_uint_eq(found.prepare_bytes + found.predict_bytes, fillings[_i].own_bytes);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, sorts_rows_only_where_their_order_is_free, 0, LENGTH(orders));
    tcase_add_loop_test(
        tests, sorted_tables_have_every_row_once_and_give_a_work_item_runs_of_a_group, 0, 4);
    tcase_add_loop_test(tests, shares_the_loops_of_prepare_and_predict_or_says_why_not, 0,
                        LENGTH(fillings));
    tcase_add_loop_test(tests, shares_maps_sums_gathers_and_linear_recurrences, 0,
                        LENGTH(shared_loops));
    tcase_add_loop_test(tests, names_a_serial_loop_and_its_reason, 0, LENGTH(serial_loops));
}
