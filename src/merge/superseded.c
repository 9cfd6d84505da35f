#include "merge/superseded.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "store/request.h"

static int by_task_and_seed(const void *first, const void *second) {
    const Run *a = *(const Run *const *)first, *b = *(const Run *const *)second;
    if (a->task != b->task)
        return a->task > b->task ? 1 : -1;
    return (a->seed > b->seed) - (a->seed < b->seed);
}

static bool went_on_from_auto(const Difference *length, const Run *run, const Run *shorter) {
    const char *name = "sampling_transitions";
    return length->before && strcmp(length->before, "auto") == 0 &&
           attribute_named(&run->attributes, "resumes").count > 0 &&
           attribute_named(&run->attributes, name).count >
               attribute_named(&shorter->attributes, name).count;
}

// A swept length is a part of its own, so two values of one do not pass for this.
static bool is_longer(const Run *run, const Run *shorter, bool *answer, Error *err) {
    Arena scratch = {0};
    DifferenceList differences;
    bool ok =
        identity_compare(&scratch, ALL_KEYS, shorter->request, run->request, &differences, err);
    const Key *key =
        ok && differences.count == 1 ? key_named(ALL_KEYS, differences.items->part) : NULL;
    *answer =
        key && key->bearing == BEARS_ON_LENGTH &&
        (length_has_grown(differences.items) || went_on_from_auto(differences.items, run, shorter));
    arena_free(&scratch);
    return ok;
}

// `alike` have one task number and seed.
static bool mark_superseded(const Run **alike, size_t count, const Runs *runs, bool *is_dropped,
                            Error *err) {
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < count && !is_dropped[alike[i] - runs->items]; k++)
            TRY(k == i || is_longer(alike[k], alike[i], &is_dropped[alike[i] - runs->items], err));
    return true;
}

bool drop_superseded(Arena *arena, Runs *runs, Error *err) {
    const Run **sorted;
    bool *is_dropped;
    TRY(NEW(arena, sorted, runs->count, err) && NEW(arena, is_dropped, runs->count, err));
    for (size_t i = 0; i < runs->count; i++)
        sorted[i] = &runs->items[i];
    qsort((void *)sorted, runs->count, sizeof(const Run *), by_task_and_seed);
    for (size_t first = 0, end = 0; first < runs->count; first = end) {
        while (end < runs->count && by_task_and_seed(sorted + first, sorted + end) == 0)
            end++;
        TRY(mark_superseded(sorted + first, end - first, runs, is_dropped, err));
    }
    size_t kept = 0;
    const char *example = NULL;
    for (size_t i = 0; i < runs->count; i++)
        if (is_dropped[i])
            example = runs->items[i].path;
        else
            runs->items[kept++] = runs->items[i];
    if (example)
        log_fact("Leaving out %s and any other result of which a longer run is here: %zu in all",
                 example, runs->count - kept);
    runs->count = kept;
    return true;
}
