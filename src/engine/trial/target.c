#include "engine/trial/target.h"

#include <math.h>

#include "base/text.h"
#include "engine/precision/precision.h"

// Each check comes an eighth later than the last, which bounds the waste. Sobol points are checked
// at powers of 2, where their error is far less than just before.
enum { GROWTH_DIVISOR = 8 };

// The most that a run spends on a number without spread, other than a bool.
enum { MOST_TRIALS_WITHOUT_SPREAD = 1 << 30 };

static void schedule_check(Target *target, size_t trials) {
    size_t most = target->batch->job->config.trial.trials;
    if (target->batch->plan.is_sobol)
        trials = 2 * power_of_two_below(trials - 1);
    target->next_check =
        isnan(target->error) ? most : min_size(round_up(trials, target->batch->plan.block), most);
}

bool target_plan(const Batch *batch, Target *target, Error *err) {
    const Config *config = &batch->job->config;
    *target = (Target){.batch = batch,
                       .error = config->trial.target_error,
                       .expected = (double)config->trial.trials};
    schedule_check(target, max_size(config->trial.save, LONGEST_BLOCK));
    return layouts_check_names(&batch->plan.outcome, 1, &config->trial.target_fields,
                               config_origin(config, "trial.target_fields"), "in Outcome", err);
}

// A control's mean is known already, so it counts only if it is named.
static bool is_chosen(const Target *target, const Field *field) {
    const StringList *names = &target->batch->job->config.trial.target_fields;
    return names->count ? field_is_chosen(names, field) : !field->marks.control;
}

// Whether rounding leaves the sampling too little of the target.
static bool is_too_fine(const Target *target, const Estimates *estimates, size_t number) {
    return 2 * estimates->refinement.estimates[number].rounding > target->error;
}

// Whether more trials may bring a number to the target. A bool without spread is an event whose
// chance they bound ever more tightly. Any other such number most likely cannot vary. A limit
// that the author has set on the trials is taken as leave to use them.
static bool is_worth_waiting_for(const Target *target, const Estimates *estimates, size_t number) {
    const Batch *batch = target->batch;
    const Tally *tally = &estimates->tallies[number];
    size_t trials = estimates->totals.trials;
    if (is_too_fine(target, estimates, number))
        return estimates_standard_error(estimates, number) >
               1.1 * estimates->refinement.estimates[number].rounding;
    if (estimates_standard_error(estimates, number) > 0 || trials < FEWEST_TRIALS_WITHOUT_SPREAD ||
        batch->job->config.trial.trials < MOST_TRIALS)
        return true;
    bool is_event = plan_field(&batch->plan, number)->type == SCALAR_BOOL;
    double range = fmax(tally->maximum - tally->minimum, 1);
    double reach = (double)(is_event ? MOST_TRIALS : MOST_TRIALS_WITHOUT_SPREAD) *
                   (double)tally->count / (double)trials;
    size_t units = (size_t)reach / estimates_unit(estimates);
    return reach >= FEWEST_TRIALS_WITHOUT_SPREAD && unseen_chance(units) * range <= target->error;
}

// The standard error falls as the root of the trials, and the bound of a number without spread
// as the trials themselves.
static double trials_needed(const Target *target, const Estimates *estimates, size_t number,
                            double error) {
    double trials = (double)estimates->totals.trials;
    if (isinf(error))
        return fmax(trials, FEWEST_TRIALS_WITHOUT_SPREAD);
    return trials *
           pow(error / target->error, estimates_standard_error(estimates, number) > 0 ? 2 : 1);
}

void target_check(Target *target, const Estimates *estimates) {
    const Config *config = &target->batch->job->config;
    const TrialPlan *plan = &target->batch->plan;
    size_t trials = estimates->totals.trials;
    if (isnan(target->error) || trials < target->next_check)
        return;
    double needed = 0;
    target->is_met = target->is_over = true;
    for (size_t number = 0; number < plan->numbers; number++) {
        double error = estimates_standard_error(estimates, number);
        if (!(error > 0))
            error = tally_error_for_target(&estimates->tallies[number], estimates_unit(estimates));
        if (error <= target->error || !is_chosen(target, plan_field(plan, number)))
            continue;
        target->is_met = false;
        if (is_worth_waiting_for(target, estimates, number)) {
            target->is_over = false;
            needed = fmax(needed, trials_needed(target, estimates, number, error));
        }
    }
    schedule_check(target, trials + trials / GROWTH_DIVISOR);
    target->expected = fmax(fmin(needed, (double)config->trial.trials), (double)target->next_check);
}

bool target_check_precision(const Target *target, const Estimates *estimates, Error *err) {
    const Job *job = target->batch->job;
    const TrialPlan *plan = &target->batch->plan;
    for (size_t number = 0; job->model.real == SCALAR_FLOAT && number < plan->numbers; number++)
        if (is_chosen(target, plan_field(plan, number)) && !plan_differenced(plan, number) &&
            is_too_fine(target, estimates, number))
            return precision_demand(job, err, "single cannot resolve %s to the target error",
                                    plan_field(plan, number)->name);
    return true;
}

void target_catch_up(Target *target, const Estimates *estimates) {
    while (target->next_check < estimates->totals.trials)
        schedule_check(target, target->next_check + target->next_check / GROWTH_DIVISOR);
    target_check(target, estimates);
}

static const char *chosen_names(const Target *target, Error *err) {
    const Job *job = target->batch->job;
    const Layout *outcome = target->batch->plan.outcome;
    Text names = {.arena = job->arena};
    for (size_t i = 0, written = 0; i < outcome->fields.count; i++)
        if (is_chosen(target, &outcome->fields.items[i]))
            text_printf(&names, "%s%s", written++ ? " " : "", outcome->fields.items[i].name);
    return text_finish(&names, err);
}

bool target_write(const Target *target, Error *err) {
    if (isnan(target->error))
        return true;
    Result *result = target->batch->job->result;
    const char *names = chosen_names(target, err);
    return names && result_set_text(result, "target_fields", names, err) &&
           result_set_number(result, "target_error", target->error, err) &&
           result_set_count(result, "target_met", target->is_met, err);
}
