// Adds a device's trials to its rank's sketches. The device knows the buckets so far, counts the
// values that fall in them, and lists the misses. The host adds both, and sends any new buckets.
#pragma once

#include "engine/trial/batch.h"
#include "engine/trial/protocol.h"
#include "stats/sketch.h"

typedef struct {
    const Batch *batch;
    const Sketcher *sketcher;
    Kernel *kernel;
    Buffer *sketching_buffer, *bucket_buffer, *counter_buffer, *miss_buffer;
    size_t most_misses;           // of one number in one launch
    size_t stretch;               // trials in the next launch; it changes no number
    simrun_sketching *sketchings; // by number
    uint64_t *sent_shifts;        // by number: of the buckets that the device has

    // For one number at a time.
    simrun_keys *buckets;
    uint64_t *counters;
    simrun_miss *misses;
    double *values, *ratios;
} SketchDevice;

MUST_USE bool sketch_device_open(const Batch *batch, const Sketcher *sketcher, SketchDevice *device,
                                 Error *err);

// Adds this rank's trials of the batch, from place `begin` on, to sketches[number].
MUST_USE bool sketch_device_add(SketchDevice *device, size_t begin, Sketch **sketches, Error *err);
