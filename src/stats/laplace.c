// Newton's method with finite differences. They are taken along the axes of the last fit, so that
// they suit a summit of any width.
#include "stats/laplace.h"

#include <math.h>
#include <string.h>

#include "stats/linear_algebra.h"

enum { MOST_STEPS = 40, STEP_SIZES = 24, LONGEST_STEP = 16 };

static const double PROBE = 0.5; // in standard deviations; far enough to outweigh rounding
static const double LEAST_CURVATURE = 0.01; // so an axis grows tenfold at most
static const double SETTLED = 0.05;         // the square of a step, or a change of the variance

typedef struct {
    LogDensities *density;
    void *context;
    size_t n;
    Laplace *fit;
    double *axes, *curvature, *vectors; // n by n; each row of `axes` is one standard deviation
    double *slope, *step;
    double *positions, *values;
    size_t listed; // of those
} Climb;

static double *axis_of(const Climb *climb, size_t i) {
    return climb->axes + i * climb->n;
}

// Lists the summit so far, plus `along` times a direction, and returns that position.
static double *list_point(Climb *climb, double along, const double *direction) {
    double *position = climb->positions + climb->listed++ * climb->n;
    memcpy(position, climb->fit->shape.centre, climb->n * sizeof(double));
    vector_add_multiple(position, along, direction, climb->n);
    return position;
}

static bool evaluate_listed(Climb *climb, Error *err) {
    size_t count = climb->listed;
    climb->listed = 0;
    return climb->density(climb->context, climb->positions, count, climb->values, err);
}

static bool differentiate(Climb *climb, bool *is_finite, Error *err) {
    size_t n = climb->n;
    for (int side = 1; side >= -1; side -= 2)
        for (size_t i = 0; i < n; i++)
            list_point(climb, side * PROBE, axis_of(climb, i));
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            vector_add_multiple(list_point(climb, PROBE, axis_of(climb, i)), PROBE,
                                axis_of(climb, j), n);
    TRY(evaluate_listed(climb, err));
    const double *ahead = climb->values, *behind = ahead + n, *both = behind + n;
    double here = climb->fit->height, total = 0;
    for (size_t i = 0; i < n; i++) {
        climb->slope[i] = (ahead[i] - behind[i]) / (2 * PROBE);
        total += climb->curvature[i * n + i] = (2 * here - ahead[i] - behind[i]) / pow(PROBE, 2);
        for (size_t j = 0; j < i; j++)
            total += climb->curvature[i * n + j] = climb->curvature[j * n + i] =
                (ahead[i] + ahead[j] - here - *both++) / pow(PROBE, 2);
    }
    *is_finite = isfinite(total);
    return true;
}

static void stretch_axis(Climb *climb, size_t i, double factor) {
    for (size_t k = 0; k < climb->n; k++)
        axis_of(climb, i)[k] *= factor;
    climb->fit->log_volume += log(factor);
}

// Takes new axes and Newton's step, and says whether both show that the fit has settled.
static bool turn_axes(Climb *climb) {
    size_t n = climb->n;
    double *variances = climb->values, square = 0;
    bool has_settled = true;
    matrix_diagonalise(climb->curvature, climb->vectors, n);
    for (size_t i = 0; i < n; i++) {
        has_settled &= fabs(climb->curvature[i * n + i] - 1) < 10 * SETTLED;
        variances[i] = 1 / fmax(fabs(climb->curvature[i * n + i]), LEAST_CURVATURE);
    }
    matrix_multiply(climb->vectors, memcpy(climb->curvature, climb->axes, n * n * sizeof(double)),
                    climb->axes, n);
    memset(climb->step, 0, n * sizeof(double));
    for (size_t i = 0; i < n; i++) {
        double length = sqrt(variances[i]) * vector_dot(climb->vectors + i * n, climb->slope, n);
        stretch_axis(climb, i, sqrt(variances[i]));
        vector_add_multiple(climb->step, length, axis_of(climb, i), n);
        square += length * length;
    }
    return has_settled && square < SETTLED;
}

// Takes the best of the step's multiples, from LONGEST_STEP down by halves.
static bool take_step(Climb *climb, Error *err) {
    double taken = 0;
    for (int i = 0; i < STEP_SIZES; i++)
        list_point(climb, ldexp(LONGEST_STEP, -i), climb->step);
    TRY(evaluate_listed(climb, err));
    for (int i = 0; i < STEP_SIZES; i++)
        if (isfinite(climb->values[i]) && climb->values[i] > climb->fit->height)
            taken = ldexp(LONGEST_STEP, -i), climb->fit->height = climb->values[i];
    vector_add_multiple(climb->fit->shape.centre, taken, climb->step, climb->n);
    return true;
}

static bool take_shape(Climb *climb) {
    size_t n = climb->n;
    Metric *shape = &climb->fit->shape;
    double *covariance = climb->curvature, *entry = shape->factor;
    matrix_transpose(memcpy(climb->vectors, climb->axes, n * n * sizeof(double)), n);
    matrix_multiply(climb->vectors, climb->axes, covariance, n);
    TRY(!shape->dense || matrix_cholesky(covariance, n));
    for (size_t i = 0; i < n; i++)
        for (size_t j = shape->dense ? 0 : i; j <= i; j++)
            *entry++ = shape->dense ? covariance[i * n + j] : sqrt(covariance[i * n + i]);
    return true;
}

static bool open_climb(Climb *climb, const Metric *start, Arena *arena, Error *err) {
    size_t n = climb->n, most = n * (n + 3) / 2 + STEP_SIZES;
    Laplace *fit = climb->fit;
    TRY(metric_new(arena, n, start->dense, &fit->shape, err));
    TRY(NEW(arena, climb->axes, n * n, err) && NEW(arena, climb->curvature, n * n, err) &&
        NEW(arena, climb->vectors, n * n, err) && NEW(arena, climb->values, most, err) &&
        NEW(arena, climb->slope, n, err) && NEW(arena, climb->step, n, err) &&
        NEW(arena, climb->positions, most * n, err));
    memcpy(fit->shape.centre, start->centre, n * sizeof(double));
    fit->log_volume = 0;
    for (size_t i = 0; i < n; i++) {
        axis_of(climb, i)[i] = 1;
        stretch_axis(climb, i, metric_scale(start, i));
    }
    list_point(climb, 0, climb->step);
    TRY(evaluate_listed(climb, err));
    fit->height = climb->values[0];
    return true;
}

bool laplace_fit(LogDensities *density, void *context, const Metric *start, Arena *arena,
                 Laplace *fit, Error *err) {
    Climb climb = {density, context, start->dimension, .fit = fit};
    bool has_settled = false, is_finite;
    TRY(open_climb(&climb, start, arena, err));
    for (int made = 0; made < MOST_STEPS && !has_settled && isfinite(fit->height); made++) {
        TRY(differentiate(&climb, &is_finite, err));
        for (size_t i = 0; i < climb.n && !is_finite; i++)
            stretch_axis(&climb, i, 0.1);
        has_settled = is_finite && turn_axes(&climb);
        TRY(!is_finite || take_step(&climb, err));
    }
    if (!has_settled || !take_shape(&climb))
        fit->height = -INFINITY;
    return true;
}
