// What the files of this folder share. Nothing outside it sees OpenCL.
#pragma once

#include <CL/cl.h>

#include "device/program.h"

typedef struct Meter Meter;

// A device owns all that is made on it, and releases it when it closes.
struct Device {
    Arena *arena;
    const DeviceInfo *info;
    DeviceCache *cache; // or NULL
    cl_context context;
    cl_command_queue queue;
    Meter *meter;          // or NULL
    Kernel *last_launched; // since the last wait, or NULL
    double wait_began;
    Buffer *loop_watch; // if info->cuts_loops
    bool natives_serve; // by measurement
    size_t bytes_taken;
    size_t group_limit; // that made a build fail, or 0
    LIST(Buffer *) buffers;
    LIST(Program *) programs;
    LIST(Kernel *) kernels;
};

struct Buffer {
    Device *device;
    cl_mem memory;
    size_t bytes; // counted in bytes_taken
    void *mapped; // pinned host memory only
};

struct Program {
    Device *device;
    cl_program handle;
};

struct Kernel {
    Device *device;
    const char *name;
    cl_kernel handle;
    size_t max_group;
    int slow_waits; // that are still to be slept through
};

// `doing` completes "OpenCL failed while ...".
MUST_USE bool opencl_ok(cl_int code, const char *doing, Error *err);

// Results are safe by the time that anything is released, so a failure is only worth a warning.
void opencl_released(cl_int code);

MUST_USE bool queue_open(Device *device, cl_command_queue_properties properties, Error *err);

// These go around a blocking call of OpenCL, and spare the host's core if the wait is a long one.
MUST_USE bool queue_begin_wait(Device *device, Error *err);
void queue_end_wait(Device *device);

// Where the next command is to put its event; NULL on a device without a meter.
MUST_USE bool meter_event(Device *device, const char *name, size_t bytes, cl_event **event,
                          Error *err);
void meter_close(Meter *meter);

// These do nothing on a device without a cache. What is not found stays NULL.
MUST_USE bool cache_find_context(Device *device, Error *err);
MUST_USE bool cache_keep_context(const Device *device, Error *err);
MUST_USE bool cache_find_program(Program *program, const char *text, const char *options,
                                 Error *err);
MUST_USE bool cache_keep_program(const Program *program, const char *text, const char *options,
                                 Error *err);

// One of our own files in kernels/, in single precision.
MUST_USE bool program_build_embedded(Device *device, const char *name, Program **program,
                                     Error *err);

// Runs a kernel that reads `bytes` and writes its answers over them, and waits for it.
MUST_USE bool program_run_in_place(Program *program, const char *name, size_t items, void *values,
                                   size_t bytes, Error *err);

// For a device that cuts loops short. A wrapper has its kernel's name with this ending, and takes
// device->loop_watch after the kernel's arguments. The check waits for the launch.
#define WATCHED_ENDING "_watched"
MUST_USE bool loop_watch_open(Device *device, Error *err);
MUST_USE bool loop_watch_write_wrapper(cl_kernel kernel, size_t required_group, Text *text,
                                       Error *err);
MUST_USE bool loop_watch_check(const Device *device, Error *err);
