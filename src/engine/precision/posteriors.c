// Only differences of the log density matter to a sampler, so the measure of single precision is
// how much its error varies between points. Where that error is smooth, as it is for rounded data,
// its standard deviation is the shift of the posterior, in standard deviations.
#include "engine/precision/posteriors.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "engine/precision/precision.h"
#include "engine/precision/predictions.h"
#include "engine/precision/tails.h"

// Noise only costs some acceptance, so more of it is tolerated than of a shift.
static const double TOLERATED_NOISE = 0.1, TOLERATED_SHIFT = 0.02;

// The work for each arithmetic, which sets how many points and observations there are.
enum { FINAL_WORK = 250000, EARLY_WORK = 80000, FEWEST_POINTS = 4, FEWEST_OBSERVATIONS = 16 };

typedef struct {
    Job *job;
    Arena *arena;
    const TypicalPoints *typical;
    size_t points, observations; // that are taken
    size_t work;                 // of one whole density, about
} Comparison;

// What one arithmetic computes.
typedef struct {
    HostDensity density;
    double *terms; // [points][1 + observations]: the log prior comes first
    char *params;  // [points], in wide memory
} Values;

static size_t dimension_of(const Comparison *self) {
    return self->typical->space->dimension;
}

// One from each of equal stretches, at places that no period of the data is likely to share.
static size_t observation_number(const Comparison *self, size_t i) {
    size_t all = self->job->model.observations;
    size_t first = i * all / self->observations, end = (i + 1) * all / self->observations;
    return first + (size_t)(fmod((double)i * (sqrt(5) - 1) / 2, 1) * (double)(end - first));
}

// A position may be a float already, so it is moved to another real that rounds to the same. The
// comparison then covers the rounding of the position too.
static void dither(double *position, size_t dimension) {
    for (size_t k = 0; k < dimension; k++) {
        float single = (float)position[k];
        uint32_t bits;
        memcpy(&bits, &single, sizeof bits);
        double share = (uint32_t)(bits * 2654435769U) * 0x1p-32 - 0.5;
        position[k] = single + share * (single - nextafterf(single, 0));
    }
}

static bool open_values(const Comparison *self, Rounded rounded, Values *values, Error *err) {
    return density_open(self->job, self->arena, self->typical->space, rounded,
                        self->typical->is_final, &values->density, err);
}

static bool fit_work(Comparison *self, HostDensity *density, Error *err) {
    size_t all = self->job->model.observations, tried = min_size(all, 2);
    size_t budget = self->typical->is_final ? FINAL_WORK : EARLY_WORK;
    size_t start = interpreter_work(density->replica.code);
    double unused;
    TRY(density_move(density, self->typical->positions, &unused, err));
    size_t prior = interpreter_work(density->replica.code) - start + dimension_of(self);
    for (size_t i = 0; i < tried; i++)
        TRY(density_observe(density, i * (all - 1), &unused, err));
    size_t both = interpreter_work(density->replica.code) - start + dimension_of(self);
    size_t each = max_size((both - prior) / max_size(tried, 1), 1);
    self->work = prior + all * each;
    self->points = min_size(max_size(budget / self->work, FEWEST_POINTS), self->typical->count);
    self->observations = min_size(
        all, max_size(budget / self->points / each, each > budget ? 1 : FEWEST_OBSERVATIONS));
    return true;
}

static bool evaluate(const Comparison *self, Values *values, Error *err) {
    HostDensity *density = &values->density;
    size_t width = 1 + self->observations, bytes = density->params.size;
    TRY(NEW(self->arena, values->terms, self->points * width, err) &&
        NEW(self->arena, values->params, self->points * bytes, err));
    for (size_t point = 0; point < self->points; point++) {
        double *terms = values->terms + point * width;
        TRY(density_move(density, self->typical->positions + point * dimension_of(self), terms,
                         err));
        memcpy(values->params + point * bytes, density->params.bytes, bytes);
        for (size_t i = 0; i < self->observations; i++)
            TRY(density_observe(density, observation_number(self, i), &terms[1 + i], err));
    }
    return true;
}

static double weight_of_observation(const Comparison *self) {
    return (double)self->job->model.observations / fmax((double)self->observations, 1);
}

static double total_at(const Comparison *self, const Values *values, size_t point) {
    const double *terms = values->terms + point * (1 + self->observations);
    double likelihood = 0;
    for (size_t i = 1; i <= self->observations; i++)
        likelihood += terms[i];
    return terms[0] + weight_of_observation(self) * likelihood;
}

// How a term's error at a point differs from its error at the next.
static double change_of_error(const Comparison *self, const Values *rounded, const Values *exact,
                              size_t point, size_t term) {
    size_t width = 1 + self->observations, here = point * width + term;
    size_t next = (point + 1) % self->points * width + term;
    return (rounded->terms[here] - exact->terms[here]) -
           (rounded->terms[next] - exact->terms[next]);
}

// The mean square of that change in the whole density. Observations that were not taken add their
// variance, and their mean as far as it is beyond doubt.
static double squared_change(const Comparison *self, const Values *rounded, const Values *exact,
                             size_t point) {
    double taken = (double)self->observations, sum = 0, squares = 0;
    double rest = (double)self->job->model.observations - taken;
    for (size_t i = 1; i <= self->observations; i++) {
        double change = change_of_error(self, rounded, exact, point, i);
        sum += change;
        squares += change * change;
    }
    double mean = sum / fmax(taken, 1);
    double variance = fmax(squares - sum * mean, 0) / fmax(taken - 1, 1);
    double sure = copysign(fmax(fabs(mean) - 4 * sqrt(variance / fmax(taken, 1)), 0), mean);
    double total = change_of_error(self, rounded, exact, point, 0) + sum + rest * sure;
    return total * total + rest * variance;
}

// Far from the bulk the log density is large, and so is its rounding, which does no harm there. So
// errors count for less where a point differs from the first by more than those of a normal
// posterior would. A sample of the observations exaggerates that difference.
static double leniency(const Comparison *self, const Values *exact, size_t point) {
    double gap = fabs(total_at(self, exact, point) - total_at(self, exact, 0));
    double usual = 4 + 4 * sqrt((double)dimension_of(self) / 2);
    return fmax(gap / (usual * sqrt(fmax(weight_of_observation(self), 1))), 1);
}

// The standard deviation of the error: infinite if only double has a density at some point.
static double error_of(const Comparison *self, const Values *rounded, const Values *exact) {
    double sum = 0, count = 0;
    for (size_t point = 0; point < self->points; point++) {
        size_t next = (point + 1) % self->points;
        if (!isfinite(total_at(self, exact, point)) || !isfinite(total_at(self, exact, next)))
            continue;
        double allowed = fmax(leniency(self, exact, point), leniency(self, exact, next));
        double squared = squared_change(self, rounded, exact, point);
        sum += isfinite(squared) || allowed == 1 ? squared / (allowed * allowed) : 0;
        count++;
    }
    return isfinite(sum) ? sqrt(sum / fmax(2 * count, 1)) : INFINITY;
}

static bool is_in_bulk(const Comparison *self, const Values *exact) {
    size_t near = 0;
    for (size_t point = 0; point < self->points; point++)
        near += leniency(self, exact, point) == 1;
    return 2 * near > self->points;
}

static bool judge_data(const Comparison *self, const Values *exact, Error *err) {
    const Layout *data = model_struct(&self->job->model, "Data");
    for (const Field *field = data->fields.items; field != LIST_END(data->fields); field++) {
        Values values;
        if (!field_is_inexact(self->job, field))
            continue;
        TRY(open_values(self, (Rounded){.field = field}, &values, err) &&
            evaluate(self, &values, err));
        if (error_of(self, &values, exact) > TOLERATED_SHIFT)
            return precision_demand(self->job, err,
                                    "rounding the data in %s to single moves the posterior",
                                    field->name);
    }
    return true;
}

// A value that is constant by construction varies far less than single's error in it.
static bool loses_spread(const Comparison *self, const Values *single, const Values *exact,
                         const Field *field, size_t index) {
    size_t bytes = exact->density.params.size, offset = field_offset(field, index);
    double errors = 0, changes = 0, last = 0;
    for (size_t point = 0; point < self->points; point++) {
        double value = wide_load(field->type, exact->params + point * bytes, offset);
        double error = wide_load(field->type, single->params + point * bytes, offset) - value;
        if (isfinite(value) && !isfinite(error))
            return true;
        errors += error * error;
        changes += point ? (value - last) * (value - last) : 0;
        last = value;
    }
    double share = sqrt(errors / changes);
    return share > TOLERATED_NOISE && share < 1e6;
}

static bool judge_params(const Comparison *self, const Values *single, const Values *exact,
                         Error *err) {
    const Layout *params = model_struct(&self->job->model, "Params");
    for (const Field *field = params->fields.items; field != LIST_END(params->fields); field++)
        for (size_t i = 0; field->type == SCALAR_FLOAT && i < field->count; i++)
            if (loses_spread(self, single, exact, field, i))
                return precision_demand(self->job, err, "single cannot resolve the spread of %s",
                                        field->name);
    return true;
}

// Chains that would go on growing stop there, and mix below it.
static bool judge_range(const Comparison *self, const Values *exact, Error *err) {
    const Layout *params = model_struct(&self->job->model, "Params");
    for (const Field *field = params->fields.items; field != LIST_END(params->fields); field++) {
        for (size_t i = 0; field->type == SCALAR_FLOAT && i < field->count; i++) {
            double size = fabs(wide_load(field->type, exact->params, field_offset(field, i)));
            if (size > FLT_MAX / 1000 && isfinite(size))
                return precision_demand(
                    self->job, err, "%s nears the largest number that single holds", field->name);
        }
    }
    return true;
}

static bool compare(Comparison *self, Error *err) {
    const TypicalPoints *typical = self->typical;
    Values single, exact;
    TRY(open_values(self, (Rounded){.everything = true}, &single, err) &&
        open_values(self, (Rounded){0}, &exact, err) && fit_work(self, &exact.density, err));
    for (size_t point = 0; point < self->points; point++)
        dither(typical->positions + point * dimension_of(self), dimension_of(self));
    TRY(evaluate(self, &exact, err) && evaluate(self, &single, err));
    double error = error_of(self, &single, &exact);
    TRY(error <= TOLERATED_SHIFT || judge_data(self, &exact, err));
    bool is_thorough = typical->is_final && is_in_bulk(self, &exact);
    TRY(!typical->is_final || judge_range(self, &exact, err));
    TRY(!is_thorough || judge_params(self, &single, &exact, err));
    if (isinf(error))
        return precision_demand(self->job, err, "single gives no finite density in the posterior");
    if (error > TOLERATED_NOISE)
        return precision_demand(self->job, err,
                                "single errs by %.2g in differences of the log density", error);
    return !is_thorough ||
           (compare_tails(typical, &single.density, &exact.density, self->work, err) &&
            compare_predictions(typical, &single.density, &exact.density, err));
}

bool compare_at_points(Job *job, const TypicalPoints *points, Error *err) {
    Arena scratch = {0};
    bool agrees = compare(&(Comparison){job, &scratch, points, 0, 0, 0}, err);
    arena_free(&scratch);
    TRY(agrees || (is_inconclusive(err) && !err->against_single[0]));
    if (points->is_final)
        precision_confirm(job, agrees ? "it gives the same differences of log density as double"
                                      : UNTESTED_REASON);
    return true;
}

bool is_finite_in_double(const Job *job, const FreeSpace *space, const double *position,
                         bool *is_finite, Error *err) {
    Arena scratch = {0};
    HostDensity density;
    double value = NAN;
    bool has_run = density_open(job, &scratch, space, (Rounded){0}, true, &density, err) &&
                   density_at(&density, position, &value, err);
    arena_free(&scratch);
    *is_finite = has_run && isfinite(value);
    return has_run || is_inconclusive(err);
}
