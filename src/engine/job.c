#include "engine/job.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/numbers.h"
#include "data/cell.h"
#include "data/data.h"
#include "device/squad.h"
#include "engine/faults.h"
#include "engine/posterior/each/sets.h"
#include "engine/posterior/stored_fit.h"
#include "engine/resume.h"
#include "engine/world/protocol.h"
#include "store/identity.h"

static size_t data_bytes(const Job *job) {
    return model_struct(&job->model, "Data")->bytes;
}

static bool bind_data(Job *job, DataSources *sources, Error *err) {
    TRY(model_resolve(&job->model, err));
    job->data = arena_alloc(job->arena, data_bytes(job), 1, err);
    if (!job->data)
        return refuse(err, model_struct(&job->model, "Data")->origin,
                      "Data takes %s, which is more than this machine's memory; check its sizes",
                      bytes_text((double)data_bytes(job)).chars);
    ExactData exact = {0};
    bool is_exact = job->precision.is_auto && job->model.real != SCALAR_DOUBLE;
    TRY(!is_exact || NEW(job->arena, exact.residuals, data_bytes(job) / sizeof(float), err));
    TRY(data_bind(sources, &job->model, job->data, is_exact ? &exact : NULL, err));
    if (is_exact) { // a load in double keeps the reason for it
        job->precision.residuals = exact.residuals;
        job->precision.data_loss = exact.loss;
    }
    job->unprepared = job->data;
    if (!model_function(&job->model, "prepare"))
        return true;
    char *copy;
    TRY(NEW(job->arena, copy, data_bytes(job), err));
    job->unprepared = memcpy(copy, job->data, data_bytes(job));
    return true;
}

static bool load(Job *job, const Config *config, Error *err) {
    TRY(model_read(job->arena, config, &job->model, err));
    TRY(!job->fit.path || stored_fit_advise(job, err));
    DataSources *sources = NULL;
    bool bound = data_open(job->arena, &job->config, &job->model, &sources, err) &&
                 bind_data(job, sources, err);
    data_close(sources);
    TRY(bound);
    if (job->model.kind == KIND_WORLD && job->model.agents > SIMRUN_MOST_AGENTS)
        return refuse(err, model_struct(&job->model, "World")->origin,
                      "AGENTS is %zu, over the limit of %d", job->model.agents, SIMRUN_MOST_AGENTS);
    if (job->prior_path)
        return sets_simulate(job, err);
    if (job->config.model.each)
        return sets_divide(job, err);
    job->model.has_derivatives = config->trial.derivatives.count > 0;
    TRY(model_check(&job->model, job->data, err));
    TRY(job->inputs = identity_of_inputs(job->arena, &job->model, job->data, err));
    return !job->fit.path || stored_fit_compare(job, err);
}

bool job_load(Job *job, Error *err) {
    if (job->data)
        return true;
    job->precision.is_auto |= job->config.device.precision == PRECISION_AUTO;
    if (load(job, &job->config, err))
        return true;
    TRY(job->model.real == SCALAR_FLOAT && err->against_single[0]);
    if (!job->precision.is_auto) {
        error_append(err, "; leave [device] precision at auto");
        return false;
    }
    Config wide = job->config;
    wide.device.precision = PRECISION_DOUBLE;
    job->precision.data_loss = arena_printf(job->arena, err, "%s", err->against_single);
    return job->precision.data_loss && load(job, &wide, err);
}

bool job_reload(Job *job, Error *err) {
    job->data = NULL;
    bool was_muted = log_set_muted(true), loaded = job_load(job, err);
    log_set_muted(was_muted);
    return loaded;
}

bool job_show_codes(const Job *job, FILE *out, Error *err) {
    enum { MOST_SHOWN = 20 };
    const Model *model = &job->model;
    for (const Size *size = model->sizes.items; size != LIST_END(model->sizes); size++) {
        if (!size->labels || !size->value)
            continue;
        Text line = {.arena = job->arena};
        text_printf(&line, "Codes of %s:", size->name);
        for (size_t i = 0; i < min_size(size->value, MOST_SHOWN); i++)
            text_printf(&line, "%s %zu = %s", i ? "," : "", i,
                        cell_text(&(Cell){.text = size->labels[i]}).chars);
        if (size->value > MOST_SHOWN)
            text_printf(&line, ", and %zu more, which the result lists", size->value - MOST_SHOWN);
        TRY(text_finish(&line, err));
        if (out)
            fprintf(out, "%s\n", line.chars);
        else
            log_note("%s", line.chars);
    }
    return true;
}

static bool run_prepare(Job *job, Program *program, Error *err) {
    Kernel *prepare;
    Buffer *report, *work;
    simrun_fault fault;
    size_t earlier = device_buffer_count(job->device), items = max_size(job->prepare.items, 1);
    const BufferRequest requests[] = {
        {&report, sizeof fault, "the result of checks"},
        {&work, (double)job->prepare.work_bytes, "the arrays of prepare"},
    };
    TRY(device_allocate(job->device, requests, LENGTH(requests), (Origin){0}, err));
    TRY(program_kernel(program, "simrun_prepare", &prepare, err));
    const Argument arguments[] = {BUFFER_ARGUMENT(job->data_buffer), BUFFER_ARGUMENT(report),
                                  BUFFER_ARGUMENT(work)};
    TRY(kernel_launch(prepare, (Grid){items, items}, arguments, LENGTH(arguments), err));
    TRY(buffer_read(report, 0, sizeof fault, &fault, err));
    device_release_buffers(job->device, earlier);
    return !fault.check || report_fault(job, fault, err, "in prepare");
}

static bool put_data_on_device(Job *job, Program *program, Error *err) {
    size_t bytes = data_bytes(job);
    BufferRequest request = {&job->data_buffer, (double)bytes, "the data"};
    TRY(device_allocate(job->device, &request, 1, model_struct(&job->model, "Data")->origin, err));
    if (bytes == 0)
        return true;
    TRY(buffer_write(job->data_buffer, 0, bytes, job->data, err));
    if (!model_function(&job->model, "prepare"))
        return true;
    TRY(run_prepare(job, program, err));
    TRY(buffer_read(job->data_buffer, 0, bytes, job->data, err));
    return data_check_derived(&job->model, job->data, err);
}

bool job_compile(Job *job, Source *source, AddressSpace shared, Program **program, Error *err) {
    double start = clock_seconds();
    if (model_function(&job->model, "prepare"))
        source_include(source, "engine/prepare.cl");
    Text text = {.arena = job->arena};
    Dialect dialect = {job->model.real, shared, device_natives_serve(job->device)};
    program_write_options(job->device_info, dialect, &text);
    model_write_options(&job->model, &text);
    if (squad_is_open(job->device))
        text_printf(&text, SQUAD_OPTION);
    TRY(!job->before_build.call ||
        job->before_build.call(job->before_build.context, source, &text, err));
    const char *options = text_finish(&text, err);
    TRY(options && program_build(job->device, source, options, program, err));
    TRY(!job->before_build.conclude || job->before_build.conclude(job->before_build.context, err));
    job->seconds.build += clock_seconds() - start;
    if (!job->data_buffer)
        job->build_options = options;
    return true;
}

bool job_build(Job *job, Source *source, AddressSpace shared, Program **program, Error *err) {
    return job_compile(job, source, shared, program, err) &&
           (job->data_buffer || put_data_on_device(job, *program, err));
}

bool job_share_chains(const Job *job, size_t chains, size_t unit, Share *share, Error *err) {
    *share = cluster_share(chains, unit);
    return divide_up(chains, unit) >= cluster_size() ||
           refuse(err, config_origin(&job->config, "mcmc.chains"),
                  "%zu chains are enough for only %zu of the %zu ranks, which take them %zu at a "
                  "time; use more chains, or fewer ranks",
                  chains, divide_up(chains, unit), cluster_size(), unit);
}

bool job_share_text(Job *job, const char **text, Error *err) {
    size_t bytes = cluster_is_root() ? strlen(*text) + 1 : 0;
    char *copy;
    TRY(cluster_broadcast(&bytes, sizeof bytes, err) && NEW(job->arena, copy, bytes, err));
    if (cluster_is_root())
        memcpy(copy, *text, bytes);
    *text = copy;
    return cluster_broadcast(copy, bytes, err);
}

bool job_discard_attempt(Job *job, Error *err) {
    TRY(device_finish(job->device, err));
    device_release_buffers(job->device, 0);
    resume_close_checkpoint(job);
    result_abandon(job->result);
    bool had_folder = job->result != NULL;
    job->result = NULL;
    job->resumption = NULL;
    job->keeper = NULL;
    job->analysis = NULL;
    job->data_buffer = NULL;
    job->stored.runs = NULL;
    job->stored.is_set_aside &= !had_folder;
    job->needs.disk_bytes = 0;
    job->checkpoints.count = job->resumes = 0;
    job->seconds.warmup = job->seconds.sampling = 0;
    return !had_folder || destination_take_over(job->destination, OLD_WORK_REMOVED, err);
}

void job_close(Job *job) {
    resume_close_checkpoint(job);
    result_abandon(job->result);
    destination_release(job->destination);
    device_close(job->device);
    device_cache_clear(job_opened_ahead(job));
}
