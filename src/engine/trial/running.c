#include "engine/trial/running.h"

#include <math.h>

#include "engine/trial/datasets.h"

static const size_t FIRST_POINT = 16;

static size_t points_within(size_t trials) {
    size_t points = 0;
    while (trials >> points >= FIRST_POINT)
        points++;
    return points;
}

bool running_open(const Batch *batch, Running *running, Error *err) {
    size_t points = points_within(batch->job->config.trial.trials);
    *running = (Running){.batch = batch, .count = points * batch->plan.numbers};
    return NEW(batch->job->arena, running->estimates, running->count, err);
}

RunningEstimate *running_point(const Running *running, size_t trials) {
    if (trials < FIRST_POINT || (trials & (trials - 1)))
        return NULL;
    return running->estimates + (points_within(trials) - 1) * running->batch->plan.numbers;
}

// Welford's updates over single trials or antithetic pairs. A long double holds any square.
static void follow_number(Running *running, size_t number, const char *values, size_t count) {
    const Job *job = running->batch->job;
    size_t unit = job->config.trial.antithetic ? 2 : 1, size = scalar_size(job->model.real);
    long double finite = 0, mean = 0, squares = 0;
    for (size_t done = unit; done <= count; done += unit) {
        long double value = ((long double)scalar_load(job->model.real, values + (done - 1) * size) +
                             scalar_load(job->model.real, values + (done - unit) * size)) /
                            2;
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
    size_t size = scalar_size(batch->job->model.real);
    char *values = arena_alloc(batch->job->arena, count, size, err);
    TRY(values);
    for (size_t number = 0; number < batch->plan.numbers; number++) {
        TRY(buffer_read(batch->values, number * batch->plan.room * size, count * size, values,
                        err));
        follow_number(running, number, values, count);
    }
    return true;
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
