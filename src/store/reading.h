// What reader.c shares with the files that extend it.
#pragma once

#include "store/library.h"
#include "store/stack.h"

// Of each of `groups`, only the first `committed` positions along `axis` count.
typedef struct {
    Reader *checkpoint; // NULL for a finished result
    const char *groups, *axis;
    uint64_t committed;
} Unfinished;

struct Reader {
    Arena *arena;
    const char *path;
    hid_t file;
    Stack stack;  // of rank 0 in a plain result
    size_t layer; // the one on show
    Unfinished unfinished;
    LIST(hid_t) datasets; // that have been listed
};

MUST_USE bool open_even_unfinished(Arena *arena, const char *path, bool notes_later_run,
                                   Reader **reader, Error *err);

// The result's own file, or the checkpoint's.
hid_t file_with_attribute(const Reader *reader, const char *name);
hid_t file_with_group(const Reader *reader, const char *name);

void trim_to_committed(const Reader *reader, const char *group, Axis *axis);

// Moves a string of HDF5's into the arena.
MUST_USE const char *adopt_text(Arena *arena, char *text, Error *err);

// In the order of creation, where the file tracks it.
MUST_USE bool read_member_names(Handles *handles, Arena *arena, hid_t group, StringList *names);

// Reads a stack's axes, if the file has any.
MUST_USE bool stack_open(Reader *reader, Error *err);

// Lowers `depth` to the number of stacked axes that the dataset starts with.
MUST_USE bool stack_find_depth(Handles *handles, const Reader *reader, hid_t dataset, int *depth);

// Reads what the layer has in place of a root attribute. Without one, `value` stays as it was.
MUST_USE bool stack_read_attribute(const Reader *reader, const char *name, Value *value,
                                   Error *err);

// Cuts an axis down to the length that it has in the layer.
MUST_USE bool stack_trim(const Reader *reader, const char *group, Axis *axis, Error *err);

// The name of the coordinate of one of the dataset's axes, and any labels that it has.
MUST_USE bool describe_axis(Handles *handles, Arena *arena, hid_t dataset, int k, Axis *axis);
