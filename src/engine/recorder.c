#include "engine/recorder.h"

#include <string.h>

#include "base/numbers.h"
#include "engine/resume.h"
#include "model/glue/fields.h"

enum { BATCH_BYTES = 8 << 20, LONGEST_BATCH = 512, ALIGNMENT = 16 };

bool recorder_add(Arena *arena, Recorder *recorder, Output output, Error *err) {
    output.offset = recorder->item_bytes;
    recorder->item_bytes += output.field.count * scalar_size(output.field.type);
    return LIST_PUSH(arena, &recorder->outputs, output, err);
}

bool recorder_add_twin(Arena *arena, Recorder *recorder, size_t number, const char *group,
                       RowChoice rows, Error *err) {
    Output twin = recorder->outputs.items[number];
    twin.group = group;
    twin.rows = rows;
    return LIST_PUSH(arena, &recorder->outputs, twin, err);
}

bool recorder_add_struct(Job *job, Recorder *recorder, const char *group, const Layout *layout,
                         size_t **offsets, Error *err) {
    TRY(NEW(job->arena, *offsets, layout->fields.count, err));
    for (size_t i = 0; i < layout->fields.count; i++) {
        const Field *field = &layout->fields.items[i];
        bool saved = field_is_chosen(&job->config.output.save, field);
        (*offsets)[i] = saved ? recorder->item_bytes : GLUE_NOT_SAVED;
        TRY(!saved ||
            recorder_add(job->arena, recorder, (Output){.group = group, .field = *field}, err));
    }
    return true;
}

bool recorder_check_saved(const Config *config, const Layout *const *layouts, size_t count,
                          Error *err) {
    return layouts_check_names(layouts, count, &config->output.save,
                               config_origin(config, "output.save"), "to save", err);
}

static void set_steps(Recorder *recorder, size_t steps) {
    recorder->axes.lengths[1] = steps;
    recorder->axes.batch_length = divide_up(steps, divide_up(steps, recorder->longest_batch));
}

void recorder_plan(Recorder *recorder, LeadingAxes axes, Share share, size_t staged_bytes) {
    size_t worlds = axes.lengths[0];
    size_t fitting = BATCH_BYTES / worlds / max_size(recorder->item_bytes, staged_bytes);
    recorder->axes = axes;
    recorder->share = share;
    recorder->longest_batch = clamp_size(fitting, 1, LONGEST_BATCH);
    set_steps(recorder, axes.lengths[1]);
    if (!recorder->grows)
        recorder->longest_batch = recorder->axes.batch_length;
    recorder->room = round_up(share.count * recorder->longest_batch, ALIGNMENT);
    recorder->host_room =
        cluster_is_root() ? round_up(worlds * recorder->longest_batch, ALIGNMENT) : recorder->room;
}

void recorder_plan_one_batch(Recorder *recorder, size_t steps) {
    recorder->longest_batch = steps;
    set_steps(recorder, steps);
    recorder->room = recorder->host_room = round_up(recorder->share.count * steps, ALIGNMENT);
}

size_t recorder_batch_from(const Recorder *recorder, size_t first) {
    const LeadingAxes *axes = &recorder->axes;
    return min_size(axes->batch_length - first % axes->batch_length,
                    axes->lengths[axes->rank - 1] - first);
}

double recorder_bytes(const Recorder *recorder) {
    const LeadingAxes *axes = &recorder->axes;
    double worlds = axes->rank == 2 ? (double)axes->lengths[0] : 1;
    double steps = (double)round_up(axes->lengths[axes->rank - 1], axes->batch_length);
    double coordinate_bytes = sizeof(int64_t);
    return steps * (worlds * (double)recorder->item_bytes + coordinate_bytes);
}

typedef struct {
    Job *job;
    Recorder *recorder;
} Datasets;

static bool declare(void *context, Error *err) {
    const Datasets *datasets = context;
    const Recorder *recorder = datasets->recorder;
    for (Output *output = recorder->outputs.items; output != LIST_END(recorder->outputs);
         output++) {
        Field stored = row_choice_field(&output->rows, &output->field);
        TRY(result_add(datasets->job->result, output->group, &recorder->axes, &stored,
                       &output->variable, err));
    }
    return true;
}

bool recorder_grow(Job *job, Recorder *recorder, size_t steps, Error *err) {
    TRY(recorder_wait(recorder, err));
    double before = recorder_bytes(recorder);
    set_steps(recorder, steps);
    Growth growth = {recorder_bytes(recorder) - before, declare, &(Datasets){job, recorder}};
    return job_grow_result(job, growth, err);
}

// A resumed run may have outgrown its first length.
static bool catch_up(Job *job, Recorder *recorder, Error *err) {
    size_t made;
    TRY(resume_count_draws(job, &made, err));
    set_steps(recorder, max_size(made, recorder->axes.lengths[1]));
    return true;
}

bool recorder_open(Job *job, Recorder *recorder, Error *err) {
    job->result_grows = recorder->grows;
    TRY(job_create_result(job, recorder_bytes(recorder), err));
    TRY(!recorder->grows || catch_up(job, recorder, err));
    TRY(declare(&(Datasets){job, recorder}, err));
    size_t bytes = recorder->item_bytes * recorder->host_room;
    void *pinned;
    TRY(device_allocate_pinned(job->device, 2 * bytes, &pinned, err));
    recorder->copies[0] = pinned;
    recorder->copies[1] = recorder->copies[0] + bytes;
    return true;
}

void recorder_join_floats(char *values, size_t count) {
    for (size_t i = 0; i < count; i++, values += sizeof(double)) {
        float parts[2];
        memcpy(parts, values, sizeof parts);
        double joined = (double)parts[0] + parts[1];
        memcpy(values, &joined, sizeof joined);
    }
}

static bool write_output(const Recorder *recorder, const Output *output, const char *values,
                         Error *err) {
    BatchOfValues batch = {values, recorder->first, recorder->count, recorder->made};
    if (!row_choice_cuts(&output->rows, &output->field))
        return result_write_batch(output->variable, batch, err);
    Arena scratch = {0};
    size_t items = recorder->axes.lengths[0] * recorder->count;
    char *chosen =
        arena_alloc(&scratch, items * output->field.count, scalar_size(output->field.type), err);
    TRY(batch.values = chosen);
    row_choice_copy(&output->rows, &output->field, items, values, chosen);
    bool wrote = result_write_batch(output->variable, batch, err);
    arena_free(&scratch);
    return wrote;
}

static void *write_batch(void *argument) {
    Recorder *recorder = argument;
    char *copy = recorder->copies[recorder->batches % 2];
    recorder->wrote = true;
    for (size_t i = 0; recorder->wrote && i < recorder->outputs.count; i++) {
        const Output *output = &recorder->outputs.items[i];
        char *values = copy + output->offset * recorder->host_room;
        if (output->in_two_floats)
            recorder_join_floats(values,
                                 recorder->axes.lengths[0] * recorder->count * output->field.count);
        recorder->wrote = write_output(recorder, output, values, &recorder->write_error);
    }
    return NULL;
}

bool recorder_wait(Recorder *recorder, Error *err) {
    if (!recorder->is_writing)
        return true;
    recorder->is_writing = false;
    int code = pthread_join(recorder->writer, NULL);
    if (code != 0)
        return fail(err, "lost the thread that writes the result: %s", strerror(code));
    if (!recorder->wrote)
        *err = recorder->write_error;
    return recorder->wrote;
}

// Each of the share's worlds has `length` items.
static bool fetch(Recorder *recorder, Share share, size_t length, Error *err) {
    char *copy = recorder->copies[(recorder->batches + 1) % 2];
    if (cluster_size() == 1 || share.unit == 0)
        return buffer_read(recorder->batch, 0, recorder->item_bytes * recorder->room, copy, err);
    for (size_t i = 0; i < recorder->outputs.count; i++) {
        const Output *output = &recorder->outputs.items[i];
        size_t bytes = length * output->field.count * scalar_size(output->field.type);
        char *values = copy + output->offset * recorder->host_room;
        TRY(share.count * bytes == 0 ||
            buffer_read(recorder->batch, output->offset * recorder->room, share.count * bytes,
                        values, err));
        TRY(cluster_gather(share, bytes, values, err));
    }
    return true;
}

static bool start_writing(Recorder *recorder, size_t first, size_t count, size_t made, Error *err) {
    if (!cluster_is_root())
        return true;
    TRY(recorder_wait(recorder, err));
    recorder->batches++;
    recorder->first = first;
    recorder->count = count;
    recorder->made = made;
    int code = pthread_create(&recorder->writer, NULL, write_batch, recorder);
    recorder->is_writing = code == 0;
    return code == 0 || fail(err, "cannot start a thread to write the result: %s", strerror(code));
}

bool recorder_take_batch(Recorder *recorder, size_t first, size_t count, size_t made, Error *err) {
    return fetch(recorder, recorder->share, count, err) &&
           start_writing(recorder, first, count, made, err);
}

bool recorder_take_steps(Recorder *recorder, Share share, size_t first, size_t count, Error *err) {
    return fetch(recorder, share, 1, err) && start_writing(recorder, first, count, count, err);
}
