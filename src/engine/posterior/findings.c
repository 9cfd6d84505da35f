#include "engine/posterior/findings.h"

#include "base/numbers.h"

static bool write_evidence(const Tuner *tuner, Result *result, Error *err) {
    Field field = {.name = "log_marginal_likelihood", .type = SCALAR_DOUBLE, .count = 1};
    Variable *variable;
    TRY(result_add(result, "sample_stats", NULL, &field, &variable, err));
    TRY(result_set_number(result, field.name, tuner->log_evidence, err));
    TRY(!tuner->course.modes ||
        result_set_number(result, "log_prior_constant", tuner->course.log_prior_constant, err));
    return result_write(variable, 0, 1, &tuner->log_evidence, err);
}

static bool write_ladder(const Tuner *tuner, Result *result, Error *err) {
    const NamedCount counts[] = {{"modes", tuner->course.modes},
                                 {"rungs", tuner->ladder.plan.bottom + 1}};
    return result_set_counts(result, counts, LENGTH(counts), err) &&
           result_set_number(result, "barrier", tuner->ladder.plan.barrier, err);
}

const char *doubt_of(const Course *course) {
    if (course->has_few_survivors)
        return "the likelihood is zero at nearly all draws from the prior, so the evidence rests "
               "on too few of them; use more chains";
    if (course->has_missed_peak)
        return "the density has a narrow peak that holds much of the mass, or a long, low tail, "
               "which the chains have missed; sampler = tempering weighs both";
    if (course->has_few_founders)
        return "the particles descend from only a few of the first ones, so the evidence and the "
               "weights of any modes are rough; use more chains";
    if (course->may_lack_modes)
        return "several modes were each found by only one chain, so others may have been missed; "
               "use more chains, or tell the modes apart with ORDERED";
    return NULL;
}

bool findings_write(const Tuner *tuner, Result *result, Error *err) {
    const Plan *plan = &tuner->chains->plan;
    const Course *course = &tuner->course;
    bool has_ladder = tuner->ladder.plan.bottom;
    const NamedCount counts[] = {
        {"warmup", course->earlier_transitions + tuner->warmed},
        {"restarted_chains", tuner->restarted_chains},
        {"retries", plan->retries},
        {"funnels", tuner->funnels.count},
        {"jumps", course->has_jump},
    };
    TRY(result_set_counts(result, counts, LENGTH(counts), err));
    TRY(result_set_text(result, "sampler", (has_ladder ? &tempering_sampler : plan->sampler)->name,
                        err));
    TRY(!has_ladder || write_ladder(tuner, result, err));
    TRY(!plan->sampler->has_particles || write_evidence(tuner, result, err));
    TRY(!doubt_of(course) || result_set_text(result, "doubt", doubt_of(course), err));
    if (!plan->low_rank)
        return result_set_text(result, "metric", plan->dense ? "dense" : "diagonal", err);
    return result_set_text(result, "metric", "low_rank", err) &&
           result_set_counts(result, &(NamedCount){"metric_rank", tuner->metric.directions->count},
                             1, err);
}
