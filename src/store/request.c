#include "store/request.h"

#include <string.h>

#include "base/parse.h"
#include "config/setting.h"

// Whether the user asks for what the stored run was asked for. `asked` is how the requests differ.
static bool asks_the_same(const Key *key, const Difference *asked, const Config *config) {
    return !asked || (key && key->former && asked->before &&
                      strcmp(asked->before, key->former) == 0 && !config_has(config, asked->part));
}

// In a section that is a switch, setting one key changes what "auto" means for the others.
static bool is_chosen_anew(KeyTable keys, const Key *key, const DifferenceList *asked,
                           const Config *config) {
    for (size_t i = 0; key_section(key).is_switch && i < asked->count; i++) {
        const Key *other = key_named(keys, asked->items[i].part);
        if (other && strcmp(other->section, key->section) == 0 &&
            other->bearing == BEARS_ON_NUMBERS && !asks_the_same(other, &asked->items[i], config))
            return true;
    }
    return false;
}

bool length_has_grown(const Difference *length) {
    uint64_t before, after;
    return length->before && length->after && parse_count(length->before, &before) &&
           parse_count(length->after, &after) && after > before;
}

// A run that chose its own length can go on to any that it has not passed.
static bool is_within_reach(const Difference *length, size_t reached) {
    uint64_t after;
    return length->before && length->after && strcmp(length->before, "auto") == 0 &&
           parse_count(length->after, &after) && after >= reached;
}

bool request_compare(Arena *arena, KeyTable keys, StoredSettings stored, const char *request,
                     const Config *config, Answer *answer, Error *err) {
    DifferenceList asked, settled;
    Text choices = {.arena = arena};
    *answer = (Answer){0};
    TRY(identity_compare(arena, keys, stored.request, request, &asked, err));
    TRY(identity_compare(arena, keys, stored.identity, request, &settled, err));
    for (const Difference *one = asked.items; one != LIST_END(asked); one++)
        answer->is_reworded |= !asks_the_same(key_named(keys, one->part), one, config);
    for (const Difference *one = settled.items; one != LIST_END(settled); one++) {
        const Key *key = key_named(keys, one->part);
        Bearing bearing = key ? key->bearing : BEARS_ON_NUMBERS;
        const Difference *as_asked = difference_in(&asked, one->part);
        // The data of one request have other hashes once "auto" has chosen double precision.
        if (identity_part_is_swept(one->part) || (!key && !as_asked) ||
            (bearing == BEARS_ON_LAYOUT && stored.is_elsewhere))
            continue;
        if (bearing == BEARS_ON_LENGTH &&
            (length_has_grown(one) || is_within_reach(one, stored.reached)) &&
            (as_asked || config_has(config, one->part)))
            answer->is_longer = true;
        else if (!key || !asks_the_same(key, as_asked, config))
            TRY(LIST_PUSH(arena, &answer->changes, as_asked ? *as_asked : *one, err));
        else if (one->before && !is_chosen_anew(keys, key, &asked, config))
            text_printf(&choices, "%s\t%s\n", one->part, one->before);
    }
    return (answer->choices = text_finish(&choices, err));
}

bool request_adopt(Arena *arena, KeyTable keys, const char *choices, Config *config, Error *err) {
    char *rest = arena_strndup(arena, choices, strlen(choices), err);
    TRY(rest);
    for (char *value; (value = strsep(&rest, "\n")) && *value;) {
        const char *name = strsep(&value, "\t");
        Entry entry = {name, value, config_origin(config, name), NULL};
        TRY(setting_read(arena, key_named(keys, name), &entry, config, err));
    }
    return true;
}
