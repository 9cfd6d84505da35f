#include "engine/posterior/replay.h"

#include <string.h>

#include "base/log.h"
#include "base/numbers.h"
#include "engine/checkpoints.h"
#include "engine/posterior/draws.h"
#include "engine/posterior/predictions.h"
#include "engine/posterior/stored_fit.h"
#include "engine/precision/precision.h"
#include "engine/progress.h"

typedef struct {
    Chains chains; // `sampled` counts the draws that are done
    Draws draws;
    Reader *reader;
    StoredDrawsList stored;
    char *params, *values; // for a batch: its structs, and one field of them
    bool is_finished;
} Replay;

// There are no chains at which to compare the two precisions.
static bool check_precision(const Replay *replay, Error *err) {
    const Job *job = replay->chains.job;
    bool is_double = replay->stored.items[0].field.type == SCALAR_DOUBLE;
    return !job->precision.may_change || !(is_double || job->device_info->has_double) ||
           precision_demand(job, err, "predictions from stored draws are not tested in single");
}

static bool build(Replay *replay, Error *err) {
    Chains *chains = &replay->chains;
    Job *job = chains->job;
    Plan *plan = &chains->plan;
    Draws *draws = &replay->draws;
    Source source;
    *plan = (Plan){.sampler = &metropolis_sampler,
                   .move = &metropolis_move,
                   .chains = job->config.mcmc.chains};
    TRY(plan_parameters(job, plan, err) && plan_write_model(job, plan, false, &source, err) &&
        plan_layout(job, plan, 1, err));
    TRY(job_share_chains(job, plan->chains, plan->group_chains, &chains->share, err));
    plan_write_macros(job, plan, &source);
    TRY(draws_plan(draws, &source, err));
    BufferRequest batch = {&draws->recorder.batch, draws->batch_bytes, "one draw of all chains"};
    size_t bytes = draws->recorder.room * model_struct(&job->model, "Params")->bytes;
    return chains_open(chains, &source, (ChainsExtras){(double)bytes, draws->emitters, &batch, 1},
                       err) &&
           NEW(job->arena, replay->params, bytes, err) &&
           NEW(job->arena, replay->values, bytes, err);
}

static bool stage_draws(Replay *replay, DrawRange range, Error *err) {
    const Layout *params = model_struct(&replay->chains.job->model, "Params");
    size_t items = range.chains * range.draws;
    for (const Field *field = params->fields.items; field != LIST_END(params->fields); field++) {
        if (field->marks.derived || field->count == 0)
            continue;
        size_t size = scalar_size(field->type);
        TRY(reader_read_draws(stored_draws_named(&replay->stored, field->name), range, field->type,
                              replay->values, err));
        for (size_t k = 0; k < field->count; k++) {
            char *place = replay->params + field_offset(field, k);
            for (size_t i = 0; i < items; i++)
                memcpy(place + i * params->bytes, replay->values + (i * field->count + k) * size,
                       size);
        }
    }
    return buffer_write(replay->chains.draws, 0, items * params->bytes, replay->params, err);
}

// HDF5 serves one thread at a time, so a batch is written before the next is read.
static bool replay_batch(Replay *replay, Error *err) {
    Chains *chains = &replay->chains;
    Recorder *recorder = &replay->draws.recorder;
    size_t first = chains->sampled, count = recorder_batch_from(recorder, first);
    TRY(stage_draws(replay, (DrawRange){chains->share.first, chains->share.count, 1, first, count},
                    err));
    chains->launch.first = (unsigned)first;
    chains->launch.count = (unsigned)count;
    chains->sampled += count;
    return chains_launch_on(chains, replay->draws.emit, replay->draws.emitters, recorder->batch,
                            err) &&
           recorder_take_batch(recorder, first, count, count, err) && recorder_wait(recorder, err);
}

static bool flush(void *run, size_t *committed, Error *err) {
    (void)err;
    *committed = ((Replay *)run)->chains.sampled;
    return true;
}

static bool keep(void *run, Snapshot *snapshot, Error *err) {
    Chains *chains = &((Replay *)run)->chains;
    return KEEP(snapshot, "sampled", chains->sampled, err) &&
           predictions_keep(chains, snapshot, err);
}

// The draws are no better than the fit's, so what its verdict rests on goes with them.
static bool describe(void *run, Error *err) {
    static const char *const texts[] = {"sampler", "doubt"};
    static const char *const counts[] = {"chains_per_superchain", "sampling_transitions",
                                         "sampling_divergences",  "sampling_non_finite",
                                         "sampling_at_limit",     "restarted_chains"};
    Replay *replay = run;
    const Job *job = replay->chains.job;
    for (size_t i = 0; i < LENGTH(texts); i++) {
        const char *text = NULL;
        TRY(reader_get_text(replay->reader, texts[i], &text, err) &&
            (!text || result_set_text(job->result, texts[i], text, err)));
    }
    for (size_t i = 0; i < LENGTH(counts); i++) {
        uint64_t count = i == 0;
        TRY(reader_get_count(replay->reader, counts[i], &count, err) &&
            result_set_count(job->result, counts[i], count, err));
    }
    return result_set_text(job->result, "fit", job->fit.path, err) &&
           predictions_describe(&replay->chains, replay->is_finished, err);
}

static bool replay_all(Replay *replay, Error *err) {
    Chains *chains = replay->draws.chains = &replay->chains;
    Job *job = chains->job;
    size_t draws = job->config.mcmc.draws;
    TRY(reader_list_draws(replay->reader, "posterior", &replay->stored, err));
    TRY(check_precision(replay, err) && build(replay, err) && draws_open(&replay->draws, err));
    TRY(job_begin(job, (Keeper){replay, flush, DRAW_GROUPS, "draw", keep, describe}, err));
    if (job->model.absent.count)
        log_note("The data have no %s, so the likelihood is left out", job->model.absent.items[0]);
    Progress progress =
        progress_start("Predicting", "draws", (double)(draws * chains->plan.chains));
    progress_continue(&progress, (double)(chains->sampled * chains->plan.chains),
                      &job->seconds.sampling);
    while (chains->sampled < draws) {
        TRY(replay_batch(replay, err));
        progress_show(&progress, (double)(chains->sampled * chains->plan.chains));
        TRY(job_pause(job, NULL, err));
    }
    progress_finish(&progress);
    replay->is_finished = true;
    return job_conclude(job, false, err) && describe(replay, err);
}

bool replay_run(Job *job, Error *err) {
    Replay replay = {.chains = {.job = job}};
    bool ok =
        reader_open(job->arena, job->fit.path, &replay.reader, err) && replay_all(&replay, err);
    reader_close(replay.reader);
    return ok;
}
