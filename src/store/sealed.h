// A result that a kill cannot damage. HDF5's metadata does not survive a kill in the middle of a
// change, so a run declares its datasets, seals the file, and then writes only their values.
//
// All metadata lies in the file's head, but for the indices of chunks. To add what is known only
// at the end, a run that has a checkpoint first copies the head aside; resuming copies it back.
// Only the root has a result, and every function here but the first two accepts NULL.
#pragma once

#include "store/result.h"
#include "store/workplace.h"

MUST_USE bool sealed_create(Arena *arena, const Workplace *place, Result **result, Error *err);

// Opens a stopped run's result. The caller makes the same declarations as that run did, and they
// only find what is there. `head_bytes` is from sealed_head_bytes.
MUST_USE bool sealed_reopen(Arena *arena, const Workplace *place, size_t head_bytes,
                            Result **result, Error *err);

// Allocates the datasets. From here on, only result_write of a variable with leading axes works.
MUST_USE bool sealed_seal(Result *result, Error *err);
size_t sealed_head_bytes(const Result *result);

// Puts all that was written on the disk.
MUST_USE bool sealed_sync(Result *result, Error *err);

// Allows any change again. No checkpoint may follow. result_shorten changes the indices too, so
// with `will_shorten` the copy is of the whole file.
MUST_USE bool sealed_unseal(Result *result, const Workplace *place, bool will_shorten, Error *err);
