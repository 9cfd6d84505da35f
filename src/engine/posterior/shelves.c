// Where the likelihood levels off, as when a rate is too fast to see or only a ratio matters, just
// the prior holds a parameter back. Such a shelf can be too low for chains to step onto, and yet so
// long that it holds much of the variance. So each coordinate's profile is traced outwards, twice
// as far each time. A tail's mass falls steeply from one doubling to the next, but not a shelf's.
#include "engine/posterior/shelves.h"

#include <math.h>

#include "base/numbers.h"
#include "engine/posterior/rays.h"

// With more coordinates, only short fields are tried. The long ones are then effects, whose own
// prior keeps them short.
enum { MOST_COORDINATES = 100, LONGEST_FIELD = 8 };

// In standard deviations. A large posterior's points are dear, so its rays begin a doubling later,
// and only those that pass it are corrected.
static const double NEAREST = 3, FARTHEST = 384;
enum { CORRECTIONS = 6 };

// Of one doubling's mass over the last one's. A shelf has up to 2, and Student's t(3) about 0.13.
static const double LEAST_GROWTH = 0.2;

// Over the chains' own variance. It changes a standard deviation by 2%.
static const double LEAST_VARIANCE = 0.04;

enum { SPREAD_CHAINS = 64 };
static const double NORMAL_QUARTILE_GAP = 1.349;

// What is known along one ray. Masses and variances are over the chains' own.
typedef struct {
    double mass, variance; // of the latest doubling, and of all that lie beyond the bulk
    double distance;       // where the mass last held up, or 0
    double *middle, *span; // of the doubling that ended there
} Shelf;

// Its chains then reach the neck by themselves.
static bool is_rescaled(const Funnels *funnels, size_t coordinate) {
    for (size_t i = 0; i < funnels->count; i++)
        if (funnels->items[i].scale == coordinate)
            return true;
    return false;
}

static bool choose_coordinates(Rays *rays, Error *err) {
    const FreeSpace *space = &rays->tuner->chains->plan.space;
    for (size_t i = 0; i < space->fields.count; i++) {
        Coordinates field = space->fields.items[i];
        if (space->dimension > MOST_COORDINATES && field.count > LONGEST_FIELD)
            continue;
        for (size_t k = 0; k < field.count && rays->list.count < 2 * MOST_COORDINATES; k++)
            TRY(is_rescaled(&rays->tuner->funnels, field.first + k) ||
                (rays_add(rays, field.first + k, -1, err) &&
                 rays_add(rays, field.first + k, 1, err)));
    }
    return true;
}

static bool note_growth(const Rays *rays, const Ray *ray, Shelf *shelf, Error *err) {
    size_t n = rays->dimension;
    TRY(NEW(rays->arena, shelf->middle, n, err) && NEW(rays->arena, shelf->span, n, err));
    for (size_t k = 0; k < n; k++) {
        shelf->middle[k] = ray->last[k];
        shelf->span[k] = ray->guide[k] - ray->last[k];
    }
    shelf->distance = rays->distance;
    return true;
}

// In a funnel the metric's scale is far less than the chains' spread, so that an ordinary tail
// seems long. Their quartiles leave out any that are on the shelf.
static bool lies_beyond_chains(const Rays *rays, const Ray *ray, const Shelf *shelf,
                               bool *is_beyond, Error *err) {
    Chains *chains = rays->tuner->chains;
    size_t count = min_size(chains->plan.chains, SPREAD_CHAINS), k = ray->coordinate;
    Ranked places[SPREAD_CHAINS];
    Points sample;
    TRY(points_sample(chains, count, rays->arena, &sample, err));
    for (size_t i = 0; i < count; i++)
        places[i] = (Ranked){sample.positions[i * rays->dimension + k], i};
    ranking_sort(places, count);
    double sd =
        (places[count / 4].score - places[count - 1 - count / 4].score) / NORMAL_QUARTILE_GAP;
    double unit = fmax(sd / ray->direction[k], 1);
    *is_beyond =
        shelf->distance > 3 * NEAREST * unit && shelf->variance > LEAST_VARIANCE * unit * unit;
    return true;
}

// It has the bulk's shape, stretched along it. Its weight is the root of its mass, as a peak's is.
static bool add_shelf(const Rays *rays, const Shelf *shelf, Peaks *peaks, Error *err) {
    const Metric *metric = &rays->tuner->metric;
    Component peak = {.weight = fmin(sqrt(shelf->variance) / shelf->distance, 1)};
    TRY(metric_new(rays->arena, rays->dimension, metric->dense, &peak.shape, err));
    metric_copy(metric, &peak.shape);
    peak.shape.centre = shelf->middle;
    metric_widen(&peak.shape, shelf->span);
    peaks_add(peaks, peak);
    peaks->is_any_missed = true;
    return true;
}

// A ray is given up once even a shelf that stayed level to the end would not matter. One that holds
// up even there is a power of the distance, which the verdict judges. One that outweighs the
// bulk is a slope that the chains have yet to climb.
static bool judge_ray(const Rays *rays, Ray *ray, bool is_on_ridge, Shelf *shelf, Peaks *peaks,
                      Error *err) {
    double distance = rays->distance, mass = ray->density * distance * M_LN2;
    bool is_beyond_bulk = distance > 2 * NEAREST;
    shelf->variance += is_beyond_bulk ? mass * distance * distance : 0;
    ray->is_open = mass < 1 && mass * pow(FARTHEST, 3) / distance > LEAST_VARIANCE;
    if (is_beyond_bulk && mass > LEAST_GROWTH * shelf->mass) {
        TRY(note_growth(rays, ray, shelf, err));
    } else if (shelf->distance > 0 && shelf->variance > LEAST_VARIANCE) {
        bool is_beyond;
        ray->is_open = false;
        TRY(lies_beyond_chains(rays, ray, shelf, &is_beyond, err) &&
            (!is_beyond || add_shelf(rays, shelf, peaks, err)));
    }
    shelf->mass = is_on_ridge ? mass : INFINITY; // else it may be far too low to compare with
    return true;
}

bool find_shelves(Tuner *tuner, Arena *arena, Peaks *peaks, Error *err) {
    Rays rays;
    Shelf *shelves;
    if (tuner->chains->plan.chains < PARTY)
        return true;
    TRY(rays_open(tuner, arena, &rays, err) && choose_coordinates(&rays, err) &&
        NEW(arena, shelves, rays.list.count, err));
    bool is_large = rays.dimension > MOST_COORDINATES, is_any_open = rays.list.count > 0;
    for (int doubling = is_large; is_any_open && ldexp(NEAREST, doubling) <= FARTHEST; doubling++) {
        int corrections = is_large && doubling == 1 ? 0 : CORRECTIONS;
        TRY(rays_extend(&rays, ldexp(NEAREST, doubling), corrections, err));
        is_any_open = false;
        for (size_t i = 0; i < rays.list.count; i++) {
            Ray *ray = &rays.list.items[i];
            TRY(!ray->is_open || judge_ray(&rays, ray, corrections > 0, &shelves[i], peaks, err));
            is_any_open |= ray->is_open;
        }
    }
    return true;
}
