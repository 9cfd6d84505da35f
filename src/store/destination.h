// Where a result goes. A run works in FILE.part/ and publishes by rename when it is whole.
#pragma once

#include "base/arena.h"

typedef struct Destination Destination;

// Creates and locks FILE.part/. Refuses a place that cannot be written or that a live run holds.
MUST_USE bool destination_claim(Arena *arena, const char *path, Origin named_at, bool overwrite,
                                Destination **destination, Error *err);

// The file to write, inside FILE.part/.
const char *destination_working_file(const Destination *destination);

// Refuses a result of `bytes` that the disk, or the limit on file size, has no room for.
MUST_USE bool destination_check_room(const Destination *destination, double bytes, Error *err);

// Syncs the working file and renames it. An earlier result moves to a numbered name.
MUST_USE bool destination_publish(Destination *destination, Error *err);

// Unlocks and removes FILE.part/. Accepts NULL.
void destination_release(Destination *destination);
