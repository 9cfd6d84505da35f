#include "engine/posterior/tuner.h"

#include <float.h>
#include <math.h>

#include "base/log.h"
#include "base/numbers.h"
#include "engine/posterior/collapse.h"
#include "engine/posterior/funnels.h"
#include "engine/posterior/jumps.h"
#include "engine/posterior/kernels.h"
#include "engine/posterior/start.h"
#include "engine/posterior/window.h"

// A jump is looked for each time that the step size has fallen by this factor.
static const double SUSPECT_FALL = 5;

// Across jumps, the acceptance that trajectories aim for, as a random walk would.
static const float JUMPING_ACCEPTANCE = 0.35F;

// The host looks at the step size after every so many transitions. In between, it can fall by a
// factor of 150 at most.
enum { CHECK_PERIOD = 10 };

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

void tuner_forget_steps(Tuner *tuner) {
    tuner->tuning.step_size = tuning_normal_step(&tuner->chains->plan);
    tuner->tuning.trajectory_length = SIMRUN_NORMAL_LENGTH;
    tuner->tuning.updates = 0;
    tuner->lengthening = (Lengthening){0};
    tuner->course.is_revised = true;
}

static double log_step(const Tuner *tuner) {
    return log((double)tuner->tuning.step_size);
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
    TRY(program_kernel(chains->program, "simrun_tune", &tuner->tune, err));
    TRY(kernels_open(tuner, err));
    chains->tuner = tuner;

    double asked = job->config.mcmc.target_accept;
    tuner->tuning.target_rejection = (float)(1 - (asked > 0 ? asked : plan->move->target_accept));
    tuner_forget_steps(tuner);
    tuner->course = (Course){
        .level = INFINITY, .probed_log_step = log_step(tuner), .may_temper = plan->is_automatic};
    TRY(metric_new(job->arena, dimension, plan->dense, &tuner->metric, err));
    TRY(!plan->low_rank || (metric_allow_directions(job->arena, &tuner->metric, err) &&
                            recent_points_open(chains, &tuner->recent, err)));
    return tuner_send_metric(tuner, err);
}

bool tuner_expect_jumps(Tuner *tuner, Error *err) {
    tuner->course.has_jump = true;
    if (tuner->chains->job->config.mcmc.target_accept == 0)
        tuner->tuning.target_rejection = 1 - JUMPING_ACCEPTANCE;
    tuner_forget_steps(tuner);
    return kernels_change(tuner, tuner->chains->plan.is_tempered, false, err);
}

// A ladder's steps fall to suit its narrowest mode, which would look like a jump on any line.
static bool look_for_jump(Tuner *tuner, Error *err) {
    Course *course = &tuner->course;
    if (!tuner_trusts_gradients(tuner) || tuner->ladder.plan.bottom ||
        log_step(tuner) > course->probed_log_step - log(SUSPECT_FALL))
        return true;
    course->probed_log_step = log_step(tuner);
    bool has_jump;
    TRY(find_jump(tuner, &has_jump, err));
    if (has_jump)
        log_note(
            "The density jumps, or its gradient is wrong, so the moves are tuned to cross jumps");
    return !has_jump || tuner_expect_jumps(tuner, err);
}

// Summing a long vector's moments costs as much as several steps, and with many chains a diagonal
// is well known from a few transitions.
static size_t moments_period(const Plan *plan) {
    if (plan->dense || plan->space.dimension <= SHORT_VECTOR)
        return 1;
    return clamp_size(plan->chains / POINTS_PER_TRANSITION, 1, LONGEST_PERIOD);
}

static bool queue_learning(Tuner *tuner, bool settles, Error *err) {
    Chains *chains = tuner->chains;
    const Plan *plan = &chains->plan;
    bool holds_length = tuner->lengthening.factor > 0;
    simrun_tuning_rules rules = {.blocks = (unsigned)tuner->scalars.blocks.all,
                                 .learns_step = plan->move->target_accept > 0,
                                 .learns_length = plan->move->learns_length && !holds_length,
                                 .is_stiff = plan->retries || plan->sampler->has_particles,
                                 .has_ladder = tuner->ladder.plan.bottom > 0,
                                 .heeds_divergences = tuner->heeds_divergences,
                                 .settles = settles,
                                 .dimension = (float)plan->space.dimension,
                                 .most_steps = (float)chains->job->config.mcmc.max_steps,
                                 .normal_step = tuning_normal_step(plan)};
    const Argument arguments[] = {VALUE_ARGUMENT(rules), BUFFER_ARGUMENT(tuner->scalars.sums),
                                  BUFFER_ARGUMENT(chains->tunings)};
    return block_sums_share(&tuner->scalars, tuner->terms, term_steps(chains), err) &&
           kernel_launch(tuner->tune, (Grid){1, 1}, arguments, LENGTH(arguments), err);
}

static bool queue_transition(Tuner *tuner, bool settles, Error *err) {
    Chains *chains = tuner->chains;
    TRY(chains_advance(chains, 1, err));
    TRY(chains_launch(chains, tuner->observe, tuner->terms, err));
    TRY(window_extend(chains, tuner->extend_window, err));
    TRY(chains->transitions % moments_period(&chains->plan) != 0 ||
        block_sums_add(&tuner->moments, tuner->terms, term_steps(chains), err));
    if (chains->launch.phase == SIMRUN_APPROACHING)
        return true;
    return queue_learning(tuner, settles, err) &&
           (!tuner->ladder.plan.bottom || ladder_tune(tuner, err));
}

static bool run_stretch(Tuner *tuner, size_t length, bool settles, Error *err) {
    Chains *chains = tuner->chains;
    simrun_tuning *tuning = &tuner->tuning;
    tuning->has_jump = tuner->course.has_jump;
    tuning->diverged = tuning->heeded = 0;
    bool is_queued = tuning_send(tuning, chains, err);
    chains->defers_checks = true;
    for (size_t made = 0; is_queued && made < length; made++)
        is_queued = queue_transition(tuner, settles, err);
    chains->defers_checks = false;
    TRY(is_queued && tuning_fetch(tuning, chains, err) && chains_heed_checks(chains, err));
    tuner->course.diverged += tuning->diverged;
    tuner->course.heeded += tuning->heeded;
    return true;
}

size_t tuner_stretch(const Tuner *tuner, size_t wanted) {
    return min_size(wanted, CHECK_PERIOD - tuner->chains->transitions % CHECK_PERIOD);
}

static bool run_stretches(Tuner *tuner, size_t count, bool settles, Error *err) {
    const Chains *chains = tuner->chains;
    for (size_t end = chains->transitions + count; chains->transitions < end;) {
        TRY(run_stretch(tuner, tuner_stretch(tuner, end - chains->transitions), settles, err));
        if (chains->launch.phase != SIMRUN_APPROACHING && chains->transitions % CHECK_PERIOD == 0)
            TRY(look_for_jump(tuner, err) && check_step_size(tuner, err));
    }
    return true;
}

bool tuner_advance(Tuner *tuner, size_t count, Error *err) {
    return run_stretches(tuner, count, false, err);
}

bool tuner_settle(Tuner *tuner, size_t count, Error *err) {
    return run_stretches(tuner, count, true, err);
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
    tuner->tuning.updates = 0;
    tuner->tuning.slope_size = 0;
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

bool tuner_freeze(Tuner *tuner, Error *err) {
    TRY(tuner->tuning.settling.count == 0 || check_step_size(tuner, err));
    tuning_freeze(&tuner->tuning);
    tuner->chains->launch.phase = SIMRUN_SAMPLING;
    return tuning_send(&tuner->tuning, tuner->chains, err) && check_resolution(tuner, err);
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
    return tuning_keep(&tuner->tuning, snapshot, err) &&
           lengthening_keep(&tuner->lengthening, snapshot, err) &&
           funnels_keep(&tuner->funnels, metric->dimension, snapshot, err) &&
           KEEP(snapshot, "heeds_divergences", tuner->heeds_divergences, err) &&
           KEEP(snapshot, "warmed", tuner->warmed, err) &&
           KEEP(snapshot, "is_redone", tuner->is_redone, err) &&
           block_sums_keep(&tuner->moments, "moments", snapshot, err) &&
           keep_bytes(snapshot, "centre", metric->centre, metric->dimension * sizeof(double),
                      err) &&
           keep_bytes(snapshot, "factor", metric->factor, entries * sizeof(double), err) &&
           (!metric->directions || keep_directions(metric->directions, snapshot, err)) &&
           recent_points_keep(&tuner->recent, metric->dimension, snapshot, err) &&
           (!snapshot->is_loading ||
            (tuner_send_metric(tuner, err) && tuning_send(&tuner->tuning, tuner->chains, err)));
}
