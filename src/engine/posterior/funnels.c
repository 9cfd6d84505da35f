// A funnel shows in the gradient. Far down the neck, that of each effect grows as the inverse
// square of their spread, whatever else the model has.
#include "engine/posterior/funnels.h"

#include <math.h>
#include <string.h>

#include "base/log.h"
#include "base/numbers.h"

// Trajectories by themselves cross a funnel of fewer effects.
enum { FEWEST_EFFECTS = 32 };

// Scales are looked for in the short fields.
enum { LONGEST_FIELD = 8, MOST_CANDIDATES = 32 };

// The host holds every chain's coordinates several times over.
enum { MOST_NUMBERS = 1 << 24 };

// A scale is tried this far down and up, and 1 farther.
static const double DISTANCE = 8;
enum { PROBES = 4 };

// Of the logarithm of the gradient, over that last 1: for a standard deviation and for a variance.
static const double GROWTHS[] = {2, 1}, GROWTH_TOLERANCE = 0.1, LEAST_SHARE = 0.9;

// A neck is weighed at this depth, by a few chains. It matters unless its logarithm is this low.
static const double NECK_DEPTH = 3, NEGLIGIBLE_NECK = -25;
enum { WEIGHED_CHAINS = 9 };

typedef struct {
    Tuner *tuner;
    Points typical, probed;
    size_t scale;
} Search;

static double side_of(size_t probe) {
    return probe < PROBES / 2 ? -1 : 1;
}

static void place_probe(const void *context, size_t i, double *position) {
    const Search *search = context;
    memcpy(position, search->typical.positions, search->tuner->metric.dimension * sizeof *position);
    position[search->scale] += side_of(i) * (DISTANCE + (double)(i % 2));
}

// The stretch of the field in which nearly all gradients grow so, from that probe to the next.
static Funnel growing_stretch(const Search *search, Coordinates field, size_t probe,
                              double growth) {
    size_t n = search->tuner->metric.dimension, growing = 0;
    const double *near = search->probed.forces + probe * n, *far = near + n;
    Funnel funnel = {search->scale, .rate = -side_of(probe) * growth / 2};
    for (size_t k = field.first; k < field.first + field.count; k++) {
        if (!(fabs(log(far[k] / near[k]) - growth) < GROWTH_TOLERANCE))
            continue;
        funnel.first = growing++ ? funnel.first : k;
        funnel.count = k + 1 - funnel.first;
    }
    return (double)growing >= LEAST_SHARE * (double)funnel.count ? funnel : (Funnel){0};
}

// The gradients of the effects' centres grow too, but those are fewer.
static bool find_effects(Search *search, Funnel *longest, Error *err) {
    const Metric *metric = &search->tuner->metric;
    const FreeSpace *space = &search->tuner->chains->plan.space;
    Itinerary itinerary = {PROBES, place_probe, search, search->probed.forces};
    TRY(points_evaluate(search->tuner->chains, itinerary, search->probed.log_density, err));
    for (size_t i = 0; i < PROBES; i++)
        metric_unwhiten_force(metric, search->probed.forces + i * metric->dimension);
    for (const Coordinates *field = space->fields.items; field != LIST_END(space->fields); field++)
        for (size_t probe = 0; field->count >= FEWEST_EFFECTS && probe < PROBES; probe += 2)
            for (size_t i = 0; i < LENGTH(GROWTHS); i++) {
                Funnel funnel = growing_stretch(search, *field, probe, GROWTHS[i]);
                *longest = funnel.count > longest->count ? funnel : *longest;
            }
    return true;
}

// If the data tell I times as much of each of n normal effects as their prior does, shrinking them
// costs n I / 2 in log density. With the effects integrated out, it costs n (I - log(1 + I)) / 2.
static bool has_neck(Tuner *tuner, Funnel funnel, Arena *arena, bool *matters, Error *err) {
    size_t count = min_size(tuner->chains->plan.chains, WEIGHED_CHAINS), votes = 0;
    double log_ratios[WEIGHED_CHAINS], half = (double)funnel.count / 2;
    Rescaling rescaling;
    TRY(rescaling_open(tuner, funnel, count, arena, &rescaling, err));
    for (size_t i = 0; i < count; i++)
        rescaling.changes[i] = -NECK_DEPTH;
    TRY(rescaling_weigh(&rescaling, log_ratios, err));
    for (size_t i = 0; i < count; i++) {
        double information = fmax(-log_ratios[i] / half, 0);
        votes +=
            isfinite(log_ratios[i]) && half * (log1p(information) - information) > NEGLIGIBLE_NECK;
    }
    *matters = 2 * votes > count;
    return true;
}

static bool try_scale(Search *search, Arena *arena, Error *err) {
    Tuner *tuner = search->tuner;
    const FreeSpace *space = &tuner->chains->plan.space;
    Funnel funnel = {0};
    bool matters = false;
    TRY(find_effects(search, &funnel, err));
    TRY(funnel.count < FEWEST_EFFECTS || has_neck(tuner, funnel, arena, &matters, err));
    if (!matters || tuner->funnels.count == MOST_FUNNELS)
        return true;
    tuner->funnels.items[tuner->funnels.count++] = funnel;
    const char *name = free_space_name(arena, space, funnel.scale, err);
    TRY(name);
    log_note("The posterior has a funnel, so %s and %s will also be rescaled together", name,
             free_space_owner(space, funnel.first)->field->name);
    return true;
}

static bool search_scales(Tuner *tuner, Arena *arena, Error *err) {
    Chains *chains = tuner->chains;
    const FreeSpace *space = &chains->plan.space;
    Search search = {.tuner = tuner};
    Ranked *ranking;
    TRY(points_rank(chains, arena, &ranking, err) &&
        points_allocate(chains, 1, arena, &search.typical, err) &&
        points_allocate(chains, PROBES, arena, &search.probed, err) &&
        points_pick(chains, &ranking[chains->plan.chains / 2].index, 1, &search.typical, err));
    size_t tried = 0;
    for (const Coordinates *field = space->fields.items; field != LIST_END(space->fields); field++)
        for (size_t k = 0; k < field->count && field->count <= LONGEST_FIELD; k++) {
            search.scale = field->first + k;
            TRY(tried++ >= MOST_CANDIDATES || try_scale(&search, arena, err));
        }
    return true;
}

static bool has_long_field(const FreeSpace *space) {
    for (size_t i = 0; i < space->fields.count; i++)
        if (space->fields.items[i].count >= FEWEST_EFFECTS)
            return true;
    return false;
}

bool find_funnels(Tuner *tuner, Error *err) {
    const Plan *plan = &tuner->chains->plan;
    if (tuner->funnels.count > 0 || plan->is_tempered || !tuner_trusts_gradients(tuner) ||
        !has_long_field(&plan->space) || plan->chains * plan->space.dimension > MOST_NUMBERS)
        return true;
    Arena scratch = {0};
    bool searched = search_scales(tuner, &scratch, err);
    arena_free(&scratch);
    return searched;
}

bool funnels_keep(Funnels *funnels, size_t dimension, Snapshot *snapshot, Error *err) {
    bool is_stored;
    TRY(snapshot_has(snapshot, "funnels", &is_stored, err));
    TRY(!is_stored || KEEP(snapshot, "funnels", *funnels, err));
    bool is_sound = funnels->count <= MOST_FUNNELS;
    for (const Funnel *one = funnels->items; is_sound && one < LIST_END(*funnels); one++)
        is_sound = one->scale < dimension && one->first < dimension &&
                   one->count <= dimension - one->first;
    return is_sound || fail(err, "the checkpoint has a funnel that does not fit the model");
}
