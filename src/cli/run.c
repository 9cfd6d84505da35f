#include "engine/run.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/tasks.h"
#include "report/summary.h"

enum { CLOSING_ROWS = 40 };

static void *close_job(void *job) {
    job_close(job);
    return NULL;
}

// A GPU's driver takes about as long to let go as the summary takes, so they run side by side.
static bool close_and_summarise(Job *job, Error *err) {
    pthread_t closer;
    bool in_thread = pthread_create(&closer, NULL, close_job, job) == 0;
    SummaryOptions options = {.format = SUMMARY_TABLE, .max_rows = CLOSING_ROWS};
    bool printed = summary_print(job->config.output.file, options, stdout, err);
    if (in_thread)
        pthread_join(closer, NULL);
    else
        job_close(job);
    return printed;
}

static bool announce(Arena *arena, const Config *config, Error *err) {
    const char *settings = task_settings_text(arena, config, " = ", "; ", err);
    TRY(settings);
    if (*settings)
        log_fact("Task %zu: %s", config->task.number, settings);
    return true;
}

static bool run_task(Job *job, const Arguments *arguments, Error *err) {
    TRY(announce(job->arena, &job->config, err));
    if (!run_job(job, arguments->flags & FLAG_OVERWRITE, err)) {
        job_close(job);
        return false;
    }
    log_note("Wrote %s", job->config.output.file);
    return close_and_summarise(job, err);
}

static bool run_tasks(const Tasks *tasks, const Arguments *arguments, Error *err) {
    bool ok = true;
    for (size_t task = tasks->first; ok && task < tasks->end; task++) {
        Arena arena = {0};
        Job job = {.arena = &arena, .started = clock_seconds()};
        ok = sweep_task(&arena, &tasks->sweep, task, &job.config, err) &&
             run_task(&job, arguments, err);
        arena_free(&arena);
    }
    return ok;
}

bool command_run(Arena *arena, const Arguments *arguments, Error *err) {
    Tasks tasks;
    TRY(tasks_read(arena, arguments, &tasks, err));
    if (arguments->flags & FLAG_COUNT_TASKS) {
        printf("%zu\n", tasks.sweep.tasks);
        return true;
    }
    return arguments->flags & FLAG_LIST_TASKS ? tasks_list(&tasks, stdout, err)
                                              : run_tasks(&tasks, arguments, err);
}
