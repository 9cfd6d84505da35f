#include "engine/posterior/posterior.h"

#include "base/log.h"
#include "base/numbers.h"
#include "engine/posterior/draws.h"
#include "engine/posterior/tuner.h"

static bool build(Chains *chains, Source *source, Tuner *tuner, Draws *draws, Error *err) {
    const Plan *plan = &chains->plan;
    plan_write_macros(plan, source);
    source_include(source, "engine/blocks.cl");
    source_include(source, "engine/posterior/start.cl");
    source_include(source, plan->move->kernel_file);
    source_include(source, "engine/posterior/adapt.cl");
    if (plan->sampler->tempers)
        source_include(source, "engine/posterior/resample.cl");
    TRY(draws_plan(draws, source, err));

    const BufferRequest others[] = {
        {&tuner->terms, tuner_terms_bytes(chains), "adaptation"},
        {&draws->recorder.batch, draws->batch_bytes, "one draw of all chains"},
    };
    ChainsExtras extras = {draws->staged_bytes, draws->emitters, others, LENGTH(others)};
    TRY(chains_open(chains, source, extras, err));
    TRY(program_kernel(chains->program, "simrun_start", &chains->start, err));
    TRY(program_kernel(chains->program, "simrun_inherit", &chains->inherit, err));
    TRY(program_kernel(chains->program, "simrun_advance", &chains->advance, err));
    return tuner_open(tuner, err) && draws_open(draws, err);
}

static void announce(const Chains *chains) {
    const Plan *plan = &chains->plan;
    const Config *config = &chains->job->config;
    plan_explain_fallback(plan);
    log_note("Sampler: %s; parameters: %zu; chains: %zu; warm-up: %zu; draws: %zu",
             plan->sampler->name, plan->space.dimension, plan->chains, config->mcmc.warmup,
             config->mcmc.draws);
}

static bool sum_tallies(Chains *chains, uint64_t *totals, Error *err) {
    size_t count = chains->plan.chains * SIMRUN_TALLIES;
    uint64_t *tallies;
    TRY(NEW(chains->job->arena, tallies, count, err));
    TRY(buffer_read(chains->tallies, 0, count * sizeof *tallies, tallies, err));
    for (size_t i = 0; i < count; i++)
        totals[i % SIMRUN_TALLIES] += tallies[i];
    return true;
}

static bool describe_run(Chains *chains, const Tuner *tuner, Error *err) {
    const Plan *plan = &chains->plan;
    const Config *config = &chains->job->config;
    Result *result = chains->job->result;
    uint64_t totals[SIMRUN_TALLIES] = {0};
    TRY(sum_tallies(chains, totals, err));
    const NamedCount counts[] = {
        {"warmup", config->mcmc.warmup},
        {"thin", config->mcmc.thin},
        {"chains_per_superchain", plan->superchain_length},
        {"restarted_chains", tuner->restarted_chains},
        {"sampling_transitions", plan->chains * config->mcmc.draws * config->mcmc.thin},
        {"sampling_gradients", plan->move->uses_gradient ? totals[SIMRUN_EVALUATIONS] : 0},
        {"sampling_divergences", totals[SIMRUN_DIVERGENCES]},
        {"sampling_non_finite", totals[SIMRUN_NON_FINITE]},
        {"sampling_at_limit", totals[SIMRUN_AT_LIMIT]},
    };
    TRY(result_set_counts(result, counts, LENGTH(counts), err));
    TRY(result_set_text(result, "sampler", plan->sampler->name, err));
    return result_set_text(result, "metric", plan->dense ? "dense" : "diagonal", err);
}

bool posterior_run(Job *job, Error *err) {
    Chains chains = {.job = job};
    Tuner tuner = {.chains = &chains};
    Draws draws = {.chains = &chains};
    Source source;
    TRY(plan_run(job, &chains.plan, &source, err));
    TRY(build(&chains, &source, &tuner, &draws, err));
    announce(&chains);
    TRY(chains.plan.sampler->warm_up(&tuner, err));
    TRY(draws_sample(&draws, err));
    return describe_run(&chains, &tuner, err);
}
