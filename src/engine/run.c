#include "engine/run.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "engine/posterior/posterior.h"

static const struct {
    const char *name;
    bool (*run)(Job *job, Error *err);
    bool (*check)(Job *job, FILE *out, Error *err);
    bool (*show_source)(Job *job, FILE *out, Error *err);
} kinds[] = {
    [KIND_POSTERIOR] = {"posterior", posterior_run, posterior_check, posterior_show_source},
};

static bool write_provenance(Job *job, Error *err) {
    const DeviceInfo *info = job->device_info;
    const char *const texts[][2] = {
        {"simrun_version", PACKAGE_VERSION},
        {"kind", kinds[job->model.kind].name},
        {"configuration", config_text(job->arena, &job->config, err)},
        {"device", info->name},
        {"driver", arena_printf(job->arena, err, "%s %s", info->platform, info->driver)},
        {"build_options", job->build_options},
        {"precision", job->model.real == SCALAR_DOUBLE ? "double" : "single"},
    };
    for (size_t i = 0; i < LENGTH(texts); i++)
        TRY(texts[i][1] && result_set_text(job->result, texts[i][0], texts[i][1], err));
    TRY(result_set_count(job->result, "seed", job->config.run.seed, err));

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

bool run_job(Job *job, bool overwrite, Error *err) {
    TRY(job_load(job, err));
    TRY(destination_claim(job->arena, job->config.output.file,
                          config_origin(&job->config, "output.file"), overwrite, &job->destination,
                          err));
    TRY(job_open_device(job, err));
    job->seconds.startup = clock_seconds() - job->started;
    TRY(kinds[job->model.kind].run(job, err));
    TRY(write_provenance(job, err));
    TRY(result_close(job->result, err));
    return destination_publish(job->destination, err);
}

bool check_job(Job *job, bool show_source, FILE *out, Error *err) {
    if (show_source)
        return job_load(job, err) && kinds[job->model.kind].show_source(job, out, err);
    // Finite differences need all the digits that the device has.
    TRY(job_open_device(job, err));
    if (job->device_info->has_double)
        job->config.device.precision = PRECISION_DOUBLE;
    return job_load(job, err) && kinds[job->model.kind].check(job, out, err);
}
