#include "engine/posterior/posterior.h"

#include "base/log.h"
#include "base/numbers.h"
#include "engine/checkpoints.h"
#include "engine/posterior/design.h"
#include "engine/posterior/draws.h"
#include "engine/posterior/failed_solves.h"
#include "engine/posterior/findings.h"
#include "engine/posterior/kernels.h"
#include "engine/posterior/ode_accuracy.h"
#include "engine/posterior/precision_test.h"
#include "engine/posterior/predictions.h"
#include "engine/posterior/start.h"
#include "engine/posterior/state.h"

bool posterior_build(Posterior *run, Source *source, Error *err) {
    Chains *chains = run->tuner.chains = run->draws.chains = &run->chains;
    Draws *draws = &run->draws;

    const BufferRequest others[] = {
        {&run->tuner.terms, tuner_terms_bytes(chains), "adaptation"},
        {&draws->recorder.batch, draws->batch_bytes, "one draw of all chains"},
    };
    ChainsExtras extras = {draws->staged_bytes, draws->emitters, others, LENGTH(others)};
    return chains_open(chains, source, extras, err);
}

static bool plan_and_build(Job *job, Posterior *run, Error *err) {
    *run = (Posterior){.chains = {.job = job}};
    Chains *chains = run->draws.chains = &run->chains;
    const Plan *plan = &chains->plan;
    Source source;
    TRY(plan_run(job, &chains->plan, &source, err));
    size_t unit = max_size(block_sums_length(plan->chains), plan->group_chains);
    TRY(job_share_chains(job, plan->chains, unit, &chains->share, err));
    kernels_write(job, plan, &source);
    return draws_plan(&run->draws, &source, err) && posterior_build(run, &source, err);
}

// Only the built model can tell whether its prepared data suit the tensor cores.
static bool build_to_suit_data(Job *job, Posterior *run, Error *err) {
    Config as_given = job->config;
    bool suits = true;
    TRY(plan_and_build(job, run, err));
    TRY(design_is_exact(&run->chains, &suits, err));
    if (suits)
        return true;
    log_note("Running without tensor cores, since the regression has entries of very "
             "different sizes");
    job->config = as_given;
    job->config.mcmc.tensor_cores = TENSOR_NO;
    return plan_and_build(job, run, err);
}

bool posterior_open_kernels(Posterior *run, Error *err) {
    Chains *chains = &run->chains;
    TRY(program_kernel(chains->program, "simrun_inherit", &chains->inherit, err));
    TRY(chains->plan.slice_groups == 1 || relay_open(chains, err));
    return tuner_open(&run->tuner, err);
}

static void announce(const Chains *chains) {
    const Plan *plan = &chains->plan;
    plan_explain_fallback(plan);
    const Config *config = &chains->job->config;
    log_note("Sampler: %s; parameters: %zu; chains: %zu; %s: %zu", plan->sampler->name,
             plan->space.dimension, plan->chains, config->mcmc.draws ? "draws" : "target ESS",
             config->mcmc.draws ? config->mcmc.draws : config->mcmc.target_ess);
    if (plan->in_packs)
        log_note("Layout: packs of %d chains, one in each lane of a vector", PACK_CHAINS);
    if (plan->by_group && plan->group_chains > 1)
        log_note("Layout: a warp for each chain, in teams of %zu", plan->group_chains);
    else if (plan->by_group)
        log_note("Layout: a work-group of %zu for each chain", plan->slices);
    if (plan->by_group && chains->job->profile.is_on)
        work_group_explain(plan);
    if (plan->uses_tensor_cores)
        log_note("Tensor cores: a linear predictor of %zu columns", plan->forms.columns);
}

static bool is_sampling(const Chains *chains) {
    return chains->launch.phase == SIMRUN_SAMPLING;
}

static bool describe_run(void *run, Error *err) {
    Posterior *posterior = run;
    Chains *chains = &posterior->chains;
    const Plan *plan = &chains->plan;
    Result *result = chains->job->result;
    uint64_t totals[SIMRUN_TALLIES] = {0};
    if (chains->sampled == 0)
        return true;
    TRY(draws_sum_tallies(chains, totals, err));
    chains->job->profile.work = (Work){(double)totals[SIMRUN_EVALUATIONS],
                                       plan->move->uses_gradient ? "gradients" : "densities"};
    const NamedCount counts[] = {
        {"thin", chains->launch.thin},
        {"chains_per_superchain", plan->superchain_length},
        {"sampling_transitions", plan->chains * chains->sampled},
        {"sampling_gradients", plan->move->uses_gradient ? totals[SIMRUN_EVALUATIONS] : 0},
        {"sampling_divergences", totals[SIMRUN_DIVERGENCES]},
        {"sampling_non_finite", totals[SIMRUN_NON_FINITE]},
        {"sampling_at_limit", totals[SIMRUN_AT_LIMIT]},
    };
    return result_set_counts(result, counts, LENGTH(counts), err) &&
           predictions_describe(chains, posterior->is_finished, err) &&
           failed_solves_describe(chains, err) && findings_write(&posterior->tuner, result, err);
}

static bool flush(void *run, size_t *committed, Error *err) {
    return draws_flush(&((Posterior *)run)->draws, committed, err);
}

static bool keep(void *run, Snapshot *snapshot, Error *err) {
    Posterior *posterior = run;
    TRY(posterior_keep(&posterior->tuner, snapshot, err));
    TRY(predictions_keep(&posterior->chains, snapshot, err));
    TRY(failed_solves_keep(&posterior->chains, snapshot, err));
    if (snapshot->is_loading)
        posterior->draws.first = draws_made(&posterior->chains);
    return true;
}

bool posterior_run(Job *job, Error *err) {
    Posterior run;
    Chains *chains = &run.chains;
    TRY(build_to_suit_data(job, &run, err) && posterior_open_kernels(&run, err));
    TRY(draws_open(&run.draws, err));
    TRY(job_begin(job, (Keeper){&run, flush, DRAW_GROUPS, "draw", keep, describe_run}, err));
    announce(chains);
    TRY(is_sampling(chains) ||
        (chains->plan.sampler->warm_up(&run.tuner, err) && test_precision(&run.tuner, true, err) &&
         test_ode_accuracy(&run.tuner, err)));
    // Only `auto` would make the same run again from the stored configuration.
    if (run.tuner.course.modes && !chains->plan.sampler->has_ladder &&
        !chains->plan.sampler->has_particles)
        job->config.mcmc.sampler = "auto";
    TRY(draws_sample(&run.draws, err));
    run.is_finished = true;
    return job_conclude(job, false, err) && describe_run(&run, err);
}

bool posterior_rehearse(Job *job, size_t transitions, Chains **chains, Error *err) {
    Posterior *run;
    TRY(NEW(job->arena, run, 1, err));
    *chains = &run->chains;
    TRY(build_to_suit_data(job, run, err) && posterior_open_kernels(run, err) &&
        start_chains(*chains, err));
    run->chains.launch.phase = SIMRUN_APPROACHING;
    return tuner_reset_own_steps(&run->tuner, err) && tuner_advance(&run->tuner, transitions, err);
}
