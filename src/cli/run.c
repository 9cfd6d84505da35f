#include "engine/run.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/run.h"
#include "cli/signals.h"
#include "cli/tasks.h"
#include "cluster/cluster.h"
#include "engine/profile.h"
#include "engine/stop.h"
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
    SummaryOptions options = {.format = SUMMARY_TABLE,
                              .shows_each = true,
                              .max_rows = CLOSING_ROWS,
                              .known = job->analysis};
    double start = clock_seconds();
    bool printed =
        !cluster_is_root() || summary_print(job->config.output.file, options, stdout, err);
    job->profile.summary = clock_seconds() - start;
    if (in_thread)
        pthread_join(closer, NULL);
    else
        job_close(job);
    return printed;
}

// A job that fails is closed.
static bool run_and_tell(Job *job, bool overwrite, Error *err) {
    if (!run_job(job, overwrite, err)) {
        job_close(job);
        return false;
    }
    log_note(job->was_finished ? "%s is finished already; --overwrite runs it again" : "Wrote %s",
             job->config.output.file);
    return true;
}

static bool run_alone(Job *job, bool overwrite, Error *err) {
    job->started = clock_seconds();
    job->skips_finished = !overwrite;
    return run_and_tell(job, overwrite, err);
}

bool run_without_summary(Job *job, bool overwrite, Error *err) {
    TRY(run_alone(job, overwrite, err));
    job_close(job);
    return true;
}

bool run_and_summarise(Job *job, bool overwrite, Error *err) {
    return run_alone(job, overwrite, err) && cluster_agree(close_and_summarise(job, err), err);
}

bool read_single_run(Arena *arena, const Arguments *arguments, Config *config, Error *err) {
    TRY(arguments_config(arena, arguments, config, err));
    return config->sweep.count == 0 ||
           refuse(err, config->sweep.items[0].origin,
                  "this command takes one run; give it a configuration without [sweep]");
}

// The tasks that one process runs.
typedef struct {
    const Sweep *sweep;
    bool overwrite, profile;
    DeviceCache *cache; // NULL for a single task
    size_t ran, failed, first_failed;
} Series;

static bool run_in_arena(Arena *arena, Series *series, size_t task, Error *err) {
    Job job = {.arena = arena,
               .device_cache = series->cache,
               .started = clock_seconds(),
               .profile.is_on = series->profile};
    TRY(sweep_task(arena, series->sweep, task, &job.config, err));
    const char *settings = task_settings_text(arena, &job.config, " = ", "; ", err);
    TRY(settings);
    if (*settings)
        log_fact("Task %zu: %s", task, settings);
    job.skips_finished = !series->overwrite && (*settings || !series->profile);
    TRY(run_and_tell(&job, series->overwrite, err));
    series->ran += !job.was_finished;
    if (job.was_finished && series->cache) {
        job_close(&job);
        return true;
    }
    if (series->cache && cluster_is_root())
        printf("%s%s: %s\n", series->ran > 1 ? "\n" : "", job.config.output.file, settings);
    TRY(cluster_agree(close_and_summarise(&job, err), err));
    if (job.profile.is_on && !job.was_finished && cluster_is_root())
        profile_print(&job);
    return true;
}

static bool run_task(Series *series, size_t task, Error *err) {
    Arena arena = {0};
    bool ok = run_in_arena(&arena, series, task, err);
    arena_free(&arena);
    return ok;
}

// A run that fails leaves the others to go on. Bad input, or a stop, ends them all.
static bool run_all(Series *series, Error *err) {
    size_t tasks = series->sweep->tasks;
    for (size_t task = 0; task < tasks; task++) {
        if (run_task(series, task, err))
            continue;
        if (err->status == STATUS_STOPPED && series->overwrite)
            error_append(err, "\nLeave out --overwrite then, or the finished tasks run again");
        TRY(err->status == STATUS_FAILED && !ferror(stdout));
        log_fact("simrun: %s", err->message);
        device_cache_clear(series->cache); // a kernel's fault can leave its context unusable
        if (series->failed++ == 0)
            series->first_failed = task;
    }
    log_note("Tasks: %zu run, %zu finished earlier, %zu failed. Programs compiled: %zu.",
             series->ran, tasks - series->ran - series->failed, series->failed,
             device_cache_builds(series->cache));
    return series->failed == 0 ||
           fail(err, "%zu of %zu tasks failed; --task %zu runs the first of them again",
                series->failed, tasks, series->first_failed);
}

static bool run_tasks(Arena *arena, const Tasks *tasks, unsigned flags, Error *err) {
    Series series = {.sweep = &tasks->sweep,
                     .overwrite = flags & FLAG_OVERWRITE,
                     .profile = flags & FLAG_PROFILE};
    if (tasks->end - tasks->first == 1)
        return run_task(&series, tasks->first, err);
    TRY(device_cache_new(arena, &series.cache, err));
    bool ok = run_all(&series, err);
    device_cache_clear(series.cache);
    return ok;
}

static bool run_command(Arena *arena, const Arguments *arguments, Error *err) {
    Tasks tasks;
    TRY(tasks_read(arena, arguments, &tasks, err));
    if (arguments->flags & (FLAG_COUNT_TASKS | FLAG_LIST_TASKS) && !cluster_is_root())
        return true;
    if (arguments->flags & FLAG_COUNT_TASKS) {
        printf("%zu\n", tasks.sweep.tasks);
        return true;
    }
    return arguments->flags & FLAG_LIST_TASKS ? tasks_list(&tasks, stdout, err)
                                              : run_tasks(arena, &tasks, arguments->flags, err);
}

bool run_as_cluster(bool (*work)(Arena *, const Arguments *, Error *), Arena *arena,
                    const Arguments *arguments, Error *err) {
    stop_start_clock();
    TRY(signals_listen(err) && cluster_start(err));
    return cluster_finish(work(arena, arguments, err), err);
}

bool command_run(Arena *arena, const Arguments *arguments, Error *err) {
    return run_as_cluster(run_command, arena, arguments, err);
}
