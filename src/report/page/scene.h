// A result's recorded worlds, and the marks that draw them.
#pragma once

#include "model/drawing.h"
#include "store/reader.h"

typedef struct {
    Expression *expression;
    bool moves; // it reads the World
} SceneArgument;

// It draws a shape for each element of the field that bears it.
typedef struct {
    const char *name, *field;
    Field elements; // only its rank, lengths and count
    SceneArgument arguments[MAX_MARK_ARGUMENTS];
    size_t argument_count;
} SceneMark;

typedef struct {
    Arena *arena;
    StoredArrayList recorded, constants; // the World's fields, with (trial, step), and Data's
    Layout world, data;                  // in step with those
    const double **world_values, **data_values;
    size_t trials, steps;
    const StoredArray *steps_run;
    LIST(SceneMark) marks;
    bool is_guessed; // the model has no marks
    StringList notes;

    // Consecutive steps of one trial, by field.
    double **block;
    size_t block_room, block_trial, block_first, block_steps;
} Scene;

// Leaves `trials` at 0 if nothing was recorded.
MUST_USE bool scene_open(Arena *arena, Reader *reader, Scene *scene, Error *err);

// Points `world_values` at the step. `stride` is how far ahead the next one wanted is.
MUST_USE bool scene_go_to(Scene *scene, size_t trial, size_t step, size_t stride, Error *err);

// An argument's value for one element, at that step.
MUST_USE bool scene_evaluate(const Scene *scene, const SceneMark *mark, size_t argument,
                             size_t element, double *value, Error *err);
