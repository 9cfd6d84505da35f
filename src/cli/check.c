#include "check/check.h"

#include "base/parse.h"
#include "check/editor.h"
#include "check/gradients.h"
#include "cli/commands.h"
#include "cli/tasks.h"

bool command_check(Arena *arena, const Arguments *arguments, Error *err) {
    unsigned modes = arguments->flags & (FLAG_SHOW_SOURCE | FLAG_EDITOR | FLAG_WORLD | FLAG_ONLY);
    if (modes & (modes - 1))
        return refuse_usage(err, "give only one of --only, --world, --editor and --show-source",
                            NULL);
    uint64_t world = 0;
    if (modes == FLAG_WORLD && !parse_count(arguments->world, &world))
        return refuse_usage(err, "--world takes a whole number from 0, not", arguments->world);

    Job job = {.arena = arena};
    TRY(tasks_config_to_check(arena, arguments, &job.config, err));
    if (modes == FLAG_SHOW_SOURCE)
        return gradients_show(&job, stdout, err);
    if (modes == FLAG_EDITOR)
        return editor_write_files(&job, err);
    return modes == FLAG_WORLD ? check_one_world(&job, world, stdout, err)
                               : check_job(&job, arguments->only, stdout, err);
}
