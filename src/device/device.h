// An open device and its memory. Work runs in the order that it was given.
#pragma once

#include "device/cache.h"
#include "device/catalog.h"

typedef struct Device Device;
typedef struct Buffer Buffer;

// The caller closes the device even if this fails. `cache` may be NULL.
MUST_USE bool device_open(Arena *arena, const DeviceInfo *info, DeviceCache *cache, Device **device,
                          Error *err);

// Whether this is a GPU whose native_ functions have no documented errors, and passed their test.
bool device_natives_serve(const Device *device);

// Releases every buffer, program and kernel too. Accepts NULL.
void device_close(Device *device);

// Waits for all work given so far.
MUST_USE bool device_finish(Device *device, Error *err);

// A zeroed buffer to be made. The size is a double so that no product of counts overflows.
typedef struct {
    Buffer **buffer;
    double bytes;
    const char *purpose; // "the chains' state"
} BufferRequest;

// Makes all the buffers, or refuses at `blame`, naming the largest, if they cannot fit.
MUST_USE bool device_allocate(Device *device, const BufferRequest *requests, size_t count,
                              Origin blame, Error *err);

size_t device_bytes_taken(const Device *device);

// Of all that were ever made.
size_t device_buffer_count(const Device *device);

// Releases every buffer from number `first` on.
void device_release_buffers(Device *device, size_t first);

// Host memory that the device can fill at full speed.
MUST_USE bool device_allocate_pinned(Device *device, size_t bytes, void **memory, Error *err);

// Reads and writes return when they are done; clearing and copying are queued.
MUST_USE bool buffer_read(Buffer *buffer, size_t offset, size_t bytes, void *to, Error *err);
MUST_USE bool buffer_write(Buffer *buffer, size_t offset, size_t bytes, const void *from,
                           Error *err);
MUST_USE bool buffer_clear(Buffer *buffer, size_t offset, size_t bytes, Error *err);
MUST_USE bool buffer_copy(Buffer *from, Buffer *to, size_t bytes, Error *err);
