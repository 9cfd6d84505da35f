// What outlasts a device's closing, so that the tasks of a sweep do not start the driver and
// compile again: the context, and the programs built last. Memory and kernels are never kept.
#pragma once

#include "device/catalog.h"

typedef struct DeviceCache DeviceCache;

MUST_USE bool device_cache_new(Arena *arena, DeviceCache **cache, Error *err);

// The programs that had to be compiled so far.
size_t device_cache_builds(const DeviceCache *cache);

// Releases what is kept. Accepts NULL.
void device_cache_clear(DeviceCache *cache);

// Makes the context of an empty cache. A failure leaves none, and device_open then meets it again.
void device_cache_open(DeviceCache *cache, const DeviceInfo *info);
