#include "report/summary.h"

#include "cli/commands.h"
#include "store/committed.h"

bool command_summary(Arena *arena, const Arguments *arguments, Error *err) {
    (void)arena;
    bool csv = arguments->flags & FLAG_CSV, json = arguments->flags & FLAG_JSON;
    if (arguments->words.count != 1)
        return refuse_usage(err, "summary takes one result file", NULL);
    if (csv && json)
        return refuse_usage(err, "choose one of --csv and --json", NULL);
    SummaryOptions options = {.format = csv    ? SUMMARY_CSV
                                        : json ? SUMMARY_JSON
                                               : SUMMARY_TABLE,
                              .shows_each = arguments->flags & FLAG_EACH,
                              .fields = arguments->fields};
    const char *path = arguments->words.items[0];
    return result_verify(path, err) && summary_print(path, options, stdout, err);
}
