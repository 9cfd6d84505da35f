#include "store/workplace.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/numbers.h"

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
        {&place->draft, "draft"},
    };
    place->folder = folder;
    for (size_t i = 0; i < LENGTH(files); i++)
        TRY(*files[i].path = arena_printf(arena, err, "%s/%s", folder, files[i].name));
    return true;
}

bool workplace_has_checkpoint(const Workplace *place) {
    return access(place->checkpoints[0], F_OK) == 0 || access(place->checkpoints[1], F_OK) == 0;
}

typedef struct {
    const char *paths[CHECKPOINT_SLOTS + 3];
} Work;

// Checkpoints go first, so that none outlives the files that it relies on.
static Work work_of(const Workplace *place) {
    return (Work){
        {place->checkpoints[0], place->checkpoints[1], place->undo, place->draft, place->result}};
}

bool workplace_clear(const Workplace *place) {
    Work work = work_of(place);
    for (size_t i = 0; i < LENGTH(work.paths); i++)
        TRY(unlink(work.paths[i]) == 0 || errno == ENOENT);
    return true;
}

bool workplace_move(const Workplace *from, const Workplace *to) {
    Work here = work_of(from), there = work_of(to);
    for (size_t i = 0; i < LENGTH(here.paths); i++)
        TRY(rename(here.paths[i], there.paths[i]) == 0 || errno == ENOENT);
    return true;
}
