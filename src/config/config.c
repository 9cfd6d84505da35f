#include "config/config.h"

#include <string.h>
#include <strings.h>

#include "base/files.h"
#include "base/spelling.h"
#include "config/ini_file.h"
#include "config/setting.h"
#include "config/value.h"

static const Origin command_line = {.file = "command line"};

// A NULL name matches any.
static const Key *find_key(const char *section, const char *name) {
    for (const Key *key = config_keys; key < config_keys + config_key_count; key++)
        if (strcasecmp(key->section, section) == 0 &&
            (!name || key->type == KEY_ENTRIES || strcasecmp(key->name, name) == 0))
            return key;
    return NULL;
}

static Entry *find_entry(const EntryList *entries, const char *name) {
    for (size_t i = 0; i < entries->count; i++)
        if (strcmp(entries->items[i].name, name) == 0)
            return &entries->items[i];
    return NULL;
}

static bool refuse_section(const IniLine *line, Error *err) {
    Nearest nearest = {.wanted = line->section};
    for (size_t row = 0; row < config_key_count; row++)
        nearest_offer(&nearest, config_keys[row].section);
    return refuse(err, line->origin, "unknown section [%.60s]; did you mean [%s]?", line->section,
                  nearest.name);
}

// Suggests the nearest key of the line's own section, unless another has a much nearer one.
static bool refuse_key(const IniLine *line, Error *err) {
    const Key *best = config_keys;
    size_t best_cost = SIZE_MAX;
    for (const Key *key = config_keys; key < config_keys + config_key_count; key++) {
        size_t distance = spelling_distance(line->name, key->name);
        size_t cost = distance + (strcasecmp(key->section, line->section) ? distance + 1 : 0);
        if (key->type != KEY_ENTRIES && cost < best_cost) {
            best = key;
            best_cost = cost;
        }
    }
    if (*line->section)
        refuse(err, line->origin, "unknown key '%.60s' in [%s]", line->name, line->section);
    else
        refuse(err, line->origin, "the key '%.60s' has no section", line->name);
    if (strcasecmp(best->section, line->section) == 0)
        error_append(err, "; did you mean '%s'?", best->name);
    else if (line->origin.file == command_line.file)
        error_append(err, "; did you mean '%s.%s'?", best->section, best->name);
    else
        error_append(err, "; did you mean '%s' in [%s]?", best->name, best->section);
    return false;
}

static bool is_identifier(const char *name) {
    return *name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
                                       "0123456789")];
}

// The line's key as "section.key", in the table's spelling.
static bool name_key(Arena *arena, const IniLine *line, const char **full_name, Error *err) {
    if (*line->section && !find_key(line->section, NULL))
        return refuse_section(line, err);
    const Key *key = find_key(line->section, line->name);
    if (!key)
        return refuse_key(line, err);
    const char *name = key->type == KEY_ENTRIES ? line->name : key->name;
    if (!is_identifier(name))
        return refuse(err, line->origin, "'%.60s' cannot be a name in the model", name);
    *full_name = arena_printf(arena, err, "%s.%s", key->section, name);
    return *full_name != NULL;
}

static bool name_swept_key(Arena *arena, const IniLine *line, const char **full_name, Error *err) {
    const char *dot = strchr(line->name, '.');
    if (!dot || dot == line->name)
        return refuse(err, line->origin,
                      "a swept key is written with its section, as in run.seed or data.%.60s",
                      line->name + (dot != NULL));
    IniLine inner = {arena_strndup(arena, line->name, (size_t)(dot - line->name), err), dot + 1,
                     line->value, line->origin};
    TRY(inner.section && name_key(arena, &inner, full_name, err));
    if (strcmp(*full_name, "output.file") == 0)
        return refuse(err, line->origin,
                      "output.file cannot be swept; each task adds its number to that name");
    return strcasecmp(inner.section, "sweep") != 0 ||
           refuse(err, line->origin, "[sweep] cannot sweep itself; remove 'sweep.'");
}

static bool put_entry(Arena *arena, EntryList *entries, Entry entry, Error *err) {
    Entry *earlier = find_entry(entries, entry.name);
    if (!earlier)
        return LIST_PUSH(arena, entries, entry, err);
    *earlier = entry;
    return true;
}

static void drop_entry(EntryList *entries, const char *name) {
    Entry *entry = find_entry(entries, name);
    if (entry)
        memmove(entry, entry + 1,
                (size_t)(entries->items + --entries->count - entry) * sizeof *entry);
}

// Adds a line to `given` or `sweep`. Only the command line, where `relative_to` is NULL, may
// replace another, and one value there ends the sweep of its key.
static bool give(Arena *arena, const IniLine *line, const char *relative_to, Config *config,
                 Error *err) {
    bool is_swept = strcasecmp(line->section, "sweep") == 0;
    EntryList *entries = is_swept ? &config->sweep : &config->given;
    Entry entry = {"", line->value, line->origin, relative_to};
    TRY((is_swept ? name_swept_key : name_key)(arena, line, &entry.name, err));
    const Entry *earlier = find_entry(entries, entry.name);
    if (earlier && relative_to)
        return refuse(err, line->origin, "'%s' is repeated; line %d already sets it",
                      is_swept ? entry.name : strchr(entry.name, '.') + 1, earlier->origin.line);
    if (!is_swept && !relative_to)
        drop_entry(&config->sweep, entry.name);
    return put_entry(arena, entries, entry, err);
}

static bool check_heading(const IniLine *first, const IniLine *heading, Error *err) {
    if (!find_key(heading->section, NULL))
        return refuse_section(heading, err);
    for (const IniLine *line = first; line < heading; line++)
        if (strcasecmp(line->section, heading->section) == 0)
            return refuse(err, heading->origin, "[%s] is repeated; move its keys under line %d",
                          heading->section, line->origin.line);
    return true;
}

static bool give_file(Arena *arena, Config *config, Error *err) {
    IniLineList lines = {0};
    TRY(ini_file_read(arena, config->path, &lines, err));
    for (size_t i = 0; i < lines.count; i++)
        TRY(lines.items[i].name ? give(arena, &lines.items[i], config->path, config, err)
                                : check_heading(lines.items, &lines.items[i], err));
    return true;
}

static bool give_override(Arena *arena, const char *text, Config *config, Error *err) {
    const char *equals = strchr(text, '=');
    if (!equals)
        return refuse(err, command_line, "expected section.key=value, not '%.60s'", text);
    if (strpbrk(text, "\r\n") || strlen(text) > INI_LINE_BYTES)
        return refuse(err, command_line, "a setting must be one line of at most 64 KiB");
    const char *dot = memchr(text, '.', (size_t)(equals - text)), *name = dot ? dot + 1 : text;
    IniLine line = {value_unquote(arena, text, dot ? (size_t)(dot - text) : 0, err),
                    value_unquote(arena, name, (size_t)(equals - name), err), equals + 1,
                    command_line};
    return line.section && line.name && give(arena, &line, NULL, config, err);
}

static bool read_entry(Arena *arena, const Entry *entry, Config *config, Error *err) {
    size_t dot = strcspn(entry->name, ".");
    const char *section = arena_strndup(arena, entry->name, dot, err);
    return section &&
           setting_read(arena, find_key(section, entry->name + dot + 1), entry, config, err);
}

bool config_check_setting(const Entry *setting, Error *err) {
    Arena scratch = {0};
    bool ok = read_entry(&scratch, setting, &(Config){0}, err);
    arena_free(&scratch);
    return ok;
}

static bool read_defaults(Arena *arena, Config *config, Error *err) {
    for (const Key *key = config_keys; key < config_keys + config_key_count; key++) {
        Entry entry = {.name = arena_printf(arena, err, "%s.%s", key->section, key->name),
                       .value = key->fallback};
        TRY(entry.name);
        if (key->fallback && !find_entry(&config->given, entry.name))
            TRY(setting_read(arena, key, &entry, config, err));
    }
    if (config->output.file)
        return true;
    const char *name = path_name(config->path);
    config->output.file =
        arena_printf(arena, err, "%.*s.h5", (int)(path_ending(name) - name), name);
    return config->output.file != NULL;
}

// Fills the members from `given` and the defaults.
static bool resolve(Arena *arena, Config *config, Error *err) {
    for (const Key *key = config_keys; key < config_keys + config_key_count; key++)
        setting_clear(key, config);
    for (size_t i = 0; i < config->given.count; i++)
        TRY(read_entry(arena, &config->given.items[i], config, err));
    TRY(read_defaults(arena, config, err));
    return config->model.file || find_entry(&config->sweep, "model.file") ||
           refuse(err, (Origin){.file = config->path},
                  "no model is named; add 'file = MODEL.cl' under [model]");
}

bool config_read(Arena *arena, const char *path, const StringList *overrides, Config *config,
                 Error *err) {
    *config = (Config){.path = path};
    TRY(give_file(arena, config, err));
    for (size_t i = 0; overrides && i < overrides->count; i++)
        TRY(give_override(arena, overrides->items[i], config, err));
    return resolve(arena, config, err);
}

bool config_vary(Arena *arena, const Config *base, const EntryList *settings, Config *config,
                 Error *err) {
    *config = (Config){.path = base->path};
    for (size_t i = 0; i < base->given.count; i++)
        TRY(LIST_PUSH(arena, &config->given, base->given.items[i], err));
    for (size_t i = 0; i < settings->count; i++)
        TRY(put_entry(arena, &config->given, settings->items[i], err));
    return resolve(arena, config, err);
}

Origin config_origin(const Config *config, const char *key) {
    const Entry *entry = find_entry(&config->given, key);
    return entry ? entry->origin : (Origin){.file = config->path};
}

bool config_is_overridden(const Config *config, const char *key) {
    const Entry *entry = find_entry(&config->given, key);
    return entry && (!entry->relative_to || find_entry(&config->task.settings, key));
}

static bool is_within(const char *key, const char *name) {
    size_t length = strlen(name);
    return strncmp(key, name, length) == 0 && (key[length] == '.' || !key[length]);
}

bool config_has(const Config *config, const char *name) {
    for (size_t i = 0; i < config->given.count; i++)
        if (is_within(config->given.items[i].name, name))
            return true;
    return false;
}

bool config_check_kind(const Config *config, const char *kind, Error *err) {
    for (size_t i = 0; i < config->given.count; i++) {
        const Entry *entry = &config->given.items[i];
        const char *name = strchr(entry->name, '.') + 1;
        for (const Key *key = config_keys; key < config_keys + config_key_count; key++)
            if (is_within(entry->name, key->section) && key == find_key(key->section, name) &&
                !key_serves(key, kind))
                return refuse(err, entry->origin,
                              "%s is a %s model, which has no use for '%s' in [%s]; remove it",
                              path_name(config->model.file), kind, name, key->section);
    }
    return true;
}
