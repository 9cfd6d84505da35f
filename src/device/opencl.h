// What the files of this folder share. Nothing outside it sees OpenCL.
#pragma once

#include <CL/cl.h>

#include "device/program.h"
#include "device/squad.h"
#include "squad/transfer.h"

typedef struct Meter Meter;

// A device owns all that is made on it, and releases it when it closes.
struct Device {
    Arena *arena;
    const DeviceInfo *info;
    DeviceCache *cache; // or NULL
    cl_context context;
    cl_command_queue queue;
    Meter *meter;          // or NULL
    Squad *squad;          // or NULL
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
    size_t bytes;  // counted in bytes_taken
    void *mapped;  // pinned host memory only
    size_t offset; // of a squad's buffer in its pool; it has no memory of its own
};

struct Program {
    Device *device;
    cl_program handle;
    LIST(Kernel *) kernels;
};

enum { MOST_ARGUMENTS = 16 }; // in a squad

struct Kernel {
    Device *device;
    const char *name;
    cl_kernel handle;
    size_t max_group;
    int slow_waits;                                     // that are still to be slept through
    size_t argument_count, value_sizes[MOST_ARGUMENTS]; // in a squad; a buffer has 0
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

// Waits for the work that may use it.
void buffer_release(Buffer *buffer);

// Launches at once, with `height` positions along a second dimension unless that is 0.
MUST_USE bool kernel_enqueue(Kernel *kernel, Grid grid, size_t height, const Argument *arguments,
                             size_t count, Error *err);

// What the device's calls become while a member of a squad runs. Places are in the pool.
bool squad_is_running(const Device *device);
MUST_USE bool squad_allocate(Squad *squad, size_t bytes, Buffer **buffer, Error *err);
MUST_USE bool squad_launch(Kernel *kernel, Grid grid, const Argument *arguments, size_t count,
                           Error *err);
MUST_USE bool squad_wait(Squad *squad, Error *err);
MUST_USE bool squad_transfer(Squad *squad, simrun_transfer_ticket ticket, Error *err);
MUST_USE bool squad_write(Squad *squad, size_t to, size_t bytes, const void *from, Error *err);
MUST_USE bool squad_read(Squad *squad, size_t from, size_t bytes, void *to, Error *err);

// NULL if the squad has not built it.
Program *squad_find_program(const Squad *squad, const char *text, const char *options);
MUST_USE bool squad_keep_program(Squad *squad, const char *text, const char *options,
                                 Program *program, Error *err);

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
