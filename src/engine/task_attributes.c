#include "engine/task_attributes.h"

#include "config/sweep.h"

bool write_task_attributes(Job *job, Error *err) {
    if (job->config.task.settings.count == 0)
        return true;
    const char *settings = task_settings_text(job->arena, &job->config, "\t", "\n", err);
    const char *lines = task_lines_text(job->arena, &job->config, err);
    return settings && lines && result_set_text(job->result, "sweep", settings, err) &&
           result_set_text(job->result, "sweep_lines", lines, err) &&
           result_set_count(job->result, "task", job->config.task.number, err);
}
