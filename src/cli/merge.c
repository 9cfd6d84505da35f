#include "merge/merge.h"

#include "base/log.h"
#include "cli/commands.h"
#include "store/reader.h"

static bool is_result(Arena *arena, const char *path) {
    Reader *reader = NULL;
    Error ignored;
    bool opened = reader_open(arena, path, &reader, &ignored);
    reader_close(reader);
    return opened;
}

bool command_merge(Arena *arena, const Arguments *arguments, Error *err) {
    const StringList *inputs = &arguments->words;
    if (!arguments->output || inputs->count == 0)
        return refuse_usage(
            err, "name an output and the results, as in: simrun merge -o all.h5 a.h5 b.h5", NULL);
    // Any other file is kept under a numbered name, as it is without --overwrite.
    MergeOptions options = {.overwrite = (arguments->flags & FLAG_OVERWRITE) &&
                                         is_result(arena, arguments->output),
                            .partial = arguments->flags & FLAG_PARTIAL};
    TRY(merge_results(arena, inputs, arguments->output, options, err));
    log_note("Wrote %s from %zu run%s", arguments->output, inputs->count,
             inputs->count == 1 ? "" : "s");
    return true;
}
