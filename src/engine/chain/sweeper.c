#include "engine/chain/sweeper.h"

#include "base/numbers.h"
#include "engine/faults.h"
#include "model/glue/fields.h"

static bool write_source(Sweeper *sweeper, Source *source, Error *err) {
    Job *job = sweeper->job;
    const Layout *draw = sweeper->plan.draw;
    size_t *offsets;
    TRY(recorder_check_saved(&job->config, &draw, 1, err));
    TRY(recorder_add_struct(job, &sweeper->recorder, "posterior", draw, &offsets, err));
    chain_plan_write_macros(&sweeper->plan, source);
    TRY(model_write(&job->model, source, err));
    model_write_end(&job->model, source);
    glue_write_clear(draw, "private", source);
    glue_write_emit(draw, "private", offsets, glue_open_loops, source);
    source_include(source, "engine/chain/sweep.cl");
    if (sweeper->plan.is_tempered)
        source_include(source, "engine/chain/exchange.cl");
    return true;
}

static bool allocate(Sweeper *sweeper, Error *err) {
    const ChainPlan *plan = &sweeper->plan;
    Job *job = sweeper->job;
    Recorder *recorder = &sweeper->recorder;
    LeadingAxes axes = {2, {"chain", "draw"}, {plan->chains, job->config.mcmc.draws}, 0};
    recorder_plan(recorder, axes, sweeper->share, 0);
    double chains = (double)sweeper->share.count, scored = plan->is_scored ? chains : 0;
    const BufferRequest requests[] = {
        {&sweeper->states, chains * (double)plan->slot_bytes, "the chains' states"},
        {&sweeper->best_states, scored * (double)plan->slot_bytes, "the chains' best states"},
        {&sweeper->best_scores, scored * (double)scalar_size(job->model.real), "scores"},
        {&sweeper->records, scored * sizeof(simrun_record), "counters"},
        {&sweeper->failure, sizeof(simrun_chain_failure), "the model's message"},
        {&recorder->batch, (double)recorder->item_bytes * (double)recorder->room,
         "one draw of all chains"},
    };
    return device_allocate(job->device, requests, LENGTH(requests),
                           config_origin(&job->config, "mcmc.chains"), err);
}

static bool build(Sweeper *sweeper, Source *source, Error *err) {
    Program *program;
    TRY(job_build(sweeper->job, source, sweeper->plan.shared, &program, err));
    TRY(program_kernel(program, "simrun_start", &sweeper->start, err));
    return program_kernel(program, "simrun_advance", &sweeper->advance, err) &&
           replicas_open(sweeper, program, err);
}

bool sweeper_open(Job *job, Sweeper *sweeper, Error *err) {
    const Config *config = &job->config;
    *sweeper = (Sweeper){.job = job, .pace = pace_new(config->run.launch_length)};
    Source source = source_new(job->arena);
    TRY(chain_plan(job, &sweeper->plan, err));
    TRY(job_share_chains(job, sweeper->plan.chains, 1, &sweeper->share, err));
    TRY(write_source(sweeper, &source, err));
    TRY(allocate(sweeper, err));
    sweeper->launch =
        (simrun_sweep_launch){.seed = config->run.seed,
                              .chains = (unsigned)sweeper->share.count,
                              .first_chain = (unsigned)sweeper->share.first,
                              .warmup = (unsigned)config->mcmc.warmup,
                              .thin = (unsigned)config->mcmc.thin,
                              .sweeps = (unsigned)sweeper->plan.sweeps,
                              .anneal_sweeps = (unsigned)sweeper->plan.anneal_sweeps,
                              .is_geometric = config->anneal.schedule == SCHEDULE_GEOMETRIC,
                              .batch_room = (unsigned)sweeper->recorder.room};
    return build(sweeper, &source, err);
}

static bool launch_and_wait(Sweeper *sweeper, Kernel *kernel, Error *err) {
    const ChainPlan *plan = &sweeper->plan;
    Job *job = sweeper->job;
    size_t real = scalar_size(job->model.real);
    char betas[2 * sizeof(double)];
    scalar_store(job->model.real, betas, job->config.anneal.beta_start);
    scalar_store(job->model.real, betas + real, replicas_beta(sweeper, sweeper->launch.rung));
    const Replica *rung = &sweeper->replicas.rungs[sweeper->launch.rung];
    const Argument arguments[] = {
        VALUE_ARGUMENT(sweeper->launch),       {.value = betas, .size = 2 * real},
        BUFFER_ARGUMENT(job->data_buffer),     BUFFER_ARGUMENT(rung->states),
        BUFFER_ARGUMENT(sweeper->best_states), BUFFER_ARGUMENT(sweeper->best_scores),
        BUFFER_ARGUMENT(sweeper->records),     BUFFER_ARGUMENT(sweeper->recorder.batch),
        BUFFER_ARGUMENT(sweeper->failure),     BUFFER_ARGUMENT(rung->scores),
    };
    Grid grid = {sweeper->share.count * plan->lanes, plan->group_chains * plan->lanes};
    simrun_chain_failure failure;
    TRY(kernel_launch(kernel, grid, arguments, LENGTH(arguments), err));
    TRY(buffer_read(sweeper->failure, 0, sizeof failure, &failure, err));
    if (!failure.has_failed)
        return true;
    if (failure.fault.check)
        return kernel == sweeper->start
                   ? report_fault(job, failure.fault, err, "in chain %u, at its start",
                                  failure.chain)
                   : report_fault(job, failure.fault, err, "in chain %u, at sweep %u",
                                  failure.chain, failure.sweep);
    if (kernel == sweeper->start)
        return fail(err, "%s: chain %u failed at its start: %s", job->config.model.file,
                    failure.chain, failure.message);
    return fail(err, "%s: chain %u failed at sweep %u: %s", job->config.model.file, failure.chain,
                failure.sweep, failure.message);
}

bool sweeper_start(Sweeper *sweeper, Error *err) {
    return launch_and_wait(sweeper, sweeper->start, err) && replicas_fill(sweeper, 1, err);
}

void sweeper_begin_batch(Sweeper *sweeper, size_t first, size_t count) {
    sweeper->launch.batch_first = (unsigned)first;
    sweeper->launch.batch_count = (unsigned)count;
}

static bool sweep_ladder(Sweeper *sweeper, Error *err) {
    simrun_sweep_launch *launch = &sweeper->launch;
    unsigned end = launch->first + launch->count;
    for (launch->count = 1; launch->first < end; launch->first++) {
        for (launch->rung = 0; launch->rung <= sweeper->replicas.plan.bottom; launch->rung++)
            TRY(launch_and_wait(sweeper, sweeper->advance, err));
        launch->rung = 0;
        TRY(replicas_exchange(sweeper, err));
    }
    return true;
}

bool sweeper_advance(Sweeper *sweeper, size_t sweeps, Progress *progress, Error *err) {
    size_t warmup = sweeper->launch.warmup, uncounted = sweeps > warmup ? warmup : 0;
    while (sweeper->sweeps < sweeps) {
        size_t length = pace_begin(&sweeper->pace, sweeps - sweeper->sweeps);
        sweeper->launch.first = (unsigned)sweeper->sweeps;
        sweeper->launch.count = (unsigned)length;
        TRY(sweeper->plan.is_tempered ? sweep_ladder(sweeper, err)
                                      : launch_and_wait(sweeper, sweeper->advance, err));
        pace_end(&sweeper->pace, length);
        sweeper->sweeps += length;
        progress_show(progress,
                      (double)(sweeper->sweeps - uncounted) * (double)sweeper->plan.chains);
        TRY(job_pause(sweeper->job, &sweeper->pace, err));
    }
    return true;
}

size_t sweeper_draws(const Sweeper *sweeper) {
    size_t warmup = sweeper->launch.warmup;
    return (max_size(sweeper->sweeps, warmup) - warmup) / sweeper->launch.thin;
}

bool sweeper_take_batch(Sweeper *sweeper, Error *err) {
    const simrun_sweep_launch *launch = &sweeper->launch;
    return launch->batch_count == 0 ||
           recorder_take_batch(&sweeper->recorder, launch->batch_first, launch->batch_count,
                               sweeper_draws(sweeper) - launch->batch_first, err);
}

bool sweeper_keep(Sweeper *sweeper, Snapshot *snapshot, Error *err) {
    Share share = sweeper->share;
    size_t state = sweeper->plan.state->bytes, slot = sweeper->plan.slot_bytes;
    size_t real = scalar_size(sweeper->job->model.real), record = sizeof(simrun_record);
    TRY(KEEP(snapshot, "sweeps", sweeper->sweeps, err));
    TRY(keep_shares(snapshot, "states", sweeper->states, share, state, slot, err));
    TRY(!sweeper->plan.is_tempered || replicas_keep(sweeper, snapshot, err));
    return !sweeper->plan.is_scored ||
           (keep_shares(snapshot, "best_states", sweeper->best_states, share, state, slot, err) &&
            keep_shares(snapshot, "best_scores", sweeper->best_scores, share, real, real, err) &&
            keep_shares(snapshot, "records", sweeper->records, share, record, record, err));
}
