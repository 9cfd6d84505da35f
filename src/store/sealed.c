#include "store/sealed.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/disk.h"
#include "store/result_file.h"

bool sealed_create(Arena *arena, const Workplace *place, Result **result, Error *err) {
    return result_open(arena, place->result, STAGE_DECLARING, result, err);
}

// The copy goes only once it is no longer needed, since small chunks in the head may be written
// again.
static bool undo_finishing(const Workplace *place) {
    return access(place->undo, F_OK) != 0 ||
           (mirror_file(place->undo, place->result, SIZE_MAX) && sync_path(place->result) &&
            unlink(place->undo) == 0 && sync_path(place->folder));
}

bool sealed_reopen(Arena *arena, const Workplace *place, size_t head_bytes, Result **result,
                   Error *err) {
    if (!undo_finishing(place))
        return fail_to_write(place->result, err);
    TRY(result_open(arena, place->result, STAGE_REDECLARING, result, err));
    (*result)->head_bytes = head_bytes;
    return true;
}

static bool flush(Handles *handles, const Result *result) {
    return checked(handles, H5Fflush(result->file, H5F_SCOPE_LOCAL));
}

static bool allocate_behind_head(Handles *handles, Result *result) {
    struct stat status;
    TRY(flush(handles, result));
    if (fstat(result->descriptor, &status) != 0)
        return fail_to_write(result->path, handles->err);
    result->head_bytes = (size_t)status.st_size;
    for (size_t i = 0; i < result->groups.count; i++)
        TRY(group_allocate(handles, &result->groups.items[i]));
    return flush(handles, result);
}

bool sealed_seal(Result *result, Error *err) {
    if (!result)
        return true;
    Handles handles = handles_for_writing(result->path, err);
    TRY(result->stage == STAGE_REDECLARING || allocate_behind_head(&handles, result));
    result->stage = STAGE_SEALED;
    return true;
}

size_t sealed_head_bytes(const Result *result) {
    return result ? result->head_bytes : 0;
}

bool sealed_sync(Result *result, Error *err) {
    if (!result)
        return true;
    Handles handles = handles_for_writing(result->path, err);
    return flush(&handles, result) &&
           (fsync(result->descriptor) == 0 || errno == EINVAL || fail_to_write(result->path, err));
}

static bool copy_aside(const Workplace *place, size_t bytes) {
    return mirror_file(place->result, place->draft, bytes) &&
           rename_durably(place->draft, place->undo);
}

bool sealed_unseal(Result *result, const Workplace *place, bool will_shorten, Error *err) {
    if (!result)
        return true;
    Handles handles = handles_for_writing(result->path, err);
    if (workplace_has_checkpoint(place)) {
        TRY(flush(&handles, result));
        if (!copy_aside(place, will_shorten ? SIZE_MAX : result->head_bytes))
            return fail_to_write(place->undo, err);
    }
    result->stage = STAGE_OPEN;
    return true;
}
