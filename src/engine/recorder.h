// Carries batches from the device to the result, writing one while the next computes.
#pragma once

#include <pthread.h>

#include "cluster/cluster.h"
#include "engine/job.h"

// An item is one world at one step. In a batch, an output's values for all items lie together,
// from byte `offset * room` on.
typedef struct {
    const char *group;
    Field field;
    bool in_two_floats; // a double that arrives as its high and low parts
    RowChoice rows;     // that are stored
    size_t offset;
    Variable *variable;
} Output;

typedef struct {
    LIST(Output) outputs;
    size_t item_bytes;

    LeadingAxes axes;     // world and step, or step alone
    bool grows;           // the steps may become more; the caller sets it before recorder_plan
    size_t longest_batch; // in steps
    Share share;          // of the worlds; with a unit of 0, every rank has them all
    size_t room;          // items in this rank's batch, rounded up so that every output is aligned
    size_t host_room;     // likewise on the host, where the root has those of all ranks
    Buffer *batch;        // the caller allocates it, of item_bytes * room at least

    char *copies[2]; // on the host
    pthread_t writer;
    bool is_writing, wrote;
    size_t batches, first, count, made; // the last three of the batch being written
    Error write_error;
} Recorder;

// Starts from a zeroed Recorder.
MUST_USE bool recorder_add(Arena *arena, Recorder *recorder, Output output, Error *err);

// Stores other rows of output `number` in another group.
MUST_USE bool recorder_add_twin(Arena *arena, Recorder *recorder, size_t number, const char *group,
                                RowChoice rows, Error *err);

// Adds the struct's fields that [output] save chooses, and sets `offsets` for glue_write_emit.
MUST_USE bool recorder_add_struct(Job *job, Recorder *recorder, const char *group,
                                  const Layout *layout, size_t **offsets, Error *err);

// Refuses a name in [output] save that none of the structs has. A NULL struct is passed over.
MUST_USE bool recorder_check_saved(const Config *config, const Layout *const *layouts, size_t count,
                                   Error *err);

// Sets the batch's length. Each item also takes `staged_bytes` elsewhere on the device.
void recorder_plan(Recorder *recorder, LeadingAxes axes, Share share, size_t staged_bytes);

// After that, makes one batch of all `steps`.
void recorder_plan_one_batch(Recorder *recorder, size_t steps);

// Makes doubles of an output that has arrived in two floats.
void recorder_join_floats(char *values, size_t count);

// The steps from `first` to the end of its batch. A resumed run starts in the middle of one.
size_t recorder_batch_from(const Recorder *recorder, size_t first);

// Creates the result and its datasets.
MUST_USE bool recorder_open(Job *job, Recorder *recorder, Error *err);

// The size of those datasets.
double recorder_bytes(const Recorder *recorder);

// Makes room for `steps` in all.
MUST_USE bool recorder_grow(Job *job, Recorder *recorder, size_t steps, Error *err);

// Takes `count` steps from `first` on from the device, and starts to write the first `made`.
MUST_USE bool recorder_take_batch(Recorder *recorder, size_t first, size_t count, size_t made,
                                  Error *err);

// The same for steps without worlds, of which each rank has made its share. Only the first `count`
// are written.
MUST_USE bool recorder_take_steps(Recorder *recorder, Share share, size_t first, size_t count,
                                  Error *err);

// Waits for the last write. Nothing else may use the result until then, even after a failure.
MUST_USE bool recorder_wait(Recorder *recorder, Error *err);
