// The tuning kernel, and what the host adds to it.
#include "support.h"

#include <math.h>

#include "device/catalog.h"
#include "device/program.h"
#include "engine/posterior/protocol.h"
#include "engine/posterior/tuner.h"
#include "engine/posterior/window.h"
#include "stats/normal.h"

enum { CASES = 3, BLOCKS = 4, BLOCK_LENGTH = 8, CHAINS = BLOCKS * BLOCK_LENGTH };

typedef float Sums[CASES][BLOCKS][SIMRUN_TERM_VECTORS];

static const simrun_tuning FIRST = {
    .step_size = 0.5F, .trajectory_length = 1, .target_rejection = 0.2F};
static const simrun_tuning_rules CHEES = {.blocks = BLOCKS,
                                          .learns_step = true,
                                          .learns_length = true,
                                          .dimension = 16,
                                          .most_steps = 1000,
                                          .normal_step = 0.5F};

static struct {
    Device *device;
    Kernel *tune;
    Buffer *sums, *tuning;
} bench;

static void open_bench(void) {
    Catalog catalog;
    const DeviceInfo *info;
    assert_ok(catalog_read(arena, &catalog, err));
    assert_ok(catalog_choose(arena, &catalog, &(Config){0}, &info, err));
    assert_ok(device_open(arena, info, NULL, &bench.device, err));
    Source source = source_new(arena);
    source_include(&source, "engine/posterior/samplers/tune.cl");
    Text options = {.arena = arena};
    program_write_options(info, (Dialect){SCALAR_FLOAT, SPACE_PRIVATE, false}, &options);
    Program *program;
    assert_ok(program_build(bench.device, &source, options.chars, &program, err));
    assert_ok(program_kernel(program, "simrun_tune", &bench.tune, err));
    const BufferRequest requests[] = {{&bench.sums, sizeof(Sums), "sums"},
                                      {&bench.tuning, sizeof FIRST, "the tuning"}};
    assert_ok(device_allocate(bench.device, requests, 2, (Origin){0}, err));
}

// Every chain of that case has these terms.
static void fill(Sums sums, size_t number, float acceptance, float diverged, float slope) {
    for (size_t block = 0; block < BLOCKS; block++) {
        float *terms = sums[number][block];
        terms[SIMRUN_TERM_ONE] = BLOCK_LENGTH;
        terms[SIMRUN_TERM_ACCEPTANCE] = BLOCK_LENGTH * acceptance;
        terms[SIMRUN_TERM_BLOCKED] = 0;
        terms[SIMRUN_TERM_DIVERGED] = BLOCK_LENGTH * diverged;
        terms[SIMRUN_TERM_LENGTH_SLOPE] = BLOCK_LENGTH * slope;
    }
}

// Each case in its turn.
static void tune(simrun_tuning_rules rules, Sums sums, int times, simrun_tuning *tunings) {
    const Argument arguments[] = {VALUE_ARGUMENT(rules), BUFFER_ARGUMENT(bench.sums),
                                  BUFFER_ARGUMENT(bench.tuning)};
    for (size_t i = 0; i < CASES; i++) {
        assert_ok(buffer_write(bench.sums, 0, sizeof sums[i], sums[i], err));
        assert_ok(buffer_write(bench.tuning, 0, sizeof tunings[i], &tunings[i], err));
        for (int made = 0; made < times; made++)
            assert_ok(kernel_launch(bench.tune, (Grid){1, 1}, arguments, 3, err));
        assert_ok(buffer_read(bench.tuning, 0, sizeof tunings[i], &tunings[i], err));
    }
}

START_TEST(the_step_and_the_length_follow_the_chains) {
    open_bench();
    Sums sums;
    fill(sums, 0, 1, 0, 3);
    fill(sums, 1, 0.75F, 0.125F, -1e30F); // whose square is no float
    fill(sums, 2, 0, 1, NAN);
    simrun_tuning tunings[] = {FIRST, FIRST, FIRST};
    simrun_tuning_rules rules = CHEES;
    rules.heeds_divergences = true;
    tune(rules, sums, 1, tunings);
    device_close(bench.device);

    const double gain = 0.15 / (0.2 * 0.8);
    const double log_steps[] = {0.2 * gain, -0.05 * gain, -0.5}, log_lengths[] = {0.05, -0.05, 0};
    const unsigned diverged[] = {0, CHAINS / 8, 0}, heeded[] = {CHAINS, CHAINS, 0};
    for (size_t i = 0; i < CASES; i++) {
        ck_assert_double_eq_tol(tunings[i].step_size, 0.5 * exp(log_steps[i]), 1e-6);
        ck_assert_double_eq_tol(tunings[i].trajectory_length, exp(log_lengths[i]), 1e-6);
        ck_assert_uint_eq(tunings[i].diverged, diverged[i]);
        ck_assert_uint_eq(tunings[i].heeded, heeded[i]);
    }
}
END_TEST

START_TEST(settling_averages_and_a_jump_sets_the_length) {
    open_bench();
    Sums sums;
    fill(sums, 0, 0.8F, 0, 1);
    fill(sums, 1, 0.8F, 0, -1);
    fill(sums, 2, 1, 0, 1);
    simrun_tuning tunings[] = {FIRST, FIRST, FIRST};
    tunings[2].has_jump = true;
    simrun_tuning_rules rules = CHEES;
    rules.settles = true;
    tune(rules, sums, 9, tunings);
    device_close(bench.device);

    const double steps[] = {0.5, 0.5, 0.25}, log_lengths[] = {5 * 0.05, -5 * 0.05, log(1.25)};
    for (size_t i = 0; i < CASES; i++) {
        ck_assert_uint_eq(tunings[i].settling.count, 9);
        ck_assert_double_eq_tol(tunings[i].settling.log_step, log(steps[i]), 1e-5);
        ck_assert_double_eq_tol(tunings[i].settling.log_length, log_lengths[i], 1e-5);
    }
}
END_TEST

START_TEST(a_step_that_is_always_accepted_stays_finite) {
    open_bench();
    Sums sums;
    for (size_t i = 0; i < CASES; i++)
        fill(sums, i, 1, 0, 0);
    simrun_tuning tunings[] = {FIRST, FIRST, FIRST};
    tunings[0].step_size = 3e38F;
    simrun_tuning_rules rules = CHEES;
    rules.learns_length = false;
    tune(rules, sums, 10, tunings);
    device_close(bench.device);
    ck_assert(isfinite(tunings[0].step_size));
}
END_TEST

START_TEST(a_longer_trajectory_stays_only_if_it_pays) {
    Tuner tuner = {.tuning.trajectory_length = 3, .lengthening = {.factor = 2, .time_before = 12}};
    ck_assert_double_eq(lengthening_judge(&tuner, 5), 5);
    ck_assert_float_eq(tuner.tuning.trajectory_length, 3);
    ck_assert_double_eq(lengthening_judge(&tuner, 7), 12);
    ck_assert_float_eq(tuner.tuning.trajectory_length, 1.5F);
    ck_assert_double_eq(tuner.lengthening.factor, 0);
}
END_TEST

// Means of n draws with the autocorrelation time t have the variance t / n.
START_TEST(one_stray_chain_does_not_set_the_usual_mixing_time) {
    enum { COUNT = 256, DRAWS = 100, TIME = 4 };
    double means[COUNT], variances[COUNT], distances[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        means[i] = sqrt((double)TIME / DRAWS) * normal_quantile(((double)i + 0.5) / COUNT);
        variances[i] = 1;
        distances[i] = 0.8;
    }
    Window window = {COUNT, 1, DRAWS, .mean = means, .variance = variances, .distance = distances};
    Metric metric = {.centre = &(double){0}};
    MixingTimes even = window_mixing_times(&window, &metric);
    ck_assert_double_eq_tol(even.of_all, TIME, 0.2);
    ck_assert_double_eq_tol(even.of_most, even.of_all, 0.02);
    means[0] = -5;
    MixingTimes with_stray = window_mixing_times(&window, &metric);
    ck_assert_double_gt(with_stray.of_all, 3 * TIME);
    ck_assert_double_eq_tol(with_stray.of_most, TIME, 0.2);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_longer_trajectory_stays_only_if_it_pays);
    tcase_add_test(tests, one_stray_chain_does_not_set_the_usual_mixing_time);
    tcase_add_test(tests, the_step_and_the_length_follow_the_chains);
    tcase_add_test(tests, settling_averages_and_a_jump_sets_the_length);
    tcase_add_test(tests, a_step_that_is_always_accepted_stays_finite);
}
