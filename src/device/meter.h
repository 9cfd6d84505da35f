// What the device spends its time on, by its own clock.
#pragma once

#include "device/device.h"

// The launches of one kernel, or the transfers in one direction.
typedef struct {
    const char *name;
    size_t calls;
    double seconds, bytes; // a kernel has no bytes
} MeterReading;

typedef LIST(MeterReading) MeterReadings;

// Call before giving the device any work. Each launch then costs a few microseconds more.
MUST_USE bool meter_start(Device *device, Error *err);

// Waits for all work. The readings outlast the device.
MUST_USE bool meter_read(Device *device, MeterReadings *readings, Error *err);
