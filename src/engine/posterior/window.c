#include "engine/posterior/window.h"

#include <math.h>

#include "base/numbers.h"
#include "stats/normal.h"

enum { SUMS = SIMRUN_WINDOW_BLOCKED + 1 - SIMRUN_WINDOW_LOG_DENSITY, GROUP = 256 };

static const double MOST_DRIFT = 0.3; // in standard deviations

static void divide(double *values, size_t count, double divisor) {
    for (size_t i = 0; i < count; i++)
        values[i] /= divisor;
}

bool window_extend(Chains *chains, Kernel *kernel, Error *err) {
    const Argument arguments[] = {VALUE_ARGUMENT(chains->launch), BUFFER_ARGUMENT(chains->metric),
                                  BUFFER_ARGUMENT(chains->states), BUFFER_ARGUMENT(chains->status)};
    Grid grid = kernel_grid(kernel, chains->share.count * chains->plan.space.dimension, GROUP);
    TRY(kernel_launch(kernel, grid, arguments, LENGTH(arguments), err));
    chains->launch.observed++;
    return true;
}

bool window_take(Chains *chains, Arena *arena, bool with_vectors, Window *window, Error *err) {
    size_t count = chains->plan.chains, dimension = chains->plan.space.dimension;
    size_t rows = SIMRUN_WINDOW_VECTORS * dimension, cells = dimension * count;
    *window = (Window){count, dimension, .length = chains->launch.observed};
    TRY(NEW(arena, window->level, SUMS * count, err));
    TRY(chains_read_statuses(chains, SIMRUN_WINDOW_LOG_DENSITY, SUMS, window->level, err));
    divide(window->level, SUMS * count, (double)window->length);
    window->acceptance = window->level + count;
    window->blocked = mean_of(window->acceptance + count, count);
    if (with_vectors) {
        TRY(NEW(arena, window->mean, rows * count, err));
        TRY(chains_read_statuses(chains, SIMRUN_STATUS_ROWS, rows, window->mean, err));
        window->variance = window->mean + SIMRUN_WINDOW_SQUARES * cells;
        window->distance = window->mean + SIMRUN_WINDOW_DISTANCE * cells;
        divide(window->variance, cells, (double)window->length);
    }
    chains->launch.observed = 0;
    return chains_clear_statuses(chains, SIMRUN_WINDOW_LOG_DENSITY, SUMS, err) &&
           chains_clear_statuses(chains, SIMRUN_STATUS_ROWS, rows, err);
}

static double variance_of(const double *values, size_t count) {
    double mean = mean_of(values, count), sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (values[i] - mean) * (values[i] - mean);
    return sum / (double)(count - 1);
}

// As variance_of, once values beyond a few standard deviations are brought in to that distance.
static double winsorised_variance(const double *values, size_t count) {
    const double farthest = 2.5, kept_by_a_normal = 0.9776;
    double mean = mean_of(values, count), variance = variance_of(values, count);
    for (int pass = 0; pass < 3; pass++) {
        double sum = 0, most = farthest * farthest * variance;
        for (size_t i = 0; i < count; i++)
            sum += fmin((values[i] - mean) * (values[i] - mean), most);
        variance = fmin(variance, sum / (double)(count - 1) / kept_by_a_normal);
    }
    return variance;
}

// The likely largest of so many variances, over their true value (Wilson and Hilferty, 1931).
static double largest_by_chance(size_t variances, size_t chains) {
    double spread = 2 / (9 * (double)(chains - 1));
    double z = normal_quantile(1 - 1 / (double)(variances + 1));
    return fmax(pow(1 - spread + z * sqrt(spread), 3), 1);
}

// Raises the ratios, of the variance between chains to that within them.
static void compare_chains(const double *means, size_t count, double within, MixingTimes *ratios) {
    double ratio = variance_of(means, count) / within;
    ratios->of_all = fmax(ratios->of_all, ratio);
    if (ratio > ratios->of_most)
        ratios->of_most = fmax(ratios->of_most, winsorised_variance(means, count) / within);
}

MixingTimes window_mixing_times(const Window *window, const Metric *metric) {
    size_t count = window->chains;
    if (count < 2 || window->length < 2)
        return (MixingTimes){1, 1};
    MixingTimes ratios = {0};
    for (size_t k = 0; k < window->dimension; k++) {
        const double *mean = window->mean + k * count, *distance = window->distance + k * count;
        double within = mean_of(window->variance + k * count, count), folded = within;
        for (size_t i = 0; i < count; i++)
            folded += (pow(mean[i] - metric->centre[k], 2) - pow(distance[i], 2)) / (double)count;
        compare_chains(mean, count, within, &ratios);
        compare_chains(distance, count, fmax(folded, within / 10), &ratios);
    }
    double scale = (double)window->length / largest_by_chance(2 * window->dimension, count);
    return (MixingTimes){scale * ratios.of_all, scale * ratios.of_most};
}

bool window_has_drifted(const Window *window, const Metric *metric) {
    size_t count = window->chains;
    bool has_drifted = false;
    for (size_t k = 0; k < window->dimension; k++) {
        const double *mean = window->mean + k * count;
        double within = mean_of(window->variance + k * count, count);
        double between = count > 1 ? variance_of(mean, count) : 0;
        double error = sqrt(fmax(between, 4 * within / (double)window->length) / (double)count);
        has_drifted |= fabs(mean_of(mean, count) - metric->centre[k]) >
                       MOST_DRIFT * sqrt(within + between) + 6 * error;
    }
    return has_drifted;
}
