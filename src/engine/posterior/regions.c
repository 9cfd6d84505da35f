#include "engine/posterior/regions.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "engine/posterior/points.h"
#include "engine/posterior/review.h"
#include "engine/posterior/valleys.h"
#include "engine/ranking.h"
#include "stats/linear_algebra.h"

enum {
    SETTLING_TRANSITIONS = 30,
    FITTING_TRANSITIONS = 40,
    MOST_FITTED_MEMBERS = 64,
    MOST_FITTED_FOR_DIAGONAL = 16, // which needs far fewer points than a dense shape
};

// A fit may lack as much log volume again as its chains did not cover, up to this much.
static const double MOST_UNSEEN = 40;

static const double FARTHEST_OVERLAP = 4, FARTHEST_FIT = 6; // in standard deviations

// In the logarithm of the spread of a funnel's effects.
static const double FUNNEL_STRETCH = 0.3;

// Grouping

enum { FACTORS_PER_LOG = 16 };

static double log_product(const double *factors, size_t count, size_t stride) {
    double product = 1, sum = 0;
    for (size_t k = 0; k < count; k++)
        product *= factors[k * stride];
    if (isnormal(product))
        return log(product);
    for (size_t k = 0; k < count; k++)
        sum += log(factors[k * stride]);
    return sum;
}

// By the density times the volume that each has covered.
static void rank_by_rough_mass(const Window *window, Ranked *order) {
    for (size_t i = 0; i < window->chains; i++)
        order[i] = (Ranked){window->level[i], i};
    for (size_t first = 0; first < window->dimension; first += FACTORS_PER_LOG) {
        size_t count = min_size(FACTORS_PER_LOG, window->dimension - first);
        const double *variances = window->variance + first * window->chains;
        for (size_t i = 0; i < window->chains; i++)
            order[i].score += log_product(variances + i, count, window->chains) / 2;
    }
    ranking_sort(order, window->chains);
}

// Adds up how far `count` chains are from the leader: infinitely, if any coordinate is too far.
static void measure_from(const Window *window, size_t leader, size_t first, size_t count,
                         double *restrict totals) {
    for (size_t k = 0; k < window->dimension && (count > 1 || *totals < INFINITY); k++) {
        const double *mean = window->mean + k * window->chains;
        const double *variance = window->variance + k * window->chains;
        double centre = mean[leader], scale = sqrt(variance[leader]);
        for (size_t i = first; i < first + count; i++) {
            double square = (mean[i] - centre) * (mean[i] - centre) / (scale * sqrt(variance[i]));
            totals[i - first] += square < FARTHEST_OVERLAP * FARTHEST_OVERLAP ? square : INFINITY;
        }
    }
}

// Most chains join the first region, so all are measured from its leader in one pass.
static bool overlaps(const Window *window, const Regions *regions, size_t number, size_t chain,
                     const double *from_first) {
    size_t leader = regions->items[number].leader;
    double dimension = (double)window->dimension, total = number ? 0 : from_first[chain];
    TRY(fabs(window->level[leader] - window->level[chain]) < 6 + 3 * sqrt(dimension));
    if (number > 0)
        measure_from(window, leader, chain, 1, &total);
    return total < pow(FARTHEST_OVERLAP, 2) + 3 * dimension;
}

static size_t join_region(const Window *window, size_t chain, double *from_first,
                          Regions *regions) {
    if (review_is_stuck(window, chain))
        return NO_REGION;
    if (regions->count == 0)
        measure_from(window, chain, 0, window->chains, from_first);
    size_t number = 0;
    while (number < regions->count && !overlaps(window, regions, number, chain, from_first))
        number++;
    if (number == regions->count && number < MOST_REGIONS)
        regions->items[regions->count++] = (Region){.leader = chain};
    if (number < MOST_REGIONS)
        regions->items[number].members++;
    return number;
}

bool regions_group(const Window *window, Arena *arena, Regions *regions, Error *err) {
    Ranked *order;
    double *from_first;
    *regions = (Regions){0};
    TRY(NEW(arena, order, window->chains, err) && NEW(arena, from_first, window->chains, err) &&
        NEW(arena, regions->of_chain, window->chains, err));
    rank_by_rough_mass(window, order);
    // The median chain goes first, so that many lone chains cannot take all the room.
    Ranked median = order[window->chains / 2];
    memmove(order + 1, order, window->chains / 2 * sizeof *order);
    order[0] = median;
    for (size_t i = 0; i < window->chains; i++)
        regions->of_chain[order[i].index] =
            join_region(window, order[i].index, from_first, regions);
    return true;
}

// Fitting

// Nearly all of a standard normal lies within this distance of its centre.
static double typical_radius(size_t dimension) {
    return sqrt((double)dimension) + 3;
}

// Sums over a region's points, as metric_update takes them.
typedef struct {
    double count, level;
    double *positions, *forces; // each the sums, and then the products
} Sums;

static void add_vector(const Metric *shape, const double *vector, double *sums) {
    double *products = sums + shape->dimension;
    size_t n = shape->dimension;
    vector_add_multiple(sums, 1, vector, n);
    if (shape->dense)
        for (size_t i = 0; i < n; products += ++i)
            vector_add_multiple(products, vector[i], vector, i + 1);
    else
        for (size_t i = 0; i < n; i++)
            products[i] += vector[i] * vector[i];
}

// The chains whose points are fitted.
typedef struct {
    size_t *chains, count;
    double *levels;           // of all chains
    double *position, *force; // of one at a time, which stays in the cache
} Panel;

static bool choose_panel(const Chains *chains, const Regions *regions, Arena *arena, Panel *panel,
                         Error *err) {
    size_t taken[MOST_REGIONS] = {0};
    size_t most = chains->plan.dense ? MOST_FITTED_MEMBERS : MOST_FITTED_FOR_DIAGONAL;
    TRY(NEW(arena, panel->chains, chains->plan.chains, err));
    for (size_t chain = 0; chain < chains->plan.chains; chain++) {
        size_t number = regions->of_chain[chain];
        if (number != NO_REGION && taken[number]++ < most)
            panel->chains[panel->count++] = chain;
    }
    size_t dimension = chains->plan.space.dimension;
    return NEW(arena, panel->levels, chains->plan.chains, err) &&
           NEW(arena, panel->position, dimension, err) && NEW(arena, panel->force, dimension, err);
}

// Each shape still has the factor of the tuner's metric, in which the forces are whitened.
static bool add_points(Chains *chains, const Regions *regions, Panel *panel, Sums *all,
                       Error *err) {
    TRY(points_read_levels(chains, panel->levels, err) &&
        points_fetch(chains, panel->chains, panel->count, err));
    for (size_t i = 0; i < panel->count; i++) {
        size_t chain = panel->chains[i], number = regions->of_chain[chain];
        const Metric *shape = &regions->items[number].shape;
        points_unpack(chains, chain, panel->position, panel->force);
        vector_add_multiple(panel->position, -1, shape->centre, shape->dimension);
        metric_whiten(shape, panel->position, panel->position);
        add_vector(shape, panel->position, all[number].positions);
        add_vector(shape, panel->force, all[number].forces);
        all[number].level += panel->levels[chain];
        all[number].count++;
    }
    return true;
}

static bool open_fit(const Tuner *tuner, const Window *window, Arena *arena, Region *region,
                     Sums *sums, Error *err) {
    const Metric *metric = &tuner->metric;
    size_t reals = metric->dimension + metric_entries(metric->dimension, metric->dense);
    TRY(metric_new(arena, metric->dimension, metric->dense, &region->shape, err));
    metric_copy(metric, &region->shape);
    for (size_t k = 0; k < metric->dimension; k++)
        region->shape.centre[k] = window->mean[k * window->chains + region->leader];
    return NEW(arena, sums->positions, reals, err) && NEW(arena, sums->forces, reals, err);
}

// A region's mass is its mean log density plus its entropy, here that of the fitted normal. Its
// chains move with a metric that may not suit it, so they may cover little of it. The gradients
// then show the rest, unless there are walls. A fit that fails leaves the mass unknown.
static bool close_fit(const Tuner *tuner, const Window *window, Sums *sums, Arena *arena,
                      Region *region, Error *err) {
    size_t dimension = tuner->metric.dimension;
    PointSums positions = {sums->count, sums->positions, sums->positions + dimension};
    PointSums all_forces = {sums->count, sums->forces, sums->forces + dimension};
    const PointSums *forces = tuner_trusts_gradients(tuner) ? &all_forces : NULL;
    Metric covered, cautious, *shape = &region->shape;
    TRY(metric_new(arena, dimension, shape->dense, &covered, err) &&
        metric_new(arena, dimension, shape->dense, &cautious, err));
    metric_copy(shape, &covered);
    metric_copy(shape, &cautious);
    shape->may_leap = forces && !window_has_walls(window);
    TRY(metric_update(&covered, &positions, NULL, err) &&
        metric_update(&cautious, &positions, forces, err) &&
        metric_update(shape, &positions, forces, err));
    double level = region->level = sums->level / sums->count;
    bool has_moved = true;
    for (size_t k = 0; k < dimension; k++) {
        has_moved &= metric_scale(&cautious, k) != metric_scale(&tuner->metric, k);
        sums->forces[k] /= sums->count;
    }
    region->least_log_mass = has_moved ? level + metric_log_volume(&cautious) : -INFINITY;
    region->log_mass = level + metric_log_volume(shape);
    double unseen = metric_log_volume(shape) - metric_log_volume(&covered);
    region->most_log_mass = region->log_mass + fmin(fmax(unseen, 0), MOST_UNSEEN);
    if (shape->may_leap)
        metric_seek_peak(shape, &tuner->metric, sums->forces, typical_radius(dimension));
    return true;
}

static bool fit_regions(Tuner *tuner, const Window *window, Arena *arena, Regions *regions,
                        Error *err) {
    Chains *chains = tuner->chains;
    Sums *sums;
    Panel panel = {0};
    TRY(NEW(arena, sums, regions->count, err) && choose_panel(chains, regions, arena, &panel, err));
    for (size_t i = 0; i < regions->count; i++)
        TRY(open_fit(tuner, window, arena, &regions->items[i], &sums[i], err));
    for (size_t made = 0; made < FITTING_TRANSITIONS; made++)
        TRY(tuner_advance(tuner, 1, err) && add_points(chains, regions, &panel, sums, err));
    for (size_t i = 0; i < regions->count; i++)
        TRY(close_fit(tuner, window, &sums[i], arena, &regions->items[i], err));
    return true;
}

// Weighing

// Under a share of 10^-4, with room for the error of an entropy.
static double negligible_gap(size_t dimension) {
    return 9 + 2 * sqrt((double)dimension) + (double)dimension / 20;
}

// Puts the heaviest first. `numbers` receives each region's new place.
static void sort_regions(Regions *regions, size_t *numbers) {
    Regions old = *regions;
    Ranked order[MOST_REGIONS];
    for (size_t i = 0; i < old.count; i++)
        order[i] = (Ranked){old.items[i].least_log_mass, i};
    ranking_sort(order, old.count);
    for (size_t i = 0; i < old.count; i++) {
        numbers[order[i].index] = i;
        regions->items[i] = old.items[order[i].index];
    }
}

// Whether two fits are of one normal distribution, as those of its slow chains are. The errors of
// many coordinates add up to more than the distance between modes, so each is also judged alone.
static bool is_same_fit(const Region *a, const Region *b, double *offset) {
    size_t dimension = a->shape.dimension;
    double square = 0, volume = metric_log_volume(&a->shape) - metric_log_volume(&b->shape);
    for (size_t k = 0; k < dimension; k++)
        offset[k] = b->shape.centre[k] - a->shape.centre[k];
    metric_whiten(&a->shape, offset, offset);
    for (size_t k = 0; k < dimension; k++) {
        TRY(fabs(offset[k]) < FARTHEST_FIT);
        square += offset[k] * offset[k];
    }
    return a->is_divided == b->is_divided && square < 4 + (double)dimension &&
           fabs(volume) < 1 + (double)dimension / 4;
}

// A region is judged by the most mass that it may have, against the least that the heaviest has.
// Without a valley, it may be a slow stretch of the heaviest, which one chain underrates.
static bool is_negligible(const Region *region, const Region *heaviest) {
    double gap = negligible_gap(region->shape.dimension) * (region->is_divided ? 1 : 3);
    return region->most_log_mass < heaviest->least_log_mass - gap;
}

static void keep_heavy(Regions *regions, double *scratch, size_t *numbers) {
    size_t places[MOST_REGIONS], count = regions->count;
    regions->count = 0;
    for (size_t i = 0; i < count; i++) {
        const Region region = regions->items[i];
        size_t *place = &places[i];
        for (*place = 0; *place < regions->count; ++*place)
            if (is_same_fit(&regions->items[*place], &region, scratch))
                break;
        if (*place < regions->count)
            regions->items[*place].members += region.members;
        else if (i > 0 && is_negligible(&region, &regions->items[0]))
            *place = NO_REGION;
        else
            regions->items[regions->count++] = region;
    }
    for (size_t i = 0; i < count; i++)
        numbers[i] = places[numbers[i]];
}

// Stretches of a funnel look like modes, and their fits miss most of their mass. Rescaling joins
// them.
static void join_along_funnels(const Funnels *funnels, Regions *regions) {
    const double *heaviest = regions->items[0].shape.centre;
    for (Region *region = regions->items; region < regions->items + regions->count; region++) {
        for (const Funnel *one = funnels->items; one != LIST_END(*funnels); one++) {
            double apart = one->rate * (region->shape.centre[one->scale] - heaviest[one->scale]);
            if (fabs(apart) < FUNNEL_STRETCH)
                continue;
            region->is_divided = false;
            region->most_log_mass = INFINITY;
        }
    }
}

// Chains that found no room seemed lighter than the last region, so they share its fate.
static bool drop_negligible(Tuner *tuner, const Window *window, Arena *arena, Regions *regions,
                            Error *err) {
    size_t numbers[MOST_REGIONS + 1] = {0}, last = regions->count - 1;
    size_t dropped = 0;
    bool *stays;
    double *offset;
    TRY(NEW(arena, stays, window->chains, err) && NEW(arena, offset, window->dimension, err));
    numbers[NO_REGION] = NO_REGION;
    TRY(discount_rounding(tuner, regions, err));
    sort_regions(regions, numbers);
    TRY(find_valleys(tuner, regions, err));
    join_along_funnels(&tuner->funnels, regions);
    keep_heavy(regions, offset, numbers);
    for (size_t i = 0; i < window->chains; i++) {
        stays[i] = !review_is_stuck(window, i) &&
                   numbers[min_size(regions->of_chain[i], last)] != NO_REGION;
        regions->of_chain[i] = numbers[regions->of_chain[i]];
        dropped += !stays[i];
    }
    tuner->restarted_chains += dropped;
    return dropped == 0 || chains_replace(tuner->chains, stays, err);
}

bool regions_survey(Tuner *tuner, bool fits_lone, Arena *arena, Regions *regions, Error *err) {
    Chains *chains = tuner->chains;
    Window window, unused;
    chains->launch.phase = SIMRUN_APPROACHING;
    TRY(chains_clear_statuses(chains, SIMRUN_LAGGING, 1, err));
    TRY(window_take(chains, arena, false, &unused, err));
    TRY(tuner_advance(tuner, SETTLING_TRANSITIONS, err));
    TRY(window_take(chains, arena, true, &window, err) &&
        regions_group(&window, arena, regions, err));
    TRY((regions->count == 1 && !fits_lone) || fit_regions(tuner, &window, arena, regions, err));
    TRY(regions->count == 0 || drop_negligible(tuner, &window, arena, regions, err));
    chains->launch.phase = SIMRUN_ADAPTING;
    return window_take(chains, arena, false, &unused, err) &&
           block_sums_clear(&tuner->moments, err);
}
