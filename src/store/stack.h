// A merged result whose datasets start with further axes: a sweep's keys, and the seed of worlds.
// One combination of their values is a layer. A Reader shows one layer, at first layer 0, as if it
// were a plain result.
#pragma once

#include "store/reader.h"
#include "store/value.h"

enum { MAX_STACKED_AXES = 20 };

// Names in the file. /stack holds the axes, the attributes that differ between layers, and the
// lengths of any axis that is padded. BEST_OF_RUN is a layer's /best where seeds lie side by side.
// MEAN_OF_RUN has each seed's means where they are pooled.
#define STACKED_AXES "stacked_axes"
#define STACK_GROUP "stack"
#define PADDED_LENGTH "%s_%s_length"
#define BEST_OF_RUN "best_of_run"
#define MEAN_OF_RUN "mean_of_run"

// Of a partial merge: the number of tasks that it lacks, their list, and the table of /stack that
// counts each layer's runs, if those differ.
#define MISSING_TASKS "missing_tasks"
#define MISSING_GROUP "missing"
#define LAYER_RUNS "layer_runs"

typedef struct {
    const char *key;  // "data.beta"
    const char *name; // "data_beta"
    Value *values;
    size_t length;
} StackedAxis;

typedef struct {
    int rank;
    StackedAxis axes[MAX_STACKED_AXES];
} Stack;

// 1 at rank 0.
size_t stack_layers(const Stack *stack);

// The layer's place along one axis. The last varies fastest.
size_t stack_position(const Stack *stack, size_t layer, int axis);
Value stack_value(const Stack *stack, size_t layer, int axis);

// "data.beta = 0.3; run.seed = 2"
MUST_USE const char *stack_layer_name(Arena *arena, const Stack *stack, size_t layer, Error *err);

// The spaces, in the file and in memory, for a slab in one layer of a dataset that starts with
// `depth` stacked axes.
MUST_USE bool hold_slab(Handles *handles, hid_t dataset, const Stack *stack, size_t layer,
                        int depth, const Slab *slab, hid_t *file, hid_t *memory);

// Of rank 0 for a plain result.
const Stack *reader_stack(const Reader *reader);

// Affects what is listed, and the attributes that are read, from now on.
void reader_select(Reader *reader, size_t layer);

// Moves `layer` on to the first from there that has a run, and selects it. If none has, `layer`
// becomes the number of layers.
MUST_USE bool reader_select_filled(Reader *reader, size_t *layer, Error *err);
