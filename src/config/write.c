// The whole table as text: a run's settings for its provenance, and the reference for the manual.
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "config/setting.h"

static bool starts_section(size_t row) {
    return row == 0 || strcmp(config_keys[row].section, config_keys[row - 1].section) != 0;
}

bool setting_is_in_use(const Key *key, const Config *config, const char *kind) {
    const void *member = (const char *)config + key->offset;
    if (key->type == KEY_ENTRIES)
        return ((const EntryList *)member)->count > 0;
    if (key->switched_by &&
        !*(const bool *)((const char *)config + key_named(ALL_KEYS, key->switched_by)->offset))
        return false;
    return key_serves(key, kind) &&
           (!key_section(key).is_switch || config_has(config, key->section));
}

static bool write_settings(Text *text, const Config *config, const char *kind, Error *err) {
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder))
        return fail(err, "cannot find the working directory: %s", strerror(errno));
    const char *section = "";
    for (const Key *key = config_keys; key < config_keys + config_key_count; key++) {
        if (!setting_is_in_use(key, config, kind))
            continue;
        if (strcmp(section, key->section) != 0)
            text_printf(text, "%s[%s]\n", *section ? "\n" : "", key->section);
        section = key->section;
        TRY(setting_write(text, key, config, folder, err));
    }
    return true;
}

const char *config_text(Arena *arena, const Config *config, const char *kind, Error *err) {
    Text text = {.arena = arena};
    return write_settings(&text, config, kind, err) ? text_finish(&text, err) : NULL;
}

static void write_heading(Section section, FILE *file) {
    fprintf(file, "### [%s]\n\n", section.name);
    if (section.kinds)
        fprintf(file, "Kinds of model: `%s`.\n\n", section.kinds);
    fputs("| Key | Values | Default | Meaning |\n|---|---|---|---|\n", file);
}

void config_write_reference(FILE *file) {
    for (size_t row = 0; row < config_key_count; row++) {
        const Key *key = &config_keys[row];
        if (starts_section(row)) {
            fputs(row ? "\n" : "", file);
            write_heading(key_section(key), file);
        }
        fprintf(file, "| `%s` | %s | %s | %s", key->name, setting_values(key).chars,
                key->fallback ? key->fallback : "", key->meaning);
        if (key->kinds)
            fprintf(file, " For `%s` only.", key->kinds);
        fputs(" |\n", file);
    }
}
