#include "store/sealed.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/disk.h"
#include "store/result_file.h"

bool sealed_create(Arena *arena, const Workplace *place, Result **result, Error *err) {
    return result_open(arena, place->result, STAGE_DECLARING, result, err);
}

bool sealed_create_successor(Arena *arena, const Workplace *place, Result **result, Error *err) {
    return result_open(arena, place->successor, STAGE_DECLARING, result, err);
}

// The copy goes only once it is no longer needed, since small chunks in the head may be written
// again.
bool sealed_undo_finishing(const Workplace *place, Error *err) {
    return access(place->undo, F_OK) != 0 ||
           (mirror_file(place->undo, place->result, SIZE_MAX) && sync_path(place->result) &&
            unlink(place->undo) == 0 && sync_path(place->folder)) ||
           fail_to_write(place->result, err);
}

// The superblock's first bytes end with flags that say whether the file is open.
static bool hash_head(const char *path, Head *head) {
    enum { UP_TO_FLAGS = 24 };
    return hash_stretch(path, UP_TO_FLAGS, head->bytes, &head->hash);
}

bool sealed_has_head(const Workplace *place, Head head) {
    Head found = head;
    return hash_head(place->result, &found) && found.hash == head.hash;
}

bool sealed_reopen(Arena *arena, const Workplace *place, Head head, Result **result, Error *err) {
    TRY(result_open(arena, place->result, STAGE_REDECLARING, result, err));
    (*result)->head_bytes = head.bytes;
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

bool sealed_sync(Result *result, Head *head, Error *err) {
    if (!result)
        return true;
    Handles handles = handles_for_writing(result->path, err);
    TRY(flush(&handles, result));
    head->bytes = result->head_bytes;
    return ((fsync(result->descriptor) == 0 || errno == EINVAL) && hash_head(result->path, head)) ||
           fail_to_write(result->path, err);
}

bool sealed_succeed(Result *result, const Workplace *place, Error *err) {
    Handles handles = handles_for_writing(result->path, err);
    TRY(flush(&handles, result));
    result->path = place->result;
    return rename_durably(place->successor, place->result) || fail_to_write(place->result, err);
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
