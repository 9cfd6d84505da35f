// A result that a kill cannot damage. HDF5's metadata does not survive a kill in the middle of a
// change, so a run declares its datasets, seals the file, and then writes only their values.
//
// All metadata lies in the file's head, but for the indices of chunks. To add what is known only
// at the end, a run that has a checkpoint first copies the head aside; resuming copies it back.
// Only the root has a result, and the functions from sealed_seal on accept NULL.
#pragma once

#include "store/result.h"
#include "store/workplace.h"

// What a checkpoint records of the head, by which a later run knows the file again.
typedef struct {
    uint64_t bytes, hash;
} Head;

MUST_USE bool sealed_create(Arena *arena, const Workplace *place, Result **result, Error *err);

// Creates it beside a stopped run's result, which sealed_succeed then replaces.
MUST_USE bool sealed_create_successor(Arena *arena, const Workplace *place, Result **result,
                                      Error *err);
MUST_USE bool sealed_succeed(Result *result, const Workplace *place, Error *err);

// Comes before any reading of a stopped run's result.
MUST_USE bool sealed_undo_finishing(const Workplace *place, Error *err);

// False if the head is damaged, or is that of another file. Small chunks may lie in it, so draws
// that were written after the checkpoint can have the same effect.
bool sealed_has_head(const Workplace *place, Head head);

// Opens a stopped run's result. The caller makes the same declarations as that run did, and they
// only find what is there.
MUST_USE bool sealed_reopen(Arena *arena, const Workplace *place, Head head, Result **result,
                            Error *err);

// Allocates the datasets. From here on, only result_write of a variable with leading axes works.
MUST_USE bool sealed_seal(Result *result, Error *err);

// Puts all that was written on the disk, and describes the head as it then is.
MUST_USE bool sealed_sync(Result *result, Head *head, Error *err);

// Allows any change again. No checkpoint may follow. result_shorten changes the indices too, so
// with `will_shorten` the copy is of the whole file.
MUST_USE bool sealed_unseal(Result *result, const Workplace *place, bool will_shorten, Error *err);
