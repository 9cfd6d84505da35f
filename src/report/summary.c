#include "report/summary.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "report/parallel.h"
#include "report/rows.h"
#include "report/warnings.h"

static bool print_in_format(const Summary *summary, SummaryFormat format, FILE *out, Error *err) {
    if (format == SUMMARY_TABLE)
        print_table(summary, out);
    else if (format == SUMMARY_CSV)
        print_csv(summary, out);
    else
        TRY(print_json(summary, out, err));
    return (fflush(out) == 0 && !ferror(out)) ||
           fail(err, "cannot write the summary: %s", strerror(errno));
}

static bool summarise(Arena *arena, Reader *reader, SummaryOptions options, FILE *out, Error *err) {
    Analysis analysis;
    Summary summary = {.analysis = &analysis};
    TRY(analyse_posterior(arena, reader, available_threads(), &analysis, err));
    TRY(find_warnings(arena, &analysis, &summary.warnings, err));
    TRY(choose_rows(arena, options.max_rows, &summary, err));
    TRY(print_in_format(&summary, options.format, out, err));
    for (size_t i = 0; i < summary.warnings.count; i++)
        log_warning((Origin){0}, "%s", summary.warnings.items[i]);
    return true;
}

bool summary_print(const char *path, SummaryOptions options, FILE *out, Error *err) {
    Arena arena = {0};
    Reader *reader = NULL;
    bool ok =
        reader_open(&arena, path, &reader, err) && summarise(&arena, reader, options, out, err);
    reader_close(reader);
    arena_free(&arena);
    return ok;
}
