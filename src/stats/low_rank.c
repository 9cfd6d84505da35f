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
#include "stats/lanes.h"
#include "stats/linear_algebra.h"

enum { WIDTH = MOST_DIRECTIONS + 8, ITERATIONS = 2, POINTS_PER_CANDIDATE = 4 };

static const double LEAST_RATIO = 2;  // of variances: a direction nearer 1 than this is left alone
static const double LEAST_GAIN = 1.2; // in the work of a trajectory, which is only roughly known
static const double MOST_STRETCH = 1000; // floats would lose the other directions beside it
static const double ROUNDING = 1e-7;     // of a sum of floats

// As in metric.c, this keeps S within 10 C where the gradient hardly varies.
static const double FLATNESS = 0.01;

// One number for each vector of the basis.
typedef union {
    Lanes lanes[WIDTH / LANES];
    float items[WIDTH];
} Row;

typedef struct {
    size_t dimension, points, width;
    double *basis;    // [width][dimension], orthonormal
    Row *rows;        // [dimension]: the same, transposed
    Row *projections; // [points]
} Subspace;

typedef struct {
    double variance;
    double weights[WIDTH]; // of the basis
} Candidate;

static void centre(float *points, size_t count, size_t dimension, double *sums) {
    memset(sums, 0, dimension * sizeof *sums);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < dimension; k++)
            sums[k] += points[i * dimension + k];
    for (size_t k = 0; k < dimension; k++)
        sums[k] /= (double)count;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < dimension; k++)
            points[i * dimension + k] -= (float)sums[k];
}

static double total_variance(const float *points, size_t count, size_t dimension) {
    double squares = 0;
    for (size_t i = 0; i < count * dimension; i++)
        squares += (double)points[i] * points[i];
    return squares / (double)count;
}

// By Gram and Schmidt. A vector that adds nothing to the earlier ones is dropped.
static void orthonormalise(Subspace *space) {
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

static inline void add_row(Row *to, float weight, const Row *from) {
#pragma GCC unroll 16
    for (size_t j = 0; j < WIDTH / LANES; j++)
        to->lanes[j] += weight * from->lanes[j];
}

static void project(Subspace *space, const float *points) {
    for (size_t i = 0; i < space->points; i++, points += space->dimension) {
        Row sum = {0};
        for (size_t k = 0; k < space->dimension; k++)
            add_row(&sum, points[k], &space->rows[k]);
        space->projections[i] = sum;
    }
}

// Each vector of the basis becomes the sum of the points, weighted by their projections on it.
static void combine(Subspace *space, const float *points) {
    size_t n = space->dimension;
    for (size_t k = 0; k < n; k++) {
        Row sum = {0};
        for (size_t i = 0; i < space->points; i++)
            add_row(&sum, points[i * n + k], &space->projections[i]);
        for (size_t j = 0; j < space->width; j++)
            space->basis[j * n + k] = sum.items[j];
    }
    orthonormalise(space);
}

// The first weights need only be unrelated to the points, so Knuth's congruence serves.
static void find_principal_components(Subspace *space, const float *points) {
    uint64_t state = 1;
    for (size_t i = 0; i < space->points; i++) {
        for (size_t j = 0; j < WIDTH; j++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            space->projections[i].items[j] = (float)(state >> 40) * 0x1p-23F - 1;
        }
    }
    combine(space, points);
    for (int i = 0; i < ITERATIONS; i++) {
        project(space, points);
        combine(space, points);
    }
}

// Returns its trace.
static double covariance_within(Subspace *space, const float *points, double *matrix) {
    size_t width = space->width;
    double trace = 0;
    project(space, points);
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

static void add_points(float *to, float sign, const float *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] += sign * from[i];
}

static void learn(Subspace *space, Sample sample, BundleCost cost, Directions *directions) {
    size_t n = space->dimension, cells = sample.count * n;
    double c[WIDTH * WIDTH], g[WIDTH * WIDTH];
    double outside = total_variance(sample.positions, sample.count, n), steepness = 0;
    if (sample.gradients) {
        steepness = total_variance(sample.gradients, sample.count, n);
        add_points(sample.gradients, 1, sample.positions, cells);
    }
    find_principal_components(space, sample.gradients ? sample.gradients : sample.positions);
    size_t width = space->width;
    outside -= covariance_within(space, sample.positions, c);
    double rest = (double)(n - width);
    Bulk bulk = {rest, 1};
    if (sample.gradients) {
        add_points(sample.gradients, -1, sample.positions, cells);
        steepness -= covariance_within(space, sample.gradients, g);
        bulk.mean_variance = fmax(sqrt(outside * steepness) / fmax(rest, 1), 1);
    }
    Candidate candidates[WIDTH] = {0};
    if ((sample.gradients && !blend(c, g, width)) || !list_candidates(c, width, candidates))
        return;
    Choice choice = choose(candidates, width, bulk, cost);
    for (size_t j = 0; j < width; j++)
        if (j < choice.wide || j >= width - choice.narrow)
            adopt(space, &candidates[j], directions);
}

// The sums that the diagonal alone would have given: `mean` is theirs, and the spread the sample's.
static PointSums diagonal_sums(double count, double *mean, const float *points, size_t taken,
                               size_t n) {
    double *squares = memset(mean + n, 0, n * sizeof *mean);
    for (size_t i = 0; i < taken; i++)
        for (size_t k = 0; k < n; k++)
            squares[k] += (double)points[i * n + k] * points[i * n + k];
    for (size_t k = 0; k < n; k++)
        squares[k] = count * squares[k] / (double)(taken - 1) + mean[k] * mean[k] / count;
    return (PointSums){count, mean, squares};
}

// The diagonal is learnt as if there were no directions. Were it fitted to what they leave, the two
// could drift without end, each undoing the other. `room` is for five vectors.
static bool update_diagonal(Metric *metric, const PointSums *positions, const PointSums *gradients,
                            Sample sample, double *room, Error *err) {
    size_t n = metric->dimension;
    double *old = room, *places = room + n, *forces = room + 3 * n;
    centre(sample.positions, sample.count, n, room);
    centre(sample.gradients, sample.count, n, room);
    memcpy(old, metric->factor, n * sizeof *old);
    PointSums own_positions = *positions, own_gradients = gradients ? *gradients : *positions;
    if (metric->directions->count) {
        directions_stretch(metric->directions, memcpy(places, positions->sums, n * sizeof *room));
        directions_undo(metric->directions, memcpy(forces, own_gradients.sums, n * sizeof *room));
        own_positions = diagonal_sums(positions->count, places, sample.positions, sample.count, n);
        own_gradients = diagonal_sums(positions->count, forces, sample.gradients, sample.count, n);
        metric->directions->count = 0;
    }
    TRY(metric_update(metric, &own_positions, gradients ? &own_gradients : NULL, err));
    for (size_t k = 0; k < n; k++)
        room[k] = metric->factor[k] / old[k];
    for (size_t i = 0; i < sample.count * n; i += n) {
        for (size_t k = 0; k < n; k++) {
            sample.positions[i + k] /= (float)room[k];
            sample.gradients[i + k] *= (float)room[k];
        }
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
    Arena scratch = {0};
    double *room;
    bool ok = NEW(&scratch, room, 5 * n, err) && NEW(&scratch, space.basis, width * n, err) &&
              NEW(&scratch, space.rows, n, err) &&
              NEW(&scratch, space.projections, sample.count, err) &&
              update_diagonal(metric, positions, gradients, sample, room, err);
    sample.gradients = gradients ? sample.gradients : NULL;
    if (ok)
        learn(&space, sample, cost, metric->directions);
    arena_free(&scratch);
    return ok;
}
