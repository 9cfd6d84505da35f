// A round of warm-up has three parts. Chains first approach the bulk, each with a step size of its
// own, while the metric changes often. Then they share a step size, and the metric is learnt in
// longer windows. Last, the metric stands still while the step size and the trajectory's length
// settle. With `auto`, a round twice as long follows until the chains agree.
#include "engine/posterior/warm_up.h"

#include <math.h>

#include "base/log.h"
#include "base/numbers.h"
#include "engine/checkpoints.h"
#include "engine/posterior/modes.h"
#include "engine/posterior/precision_test.h"
#include "engine/posterior/review.h"
#include "engine/posterior/start.h"
#include "engine/posterior/stiffness.h"
#include "engine/posterior/walls.h"
#include "engine/progress.h"

static const double APPROACH_END = 0.3; // as a share of the round

static const struct {
    double end;
    bool is_late; // the tuning is good enough to tell modes and stiff regions
} windows[] = {{0.4, false}, {0.55, true}, {0.8, true}};

enum { SHORTEST_WINDOW = 10, LONGEST_APPROACH_WINDOW = 30, SHORTEST_JUDGED_ROUND = 50 };

// Few chains have less to learn from in each transition, so their first round is twice as long.
enum { FIRST_ROUND = 250, MANY_CHAINS = 32, LONGEST_ROUND = 4000, MOST_APPROACHES = 8 };

// Chains agree once the last window is this many autocorrelation times long. A later round has the
// earlier ones behind it, and needs fewer.
static const double TIMES_IN_FIRST_ROUND = 4, TIMES_IN_LATER_ROUND = 2.5;

// Slow chains with this share of trajectories ending in a wall treat it as they would a jump.
static const double WALLED_IN = 0.2;

// Draws this many autocorrelation times apart have a correlation of about 0.1.
static const double TIMES_BETWEEN_DRAWS = 1.15;
enum { MOST_THINNING = 32, MANY_COORDINATES = 1000 };

// A ladder that needs more rungs than it may have does not carry points from end to end.
static const double HOPELESS_BARRIER = 0.7 * MOST_POSTERIOR_RUNGS;

typedef struct {
    Tuner *tuner;
    Progress progress;
    Pace pace;
    bool is_automatic;
    size_t done, total; // in this round
} Schedule;

// A resumed run goes through its round from the start, and does nothing until it has caught up.
// Its checkpoint came straight after a transition.
static bool is_catching_up(const Schedule *schedule) {
    return schedule->done < schedule->tuner->warmed;
}

// In a very short round, chains keep apart and diverge only because they are not yet tuned.
static bool can_judge(const Schedule *schedule) {
    return schedule->total >= SHORTEST_JUDGED_ROUND;
}

static size_t share_of(const Schedule *schedule, double share) {
    return (size_t)(share * (double)schedule->total);
}

static double chain_transitions(const Schedule *schedule, size_t in_round) {
    const Tuner *tuner = schedule->tuner;
    return (double)((tuner->course.earlier_transitions + in_round) * tuner->chains->plan.chains);
}

// What a part of a round is for, besides the step size and the length.
typedef enum { ONLY_MOVING, TEACHING_METRIC, SETTLING } Purpose;

// The part has `length` transitions, and ends at `end`.
static bool advance_a_stretch(Schedule *schedule, size_t end, size_t length, Purpose purpose,
                              Error *err) {
    Tuner *tuner = schedule->tuner;
    size_t left = end - schedule->done;
    size_t visit = purpose == TEACHING_METRIC && tuner_learns_directions(tuner)
                       ? recent_points_next_visit(&tuner->recent, left, length)
                       : 0;
    size_t count = pace_begin(&schedule->pace, tuner_stretch(tuner, left - visit));
    TRY(purpose == SETTLING ? tuner_settle(tuner, count, err) : tuner_advance(tuner, count, err));
    pace_end(&schedule->pace, count);
    tuner->warmed = schedule->done += count;
    return !visit || left - count != visit ||
           recent_points_visit(&tuner->recent, tuner->chains, &tuner->metric, err);
}

static bool advance_to(Schedule *schedule, size_t end, Purpose purpose, Error *err) {
    size_t length = end - schedule->done;
    schedule->done = min_size(end, schedule->tuner->warmed);
    while (schedule->done < end) {
        TRY(advance_a_stretch(schedule, end, length, purpose, err));
        schedule->progress.total = chain_transitions(schedule, schedule->total);
        progress_show(&schedule->progress, chain_transitions(schedule, schedule->done));
        TRY(job_pause(schedule->tuner->chains->job, &schedule->pace, err));
    }
    return true;
}

static void start_over(Schedule *schedule) {
    schedule->tuner->course.earlier_transitions += schedule->done;
    schedule->done = schedule->tuner->warmed = 0;
}

// The chains of a redone warm-up are in the posterior, and each mode must keep its own. With a
// ladder, the metric is that of one region.
static bool review(Schedule *schedule, bool is_late, bool updates_metric, Arena *scratch,
                   Error *err) {
    Tuner *tuner = schedule->tuner;
    bool surveys = is_late && !tuner->is_redone && can_judge(schedule);
    Window window;
    tuner->course.is_revised = false;
    TRY(window_take(tuner->chains, scratch, surveys, &window, err));
    if (tuner->ladder.plan.bottom)
        return true;
    bool is_last =
        surveys && schedule->done == share_of(schedule, windows[LENGTH(windows) - 1].end);
    double time = is_last ? window_mixing_times(&window, &tuner->metric).of_most : 0;
    TRY(window.length == 0 || review_chains(tuner, &window, scratch, err));
    TRY(!updates_metric || tuner_update_metric(tuner, err));
    const Sampler *sampler = tuner->chains->plan.sampler;
    TRY(!sampler->check_metric || sampler->check_metric(tuner, err));
    TRY(!is_late || review_stiffness(tuner, false, err));
    TRY(!surveys || is_last || review_necks(tuner, err));
    TRY(!surveys || modes_review(tuner, &window, err));
    lengthening_try(tuner, time);
    return true;
}

static bool run_window(Schedule *schedule, size_t end, bool is_late, bool updates_metric,
                       Error *err) {
    TRY(advance_to(schedule, end, updates_metric ? TEACHING_METRIC : ONLY_MOVING, err));
    Arena scratch = {0};
    bool reviewed =
        is_catching_up(schedule) || review(schedule, is_late, updates_metric, &scratch, err);
    arena_free(&scratch);
    return reviewed;
}

static bool approach_once(Schedule *schedule, Error *err) {
    Tuner *tuner = schedule->tuner;
    const Plan *plan = &tuner->chains->plan;
    size_t end = share_of(schedule, APPROACH_END);
    size_t window = clamp_size(divide_up(4 * plan->space.dimension, plan->chains), SHORTEST_WINDOW,
                               LONGEST_APPROACH_WINDOW);
    tuner->chains->launch.phase = SIMRUN_APPROACHING;
    TRY(is_catching_up(schedule) || tuner_reset_own_steps(tuner, err));
    while (schedule->done + window + SHORTEST_WINDOW <= end) {
        TRY(run_window(schedule, schedule->done + window, false, true, err));
        TRY(is_catching_up(schedule) || tuner_reset_own_steps(tuner, err));
    }
    return run_window(schedule, end, false, false, err);
}

static bool approach(Schedule *schedule, Error *err) {
    Tuner *tuner = schedule->tuner;
    TRY(approach_once(schedule, err));
    while (!is_catching_up(schedule) && schedule->is_automatic && tuner->course.is_climbing &&
           tuner->course.earlier_transitions < MOST_APPROACHES * schedule->done) {
        start_over(schedule);
        TRY(tuner_update_metric(tuner, err) && approach_once(schedule, err));
    }
    if (is_catching_up(schedule) || tuner->chains->plan.move->is_ensemble)
        return true;

    // Trajectories start short if steps are, and grow as far as they pay.
    double step;
    TRY(review_typical_step(tuner->chains, &step, err));
    tuner->tuning.step_size = fminf(tuner->tuning.step_size, (float)step);
    tuner->tuning.trajectory_length = fminf(tuner->tuning.trajectory_length, (float)(16 * step));
    return true;
}

static bool adapt(Schedule *schedule, Error *err) {
    Tuner *tuner = schedule->tuner;
    tuner->chains->launch.phase = SIMRUN_ADAPTING;
    tuner->heeds_divergences = false;
    for (size_t i = 0; i < LENGTH(windows); i++) {
        size_t end = share_of(schedule, windows[i].end);
        if (end >= schedule->done + SHORTEST_WINDOW)
            TRY(run_window(schedule, end, windows[i].is_late, true, err));
        tuner->heeds_divergences = windows[i].is_late && can_judge(schedule);
    }
    size_t settling = schedule->done + (schedule->total - schedule->done) / 4;
    return advance_to(schedule, settling, ONLY_MOVING, err) &&
           advance_to(schedule, schedule->total, SETTLING, err);
}

static bool give_up_hopeless_ladder(Tuner *tuner, Error *err) {
    if (tuner->ladder.plan.barrier < HOPELESS_BARRIER || tuner->chains->plan.sampler->has_ladder)
        return true;
    log_note("Tempering cannot move between the modes, so the run goes on without it");
    tuner->ladder.plan = (LadderPlan){0};
    tuner->chains->launch.components = 0;
    tuner->course.may_temper = false;
    tuner->course.is_revised = true;
    return refresh_chains(tuner->chains, err) && block_sums_clear(&tuner->moments, err);
}

// Draws that fall short of the target are all judged again later. With many quantities, that costs
// more than a further transition between draws.
static unsigned thinning_for(double time, size_t dimension) {
    double wanted = TIMES_BETWEEN_DRAWS * time;
    double whole = dimension > MANY_COORDINATES ? ceil(wanted) : round(wanted);
    return (unsigned)fmax(fmin(whole, MOST_THINNING), 1);
}

static bool judge_round(Tuner *tuner, bool has_next, Arena *scratch, bool *agrees, Error *err) {
    Window window;
    TRY(window_take(tuner->chains, scratch, true, &window, err));
    TRY(test_walls(tuner, &window, err));
    MixingTimes mixing = window_mixing_times(&window, &tuner->metric);
    double time = mixing.of_all, usual_time = lengthening_judge(tuner, mixing.of_most);
    bool has_drifted = !tuner->ladder.plan.bottom && window_has_drifted(&window, &tuner->metric);
    TRY(review_stiffness(tuner, true, err) && give_up_hopeless_ladder(tuner, err));
    double times = tuner->course.round ? TIMES_IN_LATER_ROUND : TIMES_IN_FIRST_ROUND;
    bool has_mixed = times * time <= (double)window.length && !has_drifted;
    TRY(!has_mixed || !has_next || review_funnel(tuner, &window, err));
    *agrees = has_mixed && !tuner->course.is_revised;

    const Config *config = &tuner->chains->job->config;
    bool is_walled_in = window.blocked > WALLED_IN && times * time > (double)window.length;
    if (is_walled_in && has_next && tuner_trusts_gradients(tuner) &&
        tuner->chains->plan.move->learns_length)
        TRY(tuner_expect_jumps(tuner, err));
    if (!config->mcmc.thin && !config->mcmc.draws)
        tuner->chains->launch.thin = thinning_for(usual_time, window.dimension);
    return true;
}

// Retries change how the chains mix, so the rounds that follow their start double anew. The
// particles of smc sample the prior here, and need not agree.
static size_t round_length(const Tuner *tuner) {
    const Plan *plan = &tuner->chains->plan;
    size_t asked = tuner->chains->job->config.mcmc.warmup;
    bool is_doubled = plan->chains < MANY_CHAINS || plan->sampler->has_particles;
    size_t round = tuner->course.round, earlier = tuner->rounds_without_retries;
    size_t doublings = (round < earlier ? round : round - earlier) + is_doubled;
    return asked != COUNT_AUTO ? asked : (size_t)FIRST_ROUND << doublings;
}

static bool run_rounds(Schedule *schedule, Error *err) {
    Tuner *tuner = schedule->tuner;
    for (;;) {
        TRY(tuner->course.round > 0 || approach(schedule, err));
        TRY(is_catching_up(schedule) || test_precision(tuner, false, err));
        TRY(adapt(schedule, err));
        Arena scratch = {0};
        bool has_next = schedule->is_automatic && schedule->total < LONGEST_ROUND &&
                        !tuner->chains->plan.sampler->has_particles;
        bool agrees = false, is_judged = judge_round(tuner, has_next, &scratch, &agrees, err);
        arena_free(&scratch);
        TRY(is_judged);
        if (agrees || !has_next)
            return true;
        start_over(schedule);
        lengthening_undo(tuner);
        tuning_unsettle(&tuner->tuning);
        tuner->course.round++;
        schedule->total = round_length(tuner);
    }
}

bool warm_up(Tuner *tuner, Error *err) {
    Chains *chains = tuner->chains;
    Schedule schedule = {.tuner = tuner,
                         .pace = pace_new(chains->job->config.run.launch_length),
                         .is_automatic = chains->job->config.mcmc.warmup == COUNT_AUTO,
                         .total = round_length(tuner)};
    schedule.progress =
        progress_start("Warm-up", "transitions", chain_transitions(&schedule, schedule.total));
    progress_continue(&schedule.progress, chain_transitions(&schedule, tuner->warmed),
                      &chains->job->seconds.warmup);
    TRY(chains->transitions > 0 || start_chains(chains, err));
    TRY(run_rounds(&schedule, err));
    TRY(!chains->plan.sampler->has_ladder || tuner->ladder.plan.bottom ||
        modes_start_tempering(tuner, err));
    progress_finish(&schedule.progress);
    tuner->is_redone = tuner->metric.may_leap = false;
    return tuner_freeze(tuner, err);
}
