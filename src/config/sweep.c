#include "config/sweep.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "config/sweep_values.h"
#include "config/value.h"

static Entry setting_of(const SweptKey *key, size_t value) {
    Entry setting = key->line;
    setting.value = key->values.items[value];
    return setting;
}

static bool check_values(const SweptKey *key, Error *err) {
    bool ok = true;
    for (size_t i = 0; ok && i < key->values.count; i++) {
        Entry setting = setting_of(key, i);
        ok = config_check_setting(&setting, err);
    }
    return ok;
}

bool sweep_read(Arena *arena, const Config *config, Sweep *sweep, Error *err) {
    *sweep = (Sweep){.config = config, .tasks = 1};
    for (size_t i = 0; i < config->sweep.count; i++) {
        SweptKey key = {.line = config->sweep.items[i]};
        TRY(sweep_values_read(arena, &key.line, sweep->tasks, &key.values, err));
        TRY(check_values(&key, err) && LIST_PUSH(arena, &sweep->keys, key, err));
        sweep->tasks *= key.values.count;
    }
    return true;
}

static size_t value_in_task(const Sweep *sweep, size_t key, size_t task) {
    for (size_t later = key + 1; later < sweep->keys.count; later++)
        task /= sweep->keys.items[later].values.count;
    return task % sweep->keys.items[key].values.count;
}

const char *sweep_value_in_task(const Sweep *sweep, size_t key, size_t task) {
    return sweep->keys.items[key].values.items[value_in_task(sweep, key, task)];
}

// Numbers have no leading zeros, so that a task keeps its name when the sweep grows.
static const char *output_of_task(Arena *arena, const char *path, size_t task, Error *err) {
    const char *ending = path_ending(path);
    return arena_printf(arena, err, "%.*s.task%zu%s", (int)(ending - path), path, task, ending);
}

bool sweep_task(Arena *arena, const Sweep *sweep, size_t task, Config *config, Error *err) {
    EntryList settings = {0};
    for (size_t i = 0; i < sweep->keys.count; i++) {
        Entry setting = setting_of(&sweep->keys.items[i], value_in_task(sweep, i, task));
        TRY(LIST_PUSH(arena, &settings, setting, err));
    }
    TRY(config_vary(arena, sweep->config, &settings, config, err));
    config->task.number = task;
    config->task.settings = settings;
    config->task.lines = sweep->config->sweep;
    // A name that ends in a slash stays as it is, to be refused as a folder.
    if (settings.count > 0 && *path_name(config->output.file))
        TRY(config->output.file = output_of_task(arena, config->output.file, task, err));
    return true;
}

bool sweep_only_reseeds(const Sweep *sweep, size_t task) {
    for (size_t i = 0; i < sweep->keys.count; i++)
        if (strcmp(sweep->keys.items[i].line.name, "run.seed") == 0)
            return value_in_task(sweep, i, task) > 0;
    return false;
}

const char *task_settings_text(Arena *arena, const Config *config, const char *equals,
                               const char *between, Error *err) {
    Text text = {.arena = arena};
    for (size_t i = 0; i < config->task.settings.count; i++) {
        const Entry *setting = &config->task.settings.items[i];
        const char *value = value_unquote(arena, setting->value, strlen(setting->value), err);
        if (!value)
            return NULL;
        text_printf(&text, "%s%s%s%s", i ? between : "", setting->name, equals, value);
    }
    return text_finish(&text, err);
}

// A tab stands for a line break within a list, and reads the same.
const char *task_lines_text(Arena *arena, const Config *config, Error *err) {
    Text text = {.arena = arena};
    for (size_t i = 0; i < config->task.lines.count; i++) {
        const Entry *line = &config->task.lines.items[i];
        text_printf(&text, "%s%s\t", i ? "\n" : "", line->name);
        for (const char *c = line->value; *c; c++)
            text_append(&text, *c == '\n' ? "\t" : c, 1);
    }
    return text_finish(&text, err);
}

bool sweep_of_lines(Arena *arena, const char *lines, Origin origin, Sweep *sweep, Error *err) {
    *sweep = (Sweep){.tasks = 1};
    char *rest = arena_printf(arena, err, "%s", lines);
    TRY(rest);
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, "\t");
        SweptKey key = {.line = {.name = name, .value = line ? line : "", .origin = origin}};
        TRY(sweep_values_read(arena, &key.line, sweep->tasks, &key.values, err));
        for (const char **value = key.values.items; value != LIST_END(key.values); value++)
            TRY(*value = value_unquote(arena, *value, strlen(*value), err));
        TRY(LIST_PUSH(arena, &sweep->keys, key, err));
        sweep->tasks *= key.values.count;
    }
    return true;
}
