#include "check/editor.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/embedded.h"
#include "base/files.h"
#include "base/log.h"
#include "model/prelude.h"

// `path` is absolute.
static bool write_file(Arena *arena, const char *path, const char *text, Error *err) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        const char *folder = arena_strndup(arena, path, (size_t)(slash - path), err);
        TRY(folder);
        if (access(folder, F_OK) != 0 && mkdir(folder, ACCESSPERMS) != 0)
            return fail(err, "cannot create '%s': %s", folder, strerror(errno));
    }
    FILE *file = fopen(path, "w");
    bool written = file && fputs(text, file) >= 0;
    return (file && fclose(file) == 0 && written) ||
           fail(err, "cannot write '%s': %s", path, strerror(errno));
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
        const char *path = arena_printf(arena, err, "%s/.simrun/%s", folder, file->name);
        TRY(text && path && write_file(arena, path, text, err));
    }
    return true;
}

static bool write_prelude(const Model *model, const char *folder, const char *name, Error *err) {
    Text prelude = {.arena = model->arena};
    text_printf(&prelude, "// Written by simrun check --editor.\n");
    TRY(model_write_prelude(model, &prelude, err));
    const char *text = text_finish(&prelude, err);
    const char *path = arena_printf(model->arena, err, "%s/.simrun/%s.h", folder, name);
    return text && path && write_file(model->arena, path, text, err);
}

// With `shared` as global, the editor marks a helper that would break in another address space.
static json_t *new_entry(const Model *model, const char *folder, const char *name, Error *err) {
    Text text = {.arena = model->arena};
    program_write_options(&(DeviceInfo){0}, (Dialect){model->real, SPACE_GLOBAL}, &text);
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

// Takes `entry`, and keeps those of other files.
static bool add_entry(Arena *arena, const char *path, json_t *entries, json_t *entry, Error *err) {
    for (size_t i = json_array_size(entries); i-- > 0;)
        if (json_equal(json_object_get(json_array_get(entries, i), "file"),
                       json_object_get(entry, "file")))
            json_array_remove(entries, i);
    char *text =
        json_array_append_new(entries, entry) == 0 ? json_dumps(entries, JSON_INDENT(2)) : NULL;
    bool written = text ? write_file(arena, path, text, err) : fail(err, "out of memory");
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
        refuse(err, (Origin){path, 0}, "this is no JSON list of commands; move it away");
    bool written = entry && add_entry(model->arena, path, entries, entry, err);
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
    bool written = write_commands(&job->model, folder, name, err) &&
                   write_headers(job->arena, folder, err) &&
                   write_prelude(&job->model, folder, name, err);
    if (written)
        log_note("Wrote compile_commands.json and .simrun/ in %s", folder);
    free(folder);
    return written;
}
