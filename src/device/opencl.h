// What the files of this folder share. Nothing outside it sees OpenCL.
#pragma once

#include <CL/cl.h>

#include "device/device.h"

// A device owns all that is made on it, and releases it when it closes.
struct Device {
    Arena *arena;
    const DeviceInfo *info;
    cl_context context;
    cl_command_queue queue;
    size_t bytes_taken;
    LIST(Buffer *) buffers;
    LIST(struct Program *) programs;
    LIST(struct Kernel *) kernels;
};

struct Buffer {
    Device *device;
    cl_mem memory;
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
};

// `doing` completes "OpenCL failed while ...".
MUST_USE bool opencl_ok(cl_int code, const char *doing, Error *err);
