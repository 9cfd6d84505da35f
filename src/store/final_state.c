#include "store/final_state.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/checkpoint.h"
#include "store/disk.h"
#include "store/result_file.h"

// The last bytes of the file.
typedef struct {
    uint64_t bytes; // of the checkpoint before it
    char signature[8];
} Footer;

static const Footer empty_footer = {.signature = {'s', 'i', 'm', 's', 't', 'a', 't', 'e'}};

static bool append_checkpoint(int checkpoint, int result) {
    struct stat source, target;
    TRY(fstat(checkpoint, &source) == 0 && fstat(result, &target) == 0);
    Footer footer = empty_footer;
    footer.bytes = (uint64_t)source.st_size;
    return copy_stretch(checkpoint, 0, result, (size_t)target.st_size, footer.bytes) &&
           pwrite(result, &footer, sizeof footer, target.st_size + source.st_size) == sizeof footer;
}

static bool append_draft(const Workplace *place, int result) {
    int checkpoint = open(place->draft, O_RDONLY | O_CLOEXEC);
    return checkpoint >= 0 && close_after(checkpoint, append_checkpoint(checkpoint, result)) &&
           unlink(place->draft) == 0;
}

// It goes by the descriptor, since the name may by now be that of a later run's file.
bool final_state_attach(Result *result, const Workplace *place, Error *err) {
    int descriptor = fcntl(result->descriptor, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0)
        return fail_to_write(result->path, err);
    if (!result_close(result, err))
        return close_after(descriptor, false);
    return close_after(descriptor, append_draft(place, descriptor)) ||
           fail_to_write(result->path, err);
}

static bool find_checkpoint(int result, size_t *offset, size_t *bytes) {
    struct stat status;
    Footer footer;
    TRY(fstat(result, &status) == 0 && (size_t)status.st_size > sizeof footer);
    size_t end = (size_t)status.st_size - sizeof footer;
    TRY(pread(result, &footer, sizeof footer, (off_t)end) == sizeof footer);
    *offset = end - footer.bytes;
    *bytes = footer.bytes;
    return memcmp(footer.signature, empty_footer.signature, sizeof footer.signature) == 0 &&
           footer.bytes <= end;
}

static bool copy_to_draft(int result, size_t offset, size_t bytes, const Workplace *place) {
    int draft = open(place->draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return draft >= 0 && close_after(draft, copy_stretch(result, offset, draft, 0, bytes));
}

bool final_state_extract(const char *path, const Workplace *place, bool *is_found, Error *err) {
    size_t offset, bytes;
    int result = open(path, O_RDONLY | O_CLOEXEC);
    *is_found = result >= 0 && find_checkpoint(result, &offset, &bytes);
    if (result >= 0 &&
        !close_after(result, !*is_found || copy_to_draft(result, offset, bytes, place)))
        return fail_to_write(place->draft, err);
    *is_found = *is_found && checkpoint_number(place->draft) > 0;
    if (!*is_found)
        unlink(place->draft);
    return true;
}
