#include "report/summary.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/numbers.h"
#include "report/kinds.h"

static const struct {
    const char *name;
    Summariser *summarise;
} kinds[] = {
    {"posterior", summarise_posterior},
    {"world", summarise_world},
    {"trial", summarise_trial},
    {"chain", summarise_chain},
};

bool summary_finish(const StringList *warnings, FILE *out, Error *err) {
    if (fflush(out) != 0 || ferror(out))
        return fail(err, "cannot write the summary: %s", strerror(errno));
    for (size_t i = 0; i < warnings->count; i++)
        log_warning((Origin){0}, "%s", warnings->items[i]);
    return true;
}

static bool summarise(Arena *arena, Reader *reader, SummaryOptions options, FILE *out, Error *err) {
    const char *kind = "posterior";
    TRY(reader_get_text(reader, "kind", &kind, err));
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (strcmp(kinds[i].name, kind) == 0)
            return kinds[i].summarise(arena, reader, options, out, err);
    return refuse(err, (Origin){0}, "the result's kind is '%.60s', which needs a newer simrun",
                  kind);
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
