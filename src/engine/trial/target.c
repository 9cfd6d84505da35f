#include "engine/trial/target.h"

#include <math.h>

#include "base/log.h"
#include "base/text.h"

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

// Says why a number has no standard error above 0, and fails if it has no finite value at all.
static bool explain_no_error(Target *target, const Field *field, size_t index, const Tally *tally,
                             size_t trials, Error *err) {
    const Job *job = target->batch->job;
    bool is_cancelled =
        job->config.trial.antithetic && tally->count > 2 && tally->minimum < tally->maximum;
    bool is_due = !target->has_warned && (is_cancelled || trials >= TRIALS_BEFORE_WARNING);
    if (tally->count && !is_due)
        return true;
    const char *name = field_element_name(job->arena, field, index, err);
    TRY(name);
    if (!tally->count)
        return fail(
            err,
            "%s is NaN or infinite in all of the first %zu trials%s, so it cannot reach the "
            "target error; correct the model, or name the other fields in target_fields",
            name, trials, job->config.trial.antithetic ? " or their twins" : "");
    Origin origin = config_origin(&job->config, "trial.target_error");
    if (is_cancelled)
        log_warning(origin,
                    "antithetic pairing cancels %s exactly in %zu trials, and an error of 0 never "
                    "meets the target, so the run goes on; name the other fields in "
                    "target_fields, or set antithetic = no",
                    name, trials);
    else
        log_warning(
            origin,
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
            TRY(error > 0 || explain_no_error(target, field, k, &estimates->tallies[first + k],
                                              estimates->totals.trials, err));
        }
    }
    return true;
}

bool target_check(Target *target, const Estimates *estimates, Error *err) {
    size_t trials = estimates->totals.trials;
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

bool target_catch_up(Target *target, const Estimates *estimates, Error *err) {
    while (target->next_check < estimates->totals.trials)
        schedule_check(target, target->next_check + target->next_check / GROWTH_DIVISOR);
    return target_check(target, estimates, err);
}

static const char *chosen_names(const Target *target, Error *err) {
    const Job *job = target->batch->job;
    const Layout *outcome = target->batch->plan.outcome;
    Text names = {.arena = job->arena};
    for (size_t i = 0, written = 0; i < outcome->fields.count; i++)
        if (field_is_chosen(&job->config.trial.target_fields, &outcome->fields.items[i]))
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
