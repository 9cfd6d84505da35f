#include "cli/commands.h"
#include "engine/run.h"

bool command_check(Arena *arena, const Arguments *arguments, Error *err) {
    Job job = {.arena = arena};
    TRY(arguments_config(arena, arguments, &job.config, err));
    bool passed = check_job(&job, arguments->flags & FLAG_SHOW_SOURCE, stdout, err);
    job_close(&job);
    return passed;
}
