#include "engine/run.h"

#include "base/clock.h"
#include "base/log.h"
#include "cli/commands.h"
#include "report/summary.h"

enum { CLOSING_ROWS = 40 };

bool command_run(Arena *arena, const Arguments *arguments, Error *err) {
    Job job = {.arena = arena, .started = clock_seconds()};
    TRY(arguments_config(arena, arguments, &job.config, err));
    bool ran = run_job(&job, arguments->flags & FLAG_OVERWRITE, err);
    job_close(&job);
    TRY(ran);
    log_note("Wrote %s", job.config.output.file);
    SummaryOptions options = {.format = SUMMARY_TABLE, .max_rows = CLOSING_ROWS};
    return summary_print(job.config.output.file, options, stdout, err);
}
