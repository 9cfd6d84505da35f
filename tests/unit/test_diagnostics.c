#include "chains.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "stats/moments.h"
#include "stats/rank_stream.h"

static RankFigures figures_of(const double *x, size_t chains, size_t draws, bool wide) {
    RankPlan plan;
    RankScratch scratch;
    assert_ok(rank_plan_create(arena, chains, draws, &plan, err));
    assert_ok(rank_scratch_create(arena, &plan, &scratch, err));
    Reals copy = {arena_alloc(arena, chains * draws, real_size(wide), err), wide};
    assert_ok(copy.items);
    for (size_t i = 0; i < chains * draws; i++)
        if (wide)
            ((double *)copy.items)[i] = x[i];
        else
            ((float *)copy.items)[i] = (float)x[i];
    return rank_figures(copy, &scratch);
}

static Moments moments_of(double *x, RunShape shape, size_t stretch) {
    Moments moments = {0};
    for (size_t chain = 0; chain < shape.chains; chain++) {
        ChainSums sums;
        for (size_t first = 0; first < shape.draws; first += stretch)
            chain_sums_add(&sums, (Reals){x + chain * shape.draws + first, true}, 1, first,
                           min_size(stretch, shape.draws - first), shape.draws);
        moments_add_chain(&moments, &sums, shape);
    }
    return moments;
}

START_TEST(the_normal_quantile_inverts_erfc) {
    for (int step = -700; step <= 400; step++) {
        double z = step / 100.0;
        ck_assert_double_eq_tol(normal_quantile(erfc(-z / M_SQRT2) / 2), z, 2e-9 * fabs(z) + 1e-15);
    }
}
END_TEST

START_TEST(sorting_orders_numbers_of_every_size_and_sign) {
    enum { COUNT = 5000 };
    static double doubles[COUNT];
    static float floats[COUNT];
    static bool seen[COUNT];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT; i++) {
        double any = ldexp(next_normal(&seed), (int)(260 * next_uniform(&seed)) - 150);
        double close = 1 + 1e-13 * next_normal(&seed), tied = round(next_normal(&seed));
        doubles[i] = i % 3 == 0 ? any : i % 3 == 1 ? close : tied;
        floats[i] = (float)doubles[i];
    }
    Reals values = _i ? (Reals){doubles, true} : (Reals){floats, false};
    SortEntry *memory;
    assert_ok(NEW(arena, memory, 2 * COUNT, err));
    memset(seen, 0, sizeof seen);
    Sorted sorted = sort_reals(values, COUNT, memory);
    for (size_t i = 0; i < COUNT; i++) {
        size_t position = sorted.entries[i].position;
        ck_assert(!seen[position] && sorted.values[i] == real_at(values, position) &&
                  (i == 0 || sorted.values[i - 1] <= sorted.values[i]));
        seen[position] = true;
    }
}
END_TEST

START_TEST(the_transform_and_the_direct_sums_agree) {
    static const size_t lengths[] = {2, 3, 64, 65, 1500};
    Series series = {.chains = 1 + 9 * ((size_t)_i % 3), .length = lengths[_i]};
    size_t count = series.chains * series.length;
    double *x = ar1_chains(series.chains, series.length, 0.9, 2);
    assert_ok(NEW(arena, series.values, count, err));
    for (size_t i = 0; i < count; i++)
        series.values[i] = (float)x[i];
    Spectrum spectrum;
    assert_ok(spectrum_create(arena, series.length, &spectrum, err));
    const double *products = all_lagged_products(series, &spectrum);
    for (size_t lag = 0; lag < series.length; lag++)
        ck_assert_double_eq_tol(products[lag], lagged_products(series, lag), 1e-6 * products[0]);
}
END_TEST

// The estimate sums about 3 tau autocorrelations, so its relative variance is about 12 tau / N
// (Madras and Sokal). Antithetic chains sum as many, for a smaller total.
START_TEST(ar1_chains_have_their_exact_effective_size) {
    static const struct {
        size_t chains, draws;
        double rho;
    } cases[] = {
        {4, 50000, 0}, {1, 200001, 0.7}, {128, 4000, 0.5}, {4, 100000, -0.3}, {2, 500000, 0.99}};
    size_t chains = cases[_i].chains, draws = cases[_i].draws;
    double rho = cases[_i].rho, count = (double)(chains * draws);
    double tau = (1 + rho) / (1 - rho), memory = fmax(tau, 1 / tau);
    double error = sqrt(12 * memory / count) * fmax(1, 1 / tau);
    RankFigures figures = figures_of(ar1_chains(chains, draws, rho, 3), chains, draws, false);
    ck_assert_double_eq_tol(figures.ess_bulk * tau / count, 1, 4 * error);
    ck_assert_double_eq_tol(figures.ess_mean * tau / count, 1, 4 * error);
    ck_assert_double_eq_tol(figures.q95, 1.644854, 4 * 2.113 * sqrt(memory / count));
    if (rho == 0)
        ck_assert_double_eq_tol(figures.ess_tail / count, 1, 4 * error);
}
END_TEST

// R-hat of [chains][length] by its definition, with ranks found by counting.
static double plain_rank_rhat(const double *x, size_t chains, size_t length) {
    size_t count = chains * length;
    Spread means = {0}, variances = {0};
    for (size_t chain = 0; chain < chains; chain++) {
        Spread scores = {0};
        for (size_t i = chain * length; i < (chain + 1) * length; i++) {
            double rank = 0.5;
            for (size_t j = 0; j < count; j++)
                rank += x[j] < x[i] ? 1 : x[j] == x[i] ? 0.5 : 0;
            spread_add(&scores, normal_quantile((rank - 0.375) / ((double)count + 0.25)));
        }
        spread_add(&means, scores.mean);
        spread_add(&variances, spread_variance(scores));
    }
    return sqrt(spread_variance(means) / variances.mean + 1 - 1 / (double)length);
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double plain_rhat(const double *x, size_t chains, size_t draws) {
    size_t half = draws / 2, count = 2 * chains * half;
    double *split, *sorted;
    assert_ok(NEW(arena, split, count, err) && NEW(arena, sorted, count, err));
    for (size_t i = 0; i < count; i++)
        split[i] = sorted[i] = x[i / (2 * half) * draws + i / half % 2 * (draws - half) + i % half];
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    double bulk = plain_rank_rhat(split, 2 * chains, half);
    for (size_t i = 0; i < count; i++)
        split[i] = fabs(split[i] - (sorted[count / 2 - 1] + sorted[count / 2]) / 2);
    return fmax(bulk, plain_rank_rhat(split, 2 * chains, half));
}

START_TEST(rhat_follows_its_definition_with_ties_and_odd_lengths) {
    uint64_t seed = 4;
    for (int round_number = 0; round_number < 100; round_number++) {
        size_t chains = 2 + (size_t)(4 * next_uniform(&seed));
        size_t draws = 8 + (size_t)(40 * next_uniform(&seed));
        double grid = exp2(round_number % 12), *x = ar1_chains(chains, draws, 0.3, seed);
        for (size_t i = 0; i < chains * draws; i++)
            x[i] = round(x[i] * grid * (i < draws ? 3 : 1));
        ck_assert_double_eq_tol(figures_of(x, chains, draws, round_number % 2).rhat,
                                plain_rhat(x, chains, draws), 1e-6);
    }
}
END_TEST

START_TEST(doubles_keep_their_figures_at_any_offset_and_scale) {
    RunShape shape = {4, 1000, 1};
    double *x = ar1_chains(shape.chains, shape.draws, 0.5, 5);
    RankFigures before = figures_of(x, shape.chains, shape.draws, true);
    Moments plain = moments_of(x, shape, 1000);
    for (size_t i = 0; i < shape.chains * shape.draws; i++)
        x[i] = 1e-80 * (1e9 + x[i]);
    RankFigures after = figures_of(x, shape.chains, shape.draws, true);
    Moments shifted = moments_of(x, shape, 1000);
    ck_assert_double_eq_tol(after.ess_bulk / before.ess_bulk, 1, 1e-5);
    ck_assert_double_eq_tol(after.ess_mean / before.ess_mean, 1, 1e-5);
    ck_assert_double_eq_tol(1e80 * moments_sd(&shifted, shape) / moments_sd(&plain, shape), 1,
                            1e-6);
}
END_TEST

START_TEST(constants_and_tiny_runs_have_undefined_diagnostics) {
    double constant[12] = {0}, three[] = {3, 1, 2};
    RankFigures figures = figures_of(constant, 2, 6, false);
    ck_assert(figures.q50 == 0 && isnan(figures.ess_bulk) && isnan(figures.rhat));
    Moments moments = moments_of(constant, (RunShape){4, 3, 2}, 3);
    ck_assert(moments_sd(&moments, (RunShape){4, 3, 2}) == 0);
    ck_assert(isnan(nested_rhat(&moments, (RunShape){4, 3, 2})));

    figures = figures_of(three, 1, 3, false);
    ck_assert(figures.q50 == 2 && isnan(figures.ess_tail));
    ck_assert_double_eq_tol(figures.q95, 2.9, 1e-12);
    ck_assert(figures_of(three, 1, 1, true).q5 == 3);
}
END_TEST

// Superchains {1 3, 3 5} and {6 8, 10 12} have means 3 and 9, so B = 18. Their chains' means have
// variances 2 and 8, and every chain has variance 2, so W = 7. The fifth chain is left out.
START_TEST(moments_and_nested_rhat_match_a_worked_example) {
    double x[] = {1, 3, 3, 5, 6, 8, 10, 12, 21, 21};
    RunShape shape = {5, 2, 2};
    Moments moments = moments_of(x, shape, 1);
    ck_assert_double_eq_tol(moments_mean(&moments), 9, 1e-14);
    ck_assert_double_eq_tol(moments_sd(&moments, shape), sqrt(460.0 / 9), 1e-14);
    ck_assert_double_eq_tol(nested_rhat(&moments, shape), sqrt(1 + 18.0 / 7), 1e-14);
    ck_assert_uint_eq(moments.frozen_chains, 1);
}
END_TEST

START_TEST(moments_ignore_the_stretches_and_count_what_is_not_finite) {
    RunShape shape = {6, 101, 3};
    double *x = ar1_chains(shape.chains, shape.draws, 0.5, 6);
    Moments whole = moments_of(x, shape, 101), pieces = moments_of(x, shape, 7);
    ck_assert_mem_eq(&whole, &pieces, sizeof whole);
    x[0] = x[150] = NAN;
    x[160] = INFINITY;
    x[605] = -INFINITY;
    pieces = moments_of(x, shape, 7);
    ck_assert_uint_eq(pieces.non_finite, 4);
    ck_assert(isnan(moments_mean(&pieces)));
}
END_TEST

// Gives the number of passes too.
static RankFigures streamed_figures(double *x, RunShape shape, double *sample, size_t sample_size,
                                    size_t *passes) {
    StreamPlan plan = {shape, sample_size, true};
    StreamScratch scratch;
    RankStream *stream;
    assert_ok(NEW(arena, stream, 1, err) && rank_stream_create(arena, &plan, stream, err) &&
              stream_scratch_create(arena, &plan, &scratch, err));
    Moments moments = moments_of(x, shape, shape.draws);
    rank_stream_start(stream, &moments,
                      sort_reals((Reals){sample, true}, sample_size, scratch.entries));
    size_t count = shape.chains * shape.draws;
    for (*passes = 1; *passes < 20; ++*passes) {
        for (size_t first = 0; first < count; first += 777)
            rank_stream_add(stream, (Reals){x + first, true}, min_size(777, count - first),
                            &scratch);
        if (rank_stream_end_pass(stream, &scratch))
            break;
    }
    return stream->figures;
}

// Ties, gaps, rising order and wide ranges, with samples that are small or do not represent them.
START_TEST(streamed_quantiles_are_exact_whatever_the_sample) {
    uint64_t seed = 7;
    size_t most_passes = 0;
    for (int round_number = 0; round_number < 60; round_number++) {
        RunShape shape = {(size_t)exp2(8 * next_uniform(&seed)), 1, 1};
        shape.draws += (size_t)exp2(17 * next_uniform(&seed)) / shape.chains;
        size_t count = shape.chains * shape.draws, passes;
        double *x = ar1_chains(shape.chains, shape.draws, 0.5, seed);
        for (size_t i = 0; i < count; i++) {
            double forms[] = {x[i],           round(2 * x[i]), fmax(x[i], 0),
                              exp(40 * x[i]), (double)i,       x[i] + (i < count / 2 ? 1e9 : 0)};
            x[i] = forms[round_number % LENGTH(forms)];
        }
        size_t sample_size = 1 + (size_t)(pow(next_uniform(&seed), 4) * (double)(count - 1));
        RankFigures found = streamed_figures(x, shape, x, sample_size, &passes);
        RankFigures expected = figures_of(x, shape.chains, shape.draws, true);
        ck_assert(found.q5 == expected.q5 && found.q50 == expected.q50 &&
                  found.q95 == expected.q95);
        most_passes = max_size(most_passes, passes);
    }
    ck_assert(most_passes > 2 && most_passes < 20);
}
END_TEST

// Any scale leaves two values as they were, and so does a sample that lacks one of them.
START_TEST(an_event_that_the_sample_missed_has_its_exact_figures) {
    RunShape shape = {7, 1001, 1};
    double *x = ar1_chains(shape.chains, shape.draws, 0.5, 8), none[100] = {0};
    size_t passes;
    for (size_t i = 0; i < shape.chains * shape.draws; i++)
        x[i] = _i && i / shape.draws == 6 && x[i] > 1;
    RankFigures found = streamed_figures(x, shape, none, LENGTH(none), &passes);
    RankFigures expected = figures_of(x, shape.chains, shape.draws, true);
    if (_i == 0) {
        ck_assert(found.q95 == 0 && isnan(found.rhat) && isnan(found.ess_bulk));
        return;
    }
    ck_assert_double_eq_tol(found.rhat, expected.rhat, 1e-5);
    ck_assert_double_eq_tol(found.ess_bulk / expected.ess_bulk, 1, 1e-4);
    ck_assert_double_eq_tol(found.ess_tail / expected.ess_tail, 1, 1e-4);
    ck_assert_double_eq_tol(found.ess_mean / expected.ess_mean, 1, 1e-4);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_normal_quantile_inverts_erfc);
    tcase_add_loop_test(tests, sorting_orders_numbers_of_every_size_and_sign, 0, 2);
    tcase_add_loop_test(tests, the_transform_and_the_direct_sums_agree, 0, 5);
    tcase_add_loop_test(tests, ar1_chains_have_their_exact_effective_size, 0, 5);
    tcase_add_test(tests, rhat_follows_its_definition_with_ties_and_odd_lengths);
    tcase_add_test(tests, doubles_keep_their_figures_at_any_offset_and_scale);
    tcase_add_test(tests, constants_and_tiny_runs_have_undefined_diagnostics);
    tcase_add_test(tests, moments_and_nested_rhat_match_a_worked_example);
    tcase_add_test(tests, streamed_quantiles_are_exact_whatever_the_sample);
    tcase_add_loop_test(tests, an_event_that_the_sample_missed_has_its_exact_figures, 0, 2);
    tcase_add_test(tests, moments_ignore_the_stretches_and_count_what_is_not_finite);
}
