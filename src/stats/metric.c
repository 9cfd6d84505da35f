// With C the covariance of positions and G that of gradients, the new covariance S solves
// S G S = C. That minimises the Fisher divergence from a normal, and for a normal posterior it is
// exact wherever the points lie, so it works long before the chains have converged.
#include "stats/metric.h"

#include <math.h>
#include <string.h>

#include "stats/linear_algebra.h"

// Keep S between 10 C and 10^10 C where the gradient hardly varies.
static const double MOST_FLATNESS = 0.01, LEAST_FLATNESS = 1e-20;

// The chains of an improper posterior then stay among the floats, where their drift can be seen.
static const double WIDEST = 1e25;

// Of a mean square: what sums of floats cannot resolve.
static const double ROUNDING = 1e-6;

static size_t packed(size_t i, size_t j) {
    return i * (i + 1) / 2 + j;
}

size_t metric_entries(size_t dimension, bool dense) {
    return dense ? packed(dimension, 0) : dimension;
}

static size_t entry(const Metric *metric, size_t i, size_t j) {
    return metric->dense ? packed(i, j) : i;
}

static size_t row_start(const Metric *metric, size_t i) {
    return metric->dense ? 0 : i;
}

bool metric_new(Arena *arena, size_t dimension, bool dense, Metric *metric, Error *err) {
    *metric = (Metric){.dimension = dimension, .dense = dense, .growth = 1};
    TRY(NEW(arena, metric->centre, dimension, err));
    TRY(NEW(arena, metric->factor, metric_entries(dimension, dense), err));
    for (size_t i = 0; i < dimension; i++)
        metric->factor[entry(metric, i, i)] = 1;
    return true;
}

bool metric_allow_directions(Arena *arena, Metric *metric, Error *err) {
    TRY(NEW(arena, metric->directions, 1, err));
    metric->directions->dimension = metric->dimension;
    return NEW(arena, metric->directions->vectors, MOST_DIRECTIONS * metric->dimension, err);
}

double metric_scale(const Metric *metric, size_t k) {
    double variance = 0;
    for (size_t j = row_start(metric, k); j <= k; j++)
        variance += metric->factor[entry(metric, k, j)] * metric->factor[entry(metric, k, j)];
    return sqrt(variance * directions_covariance(metric->directions, k, k));
}

// Column k of the covariance L L', over the standard deviation.
void metric_direction(const Metric *metric, size_t k, double *change) {
    double scale = metric_scale(metric, k);
    for (size_t i = 0; i < metric->dimension; i++) {
        change[i] = metric->dense ? 0
                                  : metric->factor[i] * (metric->factor[k] / scale) *
                                        directions_covariance(metric->directions, i, k);
        for (size_t j = 0; metric->dense && j <= i && j <= k; j++)
            change[i] += metric->factor[packed(i, j)] * (metric->factor[packed(k, j)] / scale);
    }
}

// Correlations shrink a little, so that directions which few points have not explored keep their
// present scale.
static double covariance(const Metric *metric, const PointSums *moments, size_t i, size_t j) {
    double mean_product = moments->products[entry(metric, i, j)] / moments->count;
    double value = mean_product - moments->sums[i] * moments->sums[j] / pow(moments->count, 2);
    double dimension = (double)metric->dimension;
    if (i == j)
        return fmax(value, 0) + ROUNDING * mean_product;
    return value * (1 - ROUNDING - dimension / (dimension + 20 * moments->count));
}

static void fill_covariance(const Metric *metric, const PointSums *moments, double *matrix) {
    size_t n = metric->dimension;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            matrix[i * n + j] = matrix[j * n + i] = covariance(metric, moments, i, j);
}

// What is added to C G, which is `curvature`. `slope` is the mean gradient times the spread of the
// points. A density that is nearly level is safe to cross until it has changed by about 1, so there
// the scale may grow to the inverse of the gradient at once.
static double flatness(const Metric *metric, double curvature, double slope) {
    if (!metric->may_leap)
        return MOST_FLATNESS;
    return fmin(fmax(pow(curvature + slope * slope, 2), LEAST_FLATNESS), MOST_FLATNESS);
}

static void update_diagonal(Metric *metric, const PointSums *positions,
                            const PointSums *gradients) {
    for (size_t i = 0; i < metric->dimension; i++) {
        double variance = covariance(metric, positions, i, i);
        if (gradients) {
            double curvature = variance * covariance(metric, gradients, i, i);
            double slope = sqrt(variance) * gradients->sums[i] / gradients->count;
            variance /= sqrt(curvature + flatness(metric, curvature, slope));
        }
        double stretch = isnormal(variance) ? sqrt(variance) : 1;
        metric->factor[i] *= stretch;
        metric->growth = i ? fmax(metric->growth, stretch) : stretch;
    }
}

// Given C = R R' in `root`, leaves there S = R (R' G R + flatness)^(-1/2) R'.
static void blend_gradients(const Metric *metric, const PointSums *gradients, double *root,
                            double *scratch) {
    size_t n = metric->dimension;
    double *a = scratch, *b = a + n * n, *vectors = b + n * n;
    fill_covariance(metric, gradients, a);
    matrix_multiply(a, root, b, n);
    matrix_transpose(root, n);
    matrix_multiply(root, b, a, n);
    matrix_diagonalise(a, vectors, n);

    matrix_multiply(vectors, root, b, n);
    for (size_t i = 0; i < n; i++) {
        double curvature = fabs(a[i * n + i]), slope = 0;
        for (size_t j = 0; j < n; j++)
            slope += b[i * n + j] * gradients->sums[j] / gradients->count;
        double weight = 1 / sqrt(sqrt(curvature + flatness(metric, curvature, slope)));
        for (size_t j = 0; j < n; j++)
            vectors[j * n + i] = b[i * n + j] *= weight;
    }
    matrix_multiply(vectors, b, root, n);
}

static void update_dense(Metric *metric, const PointSums *positions, const PointSums *gradients,
                         double *root) {
    size_t n = metric->dimension;
    fill_covariance(metric, positions, root);
    if (!matrix_cholesky(root, n))
        return;
    if (gradients) {
        blend_gradients(metric, gradients, root, root + n * n);
        if (!matrix_cholesky(root, n))
            return;
    }
    metric->growth = 0;
    for (size_t i = 0; i < n; i++) {
        double variance = 0;
        for (size_t j = 0; j <= i; j++)
            variance += root[i * n + j] * root[i * n + j];
        metric->growth = fmax(metric->growth, sqrt(variance));
    }
    // L becomes L times the new root; entry j of a row needs only the entries from j on.
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++) {
            double sum = 0;
            for (size_t k = j; k <= i; k++)
                sum += metric->factor[packed(i, k)] * root[k * n + j];
            metric->factor[packed(i, j)] = sum;
        }
    }
}

static void move_centre(Metric *metric, const PointSums *positions, double *sums) {
    memcpy(sums, positions->sums, metric->dimension * sizeof *sums);
    directions_stretch(metric->directions, sums);
    for (size_t i = 0; i < metric->dimension; i++) {
        double shift = 0;
        for (size_t j = row_start(metric, i); j <= i; j++)
            shift += metric->factor[entry(metric, i, j)] * sums[j] / positions->count;
        if (isfinite(shift))
            metric->centre[i] += shift;
    }
}

static void limit_scales(Metric *metric) {
    for (size_t i = 0; i < metric->dimension; i++) {
        double excess = metric_scale(metric, i) / WIDEST;
        for (size_t j = row_start(metric, i); excess > 1 && j <= i; j++)
            metric->factor[entry(metric, i, j)] /= excess;
    }
}

bool metric_update(Metric *metric, const PointSums *positions, const PointSums *gradients,
                   Error *err) {
    metric->growth = 1;
    if (positions->count < 3)
        return true;
    size_t n = metric->dimension;
    Arena scratch = {0};
    double *room;
    TRY(NEW(&scratch, room, metric->dense ? 4 * n * n : n, err));
    move_centre(metric, positions, room);
    if (metric->dense)
        update_dense(metric, positions, gradients, room);
    else
        update_diagonal(metric, positions, gradients);
    limit_scales(metric);
    arena_free(&scratch);
    return true;
}

void metric_copy(const Metric *from, Metric *to) {
    memcpy(to->centre, from->centre, from->dimension * sizeof *to->centre);
    memcpy(to->factor, from->factor,
           metric_entries(from->dimension, from->dense) * sizeof *to->factor);
    to->directions = from->directions;
}

// Each rotation takes one entry of v into the factor.
void metric_widen(Metric *metric, double *v) {
    for (size_t j = 0; j < metric->dimension; j++) {
        double *diagonal = &metric->factor[metric->dense ? packed(j, j) : j];
        double length = hypot(*diagonal, v[j]), cosine = *diagonal / length, sine = v[j] / length;
        *diagonal = length;
        for (size_t i = j + 1; metric->dense && i < metric->dimension; i++) {
            double entry = metric->factor[packed(i, j)];
            metric->factor[packed(i, j)] = cosine * entry + sine * v[i];
            v[i] = cosine * v[i] - sine * entry;
        }
    }
}

double metric_log_volume(const Metric *metric) {
    double sum = 0;
    for (size_t k = 0; k < metric->dimension; k++)
        sum += log(metric->factor[entry(metric, k, k)]);
    return sum;
}

static void solve_dense(const Metric *metric, const double *offset, double *z) {
    for (size_t i = 0; i < metric->dimension; i++) {
        double rest = offset[i];
        for (size_t j = 0; j < i; j++)
            rest -= metric->factor[packed(i, j)] * z[j];
        z[i] = rest / metric->factor[packed(i, i)];
    }
}

void metric_whiten(const Metric *metric, const double *offset, double *z) {
    if (metric->dense)
        solve_dense(metric, offset, z);
    else
        for (size_t i = 0; i < metric->dimension; i++)
            z[i] = offset[i] / metric->factor[i];
    directions_undo(metric->directions, z);
}

void metric_invert(const Metric *metric, double *inverse) {
    for (size_t i = 0; i < metric->dimension; i++) {
        for (size_t j = row_start(metric, i); j <= i; j++) {
            double rest = i == j;
            for (size_t k = j; k < i; k++)
                rest -= metric->factor[entry(metric, i, k)] * inverse[entry(metric, k, j)];
            inverse[entry(metric, i, j)] = rest / metric->factor[entry(metric, i, i)];
        }
    }
}

void metric_unwhiten_force(const Metric *metric, double *force) {
    directions_undo(metric->directions, force);
    for (size_t i = metric->dimension; i-- > 0;) {
        force[i] /= metric->factor[entry(metric, i, i)];
        for (size_t j = row_start(metric, i); j < i; j++)
            force[j] -= metric->factor[entry(metric, i, j)] * force[i];
    }
}

void metric_seek_peak(Metric *metric, const Metric *before, double *force, double farthest) {
    size_t n = metric->dimension;
    metric_unwhiten_force(before, force);
    for (size_t j = 0; j < n; j++) { // the gradient in the new z
        force[j] *= metric->factor[entry(metric, j, j)];
        for (size_t i = j + 1; metric->dense && i < n; i++)
            force[j] += metric->factor[packed(i, j)] * force[i];
    }
    directions_stretch(metric->directions, force);
    double square = vector_dot(force, force, n);
    directions_stretch(metric->directions, force);
    for (size_t i = 0; square <= farthest * farthest && i < n; i++)
        for (size_t j = row_start(metric, i); j <= i; j++)
            metric->centre[i] += metric->factor[entry(metric, i, j)] * force[j];
}
