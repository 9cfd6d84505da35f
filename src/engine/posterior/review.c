#include "engine/posterior/review.h"

#include <math.h>
#include <stdlib.h>

// A chain is stuck if it accepts less than this over enough transitions to tell.
static const double STUCK_ACCEPTANCE = 0.02;
enum { STUCK_TRANSITIONS = 20 };

static int compare(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static double quantile(const double *sorted, size_t count, double share) {
    return sorted[lround(share * (double)(count - 1))];
}

// In a normal posterior the log density has the standard deviation sqrt(dimension / 2), and the
// best chains show how much its mean differs between sound chains here.
static double lowest_sound_level(const double *sorted, const Plan *plan) {
    double top = quantile(sorted, plan->chains, 0.95), near = quantile(sorted, plan->chains, 0.85);
    double rounding = 1e-5 * fabs(near);
    return near - 12 - 3 * sqrt((double)plan->space.dimension / 2) - 20 * (top - near) - rounding;
}

bool review_is_stuck(const Window *window, size_t chain) {
    return window->length >= STUCK_TRANSITIONS && window->acceptance[chain] < STUCK_ACCEPTANCE;
}

static void note_climb(Tuner *tuner, double median) {
    double spread = sqrt((double)tuner->metric.dimension / 2);
    tuner->course.is_climbing = median > tuner->course.level + 3 + 2 * spread;
    tuner->course.level = median;
}

bool review_chains(Tuner *tuner, const Window *window, Arena *scratch, Error *err) {
    size_t count = window->chains, lagging = 0;
    double *row;
    TRY(NEW(scratch, row, count, err));
    for (size_t i = 0; i < count; i++)
        row[i] = isfinite(window->level[i]) ? window->level[i] : -INFINITY;
    qsort(row, count, sizeof *row, compare);
    double lowest = lowest_sound_level(row, &tuner->chains->plan);
    tuner->metric.may_leap = !window_has_walls(window);
    double highest = 2 * quantile(row, count, 0.95) - lowest;
    note_climb(tuner, quantile(row, count, 0.5));
    for (size_t i = 0; i < count; i++) {
        row[i] = !(window->level[i] >= lowest && window->level[i] <= highest) ||
                 review_is_stuck(window, i);
        lagging += row[i] != 0;
    }
    return lagging == count // then it is the tuning that is at fault
               ? chains_clear_statuses(tuner->chains, SIMRUN_LAGGING, 1, err)
               : chains_write_status(tuner->chains, SIMRUN_LAGGING, row, err);
}

bool review_typical_step(Chains *chains, double *step, Error *err) {
    double *steps;
    TRY(NEW(chains->job->arena, steps, chains->plan.chains, err));
    TRY(chains_read_status(chains, SIMRUN_OWN_STEP, steps, err));
    qsort(steps, chains->plan.chains, sizeof *steps, compare);
    *step = quantile(steps, chains->plan.chains, 0.5);
    return true;
}
