#include "check/editor.h"

#include <dirent.h>
#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/embedded.h"
#include "base/files.h"
#include "base/log.h"
#include "base/whole_file.h"
#include "model/prelude.h"

static const char prelude_opening[] = "// Written by simrun check --editor.\n";

static bool refuse_stranger(const char *path, Error *err) {
    return refuse(err, (Origin){0}, "simrun did not write '%s', and needs the name; move it away",
                  path);
}

static bool is_link(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

// Writes FOLDER/.simrun/NAME. simrun makes no links there, so one leads to a file of the user's.
static bool write_own_file(Arena *arena, const char *folder, const char *name, const char *text,
                           Error *err) {
    const char *path = arena_printf(arena, err, "%s/.simrun/%s", folder, name);
    TRY(path);
    for (const char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));) {
        const char *above = arena_strndup(arena, path, (size_t)(slash - path), err);
        TRY(above);
        if (is_link(above) && strcmp(path_name(above), ".simrun") != 0)
            return refuse_stranger(above, err);
        if (mkdir(above, ACCESSPERMS) != 0 && errno != EEXIST)
            return fail(err, "cannot create '%s': %s", above, strerror(errno));
    }
    return is_link(path) ? refuse_stranger(path, err)
                         : file_write_whole(path, text, strlen(text), err);
}

static bool find_any_prelude(Arena *arena, const char *folder, bool *is_found, Error *err) {
    const char *path = arena_printf(arena, err, "%s/.simrun", folder);
    DIR *own = path ? opendir(path) : NULL;
    *is_found = false;
    if (!own)
        return path != NULL;
    for (const struct dirent *entry; path && !*is_found && (entry = readdir(own));) {
        path = arena_printf(arena, err, "%s/.simrun/%s", folder, entry->d_name);
        *is_found =
            path && strcmp(path_ending(path), ".h") == 0 && file_starts_with(path, prelude_opening);
    }
    closedir(own);
    return path != NULL;
}

// The copies of the headers bear no mark, so a prelude beside them vouches for them.
static bool check_own_files(Arena *arena, const char *folder, const char *name, Error *err) {
    const char *prelude = arena_printf(arena, err, "%s/.simrun/%s.h", folder, name);
    bool has_prelude;
    TRY(prelude && find_any_prelude(arena, folder, &has_prelude, err));
    if (access(prelude, F_OK) == 0 && !file_starts_with(prelude, prelude_opening))
        return refuse_stranger(prelude, err);
    for (const EmbeddedFile *file = embedded_files; !has_prelude && file->name; file++) {
        const char *path = arena_printf(arena, err, "%s/.simrun/%s", folder, file->name);
        TRY(path && (access(path, F_OK) != 0 || refuse_stranger(path, err)));
    }
    return true;
}

// Random123's headers go as the device gets them, without their includes.
static bool write_headers(Arena *arena, const char *folder, Error *err) {
    for (const EmbeddedFile *file = embedded_files; file->name; file++) {
        const char *text = file->text;
        if (strstr(file->name, "Random123/") == file->name) {
            Source source = source_new(arena);
            source_include(&source, file->name);
            text = source_finish(&source, err);
        } else if (strstr(file->name, "simrun/") != file->name) {
            continue;
        }
        TRY(text && write_own_file(arena, folder, file->name, text, err));
    }
    return true;
}

static bool write_prelude(const Model *model, const char *folder, const char *name, Error *err) {
    Text prelude = {.arena = model->arena};
    text_printf(&prelude, "%s", prelude_opening);
    TRY(model_write_prelude(model, &prelude, err));
    const char *text = text_finish(&prelude, err);
    const char *header = arena_printf(model->arena, err, "%s.h", name);
    return text && header && write_own_file(model->arena, folder, header, text, err);
}

// With `shared` as global, the editor marks a helper that would break in another address space.
static json_t *new_entry(const Model *model, const char *folder, const char *name, Error *err) {
    Text text = {.arena = model->arena};
    program_write_options(&(DeviceInfo){0}, (Dialect){model->real, SPACE_GLOBAL, false}, &text);
    // Version 3.0 allows a constant outside functions without the word `constant`, as simrun does.
    text_printf(&text, " -cl-std=CL3.0 -Xclang -cl-ext=-__opencl_c_generic_address_space,"
                       "-__opencl_c_pipes,-__opencl_c_device_enqueue");
    const char *options = text_finish(&text, err);
    json_t *words = json_pack("[s, s, s, s, s++, s]", "clang", "-xcl", "-I.simrun", "-include",
                              ".simrun/", name, ".h", "-Wno-unused-function");
    bool is_whole = options && words;
    for (size_t length; is_whole && *options; options += length + (options[length] == ' ')) {
        length = strcspn(options, " ");
        is_whole = json_array_append_new(words, json_stringn(options, length)) == 0;
    }
    is_whole = is_whole && json_array_append_new(words, json_pack("s+", "./", name)) == 0;
    json_t *entry = is_whole ? json_pack("{s:s, s:s, s:O}", "directory", folder, "file", name,
                                         "arguments", words)
                             : NULL;
    json_decref(words);
    if (!entry)
        fail(err, "cannot name '%s/%s' in JSON, which needs UTF-8", folder, name);
    return entry;
}

// One that simrun wrote for this model, here or in a folder that has moved since.
static bool is_earlier_entry(const json_t *other, const json_t *entry) {
    const char *folder = json_string_value(json_object_get(other, "directory"));
    const char *word = json_string_value(json_array_get(json_object_get(other, "arguments"), 2));
    return folder && word && strcmp(word, "-I.simrun") == 0 &&
           json_equal(json_object_get(other, "file"), json_object_get(entry, "file")) &&
           (access(folder, F_OK) != 0 ||
            is_same_file(folder, json_string_value(json_object_get(entry, "directory"))));
}

// Takes `entry`.
static bool add_entry(const char *path, json_t *entries, json_t *entry, Error *err) {
    for (size_t i = json_array_size(entries); i-- > 0;)
        if (is_earlier_entry(json_array_get(entries, i), entry))
            json_array_remove(entries, i);
    char *text =
        json_array_append_new(entries, entry) == 0 ? json_dumps(entries, JSON_INDENT(2)) : NULL;
    bool written =
        text ? file_write_whole(path, text, strlen(text), err) : fail(err, "out of memory");
    free(text);
    return written;
}

static bool write_commands(const Model *model, const char *folder, const char *name, Error *err) {
    const char *path = arena_printf(model->arena, err, "%s/compile_commands.json", folder);
    TRY(path);
    json_t *entries = access(path, F_OK) == 0 ? json_load_file(path, 0, NULL) : json_array();
    json_t *entry = NULL;
    if (json_is_array(entries))
        entry = new_entry(model, folder, name, err);
    else
        refuse(err, (Origin){.file = path}, "this is no JSON list of commands; move it away");
    bool written = entry && add_entry(path, entries, entry, err);
    json_decref(entries);
    return written;
}

bool editor_write_files(Job *job, Error *err) {
    TRY(job_load(job, err));
    const char *file = job->config.model.file, *name = path_name(file);
    const char *beside = path_beside(job->arena, file, ".", err);
    TRY(beside);
    char *folder = realpath(beside, NULL);
    if (!folder)
        return fail(err, "cannot find the folder of '%s': %s", file, strerror(errno));
    bool written = check_own_files(job->arena, folder, name, err) &&
                   write_commands(&job->model, folder, name, err) &&
                   write_prelude(&job->model, folder, name, err) &&
                   write_headers(job->arena, folder, err);
    if (written)
        log_note("Wrote compile_commands.json and .simrun/ in %s", folder);
    free(folder);
    return written;
}
