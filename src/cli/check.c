#include "check/check.h"

#include "check/gradients.h"
#include "cli/commands.h"
#include "cli/tasks.h"

bool command_check(Arena *arena, const Arguments *arguments, Error *err) {
    Job job = {.arena = arena};
    TRY(tasks_config_to_check(arena, arguments, &job.config, err));
    if (arguments->flags & FLAG_SHOW_SOURCE)
        return gradients_show(&job, stdout, err);
    return check_job(&job, arguments->only, stdout, err);
}
