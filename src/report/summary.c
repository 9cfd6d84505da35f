#include "report/summary.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "report/digest.h"

static bool print_table(Arena *arena, const Digest *digest, FILE *out, Error *err) {
    Sheet sheet = digest->sheet;
    sheet.columns = digest->table_columns;
    TRY(sheet_print_table(arena, &sheet, digest->cell_text, out, err));
    if (digest->all_rows > sheet.row_count)
        fprintf(out, "... and %zu more; `simrun summary` lists them all\n",
                digest->all_rows - sheet.row_count);
    fprintf(out, "\n%s", digest->footer.chars);
    return true;
}

static bool print_digest(Arena *arena, const Digest *digest, SummaryFormat format, FILE *out,
                         Error *err) {
    if (format == SUMMARY_TABLE)
        TRY(print_table(arena, digest, out, err));
    else if (format == SUMMARY_CSV)
        TRY(sheet_print_csv(arena, &digest->sheet, out, err));
    else
        TRY(sheet_print_json(&digest->sheet, digest->head, &digest->warnings, out, err));
    if (fflush(out) != 0 || ferror(out))
        return fail(err, "cannot write the summary: %s", strerror(errno));
    for (size_t i = 0; i < digest->warnings.count; i++)
        log_warning((Origin){0}, "%s", digest->warnings.items[i]);
    return true;
}

bool summary_print(const char *path, SummaryOptions options, FILE *out, Error *err) {
    Arena arena = {0};
    Reader *reader = NULL;
    Digest digest = {0};
    bool ok = reader_open(&arena, path, &reader, err) &&
              digest_result(&arena, reader, options.max_rows, &digest, err) &&
              print_digest(&arena, &digest, options.format, out, err);
    digest_close(&digest);
    reader_close(reader);
    arena_free(&arena);
    return ok;
}
