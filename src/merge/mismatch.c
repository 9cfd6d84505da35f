#include "merge/mismatch.h"

#include <string.h>

#include "base/numbers.h"
#include "store/identity.h"

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool sweeps_any(const AttributeList *swept, const char *start) {
    for (size_t i = 0; i < swept->count; i++)
        if (starts_with(swept->items[i].name, start))
            return true;
    return false;
}

static bool is_size(const char *part) {
    return starts_with(part, "sizes.") || starts_with(part, "labels of ");
}

// An array's length may set a size, and a size shapes other arrays.
static bool follows_from(const AttributeList *swept, const Difference *difference,
                         bool shapes_differ) {
    const char *part = difference->part;
    bool has_other_files = sweeps_any(swept, "model.data");
    if (strcmp(part, "model") == 0 || starts_with(part, "include "))
        return false;
    if (attribute_named(swept, part).type)
        return true;
    if (is_size(part))
        return has_other_files || sweeps_any(swept, "data.") || sweeps_any(swept, "sizes.");
    if (starts_with(part, "data."))
        return has_other_files || shapes_differ;
    return false;
}

static bool is_pair(const Difference *difference, const char *one, const char *other) {
    return difference->before && difference->after && strcmp(difference->before, one) == 0 &&
           strcmp(difference->after, other) == 0;
}

// What a release did before a key had "auto" counts as a choice of it.
static bool was_asked_for(const Difference *requested) {
    const Key *key = requested ? key_named(ALL_KEYS, requested->part) : NULL;
    return requested &&
           !(key && key->former &&
             (is_pair(requested, key->former, "auto") || is_pair(requested, "auto", key->former)));
}

// A run that was made longer keeps its first schedule, which changes what its chains sample.
static bool is_other_schedule(const Run *first, const Run *other, const AttributeList *swept,
                              const char *part) {
    static const char *const causes[] = {"mcmc.warmup", "mcmc.draws", "mcmc.thin", "anneal."};
    for (size_t i = 0; i < LENGTH(causes); i++)
        TRY(!sweeps_any(swept, causes[i]));
    return strcmp(part, "anneal.sweeps") == 0 &&
           attribute_named(&first->attributes, "anneal_sweeps").count !=
               attribute_named(&other->attributes, "anneal_sweeps").count;
}

// A setting that both runs left to "auto" may have been settled differently.
static bool compare(Arena *arena, const Run *first, const Run *other, const AttributeList *swept,
                    Error *err) {
    DifferenceList all, requested, unexplained = {0};
    TRY(identity_compare(arena, ALL_KEYS, first->request, other->request, &requested, err));
    TRY(identity_compare(arena, ALL_KEYS, first->identity, other->identity, &all, err));
    // The same data have other hashes in another precision, which "auto" may choose for one task.
    bool shapes_differ = swept->count > 0 && difference_in(&all, "device.precision");
    for (size_t i = 0; i < all.count; i++)
        shapes_differ |= swept->count > 0 && is_size(all.items[i].part);
    for (size_t i = 0; i < all.count; i++)
        if (strcmp(all.items[i].part, "run.seed") != 0 &&
            (was_asked_for(difference_in(&requested, all.items[i].part)) ||
             is_other_schedule(first, other, swept, all.items[i].part)) &&
            !follows_from(swept, &all.items[i], shapes_differ))
            TRY(LIST_PUSH(arena, &unexplained, all.items[i], err));
    if (unexplained.count == 0)
        return true;
    const char *lines = identity_describe(arena, &unexplained, " and ", err);
    return lines && refuse(err, (Origin){0},
                           "cannot merge '%s' and '%s': runs of one model may differ only in seed "
                           "and in the keys of their [sweep], and these differ in%s",
                           first->path, other->path, lines);
}

static bool check_identities(const Run *first, const Run *other, const AttributeList *swept,
                             Error *err) {
    Arena scratch = {0};
    bool ok = compare(&scratch, first, other, swept, err);
    arena_free(&scratch);
    return ok;
}

static bool check_keys_among(const Run *one, const Run *other, Error *err) {
    for (size_t i = 0; i < one->swept.count; i++)
        if (!attribute_named(&other->swept, one->swept.items[i].name).type)
            return refuse(err, (Origin){0},
                          "cannot merge '%s' and '%s': only the first is a task of a sweep over "
                          "%s; run both under the same keys of [sweep]",
                          one->path, other->path, one->swept.items[i].name);
    return true;
}

bool check_same_sweep(const Run *first, const Run *other, Error *err) {
    return check_keys_among(first, other, err) && check_keys_among(other, first, err) &&
           check_identities(first, other, &first->swept, err);
}

bool check_same_point(const Run *first, const Run *other, Error *err) {
    return check_identities(first, other, &(AttributeList){0}, err);
}
