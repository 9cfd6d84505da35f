#include "engine/group_limit.h"

#include <string.h>

static bool lower_limit(Job *job, size_t limit, Error *err) {
    DeviceInfo *info;
    TRY(NEW(job->arena, info, 1, err));
    *info = *job->device_info;
    info->max_group = limit;
    job->device_info = info;
    return true;
}

// The sums of `prepare` may depend on the size of its group, so it runs again on the data as given.
static void forget_prepared(Job *job) {
    if (job->unprepared != job->data)
        memcpy(job->data, job->unprepared, model_struct(&job->model, "Data")->bytes);
    job->data_buffer = NULL;
}

bool job_fit_groups(Job *job, Attempt attempt, void *context, Error *err) {
    const Config as_given = job->config;
    size_t buffers = device_buffer_count(job->device);
    while (!attempt(job, context, err)) {
        size_t limit = device_take_group_limit(job->device);
        if (limit == 0 || limit >= job->device_info->max_group)
            return false;
        job->config = as_given;
        device_release_buffers(job->device, buffers);
        forget_prepared(job);
        TRY(lower_limit(job, limit, err));
    }
    return true;
}
