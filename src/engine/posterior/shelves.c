// Where the likelihood levels off, as when a rate is too fast to see, only the prior holds a
// parameter back. Such a shelf can be too low for chains to step onto, and yet so long that it
// holds much of the variance. So a few chains are carried outwards along each coordinate, twice as
// far each time. The mass of a tail falls from one doubling to the next, and that of a shelf does
// not.
#include "engine/posterior/shelves.h"

#include <math.h>
#include <string.h>

#include "engine/posterior/path.h"
#include "engine/posterior/points.h"
#include "stats/linear_algebra.h"

// A guide sets out from the centre, and the probes are moved just as it is. That keeps volumes, so
// their densities weigh the place that they reach.
enum { PROBES = 3, GUIDE = PROBES, PARTY, DOUBLINGS = 7 };

// With more coordinates, only short fields are tried. The long ones are then effects, whose own
// prior keeps them short.
enum { MOST_COORDINATES = 100, LONGEST_FIELD = 8 };

// In standard deviations. The other coordinates follow by their correlations only so far, and then
// by Newton's steps.
static const double FIRST_DISTANCE = 6, FOLLOWED_DISTANCE = 2, LONGEST_STEP = 3;

// Of one doubling's mass over the last one's. A Cauchy tail has 0.5.
static const double LEAST_GROWTH = 0.8;

// Over the chains' own variance. It changes a standard deviation by 2%.
static const double LEAST_VARIANCE = 0.04;

typedef struct {
    size_t coordinate;
    double sign;
    double *shift;         // of the other coordinates
    double mass, variance; // of the latest doubling, and of all but the first; over the chains' own
    double shelf_distance; // where the mass last held up, or 0
} Ray;

typedef struct {
    Tuner *tuner;
    Arena *arena;
    Peaks *peaks;
    size_t dimension;
    Points start, reached; // [PARTY], and [ray][PARTY]
    Ray *rays;             // that are still worth following
    size_t count;
    double distance;
    double *direction, *scratch;
} Fan;

static bool open_ray(Fan *fan, size_t coordinate, double sign, Error *err) {
    Ray *ray = &fan->rays[fan->count++];
    size_t n = fan->dimension;
    *ray = (Ray){coordinate, .sign = sign};
    TRY(NEW(fan->arena, ray->shift, n, err));
    metric_direction(&fan->tuner->metric, coordinate, fan->direction);
    vector_add_multiple(ray->shift, sign * FOLLOWED_DISTANCE, fan->direction, n);
    return true;
}

static bool open_rays(Fan *fan, Error *err) {
    const FreeSpace *space = &fan->tuner->chains->plan.space;
    TRY(NEW(fan->arena, fan->rays, 2 * MOST_COORDINATES, err));
    for (size_t i = 0; i < space->fields.count; i++) {
        Coordinates field = space->fields.items[i];
        if (space->dimension > MOST_COORDINATES && field.count > LONGEST_FIELD)
            continue;
        for (size_t k = 0; k < field.count && fan->count < 2 * MOST_COORDINATES; k++)
            TRY(open_ray(fan, field.first + k, -1, err) && open_ray(fan, field.first + k, 1, err));
    }
    return true;
}

static double coordinate_at(const Metric *metric, const Ray *ray, double distance) {
    size_t k = ray->coordinate;
    return metric->centre[k] + ray->sign * distance * metric_scale(metric, k);
}

static void place_at_start(const void *context, size_t i, double *position) {
    const Fan *fan = context;
    memcpy(position, fan->start.positions + i * fan->dimension, fan->dimension * sizeof *position);
}

static void place_on_ray(const void *context, size_t i, double *position) {
    const Fan *fan = context;
    const Ray *ray = &fan->rays[i / PARTY];
    place_at_start(fan, i % PARTY, position);
    vector_add_multiple(position, 1, ray->shift, fan->dimension);
    position[ray->coordinate] = coordinate_at(&fan->tuner->metric, ray, fan->distance);
}

// Moves the other coordinates to where their forces on the guide are as they were at first.
static void follow_guide(Fan *fan, Ray *ray, double *force) {
    const Metric *metric = &fan->tuner->metric;
    size_t n = fan->dimension;
    metric_direction(metric, ray->coordinate, fan->direction);
    metric_whiten(metric, fan->direction, fan->direction);
    vector_add_multiple(force, -1, fan->start.forces + GUIDE * n, n);
    vector_add_multiple(force, -vector_dot(force, fan->direction, n), fan->direction, n);
    step_uphill(metric, (Uphill){ray->shift, force, 1, LONGEST_STEP}, fan->scratch, ray->shift);
}

// A doubling spans distance * log(2), and a normal bulk sqrt(2 pi e) at a typical point's density.
static double mass_of(const Fan *fan, const double *levels) {
    double ratios[PROBES];
    for (size_t i = 0; i < PROBES; i++)
        ratios[i] = isfinite(levels[i]) ? exp(levels[i] - fan->start.log_density[i]) : 0;
    double median = fmax(fmin(ratios[0], ratios[1]), fmin(fmax(ratios[0], ratios[1]), ratios[2]));
    return median * fan->distance * M_LN2 / sqrt(2 * M_PI * M_E);
}

// It has the bulk's scales, but for its length. Its weight is the root of its mass, as a peak's is.
static bool add_shelf(Fan *fan, const Ray *ray, Error *err) {
    const Metric *metric = &fan->tuner->metric;
    Component shelf = {.weight = fmin(sqrt(ray->variance) / ray->shelf_distance, 1)};
    TRY(metric_new(fan->arena, fan->dimension, metric->dense, &shelf.shape, err));
    for (size_t k = 0; k < fan->dimension; k++) {
        bool is_along = k == ray->coordinate;
        shelf.shape.centre[k] = is_along ? coordinate_at(metric, ray, ray->shelf_distance / 2)
                                         : metric->centre[k] + ray->shift[k];
        shelf.shape.factor[metric_entries(k + 1, metric->dense) - 1] =
            metric_scale(metric, k) * (is_along ? ray->shelf_distance / 2 : 1);
    }
    peaks_add(fan->peaks, shelf);
    fan->peaks->is_any_missed = true;
    return true;
}

// A ray is given up once even a shelf that stayed level to the last doubling would not matter. One
// that holds up even there belongs to an improper posterior, which the verdict names. One that
// outweighs the bulk is a slope that the chains have yet to climb.
static bool step_outwards(Fan *fan, int doubling, Error *err) {
    double farthest = ldexp(FIRST_DISTANCE, DOUBLINGS - 1);
    size_t kept = 0;
    for (size_t i = 0; i < fan->count; i++) {
        Ray ray = fan->rays[i];
        double mass = mass_of(fan, fan->reached.log_density + i * PARTY);
        ray.variance += doubling > 0 ? mass * fan->distance * fan->distance : 0;
        if (doubling > 0 && mass > LEAST_GROWTH * ray.mass) {
            ray.shelf_distance = fan->distance;
        } else if (ray.shelf_distance > 0 && ray.variance > LEAST_VARIANCE) {
            TRY(add_shelf(fan, &ray, err));
            continue;
        }
        ray.mass = mass;
        if (mass > 1 || !(mass * pow(farthest, 3) / fan->distance > LEAST_VARIANCE))
            continue;
        if (tuner_trusts_gradients(fan->tuner))
            follow_guide(fan, &ray, fan->reached.forces + (i * PARTY + GUIDE) * fan->dimension);
        fan->rays[kept++] = ray;
    }
    fan->count = kept;
    return true;
}

static bool gather_party(Fan *fan, Error *err) {
    Chains *chains = fan->tuner->chains;
    size_t n = fan->dimension;
    TRY(points_sample(chains, PARTY, fan->arena, &fan->start, err));
    memcpy(fan->start.positions + GUIDE * n, fan->tuner->metric.centre, n * sizeof(double));
    return points_evaluate(chains, (Itinerary){PARTY, place_at_start, fan, fan->start.forces},
                           fan->start.log_density, err);
}

bool find_shelves(Tuner *tuner, Arena *arena, Peaks *peaks, Error *err) {
    Chains *chains = tuner->chains;
    size_t n = tuner->metric.dimension;
    Fan fan = {tuner, arena, peaks, .dimension = n};
    if (chains->plan.chains < PARTY)
        return true;
    TRY(NEW(arena, fan.direction, n, err) && NEW(arena, fan.scratch, n, err));
    TRY(open_rays(&fan, err) && gather_party(&fan, err) &&
        points_allocate(chains, PARTY * fan.count, arena, &fan.reached, err));
    for (int doubling = 0; doubling < DOUBLINGS && fan.count > 0; doubling++) {
        fan.distance = ldexp(FIRST_DISTANCE, doubling);
        Itinerary itinerary = {PARTY * fan.count, place_on_ray, &fan, fan.reached.forces};
        TRY(points_evaluate(chains, itinerary, fan.reached.log_density, err) &&
            step_outwards(&fan, doubling, err));
    }
    return true;
}
