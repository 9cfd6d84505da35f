#include "engine/posterior/precision_test.h"

#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "engine/precision/posteriors.h"

enum { FEWEST_POINTS = 4, MOST_POINTS = 32, MOST_COORDINATES = 4000 };

// A sequence that covers 0 to 1 evenly from its start. `prime` chooses among unrelated ones.
static double scattered(size_t i, double prime) {
    return fmod((double)i * (sqrt(prime) + 1) / 2, 1);
}

typedef struct {
    double log_density;
    size_t chain;
} Level;

static int highest_first(const void *a, const void *b) {
    const Level *first = a, *second = b;
    return first->log_density != second->log_density
               ? (first->log_density < second->log_density) -
                     (first->log_density > second->log_density)
               : (first->chain > second->chain) - (first->chain < second->chain);
}

static bool rank_chains(Chains *chains, Arena *arena, Level **levels, Error *err) {
    size_t count = chains->plan.chains;
    double *densities;
    TRY(NEW(arena, densities, count, err) && NEW(arena, *levels, count, err));
    TRY(chains_read_status(chains, SIMRUN_LOG_DENSITY, densities, err));
    for (size_t i = 0; i < count; i++)
        (*levels)[i] = (Level){isnan(densities[i]) ? -INFINITY : densities[i], i};
    qsort(*levels, count, sizeof **levels, highest_first);
    return true;
}

// The first point is the best chain's. The lowest quarter of the chains is left out, since some of
// those may still be on their way. Chains linger where rounding happens to favour them, and there
// may be only one, so each further point is a little aside from its chain.
static bool choose_points(Chains *chains, Arena *arena, TypicalPoints *points, Error *err) {
    size_t all = chains->plan.chains, dimension = points->space->dimension;
    Level *levels;
    double *aside;
    points->count = clamp_size(MOST_COORDINATES / dimension, FEWEST_POINTS, MOST_POINTS);
    TRY(NEW(arena, points->positions, points->count * dimension, err) &&
        NEW(arena, aside, dimension, err));
    TRY(rank_chains(chains, arena, &levels, err) && chains_copy_states(chains, err));
    for (size_t i = 0; i < points->count; i++) {
        double *position = points->positions + i * dimension;
        size_t chain = levels[(size_t)(scattered(i, 5) * 0.75 * (double)all)].chain;
        TRY(chains_read_rows(chains, chains->old_states, 2 * dimension, chain, dimension, position,
                             err));
        metric_direction(points->metric, (size_t)(scattered(i, 2) * (double)dimension), aside);
        double distance = (all < FEWEST_POINTS ? 3 : 0.5) * (scattered(i, 3) - 0.5);
        for (size_t k = 0; i > 0 && k < dimension; k++)
            position[k] += distance * aside[k];
    }
    return true;
}

bool test_precision(Tuner *tuner, bool is_final, Error *err) {
    Chains *chains = tuner->chains;
    if (!chains->job->precision.may_change || chains->launch.beta < 1)
        return true;
    Arena scratch = {0};
    TypicalPoints points = {&chains->plan.space, &tuner->metric, .is_final = is_final};
    bool serves = choose_points(chains, &scratch, &points, err) &&
                  compare_at_points(chains->job, &points, err);
    arena_free(&scratch);
    return serves;
}
