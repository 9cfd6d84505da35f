#include "engine/trial/target.h"

#include <math.h>

#include "base/log.h"

// Each check comes an eighth later than the last, which bounds the waste.
enum { GROWTH_DIVISOR = 8, TRIALS_BEFORE_WARNING = 1 << 20 };

static void schedule_check(Target *target, size_t trials) {
    size_t most = target->batch->job->config.trial.trials;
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

static bool warn_of_no_spread(Target *target, const Field *field, size_t index, size_t trials,
                              Error *err) {
    const Job *job = target->batch->job;
    if (target->has_warned || trials < TRIALS_BEFORE_WARNING)
        return true;
    const char *name = field_element_name(job->arena, field, index, err);
    TRY(name);
    log_warning(config_origin(&job->config, "trial.target_error"),
                "%s shows no spread in %zu trials, so its error is unknown and the run goes on; "
                "if it cannot vary, name the other fields in target_fields",
                name, trials);
    return target->has_warned = true;
}

// No spread may mean a rare event that has yet to happen, so it counts as an infinite error.
static bool find_largest_error(Target *target, const Estimates *estimates, double *largest,
                               Error *err) {
    const Layout *outcome = target->batch->plan.outcome;
    const StringList *chosen = &target->batch->job->config.trial.target_fields;
    *largest = 0;
    for (size_t i = 0, first = 0; i < outcome->fields.count;
         first += outcome->fields.items[i++].count) {
        const Field *field = &outcome->fields.items[i];
        for (size_t k = 0; k < field->count && field_is_chosen(chosen, field); k++) {
            double error = estimates_standard_error(estimates, first + k);
            *largest = error > 0 ? fmax(*largest, error) : INFINITY;
            TRY(error > 0 || warn_of_no_spread(target, field, k, estimates->trials, err));
        }
    }
    return true;
}

bool target_check(Target *target, const Estimates *estimates, Error *err) {
    size_t trials = estimates->trials;
    if (isnan(target->error) || trials < target->next_check)
        return true;
    double largest;
    TRY(find_largest_error(target, estimates, &largest, err));
    target->is_met = largest <= target->error;
    schedule_check(target, trials + trials / GROWTH_DIVISOR);
    double needed = (double)trials * pow(largest / target->error, 2);
    target->expected = fmax(fmin(needed, (double)target->batch->job->config.trial.trials),
                            (double)target->next_check);
    return true;
}

bool target_write(const Target *target, Error *err) {
    Result *result = target->batch->job->result;
    return isnan(target->error) || (result_set_number(result, "target_error", target->error, err) &&
                                    result_set_count(result, "target_met", target->is_met, err));
}
