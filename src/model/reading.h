// The reader's own state, and its stages after parsing. A model goes through them twice: once to
// learn its declarations, and again when the data has settled its sizes.
#pragma once

#include "lang/limits.h"
#include "lang/unit.h"
#include "model/kind.h"
#include "model/marks.h"
#include "model/sizes.h"

typedef struct Reading {
    Unit unit;
    bool has_kind;
    const char *robot_declarations; // or NULL
    bool has_robot_header;
    LIST(Size) evidence; // from the configuration and the data
    LIST(Equation) equations;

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

// Fills model->structs; in the final reading with lengths and offsets.
MUST_USE bool fields_describe(Model *model, Error *err);

// Checks the hooks' signatures and, as far as this reading can, that nothing needed is missing.
MUST_USE bool hooks_check(const Model *model, Error *err);
