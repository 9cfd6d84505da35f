#include "check/gradients.h"
#include "cli/commands.h"
#include "cli/tasks.h"

static bool check_job(Job *job, bool show_source, Error *err) {
    job->config.device.precision = show_source ? job->config.device.precision : PRECISION_DOUBLE;
    TRY(job_load(job, err));
    if (job->model.kind != KIND_POSTERIOR)
        return true;
    return show_source ? gradients_show(job, stdout, err)
                       : job_open_device(job, err) && gradients_compare(job, stdout, err);
}

bool command_check(Arena *arena, const Arguments *arguments, Error *err) {
    Job job = {.arena = arena};
    TRY(tasks_config_to_check(arena, arguments, &job.config, err));
    bool passed = check_job(&job, arguments->flags & FLAG_SHOW_SOURCE, err);
    job_close(&job);
    return passed;
}
