#include "device/cache.h"

#include <pthread.h>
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
    pthread_t opener; // which has `context` to itself while `is_opening`
    bool is_opening;
};

bool device_cache_new(Arena *arena, DeviceCache **cache, Error *err) {
    return NEW(arena, *cache, 1, err);
}

size_t device_cache_builds(const DeviceCache *cache) {
    return cache->builds;
}

// A failure leaves no context, and device_open then meets it again and reports it.
static void *open_context(void *argument) {
    DeviceCache *cache = argument;
    cache->context = clCreateContext(NULL, 1, &cache->id, NULL, NULL, NULL);
    return NULL;
}

void device_cache_open_ahead(DeviceCache *cache, const DeviceInfo *info) {
    cache->id = info->id;
    cache->is_opening = pthread_create(&cache->opener, NULL, open_context, cache) == 0;
}

static void wait_for_context(DeviceCache *cache) {
    if (!cache || !cache->is_opening)
        return;
    pthread_join(cache->opener, NULL);
    cache->is_opening = false;
}

static void forget(KeptProgram *kept) {
    if (kept->handle)
        opencl_released(clReleaseProgram(kept->handle));
    arena_free(&kept->arena);
    *kept = (KeptProgram){0};
}

void device_cache_clear(DeviceCache *cache) {
    wait_for_context(cache);
    if (!cache || !cache->context)
        return;
    for (size_t i = 0; i < KEPT_PROGRAMS; i++)
        forget(&cache->programs[i]);
    opencl_released(clReleaseContext(cache->context));
    cache->context = NULL;
}

bool cache_find_context(Device *device, Error *err) {
    DeviceCache *cache = device->cache;
    wait_for_context(cache);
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
