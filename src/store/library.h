// What the writer and the reader share: HDF5's handles, errors and types.
#pragma once

#include <hdf5.h>

#include "base/arena.h"
#include "base/scalar.h"

// The handles that one piece of work opens, to be closed together.
typedef struct {
    const char *path; // of the file, for messages
    bool reading;
    Error *err;
    int count;
    hid_t items[16];
} Handles;

Handles handles_for_writing(const char *path, Error *err);
Handles handles_for_reading(const char *path, Error *err);

// Closes the handles and returns `ok`, as in `return handles_close(&h, work(&h))`.
MUST_USE bool handles_close(Handles *handles, bool ok);

// Turns a negative result of HDF5's into an error that gives the cause.
MUST_USE bool checked(Handles *handles, int64_t status);

// Checks a new handle, stores it in `id` and keeps it for handles_close.
MUST_USE bool hold(Handles *handles, hid_t *id, hid_t handle);

// Variable-length UTF-8.
MUST_USE bool hold_text_type(Handles *handles, hid_t *type);

MUST_USE bool hold_space(Handles *handles, int rank, const hsize_t *lengths, hid_t *space);

hid_t native_type(ScalarType type);

// Each replaces an attribute of the same name.
MUST_USE bool attribute_write(Handles *handles, hid_t object, const char *name, hid_t type,
                              const void *value);
MUST_USE bool attribute_write_text(Handles *handles, hid_t object, const char *name,
                                   const char *text);
