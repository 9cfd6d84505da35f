#include "engine/posterior/precision_test.h"

#include <math.h>

#include "base/numbers.h"
#include "engine/posterior/points.h"
#include "engine/precision/posteriors.h"
#include "engine/precision/precision.h"

enum { FEWEST_POINTS = 4, MOST_POINTS = 32, MOST_COORDINATES = 4000 };

// A sequence that covers 0 to 1 evenly from its start. `prime` chooses among unrelated ones.
static double scattered(size_t i, double prime) {
    return fmod((double)i * (sqrt(prime) + 1) / 2, 1);
}

// The first point is the best chain's. The lowest quarter of the chains is left out, since some of
// those may still be on their way. Chains linger where rounding happens to favour them, and there
// may be only one, so each further point is a little aside from its chain.
static bool choose_points(Chains *chains, Arena *arena, TypicalPoints *points, Error *err) {
    size_t all = chains->plan.chains, dimension = points->space->dimension;
    size_t chosen[MOST_POINTS];
    Ranked *ranking;
    Points picked;
    double *aside;
    points->count = clamp_size(MOST_COORDINATES / dimension, FEWEST_POINTS, MOST_POINTS);
    TRY(NEW(arena, aside, dimension, err) && points_rank(chains, arena, &ranking, err));
    for (size_t i = 0; i < points->count; i++)
        chosen[i] = ranking[(size_t)(scattered(i, 5) * 0.75 * (double)all)].index;
    TRY(points_allocate(chains, points->count, arena, &picked, err) &&
        points_pick(chains, chosen, points->count, &picked, err));
    points->positions = picked.positions;
    for (size_t i = 1; i < points->count; i++) {
        metric_direction(points->metric, (size_t)(scattered(i, 2) * (double)dimension), aside);
        double distance = (all < FEWEST_POINTS ? 3 : 0.5) * (scattered(i, 3) - 0.5);
        for (size_t k = 0; k < dimension; k++)
            points->positions[i * dimension + k] += distance * aside[k];
    }
    return true;
}

bool choose_typical_points(Tuner *tuner, bool is_final, Arena *arena, TypicalPoints *points,
                           Error *err) {
    *points = (TypicalPoints){&tuner->chains->plan.space, &tuner->metric, .is_final = is_final};
    return choose_points(tuner->chains, arena, points, err);
}

// The early test only saves time, which it would not do for each of many short warm-ups.
bool test_precision(Tuner *tuner, bool is_final, Error *err) {
    Chains *chains = tuner->chains;
    if (!chains->job->precision.may_change || chains->launch.beta < 1 ||
        (chains->job->leader && tuner->course.round == 0))
        return true;
    Arena scratch = {0};
    TypicalPoints points;
    bool serves = choose_typical_points(tuner, is_final, &scratch, &points, err) &&
                  compare_at_points(chains->job, &points, err);
    arena_free(&scratch);
    return serves;
}

bool test_precision_of_nan(Tuner *tuner, const double *position, Error *err) {
    Job *job = tuner->chains->job;
    bool is_cured = false;
    TRY(!job->precision.may_change ||
        is_finite_in_double(job, &tuner->chains->plan.space, position, &is_cured, err));
    return !is_cured ||
           precision_demand(job, err, "single gives no finite density between the chains");
}
