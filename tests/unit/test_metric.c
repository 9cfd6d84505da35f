#include "support.h"

#include <math.h>
#include <sched.h>

#include "stats/laplace.h"
#include "stats/linear_algebra.h"
#include "stats/low_rank.h"

enum { N = 6, PACKED = N * (N + 1) / 2, POINTS = 20000 };

// Well conditioned, since one update shrinks correlations by about 1e-5.
static void random_covariance(uint64_t *state, double *covariance) {
    double root[N * N], transposed[N * N];
    for (int i = 0; i < N * N; i++)
        transposed[i] = root[i] = next_uniform(state) - 0.5 + 2 * (i % (N + 1) == 0);
    matrix_transpose(transposed, N);
    matrix_multiply(root, transposed, covariance, N);
}

START_TEST(eigenvectors_and_eigenvalues_rebuild_the_matrix) {
    uint64_t state = (uint64_t)_i;
    double matrix[N * N], values[N * N], vectors[N * N], scaled[N * N], rebuilt[N * N];
    random_covariance(&state, matrix);
    memcpy(values, matrix, sizeof matrix);
    matrix_diagonalise(values, vectors, N);
    for (int i = 0; i < N * N; i++)
        scaled[i] = values[i / N * (N + 1)] * vectors[i];
    matrix_transpose(vectors, N);
    matrix_multiply(vectors, scaled, rebuilt, N);
    for (int i = 0; i < N * N; i++)
        ck_assert_double_eq_tol(rebuilt[i], matrix[i], 1e-9);
}
END_TEST

static void add_point(const double *point, double *sums, double *products) {
    for (int i = 0, at = 0; i < N; i++) {
        sums[i] += point[i];
        for (int j = 0; j <= i; j++)
            products[at++] += point[i] * point[j];
    }
}

// The points come from a wide box beside the mode: nothing like the posterior.
START_TEST(gradients_reveal_a_normal_from_points_anywhere) {
    uint64_t state = (uint64_t)_i;
    double precision[N * N], sums[2][N] = {0}, products[2][PACKED] = {0};
    random_covariance(&state, precision);
    for (int point = 0; point < POINTS; point++) {
        double x[N], gradient[N] = {0};
        for (int i = 0; i < N; i++)
            x[i] = 100 + 100 * (i + 1) * next_uniform(&state);
        for (int i = 0; i < N * N; i++)
            gradient[i / N] -= precision[i] * x[i % N];
        add_point(x, sums[0], products[0]);
        add_point(gradient, sums[1], products[1]);
    }
    Metric metric;
    assert_ok(metric_new(arena, N, true, &metric, err));
    assert_ok(metric_update(&metric, &(PointSums){POINTS, sums[0], products[0]},
                            &(PointSums){POINTS, sums[1], products[1]}, err));

    double factor[N * N] = {0}, half[N * N], whitened[N * N];
    for (int i = 0, at = 0; i < N; i++)
        for (int j = 0; j <= i; j++)
            factor[i * N + j] = metric.factor[at++];
    matrix_multiply(precision, factor, half, N);
    matrix_transpose(factor, N);
    matrix_multiply(factor, half, whitened, N);
    for (int i = 0; i < N * N; i++)
        ck_assert_double_eq_tol(whitened[i], i % (N + 1) == 0, 0.01);
    ck_assert_double_eq_tol(metric.centre[0], sums[0][0] / POINTS, 1e-9);
}
END_TEST

START_TEST(moments_that_overflowed_leave_the_metric_alone) {
    const double sums[2] = {1, INFINITY}, products[3] = {NAN, NAN, INFINITY};
    PointSums moments = {100, sums, products};
    Metric metric;
    assert_ok(metric_new(arena, 2, _i, &metric, err));
    assert_ok(metric_update(&metric, &moments, &moments, err));
    ck_assert_double_eq(metric_scale(&metric, 0), 1);
    ck_assert_double_eq(metric_scale(&metric, 1), 1);
    ck_assert_double_eq(metric.centre[1], 0);
}
END_TEST

enum { WIDE = 400, TAKEN = 200 };

// The gradient of a normal distribution whose first half has the variance `wide` along its sum, and
// whose second half has the inverse. All other directions have 1.
static void ridge_gradient(const double *x, double wide, double *gradient) {
    for (int first = 0; first < WIDE; first += WIDE / 2) {
        double mean = 0, precision = first ? wide : 1 / wide;
        for (int k = first; k < first + WIDE / 2; k++)
            mean += 2 * x[k] / WIDE;
        for (int k = first; k < first + WIDE / 2; k++)
            gradient[k] = -x[k] - (precision - 1) * mean;
    }
}

// The diagonal's sums say that it is right, and the points are fewer than the dimensions.
static Metric learn_ridges(double wide, double share, double spoilt) {
    static float positions[TAKEN * WIDE], gradients[TAKEN * WIDE];
    double zeros[WIDE] = {0}, squares[WIDE], x[WIDE], gradient[WIDE];
    uint64_t state = 1;
    for (int i = 0; i < TAKEN; i++) {
        for (int k = 0; k < WIDE; k++)
            x[k] = sqrt(12) * (next_uniform(&state) - 0.5);
        for (int first = 0; first < WIDE; first += WIDE / 2) {
            double mean = 0;
            for (int k = first; k < first + WIDE / 2; k++)
                mean += 2 * x[k] / WIDE;
            for (int k = first; k < first + WIDE / 2; k++)
                x[k] += (pow(wide, first ? -0.5 : 0.5) - 1) * mean;
        }
        ridge_gradient(x, wide, gradient);
        for (int k = 0; k < WIDE; k++) {
            positions[i * WIDE + k] = (float)x[k];
            gradients[i * WIDE + k] = (float)gradient[k];
            squares[k] = TAKEN;
        }
    }
    gradients[0] += (float)spoilt;
    Metric metric;
    PointSums sums = {TAKEN, zeros, squares};
    assert_ok(metric_new(arena, WIDE, false, &metric, err));
    assert_ok(metric_allow_directions(arena, &metric, err));
    assert_ok(low_rank_update(&metric, &sums, &sums, (Sample){TAKEN, positions, gradients},
                              (BundleCost){4, share}, err));
    return metric;
}

// To 2%, since the flatness takes half a percent off each variance.
START_TEST(gradients_reveal_directions_from_few_points) {
    Metric metric = learn_ridges(100, 0.1, 0);
    ck_assert_uint_eq(metric.directions->count, 2);
    ck_assert_double_eq_tol(metric.directions->stretches[0], 10, 0.2);
    ck_assert_double_eq_tol(metric.directions->stretches[1], 0.1, 0.002);
    double column[WIDE], gradient[WIDE], sd = metric_scale(&metric, 3);
    ck_assert_double_eq_tol(sd * sd, 1 + 99.0 / (WIDE / 2.0), 0.03);
    metric_direction(&metric, 3, column);
    ridge_gradient(column, 100, gradient);
    for (int k = 0; k < WIDE; k++)
        ck_assert_double_eq_tol(-gradient[k] * sd, k == 3, 0.02);
    metric_whiten(&metric, column, column);
    ck_assert_double_eq_tol(vector_dot(column, column, WIDE), 1, 1e-9);
}
END_TEST

enum { LONG_VECTOR = 1100, MANY_POINTS = 256 };

// All coordinates share a shift, which is one wide direction.
static Metric learn_from_many_numbers(void) {
    static float positions[MANY_POINTS][LONG_VECTOR], gradients[MANY_POINTS][LONG_VECTOR];
    double zeros[LONG_VECTOR] = {0}, squares[LONG_VECTOR];
    uint64_t state = 1;
    for (int i = 0; i < MANY_POINTS; i++) {
        double shift = next_uniform(&state) - 0.5;
        for (int k = 0; k < LONG_VECTOR; k++) {
            gradients[i][k] = (float)(sqrt(12) * (next_uniform(&state) - 0.5));
            positions[i][k] = (float)shift - gradients[i][k];
            squares[k] = MANY_POINTS;
        }
    }
    Metric metric;
    PointSums sums = {MANY_POINTS, zeros, squares};
    assert_ok(metric_new(arena, LONG_VECTOR, false, &metric, err));
    assert_ok(metric_allow_directions(arena, &metric, err));
    assert_ok(low_rank_update(&metric, &sums, &sums, (Sample){MANY_POINTS, *positions, *gradients},
                              (BundleCost){4, 0.1}, err));
    return metric;
}

START_TEST(the_number_of_threads_changes_no_direction) {
    const Directions *shared = learn_from_many_numbers().directions;
    cpu_set_t all, one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert(!sched_getaffinity(0, sizeof all, &all) && !sched_setaffinity(0, sizeof one, &one));
    const Directions *alone = learn_from_many_numbers().directions;
    ck_assert(!sched_setaffinity(0, sizeof all, &all));
    ck_assert_uint_eq(shared->count, 1);
    ck_assert_uint_eq(alone->count, 1);
    ck_assert_double_eq(shared->stretches[0], alone->stretches[0]);
    ck_assert_mem_eq(shared->vectors, alone->vectors, LONG_VECTOR * sizeof(double));
}
END_TEST

START_TEST(directions_are_taken_only_if_they_pay) {
    ck_assert_uint_eq(learn_ridges(1, 0, 0).directions->count, 0);
    ck_assert_uint_eq(learn_ridges(9, 0.1, 0).directions->count, 2);
    ck_assert_uint_eq(learn_ridges(9, 2, 0).directions->count, 0);
    ck_assert_uint_eq(learn_ridges(100, 0.1, INFINITY).directions->count, 0);
}
END_TEST

typedef struct {
    Metric normal;
    double wall; // beyond which the first coordinate has no density
} Summit;

static bool density_of_summit(void *context, double *positions, size_t count, double *values,
                              Error *err) {
    (void)err;
    const Summit *summit = context;
    for (double *x = positions; x < positions + count * N; x += N) {
        bool is_beyond = x[0] > summit->wall;
        vector_add_multiple(x, -1, summit->normal.centre, N);
        metric_whiten(&summit->normal, x, x);
        *values++ = is_beyond ? -INFINITY : 7 - vector_dot(x, x, N) / 2;
    }
    return true;
}

START_TEST(laplace_finds_a_normal_of_any_width) {
    uint64_t state = (uint64_t)_i;
    Arena scratch = {0};
    Error error;
    Summit summit = {.wall = 0.05};
    Metric start;
    Laplace fit;
    double root[N * N], width = pow(10, -2 - _i % 4);
    ck_assert(metric_new(&scratch, N, true, &summit.normal, &error));
    ck_assert(metric_new(&scratch, N, true, &start, &error));
    random_covariance(&state, root);
    ck_assert(matrix_cholesky(root, N));
    for (size_t i = 0, at = 0; i < N; i++) {
        summit.normal.centre[i] = -50 * next_uniform(&state) - 1;
        for (size_t j = 0; j <= i; j++)
            summit.normal.factor[at++] = width * root[i * N + j];
    }
    ck_assert(laplace_fit(density_of_summit, &summit, &start, &scratch, &fit, &error));
    ck_assert_double_eq_tol(fit.height, 7, 1e-6);
    ck_assert_double_eq_tol(fit.log_volume, metric_log_volume(&summit.normal), 1e-4);
    for (size_t i = 0; i < PACKED; i++)
        ck_assert_double_eq_tol(fit.shape.factor[i], summit.normal.factor[i], 1e-4 * width);
    arena_free(&scratch);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, eigenvectors_and_eigenvalues_rebuild_the_matrix, 0, 20);
    tcase_add_loop_test(tests, gradients_reveal_a_normal_from_points_anywhere, 0, 5);
    tcase_add_loop_test(tests, moments_that_overflowed_leave_the_metric_alone, 0, 2);
    tcase_add_loop_test(tests, laplace_finds_a_normal_of_any_width, 0, 12);
    tcase_add_test(tests, gradients_reveal_directions_from_few_points);
    tcase_add_test(tests, the_number_of_threads_changes_no_direction);
    tcase_add_test(tests, directions_are_taken_only_if_they_pay);
}
