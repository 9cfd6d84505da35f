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
} Column;

static long double term_at(Column column, size_t trial) {
    long double ratio = column.ratios.items ? real_at(column.ratios, trial) : 1;
    return ratio == 0 ? 0 : ratio * real_at(column.values, trial);
}

// Welford's updates over single trials or antithetic pairs. A long double holds any square.
static void follow_number(Running *running, size_t number, Column column, size_t count) {
    size_t unit = running->batch->job->config.trial.antithetic ? 2 : 1;
    long double finite = 0, mean = 0, squares = 0;
    for (size_t done = unit; done <= count; done += unit) {
        long double value = (term_at(column, done - 1) + term_at(column, done - unit)) / 2;
        if (isfinite(value)) {
            long double deviation = value - mean;
            mean += deviation / ++finite;
            squares += deviation * (value - mean);
        }
        RunningEstimate *point = running_point(running, done);
        if (point)
            point[number] = (RunningEstimate){
                finite > 0 ? (double)mean : NAN,
                finite > 1 ? (double)sqrtl(squares / (finite - 1) / finite) : NAN};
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
        bool is_weighted = ratio >= 0 && number != (size_t)ratio;
        TRY(batch_read(batch, number, 0, count, values.items, err));
        follow_number(running, number, (Column){values, is_weighted ? ratios : (Reals){0}}, count);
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
    return datasets_declare(job, "running_mean", "", &axis, &datasets, err) &&
           datasets_write(&datasets, means, err) &&
           datasets_declare(job, "running_standard_error", "", &axis, &datasets, err) &&
           datasets_write(&datasets, errors, err);
}
