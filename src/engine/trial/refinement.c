#include "engine/trial/refinement.h"

#include <float.h>

#include "engine/trial/datasets.h"
#include "engine/trial/steps.h"

// Rounding has a bias too, of the data, the constants and the functions. It is taken to be so many
// units in the last place.
enum { BIASED_PLACES = 4 };

static const TrialPlan *plan_of(const Refinement *refinement) {
    return &refinement->batch->plan;
}

static size_t unit_of_trials(const Refinement *refinement) {
    return refinement->batch->job->config.trial.antithetic ? 2 : 1;
}

static bool read_control_means(Refinement *refinement, Error *err) {
    const Job *job = refinement->batch->job;
    Controls *controls = &refinement->controls;
    *controls = plan_of(refinement)->controls;
    for (size_t k = 0; k < controls->count; k++) {
        const Field *field = plan_field(plan_of(refinement), controls->numbers[k]);
        TRY(model_evaluate(&job->model, field->marks.control, job->data, &controls->means[k], err));
        if (!isfinite(controls->means[k]))
            return refuse(err, field->origin,
                          "CONTROL gives '%s' the mean %g with these data; it must be finite",
                          field->name, controls->means[k]);
    }
    return true;
}

bool refinement_open(Refinement *refinement, Error *err) {
    const Batch *batch = refinement->batch;
    TRY(NEW(batch->job->arena, refinement->estimates, batch->plan.numbers, err) &&
        read_control_means(refinement, err) &&
        (!batch->plan.is_sobol || scramblings_open(batch, &refinement->scramblings, err)) &&
        (!plan_columns(&batch->plan) || products_open(batch, &refinement->products, err)));
    refinement_settle(refinement);
    return true;
}

bool refinement_measure(Refinement *refinement, Error *err) {
    return (!refinement->scramblings.batch ||
            scramblings_measure(&refinement->scramblings, refinement->moments, err)) &&
           (!refinement->products.batch ||
            products_measure(&refinement->products, refinement->moments, err));
}

void refinement_add_block(Refinement *refinement, size_t block) {
    if (refinement->scramblings.batch)
        scramblings_add_block(&refinement->scramblings, refinement->moments, block);
    if (refinement->products.batch)
        products_add_block(&refinement->products, refinement->moments, block);
}

bool refinement_keep(Refinement *refinement, bool is_final, Snapshot *snapshot, Error *err) {
    return (!refinement->scramblings.batch ||
            totals_keep(&refinement->scramblings.totals, is_final, snapshot, err)) &&
           (!refinement->products.batch ||
            totals_keep(&refinement->products.totals, is_final, snapshot, err));
}

static Estimate plain_estimate(const Refinement *refinement, size_t number) {
    const Tally *tally = &refinement->tallies[number];
    return (Estimate){tally_mean(tally), tally_standard_error(tally, unit_of_trials(refinement)),
                      0};
}

// The root mean square of a number's terms.
static double size_of(const Refinement *refinement, size_t number) {
    Estimate plain = plain_estimate(refinement, number);
    size_t units = refinement->tallies[number].count / unit_of_trials(refinement);
    return hypot(plain.mean, plain.standard_error * sqrt((double)units));
}

// A difference magnifies the rounding of its outcome, unless it was always 0.
static double rounding_of(const Refinement *refinement, size_t number) {
    const Batch *batch = refinement->batch;
    const DerivativeField *derivative = plan_differenced(&batch->plan, number);
    double epsilon = batch->job->model.real == SCALAR_FLOAT ? FLT_EPSILON : DBL_EPSILON;
    double own = BIASED_PLACES * epsilon * size_of(refinement, number);
    if (!derivative || own == 0)
        return own;
    size_t at = number - derivative->first_number, inputs = derivative->by->count;
    return own + STEP_BIAS * fabs(tally_mean(&refinement->tallies[number])) +
           epsilon * size_of(refinement, derivative->first_of + at / inputs) /
               batch->variants.steps[derivative->first_input + at % inputs];
}

// How far one trial can move the mean.
static double grain_of(const Tally *tally) {
    return (tally->maximum_term - tally->minimum_term) / (double)tally->count;
}

// Scramblings may all count the same number of some event, though its chance is no such fraction.
// Likewise a number may follow its controls in every trial so far, and part from them in a rare
// one. Its error is then only the rounding in sums of squares.
static Estimate with_least_error(const Refinement *refinement, size_t number, Estimate estimate) {
    double grain = grain_of(&refinement->tallies[number]);
    double nothing = plan_of(refinement)->is_sobol
                         ? 1e-6 * grain
                         : 4 * sqrt(model_epsilon(&refinement->batch->job->model)) *
                               plain_estimate(refinement, number).standard_error;
    if (estimate.standard_error < nothing)
        estimate.standard_error = fmax(estimate.standard_error, grain);
    return estimate;
}

// Where few trials jump within the step, or none, their spread says little. The error then includes
// one more jump across the outcome's range, which counts about 1 / step.
static Estimate with_unseen_jumps(const Refinement *refinement, size_t number, Estimate estimate) {
    enum { FEWEST_GRAINS = 3 };
    const DerivativeField *derivative = plan_differenced(plan_of(refinement), number);
    const Tally *tally = &refinement->tallies[number];
    if (!derivative || tally->minimum_term > 0 || tally->maximum_term < 0 ||
        plain_estimate(refinement, number).standard_error > FEWEST_GRAINS * grain_of(tally))
        return estimate;
    size_t at = number - derivative->first_number, inputs = derivative->by->count;
    double jump = grain_of(&refinement->tallies[derivative->first_of + at / inputs]) /
                  refinement->batch->variants.steps[derivative->first_input + at % inputs];
    if (jump > 0)
        estimate.standard_error = hypot(estimate.standard_error, jump);
    return estimate;
}

static Estimate with_rounding(const Refinement *refinement, size_t number, Estimate estimate) {
    estimate.rounding += rounding_of(refinement, number);
    estimate.standard_error = hypot(estimate.standard_error, estimate.rounding);
    return estimate;
}

void refinement_settle(Refinement *refinement) {
    const TrialPlan *plan = plan_of(refinement);
    Controls *controls = &refinement->controls;
    for (size_t k = 0; k < controls->count; k++)
        controls->resolutions[k] = rounding_of(refinement, controls->numbers[k]);
    if (plan->is_sobol)
        scramblings_estimate(&refinement->scramblings, controls, refinement->estimates);
    else if (refinement->products.batch)
        products_estimate(&refinement->products, controls, refinement->estimates);
    for (size_t number = 0; number < plan->numbers; number++) {
        Estimate plain = plain_estimate(refinement, number), *own = &refinement->estimates[number];
        // The squares of terms beyond 10^±140 may be lost to a double.
        bool is_refined = (plan->is_sobol || plan_is_controlled(plan, number)) &&
                          plain.standard_error > 1e-140 && isfinite(own->standard_error);
        *own = is_refined ? with_least_error(refinement, number, *own) : plain;
        *own = with_unseen_jumps(refinement, number, *own);
        if (is_refined || plan_differenced(plan, number))
            *own = with_rounding(refinement, number, *own);
    }
}

bool refinement_check_controls(const Refinement *refinement, Error *err) {
    enum { FEWEST_TRIALS = 1000, ERRORS = 8 }; // a skewed control's error is often too small
    const Controls *controls = &refinement->controls;
    for (size_t k = 0; k < controls->count; k++) {
        size_t number = controls->numbers[k];
        const Tally *tally = &refinement->tallies[number];
        const Field *field = plan_field(plan_of(refinement), number);
        Estimate found = refinement->estimates[number];
        double miss = fabs(found.mean - controls->means[k]);
        if (tally->count < FEWEST_TRIALS || !(found.standard_error > 0) ||
            miss <= ERRORS * (found.standard_error + grain_of(tally)))
            continue;
        error_set(err, STATUS_FAILED, field->origin,
                  "CONTROL gives '%s' the mean %.9g, but %zu trials find %.9g +- %.2g, so it would "
                  "bias the other means; give the exact mean of what the trials compute, with any "
                  "error of their time steps",
                  field->name, controls->means[k], tally->count, found.mean, found.standard_error);
        return miss < 1e-3 * size_of(refinement, number) &&
               error_blame_single(err, "the control %s misses its mean in single", field->name);
    }
    return true;
}

static bool write_estimates(const Refinement *refinement, Error *err) {
    const char *const groups[] = {tally_figure_names[FIGURE_MEAN],
                                  tally_figure_names[FIGURE_STANDARD_ERROR], ROUNDING_GROUP};
    Job *job = refinement->batch->job;
    const TrialPlan *plan = plan_of(refinement);
    double *values;
    TRY(NEW(job->arena, values, plan->numbers, err));
    for (size_t k = 0; k < LENGTH(groups); k++) {
        for (size_t number = 0; number < plan->numbers; number++) {
            Estimate own = refinement->estimates[number];
            values[number] = (double[]){own.mean, own.standard_error, own.rounding}[k];
        }
        Datasets datasets;
        TRY(datasets_declare(refinement->batch, groups[k], "", NULL, &datasets, err) &&
            datasets_write(&datasets, values, err));
    }
    return true;
}

static double covariance(const Refinement *refinement, bool of_means, size_t first, size_t second) {
    const TrialPlan *plan = plan_of(refinement);
    if (plan_field(plan, first)->marks.missing || plan_field(plan, second)->marks.missing)
        return NAN;
    if (!of_means)
        return products_covariance_of_units(&refinement->products, first, second);
    if (first == second)
        return pow(refinement->estimates[first].standard_error, 2);
    return plan->is_sobol ? scramblings_covariance(&refinement->scramblings, first, second)
                          : products_covariance_of_means(&refinement->products, first, second);
}

static bool write_covariances(const Refinement *refinement, Error *err) {
    Job *job = refinement->batch->job;
    const TrialPlan *plan = plan_of(refinement);
    size_t numbers = plan->numbers;
    const char **labels;
    double *values;
    TRY(NEW(job->arena, labels, numbers, err) && NEW(job->arena, values, numbers * numbers, err));
    for (size_t number = 0; number < numbers; number++)
        TRY(labels[number] = plan_number_name(job->arena, plan, number, err));
    for (int of_means = 0; of_means < 2; of_means++) {
        Field field = {.name = of_means ? "means" : "trials",
                       .type = SCALAR_DOUBLE,
                       .rank = 2,
                       .axes = {{.name = "row", .labels = labels, .length = numbers},
                                {.name = "column", .labels = labels, .length = numbers}}};
        for (size_t i = 0; i < numbers * numbers; i++)
            values[i] = covariance(refinement, of_means, i / numbers, i % numbers);
        Variable *variable;
        TRY(result_add(job->result, "covariance", NULL, &field, &variable, err) &&
            result_write(variable, 0, 1, values, err));
    }
    return true;
}

bool refinement_write(const Refinement *refinement, Error *err) {
    const TrialPlan *plan = plan_of(refinement);
    Result *result = refinement->batch->job->result;
    return (!plan_is_refined(plan) || write_estimates(refinement, err)) &&
           (!plan->has_covariances || write_covariances(refinement, err)) &&
           (!plan->is_sobol || result_set_count(result, "scramblings", SIMRUN_SCRAMBLINGS, err));
}
