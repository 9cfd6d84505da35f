#include "engine/run.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/numbers.h"
#include "config/sweep.h"
#include "data/data.h"
#include "engine/chain/chain.h"
#include "engine/local_arrays.h"
#include "engine/posterior/posterior.h"
#include "engine/trial/trial.h"
#include "engine/world/world.h"
#include "model/kind.h"

static bool (*const kinds[])(Job *job, Error *err) = {
    [KIND_POSTERIOR] = posterior_run,
    [KIND_WORLD] = world_run,
    [KIND_TRIAL] = trial_run,
    [KIND_CHAIN] = chain_run,
};

static bool write_task(Job *job, Error *err) {
    if (job->config.task.settings.count == 0)
        return true;
    const char *settings = task_settings_text(job->arena, &job->config, "\t", "\n", err);
    return settings && result_set_text(job->result, "sweep", settings, err) &&
           result_set_count(job->result, "task", job->config.task.number, err);
}

static bool write_provenance(Job *job, Error *err) {
    const DeviceInfo *info = job->device_info;
    const char *kind = kind_rules(job->model.kind)->name;
    const char *const texts[][2] = {
        {"simrun_version", PACKAGE_VERSION},
        {"kind", kind},
        {"configuration", config_text(job->arena, &job->config, kind, err)},
        {"device", info->name},
        {"driver", arena_printf(job->arena, err, "%s %s", info->platform, info->driver)},
        {"build_options", job->build_options},
        {"precision", job->model.real == SCALAR_DOUBLE ? "double" : "single"},
    };
    for (size_t i = 0; i < LENGTH(texts); i++)
        TRY(texts[i][1] && result_set_text(job->result, texts[i][0], texts[i][1], err));
    TRY(result_set_count(job->result, "seed", job->config.run.seed, err) && write_task(job, err));

    const struct {
        const char *name;
        double seconds;
    } timings[] = {
        {"seconds_startup", job->seconds.startup},
        {"seconds_derive", job->seconds.derive},
        {"seconds_build", job->seconds.build},
        {"seconds_warmup", job->seconds.warmup},
        {"seconds_sampling", job->seconds.sampling},
        {"seconds_total", clock_seconds() - job->started},
    };
    for (size_t i = 0; i < LENGTH(timings); i++)
        TRY(result_set_number(job->result, timings[i].name, timings[i].seconds, err));
    return true;
}

static bool check_inputs_survive(const Job *job, Error *err) {
    const Config *config = &job->config;
    StringList inputs;
    TRY(data_list_files(job->arena, config, &job->model, &inputs, err));
    for (size_t i = 0; i < inputs.count; i++)
        if (is_same_file(config->output.file, inputs.items[i]))
            return refuse(err, config_origin(config, "output.file"),
                          "'%s' is an input of this run; give the result another name",
                          inputs.items[i]);
    return true;
}

bool run_job(Job *job, bool overwrite, Error *err) {
    TRY(job_load(job, err));
    TRY(check_inputs_survive(job, err));
    TRY(destination_claim(job->arena, job->config.output.file,
                          config_origin(&job->config, "output.file"), overwrite, &job->destination,
                          err));
    TRY(job_open_device(job, err));
    TRY(check_local_arrays(job, err));
    job->seconds.startup = clock_seconds() - job->started;
    TRY(kinds[job->model.kind](job, err));
    TRY(write_provenance(job, err));
    TRY(result_close(job->result, err));
    return destination_publish(job->destination, err);
}
