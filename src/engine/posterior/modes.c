#include "engine/posterior/modes.h"

#include <math.h>
#include <string.h>

#include "base/log.h"
#include "base/numbers.h"
#include "engine/posterior/kernels.h"
#include "engine/posterior/peak.h"
#include "engine/posterior/points.h"
#include "engine/posterior/regions.h"
#include "engine/posterior/shelves.h"
#include "engine/posterior/start.h"
#include "engine/posterior/valleys.h"

enum { SEARCH_TRANSITIONS = 60 };

// The widths from which the search starts chains, over the spread of the modes that are known.
static const double SEARCH_WIDTHS[] = {1.5, 4, 10};

// The reference has a further component that covers all the others, for what they miss.
static const double COVER_WEIGHT = 0.05, COVER_WIDTH = 2;

// No component has under e^(-this / 2) of the first one's weight.
static const double MOST_DEFICIT = 16;

// With this many modes that only one start reached, there are likely to be others that none did.
enum { TOO_MANY_LONE_MODES = 3 };

// A normal distribution `width` times as wide as all the regions, and at least as `least`.
static bool cover(const Regions *regions, double width, double least, Arena *arena, Metric *shape,
                  Error *err) {
    const Metric *first = &regions->items[0].shape;
    double count = (double)regions->count;
    TRY(metric_new(arena, first->dimension, first->dense, shape, err));
    for (size_t k = 0; k < shape->dimension; k++) {
        double variance = 0;
        for (size_t i = 0; i < regions->count; i++)
            shape->centre[k] += regions->items[i].shape.centre[k] / count;
        for (size_t i = 0; i < regions->count; i++) {
            const Metric *own = &regions->items[i].shape;
            variance += pow(own->centre[k] - shape->centre[k], 2) + pow(metric_scale(own, k), 2);
        }
        shape->factor[metric_entries(k + 1, shape->dense) - 1] =
            width * fmax(sqrt(variance / count), least);
    }
    return true;
}

// Every other member of each region stays, and the rest start again from far and wide.
static bool scatter(Tuner *tuner, const Regions *regions, Arena *arena, Error *err) {
    Chains *chains = tuner->chains;
    Component wide[LENGTH(SEARCH_WIDTHS)];
    Points before, drawn;
    for (size_t i = 0; i < LENGTH(wide); i++) {
        wide[i].weight = 1;
        TRY(cover(regions, SEARCH_WIDTHS[i], 1, arena, &wide[i].shape, err));
    }
    TRY(points_new(chains, arena, &before, err) && points_new(chains, arena, &drawn, err));
    TRY(points_read(chains, &before, err) && reference_set(tuner, wide, LENGTH(wide), err));
    chains->launch.first = (unsigned)chains->transitions;
    TRY(reference_draw(tuner, err) && points_read(chains, &drawn, err));
    chains->launch.components = 0;

    size_t seen[MOST_REGIONS + 1] = {0}, dimension = tuner->metric.dimension;
    for (size_t i = 0; i < chains->plan.chains; i++)
        if (seen[regions->of_chain[i]]++ % 2 && isfinite(drawn.log_density[i]))
            memcpy(before.positions + i * dimension, drawn.positions + i * dimension,
                   dimension * sizeof(double));
    return points_move(chains, before.positions, err) && tuner_reset_own_steps(tuner, err);
}

static bool search(Tuner *tuner, Arena *arena, Regions *regions, Error *err) {
    size_t restarted = tuner->restarted_chains;
    TRY(scatter(tuner, regions, arena, err));
    tuner->chains->launch.phase = SIMRUN_APPROACHING;
    TRY(tuner_advance(tuner, SEARCH_TRANSITIONS, err));
    TRY(regions_survey(tuner, true, arena, regions, err));
    tuner->restarted_chains = restarted;
    return true;
}

static bool count_modes(Tuner *tuner, const Regions *regions, Error *err) {
    size_t firsts[MOST_REGIONS], members[MOST_REGIONS] = {0}, lone = 0;
    TRY(group_by_valleys(tuner, regions, firsts, err));
    for (size_t i = 0; i < regions->count; i++)
        members[firsts[i]] += regions->items[i].members;
    tuner->course.modes = 1;
    for (size_t i = 1; i < regions->count; i++) {
        tuner->course.modes += members[i] > 0;
        lone += members[i] == 1 && regions->items[i].log_mass > regions->items[0].log_mass - 3;
    }
    tuner->course.may_lack_modes = lone >= TOO_MANY_LONE_MODES;
    return true;
}

static bool refuse_stuck(const Tuner *tuner, Error *err) {
    return fail(err,
                "%s: no chain can move from where it is. Test the density and its gradient with "
                "`simrun check`",
                tuner->chains->job->config.model.file);
}

// The masses are rough, so the weights are nearer even than they are.
static bool fit_reference(Tuner *tuner, Arena *arena, Regions *regions, const Peaks *peaks,
                          Error *err) {
    Component components[MOST_REGIONS + 1 + MOST_PEAKS];
    double total = 0;
    TRY(regions->count > 0 ? search(tuner, arena, regions, err) : refuse_stuck(tuner, err));
    TRY(regions->count > 0 || refuse_stuck(tuner, err));
    TRY(count_modes(tuner, regions, err));
    for (size_t i = 0; i < regions->count; i++) {
        const Region *region = &regions->items[i];
        double gain = fmax(fmin(region->log_mass - regions->items[0].log_mass, 2), -MOST_DEFICIT);
        components[i] = (Component){region->shape, exp(gain / 2)};
        total += components[i].weight;
    }
    components[regions->count].weight = COVER_WEIGHT * total;
    TRY(cover(regions, COVER_WIDTH, 0, arena, &components[regions->count].shape, err));
    for (size_t i = 0; i < peaks->count; i++)
        components[regions->count + 1 + i] =
            (Component){peaks->items[i].shape, total * peaks->items[i].weight};
    tuner->course.has_missed_peak = false;
    return reference_set(tuner, components, regions->count + 1 + peaks->count, err);
}

static bool look_for_missed_mass(Tuner *tuner, Arena *arena, Peaks *peaks, Error *err) {
    TRY(peak_look(tuner, arena, peaks, err));
    peaks->are_shelves = peaks->count == 0;
    return !peaks->are_shelves || find_shelves(tuner, arena, peaks, err);
}

// Surveys the chains, and hands what it finds to `use`.
static bool with_regions(Tuner *tuner,
                         bool (*use)(Tuner *, Arena *, Regions *, const Peaks *, Error *),
                         Error *err) {
    Arena scratch = {0};
    Regions regions;
    Peaks peaks;
    bool done = regions_survey(tuner, true, &scratch, &regions, err) &&
                look_for_missed_mass(tuner, &scratch, &peaks, err) &&
                use(tuner, &scratch, &regions, &peaks, err);
    arena_free(&scratch);
    return done;
}

bool modes_fit_reference(Tuner *tuner, Error *err) {
    return with_regions(tuner, fit_reference, err);
}

// All rungs move with the heaviest region's metric. Retries serve the regions that are narrower.
static bool start_tempering(Tuner *tuner, Arena *arena, Regions *regions, const Peaks *peaks,
                            Error *err) {
    const Plan *plan = &tuner->chains->plan;
    TRY(kernels_change(tuner, true, plan->retries || tuner_trusts_gradients(tuner), err));
    TRY(regions->count < 2 || tuner_forget_directions(tuner, err)); // they span the modes
    TRY(fit_reference(tuner, arena, regions, peaks, err));
    if (!plan->sampler->has_ladder)
        log_note("The posterior has %s, so the run goes on with tempering",
                 !peaks->count        ? "separate modes"
                 : peaks->are_shelves ? "a long, low tail"
                                      : "a narrow peak");
    metric_copy(&regions->items[0].shape, &tuner->metric);
    tuner_forget_steps(tuner);
    return tuner_send_metric(tuner, err) && refresh_chains(tuner->chains, err) &&
           ladder_start(tuner, err);
}

// A few of many chains are always in some far corner, but they come back. So a region is a mode
// only if a chain was in it at the last review too.
static bool find_lasting_mode(Tuner *tuner, Regions *regions, bool *is_found, Error *err) {
    const Course *course = &tuner->course;
    for (size_t i = 0; i < course->suspects.count && !*is_found; i++) {
        size_t number = regions->of_chain[course->suspects.chains[i]];
        if (number == NO_REGION || !regions->items[number].is_divided)
            continue;
        TRY(confirm_valley(tuner, &regions->items[0], &regions->items[number], err));
        *is_found = regions->items[number].is_divided;
    }
    return true;
}

// The heaviest is noted in case another overtakes it.
static void note_suspects(const Regions *regions, Course *course) {
    bool has_valley = false;
    course->suspects.count = 0;
    for (size_t i = 0; i < regions->count && course->suspects.count < MOST_SUSPECTS; i++) {
        has_valley |= regions->items[i].is_divided;
        if (i == 0 || regions->items[i].is_divided)
            course->suspects.chains[course->suspects.count++] = regions->items[i].leader;
    }
    course->suspects.count *= has_valley;
}

static bool review(Tuner *tuner, const Window *window, Arena *arena, Error *err) {
    Regions regions;
    Peaks peaks = {0};
    bool has_modes = false;
    TRY(regions_group(window, arena, &regions, err));
    TRY(regions.items[0].members == window->chains ||
        regions_survey(tuner, false, arena, &regions, err));
    TRY(!tuner->course.may_temper || find_lasting_mode(tuner, &regions, &has_modes, err));
    note_suspects(&regions, &tuner->course);
    TRY(tuner->course.is_climbing || look_for_missed_mass(tuner, arena, &peaks, err));
    tuner->course.has_missed_peak = peaks.is_any_missed;
    if (!has_modes && !(peaks.count && tuner->course.may_temper))
        return true;
    return (has_modes || regions_survey(tuner, true, arena, &regions, err)) &&
           start_tempering(tuner, arena, &regions, &peaks, err);
}

bool modes_start_tempering(Tuner *tuner, Error *err) {
    return with_regions(tuner, start_tempering, err);
}

bool modes_review(Tuner *tuner, const Window *window, Error *err) {
    if (tuner->chains->plan.sampler->has_ladder)
        return modes_start_tempering(tuner, err);
    Arena scratch = {0};
    bool reviewed = review(tuner, window, &scratch, err);
    arena_free(&scratch);
    return reviewed;
}
