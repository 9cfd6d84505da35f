// In a mixture, a term that is small here has no say in the gradient, however high it rises
// elsewhere. So the host takes each mixture's terms one at a time, and climbs the density that
// results. That lies below the model's, so the mass under its summit is there in the model too.
//
// A spike of any other make throws back the trajectories that meet it. So where steps fail, the
// density is also tried at many points among the chains, and climbed from the highest.
#include "engine/posterior/hidden_modes.h"

#include <math.h>
#include <string.h>

#include "engine/posterior/points.h"
#include "engine/precision/densities.h"
#include "stats/laplace.h"
#include "stats/linear_algebra.h"

// With a mixture for each of many observations, no one choice of terms holds much of the mass.
enum { MOST_CALLS = 32, MOST_TERMS = 32, MOST_WORK = 50000000 };

// Enough to meet a spike a thousandth as wide as the posterior some 20 times. In more dimensions,
// the log density's own spread hides it.
enum { SCANNED_POINTS = 16384, MOST_SCANNED_DIMENSIONS = 32 };

// Logarithms, against the chains' own mass and volume.
static const double LEAST_MASS = -7, NARROW_VOLUME = -4;

// At its summit, a term must be about all of the density, by this much in the logarithm.
static const double MOST_SHORTFALL = 2;

typedef struct {
    Tuner *tuner;
    Arena *arena;
    HostDensity density;
    TermChoice choice;
    Points chains;
    double summit, log_mass; // of the normal distribution that the chains suggest
    double *offset;
    Peaks *peaks;
} Search;

static bool has_likelihood(const Search *search) {
    const Chains *chains = search->tuner->chains;
    return chains->launch.beta > 0 && chains->job->model.observations > 0;
}

static bool is_spent(const Search *search) {
    return interpreter_work(search->density.replica.code) > MOST_WORK;
}

static bool host_density(void *context, const double *position, double *value, Error *err) {
    Search *search = context;
    search->choice.calls = 0;
    *value = NAN;
    return is_spent(search) || (has_likelihood(search) ? density_at : density_move)(
                                   &search->density, position, value, err);
}

// In the shape's standard deviations, beyond the radius that holds nearly all of it.
static double distance_outside(const Search *search, const Metric *shape, const double *position) {
    size_t n = shape->dimension;
    double *offset = memcpy(search->offset, position, n * sizeof *position);
    vector_add_multiple(offset, -1, shape->centre, n);
    metric_whiten(shape, offset, offset);
    return sqrt(vector_dot(offset, offset, n)) - (sqrt((double)n) + 3);
}

static bool lacks_chains(const Search *search, const Laplace *fit, double gain) {
    size_t count = search->tuner->chains->plan.chains, inside = 0;
    for (size_t i = 0; i < count; i++)
        inside += distance_outside(search, &fit->shape,
                                   search->chains.positions + i * fit->shape.dimension) < 0;
    return 3 * (double)inside < (double)count / (1 + exp(-gain));
}

static bool is_listed(const Search *search, const Laplace *fit) {
    const Peaks *peaks = search->peaks;
    for (const Component *one = peaks->items; one < peaks->items + peaks->count; one++)
        if (distance_outside(search, &one->shape, fit->shape.centre) < 0 &&
            fabs(metric_log_volume(&one->shape) - metric_log_volume(&fit->shape)) < 1)
            return true;
    return false;
}

static void place_at_summit(const void *context, size_t i, double *position) {
    (void)i;
    const Metric *shape = context;
    memcpy(position, shape->centre, shape->dimension * sizeof *position);
}

static bool climb_from(Search *search, const Metric *start, Error *err) {
    const Metric *metric = &search->tuner->metric;
    Laplace fit;
    TRY(laplace_fit(host_density, search, start, search->arena, &fit, err));
    double gain = fit.height + fit.log_volume - search->log_mass, level;
    if (!(gain > LEAST_MASS) || is_listed(search, &fit) || !lacks_chains(search, &fit, gain))
        return true;
    if (fit.log_volume > metric_log_volume(metric) + NARROW_VOLUME &&
        distance_outside(search, metric, fit.shape.centre) < 1)
        return true;
    Itinerary summit = {1, place_at_summit, &fit.shape, NULL};
    TRY(points_evaluate(search->tuner->chains, summit, &level, err));
    if (fabs(level - fit.height) < MOST_SHORTFALL)
        peaks_add(search->peaks, (Component){fit.shape, exp(fmin(gain, 0) / 2)});
    return true;
}

static bool try_choice(Search *search, TermChoice choice, Error *err) {
    search->choice = choice;
    return climb_from(search, &search->tuner->metric, err);
}

// Every mixture takes the same term, and then all but one of them do. So each term of a nest or a
// running sum has its turn.
static bool try_choices(Search *search, size_t calls, size_t terms, Error *err) {
    for (size_t term = 0; term < terms; term++)
        TRY(try_choice(search, (TermChoice){term, .odd_call = SIZE_MAX}, err));
    for (size_t i = 0; calls > 1 && i < terms * calls * terms && !is_spent(search); i++) {
        TermChoice choice = {i / terms / calls, i / terms % calls, .odd_term = i % terms};
        TRY(choice.term == choice.odd_term || try_choice(search, choice, err));
    }
    return true;
}

// One observation stands for all.
static bool count_calls(Search *search, size_t *calls, Error *err) {
    double unused;
    TRY(density_move(&search->density, search->tuner->metric.centre, &unused, err));
    size_t in_prior = search->choice.calls;
    TRY(!has_likelihood(search) || density_observe(&search->density, 0, &unused, err));
    *calls = in_prior +
             (search->choice.calls - in_prior) * search->tuner->chains->job->model.observations;
    return true;
}

static bool open_search(Search *search, Error *err) {
    Chains *chains = search->tuner->chains;
    return density_open(chains->job, search->arena, &chains->plan.space, (Rounded){0}, false,
                        &search->density, err);
}

static bool weigh_chains(Search *search, Error *err) {
    Chains *chains = search->tuner->chains;
    const Metric *metric = &search->tuner->metric;
    Ranked *ranking;
    TRY(points_new(chains, search->arena, &search->chains, err) &&
        points_read(chains, &search->chains, err) &&
        points_rank(chains, search->arena, &ranking, err));
    search->summit = ranking[chains->plan.chains / 2].score + (double)metric->dimension / 2;
    search->log_mass = search->summit + metric_log_volume(metric);
    return NEW(search->arena, search->offset, metric->dimension, err);
}

static bool search_terms(Search *search, Error *err) {
    size_t calls;
    if (!model_may_have_mixture(&search->tuner->chains->job->model))
        return true;
    TRY(open_search(search, err));
    interpreter_choose_terms(search->density.replica.code, &search->choice);
    TRY(count_calls(search, &calls, err));
    size_t terms = search->choice.widest;
    return calls == 0 || calls > MOST_CALLS || terms > MOST_TERMS ||
           (weigh_chains(search, err) && try_choices(search, calls, terms, err));
}

// On the ellipse through two chains. If those are draws from a normal distribution, so is this.
static void place_among_chains(const void *context, size_t i, double *position) {
    const Search *search = context;
    const double *centre = search->tuner->metric.centre;
    size_t n = search->tuner->metric.dimension, chains = search->tuner->chains->plan.chains;
    const double *first = search->chains.positions + i % chains * n;
    const double *second = search->chains.positions + (i + i / chains + 1) % chains * n;
    double along = cos((double)i), across = sin((double)i);
    for (size_t k = 0; k < n; k++)
        position[k] = centre[k] + along * (first[k] - centre[k]) + across * (second[k] - centre[k]);
}

static bool scan_for_spike(Search *search, Error *err) {
    Chains *chains = search->tuner->chains;
    Metric start = search->tuner->metric;
    double *levels;
    size_t best = 0;
    if (!chains->plan.retries || start.dimension > MOST_SCANNED_DIMENSIONS)
        return true;
    TRY(weigh_chains(search, err) && NEW(search->arena, levels, SCANNED_POINTS, err));
    TRY(points_evaluate(chains, (Itinerary){SCANNED_POINTS, place_among_chains, search, NULL},
                        levels, err));
    for (size_t i = 1; i < SCANNED_POINTS; i++)
        best = ranks_above(levels[i], levels[best]) ? i : best;
    if (!(levels[best] > search->summit + 1))
        return true;
    TRY(NEW(search->arena, start.centre, start.dimension, err));
    place_among_chains(search, best, start.centre);
    return open_search(search, err) && climb_from(search, &start, err);
}

bool find_hidden_modes(Tuner *tuner, Arena *arena, Peaks *peaks, Error *err) {
    Search search = {tuner, arena, .peaks = peaks};
    return (search_terms(&search, err) && scan_for_spike(&search, err)) || is_inconclusive(err);
}
