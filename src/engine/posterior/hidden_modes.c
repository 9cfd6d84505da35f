// In a mixture, a term that is small here has no say in the gradient, however high it rises
// elsewhere. So each mixture's terms are taken one at a time, and the density that results is
// climbed. That lies below the model's, so the mass under its summit is there in the model too.
//
// A spike of any other make throws back the trajectories that meet it. So where steps fail, the
// density is also tried at many points among the chains, and climbed from the highest.
#include "engine/posterior/hidden_modes.h"

#include <math.h>
#include <string.h>

#include "engine/posterior/marginal.h"
#include "engine/posterior/points.h"
#include "engine/posterior/valleys.h"
#include "stats/laplace.h"
#include "stats/linear_algebra.h"

// A step of a climb takes half the square of this many points. With more, it is in a marginal.
enum { MOST_DIMENSIONS = 100 };

// No further choice of terms is tried after so many.
enum { MOST_EVALUATIONS = 200000 };

// Enough to meet a spike a thousandth as wide as the posterior some 15 times. In more dimensions,
// the log density's own spread hides it.
enum { SCANNED_POINTS = 16384, MOST_SCANNED_DIMENSIONS = 32 };

// Logarithms, against the chains' own mass and size.
static const double LEAST_MASS = -7, NARROW = -3;

// A term is about all of the density where their logarithms are this close.
static const double MOST_SHORTFALL = 2;

typedef struct {
    LogDensities *at;
    void *context;
} Density;

typedef struct {
    Tuner *tuner;
    Arena *arena;
    Peaks *peaks;
    Terms terms;
    Points chains;
    const double *typical; // the position of one
    const Metric *known;   // the normal distribution that the chains suggest
    double summit;         // its log density at the centre
    double usual_volume;   // the logarithm, of the fit to the chains' own term; else -INFINITY
    Density chosen, whole; // with the present choice of terms, and with all
    double *scratch;       // a position
} Search;

// Judging a summit

// In the shape's standard deviations, beyond the radius that holds nearly all of it.
static double distance_outside(const Search *search, const Metric *shape, const double *position) {
    size_t n = shape->dimension;
    double *offset = memcpy(search->scratch, position, n * sizeof *position);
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

// The summit of a skewed posterior is a little narrower than its chains in many coordinates. So a
// small volume counts only beside the summit of their own term.
static bool is_narrow(const Search *search, const Laplace *fit) {
    for (size_t k = 0; k < fit->shape.dimension; k++) {
        size_t diagonal = metric_entries(k + 1, fit->shape.dense) - 1;
        if (log(fit->shape.factor[diagonal] / search->known->factor[diagonal]) < NARROW)
            return true;
    }
    return fit->log_volume < search->usual_volume + NARROW;
}

static bool is_listed(const Search *search, const Laplace *fit) {
    const Peaks *peaks = search->peaks;
    for (const Component *one = peaks->items; one < peaks->items + peaks->count; one++)
        if (distance_outside(search, &one->shape, fit->shape.centre) < 0 &&
            fabs(metric_log_volume(&one->shape) - metric_log_volume(&fit->shape)) < 1)
            return true;
    return false;
}

static bool evaluate_at(Search *search, Density density, const double *position, double *level,
                        Error *err) {
    memcpy(search->scratch, position, search->known->dimension * sizeof *position);
    return density.at(density.context, search->scratch, 1, level, err);
}

static bool judge_summit(Search *search, const Laplace *fit, Error *err) {
    const Metric *metric = search->known;
    double gain = fit->height + fit->log_volume - search->summit - metric_log_volume(metric), level;
    if (!(gain > LEAST_MASS) || is_listed(search, fit))
        return true;
    if (!is_narrow(search, fit) && distance_outside(search, metric, fit->shape.centre) < 1)
        return true;
    TRY(evaluate_at(search, search->whole, fit->shape.centre, &level, err));
    if (!(fabs(level - fit->height) < MOST_SHORTFALL))
        return true;
    bool is_rough = false;
    Region bulk = {.shape = *metric, .level = search->summit},
           top = {.shape = fit->shape, .level = level};
    TRY(metric != &search->tuner->metric || // a marginal's points are not the model's
        rises_by_rounding(search->tuner, &bulk, &top, &is_rough, err));
    if (is_rough)
        return true;
    Component peak = {.weight = exp(fmin(gain, 0) / 2)};
    TRY(metric_new(search->arena, metric->dimension, metric->dense, &peak.shape, err));
    metric_copy(&fit->shape, &peak.shape);
    peaks_add(search->peaks, peak);
    search->peaks->is_any_missed |= lacks_chains(search, fit, gain);
    return true;
}

static bool climb(Search *search, Density density, const Metric *start, Error *err) {
    Arena scratch = {0};
    Laplace fit;
    bool ok = laplace_fit(density.at, density.context, start, &scratch, &fit, err) &&
              judge_summit(search, &fit, err);
    arena_free(&scratch);
    return ok;
}

static bool weigh_chains(Search *search, Error *err) {
    Chains *chains = search->tuner->chains;
    const Metric *metric = &search->tuner->metric;
    Ranked *ranking;
    TRY(points_new(chains, search->arena, &search->chains, err) &&
        points_read(chains, &search->chains, err) &&
        points_rank(chains, search->arena, &ranking, err));
    search->summit = ranking[chains->plan.chains / 2].score + (double)metric->dimension / 2;
    search->known = metric;
    search->usual_volume = -INFINITY;
    search->typical =
        search->chains.positions + ranking[chains->plan.chains / 2].index * metric->dimension;
    search->whole = (Density){points_evaluate_list, chains};
    return NEW(search->arena, search->scratch, metric->dimension, err);
}

// Mixtures

static bool try_choice(Search *search, TermChoice choice, Error *err) {
    search->terms.choice = choice;
    return search->terms.evaluations > MOST_EVALUATIONS ||
           climb(search, search->chosen, search->known, err);
}

// The term that, taken in every mixture, gives the most density where a typical chain is.
static bool find_usual_term(Search *search, size_t *usual, Error *err) {
    double highest = -INFINITY, level;
    for (size_t term = 0; term < search->terms.most_terms; term++) {
        search->terms.choice = same_term(term);
        TRY(evaluate_at(search, search->chosen, search->typical, &level, err));
        *usual = level > highest ? term : *usual;
        highest = fmax(highest, level);
    }
    return true;
}

// Every mixture takes the same term, and then all but one of them do. So each term of a nest or a
// running sum has its turn.
static bool try_choices(Search *search, size_t usual, Error *err) {
    size_t mixtures = search->terms.mixtures, width = search->terms.most_terms;
    Laplace fit;
    search->terms.choice = same_term(usual);
    TRY(laplace_fit(search->chosen.at, search->chosen.context, search->known, search->arena, &fit,
                    err));
    if (isfinite(fit.height))
        search->usual_volume = fmin(fit.log_volume, metric_log_volume(search->known));
    for (size_t term = 0; term < width; term++)
        TRY(term == usual || try_choice(search, same_term(term), err));
    for (size_t i = 0; mixtures > 1 && i < width * mixtures * width; i++) {
        TermChoice choice = {(usual + i / width / mixtures) % width, i / width % mixtures,
                             .odd_term = i % width};
        TRY(choice.term == choice.odd_term || try_choice(search, choice, err));
    }
    return true;
}

static bool try_in_marginal(Search *search, size_t usual, Error *err) {
    Marginal *marginal;
    TRY(NEW(search->arena, marginal, 1, err));
    *marginal = (Marginal){&search->terms, same_term(usual), .metric = search->known};
    Peaks *peaks = search->peaks;
    TRY(marginal_open(marginal, search->chains.positions, search->arena, err));
    search->known = &marginal->normal;
    search->summit = 0;
    search->chosen = (Density){marginal_chosen, marginal};
    search->whole = (Density){marginal_whole, marginal};
    bool tried = marginal->normal.dimension == 0 || try_choices(search, usual, err);
    for (size_t i = 0; i < peaks->count; i++)
        TRY(marginal_widen(marginal, search->arena, &peaks->items[i].shape, err));
    return tried;
}

static bool search_terms(Search *search, Error *err) {
    const Metric *metric = &search->tuner->metric;
    bool is_large = metric->dimension > MOST_DIMENSIONS;
    size_t usual = 0;
    TRY(terms_open(search->tuner->chains, metric->centre, is_large, search->arena, &search->terms,
                   err));
    if (search->terms.mixtures == 0)
        return true;
    search->chosen = (Density){terms_evaluate, &search->terms};
    TRY(weigh_chains(search, err) && find_usual_term(search, &usual, err));
    return is_large ? try_in_marginal(search, usual, err) : try_choices(search, usual, err);
}

// Other spikes

// On the ellipse through two chains. If those are draws from a normal distribution, so is this.
// Every other point lies twice as far out, to reach the tails.
static void place_among_chains(const void *context, size_t i, double *position) {
    const Search *search = context;
    const double *centre = search->tuner->metric.centre;
    size_t n = search->tuner->metric.dimension, chains = search->tuner->chains->plan.chains;
    const double *first = search->chains.positions + i % chains * n;
    const double *second = search->chains.positions + (i + i / chains + 1) % chains * n;
    double radius = (double)(1 + i % 2), along = radius * cos((double)i),
           across = radius * sin((double)i);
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
    return climb(search, search->whole, &start, err);
}

bool find_hidden_modes(Tuner *tuner, Arena *arena, Peaks *peaks, Error *err) {
    Search search = {tuner, arena, .peaks = peaks};
    return (search_terms(&search, err) || is_inconclusive(err)) && scan_for_spike(&search, err);
}
