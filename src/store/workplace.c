#include "store/workplace.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"

static const char draft_prefix[] = "draft.";

bool workplace_name(Arena *arena, const char *folder, Workplace *place, Error *err) {
    const struct {
        const char **path, *name;
    } files[] = {
        {&place->lock, "lock"},
        {&place->owner, "owner"},
        {&place->result, "result.h5"},
        {&place->checkpoints[0], "checkpoint.0.h5"},
        {&place->checkpoints[1], "checkpoint.1.h5"},
        {&place->undo, "undo"},
    };
    place->folder = folder;
    for (size_t i = 0; i < LENGTH(files); i++)
        TRY(*files[i].path = arena_printf(arena, err, "%s/%s", folder, files[i].name));
    // Processes on two machines may have one number, but hardly the same clock.
    TRY(place->draft = arena_printf(arena, err, "%s/%s%d.%.0f", folder, draft_prefix, getpid(),
                                    1e6 * clock_seconds()));
    return (place->successor = arena_printf(arena, err, "%s.h5", place->draft));
}

bool workplace_remove_drafts(const Workplace *place) {
    DIR *folder = opendir(place->folder);
    TRY(folder);
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(folder));)
        ok = strncmp(entry->d_name, draft_prefix, strlen(draft_prefix)) != 0 ||
             unlinkat(dirfd(folder), entry->d_name, 0) == 0 || errno == ENOENT;
    return closedir(folder) == 0 && ok;
}

bool workplace_has_checkpoint(const Workplace *place) {
    return access(place->checkpoints[0], F_OK) == 0 || access(place->checkpoints[1], F_OK) == 0;
}

// Checkpoints go first, so that none outlives the files that it relies on.
bool workplace_clear(const Workplace *place) {
    const char *const paths[] = {place->checkpoints[0], place->checkpoints[1], place->undo,
                                 place->result};
    for (size_t i = 0; i < LENGTH(paths); i++)
        TRY(unlink(paths[i]) == 0 || errno == ENOENT);
    return true;
}
