// Warm-up has three parts. Chains first approach the bulk, each with a step size of its own, while
// the metric changes often. Then they share a step size, and the metric is learnt in longer
// windows. Last, the metric stands still while the step size and the trajectory's length settle.
#include "engine/posterior/warm_up.h"

#include <math.h>

#include "base/numbers.h"
#include "engine/checkpoints.h"
#include "engine/posterior/precision_test.h"
#include "engine/posterior/review.h"
#include "engine/posterior/start.h"
#include "engine/progress.h"

static const double APPROACH_END = 0.3; // as a share of warm-up

static const struct {
    double end;
    ReviewAction action;
} windows[] = {{0.4, REVIEW_SIDELINE}, {0.55, REVIEW_RESTART}, {0.8, REVIEW_RESTART}};

enum { SHORTEST_WINDOW = 10, LONGEST_APPROACH_WINDOW = 30 };

typedef struct {
    Tuner *tuner;
    Progress progress;
    size_t done, total;
} Schedule;

// A resumed run goes through the schedule from its start, and does nothing until it has caught up.
// Its checkpoint came straight after a transition.
static bool is_catching_up(const Schedule *schedule) {
    return schedule->done < schedule->tuner->warmed;
}

static bool advance_to(Schedule *schedule, size_t end, Error *err) {
    Chains *chains = schedule->tuner->chains;
    for (; schedule->done < end; schedule->done++) {
        if (is_catching_up(schedule))
            continue;
        TRY(tuner_transition(schedule->tuner, err));
        schedule->tuner->warmed++;
        progress_show(&schedule->progress, (double)((schedule->done + 1) * chains->plan.chains));
        TRY(job_pause(chains->job, NULL, err));
    }
    return true;
}

static bool run_window(Schedule *schedule, size_t end, ReviewAction action, Error *err) {
    size_t length = end - schedule->done;
    // The chains of a redone warm-up are in the posterior, and each mode must keep its own.
    if (schedule->tuner->is_redone)
        action = REVIEW_SIDELINE;
    TRY(advance_to(schedule, end, err));
    return is_catching_up(schedule) || (review_chains(schedule->tuner, length, action, err) &&
                                        tuner_update_metric(schedule->tuner, err));
}

static size_t share_of(const Schedule *schedule, double share) {
    return (size_t)(share * (double)schedule->total);
}

static bool approach(Schedule *schedule, Error *err) {
    Tuner *tuner = schedule->tuner;
    const Plan *plan = &tuner->chains->plan;
    size_t end = share_of(schedule, APPROACH_END);
    size_t window = clamp_size(divide_up(4 * plan->space.dimension, plan->chains), SHORTEST_WINDOW,
                               LONGEST_APPROACH_WINDOW);
    tuner->chains->launch.phase = SIMRUN_APPROACHING;
    TRY(is_catching_up(schedule) || tuner_reset_own_steps(tuner, err));
    while (schedule->done + window + SHORTEST_WINDOW <= end) {
        TRY(run_window(schedule, schedule->done + window, REVIEW_SIDELINE, err));
        TRY(is_catching_up(schedule) || tuner_reset_own_steps(tuner, err));
    }
    size_t rest = end - schedule->done;
    TRY(advance_to(schedule, end, err));
    if (is_catching_up(schedule))
        return true;
    TRY(rest == 0 || review_chains(tuner, rest, REVIEW_SIDELINE, err));
    if (plan->move->is_ensemble)
        return true;

    // Trajectories start short if steps are, and grow as far as they pay.
    double step;
    TRY(review_typical_step(tuner->chains, &step, err));
    tuner->log_step = fmin(tuner->log_step, log(step));
    tuner->log_length = fmin(tuner->log_length, log(16 * step));
    return true;
}

static bool adapt(Schedule *schedule, Error *err) {
    Tuner *tuner = schedule->tuner;
    tuner->chains->launch.phase = SIMRUN_ADAPTING;
    tuner->heeds_divergences = false;
    for (size_t i = 0; i < LENGTH(windows); i++) {
        size_t end = share_of(schedule, windows[i].end);
        if (end >= schedule->done + SHORTEST_WINDOW)
            TRY(run_window(schedule, end, windows[i].action, err));
        tuner->heeds_divergences = windows[i].action == REVIEW_RESTART;
    }
    TRY(advance_to(schedule, schedule->done + (schedule->total - schedule->done) / 4, err));
    while (schedule->done < schedule->total) {
        TRY(advance_to(schedule, schedule->done + 1, err));
        if (!is_catching_up(schedule))
            tuner_settle(tuner);
    }
    return tuner_freeze(tuner, err);
}

bool warm_up(Tuner *tuner, Error *err) {
    Chains *chains = tuner->chains;
    size_t total = chains->job->config.mcmc.warmup;
    Schedule schedule = {
        .tuner = tuner,
        .progress = progress_start("Warm-up", "transitions", (double)(total * chains->plan.chains)),
        .total = total};
    progress_continue(&schedule.progress, (double)(tuner->warmed * chains->plan.chains),
                      &chains->job->seconds.warmup);
    TRY(chains->transitions > 0 || start_chains(chains, err));
    TRY(approach(&schedule, err));
    TRY(is_catching_up(&schedule) || test_precision(tuner, false, err));
    TRY(adapt(&schedule, err));
    progress_finish(&schedule.progress);
    tuner->is_redone = false;
    return true;
}
