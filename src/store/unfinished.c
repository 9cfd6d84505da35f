// Reads a run that is still in FILE.part/, and changes nothing there. The last checkpoint says how
// much of the result counts, and stands in for what a run adds only at its end.
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/spelling.h"
#include "store/checkpoint.h"
#include "store/reading.h"

static const char *folder_of(Arena *arena, const char *path, Error *err) {
    static const char ending[] = ".part";
    size_t length = strlen(path), own = sizeof ending - 1;
    while (length > 1 && path[length - 1] == '/')
        length--;
    bool is_folder = length > own && strncmp(path + length - own, ending, own) == 0;
    return arena_printf(arena, err, "%.*s%s", (int)length, path, is_folder ? "" : ending);
}

static bool open_checkpoint(Arena *arena, const char *path, Unfinished *run, Error *err) {
    TRY(reader_open(arena, path, &run->checkpoint, err));
    return reader_get_count(run->checkpoint, "committed", &run->committed, err) &&
           reader_get_text(run->checkpoint, "committed_groups", &run->groups, err) &&
           reader_get_text(run->checkpoint, "committed_axis", &run->axis, err);
}

// The working file has its full size from the start, and zeros in place of the draws to come. It
// gets its kind only at the end.
static bool open_finished(Arena *arena, const char *path, Reader **reader, Error *err) {
    TRY(reader_open(arena, path, reader, err));
    hid_t file = (*reader)->file;
    if (H5Aexists(file, "model_source") <= 0 || H5Aexists(file, "kind") != 0)
        return true;
    reader_close(*reader);
    return refuse(
        err, (Origin){.file = path},
        "this is the working file of a run that has not finished; to summarise the run so "
        "far, name its .part folder");
}

bool open_even_unfinished(Arena *arena, const char *path, bool notes_later_run, Reader **reader,
                          Error *err) {
    Workplace place;
    const char *folder = folder_of(arena, path, err);
    TRY(folder && workplace_name(arena, folder, &place, err));
    bool has_file = strlen(folder) > strlen(path) && access(path, F_OK) == 0;
    bool has_work = access(place.result, F_OK) == 0; // checkpoints outlast its publication
    if (notes_later_run && has_file && has_work && workplace_has_checkpoint(&place))
        log_note("A later run is unfinished; name %s to read that one", folder);
    if (has_file || !has_work)
        return open_finished(arena, path, reader, err);

    Unfinished run = {.groups = "", .axis = ""};
    LatestCheckpoint latest = checkpoint_find(&place);
    bool ok = !latest.path || open_checkpoint(arena, latest.path, &run, err);
    if (ok && run.committed == 0)
        ok = refuse(err, (Origin){.file = folder}, "this run is unfinished, and has %s",
                    latest.path ? "nothing to show yet: it is in warm-up, or its first batch"
                                : "no checkpoint yet");
    ok = ok && reader_open(arena, place.result, reader, err);
    if (ok)
        (*reader)->unfinished = run;
    else
        reader_close(run.checkpoint);
    return ok;
}

bool reader_open_even_unfinished(Arena *arena, const char *path, Reader **reader, Error *err) {
    return open_even_unfinished(arena, path, true, reader, err);
}

bool reader_is_unfinished(const Reader *reader) {
    return reader->unfinished.checkpoint != NULL;
}

hid_t file_with_attribute(const Reader *reader, const char *name) {
    const Reader *checkpoint = reader->unfinished.checkpoint;
    return checkpoint && H5Aexists(checkpoint->file, name) > 0 ? checkpoint->file : reader->file;
}

hid_t file_with_group(const Reader *reader, const char *name) {
    const Unfinished *run = &reader->unfinished;
    return !run->checkpoint || word_among(name, run->groups) ||
                   word_among(name, "constant_data observed_data")
               ? reader->file
               : run->checkpoint->file;
}

void trim_to_committed(const Reader *reader, const char *group, Axis *axis) {
    const Unfinished *run = &reader->unfinished;
    if (run->checkpoint && axis->name && strcmp(axis->name, run->axis) == 0 &&
        word_among(group, run->groups) && run->committed < axis->length)
        axis->length = run->committed;
}
