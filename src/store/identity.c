#include "store/identity.h"

#include <inttypes.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/files.h"
#include "base/numbers.h"
#include "base/spelling.h"
#include "config/setting.h"
#include "config/value.h"
#include "store/disk.h"

enum { DIFFERENCES_SHOWN = 12, HASH_DIGITS = 16 };

static void write_hash(Text *text, uint64_t hash) {
    text_printf(text, "\t%016" PRIx64 "\n", hash);
}

// Padding between the numbers stays out of it.
static uint64_t hash_field(const Field *field, const char *data) {
    XXH3_state_t state;
    XXH3_64bits_reset(&state);
    size_t run = field_is_dense(field) ? field->count : 1;
    for (size_t i = 0; i < field->count; i += run)
        XXH3_64bits_update(&state, data + field_offset(field, i), run * scalar_size(field->type));
    return XXH3_64bits_digest(&state);
}

// A control character in a file's name would break the lines.
static void write_name(Text *text, const char *name) {
    for (; *name; name++)
        text_append(text, (unsigned char)*name < ' ' ? "?" : name, 1);
}

const char *identity_of_inputs(Arena *arena, const Model *model, const void *data, Error *err) {
    Text text = {.arena = arena};
    for (size_t i = 0; i < model->files.count; i++) {
        const ModelFile *file = &model->files.items[i];
        if (i == 0) {
            text_printf(&text, "model");
        } else {
            text_printf(&text, "include %zu, ", i);
            write_name(&text, path_name(file->path));
        }
        write_hash(&text, XXH3_64bits(file->text, strlen(file->text)));
    }
    if (model->robot) {
        text_printf(&text, "robot");
        write_hash(&text, robot_fingerprint(model->robot));
    }
    for (const Size *size = model->sizes.items; size != LIST_END(model->sizes); size++) {
        text_printf(&text, "sizes.%s\t%zu\n", size->name, size->value);
        if (!size->labels)
            continue;
        uint64_t hash = 0;
        for (size_t i = 0; i < size->value; i++)
            hash = XXH3_64bits_withSeed(size->labels[i], strlen(size->labels[i]), hash);
        text_printf(&text, "labels of %s", size->name);
        write_hash(&text, hash);
    }
    const Layout *layout = model_struct(model, "Data");
    for (const Field *field = layout->fields.items; field != LIST_END(layout->fields); field++) {
        if (field->marks.derived)
            continue;
        text_printf(&text, "data.%s", field->name);
        write_hash(&text, hash_field(field, data));
    }
    return text_finish(&text, err);
}

const char *identity_with(Arena *arena, const char *lines, const char *part, const void *bytes,
                          size_t count, Error *err) {
    if (!lines)
        return NULL;
    Text text = {.arena = arena};
    text_printf(&text, "%s%s", lines, part);
    write_hash(&text, XXH3_64bits(bytes, count));
    return text_finish(&text, err);
}

// A file that cannot be read hashes as empty. Whoever needs it says what is wrong with it.
static uint64_t hash_of_input(const char *path) {
    uint64_t hash = 0;
    return hash_file(path, SIZE_MAX, &hash) ? hash : 0;
}

static bool write_entries(Text *text, const Key *key, const EntryList *entries, Error *err) {
    for (const Entry *entry = entries->items; entry != LIST_END(*entries); entry++) {
        const char *words = entry->value;
        uint64_t contents = 0;
        if (entry_is_reference(entry)) {
            Reference reference;
            TRY(entry_reference(text->arena, entry, &reference, err));
            contents = hash_of_input(reference.path);
            words = reference.part ? reference.part : "";
        }
        text_printf(text, "%s.", key->section);
        write_name(text, entry->name);
        write_hash(text, XXH3_64bits_withSeed(words, strlen(words), contents));
    }
    return true;
}

static bool write_setting(Text *text, const Key *key, const Config *config, Error *err) {
    const void *member = (const char *)config + key->offset;
    if (key->type == KEY_ENTRIES)
        return write_entries(text, key, member, err);
    if (key->type == KEY_INPUT_PATH && *(const char *const *)member) {
        text_printf(text, "%s.%s", key->section, key->name);
        write_hash(text, hash_of_input(*(const char *const *)member));
        return true;
    }
    Text line = {.arena = text->arena};
    TRY(setting_write(&line, key, config, "", err) && text_finish(&line, err));
    if (line.length)
        text_printf(text, "%s.%s\t%s", key->section, key->name, strstr(line.chars, " = ") + 3);
    return true;
}

// The inputs' own lines speak for the first two sections.
static bool is_beside_the_point(const Key *key) {
    return word_among(key->section, "sizes data sweep") || key->bearing == BEARS_ON_NOTHING;
}

const char *identity_of_settings(Arena *arena, const Config *config, const char *kind, Error *err) {
    Text text = {.arena = arena};
    for (const Key *key = config_keys; key < config_keys + config_key_count; key++)
        if (!is_beside_the_point(key) && setting_is_in_use(key, config, kind) &&
            !write_setting(&text, key, config, err))
            return NULL;
    return text_finish(&text, err);
}

static Difference *find_part(const DifferenceList *parts, const char *name, size_t likely) {
    for (size_t i = 0; i < parts->count; i++) {
        Difference *part = &parts->items[(likely + i) % parts->count];
        if (strcmp(part->part, name) == 0)
            return part;
    }
    return NULL;
}

static bool read_parts(Arena *arena, const char *identity, bool is_after, DifferenceList *parts,
                       Error *err) {
    char *rest = arena_strndup(arena, identity, strlen(identity), err);
    TRY(rest);
    size_t number = 0;
    for (char *value; (value = strsep(&rest, "\n")); number++) {
        const char *name = strsep(&value, "\t");
        if (!value)
            continue;
        Difference *known = is_after ? find_part(parts, name, number) : NULL;
        Difference part = {name, is_after ? NULL : value, is_after ? value : NULL};
        if (known)
            known->after = value;
        else
            TRY(LIST_PUSH(arena, parts, part, err));
    }
    return true;
}

static bool has_section(const char *identity, const char *section) {
    size_t length = strlen(section);
    for (const char *line = identity; (line = strchr(line, '\n'));)
        if (strncmp(++line, section, length) == 0 && line[length] == '.')
            return true;
    return false;
}

// An identity lacks a key because its release did, or because the key's section was switched off.
static const char *implied_value(const Key *key, const char *identity) {
    if (!key || (key_section(key).is_switch && !has_section(identity, key->section)))
        return NULL;
    return key->former ? key->former : key->fallback;
}

bool identity_compare(Arena *arena, KeyTable keys, const char *before, const char *after,
                      DifferenceList *differences, Error *err) {
    DifferenceList parts = {0};
    *differences = (DifferenceList){0};
    TRY(read_parts(arena, before, false, &parts, err));
    TRY(read_parts(arena, after, true, &parts, err));
    for (size_t i = 0; i < parts.count; i++) {
        Difference part = parts.items[i];
        if (!part.before)
            part.before = implied_value(key_named(keys, part.part), before);
        if (!part.after)
            part.after = implied_value(key_named(keys, part.part), after);
        if (!part.before || !part.after || strcmp(part.before, part.after) != 0)
            TRY(LIST_PUSH(arena, differences, part, err));
    }
    return true;
}

const Difference *difference_in(const DifferenceList *differences, const char *part) {
    return find_part(differences, part, 0);
}

bool identity_part_is_swept(const char *part) {
    return strncmp(part, "sweep.", strlen("sweep.")) == 0;
}

static bool is_hash(const Difference *difference, const char *value) {
    return value && strcmp(difference->part, "run.seed") != 0 && strlen(value) == HASH_DIGITS &&
           strspn(value, "0123456789abcdef") == HASH_DIGITS;
}

static const char *shown(const Difference *difference, const char *value) {
    return !value ? "none" : is_hash(difference, value) ? "given" : value;
}

const char *identity_describe(Arena *arena, const DifferenceList *differences, const char *link,
                              Error *err) {
    Text text = {.arena = arena};
    for (size_t i = 0; i < min_size(differences->count, DIFFERENCES_SHOWN); i++) {
        const Difference *one = &differences->items[i];
        if (is_hash(one, one->before) && is_hash(one, one->after))
            text_printf(&text, "\n  %s: other contents", one->part);
        else
            text_printf(&text, "\n  %s: %s%s%s", one->part, shown(one, one->before), link,
                        shown(one, one->after));
    }
    if (differences->count > DIFFERENCES_SHOWN)
        text_printf(&text, "\n  and %zu more", differences->count - DIFFERENCES_SHOWN);
    return text_finish(&text, err);
}
