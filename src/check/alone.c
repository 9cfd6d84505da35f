#include "check/alone.h"

#include <math.h>

#include "base/log.h"
#include "check/small_run.h"
#include "engine/chain/sweeper.h"
#include "engine/group_limit.h"
#include "engine/local_arrays.h"
#include "engine/trial/batch.h"
#include "engine/world/world.h"
#include "model/glue/fields.h"

static bool check_among(const Job *job, size_t world, size_t count, const char *noun, Error *err) {
    return world < count ||
           refuse(err, (Origin){.file = job->config.path},
                  "the run has no %s %zu: --world counts from 0 to %zu", noun, world, count - 1);
}

static bool run_trial(Job *job, size_t number, Error *err) {
    Batch batch = {.job = job};
    TRY(trial_plan(job, &batch.plan, err));
    TRY(check_among(job, number, job->config.trial.trials, "trial", err));
    size_t *offsets, fields = batch.plan.outcome->fields.count;
    TRY(NEW(job->arena, offsets, fields, err));
    for (size_t i = 0; i < fields; i++)
        offsets[i] = GLUE_NOT_SAVED;
    TRY(batch_open(&batch, offsets, err) && batch_fill(&batch, number, 1, NULL, err));
    log_note("Ran trial %zu", number);
    return true;
}

// Each draw takes the place of the last.
static bool run_chain(Job *job, size_t number, Error *err) {
    Config *config = &job->config;
    Sweeper sweeper;
    TRY(chain_plan(job, &sweeper.plan, err));
    TRY(check_among(job, number, config->mcmc.chains, "chain", err));
    config->mcmc.chains = 1;
    log_set_muted(true); // the plan has given its notes
    bool opened = sweeper_open(job, &sweeper, err);
    log_set_muted(false);
    TRY(opened);
    sweeper.launch.first_chain = (unsigned)number;
    Progress progress = progress_start("Running", "sweeps", (double)config->mcmc.warmup);
    TRY(sweeper_start(&sweeper, err));
    TRY(sweeper_advance(&sweeper, config->mcmc.warmup, &progress, err));
    progress =
        progress_start("Running", "sweeps", (double)(config->mcmc.draws * config->mcmc.thin));
    for (size_t draw = 0; draw < config->mcmc.draws; draw++) {
        sweeper_begin_batch(&sweeper, draw, 1);
        TRY(sweeper_advance(&sweeper, sweeper.sweeps + config->mcmc.thin, &progress, err));
    }
    log_note("Ran chain %zu for %zu sweeps", number, sweeper.sweeps);
    return true;
}

static bool run_world(Job *job, size_t number, Error *err) {
    Study study;
    size_t genomes;
    TRY(world_prepare(job, &study, &genomes, err));
    size_t trials = study_first_trials(&study);
    TRY(check_among(job, number, genomes * trials, "world", err));
    Contest contest;
    TRY(world_first_contest(&study, number / trials, &contest, err));

    Source source = source_new(job->arena);
    double fitness;
    job->config.world.record = 0;
    TRY(world_plan_write(&job->model, &study.rollouts.plan, &source, err));
    TRY(rollouts_open(&study.rollouts, &source, (Demand){1, trials, trials, trials}, err));
    study.rollouts.progress = progress_start("Running", "trials", 1);
    TRY(rollouts_score_one(&study.rollouts, contest, number % trials, &fitness, err));
    log_note("Ran trial %zu of genome %zu for %d steps; its fitness is %.9g", number % trials,
             number / trials, study.rollouts.fetched_episodes[0].steps_run, fitness);
    return true;
}

static bool run_kind(Job *job, void *unused, Error *err) {
    (void)unused;
    static bool (*const kinds[])(Job * job, size_t number, Error * err) = {
        [KIND_WORLD] = run_world, [KIND_TRIAL] = run_trial, [KIND_CHAIN] = run_chain};
    return kinds[job->model.kind](job, job->lone_world, err);
}

static bool work_alone(Job *job, FILE *out, Error *err) {
    (void)out;
    return job_open_device(job, err) && check_local_arrays(job, err) &&
           job_fit_groups(job, run_kind, NULL, err);
}

// A posterior's chains tune each other, so none can repeat its part alone.
static bool set_up_posterior(Workbench *bench, size_t world, Probe *probe, Error *err) {
    if (world != 0)
        return refuse(
            err, (Origin){.file = bench->job->config.path},
            "a posterior's chains tune each other, so chain %zu cannot run alone; --world "
            "0 evaluates the model at a starting point, which [init] can set",
            world);
    log_note("One chain: its starting point, and one Metropolis proposal");
    return small_run(bench, bench->job, EXTENT_TINY, "alone.h5", probe, err);
}

// A device has room for only so much printing in one launch.
bool run_alone(Workbench *bench, size_t world, Error *err) {
    Probe probe = {.job = *bench->job, .work = work_alone, .logs = true};
    if (bench->job->model.kind == KIND_POSTERIOR)
        TRY(set_up_posterior(bench, world, &probe, err));
    Config *config = &probe.job.config;
    config->run.time_limit = config->run.checkpoint_every = INFINITY;
    config->run.launch_length = 1;
    probe.job.lone_world = world;
    probe.echoes = true;
    Verdict verdict;
    return probe_run(bench, &probe, &verdict, err) && verdict_require(&verdict, err);
}
