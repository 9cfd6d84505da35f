// A leg is a stretch of a run that one release made on one type of device. Within a leg the numbers
// do not depend on interruptions.
#pragma once

#include "base/arena.h"

// Raise this with any change to the host's arithmetic. The kernels speak for themselves, by a hash.
enum { NUMERICS_REVISION = 11 };

typedef struct {
    const char *version, *numerics; // the release
    const char *device, *driver;
} Leg;

Leg leg_of_this_release(const char *device, const char *driver);

bool leg_is_of_this_release(const Leg *leg);
bool leg_equals(const Leg *leg, const Leg *other);

// Adds a line to the attribute `legs`, for a leg that begins after `first` draws, or the like.
MUST_USE const char *legs_append(Arena *arena, const char *legs, size_t first, const Leg *leg,
                                 Error *err);

// Tells the user that the run goes on in another leg.
void leg_announce(const Leg *before, const Leg *now);
