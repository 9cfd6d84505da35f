// Where a result goes. A run works in FILE.part/ and publishes by rename when it is whole.
#pragma once

#include "store/workplace.h"

typedef struct Destination Destination;

// Creates and locks FILE.part/. Refuses a place that cannot be written or that a live run holds.
MUST_USE bool destination_claim(Arena *arena, const char *path, Origin named_at, bool overwrite,
                                Destination **destination, Error *err);

const Workplace *destination_workplace(const Destination *destination);

// The file to write, inside FILE.part/.
const char *destination_working_file(const Destination *destination);

// What becomes of the work that an earlier run left in the folder.
typedef enum {
    OLD_WORK_CONTINUED,
    OLD_WORK_REMOVED,
    OLD_WORK_SET_ASIDE, // in the folder of a numbered name
} OldWork;

// Comes before any change to the folder. Where locks do not work, this ousts a live run.
MUST_USE bool destination_take_over(Destination *destination, OldWork old_work, Error *err);

// Fails if another run has taken over since.
MUST_USE bool destination_check_owner(const Destination *destination, Error *err);

// Refuses a result of `bytes` that the disk, or the limit on file size, has no room for.
MUST_USE bool destination_check_room(const Destination *destination, double bytes, Error *err);

// Syncs the working file and renames it. An earlier result moves to a numbered name.
MUST_USE bool destination_publish(Destination *destination, Error *err);

// Unlocks FILE.part/, and removes it unless it has work to resume. Accepts NULL.
void destination_release(Destination *destination);
