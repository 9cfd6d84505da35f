#include "engine/trial/running.h"

#include <math.h>

#include "engine/trial/datasets.h"
#include "stats/reals.h"

static const size_t FIRST_POINT = 16;

static size_t points_within(size_t trials) {
    size_t points = 0;
    while (trials >> points >= FIRST_POINT)
        points++;
    return points;
}

bool running_open(const Batch *batch, Running *running, Error *err) {
    size_t points = points_within(batch->job->config.trial.trials);
    *running = (Running){.batch = batch};
    return NEW(batch->job->arena, running->estimates, points * batch->plan.numbers, err);
}

RunningEstimate *running_point(const Running *running, size_t trials) {
    if (trials < FIRST_POINT || (trials & (trials - 1)))
        return NULL;
    return running->estimates + (points_within(trials) - 1) * running->batch->plan.numbers;
}

// One number of the first trials, and the ratios that weigh it or NULL.
typedef struct {
    Reals values, ratios;
    bool is_conditional;
} Column;

// Over single trials or antithetic pairs, each with a sum s of terms and a weight b, the mean is
// m = sum s / sum b, and its error follows from sum (s - m b)^2. A trial with a value weighs 1, or
// its ratio if the number is conditional. Terms are taken from the first, to keep their digits.
typedef struct {
    long double origin, count, weight, sum, sum_squares, products, weight_squares;
} UnitSums;

static void add_unit(UnitSums *sums, Column column, size_t first, size_t unit) {
    long double sum = 0, weight = 0;
    for (size_t trial = first; trial < first + unit; trial++) {
        long double ratio = column.ratios.items ? real_at(column.ratios, trial) : 1;
        long double own = column.is_conditional ? ratio : 1;
        long double value = ratio == 0 ? 0 : ratio / own * real_at(column.values, trial);
        if (!isfinite(value) || own == 0)
            continue;
        sums->origin = sums->count++ > 0 ? sums->origin : value;
        sum += own * (value - sums->origin);
        weight += own;
    }
    sums->weight += weight;
    sums->sum += sum;
    sums->sum_squares += sum * sum;
    sums->products += sum * weight;
    sums->weight_squares += weight * weight;
}

static RunningEstimate estimate_of(const UnitSums *sums, size_t unit) {
    long double mean = sums->sum / sums->weight, units = sums->count / unit;
    long double squares =
        sums->sum_squares - mean * (2 * sums->products - mean * sums->weight_squares);
    long double error = sqrtl(fmaxl(squares, 0) * units / (units - 1)) / sums->weight;
    return (RunningEstimate){units > 0 ? (double)(sums->origin + mean) : NAN,
                             units >= 2 ? (double)error : NAN};
}

static void follow_number(Running *running, size_t number, Column column, size_t count) {
    size_t unit = running->batch->job->config.trial.antithetic ? 2 : 1;
    UnitSums sums = {0};
    for (size_t done = unit; done <= count; done += unit) {
        add_unit(&sums, column, done - unit, unit);
        RunningEstimate *point = running_point(running, done);
        if (point)
            point[number] = estimate_of(&sums, unit);
    }
}

bool running_add_first_block(Running *running, Error *err) {
    const Batch *batch = running->batch;
    size_t count = min_size(batch->count, batch->plan.block / 2);
    int ratio = batch->plan.ratio;
    bool wide = batch->job->model.real == SCALAR_DOUBLE;
    Reals values = {arena_alloc(batch->job->arena, 2 * count, real_size(wide), err), wide};
    TRY(values.items);
    Reals ratios = reals_from(values, count);
    TRY(ratio < 0 || batch_read(batch, (size_t)ratio, 0, count, ratios.items, err));
    for (size_t number = 0; number < batch->plan.numbers; number++) {
        bool is_weighted = plan_is_weighted(&batch->plan, number);
        TRY(batch_read(batch, number, 0, count, values.items, err));
        follow_number(running, number,
                      (Column){values, is_weighted ? ratios : (Reals){0},
                               plan_is_conditional(&batch->plan, number)},
                      count);
    }
    return true;
}

bool running_keep(Running *running, size_t trials, Snapshot *snapshot, Error *err) {
    size_t count = points_within(trials) * running->batch->plan.numbers;
    return !count || keep_bytes(snapshot, "running_estimates", running->estimates,
                                count * sizeof *running->estimates, err);
}

bool running_write(const Running *running, size_t trials, Error *err) {
    Job *job = running->batch->job;
    size_t points = points_within(trials), numbers = running->batch->plan.numbers;
    if (!points)
        return true;
    const char **labels;
    double *means, *errors;
    TRY(NEW(job->arena, labels, points, err));
    TRY(NEW(job->arena, means, numbers * points, err) &&
        NEW(job->arena, errors, numbers * points, err));
    for (size_t point = 0; point < points; point++) {
        TRY(labels[point] = arena_printf(job->arena, err, "%zu", FIRST_POINT << point));
        for (size_t number = 0; number < numbers; number++) {
            RunningEstimate estimate = running->estimates[point * numbers + number];
            means[number * points + point] = estimate.mean;
            errors[number * points + point] = estimate.standard_error;
        }
    }
    Axis axis = {.name = "running_trials", .labels = labels, .length = points};
    Datasets datasets;
    return datasets_declare(running->batch, "running_mean", "", &axis, &datasets, err) &&
           datasets_write(&datasets, means, err) &&
           datasets_declare(running->batch, "running_standard_error", "", &axis, &datasets, err) &&
           datasets_write(&datasets, errors, err);
}
