// A wall may face any way, so the density is tried at mixtures of two chains' offsets from the
// centre. These spiral outwards, and so the first that fail are just beyond the nearest wall.
#include "engine/posterior/walls.h"

#include <math.h>

#include "base/numbers.h"
#include "engine/posterior/points.h"
#include "engine/posterior/precision_test.h"

enum { MOST_CHAINS = 31, PROBES = 512, MOST_TESTED = 4 };

// Of transitions that end at a wall, which has about as much of the mass behind it.
static const double NOTABLE_SHARE = 0.002;

// As multiples of the posterior's own spread.
static const double NEAREST = 0.7, FARTHEST = 2.5;

static const double GOLDEN_ANGLE = 2.399963229728653;

typedef struct {
    const Metric *metric;
    size_t count;
    Points chains;
} Spiral;

static void place_probe(const void *context, size_t i, double *position) {
    const Spiral *spiral = context;
    size_t dimension = spiral->metric->dimension;
    const double *centre = spiral->metric->centre;
    const double *one = spiral->chains.positions + i % spiral->count * dimension;
    const double *other = spiral->chains.positions + i / spiral->count % spiral->count * dimension;
    double radius = NEAREST + (FARTHEST - NEAREST) * (double)i / PROBES;
    double a = radius * cos(GOLDEN_ANGLE * (double)i), b = radius * sin(GOLDEN_ANGLE * (double)i);
    for (size_t k = 0; k < dimension; k++)
        position[k] = centre[k] + a * (one[k] - centre[k]) + b * (other[k] - centre[k]);
}

static bool probe(Tuner *tuner, Arena *scratch, Error *err) {
    Chains *chains = tuner->chains;
    Spiral spiral = {&tuner->metric, .count = min_size(chains->plan.chains, MOST_CHAINS)};
    double levels[PROBES], *position;
    TRY(NEW(scratch, position, tuner->metric.dimension, err) &&
        points_sample(chains, spiral.count, scratch, &spiral.chains, err));
    TRY(points_evaluate(chains, (Itinerary){PROBES, place_probe, &spiral, NULL}, levels, err));
    for (size_t i = 0, tested = 0; i < PROBES && tested < MOST_TESTED; i++) {
        if (isfinite(levels[i]))
            continue;
        place_probe(&spiral, i, position);
        TRY(test_precision_of_nan(tuner, position, err));
        tested++;
    }
    return true;
}

bool test_walls(Tuner *tuner, const Window *window, Error *err) {
    const Chains *chains = tuner->chains;
    if (!chains->job->precision.may_change || chains->launch.beta < 1 ||
        window->blocked < NOTABLE_SHARE)
        return true;
    Arena scratch = {0};
    bool serves = probe(tuner, &scratch, err);
    arena_free(&scratch);
    return serves;
}
