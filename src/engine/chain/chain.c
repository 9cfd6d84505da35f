#include "engine/chain/chain.h"

#include "base/log.h"
#include "base/numbers.h"
#include "engine/chain/search.h"

static double all_sweeps(const Sweeper *sweeper, size_t each) {
    return (double)each * (double)sweeper->plan.chains;
}

static bool warm_up(Sweeper *sweeper, Error *err) {
    Job *job = sweeper->job;
    TRY(sweeper_start(sweeper, err));
    Progress progress =
        progress_start("Warm-up", "sweeps", all_sweeps(sweeper, job->config.mcmc.warmup));
    TRY(sweeper_advance(sweeper, job->config.mcmc.warmup, &progress, err));
    job->seconds.warmup = progress_finish(&progress);
    return true;
}

// A search that stops within a batch writes all of it, and the rest is cut off afterwards.
static bool run_batches(Sweeper *sweeper, ChainSearch *search, Progress *progress, Error *err) {
    const Config *config = &sweeper->job->config;
    for (size_t first = 0, count; !chain_search_is_over(search); first += count) {
        count = min_size(sweeper->recorder.axes.batch_length, config->mcmc.draws - first);
        sweeper_begin_batch(sweeper, first, count);
        TRY(chain_search_advance(search, config->mcmc.warmup + (first + count) * config->mcmc.thin,
                                 progress, err));
        TRY(recorder_take_batch(&sweeper->recorder, first, count, err));
    }
    return true;
}

static bool sample(Sweeper *sweeper, ChainSearch *search, Error *err) {
    Job *job = sweeper->job;
    size_t warmup = job->config.mcmc.warmup;
    Progress progress =
        progress_start("Sampling", "sweeps", all_sweeps(sweeper, sweeper->plan.sweeps - warmup));
    bool sampled = run_batches(sweeper, search, &progress, err);
    TRY(recorder_wait(&sweeper->recorder, err) && sampled);
    progress.total = all_sweeps(sweeper, sweeper->sweeps - warmup);
    job->seconds.sampling = progress_finish(&progress);
    size_t draws = (sweeper->sweeps - warmup) / job->config.mcmc.thin;
    return draws == job->config.mcmc.draws ||
           result_shorten(job->result, "posterior", "draw", draws, err);
}

static bool describe_run(const Sweeper *sweeper, Error *err) {
    const ChainPlan *plan = &sweeper->plan;
    const Config *config = &sweeper->job->config;
    const NamedCount counts[] = {
        {"warmup", config->mcmc.warmup},
        {"thin", config->mcmc.thin},
        {"lanes", plan->lanes},
        {"sweeps", sweeper->sweeps},
        {"anneal_sweeps", plan->anneal_sweeps},
        {"stopped_early", sweeper->sweeps < plan->sweeps},
    };
    return result_set_counts(sweeper->job->result, counts, LENGTH(counts), err);
}

bool chain_run(Job *job, Error *err) {
    Sweeper sweeper;
    ChainSearch search;
    TRY(sweeper_open(job, &sweeper, err));
    TRY(recorder_open(job, &sweeper.recorder, err));
    TRY(chain_search_open(&sweeper, &search, err));
    log_note("Chains: %zu; lanes: %zu; warm-up: %zu; draws: %zu", sweeper.plan.chains,
             sweeper.plan.lanes, job->config.mcmc.warmup, job->config.mcmc.draws);
    TRY(warm_up(&sweeper, err));
    TRY(sample(&sweeper, &search, err));
    TRY(chain_search_store(&search, err));
    return describe_run(&sweeper, err);
}
