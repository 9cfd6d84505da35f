#include "report/digest.h"

#include <string.h>

#include "base/numbers.h"
#include "store/stack.h"

static const struct {
    const char *name;
    Digester *digest;
} kinds[] = {
    {"posterior", digest_posterior},
    {"world", digest_world},
    {"trial", digest_trial},
    {"chain", digest_chain},
};

static bool mark_unfinished(const Reader *reader, Digest *digest, Error *err) {
    if (!reader_is_unfinished(reader))
        return true;
    if (digest->head && json_object_set_new(digest->head, "unfinished", json_true()) != 0)
        return fail(err, "out of memory");
    return digest_warn(digest, "the run is unfinished; this is what it had at its last checkpoint",
                       err);
}

bool digest_result(Arena *arena, Reader *reader, size_t max_rows, const Analysis *known,
                   Digest *digest, Error *err) {
    *digest = (Digest){.kind = "posterior", .footer.arena = arena, .known = known};
    TRY(reader_get_text(reader, "kind", &digest->kind, err));
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (strcmp(kinds[i].name, digest->kind) == 0)
            return kinds[i].digest(arena, reader, max_rows, digest, err) &&
                   mark_unfinished(reader, digest, err) && text_finish(&digest->footer, err);
    return refuse(err, (Origin){0}, "the result's kind is '%.60s', which needs a newer simrun",
                  digest->kind);
}

void digest_close(Digest *digest) {
    json_decref(digest->head);
    digest->head = NULL;
}

bool digest_warn(Digest *digest, const char *warning, Error *err) {
    return warning && LIST_PUSH(digest->footer.arena, &digest->warnings, warning, err);
}

bool find_best_seed(Reader *reader, size_t layer, bool *is_best, Error *err) {
    const Stack *stack = reader_stack(reader);
    uint64_t best = 0;
    TRY(reader_get_count(reader, "best_seed", &best, err));
    *is_best = stack->rank > 0 && strcmp(stack->axes[stack->rank - 1].key, "run.seed") == 0 &&
               best == stack_value(stack, layer, stack->rank - 1).count;
    return true;
}

bool find_missing_tasks(Arena *arena, Reader *reader, uint64_t *count, const char **warning,
                        Error *err) {
    *count = 0;
    *warning = NULL;
    TRY(reader_get_count(reader, MISSING_TASKS, count, err));
    return *count == 0 ||
           (*warning = arena_printf(
                arena, err,
                "this is a partial merge, which lacks %ju task%s of its sweep; see /" MISSING_GROUP
                " in the file",
                (uintmax_t)*count, plural(*count)));
}
