// Compiling source for a device, and launching its kernels.
#pragma once

#include "base/scalar.h"
#include "base/source.h"
#include "device/device.h"

typedef struct Program Program;
typedef struct Kernel Kernel;

// What kernels/simrun/core.h needs to know.
typedef struct {
    ScalarType real;
    AddressSpace shared;
    bool natives_serve;
} Dialect;

void program_write_options(const DeviceInfo *info, Dialect dialect, Text *options);

// Source that does not compile is refused, with the compiler's messages at their origins. The
// build also fails if a kernel cannot have its reqd_work_group_size.
MUST_USE bool program_build(Device *device, const Source *source, const char *options,
                            Program **program, Error *err);

// After a build that failed for that reason, the limit that its kernels set, once. Otherwise 0.
size_t device_take_group_limit(Device *device);

MUST_USE bool program_kernel(Program *program, const char *name, Kernel **kernel, Error *err);

// The most work-items that a group of this kernel may have.
size_t kernel_max_group(const Kernel *kernel);

// A buffer, or a value of `size` bytes.
typedef struct {
    const Buffer *buffer;
    const void *value;
    size_t size;
} Argument;

#define BUFFER_ARGUMENT(it) ((Argument){.buffer = (it)})
#define VALUE_ARGUMENT(it) ((Argument){.value = &(it), .size = sizeof(it)})

// `items` is rounded up to whole groups.
typedef struct {
    size_t items, group;
} Grid;

// For a kernel that works with groups of any size: as near to `wanted` as it allows.
Grid kernel_grid(const Kernel *kernel, size_t items, size_t wanted);

// Queues a launch.
MUST_USE bool kernel_launch(Kernel *kernel, Grid grid, const Argument *arguments, size_t count,
                            Error *err);
