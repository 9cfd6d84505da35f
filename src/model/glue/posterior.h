// The code between a posterior model and its samplers, which move in free coordinates.
#pragma once

#include "model/model.h"
#include "passes/distribute/distribute.h"
#include "passes/widen/packs.h"
#include "passes/widen/strips.h"

// The free coordinates of one sampled field.
typedef struct {
    const Field *field;
    size_t first, count;
    const Entry *given; // the line of [init] that starts it, or NULL
} Coordinates;

typedef struct {
    LIST(Coordinates) fields;
    size_t dimension;
} FreeSpace;

// given[k] belongs to field k of Params.
MUST_USE bool free_space_of(const Model *model, const Entry *const *given, FreeSpace *space,
                            Error *err);

// Whether a parameter's bound depends on another parameter.
bool free_space_has_moving_bounds(const FreeSpace *space);

const Coordinates *free_space_owner(const FreeSpace *space, size_t coordinate);

// The element that a coordinate moves, or the field where it moves several.
MUST_USE const char *free_space_name(Arena *arena, const FreeSpace *space, size_t coordinate,
                                     Error *err);

// The function of kernels/engine/posterior/space/constraints.h for such a field.
const char *glue_constraint_function(Structure structure);

// The further forms of the likelihood that a device has use for, and what came of writing them.
typedef struct {
    bool wants_strips, wants_predictor; // for a CPU's vector units, and for tensor cores
    bool in_packs;                      // a CPU evaluates several chains at once
    bool by_group;                      // a work-group shares the hooks and the constraints
    Residence residence;                // if so
    Strips strips;
    size_t columns; // of the linear predictor, or 0
} LikelihoodForms;

// Writes the model, its derived gradients if asked, and all that kernels/engine/posterior calls
// but the emitters. A model that cannot be differentiated is refused.
MUST_USE bool glue_write_posterior(const Model *model, const FreeSpace *space, bool gradients,
                                   LikelihoodForms *forms, Source *source, Error *err);

// Only the gradients that glue_write_posterior would derive, as an author would write them.
MUST_USE bool glue_show_gradients(const Model *model, Source *source, Error *err);
