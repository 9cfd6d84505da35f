#pragma once

#include "device/natives.h"

// Runs a vector sum and Philox's known answers on the device, and measures its native_ functions.
// A device passes without those, since the library can do without them.
MUST_USE bool device_self_test(Arena *arena, const DeviceInfo *info, NativeMiss *miss, Error *err);
