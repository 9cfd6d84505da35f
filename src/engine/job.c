#include "engine/job.h"

#include "base/clock.h"
#include "base/log.h"
#include "data/data.h"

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
    return data_bind(sources, &job->model, job->data, err);
}

bool job_load(Job *job, Error *err) {
    TRY(model_read(job->arena, &job->config, &job->model, err));
    DataSources *sources = NULL;
    bool bound = data_open(job->arena, &job->config, &job->model, &sources, err) &&
                 bind_data(job, sources, err);
    data_close(sources);
    return bound && model_check_subscripts(&job->model, job->data, err);
}

bool job_open_device(Job *job, Error *err) {
    Catalog catalog;
    TRY(catalog_read(job->arena, &catalog, err));
    TRY(catalog_choose(job->arena, &catalog, &job->config, &job->device_info, err));
    const DeviceInfo *info = job->device_info;
    log_fact("Device: %s (platform %zu, device %zu)", info->name, info->platform_number,
             info->number);
    if (job->config.device.precision == PRECISION_DOUBLE && !info->has_double)
        return refuse(err, config_origin(&job->config, "device.precision"),
                      "%s has no double precision; use precision = single, or another device",
                      info->name);
    return device_open(job->arena, info, job->device_cache, &job->device, err);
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
    Kernel *prepare;
    TRY(program_kernel(program, "simrun_prepare", &prepare, err));
    TRY(kernel_launch(prepare, (Grid){1, 1}, &BUFFER_ARGUMENT(job->data_buffer), 1, err));
    TRY(buffer_read(job->data_buffer, 0, bytes, job->data, err));
    return data_check_derived(&job->model, job->data, err);
}

bool job_build(Job *job, Source *source, AddressSpace shared, Program **program, Error *err) {
    double start = clock_seconds();
    if (model_function(&job->model, "prepare"))
        source_include(source, "engine/prepare.cl");
    Text text = {.arena = job->arena};
    program_write_options(job->device_info, (Dialect){job->model.real, shared}, &text);
    model_write_options(&job->model, &text);
    const char *options = text_finish(&text, err);
    TRY(options && program_build(job->device, source, options, program, err));
    job->seconds.build += clock_seconds() - start;
    if (job->data_buffer)
        return true;
    job->build_options = options;
    return put_data_on_device(job, *program, err);
}

bool job_create_result(Job *job, double bytes, Error *err) {
    TRY(destination_check_room(job->destination, bytes + (double)data_bytes(job), err));
    TRY(result_create(job->arena, destination_working_file(job->destination), &job->result, err));
    TRY(result_put_model(job->result, &job->model, err));
    return result_put_struct(job->result, "constant_data", model_struct(&job->model, "Data"),
                             job->data, err);
}

void job_close(Job *job) {
    result_abandon(job->result);
    destination_release(job->destination);
    device_close(job->device);
}
