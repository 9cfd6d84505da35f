// For a normal posterior of covariance S, the gradient at x is g = -inverse(S) x. So the residual
// x + g has the covariance S + inverse(S) - 2 I: it lies along the directions that the diagonal
// has wrong, whether too wide or too narrow, and all the others add no noise to it. Its leading
// principal components are found by subspace iteration. Among those, S solves S G S = C as a dense
// metric does. Without gradients the residual is x, and S is C.
#include "stats/low_rank.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/numbers.h"
#include "base/parallel.h"
#include "stats/lanes.h"
#include "stats/linear_algebra.h"

enum { WIDTH = MOST_DIRECTIONS + 8, ITERATIONS = 2, POINTS_PER_CANDIDATE = 4 };

// Threads share out the points, or strips of this many coordinates. Each sum is one thread's, so
// their number changes nothing.
enum { STRIP = 128 };

static const double LEAST_RATIO = 2;  // of variances: a direction nearer 1 than this is left alone
static const double LEAST_GAIN = 1.2; // in the work of a trajectory, which is only roughly known
static const double MOST_STRETCH = 1000; // floats would lose the other directions beside it
static const double ROUNDING = 1e-7;     // of a sum of floats

// As in metric.c, this keeps S within 10 C where the gradient hardly varies.
static const double FLATNESS = 0.01;

// Sums that are made side by side, so that a row is loaded once for all.
enum { TOGETHER = 4 };

// One number for each vector of the basis.
typedef union {
    Octet octets[WIDTH / OCTET];
    float items[WIDTH];
} Row;

typedef struct {
    size_t dimension, points, width;
    double *basis;        // [width][dimension], orthonormal
    Row *rows;            // [dimension]: the same, transposed
    Row *projections;     // [points]
    const float *subject; // the points that are being projected or combined
} Subspace;

typedef struct {
    double variance;
    double weights[WIDTH]; // of the basis
} Candidate;

static bool share_points(size_t points, size_t dimension, Task *task, void *context, Error *err) {
    return parallel_for(threads_for_pass(points * dimension), points, task, context, err);
}

static bool share_strips(size_t points, size_t dimension, Task *task, void *context, Error *err) {
    return parallel_for(threads_for_pass(points * dimension), divide_up(dimension, STRIP), task,
                        context, err);
}

// By Gram and Schmidt. A vector that adds nothing to the earlier ones is dropped.
IN_OCTETS static void orthonormalise(Subspace *space) {
    size_t n = space->dimension, kept = 0;
    for (size_t j = 0; j < space->width; j++) {
        double *vector = memmove(space->basis + kept * n, space->basis + j * n, n * sizeof(double));
        double before = sqrt(vector_dot(vector, vector, n));
        for (const double *other = space->basis; other < vector; other += n)
            vector_add_multiple(vector, -vector_dot(vector, other, n), other, n);
        double length = sqrt(vector_dot(vector, vector, n));
        if (!(length > ROUNDING * before && isfinite(length)))
            continue;
        for (size_t k = 0; k < n; k++)
            vector[k] /= length;
        kept++;
    }
    space->width = kept;
    for (size_t k = 0; k < n; k++)
        for (size_t j = 0; j < WIDTH; j++)
            space->rows[k].items[j] = j < kept ? (float)space->basis[j * n + k] : 0;
}

// Sum s has the weight weights[s][i * stride] for row i.
IN_OCTETS static void sum_rows(const Row *rows, size_t count, const float *const *weights,
                               size_t stride, Row *totals) {
    Octet sums[TOGETHER][WIDTH / OCTET] = {0};
    for (size_t i = 0; i < count; i++)
#pragma GCC unroll 4
        for (size_t s = 0; s < TOGETHER; s++)
#pragma GCC unroll 4
            for (size_t j = 0; j < WIDTH / OCTET; j++)
                sums[s][j] += weights[s][i * stride] * rows[i].octets[j];
    memcpy(totals, sums, sizeof sums);
}

static bool project_points(void *context, size_t thread, size_t number, Error *err) {
    (void)thread, (void)err;
    Subspace *space = context;
    size_t first = number * TOGETHER, count = min_size(TOGETHER, space->points - first);
    const float *points[TOGETHER];
    Row sums[TOGETHER];
    for (size_t s = 0; s < TOGETHER; s++)
        points[s] = space->subject + (first + s % count) * space->dimension;
    sum_rows(space->rows, space->dimension, points, 1, sums);
    memcpy(space->projections + first, sums, count * sizeof *sums);
    return true;
}

static bool project(Subspace *space, const float *points, Error *err) {
    space->subject = points;
    return share_points(divide_up(space->points, TOGETHER), TOGETHER * space->dimension,
                        project_points, space, err);
}

static bool combine_strip(void *context, size_t thread, size_t strip, Error *err) {
    (void)thread, (void)err;
    Subspace *space = context;
    size_t n = space->dimension;
    for (size_t k = strip * STRIP; k < min_size((strip + 1) * STRIP, n); k += TOGETHER) {
        size_t count = min_size(TOGETHER, n - k);
        const float *columns[TOGETHER];
        Row sums[TOGETHER];
        for (size_t s = 0; s < TOGETHER; s++)
            columns[s] = space->subject + k + s % count;
        sum_rows(space->projections, space->points, columns, n, sums);
        for (size_t j = 0; j < space->width; j++)
            for (size_t s = 0; s < count; s++)
                space->basis[j * n + k + s] = sums[s].items[j];
    }
    return true;
}

// Each vector of the basis becomes the sum of the points, weighted by their projections on it.
static bool combine(Subspace *space, const float *points, Error *err) {
    space->subject = points;
    TRY(share_strips(space->points, space->dimension, combine_strip, space, err));
    orthonormalise(space);
    return true;
}

// The first weights need only be unrelated to the points, so Knuth's congruence serves.
static bool find_principal_components(Subspace *space, const float *points, Error *err) {
    uint64_t state = 1;
    for (size_t i = 0; i < space->points; i++) {
        for (size_t j = 0; j < WIDTH; j++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            space->projections[i].items[j] = (float)(state >> 40) * 0x1p-23F - 1;
        }
    }
    TRY(combine(space, points, err));
    for (int i = 0; i < ITERATIONS; i++)
        TRY(project(space, points, err) && combine(space, points, err));
    return true;
}

// Of the points that were last projected. Returns its trace.
static double covariance_within(const Subspace *space, double *matrix) {
    size_t width = space->width;
    double trace = 0;
    for (size_t a = 0; a < width; a++) {
        for (size_t b = 0; b <= a; b++) {
            double sum = 0;
            for (const Row *row = space->projections; row < space->projections + space->points;
                 row++)
                sum += (double)row->items[a] * row->items[b];
            matrix[a * width + b] = matrix[b * width + a] = sum / (double)space->points;
        }
        trace += matrix[a * width + a];
    }
    return trace;
}

// Replaces C = R R' by S = R (R' G R + flatness)^(-1/2) R', and overwrites G.
static bool blend(double *c, double *g, size_t n) {
    double product[WIDTH * WIDTH], vectors[WIDTH * WIDTH];
    TRY(matrix_cholesky(c, n));
    matrix_multiply(g, c, product, n);
    matrix_transpose(c, n);
    matrix_multiply(c, product, g, n);
    matrix_diagonalise(g, vectors, n);
    matrix_multiply(vectors, c, product, n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            vectors[j * n + i] = product[i * n + j] *= pow(fabs(g[i * n + i]) + FLATNESS, -0.25);
    matrix_multiply(vectors, product, c, n);
    return true;
}

// Widest first.
static bool list_candidates(double *covariance, size_t width, Candidate *candidates) {
    double vectors[WIDTH * WIDTH];
    matrix_diagonalise(covariance, vectors, width);
    for (size_t j = 0; j < width; j++) {
        size_t place = j;
        double variance = covariance[j * width + j];
        TRY(variance > 0 && isfinite(variance));
        for (; place > 0 && candidates[place - 1].variance < variance; place--)
            candidates[place] = candidates[place - 1];
        candidates[place].variance = variance;
        memcpy(candidates[place].weights, vectors + j * width, width * sizeof *vectors);
    }
    return true;
}

// The directions outside the subspace, whose variances are taken to be log-normal about 1.
typedef struct {
    double count, mean_variance;
} Bulk;

// A trajectory must cross the widest direction, in steps that shrink as the fourth root of the sum
// of the inverse squares of all the variances.
static double steps_with(const Candidate *left, size_t count, size_t whitened, Bulk bulk) {
    double widest = LEAST_RATIO * bulk.mean_variance;
    double stiffness = (double)whitened + bulk.count * pow(bulk.mean_variance, 4);
    for (size_t j = 0; j < count; j++) {
        widest = fmax(widest, left[j].variance);
        stiffness += pow(left[j].variance, -2);
    }
    return sqrt(widest) * pow(stiffness, 0.25);
}

// So many of the widest candidates, and of the narrowest.
typedef struct {
    size_t wide, narrow;
} Choice;

static Choice choose(const Candidate *candidates, size_t count, Bulk bulk, BundleCost cost) {
    Choice most = {0}, best = {0};
    for (size_t j = 0; j < count; j++) {
        most.wide += candidates[j].variance > LEAST_RATIO;
        most.narrow += candidates[j].variance < 1 / LEAST_RATIO;
    }
    double least = steps_with(candidates, count, 0, bulk) / LEAST_GAIN;
    for (size_t wide = 0; wide <= most.wide; wide++) {
        for (size_t rank = wide; rank <= min_size(wide + most.narrow, MOST_DIRECTIONS); rank++) {
            double work = steps_with(candidates + wide, count - rank, rank, bulk) *
                          (1 + cost.share * (double)divide_up(rank, cost.size));
            if (work < least)
                least = work, best = (Choice){wide, rank - wide};
        }
    }
    return best;
}

static void adopt(const Subspace *space, const Candidate *candidate, Directions *directions) {
    size_t n = space->dimension;
    double *vector = memset(directions->vectors + directions->count * n, 0, n * sizeof(double));
    for (size_t j = 0; j < space->width; j++)
        vector_add_multiple(vector, candidate->weights[j], space->basis + j * n, n);
    directions->stretches[directions->count++] =
        fmin(fmax(sqrt(candidate->variance), 1 / MOST_STRETCH), MOST_STRETCH);
}

// The sample on its way to the coordinates that the new diagonal whitens.
typedef struct {
    Sample sample;
    size_t dimension;
    double *position_squares, *gradient_squares; // [dimension]: their sums about the mean
    float *stretches;                            // [dimension]: of the diagonal
} Cloud;

IN_OCTETS static void centre_strip(const Cloud *cloud, size_t first, float *points,
                                   double *squares) {
    size_t n = cloud->dimension, count = cloud->sample.count, width = min_size(STRIP, n - first);
    double means[STRIP] = {0}, sums[STRIP] = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < width; k++)
            means[k] += points[i * n + first + k];
    for (size_t k = 0; k < width; k++)
        means[k] /= (double)count;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < width; k++) {
            double deviation = points[i * n + first + k] -= (float)means[k];
            sums[k] += deviation * deviation;
        }
    }
    memcpy(squares + first, sums, width * sizeof *sums);
}

static bool centre_both(void *context, size_t thread, size_t strip, Error *err) {
    (void)thread, (void)err;
    const Cloud *cloud = context;
    centre_strip(cloud, strip * STRIP, cloud->sample.positions, cloud->position_squares);
    centre_strip(cloud, strip * STRIP, cloud->sample.gradients, cloud->gradient_squares);
    return true;
}

// Leaves the residual in the gradient's place.
IN_OCTETS static bool rescale_point(void *context, size_t thread, size_t i, Error *err) {
    (void)thread, (void)err;
    const Cloud *cloud = context;
    size_t n = cloud->dimension;
    float *position = cloud->sample.positions + i * n, *gradient = cloud->sample.gradients + i * n;
    for (size_t k = 0; k < n; k++) {
        position[k] /= cloud->stretches[k];
        gradient[k] = gradient[k] * cloud->stretches[k] + position[k];
    }
    return true;
}

static bool restore_gradient(void *context, size_t thread, size_t i, Error *err) {
    (void)thread, (void)err;
    const Cloud *cloud = context;
    for (size_t k = i * cloud->dimension; k < (i + 1) * cloud->dimension; k++)
        cloud->sample.gradients[k] -= cloud->sample.positions[k];
    return true;
}

static double total_variance(const Cloud *cloud, const double *squares) {
    double sum = 0;
    for (size_t k = 0; k < cloud->dimension; k++)
        sum += squares[k];
    return sum / (double)cloud->sample.count;
}

static bool learn(Subspace *space, Cloud *cloud, bool has_gradients, BundleCost cost,
                  Directions *directions, Error *err) {
    Sample sample = cloud->sample;
    size_t n = space->dimension;
    double c[WIDTH * WIDTH], g[WIDTH * WIDTH];
    TRY(share_points(sample.count, n, rescale_point, cloud, err));
    TRY(find_principal_components(space, has_gradients ? sample.gradients : sample.positions, err));
    TRY(project(space, sample.positions, err));
    size_t width = space->width;
    double outside = total_variance(cloud, cloud->position_squares) - covariance_within(space, c);
    Bulk bulk = {(double)(n - width), 1};
    if (has_gradients) {
        TRY(share_points(sample.count, n, restore_gradient, cloud, err) &&
            project(space, sample.gradients, err));
        double steepness =
            total_variance(cloud, cloud->gradient_squares) - covariance_within(space, g);
        bulk.mean_variance = fmax(sqrt(outside * steepness) / fmax(bulk.count, 1), 1);
    }
    Candidate candidates[WIDTH] = {0};
    if ((has_gradients && !blend(c, g, width)) || !list_candidates(c, width, candidates))
        return true;
    Choice choice = choose(candidates, width, bulk, cost);
    for (size_t j = 0; j < width; j++)
        if (j < choice.wide || j >= width - choice.narrow)
            adopt(space, &candidates[j], directions);
    return true;
}

// The sums that the diagonal alone would have given: `mean` is theirs, and the spread the sample's.
static PointSums diagonal_sums(const Cloud *cloud, double count, double *mean,
                               const double *spread) {
    double *squares = mean + cloud->dimension, freedom = (double)(cloud->sample.count - 1);
    for (size_t k = 0; k < cloud->dimension; k++)
        squares[k] = count * spread[k] / freedom + mean[k] * mean[k] / count;
    return (PointSums){count, mean, squares};
}

// The diagonal is learnt as if there were no directions. Were it fitted to what they leave, the two
// could drift without end, each undoing the other. `room` is for five vectors.
static bool update_diagonal(Metric *metric, const PointSums *positions, const PointSums *gradients,
                            Cloud *cloud, double *room, Error *err) {
    size_t n = metric->dimension;
    double *old = room, *places = room + n, *forces = room + 3 * n;
    TRY(share_strips(cloud->sample.count, n, centre_both, cloud, err));
    memcpy(old, metric->factor, n * sizeof *old);
    PointSums own_positions = *positions, own_gradients = gradients ? *gradients : *positions;
    if (metric->directions->count) {
        directions_stretch(metric->directions, memcpy(places, positions->sums, n * sizeof *room));
        directions_undo(metric->directions, memcpy(forces, own_gradients.sums, n * sizeof *room));
        own_positions = diagonal_sums(cloud, positions->count, places, cloud->position_squares);
        own_gradients = diagonal_sums(cloud, positions->count, forces, cloud->gradient_squares);
        metric->directions->count = 0;
    }
    TRY(metric_update(metric, &own_positions, gradients ? &own_gradients : NULL, err));
    for (size_t k = 0; k < n; k++) {
        double stretch = metric->factor[k] / old[k];
        cloud->stretches[k] = (float)stretch;
        cloud->position_squares[k] /= stretch * stretch;
        cloud->gradient_squares[k] *= stretch * stretch;
    }
    return true;
}

bool low_rank_update(Metric *metric, const PointSums *positions, const PointSums *gradients,
                     Sample sample, BundleCost cost, Error *err) {
    size_t n = metric->dimension;
    size_t width = min_size(min_size(WIDTH, n), sample.count / POINTS_PER_CANDIDATE);
    if (width == 0 || positions->count < 3)
        return metric_update(metric, positions, gradients, err);
    Subspace space = {.dimension = n, .points = sample.count, .width = width};
    Cloud cloud = {.sample = sample, .dimension = n};
    Arena scratch = {0};
    double *room;
    bool ok =
        NEW(&scratch, room, 5 * n, err) && NEW(&scratch, space.basis, width * n, err) &&
        NEW(&scratch, space.rows, n, err) && NEW(&scratch, space.projections, sample.count, err) &&
        NEW(&scratch, cloud.position_squares, n, err) &&
        NEW(&scratch, cloud.gradient_squares, n, err) && NEW(&scratch, cloud.stretches, n, err) &&
        update_diagonal(metric, positions, gradients, &cloud, room, err) &&
        learn(&space, &cloud, gradients != NULL, cost, metric->directions, err);
    arena_free(&scratch);
    return ok;
}
