#include "engine/trial/sketch_device.h"

#include "engine/trial/keys.h"

enum { MOST_MISSES = 8192, GROUP = 64, GROWTH = 4 };

static size_t counter_bytes(const SketchDevice *device) {
    return device->sketcher->format.words * sizeof(uint64_t);
}

static bool allocate_buffers(SketchDevice *device, Error *err) {
    const Job *job = device->batch->job;
    size_t numbers = device->batch->plan.numbers, buckets = numbers * device->sketcher->capacity;
    const BufferRequest requests[] = {
        {&device->sketching_buffer, (double)(numbers * sizeof(simrun_sketching)), "the sketches"},
        {&device->bucket_buffer, (double)(buckets * sizeof(simrun_keys)), "the sketches' buckets"},
        {&device->counter_buffer, (double)(buckets * counter_bytes(device)),
         "the sketches' counts"},
        {&device->miss_buffer, (double)(numbers * device->most_misses * sizeof(simrun_miss)),
         "the sketches' new values"},
    };
    return device_allocate(job->device, requests, LENGTH(requests),
                           config_origin(&job->config, "trial.quantiles"), err);
}

bool sketch_device_open(const Batch *batch, const Sketcher *sketcher, SketchDevice *device,
                        Error *err) {
    Arena *arena = batch->job->arena;
    size_t capacity = sketcher->capacity, misses = min_size(capacity, MOST_MISSES);
    *device = (SketchDevice){batch, sketcher, .most_misses = misses, .stretch = misses};
    return allocate_buffers(device, err) &&
           program_kernel(batch->program, "simrun_count_buckets", &device->kernel, err) &&
           NEW(arena, device->sketchings, batch->plan.numbers, err) &&
           NEW(arena, device->sent_shifts, batch->plan.numbers, err) &&
           NEW(arena, device->buckets, capacity, err) &&
           NEW(arena, device->counters, capacity * sketcher->format.words, err) &&
           NEW(arena, device->misses, misses, err) && NEW(arena, device->values, misses, err) &&
           NEW(arena, device->ratios, misses, err);
}

// A sketch only gains buckets or widens them, so its length and shift tell whether it has changed.
static bool send_buckets(SketchDevice *device, size_t number, const Sketch *sketch, Error *err) {
    ScalarType type = plan_field(&device->batch->plan, number)->type;
    bool is_sent = device->sketchings[number].buckets == sketch->length &&
                   device->sent_shifts[number] == sketch->shift;
    device->sketchings[number] =
        (simrun_sketching){.is_whole = !scalar_is_real(type), .buckets = (uint32_t)sketch->length};
    device->sent_shifts[number] = sketch->shift;
    if (is_sent)
        return true;
    for (size_t i = 0; i < sketch->length; i++)
        device->buckets[i] = keys_within(type, sketch_span(device->sketcher, sketch, i));
    return buffer_write(device->bucket_buffer,
                        number * device->sketcher->capacity * sizeof(simrun_keys),
                        sketch->length * sizeof(simrun_keys), device->buckets, err);
}

static bool count_stretch(SketchDevice *device, uint32_t begin, uint32_t end, Error *err) {
    size_t numbers = device->batch->plan.numbers, bytes = numbers * sizeof(simrun_sketching);
    uint32_t capacity = (uint32_t)device->sketcher->capacity;
    uint32_t most_misses = (uint32_t)device->most_misses;
    const Argument arguments[] = {
        VALUE_ARGUMENT(begin),
        VALUE_ARGUMENT(end),
        BUFFER_ARGUMENT(device->sketching_buffer),
        BUFFER_ARGUMENT(device->bucket_buffer),
        BUFFER_ARGUMENT(device->counter_buffer),
        VALUE_ARGUMENT(capacity),
        BUFFER_ARGUMENT(device->miss_buffer),
        VALUE_ARGUMENT(most_misses),
    };
    Grid grid =
        kernel_grid(device->kernel, numbers * divide_up(end - begin, SIMRUN_COUNTING_RUN), GROUP);
    TRY(buffer_clear(device->counter_buffer, 0, numbers * capacity * counter_bytes(device), err));
    TRY(buffer_write(device->sketching_buffer, 0, bytes, device->sketchings, err));
    TRY(batch_launch(device->batch, device->kernel, grid, arguments, LENGTH(arguments), err));
    return buffer_read(device->sketching_buffer, 0, bytes, device->sketchings, err);
}

static bool take_counts(SketchDevice *device, size_t number, Sketch *sketch, Error *err) {
    const Sketcher *sketcher = device->sketcher;
    size_t bytes = counter_bytes(device);
    TRY(!sketch->length || buffer_read(device->counter_buffer, number * sketcher->capacity * bytes,
                                       sketch->length * bytes, device->counters, err));
    for (size_t i = 0; i < sketch->length; i++)
        counter_add(sketcher->format, sketch_counter(sketcher, sketch, i),
                    device->counters + i * sketcher->format.words);
    return true;
}

static bool take_misses(SketchDevice *device, size_t number, Sketch *sketch, Error *err) {
    const Batch *batch = device->batch;
    size_t count = device->sketchings[number].misses, bytes = sizeof(simrun_miss);
    TRY(!count || buffer_read(device->miss_buffer, number * device->most_misses * bytes,
                              count * bytes, device->misses, err));
    for (size_t i = 0; i < count; i++) {
        device->values[i] =
            key_value(plan_field(&batch->plan, number)->type, device->misses[i].key);
        device->ratios[i] = key_value(batch->job->model.real, device->misses[i].ratio_key);
    }
    sketch_add(device->sketcher, sketch, device->values, device->ratios, count, 0);
    return true;
}

static size_t most_missed(const SketchDevice *device) {
    size_t most = 0;
    for (size_t number = 0; number < device->batch->plan.numbers; number++)
        most = max_size(most, device->sketchings[number].misses);
    return most;
}

// A stretch with too many misses is tried again, shorter. They thin out as the buckets fill in.
bool sketch_device_add(SketchDevice *device, size_t begin, Sketch **sketches, Error *err) {
    const Batch *batch = device->batch;
    while (begin < batch->share.count) {
        size_t count = min_size(device->stretch, batch->share.count - begin);
        for (size_t number = 0; number < batch->plan.numbers; number++)
            TRY(send_buckets(device, number, sketches[number], err));
        TRY(count_stretch(device, (uint32_t)begin, (uint32_t)(begin + count), err));
        size_t missed = most_missed(device), room = device->most_misses;
        size_t fitting = count * room / (2 * missed + 1);
        device->stretch = clamp_size(fitting, room, max_size(device->stretch, GROWTH * count));
        if (missed > room)
            continue;
        for (size_t number = 0; number < batch->plan.numbers; number++) {
            sketches[number]->trials += count - device->sketchings[number].non_finite;
            TRY(take_counts(device, number, sketches[number], err) &&
                take_misses(device, number, sketches[number], err));
        }
        begin += count;
    }
    return true;
}
