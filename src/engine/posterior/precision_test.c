#include "engine/posterior/precision_test.h"

#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "engine/precision/posteriors.h"

enum { FEWEST_POINTS = 4 };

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

// Points a standard deviation from the first make up for a lack of chains.
static void add_neighbours(TypicalPoints *points) {
    size_t dimension = points->space->dimension;
    for (; points->count < FEWEST_POINTS; points->count++) {
        double *position = points->positions + points->count * dimension;
        double distance = points->count % 2 ? 1 / (double)points->count : -1;
        metric_direction(points->metric, points->count * (dimension - 1) / 3, position);
        for (size_t k = 0; k < dimension; k++)
            position[k] = points->positions[k] + distance * position[k];
        points->spread = NAN;
    }
}

// The lowest quarter of the chains is left out, since some of those may still be on their way.
static bool choose_points(Chains *chains, Arena *arena, TypicalPoints *points, Error *err) {
    size_t all = chains->plan.chains, dimension = points->space->dimension;
    size_t among = all <= FEWEST_POINTS ? all : all - all / 4;
    Level *levels;
    points->count = min_size(among, MOST_TYPICAL_POINTS);
    TRY(NEW(arena, points->positions, MOST_TYPICAL_POINTS * dimension, err));
    TRY(rank_chains(chains, arena, &levels, err) && chains_copy_states(chains, err));
    for (size_t i = 0; i < points->count; i++) {
        Level level = levels[i * among / points->count];
        TRY(chains_read_rows(chains, chains->old_states, 2 * dimension, level.chain, dimension,
                             points->positions + i * dimension, err));
        points->spread = (levels[0].log_density - level.log_density) / 3;
    }
    add_neighbours(points);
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
