// The simplified string method. Points that slide off a saddle
// are put back across it by the spacing, so a real valley never goes away.
#include "engine/posterior/path.h"

#include <math.h>
#include <string.h>

enum { CLIMBS = 8 }; // between two spacings

static const double FIRST_STEP = 0.1, GROWTH = 1.5, SHRINKAGE = 0.3;
static const double FARTHEST_CLIMB = 1; // in standard deviations

double path_share(size_t i, size_t count) {
    return (1 - cos(M_PI * (double)i / (double)(count - 1))) / 2;
}

static size_t dimension_of(const Path *path) {
    return path->tuner->metric.dimension;
}

static void interpolate(const Path *path, const double *from, const double *to, double share,
                        double *position) {
    for (size_t k = 0; k < dimension_of(path); k++)
        position[k] = from[k] + share * (to[k] - from[k]);
}

static void place_trial(const void *context, size_t i, double *position) {
    const Path *path = context;
    size_t dimension = dimension_of(path);
    memcpy(position, path->trial.positions + i * dimension, dimension * sizeof *position);
}

static bool evaluate_trial(Path *path, Error *err) {
    Itinerary itinerary = {PATH_POINTS, place_trial, path, path->trial.forces};
    return points_evaluate(path->tuner->chains, itinerary, path->trial.log_density, err);
}

static void accept(Path *path, size_t i) {
    size_t first = i * dimension_of(path), bytes = dimension_of(path) * sizeof(double);
    memcpy(path->at.positions + first, path->trial.positions + first, bytes);
    memcpy(path->at.forces + first, path->trial.forces + first, bytes);
    path->at.log_density[i] = path->trial.log_density[i];
}

static bool move_to_trial(Path *path, Error *err) {
    TRY(evaluate_trial(path, err));
    for (size_t i = 0; i < PATH_POINTS; i++)
        accept(path, i);
    return true;
}

bool path_new(Tuner *tuner, const double *from, const double *to, Arena *arena, Path *path,
              Error *err) {
    path->tuner = tuner;
    TRY(points_allocate(tuner->chains, PATH_POINTS, arena, &path->at, err) &&
        points_allocate(tuner->chains, PATH_POINTS, arena, &path->trial, err));
    for (size_t i = 0; i < PATH_POINTS; i++) {
        path->steps[i] = FIRST_STEP;
        interpolate(path, from, to, path_share(i, PATH_POINTS),
                    path->trial.positions + i * dimension_of(path));
    }
    return move_to_trial(path, err);
}

void step_uphill(const Metric *metric, Uphill step, double *scratch, double *position) {
    Metric here = *metric;
    here.centre = memmove(position, step.from, metric->dimension * sizeof *position);
    for (size_t k = 0; k < metric->dimension; k++)
        scratch[k] = step.share * step.force[k];
    metric_seek_peak(&here, metric, scratch, step.farthest);
}

static void aim_uphill(Path *path, size_t i) {
    size_t first = i * dimension_of(path);
    Uphill step = {path->at.positions + first, path->at.forces + first, path->steps[i],
                   FARTHEST_CLIMB};
    step_uphill(&path->tuner->metric, step, path->trial.forces + first,
                path->trial.positions + first);
}

static bool climb(Path *path, Error *err) {
    for (size_t i = 0; i < PATH_POINTS; i++)
        aim_uphill(path, i);
    TRY(evaluate_trial(path, err));
    for (size_t i = 0; i < PATH_POINTS; i++) {
        bool is_higher = path->trial.log_density[i] > path->at.log_density[i];
        path->steps[i] *= is_higher ? GROWTH : SHRINKAGE;
        if (is_higher)
            accept(path, i);
    }
    return true;
}

// From the start to each point, in whitened coordinates.
static void measure(Path *path, double *distances) {
    size_t dimension = dimension_of(path);
    double *leg = path->trial.forces;
    distances[0] = 0;
    for (size_t i = 1; i < PATH_POINTS; i++) {
        const double *end = path->at.positions + i * dimension, *start = end - dimension;
        double square = 0;
        for (size_t k = 0; k < dimension; k++)
            leg[k] = end[k] - start[k];
        metric_whiten(&path->tuner->metric, leg, leg);
        for (size_t k = 0; k < dimension; k++)
            square += leg[k] * leg[k];
        distances[i] = distances[i - 1] + sqrt(square);
    }
}

static bool respace(Path *path, Error *err) {
    size_t dimension = dimension_of(path);
    double distances[PATH_POINTS];
    measure(path, distances);
    for (size_t i = 0, leg = 0; i < PATH_POINTS; i++) {
        double wanted = path_share(i, PATH_POINTS) * distances[PATH_POINTS - 1];
        while (leg + 2 < PATH_POINTS && distances[leg + 1] < wanted)
            leg++;
        double length = distances[leg + 1] - distances[leg];
        const double *start = path->at.positions + leg * dimension;
        interpolate(path, start, start + dimension,
                    length > 0 ? (wanted - distances[leg]) / length : 0,
                    path->trial.positions + i * dimension);
    }
    return move_to_trial(path, err);
}

bool path_bend(Path *path, Error *err) {
    for (size_t made = 0; made < CLIMBS; made++)
        TRY(climb(path, err));
    return respace(path, err);
}
