#include "engine/posterior/rays.h"

#include <math.h>
#include <string.h>

#include "engine/posterior/path.h"
#include "stats/linear_algebra.h"

// A correction tries these multiples of the step that last served.
static const double STEP_FACTORS[PARTY] = {1.0 / 16, 1.0 / 3, 1, 3};

// A guide whose next step would gain less log density is on the ridge.
static const double LEAST_GAIN = 0.2;

// A ridge is often narrower far out, and a bent bulk seems wider than it is.
static const double NARROW_SPREAD = 0.25;

static void place_at_start(const void *context, size_t i, double *position) {
    const Rays *rays = context;
    memcpy(position, rays->start.positions + i * rays->dimension,
           rays->dimension * sizeof *position);
}

bool rays_open(Tuner *tuner, Arena *arena, Rays *rays, Error *err) {
    size_t n = tuner->metric.dimension;
    *rays = (Rays){tuner, arena, .dimension = n};
    TRY(NEW(arena, rays->scratch, n, err) &&
        points_sample(tuner->chains, PARTY, arena, &rays->start, err));
    memcpy(rays->start.positions + GUIDE * n, tuner->metric.centre, n * sizeof(double));
    return points_evaluate(tuner->chains,
                           (Itinerary){PARTY, place_at_start, rays, rays->start.forces},
                           rays->start.log_density, err);
}

// It seems to have come from a standard deviation behind the centre.
bool rays_add(Rays *rays, size_t coordinate, double sign, Error *err) {
    const Metric *metric = &rays->tuner->metric;
    size_t n = rays->dimension;
    Ray ray = {coordinate, sign, .is_open = true, .step = 1};
    TRY(NEW(rays->arena, ray.guide, n, err) && NEW(rays->arena, ray.last, n, err) &&
        NEW(rays->arena, ray.direction, n, err) && NEW(rays->arena, ray.force, n, err));
    metric_direction(metric, coordinate, ray.direction);
    for (size_t k = 0; k < n; k++) {
        ray.guide[k] = metric->centre[k];
        ray.last[k] = metric->centre[k] - sign * ray.direction[k];
    }
    rays->last_distance = -1;
    return LIST_PUSH(rays->arena, &rays->list, ray, err);
}

// A probe keeps the part of its offset from the centre that the ray's coordinate does not explain.
static void place_party(const void *context, size_t i, double *position) {
    const Rays *rays = context;
    const Ray *ray = rays->chosen[i / PARTY];
    const double *centre = rays->tuner->metric.centre;
    const double *start = rays->start.positions + i % PARTY * rays->dimension;
    size_t own = ray->coordinate;
    double along = (start[own] - centre[own]) / ray->direction[own];
    for (size_t k = 0; k < rays->dimension; k++)
        position[k] =
            ray->guide[k] + rays->spread * (start[k] - centre[k] - along * ray->direction[k]);
}

static void place_correction(const void *context, size_t i, double *position) {
    const Rays *rays = context;
    const Ray *ray = rays->chosen[i / PARTY];
    Uphill step = {ray->guide, ray->force, ray->step * STEP_FACTORS[i % PARTY], INFINITY};
    step_uphill(&rays->tuner->metric, step, rays->scratch, position);
}

// The centre is no summit, so the density is tilted to make it one.
static double tilted_level(const Rays *rays, const double *position, double level, double *room) {
    const Metric *metric = &rays->tuner->metric;
    for (size_t k = 0; k < rays->dimension; k++)
        room[k] = position[k] - metric->centre[k];
    metric_whiten(metric, room, room);
    return level - vector_dot(room, rays->start.forces + GUIDE * rays->dimension, rays->dimension);
}

// Takes the guide's force and height from point i of the latest evaluation.
static void take_force(const Rays *rays, Ray *ray, size_t i) {
    size_t n = rays->dimension;
    double *across = rays->scratch;
    ray->height = tilted_level(rays, ray->guide, rays->reached.log_density[i], rays->scratch);
    for (size_t k = 0; k < n; k++)
        ray->force[k] = rays->reached.forces[i * n + k] - rays->start.forces[GUIDE * n + k];
    metric_whiten(&rays->tuner->metric, ray->direction, across);
    vector_add_multiple(ray->force, -vector_dot(ray->force, across, n), across, n);
}

static bool evaluate(Rays *rays, size_t count, void (*place)(const void *, size_t, double *),
                     Error *err) {
    Itinerary itinerary = {count * PARTY, place, rays, rays->reached.forces};
    return points_evaluate(rays->tuner->chains, itinerary, rays->reached.log_density, err);
}

// A normal distribution's density is 1 / sqrt(2 pi e) at a typical point.
static double density_by_probes(const Rays *rays, const double *levels) {
    double ratios[PROBES];
    for (size_t i = 0; i < PROBES; i++)
        ratios[i] = isfinite(levels[i]) ? exp(levels[i] - rays->start.log_density[i]) : 0;
    double median = fmax(fmin(ratios[0], ratios[1]), fmin(fmax(ratios[0], ratios[1]), ratios[2]));
    return median * pow(rays->spread, (double)rays->dimension - 1) / sqrt(2 * M_PI * M_E);
}

// Each weighing is more often too low than too high, so the highest counts.
static bool weigh_open(Rays *rays, double spread, Error *err) {
    size_t count = 0;
    rays->spread = spread;
    for (Ray *ray = rays->list.items; ray != LIST_END(rays->list); ray++)
        if (ray->is_open)
            rays->chosen[count++] = ray;
    TRY(evaluate(rays, count, place_party, err));
    for (size_t i = 0; i < count; i++) {
        Ray *ray = rays->chosen[i];
        ray->density =
            fmax(ray->density, density_by_probes(rays, rays->reached.log_density + i * PARTY));
        take_force(rays, ray, i * PARTY + GUIDE);
    }
    return true;
}

// `first` is the first of the ray's points.
static void take_best_correction(Rays *rays, Ray *ray, size_t first) {
    double *position = rays->reached.positions, height = ray->height;
    size_t best = PARTY;
    for (size_t i = 0; i < PARTY; i++) {
        place_correction(rays, first + i, position);
        double level = tilted_level(rays, position, rays->reached.log_density[first + i], position);
        best = level > height ? i : best;
        height = fmax(height, level);
    }
    if (best < PARTY) {
        place_correction(rays, first + best, ray->guide);
        take_force(rays, ray, first + best);
    }
    ray->step *= best < PARTY ? STEP_FACTORS[best] : STEP_FACTORS[0] * STEP_FACTORS[0];
}

static bool correct(Rays *rays, bool *is_any_off, Error *err) {
    size_t count = 0;
    for (Ray *ray = rays->list.items; ray != LIST_END(rays->list); ray++) {
        double gain = ray->step * vector_dot(ray->force, ray->force, rays->dimension) / 2;
        if (ray->is_open && isfinite(gain) && gain > LEAST_GAIN)
            rays->chosen[count++] = ray;
    }
    *is_any_off = count > 0;
    TRY(evaluate(rays, count, place_correction, err));
    for (size_t i = 0; i < count; i++)
        take_best_correction(rays, rays->chosen[i], i * PARTY);
    return true;
}

static void go_straight_on(Rays *rays, double distance) {
    double ratio = (distance - rays->distance) / (rays->distance - rays->last_distance);
    for (Ray *ray = rays->list.items; ray != LIST_END(rays->list); ray++) {
        for (size_t k = 0; ray->is_open && k < rays->dimension; k++) {
            double change = ratio * (ray->guide[k] - ray->last[k]);
            ray->last[k] = ray->guide[k];
            ray->guide[k] += change;
        }
        ray->step = 1;
        ray->density = 0;
    }
    rays->last_distance = rays->distance;
    rays->distance = distance;
}

bool rays_extend(Rays *rays, double distance, int corrections, Error *err) {
    TRY(rays->chosen || (NEW(rays->arena, rays->chosen, rays->list.count, err) &&
                         points_allocate(rays->tuner->chains, PARTY * rays->list.count, rays->arena,
                                         &rays->reached, err)));
    go_straight_on(rays, distance);
    TRY(weigh_open(rays, 1, err));
    bool is_any_off = tuner_trusts_gradients(rays->tuner), has_moved = false;
    for (int made = 0; is_any_off && made < corrections; made++) {
        TRY(correct(rays, &is_any_off, err));
        has_moved |= is_any_off;
    }
    TRY(!has_moved || weigh_open(rays, 1, err));
    return corrections == 0 || weigh_open(rays, NARROW_SPREAD, err);
}
