#include "engine/chain/chain.h"

#include "base/log.h"
#include "base/numbers.h"
#include "engine/chain/search.h"
#include "engine/chain/thermodynamics.h"

static double all_sweeps(const Sweeper *sweeper, size_t each) {
    return (double)each * (double)sweeper->plan.chains;
}

static bool warm_up(Sweeper *sweeper, Error *err) {
    Job *job = sweeper->job;
    TRY(sweeper->sweeps > 0 || sweeper_start(sweeper, err));
    Progress progress =
        progress_start("Warm-up", "sweeps", all_sweeps(sweeper, job->config.mcmc.warmup));
    progress_continue(&progress, all_sweeps(sweeper, sweeper->sweeps), &job->seconds.warmup);
    TRY(sweeper_advance(sweeper, job->config.mcmc.warmup, &progress, err));
    progress_finish(&progress);
    return true;
}

static bool run_batches(Sweeper *sweeper, ChainSearch *search, Progress *progress, Error *err) {
    const Config *config = &sweeper->job->config;
    while (!chain_search_is_over(search)) {
        size_t first = sweeper_draws(sweeper),
               count = recorder_batch_from(&sweeper->recorder, first);
        sweeper_begin_batch(sweeper, first, count);
        TRY(chain_search_advance(search, config->mcmc.warmup + (first + count) * config->mcmc.thin,
                                 progress, err));
        TRY(sweeper_take_batch(sweeper, err));
    }
    return true;
}

static bool sample(Sweeper *sweeper, ChainSearch *search, Error *err) {
    Job *job = sweeper->job;
    size_t warmup = job->config.mcmc.warmup;
    Progress progress =
        progress_start("Sampling", "sweeps", all_sweeps(sweeper, sweeper->plan.sweeps - warmup));
    progress_continue(&progress, all_sweeps(sweeper, sweeper->sweeps - warmup),
                      &job->seconds.sampling);
    bool sampled = run_batches(sweeper, search, &progress, err);
    TRY(recorder_wait(&sweeper->recorder, err) && sampled);
    progress.total = all_sweeps(sweeper, sweeper->sweeps - warmup);
    progress_finish(&progress);
    job->profile.work = (Work){progress.total, progress.unit};
    return true;
}

static bool describe_run(void *run, Error *err) {
    const ChainSearch *search = run;
    const Sweeper *sweeper = search->sweeper;
    const ChainPlan *plan = &sweeper->plan;
    const Config *config = &sweeper->job->config;
    const NamedCount counts[] = {
        {"warmup", config->mcmc.warmup},
        {"thin", config->mcmc.thin},
        {"lanes", plan->lanes},
        {"sweeps", sweeper->sweeps},
        {"anneal_sweeps", plan->anneal_sweeps},
        {"stopped_early", chain_search_is_over(search) && sweeper->sweeps < plan->sweeps},
    };
    TRY(!plan->is_tempered || replicas_describe(sweeper, err));
    return chain_search_describe(search, err) &&
           result_set_counts(sweeper->job->result, counts, LENGTH(counts), err);
}

static bool flush(void *run, size_t *committed, Error *err) {
    Sweeper *sweeper = ((ChainSearch *)run)->sweeper;
    *committed = sweeper_draws(sweeper);
    return sweeper_take_batch(sweeper, err) && recorder_wait(&sweeper->recorder, err);
}

static bool keep(void *run, Snapshot *snapshot, Error *err) {
    ChainSearch *search = run;
    return sweeper_keep(search->sweeper, snapshot, err) && chain_search_keep(search, snapshot, err);
}

static bool conclude(ChainSearch *search, Error *err) {
    Job *job = search->sweeper->job;
    size_t draws = sweeper_draws(search->sweeper);
    bool is_short = draws < job->config.mcmc.draws;
    TRY(job_conclude(job, is_short, err));
    TRY(!is_short || result_shorten(job->result, "posterior", "draw", draws, err));
    return chain_search_store(search, err) && thermodynamics_store(search->sweeper, err) &&
           describe_run(search, err);
}

bool chain_run(Job *job, Error *err) {
    Sweeper sweeper;
    ChainSearch search;
    TRY(sweeper_open(job, &sweeper, err));
    TRY(recorder_open(job, &sweeper.recorder, err));
    TRY(chain_search_open(&sweeper, &search, err));
    TRY(job_begin(job, (Keeper){&search, flush, "posterior", "draw", keep, describe_run}, err));
    log_note("Chains: %zu; lanes: %zu; warm-up: %zu; draws: %zu", sweeper.plan.chains,
             sweeper.plan.lanes, job->config.mcmc.warmup, job->config.mcmc.draws);
    TRY(warm_up(&sweeper, err));
    TRY(sample(&sweeper, &search, err));
    return conclude(&search, err);
}
