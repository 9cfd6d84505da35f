// A model as the host knows it. Read it, offer what the data says about its sizes, resolve it,
// check it against its data, and then write it out for the device.
#pragma once

#include "base/source.h"
#include "config/config.h"
#include "model/layout.h"
#include "robot/robot.h"

typedef enum { KIND_POSTERIOR, KIND_WORLD, KIND_TRIAL, KIND_CHAIN } Kind;

typedef struct {
    const char *name;
    bool known;
    size_t value;
    const char *const *labels; // [value] if a CATEGORY set it, or NULL
    const char *reason;        // where the value came from: "the length of y"
    Origin origin;
} Size;

typedef struct Function Function;

typedef struct {
    const char *path, *text;
} ModelFile;

typedef struct {
    Arena *arena;
    Kind kind;
    ScalarType real;
    LIST(ModelFile) files; // the model first, then what it includes
    LIST(Size) sizes;
    LIST(Layout) structs; // those that the kind names
    // Once resolved, the kind's own count.
    union {
        size_t count;
        size_t observations; // OBSERVATIONS, or 0 without log_likelihood
        size_t agents;       // AGENTS
        size_t lanes;        // LANES
    };
    bool has_own_rows;       // each data set has its own number: see model/parts.h
    bool omits_likelihood;   // so it has no observations; set before model_resolve
    bool only_predicts;      // so the data may lack what only the likelihood reads
    StringList absent;       // such fields of Data
    bool has_derivatives;    // by fields of Data
    size_t bodies;           // a world's AGENTS and FIXTURES, or 0 without rigid_body
    const RobotModel *robot; // or NULL
    size_t robot_lanes;      // that share its joints, as a world's plan decides; or 0
    struct Subject *subject; // for the passes, once resolved
    struct Reading *reading; // private to this folder
} Model;

// Reads [model] file and robot, and takes the values in [sizes].
MUST_USE bool model_read(Arena *arena, const Config *config, Model *model, Error *err);

// Each is NULL if the model has none. "Data" always exists, and so does a world's "Genome".
const Layout *model_struct(const Model *model, const char *name);
const Function *model_function(const Model *model, const char *name);
const Size *model_size(const Model *model, const char *name);

// The size that OBSERVATIONS is, or NULL.
const Size *model_observed_size(const Model *model);

// Whether a field of Data is marked OBSERVED, or has the name of one of Predicted.
bool model_observes(const Model *model, const Field *field);

// Whether no hook but the likelihood can read a field of Data.
MUST_USE bool model_reads_only_in_likelihood(const Model *model, const Field *field, bool *is_so,
                                             Error *err);

// Whether it calls bodies_near.
bool model_searches(const Model *model);

// Whether it calls ode_solve.
bool model_solves(const Model *model);

// By the functions that it calls.
bool model_draws_random_numbers(const Model *model);
bool model_may_have_mixture(const Model *model);

// Evidence for a size, or for an axis's length. Two that disagree give an error that names both.
MUST_USE bool model_offer_size(Model *model, Size offer, Error *err);
MUST_USE bool model_offer_length(Model *model, const Axis *axis, size_t length, const char *reason,
                                 Origin origin, Error *err);

// Names the positions along an axis, in every field that has its size. Where two sets of names
// disagree, neither is used.
MUST_USE bool model_name_columns(Model *model, const Axis *axis, StringList names, Error *err);

// What has been offered for a size so far, or NULL.
const Size *model_offered_size(const Model *model, const char *name);

// Settles every size and lays out the structs. Pointers into the model do not survive it.
MUST_USE bool model_resolve(Model *model, Error *err);

// The value of a mark's argument. With `data`, a bound Data struct, it may use d->.
MUST_USE bool model_evaluate(const Model *model, const Expression *expression, const void *data,
                             double *value, Error *err);

// The same for a bound that varies, at one element of its field.
MUST_USE bool model_evaluate_at(const Model *model, const Expression *expression, const void *data,
                                const size_t *element, double *value, Error *err);

// The length of an axis as the author wrote it, and whether two are written alike.
MUST_USE const char *axis_text(Arena *arena, const Axis *axis, Error *err);
bool axes_alike(const Axis *a, const Axis *b);

// Whether an axis's length names a size that has no value yet.
bool axis_awaits_size(const Model *model, const Axis *axis);

// Runs the lints, refuses what is sure to fail with `data`, the bound Data struct, and has the
// device test whatever subscript, count or draw is not proved.
MUST_USE bool model_check(Model *model, const void *data, Error *err);

// The same for one program that serves several such structs, which lie side by side.
MUST_USE bool model_check_sets(Model *model, const void *data, size_t sets, Error *err);

// How many subscripts and counts the device tests, and where each is.
size_t model_check_count(const Model *model);
Origin model_check_origin(const Model *model, size_t check);

// How many draws it tests, and whether a world's `advance` reaches one.
size_t model_tested_draws(const Model *model);
bool model_advance_tests_draws(const Model *model);

// Refuses an unused function that is spelt nearly like a hook that the model lacks.
MUST_USE bool model_check_spelling(const Model *model, Error *err);

// The relative rounding error of the coarsest reals that the model computes with.
double model_epsilon(const Model *model);

// Writes the kind's header, the sizes, the model and assertions of its layouts.
// Sizes stay defined for the glue that follows, until model_write_end.
MUST_USE bool model_write(const Model *model, Source *source, Error *err);
void model_write_end(const Model *model, Source *source);

// Appends " -DSIMRUN_SIZE_N=8" for each size, and " -DSIMRUN_PRINTS" if the device will print.
void model_write_options(const Model *model, Text *options);
