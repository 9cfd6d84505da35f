#include "engine/posterior/tuner.h"

#include <float.h>
#include <math.h>

#include "base/log.h"
#include "base/numbers.h"
#include "engine/posterior/collapse.h"
#include "engine/posterior/jumps.h"
#include "engine/posterior/kernels.h"
#include "engine/posterior/start.h"
#include "engine/posterior/window.h"

// The best mean length for a standard normal, and the longest jitter as a multiple of the mean.
static const double NORMAL_LENGTH = 1.25, LONGEST_JITTER = 1.5;

static const double LENGTH_RATE = 0.05, SLOPE_MEMORY = 0.95;
static const double STIFF_STEPS = 4; // times the root of the dimension

// ChEES serves variances alone. On a normal, going this much farther costs them few
// effective draws, and gives means over twice as many.
static const double LENGTH_STRETCH = 1.4;

// A jump is looked for each time that the step size has fallen by this factor.
static const double SUSPECT_FALL = 5;

// Across jumps, the acceptance that trajectories aim for, as a random walk would.
static const double JUMPING_ACCEPTANCE = 0.35;

// While chains approach with steps of their own, this is the mean number in a trajectory.
static const float APPROACH_STEPS = 4;

enum { SHORT_VECTOR = 100, POINTS_PER_TRANSITION = 32, LONGEST_PERIOD = 4 };

static size_t term_rows(const Chains *chains) {
    return SIMRUN_TERM_VECTORS + 2 * chains->plan.space.dimension;
}

// As SIMRUN_TERM has them.
static TermSteps term_steps(const Chains *chains) {
    return chains->plan.group_chains == 1 ? (TermSteps){1, (uint32_t)term_rows(chains)}
                                          : (TermSteps){(uint32_t)chains->share.count, 1};
}

double tuner_terms_bytes(const Chains *chains) {
    return (double)term_rows(chains) *
           (double)(chains->share.count * scalar_size(chains->job->model.real));
}

static bool list_sums(Arena *arena, size_t first, size_t count, ProductList *list, Error *err) {
    for (size_t row = first; row < first + count; row++)
        TRY(LIST_PUSH(arena, list, ((Product){SIMRUN_TERM_ONE, (uint32_t)row}), err));
    return true;
}

// In the order that PointSums wants.
static bool list_moments(Arena *arena, const Plan *plan, size_t first, ProductList *list,
                         Error *err) {
    size_t dimension = plan->space.dimension;
    TRY(list_sums(arena, first, dimension, list, err));
    for (size_t i = first; i < first + dimension; i++)
        for (size_t j = plan->dense ? first : i; j <= i; j++)
            TRY(LIST_PUSH(arena, list, ((Product){(uint32_t)i, (uint32_t)j}), err));
    return true;
}

// The host keeps the values as the device has them, so that both whiten alike.
static void round_into(ScalarType real, double *value, char *buffer, size_t place) {
    scalar_store(real, buffer + place * scalar_size(real), *value);
    *value = scalar_load(real, buffer + place * scalar_size(real));
}

_Static_assert((int)MOST_DIRECTIONS == SIMRUN_MOST_DIRECTIONS, "the device has other room");

static void round_directions(ScalarType real, Directions *directions, char *buffer) {
    size_t n = directions->dimension;
    round_into(real, &(double){(double)directions->count}, buffer, SIMRUN_RANK_PLACE(n));
    for (size_t j = 0; j < MOST_DIRECTIONS; j++) {
        bool is_used = j < directions->count;
        round_into(real, is_used ? &directions->stretches[j] : &(double){1}, buffer,
                   SIMRUN_STRETCH_PLACE(n, j));
        for (size_t k = 0; is_used && k < n; k++)
            round_into(real, &directions->vectors[j * n + k], buffer,
                       SIMRUN_DIRECTION_PLACE(n, j) + k);
    }
}

bool tuner_send_metric(Tuner *tuner, Error *err) {
    const Plan *plan = &tuner->chains->plan;
    Metric *metric = &tuner->metric;
    ScalarType real = tuner->chains->job->model.real;
    size_t bytes = plan_metric_reals(plan) * scalar_size(real);
    Arena scratch = {0};
    char *buffer;
    TRY(NEW(&scratch, buffer, bytes, err));
    double *entry = metric->factor;
    for (size_t i = 0; i < metric->dimension; i++) {
        round_into(real, &metric->centre[i], buffer, i);
        for (size_t j = metric->dense ? 0 : i; j <= i; j++)
            round_into(real, entry++, buffer, plan_metric_place(plan, i, j));
    }
    if (metric->directions)
        round_directions(real, metric->directions, buffer);
    bool sent = buffer_write(tuner->chains->metric, 0, bytes, buffer, err);
    arena_free(&scratch);
    return sent;
}

bool tuner_trusts_gradients(const Tuner *tuner) {
    return tuner->chains->plan.move->uses_gradient && !tuner->course.has_jump;
}

// Far from the bulk, the points show where the chains started, and not the posterior's shape.
bool tuner_learns_directions(const Tuner *tuner) {
    return tuner->metric.directions && !tuner->ladder.plan.bottom &&
           tuner->chains->launch.phase != SIMRUN_APPROACHING;
}

bool tuner_forget_directions(Tuner *tuner, Error *err) {
    Directions *directions = tuner->metric.directions;
    if (!directions || directions->count == 0)
        return true;
    directions->count = 0;
    return tuner_send_metric(tuner, err) && refresh_chains(tuner->chains, err);
}

// The best steps for a standard normal shrink as these powers of the dimension.
static double normal_log_step(const Plan *plan) {
    double log_dimension = log((double)plan->space.dimension);
    return plan->move->uses_gradient ? -log_dimension / 4 : log(2.38) - log_dimension / 2;
}

void tuner_forget_steps(Tuner *tuner) {
    tuner->log_step = normal_log_step(&tuner->chains->plan);
    tuner->log_length = log(NORMAL_LENGTH);
    tuner->updates = 0;
    tuner->course.is_revised = true;
}

bool tuner_open(Tuner *tuner, Error *err) {
    Chains *chains = tuner->chains;
    Job *job = chains->job;
    const Plan *plan = &chains->plan;
    size_t dimension = plan->space.dimension;
    ProductList scalars = {0}, moments = {0};
    TRY(list_sums(job->arena, 0, SIMRUN_TERM_VECTORS, &scalars, err));
    TRY(list_sums(job->arena, SIMRUN_TERM_ONE, 1, &moments, err));
    TRY(list_moments(job->arena, plan, SIMRUN_TERM_VECTORS, &moments, err));
    if (plan->move->uses_gradient)
        TRY(list_moments(job->arena, plan, SIMRUN_TERM_VECTORS + dimension, &moments, err));
    Origin blame = chains_origin(chains);
    TRY(block_sums_open(job, chains->program, chains->share, &scalars, blame, &tuner->scalars,
                        err));
    TRY(block_sums_open(job, chains->program, chains->share, &moments, blame, &tuner->moments,
                        err));
    TRY(program_kernel(chains->program, "simrun_observe", &tuner->observe, err));
    TRY(program_kernel(chains->program, "simrun_extend_window", &tuner->extend_window, err));
    TRY(kernels_open(tuner, err));
    chains->tuner = tuner;

    double asked = job->config.mcmc.target_accept;
    tuner->target_rejection = 1 - (asked > 0 ? asked : plan->move->target_accept);
    tuner_forget_steps(tuner);
    tuner->course = (Course){
        .level = INFINITY, .probed_log_step = tuner->log_step, .may_temper = plan->is_automatic};
    TRY(metric_new(job->arena, dimension, plan->dense, &tuner->metric, err));
    TRY(!plan->low_rank || (metric_allow_directions(job->arena, &tuner->metric, err) &&
                            recent_points_open(chains, &tuner->recent, err)));
    return tuner_send_metric(tuner, err);
}

// Robbins and Monro, with a gain that starts again when the metric changes. Rejections grow about
// as the square of the step, so it is their relative miss that counts.
static void learn_step(Tuner *tuner, const double *totals) {
    double counted =
        totals[SIMRUN_TERM_ONE] - (tuner->course.has_jump ? 0 : totals[SIMRUN_TERM_BLOCKED]);
    if (tuner->chains->plan.move->target_accept == 0 || counted <= 0)
        return;
    double target = tuner->target_rejection;
    double miss = (target - 1 + totals[SIMRUN_TERM_ACCEPTANCE] / counted) / (target * (1 - target));
    tuner->log_step += fmax(miss * fmax(0.3 / sqrt((double)tuner->updates + 3), 0.03), -0.5);
}

// Divergences at an otherwise sound step size show a stiff region.
static void count_divergences(Tuner *tuner, const double *totals) {
    double chains = totals[SIMRUN_TERM_ONE], accepted = totals[SIMRUN_TERM_ACCEPTANCE];
    if (!tuner->heeds_divergences || accepted < chains / 2)
        return;
    tuner->course.diverged += totals[SIMRUN_TERM_DIVERGED];
    tuner->course.heeded += chains;
}

// In a stiff posterior, the chains in its widest part would have trajectories grow without end,
// while those of the others are retried at great cost. So would particles in separate modes.
static double longest_stiff_length(const Tuner *tuner) {
    double steps = STIFF_STEPS * sqrt((double)tuner->metric.dimension);
    double least = tuner->ladder.plan.bottom ? 0 : 2 * NORMAL_LENGTH; // swaps do the rest
    return fmax(least, steps * exp(tuner->log_step));
}

// Climbs ChEES with steps scaled by the slope's running size. The slope cannot see a model's
// walls, so the length shrinks when most trajectories end in one.
static void learn_length(Tuner *tuner, const double *totals) {
    double slope = totals[SIMRUN_TERM_LENGTH_SLOPE] / totals[SIMRUN_TERM_ONE];
    if (2 * totals[SIMRUN_TERM_BLOCKED] > totals[SIMRUN_TERM_ONE]) {
        tuner->log_length -= 2 * LENGTH_RATE;
    } else if (tuner->ladder.plan.bottom) { // its regions share no centre, so the slope misleads
        tuner->log_length = fmin(tuner->log_length + LENGTH_RATE, log(NORMAL_LENGTH));
    } else if (isnormal(slope * slope * (1 - SLOPE_MEMORY))) {
        tuner->slope_power = SLOPE_MEMORY * tuner->slope_power + (1 - SLOPE_MEMORY) * slope * slope;
        double power = tuner->slope_power / (1 - pow(SLOPE_MEMORY, (double)tuner->updates));
        tuner->log_length += LENGTH_RATE * slope / sqrt(power);
    }
    double most_steps = (double)tuner->chains->job->config.mcmc.max_steps;
    tuner->log_length = fmin(tuner->log_length, tuner->log_step + log(2 * most_steps));
    if (tuner->chains->plan.retries || tuner->chains->plan.sampler->has_particles)
        tuner->log_length = fmin(tuner->log_length, log(longest_stiff_length(tuner)));
    tuner->log_step = fmin(tuner->log_step, tuner->log_length + log(LONGEST_JITTER));
}

// No step is small enough for a jump, so only a shorter trajectory is accepted more often. It keeps
// the number of steps that the smooth part needs. A tree of nuts weighs its points, and needs
// nothing.
static void learn_across_jumps(Tuner *tuner, const double *totals) {
    double log_step = normal_log_step(&tuner->chains->plan);
    if (tuner->chains->plan.move->learns_length)
        learn_step(tuner, totals);
    tuner->log_step = fmin(tuner->log_step, log_step - log(2));
    tuner->log_length = tuner->log_step + log(2 * NORMAL_LENGTH) - log_step;
}

bool tuner_expect_jumps(Tuner *tuner, Error *err) {
    tuner->course.has_jump = true;
    if (tuner->chains->job->config.mcmc.target_accept == 0)
        tuner->target_rejection = 1 - JUMPING_ACCEPTANCE;
    tuner_forget_steps(tuner);
    return kernels_change(tuner, tuner->chains->plan.is_tempered, false, err);
}

static bool look_for_jump(Tuner *tuner, Error *err) {
    Course *course = &tuner->course;
    if (!tuner_trusts_gradients(tuner) ||
        tuner->log_step > course->probed_log_step - log(SUSPECT_FALL))
        return true;
    course->probed_log_step = tuner->log_step;
    bool has_jump;
    TRY(find_jump(tuner, &has_jump, err));
    if (has_jump)
        log_note(
            "The density jumps, or its gradient is wrong, so the moves are tuned to cross jumps");
    return !has_jump || tuner_expect_jumps(tuner, err);
}

static bool learn(Tuner *tuner, const double *totals, Error *err) {
    tuner->updates++;
    count_divergences(tuner, totals);
    if (tuner->course.has_jump) {
        learn_across_jumps(tuner, totals);
    } else {
        learn_step(tuner, totals);
        if (tuner->chains->plan.move->learns_length)
            learn_length(tuner, totals);
    }
    return (!tuner->ladder.plan.bottom || ladder_tune(tuner, err)) && look_for_jump(tuner, err) &&
           check_step_size(tuner, err);
}

// Summing a long vector's moments costs as much as several steps, and with many chains a diagonal
// is well known from a few transitions.
static size_t moments_period(const Plan *plan) {
    if (plan->dense || plan->space.dimension <= SHORT_VECTOR)
        return 1;
    return clamp_size(plan->chains / POINTS_PER_TRANSITION, 1, LONGEST_PERIOD);
}

bool tuner_transition(Tuner *tuner, Error *err) {
    Chains *chains = tuner->chains;
    bool approaching = chains->launch.phase == SIMRUN_APPROACHING;
    bool counts_steps = approaching && chains->plan.move->learns_length;
    chains->launch.step_size = counts_steps ? 1 : (float)exp(tuner->log_step);
    chains->launch.trajectory_length =
        counts_steps ? APPROACH_STEPS : (float)exp(tuner->log_length);
    TRY(chains_advance(chains, 1, err));
    TRY(chains_launch(chains, tuner->observe, tuner->terms, err));
    TRY(window_extend(chains, tuner->extend_window, err));
    TRY(chains->transitions % moments_period(&chains->plan) != 0 ||
        block_sums_add(&tuner->moments, tuner->terms, term_steps(chains), err));
    if (approaching)
        return device_finish(chains->job->device, err);

    TRY(block_sums_add(&tuner->scalars, tuner->terms, term_steps(chains), err));
    TRY(block_sums_take(&tuner->scalars, err));
    return learn(tuner, tuner->scalars.totals, err);
}

bool tuner_update_metric(Tuner *tuner, Error *err) {
    Metric *metric = &tuner->metric;
    TRY(block_sums_take(&tuner->moments, err));
    const double *totals = tuner->moments.totals;
    PointSums positions = {totals[0], totals + 1, totals + 1 + metric->dimension}, gradients;
    bool has_gradients = tuner->chains->plan.move->uses_gradient;
    if (has_gradients) {
        const double *sums = positions.products + metric_entries(metric->dimension, metric->dense);
        gradients = (PointSums){totals[0], sums, sums + metric->dimension};
    }
    const PointSums *trusted = tuner_trusts_gradients(tuner) ? &gradients : NULL;
    TRY(tuner_learns_directions(tuner)
            ? recent_points_teach(&tuner->recent, tuner->chains, &positions, trusted, metric, err)
            : metric_update(metric, &positions, trusted, err));
    tuner->updates = 0;
    tuner->slope_power = 0;
    TRY(tuner_send_metric(tuner, err));
    // The chains keep their gradients whitened.
    return !has_gradients || refresh_chains(tuner->chains, err);
}

// In whitened coordinates: one unit, or as many as it takes for a move not to be lost in rounding.
static double shortest_move(const Tuner *tuner) {
    const Metric *metric = &tuner->metric;
    double rounding = tuner->chains->job->model.real == SCALAR_FLOAT ? FLT_EPSILON : DBL_EPSILON;
    double distance = 1;
    for (size_t k = 0; k < metric->dimension; k++)
        distance =
            fmax(distance, 100 * rounding * fabs(metric->centre[k]) / metric_scale(metric, k));
    return distance;
}

bool tuner_reset_own_steps(Tuner *tuner, Error *err) {
    Chains *chains = tuner->chains;
    chains->launch.reset_steps = true;
    chains->launch.step_size = (float)(1 / tuner->metric.growth);
    chains->launch.trajectory_length = (float)shortest_move(tuner);
    bool launched = chains_launch(chains, tuner->observe, tuner->terms, err);
    chains->launch.reset_steps = false;
    return launched;
}

void tuner_settle(Tuner *tuner) {
    tuner->settling.log_step += tuner->log_step;
    tuner->settling.log_length += tuner->log_length;
    tuner->settling.count++;
}

void tuner_unsettle(Tuner *tuner) {
    tuner->settling.log_step = tuner->settling.log_length = tuner->settling.count = 0;
}

bool tuner_freeze(Tuner *tuner, Error *err) {
    if (tuner->settling.count > 0) {
        tuner->log_step = tuner->settling.log_step / tuner->settling.count;
        tuner->log_length = tuner->settling.log_length / tuner->settling.count;
    }
    tuner_unsettle(tuner);
    simrun_launch *launch = &tuner->chains->launch;
    launch->phase = SIMRUN_SAMPLING;
    launch->step_size = (float)exp(tuner->log_step);
    double stretch = tuner->course.has_jump ? 1 : LENGTH_STRETCH;
    launch->trajectory_length = (float)(stretch * exp(tuner->log_length));
    return check_resolution(tuner, err);
}

static bool keep_directions(Directions *directions, Snapshot *snapshot, Error *err) {
    size_t bytes = MOST_DIRECTIONS * directions->dimension * sizeof(double);
    return KEEP(snapshot, "rank", directions->count, err) &&
           KEEP(snapshot, "stretches", directions->stretches, err) &&
           keep_bytes(snapshot, "directions", directions->vectors, bytes, err);
}

bool tuner_keep(Tuner *tuner, Snapshot *snapshot, Error *err) {
    Metric *metric = &tuner->metric;
    size_t entries = metric_entries(metric->dimension, metric->dense);
    return KEEP(snapshot, "target_rejection", tuner->target_rejection, err) &&
           KEEP(snapshot, "log_step", tuner->log_step, err) &&
           KEEP(snapshot, "log_length", tuner->log_length, err) &&
           KEEP(snapshot, "slope_power", tuner->slope_power, err) &&
           KEEP(snapshot, "updates", tuner->updates, err) &&
           KEEP(snapshot, "settling", tuner->settling, err) &&
           KEEP(snapshot, "heeds_divergences", tuner->heeds_divergences, err) &&
           KEEP(snapshot, "warmed", tuner->warmed, err) &&
           KEEP(snapshot, "is_redone", tuner->is_redone, err) &&
           block_sums_keep(&tuner->moments, "moments", snapshot, err) &&
           keep_bytes(snapshot, "centre", metric->centre, metric->dimension * sizeof(double),
                      err) &&
           keep_bytes(snapshot, "factor", metric->factor, entries * sizeof(double), err) &&
           (!metric->directions || keep_directions(metric->directions, snapshot, err)) &&
           recent_points_keep(&tuner->recent, metric->dimension, snapshot, err) &&
           (!snapshot->is_loading || tuner_send_metric(tuner, err));
}
