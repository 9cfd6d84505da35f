#include "engine/posterior/valleys.h"

#include <math.h>

#include "engine/posterior/path.h"
#include "engine/posterior/precision_test.h"

enum { VALLEY_POINTS = 17, ROUNDING_POINTS = 513 }; // on a line, with its ends

enum { MOST_BENDS = 12 };

// A shift along a line that only rounding can notice, and the points at which it must.
static const double TINY_SHIFT = 1e-9;
enum { FEWEST_ROUGH_POINTS = 2 };

// A region is suspect if its log density is this far above that of the one with most chains.
static const double SUSPECT_RISE = 10;

// Lines from one region to others, or the same line with ever greater shifts.
typedef struct {
    const Region *from, *to[MOST_REGIONS];
    size_t count, points; // lines, and points on each
    double shift;
} Fan;

static void place_on_fan(const void *context, size_t i, double *position) {
    const Fan *fan = context;
    size_t line = i / fan->points;
    const Metric *from = &fan->from->shape, *to = &fan->to[line]->shape;
    double share = (double)line * fan->shift + path_share(i % fan->points, fan->points);
    for (size_t k = 0; k < from->dimension; k++)
        position[k] = from->centre[k] + share * (to->centre[k] - from->centre[k]);
}

static bool evaluate_fan(Tuner *tuner, const Fan *fan, double *levels, Error *err) {
    Itinerary itinerary = {fan->count * fan->points, place_on_fan, fan, NULL};
    return points_evaluate(tuner->chains, itinerary, levels, err);
}

// Of the log density. A line between two centres starts dimension / 2 above where chains go, so a
// dip of that size need not hinder them. Once they have long failed to mix, any dip is suspect.
static double valley_depth(const Tuner *tuner) {
    return 2 + (tuner->course.round >= 2 ? 0 : fmin((double)tuner->metric.dimension / 2, 6));
}

// Whether some point is far below one on each side of it. The model's walls count.
static bool has_valley(const double *levels, size_t count, double depth) {
    bool found = false;
    for (size_t middle = 1; middle + 1 < count; middle++) {
        double sides[2] = {-INFINITY, -INFINITY};
        for (size_t i = 0; i < count; i++)
            sides[i > middle] = fmax(sides[i > middle], levels[i]);
        found |= !(levels[middle] >= fmin(sides[0], sides[1]) - depth);
    }
    return found;
}

// Whether a valley divides the region `from` from each later one.
static bool look_from(Tuner *tuner, const Regions *regions, size_t from, bool *is_divided,
                      Error *err) {
    Fan fan = {&regions->items[from], .points = VALLEY_POINTS};
    double levels[MOST_REGIONS * VALLEY_POINTS];
    for (size_t i = from + 1; i < regions->count; i++)
        fan.to[fan.count++] = &regions->items[i];
    TRY(evaluate_fan(tuner, &fan, levels, err));
    for (size_t i = 0; i < fan.count; i++)
        is_divided[from + 1 + i] =
            has_valley(levels + i * VALLEY_POINTS, VALLEY_POINTS, valley_depth(tuner));
    return true;
}

bool find_valleys(Tuner *tuner, Regions *regions, Error *err) {
    bool is_divided[MOST_REGIONS] = {0};
    TRY(look_from(tuner, regions, 0, is_divided, err));
    for (size_t i = 1; i < regions->count; i++)
        regions->items[i].is_divided = is_divided[i];
    return true;
}

bool group_by_valleys(Tuner *tuner, const Regions *regions, size_t *firsts, Error *err) {
    for (size_t i = 0; i < regions->count; i++)
        firsts[i] = regions->items[i].is_divided ? i : 0;
    for (size_t from = 1; from < regions->count; from++) {
        bool is_divided[MOST_REGIONS] = {0};
        if (firsts[from] != from)
            continue;
        TRY(look_from(tuner, regions, from, is_divided, err));
        for (size_t i = from + 1; i < regions->count; i++)
            firsts[i] = firsts[i] == i && !is_divided[i] ? from : firsts[i];
    }
    return true;
}

// Points where single precision fails look like a wall.
static bool test_first_nan(const Path *path, Error *err) {
    size_t dimension = path->tuner->metric.dimension;
    for (size_t i = 0; i < PATH_POINTS; i++)
        if (isnan(path->at.log_density[i]))
            return test_precision_of_nan(path->tuner, path->at.positions + i * dimension, err);
    return true;
}

bool confirm_valley(Tuner *tuner, const Region *from, Region *to, Error *err) {
    if (!tuner_trusts_gradients(tuner))
        return true;
    Arena scratch = {0};
    Path path;
    bool ok = path_new(tuner, from->shape.centre, to->shape.centre, &scratch, &path, err);
    for (size_t made = 0; ok && to->is_divided && made < MOST_BENDS; made++) {
        ok = path_bend(&path, err);
        to->is_divided = has_valley(path.at.log_density, PATH_POINTS, valley_depth(tuner));
    }
    ok = ok && (!to->is_divided || test_first_nan(&path, err));
    arena_free(&scratch);
    return ok;
}

// In single precision, chains that end up there make the run change to double.
bool rises_by_rounding(Tuner *tuner, const Region *from, const Region *to, bool *is_rough,
                       Error *err) {
    *is_rough = false;
    if (tuner->chains->job->model.real != SCALAR_DOUBLE ||
        !(to->level > from->level + SUSPECT_RISE))
        return true;
    Fan fan = {from, {to, to, to}, 3, ROUNDING_POINTS, TINY_SHIFT};
    double levels[3 * ROUNDING_POINTS];
    const double *middle = levels + ROUNDING_POINTS, *last = middle + ROUNDING_POINTS;
    size_t rough = 0;
    TRY(evaluate_fan(tuner, &fan, levels, err));
    for (size_t i = 0; i < ROUNDING_POINTS; i++)
        rough += fabs(levels[i] - 2 * middle[i] + last[i]) > 1 + 1e-6 * fabs(middle[i]);
    *is_rough = rough >= FEWEST_ROUGH_POINTS;
    return true;
}

bool discount_rounding(Tuner *tuner, Regions *regions, Error *err) {
    const Region *fullest = regions->items;
    for (const Region *one = regions->items; one < regions->items + regions->count; one++)
        fullest = one->members > fullest->members ? one : fullest;
    for (Region *one = regions->items; one < regions->items + regions->count; one++) {
        bool is_rough;
        TRY(rises_by_rounding(tuner, fullest, one, &is_rough, err));
        if (is_rough)
            one->log_mass = one->least_log_mass = one->most_log_mass = -INFINITY;
    }
    return true;
}
