#include "engine/posterior/marginal.h"

#include <math.h>
#include <string.h>

enum { MOST_COORDINATES = 32 };

// Of a log prior: a change that rounding cannot explain.
static const double LEAST_CHANGE = 1e-10;

static double *go_to_centre(Marginal *marginal) {
    const Metric *metric = marginal->metric;
    return memcpy(marginal->position, metric->centre, metric->dimension * sizeof(double));
}

// How far the log prior under each term exceeds the usual one's, summed, and the size of the parts.
static bool find_excess(Marginal *marginal, double *excess, double *size, Error *err) {
    Terms *terms = marginal->terms;
    double usual, other;
    TRY(terms_log_prior(terms, &marginal->usual, marginal->position, &usual, err));
    *excess = 0, *size = fabs(usual);
    for (size_t term = 0; term < terms->most_terms; term++) {
        TermChoice choice = same_term(term);
        TRY(terms_log_prior(terms, &choice, marginal->position, &other, err));
        if (isfinite(other))
            *excess += other - usual, *size += fabs(other);
    }
    return true;
}

// Moves a range of coordinates at once, and looks into its halves only if that changes the excess.
static bool find_coordinates(Marginal *marginal, size_t first, size_t end, double at_centre,
                             size_t *count, Error *err) {
    double *position = go_to_centre(marginal), excess, size;
    if (*count > MOST_COORDINATES)
        return true;
    for (size_t k = first; k < end; k++)
        position[k] += metric_scale(marginal->metric, k) * (2 + sin((double)k)) / 4;
    TRY(find_excess(marginal, &excess, &size, err));
    if (fabs(excess - at_centre) <= LEAST_CHANGE * size)
        return true;
    if (end == first + 1) {
        marginal->coordinates[(*count)++] = first;
        return true;
    }
    size_t middle = (first + end) / 2;
    return find_coordinates(marginal, first, middle, at_centre, count, err) &&
           find_coordinates(marginal, middle, end, at_centre, count, err);
}

// Correlations make a metric narrower than the marginal, and few chains show it only roughly.
static void fit_normal(Marginal *marginal, double *positions) {
    Metric *normal = &marginal->normal;
    const Metric *metric = marginal->metric;
    size_t chains = marginal->terms->chains->plan.chains, n = normal->dimension;
    for (size_t i = 0; i < chains * n; i++)
        positions[i] = positions[i / n * metric->dimension + marginal->coordinates[i % n]];
    for (size_t j = 0; j < n; j++) {
        double squares = 0, centre = metric->centre[marginal->coordinates[j]];
        for (size_t chain = 0; chain < chains; chain++)
            squares += pow(positions[chain * n + j] - centre, 2);
        normal->centre[j] = centre;
        normal->factor[j] =
            fmax(sqrt(squares / (double)chains), metric_scale(metric, marginal->coordinates[j]));
    }
}

bool marginal_open(Marginal *marginal, double *positions, Arena *arena, Error *err) {
    size_t dimension = marginal->metric->dimension, count = 0;
    double at_centre, size;
    TRY(NEW(arena, marginal->position, dimension, err) &&
        NEW(arena, marginal->coordinates, MOST_COORDINATES + 1, err));
    go_to_centre(marginal);
    TRY(find_excess(marginal, &at_centre, &size, err) &&
        find_coordinates(marginal, 0, dimension, at_centre, &count, err));
    TRY(metric_new(arena, count > MOST_COORDINATES ? 0 : count, false, &marginal->normal, err));
    fit_normal(marginal, positions);
    return true;
}

static bool evaluate(Marginal *marginal, const TermChoice *choice, const double *positions,
                     size_t count, double *values, Error *err) {
    const Metric *normal = &marginal->normal;
    double *position = go_to_centre(marginal), usual;
    for (double *value = values; value < values + count; value++) {
        double square = 0;
        for (size_t j = 0; j < normal->dimension; j++, positions++) {
            position[marginal->coordinates[j]] = *positions;
            square += pow((*positions - normal->centre[j]) / normal->factor[j], 2);
        }
        TRY(terms_log_prior(marginal->terms, choice, position, value, err) &&
            terms_log_prior(marginal->terms, &marginal->usual, position, &usual, err));
        *value -= usual + square / 2;
    }
    return true;
}

bool marginal_chosen(void *context, double *positions, size_t count, double *values, Error *err) {
    Marginal *marginal = context;
    return evaluate(marginal, &marginal->terms->choice, positions, count, values, err);
}

bool marginal_whole(void *marginal, double *positions, size_t count, double *values, Error *err) {
    return evaluate(marginal, NULL, positions, count, values, err);
}

bool marginal_widen(const Marginal *marginal, Arena *arena, Metric *shape, Error *err) {
    const Metric narrow = *shape, *metric = marginal->metric;
    TRY(metric_new(arena, metric->dimension, metric->dense, shape, err));
    metric_copy(metric, shape);
    for (size_t j = 0; j < narrow.dimension; j++) {
        size_t k = marginal->coordinates[j], end = metric_entries(k + 1, metric->dense);
        for (size_t at = metric_entries(k, metric->dense); at < end; at++)
            shape->factor[at] = at + 1 == end ? narrow.factor[j] : 0;
        shape->centre[k] = narrow.centre[j];
    }
    return true;
}
