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
// best chains show how much its mean differs between sound chains here. A mode this far below them
// would need over e^12 times their volume to matter.
static double lowest_sound_level(const double *levels, double *sorted, const Plan *plan) {
    for (size_t i = 0; i < plan->chains; i++)
        sorted[i] = isfinite(levels[i]) ? levels[i] : -INFINITY;
    qsort(sorted, plan->chains, sizeof *sorted, compare);
    double top = quantile(sorted, plan->chains, 0.95), near = quantile(sorted, plan->chains, 0.85);
    double rounding = 1e-5 * fabs(near);
    return near - 12 - 3 * sqrt((double)plan->space.dimension / 2) - 20 * (top - near) - rounding;
}

static bool find_sound(Chains *chains, Arena *scratch, size_t transitions, bool *sound,
                       Error *err) {
    size_t count = chains->plan.chains;
    double *levels, *values;
    TRY(NEW(scratch, levels, count, err) && NEW(scratch, values, count, err));
    TRY(chains_read_status(chains, SIMRUN_WINDOW_LOG_DENSITY, levels, err));
    for (size_t i = 0; i < count; i++)
        levels[i] /= (double)transitions;
    double lowest = lowest_sound_level(levels, values, &chains->plan);

    TRY(chains_read_status(chains, SIMRUN_WINDOW_ACCEPTANCE, values, err));
    double fewest = transitions < STUCK_TRANSITIONS ? 0 : STUCK_ACCEPTANCE * (double)transitions;
    for (size_t i = 0; i < count; i++)
        sound[i] = levels[i] >= lowest && values[i] >= fewest;
    return true;
}

static bool review(Tuner *tuner, Arena *scratch, size_t transitions, ReviewAction action,
                   Error *err) {
    Chains *chains = tuner->chains;
    size_t count = chains->plan.chains, lagging = 0;
    bool *sound;
    double *row;
    TRY(NEW(scratch, sound, count, err) && NEW(scratch, row, count, err));
    TRY(find_sound(chains, scratch, transitions, sound, err));
    TRY(chains_write_status(chains, SIMRUN_WINDOW_LOG_DENSITY, row, err));
    TRY(chains_write_status(chains, SIMRUN_WINDOW_ACCEPTANCE, row, err));

    for (size_t i = 0; i < count; i++)
        lagging += !sound[i];
    if (lagging == count) // then it is the tuning that is at fault
        lagging = 0;
    if (lagging && action == REVIEW_RESTART) {
        tuner->restarted_chains += lagging;
        TRY(chains_replace(chains, sound, err));
    }
    for (size_t i = 0; lagging && action == REVIEW_SIDELINE && i < count; i++)
        row[i] = !sound[i];
    return chains_write_status(chains, SIMRUN_LAGGING, row, err);
}

bool review_chains(Tuner *tuner, size_t transitions, ReviewAction action, Error *err) {
    Arena scratch = {0};
    bool reviewed = review(tuner, &scratch, transitions, action, err);
    arena_free(&scratch);
    return reviewed;
}

bool review_typical_step(Chains *chains, double *step, Error *err) {
    double *steps;
    TRY(NEW(chains->job->arena, steps, chains->plan.chains, err));
    TRY(chains_read_status(chains, SIMRUN_OWN_STEP, steps, err));
    qsort(steps, chains->plan.chains, sizeof *steps, compare);
    *step = quantile(steps, chains->plan.chains, 0.5);
    return true;
}
