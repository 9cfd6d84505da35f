// What a result has committed: its checksums, and taking those values into a later run's result.
#pragma once

#include "store/checksum.h"
#include "store/reader.h"
#include "store/result.h"

// The checksums of the values that have been written.
MUST_USE bool committed_list(Arena *arena, const Result *result, ChecksumList *list, Error *err);

// Sets the attribute `checksums` of `record`, which is the result itself or its checkpoint, to
// those of all that `result` holds so far. Both may be NULL.
MUST_USE bool committed_describe(Result *result, Result *record, Error *err);

// Tells a result that was opened again what it holds already.
void committed_adopt(Result *result, const ChecksumList *checksums);

// Copies the committed positions of the batched datasets from the file at `path`, or only those in
// `groups`, unless that is NULL.
MUST_USE bool committed_copy(Result *result, const char *path, const ChecksumList *checksums,
                             const char *groups, Error *err);

// Lets a group's batched datasets be written again from their start. Accepts NULL.
void committed_forget(Result *result, const char *group);

// The first batched dataset that no longer matches its checksum, or NULL.
const char *committed_find_damage(const char *path, const ChecksumList *checksums);

// Refuses a result, finished or not, that no longer matches its checksums.
MUST_USE bool reader_verify(Reader *reader, Error *err);

// The same, for what reader_open_even_unfinished opens.
MUST_USE bool result_verify(const char *path, Error *err);

// Takes the checksum of /GROUP/NAME as it stands, over its first `count` positions along `axis`.
MUST_USE bool committed_measure(Reader *reader, const char *group, const char *name, int axis,
                                size_t count, Checksum *checksum, Error *err);
