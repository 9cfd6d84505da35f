#include "merge/merge.h"

#include "base/log.h"
#include "cli/commands.h"

bool command_merge(Arena *arena, const Arguments *arguments, Error *err) {
    const StringList *inputs = &arguments->words;
    if (!arguments->output || inputs->count == 0)
        return refuse_usage(
            err, "name an output and the results, as in: simrun merge -o all.h5 a.h5 b.h5", NULL);
    MergeOptions options = {.overwrite = arguments->flags & FLAG_OVERWRITE,
                            .partial = arguments->flags & FLAG_PARTIAL};
    TRY(merge_results(arena, inputs, arguments->output, options, err));
    log_note("Wrote %s from %zu run%s", arguments->output, inputs->count,
             inputs->count == 1 ? "" : "s");
    return true;
}
