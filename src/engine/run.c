#include "engine/run.h"

#include "base/clock.h"
#include "base/files.h"
#include "config/sweep.h"
#include "data/data.h"
#include "engine/chain/chain.h"
#include "engine/checkpoints.h"
#include "engine/diagnose.h"
#include "engine/group_limit.h"
#include "engine/local_arrays.h"
#include "engine/posterior/each/each.h"
#include "engine/posterior/posterior.h"
#include "engine/posterior/replay.h"
#include "engine/precision/precision.h"
#include "engine/provenance.h"
#include "engine/resume.h"
#include "engine/trial/trial.h"
#include "engine/world/world.h"
#include "store/committed.h"
#include "store/final_state.h"

static bool (*const kinds[])(Job *job, Error *err) = {
    [KIND_POSTERIOR] = posterior_run,
    [KIND_WORLD] = world_run,
    [KIND_TRIAL] = trial_run,
    [KIND_CHAIN] = chain_run,
};

static bool run_kind(Job *job, void *unused, Error *err) {
    (void)unused;
    if (job_has_many_fits(job))
        return each_run(job, err);
    return job->fit.path ? replay_run(job, err) : kinds[job->model.kind](job, err);
}

static bool check_inputs_survive(const Job *job, Error *err) {
    const Config *config = &job->config;
    StringList inputs;
    TRY(data_list_files(job->arena, config, &job->model, &inputs, err));
    TRY(!job->fit.path || LIST_PUSH(job->arena, &inputs, job->fit.path, err));
    for (size_t i = 0; i < inputs.count; i++)
        if (is_same_file(config->output.file, inputs.items[i]))
            return refuse(err, config_origin(config, "output.file"),
                          "'%s' is an input of this run; give the result another name",
                          inputs.items[i]);
    return true;
}

static bool take_request(Job *job, Error *err) {
    const char *identity = job_identity(job, err);
    const char *swept = task_settings_text(job->arena, &job->config, "\t", "\nsweep.", err);
    TRY(identity && swept);
    return (job->request =
                *swept ? arena_printf(job->arena, err, "%ssweep.%s\n", identity, swept) : identity);
}

static bool claim_output(Job *job, Error *err) {
    return job->only_measures || !cluster_is_root() ||
           destination_claim(job->arena, job->config.output.file,
                             config_origin(&job->config, "output.file"), job->overwrites,
                             &job->destination, err);
}

static bool close_result(Job *job, Error *err) {
    TRY(committed_describe(job->result, job->result, err));
    TRY(job->config.output.resumable
            ? final_state_attach(job->result, destination_workplace(job->destination), err)
            : result_close(job->result, err));
    return resume_check_result(job, err);
}

static bool publish(Job *job, Error *err) {
    TRY(job_judge(job, err));
    TRY(!job->profile.is_on || meter_read(job->device, &job->profile.readings, err));
    double start = clock_seconds();
    TRY(cluster_meet(err) && write_provenance(job, err));
    TRY(!cluster_is_root() ||
        (close_result(job, err) && destination_publish(job->destination, err)));
    job->profile.publishing = clock_seconds() - start;
    return true;
}

static bool attempt(Job *job, Error *err) {
    return check_local_arrays(job, err) && job_fit_groups(job, run_kind, NULL, err);
}

// A later attempt owes nothing to the first, nor to any stored run that the first went on from.
static bool attempt_with_enough_care(Job *job, const Config *as_asked, Error *err) {
    const DeviceInfo *device = job->device_info;
    job->needs_retries = false;
    bool is_done = cluster_agree(attempt(job, err), err);
    if (is_done || !job->needs_retries)
        return is_done;
    Config config = *as_asked;
    config.device.precision = job->config.device.precision;
    job->config = config;
    job->device_info = device;
    return job_discard_attempt(job, err) && job_reload(job, err) &&
           cluster_agree(attempt(job, err), err);
}

static bool run_in_enough_precision(Job *job, const Config *as_asked, Error *err) {
    const DeviceInfo *device = job->device_info;
    if (attempt_with_enough_care(job, as_asked, err))
        return true;
    job->device_info = device;
    TRY(precision_can_cure(job, err));
    job->config = *as_asked;
    return job_discard_attempt(job, err) && precision_change(job, err) &&
           attempt_with_enough_care(job, as_asked, err);
}

static bool run(Job *job, Error *err) {
    job_open_device_ahead(job);
    TRY(job_load(job, err));
    TRY(check_inputs_survive(job, err));
    TRY(take_request(job, err) && job_look_for_finished(job, err));
    if (job->was_finished)
        return true;
    TRY(job_may_start(job, err));
    TRY(claim_output(job, err) && cluster_meet(err));
    TRY(job_open_device(job, err));
    TRY(job->only_measures || job_show_codes(job, NULL, err));
    const Config as_asked = job->config;
    TRY(job_look_for_unfinished(job, err) && precision_choose(job, err));
    job->seconds.startup = clock_seconds() - job->started;
    if (run_in_enough_precision(job, &as_asked, err) && publish(job, err))
        return true;
    // If another run has taken over, that is the better explanation.
    if (job->keeper && job->destination && err->status == STATUS_FAILED)
        (void)!destination_check_owner(job->destination, err);
    return job->only_measures && err->status == STATUS_STOPPED;
}

bool run_job(Job *job, bool overwrite, Error *err) {
    job->overwrites = overwrite;
    if (cluster_agree(run(job, err), err))
        return true;
    if (err->status == STATUS_FAILED && job->checkpoints.count > 0)
        error_append(err, "\nThe same command resumes from the last checkpoint");
    return false;
}
