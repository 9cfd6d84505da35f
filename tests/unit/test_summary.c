#include "chains.h"

#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "diagnostics/measure.h"
#include "diagnostics/verdict.h"
#include "report/summary.h"
#include "stats/half_chains.h"
#include "store/result.h"

enum { BATCH_LENGTH = 37 };

static Result *start_result(RunShape shape) {
    Result *result;
    unlink("out.h5");
    assert_ok(result_create(arena, "out.h5", &result, err));
    assert_ok(result_set_count(result, "chains_per_superchain", shape.chains_per_superchain, err));
    return result;
}

static Field vector_field(const char *name, ScalarType type, size_t count) {
    const char *axis = arena_printf(arena, err, "%s_dim_0", name);
    return (Field){.name = name,
                   .type = type,
                   .rank = count > 1,
                   .count = count,
                   .axes = {{.name = axis, .length = count}}};
}

// `x` is [the field's numbers][chain][draw].
static void add_field(Result *result, RunShape shape, Field field, const double *x) {
    LeadingAxes axes = {2, {"chain", "draw"}, {shape.chains, shape.draws}, BATCH_LENGTH};
    size_t draws = shape.chains * shape.draws, size = scalar_size(field.type);
    char *values = arena_alloc(arena, draws * field.count, size, err);
    assert_ok(values);
    for (size_t k = 0; k < field.count; k++)
        for (size_t i = 0; i < draws; i++)
            scalar_store(field.type, values + (i * field.count + k) * size, x[k * draws + i]);
    Variable *variable;
    assert_ok(result_add(result, "posterior", &axes, &field, &variable, err));
    assert_ok(result_write(variable, 0, shape.draws, values, err));
}

static Analysis analyse(size_t threads) {
    Reader *reader;
    Analysis analysis;
    assert_ok(reader_open(arena, "out.h5", &reader, err));
    assert_ok(analysis_open(arena, reader, &analysis, err));
    assert_ok(analysis_measure(&analysis, threads, NULL, err));
    reader_close(reader);
    return analysis;
}

// All the warnings, a line each. The first says so if the run has not converged.
static const char *warnings_of(Result *result) {
    assert_ok(result_close(result, err));
    Analysis analysis = analyse(2);
    Diagnosis diagnosis;
    assert_ok(diagnose(arena, &analysis, &diagnosis, err));
    StringList warnings = diagnosis.warnings;
    ck_assert((diagnosis.convergence == NOT_CONVERGED) ==
              (warnings.count && strstr(warnings.items[0], "have not converged")));
    Text lines = {.arena = arena};
    for (size_t i = 0; i < warnings.count; i++)
        text_printf(&lines, "%s\n", warnings.items[i]);
    return text_finish(&lines, err);
}

static const char *warnings_for(RunShape shape, size_t count, const double *x) {
    Result *result = start_result(shape);
    add_field(result, shape, vector_field("x", SCALAR_FLOAT, count), x);
    return warnings_of(result);
}

static const char *printed(SummaryFormat format, size_t max_rows) {
    char *chars;
    size_t length;
    FILE *out = open_memstream(&chars, &length);
    assert_ok(summary_print("out.h5", (SummaryOptions){.format = format, .max_rows = max_rows}, out,
                            err));
    fclose(out);
    const char *text = arena_strndup(arena, chars, length, err);
    free(chars);
    return text;
}

static void assert_same_figures(const Quantity *a, const Quantity *b) {
    ck_assert_mem_eq(&a->moments, &b->moments, sizeof(Moments));
    ck_assert_mem_eq(&a->figures, &b->figures, sizeof(RankFigures));
}

static RankFigures sorted_figures(RunShape shape, double *x) {
    RankPlan plan;
    RankScratch scratch;
    assert_ok(rank_plan_create(arena, shape.chains, shape.draws, &plan, err));
    assert_ok(rank_scratch_create(arena, &plan, &scratch, err));
    return rank_figures((Reals){x, true}, &scratch);
}

// The first is sorted, in several groups by one thread. The others are streamed, the last in
// stretches of a chain and with its autocorrelations from batches.
START_TEST(figures_use_every_draw_whatever_the_threads) {
    static const RunShape shapes[] = {{1000, 701, 8}, {2200, 501, 8}, {3, 480001, 1}};
    RunShape shape = shapes[_i];
    size_t draws = shape.chains * shape.draws;
    double *x = ar1_chains(5 * shape.chains, shape.draws, 0.3, 2);
    Result *result = start_result(shape);
    add_field(result, shape, vector_field("a", SCALAR_FLOAT, 1), x);
    add_field(result, shape, vector_field("b", SCALAR_DOUBLE, 4), x + draws);
    assert_ok(result_close(result, err));
    Analysis one = analyse(1), many = analyse(8);
    for (size_t k = 0; k < 5; k++)
        assert_same_figures(&one.quantities[k], &many.quantities[k]);

    double *last = x + 4 * draws, sum = 0;
    for (size_t i = 0; i < draws; i++)
        sum += last[i];
    RankFigures expected = sorted_figures(shape, last), found = one.quantities[4].figures;
    ck_assert_double_eq_tol(moments_mean(&one.quantities[4].moments), sum / (double)draws, 1e-12);
    ck_assert(found.q5 == expected.q5 && found.q50 == expected.q50 && found.q95 == expected.q95);
    // From n points that are nearly independent, the ESS has a relative variance of about 12 / n.
    HalfShape half = half_shape(shape.draws / 2);
    double points = 2 * (double)(shape.chains * half.points);
    ck_assert_double_eq_tol(found.ess_bulk / expected.ess_bulk, 1, 4 * sqrt(12 / points));
    ck_assert_double_eq_tol(found.ess_mean / expected.ess_mean, 1, 4 * sqrt(12 / points));
}
END_TEST

// So few draws are sorted unless the test asks for streaming. A group reads only its own rows.
START_TEST(a_stray_chain_shows_in_its_own_quantity_among_many) {
    enum { ROWS = 1000, COLUMNS = 3, WIDTH = ROWS * COLUMNS };
    RunShape shape = {8, 100, 1};
    size_t draws = shape.chains * shape.draws;
    double *x = ar1_chains(WIDTH * shape.chains, shape.draws, 0, 8);
    for (size_t k = 0; k < WIDTH; k += 7)
        for (size_t draw = 0; draw < shape.draws / 2; draw++)
            x[k * draws + k % shape.chains * shape.draws + draw] += 8;
    Field field = {.name = "x",
                   .type = SCALAR_DOUBLE,
                   .rank = 2,
                   .count = WIDTH,
                   .axes = {{.name = "R", .length = ROWS}, {.name = "C", .length = COLUMNS}}};
    Result *result = start_result(shape);
    add_field(result, shape, field, x);
    assert_ok(result_close(result, err));
    Analysis sorted = analyse(1), streamed;
    Reader *reader;
    assert_ok(reader_open(arena, "out.h5", &reader, err));
    assert_ok(analysis_open(arena, reader, &streamed, err));
    assert_ok(analysis_measure(&streamed, 2, NULL, err));
    for (size_t k = 0; k < WIDTH; k++)
        streamed.quantities[k].moments = (Moments){0};
    assert_ok(measure_by_streaming(&streamed, 2, err));
    reader_close(reader);
    size_t wrong = 0;
    for (size_t k = 0; k < WIDTH; k++) {
        RankFigures a = sorted.quantities[k].figures, b = streamed.quantities[k].figures;
        wrong += a.q95 != b.q95 || (a.rhat > 1.1) != (k % 7 == 0) || (b.rhat > 1.1) != (k % 7 == 0);
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(each_number_of_a_very_wide_field_keeps_its_own_draws) {
    enum { WIDTH = 100000 };
    RunShape shape = {3, 5, 1};
    double *x;
    assert_ok(NEW(arena, x, WIDTH * 15, err));
    for (size_t i = 0; i < WIDTH * 15; i++)
        x[i] = (double)i;
    Result *result = start_result(shape);
    add_field(result, shape, vector_field("x", SCALAR_INT, WIDTH), x);
    assert_ok(result_close(result, err));
    Analysis analysis = analyse(2);
    size_t wrong = 0;
    for (size_t k = 0; k < WIDTH; k++)
        wrong += moments_mean(&analysis.quantities[k].moments) != x[15 * k + 7] ||
                 analysis.quantities[k].figures.q50 != x[15 * k + 7];
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

static const struct {
    RunShape shape;
    double rho;
} stationary_runs[] = {
    {{4, 2000, 1}, 0.3}, {{1, 4000, 1}, 0.3},    {{1024, 1, 16}, 0},   {{1024, 3, 16}, 0.9},
    {{1024, 4, 16}, 0},  {{1024, 20, 16}, 0.4},  {{256, 100, 8}, 0.7}, {{64, 12, 2}, 0},
    {{70, 200, 4}, 0.7}, {{512, 100, 16}, -0.6},
};

// Twelve quantities: normal, lognormal, and the indicator of a rare event.
START_TEST(stationary_chains_draw_no_warning) {
    RunShape shape = stationary_runs[_i].shape;
    size_t draws = shape.chains * shape.draws;
    double *x = ar1_chains(12 * shape.chains, shape.draws, stationary_runs[_i].rho, 3);
    for (size_t i = 4 * draws; i < 12 * draws; i++)
        x[i] = i < 8 * draws ? exp(x[i]) : x[i] > 2;
    ck_assert_str_eq(warnings_for(shape, 12, x), "");
}
END_TEST

// Each has a mean R-hat of 1.004 or so, but chance lifts the worst above 1.01.
START_TEST(thousands_of_right_quantities_are_not_faulted_by_chance) {
    enum { WIDTH = 3000 };
    RunShape shape = {4, 500, 1};
    double *x = ar1_chains(WIDTH * shape.chains, shape.draws, 0.5, 9);
    ck_assert_str_eq(warnings_for(shape, WIDTH, x), "");
    Analysis analysis = analyse(2);
    ck_assert(analysis_greatest_rhat(&analysis) > 1.01 && analysis_least_ess(&analysis) < 400);
}
END_TEST

// They are stationary, but nothing in their draws can show it.
START_TEST(short_chains_do_not_excuse_a_large_rhat) {
    static const RunShape shapes[] = {{1024, 4, 16}, {1024, 12, 32}, {64, 19, 2}, {64, 100, 2}};
    RunShape shape = shapes[_i];
    const char *warnings = warnings_for(shape, 1, ar1_chains(shape.chains, shape.draws, 0.96, 3));
    assert_contains(warnings, "not converged, as R-hat is too high: x (");
    assert_contains(warnings, "raise draws");
}
END_TEST

// R-hat is about 1.04 in both, which only the first run's length explains.
START_TEST(a_long_run_must_have_a_lower_rhat) {
    RunShape shape = {128, 200, 4};
    Result *result = start_result(shape);
    add_field(result, shape, vector_field("x", SCALAR_FLOAT, 1),
              ar1_chains(shape.chains, shape.draws, 0.8, 3));
    size_t thin = _i ? 30 : 1;
    assert_ok(
        result_set_count(result, "sampling_transitions", shape.chains * shape.draws * thin, err));
    ck_assert_int_eq(strstr(warnings_of(result), "R-hat is too high") != NULL, _i);
}
END_TEST

typedef enum {
    REMEMBERED_START,
    TWO_MODES,
    RARE_JUMPS,
    CRAWL,
    DRIFT,
    FROZEN,
    STRAY,
    TWO_SCALES
} Fault;

static double with_fault(Fault fault, const double *x, size_t chain, size_t draw) {
    switch (fault) {
    case REMEMBERED_START:
        return x[draw] + (chain / 16 % 2 ? 1 : 0);
    case TWO_MODES:
        return x[draw] + (chain % 2 ? 4 : 0);
    case RARE_JUMPS:
        return x[draw] + ((chain % 2) != (chain % 7 == 0 && draw > 200) ? 8 : 0);
    case CRAWL:
        return draw ? x[draw - 1] + 0.05 * x[draw] : x[draw];
    case DRIFT:
        return x[draw] + 0.5 * exp(-(double)draw / 10);
    case FROZEN:
        return chain % 400 == 7 ? 0.5 : x[draw];
    case STRAY:
        return x[draw] - (chain == 601 ? 4 : 0);
    default:
        return x[draw] * (chain % 2 ? 5 : 1);
    }
}

static const struct {
    RunShape shape;
    Fault fault;
    const char *warning;
} faulty_runs[] = {
    {{1024, 1, 16}, REMEMBERED_START, "remember their starting points: x[1] ("},
    {{1024, 40, 16}, REMEMBERED_START, "do not fade: x[1] ("},
    {{1024, 20, 16}, TWO_MODES, "do not fade: x[1] ("},
    {{64, 400, 4}, TWO_MODES, "separate regions: x[1] ("},
    {{64, 400, 4}, RARE_JUMPS, "separate regions: x[1] ("},
    {{4, 1000, 1}, TWO_MODES, "separate regions: x[1] ("},
    {{1024, 40, 16}, CRAWL, "R-hat is too high: x[1] ("},
    {{1024, 40, 16}, DRIFT, "still drifting: x[1] ("},
    {{1024, 20, 16}, FROZEN, "never move: x[1] (3 stuck);"},
    {{1024, 200, 16}, STRAY, "far from the rest: x[1] ("},
    {{128, 500, 8}, TWO_SCALES, "R-hat is too high: x[1] ("},
    {{4, 1000, 1}, TWO_SCALES, "R-hat is too high: x[1] ("},
};

START_TEST(a_fault_draws_a_warning_that_names_its_quantity) {
    RunShape shape = faulty_runs[_i].shape;
    double *x = ar1_chains(3 * shape.chains, shape.draws, 0.3, 4);
    for (size_t chain = 0; chain < shape.chains; chain++) {
        double *row = x + (shape.chains + chain) * shape.draws;
        for (size_t draw = 0; draw < shape.draws; draw++)
            row[draw] = with_fault(faulty_runs[_i].fault, row, chain, draw);
    }
    const char *warnings = warnings_for(shape, 3, x);
    assert_contains(warnings, faulty_runs[_i].warning);
    ck_assert_msg(!strstr(warnings, "x[0]") && !strstr(warnings, "x[2]"), "%s", warnings);
}
END_TEST

START_TEST(warnings_name_the_worst_first) {
    RunShape shape = {4, 1000, 1};
    double *x = ar1_chains(5 * shape.chains, shape.draws, 0, 5);
    static const size_t spoilt[] = {1, 4, 2, 5, 3};
    for (size_t k = 0; k < 5; k++)
        for (size_t i = 0; i < spoilt[k]; i++)
            x[k * 4000 + 700 * i] = i % 2 ? INFINITY : NAN;
    assert_contains(warnings_for(shape, 5, x),
                    "x[3] (5 draws), x[1] (4 draws), x[4] (3 draws) and 2 more;");
}
END_TEST

// Of 16,000 transitions of nuts, with the given autocorrelation and distance between two modes.
static Result *sampled_result(double rho, double gap) {
    RunShape shape = {4, 4000, 1};
    double *x = ar1_chains(shape.chains, shape.draws, rho, 5);
    for (size_t i = 0; i < 2 * shape.draws; i++)
        x[i] += gap;
    Result *result = start_result(shape);
    add_field(result, shape, vector_field("x", SCALAR_FLOAT, 1), x);
    assert_ok(result_set_text(result, "sampler", "nuts", err) &&
              result_set_count(result, "sampling_transitions", 16000, err));
    return result;
}

// The ESS is 16,000 (1 - rho) / (1 + rho).
static const struct {
    double rho;
    NamedCount count;
    const char *warning;
} counted_runs[] = {
    {0, {"sampling_divergences", 40}, NULL},
    {0,
     {"sampling_divergences", 400},
     "not converged, as 400 of 16000 transitions (2.5%) diverged"},
    {0.85, {"sampling_divergences", 40}, "funnel"},
    {0, {"sampling_non_finite", 40}, NULL},
    {0, {"sampling_non_finite", 400}, "400 of 16000 transitions (2.5%) met a density"},
    {0, {"sampling_at_limit", 16000}, NULL},
    {0.99, {"sampling_at_limit", 16000}, "raise max_depth"},
    {0, {"restarted_chains", 3}, NULL},
};

START_TEST(the_samplers_counts_matter_beside_the_effective_size) {
    Result *result = sampled_result(counted_runs[_i].rho, 0);
    assert_ok(result_set_counts(result, &counted_runs[_i].count, 1, err));
    const char *warnings = warnings_of(result);
    if (counted_runs[_i].warning)
        assert_contains(warnings, counted_runs[_i].warning);
    else
        ck_assert_str_eq(warnings, "");
}
END_TEST

START_TEST(advice_names_auto_only_where_the_user_chose_otherwise) {
    static const char *const requests[] = {"\nmcmc.sampler\tauto\n", "\nmcmc.sampler\tnuts\n"};
    for (size_t is_given = 0; is_given < LENGTH(requests); is_given++) {
        Result *result = sampled_result(0, 6);
        assert_ok(result_set_text(result, "request", requests[is_given], err));
        const char *warnings = warnings_of(result);
        assert_contains(warnings, "several modes");
        ck_assert((strstr(warnings, "sampler = auto") != NULL) == is_given);
    }
}
END_TEST

START_TEST(a_doubt_from_warm_up_is_the_verdict) {
    Result *result = sampled_result(0, 0);
    assert_ok(result_set_text(result, "doubt", "the modes could not be weighed", err));
    assert_contains(warnings_of(result), "not converged, as the modes could not be weighed\n");
    const char *first = "Not converged, as the modes could not be weighed.\n";
    ck_assert_mem_eq(printed(SUMMARY_TABLE, 0), first, strlen(first));
}
END_TEST

START_TEST(a_constant_is_no_fault_unless_everything_is) {
    RunShape shape = {128, 100, 8};
    double *x = ar1_chains(2 * shape.chains, shape.draws, 0, 6);
    for (size_t i = 0; i < shape.chains * shape.draws; i++)
        x[i] = 0.1;
    ck_assert_str_eq(warnings_for(shape, 2, x), "");
    ck_assert_ptr_null(strstr(printed(SUMMARY_TABLE, 0), "x[0]"));
    assert_contains(printed(SUMMARY_TABLE, 0), "Left out: 1 constant element.");
    for (size_t i = shape.chains * shape.draws; i < 2 * shape.chains * shape.draws; i++)
        x[i] = x[i] > 0; // among events, one that never happens is a result
    ck_assert_str_eq(warnings_for(shape, 2, x), "");
    assert_contains(printed(SUMMARY_TABLE, 0), "-         -         -      -            -\n");
    assert_contains(warnings_for(shape, 1, x), "no saved quantity changes");
}
END_TEST

START_TEST(the_smallest_runs_have_a_summary) {
    double x[] = {1, 2, 3};
    RunShape shape = {1, (size_t)_i, 1};
    assert_contains(warnings_for(shape, 1, x), "cannot be judged");
    static const char *const rows[] = {NULL, "\"x\",1,,1,1,1,,,,,\n", "\"x\",1.5,0.70710678",
                                       "\"x\",2,1,1.1"};
    assert_contains(printed(SUMMARY_CSV, 0), rows[_i]);
    assert_contains(printed(SUMMARY_TABLE, 0), "\n1 chain of ");
}
END_TEST

START_TEST(labels_stay_text_and_rows_are_shared_among_fields) {
    static const char *const labels[] = {"a,\"b\"\\", "Zürich", "007", "last"};
    RunShape shape = {4, 1000, 1};
    double *x = ar1_chains(4 * shape.chains, shape.draws, 0, 7);
    Field effect = vector_field("effect", SCALAR_FLOAT, 4);
    effect.axes[0].labels = labels;
    Result *result = start_result(shape);
    add_field(result, shape, effect, x);
    add_field(result, shape, vector_field("sigma", SCALAR_DOUBLE, 1), x);
    assert_ok(result_close(result, err));

    assert_contains(printed(SUMMARY_CSV, 0), "\n\"effect[a,\"\"b\"\"\\]\",");
    json_t *json = json_loads(printed(SUMMARY_JSON, 0), 0, NULL);
    json_t *first = json_array_get(json_object_get(json, "quantities"), 0);
    ck_assert_str_eq(json_string_value(json_object_get(first, "name")), "effect[a,\"b\"\\]");
    ck_assert(json_is_null(json_object_get(first, "nested_rhat")));
    json_decref(json);

    const char *table = printed(SUMMARY_TABLE, 3);
    assert_contains(table, "\neffect[Zürich]  ");
    assert_contains(table, "\nsigma           ");
    assert_contains(table, "... and 2 more");
    ck_assert_ptr_null(strstr(table, "007]"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, figures_use_every_draw_whatever_the_threads, 0, 3);
    tcase_add_test(tests, a_stray_chain_shows_in_its_own_quantity_among_many);
    tcase_add_test(tests, each_number_of_a_very_wide_field_keeps_its_own_draws);
    tcase_add_loop_test(tests, stationary_chains_draw_no_warning, 0, LENGTH(stationary_runs));
    tcase_add_loop_test(tests, a_fault_draws_a_warning_that_names_its_quantity, 0,
                        LENGTH(faulty_runs));
    tcase_add_test(tests, thousands_of_right_quantities_are_not_faulted_by_chance);
    tcase_add_loop_test(tests, short_chains_do_not_excuse_a_large_rhat, 0, 4);
    tcase_add_loop_test(tests, a_long_run_must_have_a_lower_rhat, 0, 2);
    tcase_add_test(tests, warnings_name_the_worst_first);
    tcase_add_loop_test(tests, the_samplers_counts_matter_beside_the_effective_size, 0,
                        LENGTH(counted_runs));
    tcase_add_test(tests, advice_names_auto_only_where_the_user_chose_otherwise);
    tcase_add_test(tests, a_doubt_from_warm_up_is_the_verdict);
    tcase_add_test(tests, a_constant_is_no_fault_unless_everything_is);
    tcase_add_loop_test(tests, the_smallest_runs_have_a_summary, 1, 4);
    tcase_add_test(tests, labels_stay_text_and_rows_are_shared_among_fields);
}
