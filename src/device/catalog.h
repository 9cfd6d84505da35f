// The machine's OpenCL platforms and devices, and the choice among them.
#pragma once

#include "base/text.h"
#include "config/config.h"

// The private memory that a work-group may use on a CPU.
enum { CPU_PRIVATE_BYTES = 16 << 20 };

typedef struct {
    struct _cl_device_id *id;
    size_t platform_number, number;
    const char *name, *platform, *driver;
    const char *type; // "GPU", "CPU" or "accelerator"
    bool is_gpu, has_double;
    bool has_bounded_natives;                // native_exp and its kin have documented errors
    bool fits_required_groups;               // by its registers, though it reports a limit of 256
    bool cuts_loops;                         // see loop_watch.c
    bool has_tensor_cores;                   // that multiply halves and bfloats
    bool has_fast_tensor_cores;              // about 15 times as fast as the plain units
    size_t units;                            // cores, or a GPU's multiprocessors
    size_t memory, max_buffer, local_memory; // bytes
    size_t max_group;                        // work-items; a kernel may allow fewer
} DeviceInfo;

typedef struct {
    const char *name;
    LIST(DeviceInfo) devices;
} Platform;

typedef LIST(Platform) Catalog;

// Fails, saying what to install, when there is no device at all. Warns of an NVIDIA driver that
// OpenCL has not been told about.
MUST_USE bool catalog_read(Arena *arena, Catalog *catalog, Error *err);

// The same without a word, and even if it is empty. It needs drivers_prepare first.
MUST_USE bool catalog_list(Arena *arena, Catalog *catalog, Error *err);

// PoCL's platform goes by its full name.
bool platform_is_pocl(const char *name);

void catalog_describe(const Catalog *catalog, Text *text);

// By [device] platform and device; left out, the first GPU or else the first device.
MUST_USE bool catalog_choose(Arena *arena, const Catalog *catalog, const Config *config,
                             const DeviceInfo **chosen, Error *err);
