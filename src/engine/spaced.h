// Items that are dense on the host, and `stride` bytes apart from the start of a device's buffer.
#pragma once

#include "device/device.h"

MUST_USE bool buffer_read_spaced(Buffer *buffer, size_t count, size_t item_bytes, size_t stride,
                                 char *items, Error *err);

// The gaps become zeros.
MUST_USE bool buffer_write_spaced(Buffer *buffer, size_t count, size_t item_bytes, size_t stride,
                                  const char *items, Error *err);
