// Sequential Monte Carlo. The chains are particles, first drawn exactly from a reference that
// warm-up has fitted to the prior. Stages of weighing, resampling and moving then lead them from
// the reference to the prior, which gives its constant, and on to the posterior, as the
// likelihood's power beta rises to 1.
#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/numbers.h"
#include "engine/checkpoints.h"
#include "engine/posterior/modes.h"
#include "engine/posterior/peak.h"
#include "engine/posterior/points.h"
#include "engine/posterior/start.h"
#include "engine/posterior/stiffness.h"
#include "engine/posterior/warm_up.h"

// Of the particles, the effective share that each stage's weights keep.
static const double KEPT_SHARE = 0.8;

// No stage can be gentle where the likelihood is zero. This many leave the evidence a 10% error.
static const double FEWEST_SURVIVORS = 100;

// With this kinship the log evidence errs by 0.14 or more. Few particles are always akin, so they
// may have as much as families of this size give.
static const double MOST_KINSHIP = 0.02, USUAL_FAMILY = 64;

// A prior whose chains run off past these, in free coordinates, has no finite integral.
static const double WIDEST_PRIOR = 1e12, FARTHEST_LOGARITHM = 30;
static const double LEAST_FALL = 1e-4; // of the log density, which rounding cannot explain

enum { MOVES_IN_STAGE = 10, MOVES_BEFORE_METRIC = 4, FINAL_MOVES = 40, MOST_STAGES = 10000 };

static const double SECONDS_BETWEEN_NOTES = 10;

typedef struct {
    Tuner *tuner;
    Kernel *weigh, *choose_parents;
    Buffer *running_weights;
    double *likelihoods, *low_parts;
    uint32_t best;
} Particles;

typedef struct {
    double mean, effective; // the mean weight, and the effective number of particles
} Weights;

typedef struct {
    const Metric *metric;
    size_t coordinate;
    double distance;
} Ray;

static void place_on_ray(const void *context, size_t i, double *position) {
    const Ray *ray = context;
    for (size_t k = 0; k < ray->metric->dimension; k++)
        position[k] = ray->metric->centre[k];
    position[ray->coordinate] =
        (double)(i + 1) * copysign(ray->distance, position[ray->coordinate]);
}

// Compares two points far out on the side where the chains have gone. Even a vague proper prior
// falls between them.
static bool refuse_runaway(Tuner *tuner, size_t k, bool is_logarithm, Error *err) {
    const Field *field = free_space_owner(&tuner->chains->plan.space, k)->field;
    Ray ray = {&tuner->metric, k, is_logarithm ? FARTHEST_LOGARITHM : WIDEST_PRIOR};
    double levels[2];
    TRY(points_evaluate(tuner->chains, (Itinerary){2, place_on_ray, &ray, NULL}, levels, err));
    if (levels[1] < levels[0] - LEAST_FALL)
        return refuse(err, field->origin,
                      "the prior of %s is too vague for smc: much of its mass lies beyond the "
                      "numbers that a computer can hold, so its constant cannot be found. The "
                      "evidence depends on a prior's width, so give one that you believe",
                      field->name);
    return refuse(err, field->origin,
                  "smc needs a proper prior, but under log_prior alone %s runs off without limit. "
                  "Give it a prior of moderate width, or use another sampler",
                  field->name);
}

static bool check_prior_is_proper(Tuner *tuner, Error *err) {
    const FreeSpace *space = &tuner->chains->plan.space;
    for (size_t k = 0; tuner->stages == 0 && k < space->dimension; k++) {
        const Field *field = free_space_owner(space, k)->field;
        double reach = fabs(tuner->metric.centre[k]) + metric_scale(&tuner->metric, k);
        bool is_logarithm =
            field->marks.lower || field->marks.upper || field->marks.structure > STRUCTURE_ORDERED;
        if (reach > (is_logarithm ? FARTHEST_LOGARITHM : WIDEST_PRIOR))
            return refuse_runaway(tuner, k, is_logarithm, err);
    }
    return true;
}

static bool read_likelihoods(Particles *particles, Error *err) {
    Chains *chains = particles->tuner->chains;
    double *likelihoods = particles->likelihoods;
    TRY(chains_read_status(chains, SIMRUN_LOG_LIKELIHOOD, likelihoods, err));
    TRY(chains_read_status(chains, SIMRUN_LOG_LIKELIHOOD_LOW, particles->low_parts, err));
    particles->best = 0;
    for (uint32_t i = 0; i < chains->plan.chains; i++) {
        likelihoods[i] =
            isfinite(likelihoods[i]) ? likelihoods[i] + particles->low_parts[i] : -INFINITY;
        if (likelihoods[i] > likelihoods[particles->best])
            particles->best = i;
    }
    if (isfinite(likelihoods[particles->best]))
        return true;
    return fail(err,
                "%s: log_likelihood is not finite at any of %zu draws from the prior. Check the "
                "data, or narrow the prior",
                chains->job->config.model.file, chains->plan.chains);
}

// Against the best particle's weight of 1.
static Weights weigh(const Particles *particles, double rise) {
    size_t count = particles->tuner->chains->plan.chains;
    double sum = 0, squares = 0, best = particles->likelihoods[particles->best];
    for (size_t i = 0; i < count; i++) {
        double gap = particles->likelihoods[i] - best, weight = isfinite(gap) ? exp(rise * gap) : 0;
        sum += weight;
        squares += weight * weight;
    }
    return (Weights){sum / (double)count, sum * sum / squares};
}

// Bisects on the logarithm of the rise, which under a vague prior is tiny at first.
static float next_power(const Particles *particles, float power) {
    double wanted = KEPT_SHARE * weigh(particles, 0).effective, low = 1e-36, high = 1.0 - power;
    if (weigh(particles, high).effective >= wanted)
        return 1;
    while (high > 1.01 * low) {
        double middle = sqrt(low * high);
        *(weigh(particles, middle).effective >= wanted ? &low : &high) = middle;
    }
    return fmaxf((float)(power + low), nextafterf(power, 1));
}

static bool resample(Particles *particles, float rise, Error *err) {
    Chains *chains = particles->tuner->chains;
    simrun_launch launch = chains->launch;
    launch.beta = rise;
    launch.first = (unsigned)chains->transitions;
    simrun_launch whole = launch;
    whole.chains = launch.all_chains;
    TRY(chains_copy_states(chains, err) && chains_copy_status(chains, err));
    const Argument weighing[] = {VALUE_ARGUMENT(whole), BUFFER_ARGUMENT(chains->old_status),
                                 VALUE_ARGUMENT(particles->best),
                                 BUFFER_ARGUMENT(particles->running_weights)};
    Grid one_group = kernel_grid(particles->weigh, 1, SIMRUN_WEIGHERS);
    TRY(kernel_launch(particles->weigh, one_group, weighing, LENGTH(weighing), err));
    const Argument choosing[] = {VALUE_ARGUMENT(launch),
                                 BUFFER_ARGUMENT(particles->running_weights),
                                 BUFFER_ARGUMENT(chains->parents)};
    Grid each_chain = kernel_grid(particles->choose_parents, chains->share.count, SIMRUN_WEIGHERS);
    TRY(kernel_launch(particles->choose_parents, each_chain, choosing, LENGTH(choosing), err));
    return chains_inherit(chains, err) && lineage_follow(&particles->tuner->lineage, chains, err);
}

static bool leave_reference(Tuner *tuner, Error *err) {
    tuner->course.log_prior_constant = tuner->log_evidence;
    tuner->log_evidence = 0;
    tuner->chains->launch.components = 0;
    return refresh_chains(tuner->chains, err);
}

static bool begin_stage(Particles *particles, Error *err) {
    Tuner *tuner = particles->tuner;
    Chains *chains = tuner->chains;
    if (tuner->stages++ == MOST_STAGES)
        return fail(err, "smc reached only beta = %g in %d stages; narrow the prior",
                    chains->launch.beta, MOST_STAGES);
    TRY(!chains->launch.components || chains->launch.model_power < 1 ||
        leave_reference(tuner, err));
    TRY(review_stiffness(tuner, false, err) && read_likelihoods(particles, err));
    double survivors = weigh(particles, 0).effective;
    tuner->course.has_few_survivors |=
        survivors < fmin(FEWEST_SURVIVORS, (double)chains->plan.chains / 4);
    float *power = chains->launch.components ? &chains->launch.model_power : &chains->launch.beta;
    float next = next_power(particles, *power);
    double rise = (double)next - *power;
    tuner->log_evidence +=
        rise * particles->likelihoods[particles->best] + log(weigh(particles, rise).mean);
    TRY(resample(particles, (float)rise, err));
    *power = next;
    TRY(refresh_chains(chains, err));
    return block_sums_clear(&tuner->moments, err); // those of the last stage no longer apply
}

static bool open_particles(Particles *particles, Error *err) {
    Chains *chains = particles->tuner->chains;
    Job *job = chains->job;
    size_t count = chains->plan.chains;
    BufferRequest weights = {&particles->running_weights, (double)(count * sizeof(uint64_t)),
                             "the particles' weights"};
    TRY(device_allocate(job->device, &weights, 1, chains_origin(chains), err));
    TRY(NEW(job->arena, particles->likelihoods, count, err));
    TRY(NEW(job->arena, particles->low_parts, count, err));
    TRY(program_kernel(chains->program, "simrun_weigh", &particles->weigh, err));
    return program_kernel(chains->program, "simrun_choose_parents", &particles->choose_parents,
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

static bool draw_particles(Tuner *tuner, Error *err) {
    simrun_launch *launch = &tuner->chains->launch;
    TRY(sample_prior(tuner, err) && modes_fit_reference(tuner, err));
    launch->model_power = 0;
    launch->first = (unsigned)tuner->chains->transitions;
    return reference_draw(tuner, err);
}

// A peak that the stages have missed is missing from the evidence, even if particles fall in later.
static bool judge_evidence(Tuner *tuner, Error *err) {
    Arena scratch = {0};
    Peaks peaks = {0};
    double kinship = 0;
    bool looked = peak_look(tuner, &scratch, &peaks, err) &&
                  lineage_kinship(&tuner->lineage, tuner->chains, &kinship, err);
    tuner->course.has_few_founders =
        kinship > fmax(MOST_KINSHIP, USUAL_FAMILY / (double)tuner->chains->plan.chains);
    tuner->course.has_missed_peak = peaks.is_any_missed;
    arena_free(&scratch);
    return looked;
}

// The moves that can be made before the host has work to do.
static size_t moves_ahead(const Tuner *tuner) {
    size_t staged = tuner->stages * MOVES_IN_STAGE, in_stage = tuner->moves % MOVES_IN_STAGE;
    if (tuner->moves >= staged)
        return staged + FINAL_MOVES - tuner->moves;
    return (in_stage < MOVES_BEFORE_METRIC ? MOVES_BEFORE_METRIC : MOVES_IN_STAGE) - in_stage;
}

// What comes next follows from the count of moves, so a resumed run finds its place.
static bool move_particles(Particles *particles, Pace *pace, Error *err) {
    Tuner *tuner = particles->tuner;
    Chains *chains = tuner->chains;
    size_t made = tuner->moves;
    TRY(made < tuner->stages * MOVES_IN_STAGE || chains->launch.beta == 1 ||
        begin_stage(particles, err));
    bool is_final = made >= tuner->stages * MOVES_IN_STAGE;
    TRY(made != tuner->stages * MOVES_IN_STAGE || judge_evidence(tuner, err));
    TRY(is_final || made % MOVES_IN_STAGE != MOVES_BEFORE_METRIC ||
        tuner_update_metric(tuner, err));
    size_t count = pace_begin(pace, tuner_stretch(tuner, moves_ahead(tuner)));
    TRY(is_final ? tuner_settle(tuner, count, err) : tuner_advance(tuner, count, err));
    pace_end(pace, count);
    tuner->moves += count;
    return true;
}

static bool temper(Tuner *tuner, Error *err) {
    Chains *chains = tuner->chains;
    Particles particles = {.tuner = tuner};
    TRY(open_particles(&particles, err));
    TRY(tuner->stages == 0 ? draw_particles(tuner, err) : !tuner->is_redone || warm_up(tuner, err));

    double start = clock_seconds(), shown = start, before = chains->job->seconds.warmup;
    Pace pace = pace_new(chains->job->config.run.launch_length);
    chains->launch.phase = SIMRUN_ADAPTING;
    while (tuner->moves < tuner->stages * MOVES_IN_STAGE + FINAL_MOVES) {
        TRY(move_particles(&particles, &pace, err));
        show_stage(tuner->stages, chains->launch.beta, &shown);
        chains->job->seconds.warmup = before + clock_seconds() - start;
        TRY(job_pause(chains->job, &pace, err));
    }
    log_note("Tempering took %s (%zu stages)", duration_text(clock_seconds() - start).chars,
             tuner->stages);
    return review_stiffness(tuner, true, err) && tuner_freeze(tuner, err);
}

const Sampler smc_sampler = {.name = "smc",
                             .move = &chees_move,
                             .move_without_gradient = &metropolis_move,
                             .has_particles = true,
                             .warm_up = temper,
                             .check_metric = check_prior_is_proper};
