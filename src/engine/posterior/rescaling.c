#include "engine/posterior/rescaling.h"

#include <Random123/philox.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "engine/posterior/tuner.h"

// These are in the logarithm of the effects' spread. The first suits the bulk, and the last a neck.
static const double WIDTHS[] = {0.15, 0.5, 1.5, 4};

// From the metric's centre. Retries reach no deeper than this, so a chain could not move there.
static const double FARTHEST = 7;

// Here the prior outweighs the likelihood. It says where an effect's centre is, if it is this much
// steeper than the posterior.
static const double PROBED_DEPTH = 6, LEAST_STEEPNESS = 1000;

static size_t dimension_of(const Rescaling *self) {
    return self->tuner->metric.dimension;
}

static double *position_of(const Rescaling *self, size_t point) {
    return self->points.positions + point * dimension_of(self);
}

// Each point gives two probes, with all its effects at `low`, and at `low + gap`.
typedef struct {
    const Rescaling *rescaling;
    double low, gap;
} Probes;

static void place_probe(const void *context, size_t i, double *position) {
    const Probes *probes = context;
    const Rescaling *self = probes->rescaling;
    Funnel funnel = self->funnel;
    memcpy(position, position_of(self, i / 2), dimension_of(self) * sizeof *position);
    position[funnel.scale] = self->tuner->metric.centre[funnel.scale] - PROBED_DEPTH / funnel.rate;
    for (size_t k = 0; k < funnel.count; k++)
        position[funnel.first + k] = probes->low + (double)(i % 2) * probes->gap;
}

// An effect's centre is where the secant of its gradient is zero. One that the prior does not hold
// to a centre, as within a random walk, takes the mean of the others'. That may be NaN.
static void solve_secants(const Probes *probes, const double *at_low, const double *at_high,
                          double *centres) {
    size_t count = probes->rescaling->funnel.count;
    double sum = 0, held = 0;
    for (size_t k = 0; k < count; k++) {
        double fall = at_low[k] - at_high[k];
        bool is_held = isfinite(fall) && fall * probes->gap > LEAST_STEEPNESS;
        centres[k] = is_held ? probes->low + probes->gap * at_low[k] / fall : NAN;
        sum += is_held ? centres[k] : 0;
        held += is_held;
    }
    for (size_t k = 0; k < count; k++)
        centres[k] = isnan(centres[k]) ? sum / held : centres[k];
}

// The probes owe nothing to a point's own effects or scale. So a move leaves the centres as they
// are, and can be undone.
static bool find_centres(Rescaling *self, Arena *arena, Error *err) {
    const Metric *metric = &self->tuner->metric;
    Funnel funnel = self->funnel;
    size_t n = metric->dimension;
    Probes probes = {self, mean_of(metric->centre + funnel.first, funnel.count), 0};
    for (size_t k = 0; k < funnel.count; k++)
        probes.gap += metric_scale(metric, funnel.first + k) / (double)funnel.count;
    double *forces, *levels;
    TRY(NEW(arena, forces, 2 * self->count * n, err) && NEW(arena, levels, 2 * self->count, err));
    Itinerary itinerary = {2 * self->count, place_probe, &probes, forces};
    TRY(points_evaluate(self->tuner->chains, itinerary, levels, err));
    for (size_t i = 0; i < self->count; i++) {
        double *at_low = forces + 2 * i * n, *at_high = at_low + n;
        metric_unwhiten_force(metric, at_low);
        metric_unwhiten_force(metric, at_high);
        solve_secants(&probes, at_low + funnel.first, at_high + funnel.first,
                      self->centres + i * funnel.count);
    }
    return true;
}

bool rescaling_open(Tuner *tuner, Funnel funnel, size_t count, Arena *arena, Rescaling *self,
                    Error *err) {
    *self = (Rescaling){tuner, funnel, .count = count};
    return points_sample(tuner->chains, count, arena, &self->points, err) &&
           NEW(arena, self->centres, count * funnel.count, err) &&
           NEW(arena, self->changes, count, err) && find_centres(self, arena, err);
}

// Effects without any centre shrink towards their own mean, which then stays.
static bool keeps_mean(const Rescaling *self, size_t point) {
    return isnan(self->centres[point * self->funnel.count]);
}

static void rescale(const Rescaling *self, size_t point, double *position) {
    Funnel funnel = self->funnel;
    const double *centres = self->centres + point * funnel.count;
    double *effects = position + funnel.first, growth = expm1(self->changes[point]);
    double mean = mean_of(effects, funnel.count);
    for (size_t k = 0; k < funnel.count; k++)
        effects[k] += growth * (effects[k] - (keeps_mean(self, point) ? mean : centres[k]));
    position[funnel.scale] += self->changes[point] / funnel.rate;
}

static void place_rescaled(const void *context, size_t i, double *position) {
    const Rescaling *self = context;
    rescale(self, i, memcpy(position, position_of(self, i), dimension_of(self) * sizeof *position));
}

static double log_jacobian(const Rescaling *self, size_t point) {
    return (double)(self->funnel.count - keeps_mean(self, point)) * self->changes[point];
}

bool rescaling_weigh(const Rescaling *self, double *log_ratios, Error *err) {
    Itinerary itinerary = {self->count, place_rescaled, self, NULL};
    TRY(points_evaluate(self->tuner->chains, itinerary, log_ratios, err));
    for (size_t i = 0; i < self->count; i++)
        log_ratios[i] += log_jacobian(self, i) - self->points.log_density[i];
    return true;
}

// At the address that simrun_stream would give. Every rank draws those of all chains.
static double draw_uniform(const Chains *chains, size_t chain, size_t move, size_t word) {
    uint64_t seed = chains->launch.seed;
    philox4x32_ctr_t counter = {{(uint32_t)move, (uint32_t)chains->transitions, (uint32_t)chain,
                                 (uint32_t)SIMRUN_PURPOSE_RESCALE << 24}};
    philox4x32_key_t key = {{(uint32_t)seed, (uint32_t)(seed >> 32)}};
    return (philox4x32(counter, key).v[word] + 0.5) * 0x1p-32;
}

static bool stays_within_reach(const Rescaling *self, size_t point) {
    size_t scale = self->funnel.scale;
    double from =
        (position_of(self, point)[scale] - self->tuner->metric.centre[scale]) * self->funnel.rate;
    return fabs(from) < FARTHEST && fabs(from + self->changes[point]) < FARTHEST;
}

static bool move_once(Rescaling *self, size_t move, double *log_ratios, Error *err) {
    const Chains *chains = self->tuner->chains;
    for (size_t i = 0; i < self->count; i++)
        self->changes[i] =
            WIDTHS[move % LENGTH(WIDTHS)] * (2 * draw_uniform(chains, i, move, 0) - 1);
    TRY(rescaling_weigh(self, log_ratios, err));
    for (size_t i = 0; i < self->count; i++) {
        if (!isfinite(log_ratios[i]) || log(draw_uniform(chains, i, move, 1)) >= log_ratios[i] ||
            !stays_within_reach(self, i))
            continue;
        self->points.log_density[i] += log_ratios[i] - log_jacobian(self, i);
        rescale(self, i, position_of(self, i));
    }
    return true;
}

static bool move_along(Tuner *tuner, size_t number, Arena *arena, Error *err) {
    Chains *chains = tuner->chains;
    Rescaling self;
    double *log_ratios;
    TRY(rescaling_open(tuner, tuner->funnels.items[number], chains->plan.chains, arena, &self,
                       err) &&
        NEW(arena, log_ratios, self.count, err));
    for (size_t i = 0; i < LENGTH(WIDTHS); i++)
        TRY(move_once(&self, number * LENGTH(WIDTHS) + i, log_ratios, err));
    return points_move(chains, self.points.positions, err);
}

bool rescale_chains(Tuner *tuner, Error *err) {
    bool ok = true;
    for (size_t i = 0; ok && i < tuner->funnels.count; i++) {
        Arena scratch = {0};
        ok = move_along(tuner, i, &scratch, err);
        arena_free(&scratch);
    }
    return ok;
}
