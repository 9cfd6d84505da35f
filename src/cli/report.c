#include <string.h>

#include "base/log.h"
#include "cli/commands.h"
#include "report/page/page.h"
#include "store/committed.h"

// model.h5 gives model.html.
static const char *default_page(Arena *arena, const char *result, Error *err) {
    const char *ending = strrchr(result, '.');
    size_t kept = ending && strcmp(ending, ".h5") == 0 ? (size_t)(ending - result) : strlen(result);
    return arena_printf(arena, err, "%.*s.html", (int)kept, result);
}

bool command_report(Arena *arena, const Arguments *arguments, Error *err) {
    if (arguments->words.count != 1)
        return refuse_usage(err, "report takes one result file", NULL);
    const char *result = arguments->words.items[0];
    const char *page = arguments->output ? arguments->output : default_page(arena, result, err);
    TRY(page && result_verify(result, err) && page_write(result, page, err));
    log_note("Wrote %s", page);
    return true;
}
