// Climbs from the chains' centre to a summit c. If x is a draw from the density p, and
// y = c + s (x - c), then s^D p(y) / p(x), counted only where y lies in a set, has that set's mass
// as its mean. So chains that are shrunk towards the summit weigh the part of the density above
// the highest of them, which should have next to no mass.
#include "engine/posterior/peak.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "engine/posterior/hidden_modes.h"
#include "engine/posterior/path.h"
#include "stats/linear_algebra.h"

// With more dimensions, a peak would have to match the mode's shape too closely to be seen.
enum { MOST_DIMENSIONS = 100, FEWEST_CHAINS = 16, MOST_SHRUNK = 128 };

enum { CLIMBS = 6, STEP_SIZES = 24, SCALES = 40 };
static const double STEP_RATIO = 0.4, WIDEST_SCALE = 1.0 / 3;

// A normal distribution's summit is D / 2 above its mean log density. One that is this much higher
// is worth weighing.
static const double SUSPECT_EXCESS = 3;

// The logarithm of the odds against a false alarm. A chain that lags has a huge ratio, so none
// counts for more than MOST_RATIO times what is allowed.
static const double LEAST_EVIDENCE = 14, MOST_RATIO = 20;

typedef struct {
    Tuner *tuner;
    size_t dimension, count;
    double *summit, *force, height; // the highest point so far, its gradient and its level
    Points sample;                  // `count` of the chains
    double high_level, high_share;  // at most that share of the mass should lie above that level
} Look;

// Climbing

typedef struct {
    const Look *look;
    double *scratch;
} Slope;

// The first step is none at all, and the second that to the peak of a normal distribution.
static void place_step(const void *context, size_t i, double *position) {
    const Slope *slope = context;
    const Look *look = slope->look;
    Uphill step = {look->summit, look->force, pow(STEP_RATIO, (double)i - 1), i ? INFINITY : 0};
    step_uphill(&look->tuner->metric, step, slope->scratch, position);
}

static bool climb(Look *look, Arena *arena, Error *err) {
    size_t dimension = look->dimension, bytes = dimension * sizeof(double);
    Slope slope = {look, NULL};
    Points steps;
    TRY(NEW(arena, slope.scratch, dimension, err) &&
        points_allocate(look->tuner->chains, STEP_SIZES, arena, &steps, err));
    size_t climbs = tuner_trusts_gradients(look->tuner) ? CLIMBS : 0;
    for (size_t made = 0; made <= climbs; made++) {
        Itinerary itinerary = {made ? STEP_SIZES : 1, place_step, &slope, steps.forces};
        size_t best = 0;
        TRY(points_evaluate(look->tuner->chains, itinerary, steps.log_density, err));
        for (size_t i = 1; i < itinerary.count; i++) {
            // No chain can go where the gradient is not finite, as beyond an overflow.
            const double *force = steps.forces + i * dimension;
            if (isfinite(vector_dot(force, force, dimension)) &&
                ranks_above(steps.log_density[i], steps.log_density[best]))
                best = i;
        }
        place_step(&slope, best, steps.positions);
        memcpy(look->summit, steps.positions, bytes);
        memcpy(look->force, steps.forces + best * dimension, bytes);
        look->height = steps.log_density[best];
    }
    return true;
}

// Weighing

// Neighbouring scales change the log density of a normal distribution by about 1.
static double scale_of(const Look *look, size_t number) {
    return WIDEST_SCALE * exp(-0.7 * (double)number / sqrt((double)look->dimension));
}

static void place_shrunk(const void *context, size_t i, double *position) {
    const Look *look = context;
    const double *from = look->sample.positions + i % look->count * look->dimension;
    double scale = scale_of(look, i / look->count);
    for (size_t k = 0; k < look->dimension; k++)
        position[k] = look->summit[k] + scale * (from[k] - look->summit[k]);
}

// Bets half of a stake on each ratio being above the share that is allowed. Returns how well the
// scale fits the peak, or -INFINITY if the winnings prove nothing.
static double judge_scale(const Look *look, size_t number, const double *levels) {
    double log_volume = (double)look->dimension * log(scale_of(look, number));
    double evidence = 0, fit = 0;
    for (size_t i = 0; i < look->count; i++) {
        double log_ratio = log_volume + levels[i] - look->sample.log_density[i];
        bool counts = isfinite(log_ratio) && levels[i] > look->high_level;
        double ratio = counts ? exp(log_ratio) / look->high_share : 0;
        evidence += log((1 + fmin(ratio, MOST_RATIO)) / 2);
        fit += counts ? log_ratio : log_volume;
    }
    return evidence > LEAST_EVIDENCE ? fit : -INFINITY;
}

static bool take_sample(Look *look, Arena *arena, Error *err) {
    Chains *chains = look->tuner->chains;
    look->count = min_size(chains->plan.chains, MOST_SHRUNK);
    return points_sample(chains, look->count, arena, &look->sample, err);
}

static bool weigh(Look *look, Arena *arena, Metric shape, Peaks *peaks, Error *err) {
    double *levels, best = -INFINITY, scale = 1;
    TRY(take_sample(look, arena, err) && NEW(arena, levels, SCALES * look->count, err));
    Itinerary itinerary = {SCALES * look->count, place_shrunk, look, NULL};
    TRY(points_evaluate(look->tuner->chains, itinerary, levels, err));
    for (size_t i = 0; i < SCALES; i++) {
        double fit = judge_scale(look, i, levels + i * look->count);
        scale = fit > best ? scale_of(look, i) : scale;
        best = fmax(best, fit);
    }
    for (size_t i = 0; i < metric_entries(look->dimension, shape.dense); i++)
        shape.factor[i] *= scale;
    peaks->is_any_missed = isfinite(best);
    if (peaks->is_any_missed)
        peaks_add(peaks, (Component){shape, 1});
    return true;
}

static bool look_at_summit(Tuner *tuner, Arena *arena, Peaks *peaks, Error *err) {
    const Metric *metric = &tuner->metric;
    size_t chains = tuner->chains->plan.chains, high = max_size(chains / 50, 1);
    Ranked *ranking;
    Metric shape;
    TRY(metric_new(arena, metric->dimension, metric->dense, &shape, err) &&
        points_rank(tuner->chains, arena, &ranking, err));
    metric_copy(metric, &shape);
    Look look = {tuner, metric->dimension, .summit = shape.centre,
                 .high_level = ranking[high - 1].score,
                 .high_share = ((double)high + 3 * sqrt((double)high) + 4) / (double)chains};
    TRY(NEW(arena, look.force, look.dimension, err) && climb(&look, arena, err));
    double usual = ranking[chains / 2].score + (double)look.dimension / 2;
    return !(look.height > usual + SUSPECT_EXCESS) || weigh(&look, arena, shape, peaks, err);
}

void peaks_add(Peaks *peaks, Component peak) {
    Component *lightest = peaks->items;
    for (Component *one = peaks->items; one < peaks->items + peaks->count; one++)
        lightest = one->weight < lightest->weight ? one : lightest;
    if (peaks->count < MOST_PEAKS)
        peaks->items[peaks->count++] = peak;
    else if (peak.weight > lightest->weight)
        *lightest = peak;
}

bool peak_look(Tuner *tuner, Arena *arena, Peaks *peaks, Error *err) {
    *peaks = (Peaks){0};
    TRY(find_hidden_modes(tuner, arena, peaks, err));
    return peaks->count > 0 || tuner->metric.dimension > MOST_DIMENSIONS ||
           tuner->chains->plan.chains < FEWEST_CHAINS || look_at_summit(tuner, arena, peaks, err);
}
