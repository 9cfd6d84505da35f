#include "cli/tasks.h"

#include "base/log.h"
#include "base/parse.h"
#include "engine/job.h"

bool tasks_read(Arena *arena, const Arguments *arguments, Tasks *tasks, Error *err) {
    Config *config;
    TRY(NEW(arena, config, 1, err) && arguments_config(arena, arguments, config, err));
    TRY(sweep_read(arena, config, &tasks->sweep, err));
    tasks->first = 0;
    tasks->end = tasks->sweep.tasks;
    if (!arguments->task)
        return true;
    uint64_t task;
    if (!parse_count(arguments->task, &task) || task >= tasks->end)
        return config->sweep.count > 0
                   ? refuse(err, (Origin){.file = config->path},
                            "the sweep has tasks 0 to %zu, so there is no task '%.60s'",
                            tasks->end - 1, arguments->task)
                   : refuse(err, (Origin){.file = config->path},
                            "without a [sweep] there is only task 0, and no task '%.60s'",
                            arguments->task);
    tasks->first = task;
    tasks->end = task + 1;
    return true;
}

static bool list_task(Arena *arena, const Sweep *sweep, size_t task, FILE *out, Error *err) {
    Config config;
    TRY(sweep_task(arena, sweep, task, &config, err));
    const char *settings = task_settings_text(arena, &config, "=", "\t", err);
    TRY(settings);
    fprintf(out, "%zu\t%s%s%s\n", task, config.output.file, *settings ? "\t" : "", settings);
    return true;
}

bool tasks_list(const Tasks *tasks, FILE *out, Error *err) {
    bool ok = true;
    for (size_t task = tasks->first; ok && task < tasks->end; task++) {
        Arena scratch = {0};
        ok = list_task(&scratch, &tasks->sweep, task, out, err);
        arena_free(&scratch);
    }
    return ok;
}

// Always false.
static bool blame_task(Arena *arena, const Config *config, Error *err) {
    Error ignored;
    const char *settings = task_settings_text(arena, config, " = ", "; ", &ignored);
    if (settings && *settings)
        error_append(err, "\n  in task %zu: %.400s", config->task.number, settings);
    return false;
}

static bool load_task(const Sweep *sweep, size_t task, Error *err) {
    Arena arena = {0};
    Job job = {.arena = &arena};
    bool ok = sweep_task(&arena, sweep, task, &job.config, err) &&
              (job_load(&job, err) || blame_task(&arena, &job.config, err));
    arena_free(&arena);
    return ok;
}

bool tasks_config_to_check(Arena *arena, const Arguments *arguments, Config *config, Error *err) {
    Tasks tasks;
    TRY(tasks_read(arena, arguments, &tasks, err));
    for (size_t task = tasks.first + 1; task < tasks.end; task++)
        TRY(sweep_only_reseeds(&tasks.sweep, task) || load_task(&tasks.sweep, task, err));
    if (tasks.end - tasks.first > 1)
        log_note("Checking task 0 of %zu. The others load; --task K checks one in full.",
                 tasks.end);
    return sweep_task(arena, &tasks.sweep, tasks.first, config, err);
}
