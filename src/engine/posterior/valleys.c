#include "engine/posterior/valleys.h"

#include <math.h>

#include "engine/posterior/points.h"

enum { VALLEY_POINTS = 17, ROUNDING_POINTS = 513 }; // on a line, with its ends

// A shift along a line that only rounding can notice, and the points at which it must.
static const double TINY_SHIFT = 1e-9;
enum { FEWEST_ROUGH_POINTS = 2 };

// A region is suspect if its log density is this far above that of the one with most chains.
static const double SUSPECT_RISE = 10;

// The points crowd at the ends, where a narrow mode has its valley.
static bool evaluate_line(Tuner *tuner, const Region *from, const Region *to, size_t count,
                          double shift, double *levels, Error *err) {
    size_t dimension = tuner->metric.dimension;
    Arena scratch = {0};
    double *positions;
    TRY(NEW(&scratch, positions, count * dimension, err));
    for (size_t i = 0; i < count; i++) {
        double share = shift + (1 - cos(M_PI * (double)i / (double)(count - 1))) / 2;
        for (size_t k = 0; k < dimension; k++)
            positions[i * dimension + k] =
                from->shape.centre[k] + share * (to->shape.centre[k] - from->shape.centre[k]);
    }
    bool evaluated = points_evaluate(tuner->chains, positions, count, levels, err);
    arena_free(&scratch);
    return evaluated;
}

// Of the log density. A line between two centres starts dimension / 2 above where chains go, so a
// dip of that size need not hinder them. Once they have long failed to mix, any dip is suspect.
static double valley_depth(const Tuner *tuner) {
    return 2 + (tuner->course.round >= 2 ? 0 : fmin((double)tuner->metric.dimension / 2, 6));
}

// Whether some point is far below one on each side of it. The model's walls count.
static bool has_valley(const double *levels, double depth) {
    bool found = false;
    for (size_t middle = 1; middle + 1 < VALLEY_POINTS; middle++) {
        double sides[2] = {-INFINITY, -INFINITY};
        for (size_t i = 0; i < VALLEY_POINTS; i++)
            sides[i > middle] = fmax(sides[i > middle], levels[i]);
        found |= !(levels[middle] >= fmin(sides[0], sides[1]) - depth);
    }
    return found;
}

bool find_valleys(Tuner *tuner, Regions *regions, Error *err) {
    for (size_t i = 1; i < regions->count; i++) {
        double levels[VALLEY_POINTS];
        TRY(evaluate_line(tuner, &regions->items[0], &regions->items[i], VALLEY_POINTS, 0, levels,
                          err));
        regions->items[i].is_divided = has_valley(levels, valley_depth(tuner));
    }
    return true;
}

static bool crosses_rounding(Tuner *tuner, const Region *from, const Region *to, bool *is_rough,
                             Error *err) {
    double levels[3][ROUNDING_POINTS];
    size_t rough = 0;
    for (int k = 0; k < 3; k++)
        TRY(evaluate_line(tuner, from, to, ROUNDING_POINTS, k * TINY_SHIFT, levels[k], err));
    for (size_t i = 0; i < ROUNDING_POINTS; i++)
        rough +=
            fabs(levels[0][i] - 2 * levels[1][i] + levels[2][i]) > 1 + 1e-6 * fabs(levels[1][i]);
    *is_rough = rough >= FEWEST_ROUGH_POINTS;
    return true;
}

// In single precision, chains that end up there make the run change to double.
bool discount_rounding(Tuner *tuner, Regions *regions, Error *err) {
    const Region *fullest = regions->items;
    for (const Region *one = regions->items; one < regions->items + regions->count; one++)
        fullest = one->members > fullest->members ? one : fullest;
    for (Region *one = regions->items; one < regions->items + regions->count; one++) {
        bool is_rough = false;
        if (tuner->chains->job->model.real == SCALAR_DOUBLE &&
            one->level > fullest->level + SUSPECT_RISE)
            TRY(crosses_rounding(tuner, fullest, one, &is_rough, err));
        if (is_rough)
            one->log_mass = one->least_log_mass = one->most_log_mass = -INFINITY;
    }
    return true;
}
