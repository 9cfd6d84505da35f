#include "device/cache.h"

#include <string.h>

#include "device/opencl.h"

enum { KEPT_PROGRAMS = 16 };

typedef struct {
    Arena arena; // holds the texts
    const char *text, *options;
    cl_program handle; // NULL in a free place
} KeptProgram;

struct DeviceCache {
    cl_device_id id;
    cl_context context;
    KeptProgram programs[KEPT_PROGRAMS];
    size_t builds;
};

bool device_cache_new(Arena *arena, DeviceCache **cache, Error *err) {
    return NEW(arena, *cache, 1, err);
}

size_t device_cache_builds(const DeviceCache *cache) {
    return cache->builds;
}

void device_cache_open(DeviceCache *cache, const DeviceInfo *info) {
    cache->id = info->id;
    cache->context = clCreateContext(NULL, 1, &cache->id, NULL, NULL, NULL);
}

static void forget(KeptProgram *kept) {
    if (kept->handle)
        opencl_released(clReleaseProgram(kept->handle));
    arena_free(&kept->arena);
    *kept = (KeptProgram){0};
}

void device_cache_clear(DeviceCache *cache) {
    if (!cache || !cache->context)
        return;
    for (size_t i = 0; i < KEPT_PROGRAMS; i++)
        forget(&cache->programs[i]);
    opencl_released(clReleaseContext(cache->context));
    cache->context = NULL;
}

bool cache_find_context(Device *device, Error *err) {
    DeviceCache *cache = device->cache;
    if (!cache || !cache->context || cache->id != device->info->id)
        return true;
    TRY(opencl_ok(clRetainContext(cache->context), "opening the device", err));
    device->context = cache->context;
    return true;
}

bool cache_keep_context(const Device *device, Error *err) {
    DeviceCache *cache = device->cache;
    if (!cache)
        return true;
    device_cache_clear(cache);
    TRY(opencl_ok(clRetainContext(device->context), "opening the device", err));
    cache->id = device->info->id;
    cache->context = device->context;
    return true;
}

bool cache_find_program(Program *program, const char *text, const char *options, Error *err) {
    const DeviceCache *cache = program->device->cache;
    for (size_t i = 0; cache && i < KEPT_PROGRAMS; i++) {
        const KeptProgram *kept = &cache->programs[i];
        if (kept->handle && strcmp(kept->options, options) == 0 && strcmp(kept->text, text) == 0) {
            TRY(opencl_ok(clRetainProgram(kept->handle), "reusing a program", err));
            program->handle = kept->handle;
            break;
        }
    }
    return true;
}

bool cache_keep_program(const Program *program, const char *text, const char *options, Error *err) {
    DeviceCache *cache = program->device->cache;
    if (!cache)
        return true;
    KeptProgram *kept = &cache->programs[cache->builds++ % KEPT_PROGRAMS];
    forget(kept);
    kept->text = arena_strndup(&kept->arena, text, strlen(text), err);
    kept->options = arena_strndup(&kept->arena, options, strlen(options), err);
    TRY(kept->text && kept->options);
    TRY(opencl_ok(clRetainProgram(program->handle), "keeping a program", err));
    kept->handle = program->handle;
    return true;
}
