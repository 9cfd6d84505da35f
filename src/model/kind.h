// What each kind of model must and may declare.
#pragma once

#include "model/model.h"

// Lists of names are words that spaces separate.
typedef struct {
    const char *name;
    const char *marks;        // those that its fields may carry
    const char *pointer;      // how a mark's argument reaches its fields: "d" for d->. Without one,
                              // the arguments are constants
    const char *derived_by;   // the hook that fills its DERIVED fields
    const char *filled_by;    // a hook without which the struct is pointless
    const char *output_names; // that the output takes beside its fields
    bool required;
    bool may_be_empty; // and if the model has none, an empty one is declared
    bool is_result;    // a run stores nothing else, so it must hold a number
    bool sampled;      // its fields are real, unless DERIVED
} StructRule;

typedef struct {
    const char *name, *signature;
    const char *needs; // a struct, or other hooks
} Hook;

// A number that the model gives by a macro or a size of this name.
typedef struct {
    const char *name;
    const char *needed_by; // the hook that needs it; without one, it defaults to 1
} CountRule;

// Each array ends with a NULL name.
typedef struct {
    const char *name;
    const StructRule *structs; // Data first
    const Hook *hooks;
    const char *const *required; // the model has a hook from each of these lists
    CountRule count;
} KindRules;

const KindRules *kind_rules(Kind kind);

// Finds the kind that a header such as "simrun/posterior.h" stands for.
bool kind_of_header(const char *header, Kind *kind);

// Whether the name is a size that is 1 where nothing sets it.
bool kind_defaults_to_one(Kind kind, const char *name);

// Each is NULL if the kind has none of that name.
const StructRule *kind_struct(Kind kind, const char *name);
const Hook *kind_hook(Kind kind, const char *name);
