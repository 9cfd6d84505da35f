// The reader's own state, and its stages after parsing. A model goes through them twice: once to
// learn its declarations, and again when the data has settled its sizes.
#pragma once

#include "lang/limits.h"
#include "lang/unit.h"
#include "model/kind.h"
#include "model/marks.h"
#include "model/sizes.h"

typedef struct {
    const char *size;
    StringList names; // empty if they are in dispute
} ColumnNames;

typedef struct Reading {
    Unit unit;
    bool has_kind;
    const char *robot_declarations; // or NULL
    bool has_robot_header;
    LIST(Size) evidence; // from the configuration and the data
    LIST(Equation) equations;
    LIST(ColumnNames) columns;

    // Each reading makes these anew.
    NameTable definitions; // of sizes: SizeDefinition
    Expression *count;     // the kind's; NULL unless the model has it and has a use for it
    Expression *fixtures;  // likewise, a world's FIXTURES
} Reading;

static inline Unit *unit_of(const Model *model) {
    return &model->reading->unit;
}

// Where the model first uses one of the library's names, or NULL.
const Name *model_borrowed(const Model *model, const char *name);

// The struct that the model declares under one of its kind's names, or NULL.
const Symbol *declared_struct(const Model *model, const char *name);

// As model_read, but Data gets these further members of type int, which end with NULL.
MUST_USE bool model_read_with(Arena *arena, const Config *config, const char *const *hidden_counts,
                              Model *model, Error *err);

// The names that the data give to the positions along a size, or NULL.
const char *const *column_names_of(const Model *model, const Size *size);

// Fills model->structs; in the final reading with lengths and offsets.
MUST_USE bool fields_describe(Model *model, Error *err);

// Checks the hooks' signatures and, as far as this reading can, that nothing needed is missing.
MUST_USE bool hooks_check(const Model *model, Error *err);
