#include "engine/posterior/each/each.h"

#include <math.h>
#include <string.h>

#include "base/log.h"
#include "base/numbers.h"
#include "base/spelling.h"
#include "diagnostics/calibration.h"
#include "engine/checkpoints.h"
#include "engine/posterior/each/sets.h"
#include "engine/posterior/each/tally.h"
#include "engine/posterior/each/wave.h"
#include "engine/posterior/kernels.h"
#include "engine/posterior/stopping.h"
#include "engine/precision/precision.h"
#include "engine/progress.h"
#include "store/gaps.h"

// The fewest chains that every test of the verdict applies to.
enum { USUAL_CHAINS = 64 };

// A wave fills a GPU. On a CPU it is short, since a stop loses it.
enum { GPU_FITS_PER_UNIT = 16, CPU_FITS_PER_UNIT = 8, MOST_IN_WAVE = 4096 };
static const double WAVE_BYTES = 5e8, MOST_FIT_BYTES = 1e9;

// A rough count of the vectors that a chain has besides its scratch.
enum { CHAIN_VECTORS = 16 };

typedef struct {
    FitPattern pattern;
    Program *variants[KERNEL_VARIANTS];
    Squad *squad;
    size_t wave; // fits, of all ranks
    char *records;
    FitTally tally;
    Arena trees[MAX_THREADS]; // of pattern.subjects
} Each;

static bool settle_layout(Config *config, Error *err) {
    const char *key = config->mcmc.layout > CHAIN_LAYOUT_WORK_ITEM ? "mcmc.layout"
                      : config->mcmc.tensor_cores == TENSOR_YES    ? "mcmc.tensor_cores"
                      : config->mcmc.slice_groups > 1              ? "mcmc.slice_groups"
                                                                   : NULL;
    if (key)
        return refuse(err, config_origin(config, key),
                      "fits that run side by side have one layout; leave %s at auto",
                      strchr(key, '.') + 1);
    config->mcmc.layout = CHAIN_LAYOUT_WORK_ITEM;
    config->mcmc.tensor_cores = TENSOR_NO;
    config->mcmc.slice_groups = 1;
    config->output.resumable = false;
    return true;
}

static bool check_records(const Job *job, const RecordPlan *records, Error *err) {
    const Part *part = records->parts.items;
    while (part != LIST_END(records->parts) &&
           !(word_among(part->group, "posterior " PRIOR_GROUP) && part->field.count))
        part++;
    if (part == LIST_END(records->parts))
        return refuse(err, config_origin(&job->config, "output.save"),
                      "each fit is judged by its parameters, so save at least one");
    return (double)records->bytes <= MOST_FIT_BYTES ||
           refuse(err, config_origin(&job->config, "mcmc.draws"),
                  "the draws of one fit take %s, over the limit of %s for fits that run side by "
                  "side; keep fewer, or save less",
                  bytes_text((double)records->bytes).chars, bytes_text(MOST_FIT_BYTES).chars);
}

static bool plan_fits(Each *each, Job *job, Error *err) {
    FitPattern *pattern = &each->pattern;
    Chains *chains = pattern->planned.draws.chains = &pattern->planned.chains;
    Plan *plan = &chains->plan;
    pattern->job = chains->job = job;
    plan->fits = job->sets->count;
    plan->variants = each->variants;
    TRY(settle_layout(&job->config, err) && plan_run(job, plan, &pattern->source, err));
    // A resumed run has adopted the sampler by name, but its fits may still turn to tempering.
    plan->is_automatic = strstr(job->request, "\nmcmc.sampler\tauto\n");
    chains->share = (Share){0, plan->chains, plan->chains,
                            max_size(block_sums_length(plan->chains), plan->group_chains)};
    kernels_write(job, plan, &pattern->source);
    TRY(draws_plan(&pattern->planned.draws, &pattern->source, err) &&
        record_plan(job, &pattern->planned.draws, &pattern->records, err));
    if (job->sets->truths)
        source_include(&pattern->source, "engine/posterior/driver/truth.cl");
    pattern->target_ess = stopping_common_target(&job->config, pattern->records.draws);
    return check_records(job, &pattern->records, err);
}

// No number depends on this.
static size_t fits_on_device(const FitPattern *pattern) {
    const Chains *chains = &pattern->planned.chains;
    const Draws *draws = &pattern->planned.draws;
    const DeviceInfo *device = pattern->job->device_info;
    double rows =
        (double)(chains->plan.scratch_rows + CHAIN_VECTORS * chains->plan.space.dimension);
    double bytes = draws->staged_bytes + draws->batch_bytes +
                   rows * (double)chains_row_bytes(chains) +
                   2 * (double)model_struct(&pattern->job->model, "Data")->bytes;
    double room = fmin((double)device->max_buffer / 4 / bytes,
                       WAVE_BYTES / (double)(cluster_size() * pattern->records.bytes));
    size_t wanted = min_size(
        device->units * (device->is_gpu ? GPU_FITS_PER_UNIT : CPU_FITS_PER_UNIT), MOST_IN_WAVE);
    return clamp_size((size_t)room, 1,
                      min_size(wanted, divide_up(pattern->job->sets->count, cluster_size())));
}

static bool prepare_threads(Each *each, size_t fits, Error *err) {
    FitPattern *pattern = &each->pattern;
    const Job *job = pattern->job;
    pattern->threads = min_size(available_threads(), fits);
    for (size_t i = 0; job->precision.may_change && i < pattern->threads; i++) {
        Model *model;
        TRY(NEW(&each->trees[i], model, 1, err) &&
            sets_read_model(job, &job->sets->whole, job->sets->counts, &each->trees[i], model,
                            err));
        pattern->subjects[i] = model->subject;
    }
    return true;
}

static void announce(const FitPattern *pattern) {
    const Plan *plan = &pattern->planned.chains.plan;
    const Config *config = &pattern->job->config;
    plan_explain_fallback(plan);
    log_note("Fits: %zu; sampler: %s; parameters: %zu; chains: %zu; draws: %zu", plan->fits,
             plan->sampler->name, plan->space.dimension, plan->chains, pattern->records.draws);
    if (!config->mcmc.draws && pattern->target_ess < config->mcmc.target_ess)
        log_note("The budget for the result's size allows each fit a target ESS of only %zu; a "
                 "number for draws keeps more",
                 pattern->target_ess);
}

static bool flush(void *run, size_t *committed, Error *err) {
    (void)err;
    *committed = ((Each *)run)->tally.counts.done;
    return true;
}

static bool keep(void *run, Snapshot *snapshot, Error *err) {
    return tally_keep_fits(&((Each *)run)->tally, snapshot, err);
}

static bool describe(void *run, Error *err) {
    const Each *each = run;
    return tally_describe_fits(&each->tally, each->pattern.job, &each->pattern.planned.chains.plan,
                               err);
}

// If any rank has stopped, all drop the wave, and the pause that follows stops them.
static bool run_wave(Each *each, Error *err) {
    const FitPattern *pattern = &each->pattern;
    size_t first = each->tally.counts.done, bytes = pattern->records.bytes;
    Share share = cluster_share(
        min_size(each->wave - first % each->wave, pattern->job->sets->count - first), 1);
    for (size_t i = 0; i < share.count; i++)
        *(FitOutcome *)(each->records + i * bytes) = (FitOutcome){0};
    double has_stopped =
        !wave_run(pattern, each->squad, first + share.first, share.count, each->records, err);
    TRY((!has_stopped || err->status == STATUS_STOPPED) && cluster_maximum(&has_stopped, 1, err));
    if (has_stopped)
        return true;
    TRY(cluster_gather(share, bytes, each->records, err));
    for (size_t i = 0; cluster_is_root() && i < share.all; i++)
        TRY(tally_add_fit(&each->tally, pattern->job, first + i,
                          (FitOutcome *)(each->records + i * bytes), err));
    each->tally.counts.done += share.all;
    return !cluster_is_root() ||
           record_write(&pattern->records, each->records, first, share.all, err);
}

static bool run_waves(Each *each, Error *err) {
    Job *job = each->pattern.job;
    const uint64_t *done = &each->tally.counts.done;
    Progress progress = progress_start("Fitting", "fits", (double)job->sets->count);
    progress_continue(&progress, (double)*done, NULL);
    while (*done < job->sets->count) {
        TRY(run_wave(each, err));
        progress_show(&progress, (double)*done);
        TRY(*done == job->sets->count || job_pause(job, NULL, err));
    }
    progress_finish(&progress);
    job->profile.work =
        (Work){(double)each->tally.counts.tallies[SIMRUN_EVALUATIONS],
               each->pattern.planned.chains.plan.move->uses_gradient ? "gradients" : "densities"};
    if (job->precision.may_change)
        precision_confirm(job, "no fit needs double");
    return true;
}

static bool settle_gaps(const Each *each, Error *err) {
    static const char *const groups[] = {"posterior", "posterior_predictive"};
    const Job *job = each->pattern.job;
    bool may_have_gaps[] = {each->tally.counts.failed, each->tally.counts.failed ||
                                                           each->tally.counts.with_invalid_draws ||
                                                           job->model.has_own_rows};
    uint64_t unused;
    for (size_t i = 0; i < LENGTH(groups); i++)
        TRY(result_settle_gaps(job->result, groups[i], may_have_gaps[i], &unused, err));
    return true;
}

static bool judge_calibration(Job *job, Error *err) {
    Reader *reader = NULL;
    Calibration calibration;
    bool ok = reader_open_result(job->arena, job->result, &reader, err) &&
              calibration_judge(job->arena, reader, &calibration, err);
    reader_close(reader);
    return ok && result_set_count(job->result, "calibrated", calibration.is_calibrated, err);
}

static bool run(Each *each, Job *job, Error *err) {
    FitPattern *pattern = &each->pattern;
    Program *program;
    if (!job->config.mcmc.chains)
        job->config.mcmc.chains = USUAL_CHAINS;
    TRY(plan_fits(each, job, err));
    size_t own = fits_on_device(pattern);
    each->wave = own * cluster_size();
    TRY(prepare_threads(each, own, err));
    TRY(each->records = arena_alloc(job->arena, cluster_is_root() ? each->wave : own,
                                    pattern->records.bytes, err));
    TRY(squad_open(job->device, own, &each->squad, err) &&
        job_compile(job, &pattern->source, pattern->planned.chains.plan.shared, &program, err));
    TRY(job_create_result(job, (double)job->sets->count * (double)pattern->records.bytes, err) &&
        record_declare(job, &pattern->records, each->wave, err));
    const char *groups = DRAW_GROUPS " fits constant_data observed_data true_values " RANKS_GROUP;
    TRY(job_begin(job, (Keeper){each, flush, groups, job->sets->name, keep, describe}, err));
    announce(pattern);
    TRY(run_waves(each, err) && job_conclude(job, false, err) && describe(each, err) &&
        settle_gaps(each, err));
    // Only `auto` would let the same fits turn to tempering again.
    if (pattern->planned.chains.plan.is_automatic)
        job->config.mcmc.sampler = "auto";
    return !job->sets->truths || !cluster_is_root() || judge_calibration(job, err);
}

bool each_run(Job *job, Error *err) {
    Each each = {.tally.notes.arena = job->arena};
    bool ok = run(&each, job, err);
    squad_close(each.squad);
    for (size_t i = 0; i < MAX_THREADS; i++)
        arena_free(&each.trees[i]);
    return ok;
}
