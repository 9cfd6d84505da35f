// The shape of the likelihood in strips. tests/posterior/test_strips.py checks its numbers.
#include "model_support.h"

#include "passes/widen/strips.h"

#define STRUCTS                                                                                  \
    "typedef struct { real y[200], x[200][3]; char few[40][2]; int group[200]; } Data; typedef " \
    "struct { real a, b[3]; } Params;\n#define OBSERVATIONS 200\n"
#define TERM "(shared const Params *p, global const Data *d, int i"
#define LIKELIHOOD_IS(body) "real log_likelihood" TERM ") {" body "} "
#define BY_HAND(body) LIKELIHOOD "real log_likelihood_grad" TERM ", shared Params *g) {" body "} "
#define SUM_OF(term) "real s = 0; for (int k = 0; k < 3; k++) s += " term "; return s * s;"

static Strips strips;

static const char *in_strips(const char *functions, bool with_gradient) {
    assert_ok(load_model(arena_printf(arena, err, STRUCTS "%s", functions)));
    Source source = source_new(arena);
    assert_ok(strips_write(model.subject, with_gradient, &strips, &source, err));
    const char *text = source_finish(&source, err);
    assert_ok(text);
    return strips.count ? strstr(text, "void simrun_observe_strips") : text;
}

static const Example vectorised[] = {
    {LIKELIHOOD_IS(SUM_OF("d->x[i][k] * p->b[k]")), "tiles[strip].x[k][vector * 16 + slot]"},
    {LIKELIHOOD_IS("return sin(dot_product(d->x[i], p->b, 3));"),
     "tiles[strip].x[k][vector * 16 + slot]"},
    {LIKELIHOOD_IS("global const real *row = d->x[i];" SUM_OF("row[k] * p->b[k]")),
     "tiles[strip].x[k][vector * 16 + slot]"},
    {LIKELIHOOD_IS("if (isnan(d->y[i])) return 0;" SUM_OF("d->x[i][k] * p->b[k]")), "in_branch"},
    {LIKELIHOOD_IS("if (i < 3) return 0; int t = i - 1;" SUM_OF("d->y[t - k] * p->b[k]")),
     "slot) - 1 - k]"},
    {LIKELIHOOD_IS("real t[3]; for (int k = 0; k < 3; k++) t[k] = p->b[k] * d->y[i]; "
                   "return log_sum_exp_array(t, 3);"),
     "t[k][vector * 16 + slot]"},
    {BY_HAND("for (int k = 0; k < 3; k++) g->b[k] += d->x[i][k]; return 0;"), "slot"},
};

START_TEST(leaves_no_lane_to_its_turn) {
    const char *code = in_strips(vectorised[_i / 2].text, _i % 2);
    ck_assert_uint_eq(strips.count, divide_up(200, strips.width));
    assert_contains(code, vectorised[_i / 2].expected);
    for (const char *at = code; (at = strstr(at + 1, "SIMRUN_IN_TURN"));)
        ck_assert_msg(strncmp(strstr(at, "for ("), "for (int slot", 13) != 0, "%s", code);
}

START_TEST(scatters_in_a_loop_of_its_own) {
    const char *code =
        in_strips(LIKELIHOOD_IS("return normal_lpdf(d->y[i], p->b[d->group[i]], p->a);"), true);
    assert_contains(code, "d_a[slot] +=");
    const char *scatter = strstr(code, "grad->b[d->group[");
    ck_assert_msg(scatter && scatter > strstr(strstr(code, "normal_lpdf"), "SIMRUN_IN_TURN"), "%s",
                  code);
}

static const char *const left_alone[] = {
    BY_HAND("g->a = g->a * 0.5 + d->y[i]; return 0;"),
    LIKELIHOOD_IS("printf(\"%d\", i); return p->a;"),
    BY_HAND("g->a = 1; return 0;"),
    BY_HAND("g->a += 1; return g->b[0];"),
    BY_HAND("union { real r; } u = {p->a}; g->a += u.r; return 0;"),
    LIKELIHOOD_IS("real big[20000]; for (int k = 0; k < 20000; k++) big[k] = p->a * d->y[i]; "
                  "return big[i];"),
};

START_TEST(leaves_alone_what_it_cannot_reorder_or_hold) {
    ck_assert_str_eq(in_strips(left_alone[_i], true), "");
    ck_assert_uint_eq(strips.count, 0);
}

START_TEST(transposes_rows_and_stops_at_a_short_table) {
    in_strips(LIKELIHOOD_IS("return p->a * d->x[i][2] + (i < 40 ? d->few[i][1] : 0);"), true);
    char *data = arena_alloc(arena, model_struct(&model, "Data")->bytes, 1, err);
    char *tile = arena_alloc(arena, strips_tile_bytes(&strips), 1, err);
    assert_ok(data && tile);
    for (size_t i = 0; i < 600; i++)
        scalar_store(SCALAR_FLOAT, data + field_offset(field_of("Data", "x"), i), (double)i);
    for (size_t i = 0; i < 80; i++)
        data[field_offset(field_of("Data", "few"), i)] = (char)i;
    size_t width = strips.width;
    ck_assert_uint_eq(strips_tile_bytes(&strips), width * (3 * sizeof(float) + 2));
    for (size_t strip = 0; strip < strips.count; strip++) {
        strips_fill_tile(&strips, data, strip, tile);
        for (size_t lane = 0; lane < width; lane++) {
            size_t i = min_size(strip * width, 200 - width) + lane;
            ck_assert(scalar_load(SCALAR_FLOAT, tile + (2 * width + lane) * sizeof(float)) ==
                      (double)(3 * i + 2));
            ck_assert(i >= 40 || tile[(3 * sizeof(float) + 1) * width + lane] == (char)(2 * i + 1));
        }
    }
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, leaves_no_lane_to_its_turn, 0, 2 * LENGTH(vectorised));
    tcase_add_test(tests, scatters_in_a_loop_of_its_own);
    tcase_add_loop_test(tests, leaves_alone_what_it_cannot_reorder_or_hold, 0, LENGTH(left_alone));
    tcase_add_test(tests, transposes_rows_and_stops_at_a_short_table);
}
