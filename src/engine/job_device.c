// Which device a job runs on, and its opening.
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/numbers.h"
#include "data/data.h"
#include "device/drivers.h"
#include "engine/job.h"

enum { LONG_INPUT_BYTES = 20000 }; // with less, a mistaken model would only wait for the driver

// The ranks of a machine take the chosen device and its twins in turn.
static const DeviceInfo *device_of_rank(const Catalog *catalog, const DeviceInfo *chosen) {
    const Platform *platform = &catalog->items[chosen->platform_number];
    size_t number = chosen->number;
    for (size_t turns = cluster_local_rank(); turns > 0;) {
        number = (number + 1) % platform->devices.count;
        turns -= strcmp(platform->devices.items[number].name, chosen->name) == 0;
    }
    return &platform->devices.items[number];
}

static bool announce_ranks(const Job *job, Error *err) {
    enum { RANKS_SHOWN = 16 };
    size_t ranks = cluster_size(), *numbers;
    if (ranks == 1)
        return true;
    TRY(NEW(job->arena, numbers, ranks, err));
    numbers[0] = job->device_info->number;
    TRY(cluster_gather(cluster_share_of_ranks(), sizeof *numbers, numbers, err));
    Text list = {.arena = job->arena};
    for (size_t rank = 0; rank < min_size(ranks, RANKS_SHOWN); rank++)
        text_printf(&list, "%s%zu", rank ? ", " : "", numbers[rank]);
    TRY(text_finish(&list, err));
    log_fact("Ranks: %zu, on devices %s%s", ranks, list.chars, ranks > RANKS_SHOWN ? ", ..." : "");
    return true;
}

static bool choose_device(const Job *job, const DeviceInfo **info, Error *err) {
    Catalog catalog;
    TRY(catalog_read(job->arena, &catalog, err));
    TRY(catalog_choose(job->arena, &catalog, &job->config, info, err));
    *info = device_of_rank(&catalog, *info);
    return true;
}

static bool has_long_input(const Job *job, Error *err) {
    StringList paths;
    struct stat status;
    TRY(data_list_files(job->arena, &job->config, &(Model){0}, &paths, err));
    for (size_t i = 0; i < paths.count; i++)
        if (stat(paths.items[i], &status) == 0 && status.st_size >= LONG_INPUT_BYTES)
            return true;
    return false;
}

typedef struct Opening {
    Config config;
    DeviceCache *cache;
    pthread_t thread; // which has the rest to itself while `is_running`
    bool is_running;
} Opening;

// job_open_device meets any failure again, once the model has had its say.
static void *open_ahead(void *argument) {
    Opening *opening = argument;
    Arena scratch = {0};
    Catalog catalog;
    const DeviceInfo *info;
    Error later;
    if (catalog_list(&scratch, &catalog, &later) &&
        catalog_choose(&scratch, &catalog, &opening->config, &info, &later))
        device_cache_open(opening->cache, device_of_rank(&catalog, info));
    arena_free(&scratch);
    return NULL;
}

// A result that exists may be finished, and then needs no device.
void job_open_device_ahead(Job *job) {
    Error later;
    Opening *opening;
    bool may_be_finished = !job->overwrites && access(job->config.output.file, F_OK) == 0;
    if (job->device_cache || may_be_finished || !has_long_input(job, &later) ||
        !drivers_prepare(&later) || !NEW(job->arena, opening, 1, &later) ||
        !device_cache_new(job->arena, &opening->cache, &later))
        return;
    opening->config = job->config;
    opening->is_running = pthread_create(&opening->thread, NULL, open_ahead, opening) == 0;
    job->ahead = opening;
}

DeviceCache *job_opened_ahead(Job *job) {
    if (!job->ahead)
        return NULL;
    if (job->ahead->is_running)
        pthread_join(job->ahead->thread, NULL);
    job->ahead->is_running = false;
    return job->ahead->cache;
}

bool job_open_device(Job *job, Error *err) {
    DeviceCache *cache = job->ahead ? job_opened_ahead(job) : job->device_cache;
    const DeviceInfo *info;
    TRY(choose_device(job, &info, err));
    job->device_info = info;
    log_fact("Device: %s (platform %zu, device %zu)", info->name, info->platform_number,
             info->number);
    job->leg = leg_of_this_release(
        info->name, arena_printf(job->arena, err, "%s %s", info->platform, info->driver));
    TRY(job->leg.driver && announce_ranks(job, err));
    if (job->model.real == SCALAR_DOUBLE && !info->has_double && !job->precision.data_loss)
        return refuse(err, config_origin(&job->config, "device.precision"),
                      "%s has no double precision; leave precision at auto, or use another device",
                      info->name);
    if (job->model.real == SCALAR_DOUBLE && !info->has_double)
        return refuse(err, (Origin){.file = job->config.model.file},
                      "this model needs double precision, since %s\n%s has no double precision; "
                      "`simrun devices` shows which do",
                      job->precision.data_loss, info->name);
    if (info->cuts_loops && !job->config.run.launch_length)
        job->config.run.launch_length = 1;
    TRY(device_open(job->arena, info, cache, &job->device, err));
    return !job->profile.is_on || meter_start(job->device, err);
}
