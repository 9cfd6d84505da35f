// Sequential Monte Carlo. The chains are particles: warm-up samples the prior, then the
// likelihood's power beta rises to 1 in stages of weighing, resampling and moving.
#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/numbers.h"
#include "engine/checkpoints.h"
#include "engine/posterior/start.h"
#include "engine/posterior/warm_up.h"

// Of the particles, the effective share that each stage's weights keep.
static const double KEPT_SHARE = 0.8;

// A prior whose chains run off past these, in free coordinates, has no finite integral.
static const double WIDEST_PRIOR = 1e12, FARTHEST_LOGARITHM = 30;

enum { MOVES_IN_STAGE = 10, MOVES_BEFORE_METRIC = 4, FINAL_MOVES = 40, MOST_STAGES = 10000 };

static const double SECONDS_BETWEEN_NOTES = 10;

typedef struct {
    Tuner *tuner;
    Kernel *weigh, *choose_parents;
    Buffer *running_weights;
    double *likelihoods, *low_parts;
    uint32_t best;
} Tempering;

typedef struct {
    double mean, effective; // the mean weight, and the effective number of particles
} Weights;

static bool check_prior_is_proper(const Tuner *tuner, Error *err) {
    const FreeSpace *space = &tuner->chains->plan.space;
    for (size_t k = 0; k < space->dimension; k++) {
        const Field *field = free_space_owner(space, k)->field;
        double reach = fabs(tuner->metric.centre[k]) + metric_scale(&tuner->metric, k);
        bool is_logarithm =
            field->marks.lower || field->marks.upper || field->marks.structure > STRUCTURE_ORDERED;
        if (reach > (is_logarithm ? FARTHEST_LOGARITHM : WIDEST_PRIOR))
            return refuse(err, field->origin,
                          "smc needs a proper prior, but under log_prior alone %s runs off without "
                          "limit. Give it a prior of moderate width, or use another sampler",
                          field->name);
    }
    return true;
}

static bool read_likelihoods(Tempering *tempering, Error *err) {
    Chains *chains = tempering->tuner->chains;
    double *likelihoods = tempering->likelihoods;
    TRY(chains_read_status(chains, SIMRUN_LOG_LIKELIHOOD, likelihoods, err));
    TRY(chains_read_status(chains, SIMRUN_LOG_LIKELIHOOD_LOW, tempering->low_parts, err));
    tempering->best = 0;
    for (uint32_t i = 0; i < chains->plan.chains; i++) {
        likelihoods[i] =
            isfinite(likelihoods[i]) ? likelihoods[i] + tempering->low_parts[i] : -INFINITY;
        if (likelihoods[i] > likelihoods[tempering->best])
            tempering->best = i;
    }
    if (isfinite(likelihoods[tempering->best]))
        return true;
    return fail(err,
                "%s: log_likelihood is not finite at any of %zu draws from the prior. Check the "
                "data, or narrow the prior",
                chains->job->config.model.file, chains->plan.chains);
}

// Against the best particle's weight of 1.
static Weights weigh(const Tempering *tempering, double rise) {
    size_t count = tempering->tuner->chains->plan.chains;
    double sum = 0, squares = 0, best = tempering->likelihoods[tempering->best];
    for (size_t i = 0; i < count; i++) {
        double gap = tempering->likelihoods[i] - best, weight = isfinite(gap) ? exp(rise * gap) : 0;
        sum += weight;
        squares += weight * weight;
    }
    return (Weights){sum / (double)count, sum * sum / squares};
}

// Bisects on the logarithm of the rise, which under a vague prior is tiny at first.
static float next_beta(const Tempering *tempering, float beta) {
    double wanted = KEPT_SHARE * weigh(tempering, 0).effective, low = 1e-36, high = 1.0 - beta;
    if (weigh(tempering, high).effective >= wanted)
        return 1;
    while (high > 1.01 * low) {
        double middle = sqrt(low * high);
        *(weigh(tempering, middle).effective >= wanted ? &low : &high) = middle;
    }
    return fmaxf((float)(beta + low), nextafterf(beta, 1));
}

static bool resample(Tempering *tempering, float rise, Error *err) {
    Chains *chains = tempering->tuner->chains;
    simrun_launch launch = chains->launch;
    launch.beta = rise;
    launch.first = (unsigned)chains->transitions;
    simrun_launch whole = launch;
    whole.chains = launch.all_chains;
    TRY(chains_copy_states(chains, err) && chains_copy_status(chains, err));
    const Argument weighing[] = {VALUE_ARGUMENT(whole), BUFFER_ARGUMENT(chains->old_status),
                                 VALUE_ARGUMENT(tempering->best),
                                 BUFFER_ARGUMENT(tempering->running_weights)};
    Grid one_group = kernel_grid(tempering->weigh, 1, SIMRUN_WEIGHERS);
    TRY(kernel_launch(tempering->weigh, one_group, weighing, LENGTH(weighing), err));
    const Argument choosing[] = {VALUE_ARGUMENT(launch),
                                 BUFFER_ARGUMENT(tempering->running_weights),
                                 BUFFER_ARGUMENT(chains->parents)};
    Grid each_chain = kernel_grid(tempering->choose_parents, chains->share.count, SIMRUN_WEIGHERS);
    TRY(kernel_launch(tempering->choose_parents, each_chain, choosing, LENGTH(choosing), err));
    return chains_inherit(chains, err);
}

static bool begin_stage(Tempering *tempering, Error *err) {
    Tuner *tuner = tempering->tuner;
    Chains *chains = tuner->chains;
    if (tuner->stages++ == MOST_STAGES)
        return fail(err, "smc reached only beta = %g in %d stages; narrow the prior",
                    chains->launch.beta, MOST_STAGES);
    TRY(read_likelihoods(tempering, err));
    float beta = next_beta(tempering, chains->launch.beta);
    double rise = (double)beta - chains->launch.beta;
    tuner->log_evidence +=
        rise * tempering->likelihoods[tempering->best] + log(weigh(tempering, rise).mean);
    TRY(resample(tempering, (float)rise, err));
    chains->launch.beta = beta;
    TRY(refresh_chains(chains, err));
    return block_sums_take(&tuner->moments, err); // those of the last stage no longer apply
}

static bool open_tempering(Tempering *tempering, Error *err) {
    Chains *chains = tempering->tuner->chains;
    Job *job = chains->job;
    size_t count = chains->plan.chains;
    BufferRequest weights = {&tempering->running_weights, (double)(count * sizeof(uint64_t)),
                             "the particles' weights"};
    TRY(device_allocate(job->device, &weights, 1, chains_origin(chains), err));
    TRY(NEW(job->arena, tempering->likelihoods, count, err));
    TRY(NEW(job->arena, tempering->low_parts, count, err));
    TRY(program_kernel(chains->program, "simrun_weigh", &tempering->weigh, err));
    return program_kernel(chains->program, "simrun_choose_parents", &tempering->choose_parents,
                          err);
}

// Beta rises at no steady rate, so there is no telling the time that is left.
static void show_stage(size_t stage, float beta, double *last_shown) {
    if (clock_seconds() - *last_shown < SECONDS_BETWEEN_NOTES)
        return;
    *last_shown = clock_seconds();
    log_note("Tempering: stage %zu has reached beta = %.3g of 1", stage, beta);
}

static bool sample_prior(Tuner *tuner, Error *err) {
    tuner->chains->launch.beta = 0;
    // A prior that runs off also tends to collapse the steps, and is the better explanation.
    bool warmed = warm_up(tuner, err);
    return (warmed || err->status == STATUS_FAILED) && check_prior_is_proper(tuner, err) && warmed;
}

// What comes next follows from the count of moves, so a resumed run finds its place.
static bool move_particles(Tempering *tempering, Error *err) {
    Tuner *tuner = tempering->tuner;
    Chains *chains = tuner->chains;
    size_t made = tuner->moves++;
    TRY(made < tuner->stages * MOVES_IN_STAGE || chains->launch.beta == 1 ||
        begin_stage(tempering, err));
    bool is_final = made >= tuner->stages * MOVES_IN_STAGE;
    TRY(is_final || made % MOVES_IN_STAGE != MOVES_BEFORE_METRIC ||
        tuner_update_metric(tuner, err));
    TRY(tuner_transition(tuner, err));
    if (is_final)
        tuner_settle(tuner);
    return true;
}

static bool temper(Tuner *tuner, Error *err) {
    Chains *chains = tuner->chains;
    Tempering tempering = {.tuner = tuner};
    TRY(open_tempering(&tempering, err));
    TRY(tuner->stages == 0 ? sample_prior(tuner, err) : !tuner->is_redone || warm_up(tuner, err));

    double start = clock_seconds(), shown = start, before = chains->job->seconds.warmup;
    chains->launch.phase = SIMRUN_ADAPTING;
    while (tuner->moves < tuner->stages * MOVES_IN_STAGE + FINAL_MOVES) {
        TRY(move_particles(&tempering, err));
        show_stage(tuner->stages, chains->launch.beta, &shown);
        chains->job->seconds.warmup = before + clock_seconds() - start;
        TRY(job_pause(chains->job, NULL, err));
    }
    log_note("Tempering took %s (%zu stages)", duration_text(clock_seconds() - start).chars,
             tuner->stages);
    return tuner_freeze(tuner, err);
}

const Sampler smc_sampler = {.name = "smc",
                             .move = &chees_move,
                             .move_without_gradient = &metropolis_move,
                             .tempers = true,
                             .warm_up = temper};
