#include "engine/run.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/commands.h"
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

bool command_run(Arena *arena, const Arguments *arguments, Error *err) {
    Job job = {.arena = arena, .started = clock_seconds()};
    TRY(arguments_config(arena, arguments, &job.config, err));
    if (!run_job(&job, arguments->flags & FLAG_OVERWRITE, err)) {
        job_close(&job);
        return false;
    }
    log_note("Wrote %s", job.config.output.file);
    return close_and_summarise(&job, err);
}
