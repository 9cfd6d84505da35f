// The sums of independent trials that must not depend on how the trials were divided.
#include "support.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "stats/bin_grid.h"
#include "stats/sketch.h"
#include "stats/tally.h"

enum { VALUES = 12000, SHAPES = 5, BINS = 7, MANY_NUMBERS = 30000 };

static void random_values(uint64_t *state, int shape, double *values) {
    for (size_t i = 0; i < VALUES; i++) {
        double u = next_uniform(state), v = next_uniform(state);
        const double shapes[SHAPES] = {u - 0.5, 1e9 + u, v < 0.5 ? 0 : -exp(100 * u),
                                       4e9 + floor(4096 * u),
                                       i < VALUES / 2 ? 0.3 : 0.3 + u * 1e-9};
        values[i] = shapes[shape];
    }
}

// Takes the values in pieces of random length, each through a sketch of its own.
static Sketch *sketch_in_pieces(const Sketcher *sketcher, const double *values,
                                const double *weights, uint64_t *state) {
    Sketch *whole = sketch_new(arena, sketcher, err), *piece = sketch_new(arena, sketcher, err);
    assert_ok(whole && piece);
    for (size_t first = 0, count; first < VALUES; first += count) {
        size_t most = min_size(sketcher->capacity, VALUES - first);
        count = 1 + (size_t)(next_uniform(state) * (double)most);
        *piece = (Sketch){.trials = count};
        sketch_add(sketcher, piece, values + first, weights + first, count, 0);
        sketch_merge(sketcher, whole, piece);
    }
    return whole;
}

START_TEST(a_sketch_follows_from_its_values_alone) {
    static double values[VALUES], weights[VALUES];
    uint64_t state = (uint64_t)_i;
    random_values(&state, _i % SHAPES, values);
    for (size_t i = 0; i < VALUES; i++)
        weights[i] = exp(-60 * next_uniform(&state) + 20);
    Sketcher sketcher;
    CounterFormat format = counter_format_for_ratios(&(double){1e-9}, 1, false);
    assert_ok(sketcher_open(arena, _i < SHAPES ? 1 : MANY_NUMBERS, format, &sketcher, err));
    const Sketch *one = sketch_in_pieces(&sketcher, values, weights, &state);
    const Sketch *other = sketch_in_pieces(&sketcher, values, weights, &state);
    ck_assert_mem_eq(one, other, sketch_bytes(&sketcher, one->length));
}
END_TEST

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

START_TEST(a_quantile_lies_in_the_bucket_that_is_found) {
    static double values[VALUES], weights[VALUES];
    uint64_t state = (uint64_t)_i;
    random_values(&state, _i, values);
    for (size_t i = 0; i < VALUES; i++)
        weights[i] = 1;
    Sketcher sketcher;
    assert_ok(sketcher_open(arena, 1, PLAIN_COUNTS, &sketcher, err));
    const Sketch *sketch = sketch_in_pieces(&sketcher, values, weights, &state);
    qsort(values, VALUES, sizeof *values, compare);
    for (int k = 0; k < 50; k++) {
        double p = next_uniform(&state), exact = values[(size_t)ceil(p * VALUES) - 1];
        Tail tail;
        Span span = sketch_span(&sketcher, sketch, sketch_find(&sketcher, sketch, p, false, &tail));
        ck_assert(span.low <= exact && exact <= span.high);
        ck_assert(span.high - span.low <= (exact >= 4e9 ? 0 : fabs(exact) / 128));
    }
}
END_TEST

START_TEST(counters_carry_from_word_to_word) {
    CounterFormat format = {.words = 3, .fraction_bits = 100};
    uint64_t sum[3] = {UINT64_MAX, UINT64_MAX, 0}, term[3];
    counter_set(format, term, 0x1.fp-100);
    counter_add(format, sum, term);
    ck_assert_double_eq(counter_value(format, sum), 0x1p28);
    counter_set(format, term, 0.1);
    ck_assert_double_eq(counter_value(format, term), 0.1);
}
END_TEST

START_TEST(bins_that_widen_end_as_if_they_had_been_wide) {
    static double values[VALUES];
    uint64_t state = (uint64_t)_i;
    random_values(&state, _i % SHAPES, values);
    double counts[BINS] = {0}, scratch[BINS], edges[BINS + 1];
    BinGrid grid = bin_grid_new(BINS, SCALAR_DOUBLE, values[0] >= 4e9), at_once = grid;
    for (size_t i = 0; i < VALUES; i++) {
        BinGrid before = grid;
        bin_grid_cover(&grid, (Span){values[i], values[i]});
        bin_grid_move(&before, &grid, counts, scratch);
        counts[bin_grid_find(&grid, values[i])]++;
    }
    bin_grid_cover(&at_once, grid.covered);
    bin_grid_edges(&at_once, edges);
    for (size_t bin = 0; bin < BINS; bin++) {
        double count = 0;
        for (size_t i = 0; i < VALUES; i++)
            count += edges[bin] <= values[i] && values[i] < edges[bin + 1];
        ck_assert_double_eq(counts[bin], count);
    }
    ck_assert(edges[0] <= grid.covered.low && grid.covered.high < edges[BINS]);
}
END_TEST

START_TEST(a_packed_tally_loses_nothing) {
    Tally tally = {.count = 1000000000000,
                   .sum = -1.0L / 3,
                   .ratio_sum = 0,
                   .squares = 1e-200L * 1e-200L / 7,
                   .pair_squares = 1e300L * 1e300L / 7};
    PackedTally packed = tally_pack(&tally);
    Tally back = tally_unpack(&packed);
    ck_assert(back.count == tally.count && back.sum == tally.sum && back.ratio_sum == 0);
    ck_assert(back.squares == tally.squares && back.pair_squares == tally.pair_squares);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_sketch_follows_from_its_values_alone, 0, 2 * SHAPES);
    tcase_add_loop_test(tests, a_quantile_lies_in_the_bucket_that_is_found, 0, SHAPES);
    tcase_add_test(tests, counters_carry_from_word_to_word);
    tcase_add_loop_test(tests, bins_that_widen_end_as_if_they_had_been_wide, 0, 2 * SHAPES);
    tcase_add_test(tests, a_packed_tally_loses_nothing);
}
