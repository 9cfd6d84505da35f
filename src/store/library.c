#include "store/library.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

// Both must come before the first HDF5 call, whoever makes it. HDF5's exit handler crashes on a
// file that could not be closed. Its locks fail on some network file systems, and FILE.part/ has
// a lock of its own.
__attribute__((constructor)) static void prepare_library(void) {
    H5dont_atexit();
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0);
}

Handles handles_for_writing(const char *path, Error *err) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return (Handles){.path = path, .err = err};
}

Handles handles_for_reading(const char *path, Error *err) {
    Handles handles = handles_for_writing(path, err);
    handles.reading = true;
    return handles;
}

bool handles_close(Handles *handles, bool ok) {
    while (handles->count > 0) {
        int status = H5Idec_ref(handles->items[--handles->count]);
        ok = ok && checked(handles, status);
    }
    return ok;
}

// The innermost entry of HDF5's error stack says most; for a system call it quotes errno.
static herr_t append_cause(unsigned depth, const H5E_error2_t *entry, void *err) {
    static const char marker[] = "errno = ";
    const char *code = strstr(entry->desc, marker);
    if (depth == 0)
        error_append(err, ": %s",
                     code ? strerror((int)strtol(code + strlen(marker), NULL, 10)) : entry->desc);
    return 0;
}

bool checked(Handles *handles, int64_t status) {
    if (status >= 0)
        return true;
    // After a flush has met a full disk, HDF5 1.10 blames the next on its own state.
    int cause = errno;
    bool is_full = !handles->reading && (cause == ENOSPC || cause == EDQUOT);
    if (handles->reading)
        refuse(handles->err, (Origin){0}, "cannot read '%s'", handles->path);
    else
        fail(handles->err, "cannot write '%s'", handles->path);
    if (is_full)
        error_append(handles->err, ": %s", strerror(cause));
    else
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, append_cause, handles->err);
    if (!handles->reading)
        error_append(handles->err, "; check that the disk has room, or write elsewhere with -o");
    return false;
}

bool hold(Handles *handles, hid_t *id, hid_t handle) {
    TRY(checked(handles, handle));
    assert((size_t)handles->count < LENGTH(handles->items));
    *id = handles->items[handles->count++] = handle;
    return true;
}

bool hold_text_type(Handles *handles, hid_t *type) {
    return hold(handles, type, H5Tcopy(H5T_C_S1)) &&
           checked(handles, H5Tset_size(*type, H5T_VARIABLE)) &&
           checked(handles, H5Tset_cset(*type, H5T_CSET_UTF8));
}

bool hold_space(Handles *handles, int rank, const hsize_t *lengths, hid_t *space) {
    return hold(handles, space,
                rank ? H5Screate_simple(rank, lengths, NULL) : H5Screate(H5S_SCALAR));
}

hid_t native_type(ScalarType type) {
    switch (type) {
    case SCALAR_FLOAT:
        return H5T_NATIVE_FLOAT;
    case SCALAR_DOUBLE:
        return H5T_NATIVE_DOUBLE;
    case SCALAR_INT:
        return H5T_NATIVE_INT32;
    case SCALAR_UINT:
        return H5T_NATIVE_UINT32;
    case SCALAR_UCHAR:
        return H5T_NATIVE_UINT8;
    default:
        return H5T_NATIVE_INT8;
    }
}

bool attribute_write(Handles *handles, hid_t object, const char *name, hid_t type,
                     const void *value) {
    hid_t space, attribute;
    htri_t exists = H5Aexists(object, name);
    TRY(checked(handles, exists));
    TRY(!exists || checked(handles, H5Adelete(object, name)));
    TRY(hold_space(handles, 0, NULL, &space));
    TRY(hold(handles, &attribute, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT)));
    return checked(handles, H5Awrite(attribute, type, value));
}

bool attribute_write_text(Handles *handles, hid_t object, const char *name, const char *text) {
    hid_t type;
    return hold_text_type(handles, &type) &&
           attribute_write(handles, object, name, type, (const void *)&text);
}
