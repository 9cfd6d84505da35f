#include "device/catalog.h"

#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "device/drivers.h"
#include "device/opencl.h"

enum { NAME_BYTES = 1024 };

static bool ask(cl_device_id id, cl_device_info what, void *value, size_t size, Error *err) {
    return opencl_ok(clGetDeviceInfo(id, what, size, value, NULL), "describing a device", err);
}

static bool ask_text(Arena *arena, cl_device_id id, cl_device_info what, const char **text,
                     Error *err) {
    char *chars;
    TRY(NEW(arena, chars, NAME_BYTES + 1, err));
    *text = chars;
    return ask(id, what, chars, NAME_BYTES, err);
}

static bool ask_bytes(cl_device_id id, cl_device_info what, size_t *bytes, Error *err) {
    cl_ulong value;
    TRY(ask(id, what, &value, sizeof value, err));
    *bytes = value;
    return true;
}

static bool is_nvidia(const DeviceInfo *info) {
    return strcmp(info->platform, "NVIDIA CUDA") == 0;
}

// The compute capabilities 8.0, 9.0 and 10.0 are the A100, H100 and B200. A graphics card's tensor
// cores are too few to repay splitting each product in three.
static bool read_tensor_cores(DeviceInfo *info, Error *err) {
    cl_uint major, minor;
    if (!is_nvidia(info))
        return true;
    TRY(ask(info->id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, &major, sizeof major, err));
    TRY(ask(info->id, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, &minor, sizeof minor, err));
    info->has_tensor_cores = major >= 8;
    info->has_fast_tensor_cores = major >= 8 && major <= 10 && minor == 0;
    return true;
}

static bool read_device(Arena *arena, DeviceInfo *info, Error *err) {
    cl_device_id id = info->id;
    cl_device_type type;
    cl_device_fp_config doubles;
    cl_uint units;
    TRY(ask_text(arena, id, CL_DEVICE_NAME, &info->name, err));
    TRY(ask_text(arena, id, CL_DRIVER_VERSION, &info->driver, err));
    TRY(ask(id, CL_DEVICE_TYPE, &type, sizeof type, err));
    TRY(ask(id, CL_DEVICE_DOUBLE_FP_CONFIG, &doubles, sizeof doubles, err));
    TRY(ask(id, CL_DEVICE_MAX_COMPUTE_UNITS, &units, sizeof units, err));
    TRY(ask(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, &info->max_group, sizeof info->max_group, err));
    TRY(ask_bytes(id, CL_DEVICE_GLOBAL_MEM_SIZE, &info->memory, err));
    TRY(ask_bytes(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, &info->max_buffer, err));
    TRY(ask_bytes(id, CL_DEVICE_LOCAL_MEM_SIZE, &info->local_memory, err));
    // Oclgrind claims to be of every type.
    info->is_gpu = (type & CL_DEVICE_TYPE_GPU) && !(type & CL_DEVICE_TYPE_CPU);
    info->type = info->is_gpu ? "GPU" : type & CL_DEVICE_TYPE_CPU ? "CPU" : "accelerator";
    info->has_double = doubles != 0;
    info->has_bounded_natives = info->fits_required_groups = is_nvidia(info);
    info->cuts_loops = strstr(info->name, "llvmpipe") != NULL;
    info->units = units;
    return read_tensor_cores(info, err);
}

static bool read_platform(Arena *arena, cl_platform_id id, size_t number, Platform *platform,
                          Error *err) {
    char *name;
    TRY(NEW(arena, name, NAME_BYTES + 1, err));
    TRY(opencl_ok(clGetPlatformInfo(id, CL_PLATFORM_NAME, NAME_BYTES, name, NULL),
                  "naming a platform", err));
    platform->name = name;

    cl_uint count = 0;
    cl_int code = clGetDeviceIDs(id, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    if (code == CL_DEVICE_NOT_FOUND)
        return true;
    TRY(opencl_ok(code, "counting devices", err));
    cl_device_id *ids = arena_alloc(arena, count, sizeof(cl_device_id), err);
    TRY(ids);
    TRY(opencl_ok(clGetDeviceIDs(id, CL_DEVICE_TYPE_ALL, count, ids, NULL), "listing devices",
                  err));
    for (size_t i = 0; i < count; i++) {
        DeviceInfo info = {.id = ids[i], .platform_number = number, .number = i, .platform = name};
        TRY(read_device(arena, &info, err));
        TRY(LIST_PUSH(arena, &platform->devices, info, err));
    }
    return true;
}

// Containers often bring the driver's library without the file that names it to the loader.
static void warn_of_unregistered_nvidia(const Catalog *catalog) {
    for (size_t i = 0; i < catalog->count; i++)
        if (strstr(catalog->items[i].name, "NVIDIA"))
            return;
    void *library = dlopen("libnvidia-opencl.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return;
    dlclose(library);
    log_warning((Origin){0},
                "NVIDIA's driver is installed, but OpenCL does not list it, so its GPUs cannot be "
                "used. If nvidia-smi shows a GPU, an ICD file is missing. As root:\n"
                "    mkdir -p /etc/OpenCL/vendors\n"
                "    echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd\n"
                "Without root, write that file in a folder of your own and export "
                "OCL_ICD_VENDORS=FOLDER.");
}

static bool require_a_device(const Catalog *catalog, Error *err) {
    if (catalog->count == 0)
        return fail(err,
                    "no OpenCL platform was found. Install the GPU's driver, or PoCL to run on "
                    "the CPU (pocl-opencl-icd on Debian and Ubuntu). Each needs an .icd file "
                    "in /etc/OpenCL/vendors, or in the folder that OCL_ICD_VENDORS names");
    for (size_t i = 0; i < catalog->count; i++)
        if (catalog->items[i].devices.count)
            return true;
    return fail(err,
                "the OpenCL platform '%s' has no devices. With PoCL, set POCL_CACHE_DIR to a "
                "folder that can be written; with a GPU, check that this job may use it",
                catalog->items[0].name);
}

bool catalog_list(Arena *arena, Catalog *catalog, Error *err) {
    *catalog = (Catalog){0};
    cl_uint count = 0;
    cl_int code = clGetPlatformIDs(0, NULL, &count);
    TRY(code == CL_PLATFORM_NOT_FOUND_KHR || opencl_ok(code, "counting platforms", err));
    cl_platform_id *ids = arena_alloc(arena, count, sizeof(cl_platform_id), err);
    TRY(ids);
    TRY(count == 0 || opencl_ok(clGetPlatformIDs(count, ids, NULL), "listing platforms", err));
    for (size_t i = 0; i < count; i++) {
        Platform platform = {0};
        TRY(read_platform(arena, ids[i], i, &platform, err));
        TRY(LIST_PUSH(arena, catalog, platform, err));
    }
    return true;
}

bool catalog_read(Arena *arena, Catalog *catalog, Error *err) {
    TRY(drivers_prepare(err) && catalog_list(arena, catalog, err));
    warn_of_unregistered_nvidia(catalog);
    return require_a_device(catalog, err);
}

void catalog_describe(const Catalog *catalog, Text *text) {
    for (size_t i = 0; i < catalog->count; i++) {
        const Platform *platform = &catalog->items[i];
        text_printf(text, "%splatform %zu: %s%s", i ? "\n" : "", i, platform->name,
                    platform->devices.count ? "" : " (no devices)");
        for (size_t k = 0; k < platform->devices.count; k++) {
            const DeviceInfo *info = &platform->devices.items[k];
            text_printf(text, "\n  device %zu: %s (%s, %zu compute units, %s, %s double precision)",
                        k, info->name, info->type, info->units,
                        bytes_text((double)info->memory).chars, info->has_double ? "has" : "no");
        }
    }
}

// Up to two digits are a number; more, as in "4090", are part of a name.
static bool matches(const char *wanted, size_t number, const char *name) {
    if (!wanted)
        return true;
    size_t length = strlen(wanted);
    if (length <= 2 && strspn(wanted, "0123456789") == length)
        return strtoul(wanted, NULL, 10) == number;
    return strcasestr(name, wanted) != NULL;
}

bool platform_is_pocl(const char *name) {
    return strstr(name, "Portable Computing Language") != NULL;
}

static bool platform_matches(const char *wanted, size_t number, const char *name) {
    return matches(wanted, number, name) ||
           (strcasecmp(wanted, "pocl") == 0 && platform_is_pocl(name));
}

bool catalog_choose(Arena *arena, const Catalog *catalog, const Config *config,
                    const DeviceInfo **chosen, Error *err) {
    bool found_platform = false;
    *chosen = NULL;
    for (size_t i = 0; i < catalog->count; i++) {
        const Platform *platform = &catalog->items[i];
        if (!platform->devices.count ||
            !platform_matches(config->device.platform, i, platform->name))
            continue;
        found_platform = true;
        for (size_t k = 0; k < platform->devices.count; k++) {
            const DeviceInfo *info = &platform->devices.items[k];
            if (matches(config->device.device, k, info->name) &&
                (!*chosen || (info->is_gpu && !(*chosen)->is_gpu)))
                *chosen = info;
        }
    }
    if (*chosen)
        return true;

    Text text = {.arena = arena};
    catalog_describe(catalog, &text);
    const char *list = text_finish(&text, err);
    TRY(list);
    if (found_platform)
        return refuse(err, config_origin(config, "device.device"),
                      "there is no device '%s'. Give a number, or part of a name, from:\n%s",
                      config->device.device, list);
    return refuse(err, config_origin(config, "device.platform"),
                  "there is no platform '%s' with a device. Give a number, or part of a name, "
                  "from:\n%s",
                  config->device.platform, list);
}
