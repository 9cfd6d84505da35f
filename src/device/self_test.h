#pragma once

#include "device/catalog.h"

// Runs a vector sum and Philox's known answers on the device.
MUST_USE bool device_self_test(Arena *arena, const DeviceInfo *info, Error *err);
