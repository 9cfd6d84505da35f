// What a run of any kind has: settings, model, data, device and result.
#pragma once

#include "device/program.h"
#include "model/model.h"
#include "store/destination.h"
#include "store/result.h"

typedef struct {
    Arena *arena;
    Config config;
    Model model;
    void *data; // the bound Data struct

    const DeviceInfo *device_info;
    DeviceCache *device_cache; // shared by the tasks of a sweep, or NULL
    Device *device;
    Buffer *data_buffer;
    const char *build_options;

    Destination *destination;
    Result *result;

    double started; // by clock_seconds
    struct {
        double startup, derive, build, warmup, sampling;
    } seconds;
} Job;

// Reads the model and binds its data, as job->config says.
MUST_USE bool job_load(Job *job, Error *err);

// Chooses and opens the device, and says which it is.
MUST_USE bool job_open_device(Job *job, Error *err);

// Compiles source that holds the model. The first program also puts the data on the device and
// runs `prepare`.
MUST_USE bool job_build(Job *job, Source *source, AddressSpace shared, Program **program,
                        Error *err);

// Creates the working file, if the disk has room for `bytes` more than the data.
MUST_USE bool job_create_result(Job *job, double bytes, Error *err);

// Releases whatever the job has taken.
void job_close(Job *job);
