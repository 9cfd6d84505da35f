// The whole table as text: a run's settings for its provenance, and the reference for the manual.
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "config/setting.h"

static bool starts_section(size_t row) {
    return row == 0 || strcmp(config_keys[row].section, config_keys[row - 1].section) != 0;
}

static bool write_settings(Text *text, const Config *config, Error *err) {
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder))
        return fail(err, "cannot find the working directory: %s", strerror(errno));
    for (size_t row = 0; row < config_key_count; row++) {
        const Key *key = &config_keys[row];
        const void *member = (const char *)config + key->offset;
        if (key->type == KEY_ENTRIES && ((const EntryList *)member)->count == 0)
            continue;
        if (starts_section(row))
            text_printf(text, "%s[%s]\n", row ? "\n" : "", key->section);
        TRY(setting_write(text, key, config, folder, err));
    }
    return true;
}

const char *config_text(Arena *arena, const Config *config, Error *err) {
    Text text = {.arena = arena};
    return write_settings(&text, config, err) ? text_finish(&text, err) : NULL;
}

void config_write_reference(FILE *file) {
    for (size_t row = 0; row < config_key_count; row++) {
        const Key *key = &config_keys[row];
        if (starts_section(row))
            fprintf(file, "%s### [%s]\n\n| Key | Values | Default | Meaning |\n|---|---|---|---|\n",
                    row ? "\n" : "", key->section);
        fprintf(file, "| `%s` | %s | %s | %s |\n", key->name, setting_values(key).chars,
                key->fallback ? key->fallback : "", key->meaning);
    }
}
