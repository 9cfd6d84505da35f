#include "engine/posterior/stiffness.h"

#include <math.h>

#include "base/log.h"
#include "engine/posterior/funnels.h"
#include "engine/posterior/kernels.h"
#include "engine/posterior/underflow.h"

// Shares of transitions that diverge. The kernel of chees that retries is slower, so for a few
// divergences in a nearly normal posterior it is cheaper to shorten all steps by a quarter, which
// this rejection rate does. That is tried only once.
static const double FEW_DIVERGENCES = 2e-4, MANY_DIVERGENCES = 0.01, STILL_TOO_MANY = 1e-3;
static const float CAREFUL_REJECTION = 0.1F;

// Of the chains' mean log densities, over a normal posterior's variance of the log density itself.
static const double FUNNEL_VARIANCE = 1;

bool stiffness_may_retry(const Tuner *tuner) {
    return tuner_trusts_gradients(tuner) && !tuner->chains->plan.retries;
}

bool stiffness_start_again(Job *job, Error *err) {
    log_note("Sampling has met stiff regions, so the run starts again, and will retry steps in "
             "smaller parts there");
    job->needs_retries = true;
    return fail(err, "too many transitions diverge");
}

// Retries that start after the last window need a further round, in which to be judged.
static bool start_retries(Tuner *tuner, bool is_last, Error *err) {
    const Plan *plan = &tuner->chains->plan;
    if (tuner->chains->job->config.mcmc.target_accept == 0)
        tuner->tuning.target_rejection = (float)(1 - plan->move->target_accept);
    log_note("The posterior has stiff regions, where steps will be retried in smaller parts");
    tuner->course.is_revised |= is_last;
    tuner->rounds_without_retries = tuner->course.round + 1;
    return kernels_change(tuner, plan->is_tempered, true, err);
}

bool review_stiffness(Tuner *tuner, bool is_last, Error *err) {
    const Plan *plan = &tuner->chains->plan;
    Course *course = &tuner->course;
    simrun_tuning *tuning = &tuner->tuning;
    double share = course->diverged / fmax(course->heeded, 1);
    course->diverged = course->heeded = 0;
    // No retry crosses that wall, and each tries at great cost.
    TRY(share <= FEW_DIVERGENCES || check_underflow(tuner->chains, err));
    if (share <= FEW_DIVERGENCES || !stiffness_may_retry(tuner))
        return true;
    bool is_free = tuner->chains->job->config.mcmc.target_accept == 0;
    double learnt_length = tuning->trajectory_length / fmax(tuner->lengthening.factor, 1);
    bool is_nearly_normal = plan->move->learns_length && learnt_length < NEARLY_NORMAL_LENGTH;
    if (is_free && is_nearly_normal && tuning->target_rejection > CAREFUL_REJECTION &&
        share < (is_last ? STILL_TOO_MANY : MANY_DIVERGENCES)) {
        tuning->target_rejection = CAREFUL_REJECTION;
        tuning->step_size *= 0.75F;
        tuning_unsettle(tuning);
        return true;
    }
    if (is_nearly_normal && share < STILL_TOO_MANY)
        return true;
    return start_retries(tuner, is_last, err);
}

bool review_necks(Tuner *tuner, Error *err) {
    TRY(find_funnels(tuner, err));
    return !tuner->funnels.count || !stiffness_may_retry(tuner) || start_retries(tuner, false, err);
}

// In a normal posterior the log density has the variance dimension / 2, and its mean in a chain
// much less. Along a funnel it changes with the logarithm of the width, times the coordinates that
// narrow.
bool review_funnel(Tuner *tuner, const Window *window, Error *err) {
    double mean = 0, squares = 0, chains = (double)window->chains;
    for (size_t chain = 0; chain < window->chains; chain++)
        mean += window->level[chain] / chains;
    for (size_t chain = 0; chain < window->chains; chain++)
        squares += pow(window->level[chain] - mean, 2);
    bool is_funnel = squares > FUNNEL_VARIANCE * (chains - 1) * (double)window->dimension / 2;
    return !is_funnel || !stiffness_may_retry(tuner) || start_retries(tuner, true, err);
}
