#include "cli/commands.h"

#include "base/files.h"
#include "cli/run.h"
#include "store/committed.h"

static bool predict(Arena *arena, const Arguments *arguments, Error *err) {
    if (arguments->words.count < 2)
        return refuse_usage(
            err, "name a fit and a configuration, as in: simrun predict fit.h5 new.ini", NULL);
    const char *fit = arguments->words.items[0], *name = path_name(fit);
    Arguments rest = *arguments;
    rest.words.items++;
    rest.words.count--;
    Job job = {.arena = arena, .fit.path = fit};
    TRY(result_verify(fit, err) && read_single_run(arena, &rest, &job.config, err));
    job.config.init.count = 0;
    if (!arguments->output)
        TRY(job.config.output.file = arena_printf(arena, err, "%.*s.predictions.h5",
                                                  (int)(path_ending(name) - name), name));
    return run_and_summarise(&job, arguments->flags & FLAG_OVERWRITE, err);
}

bool command_predict(Arena *arena, const Arguments *arguments, Error *err) {
    return run_as_cluster(predict, arena, arguments, err);
}
