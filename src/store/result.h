// Writes a result: a netCDF-4 file whose datasets are allocated up front and written once.
// Ranks other than the root have a NULL Result and NULL Variables, on which nothing has any effect.
#pragma once

#include "model/model.h"

enum { RESULT_FORMAT = 2 };

typedef struct Result Result;
typedef struct Variable Variable;

// The axes that come before a field's own, such as (chain, draw). Values arrive in batches along
// the last of them.
typedef struct {
    int rank;
    const char *names[3];
    size_t lengths[3];
    size_t batch_length;
} LeadingAxes;

MUST_USE bool result_create(Arena *arena, const char *path, Result **result, Error *err);

// Root attributes.
MUST_USE bool result_set_text(Result *result, const char *name, const char *text, Error *err);
MUST_USE bool result_set_count(Result *result, const char *name, uint64_t count, Error *err);
MUST_USE bool result_set_number(Result *result, const char *name, double number, Error *err);

typedef struct {
    const char *name;
    uint64_t count;
} NamedCount;

MUST_USE bool result_set_counts(Result *result, const NamedCount *counts, size_t length,
                                Error *err);

// Declares /GROUP/FIELD. Only the field's name, type, rank, axes and origin matter.
// `leading` may be NULL; result_write then takes the whole field.
MUST_USE bool result_add(Result *result, const char *group, const LeadingAxes *leading,
                         const Field *field, Variable **variable, Error *err);

// The same, with labels for the last leading axis, unless they are NULL.
MUST_USE bool result_add_labelled(Result *result, const char *group, const LeadingAxes *leading,
                                  const char *const *labels, const Field *field,
                                  Variable **variable, Error *err);

// Writes positions `first` to `first + count - 1` of the batched axis. `values` is dense and
// row-major, for example [chain][count][the field's axes]. Batches come in order, and a position
// that has been written stays as it is.
MUST_USE bool result_write(Variable *variable, size_t first, size_t count, const void *values,
                           Error *err);

// A batch of which only the first `made` positions are to be written so far.
typedef struct {
    const void *values;
    size_t first, count, made;
} BatchOfValues;

MUST_USE bool result_write_batch(Variable *variable, BatchOfValues batch, Error *err);

// What result_write has handed to the system in batches, and the time that it took.
typedef struct {
    double bytes, seconds;
} Written;

Written result_written(const Result *result);

// Keeps only the first `length` positions of a group's leading axis, after the last write.
MUST_USE bool result_shorten(Result *result, const char *group, const char *axis, size_t length,
                             Error *err);

// Stores what the codes of a CATEGORY stand for. Other fields have nothing to store.
MUST_USE bool result_put_labels(Result *result, const Field *field, Error *err);

// Stores every field of one struct, without leading axes.
MUST_USE bool result_put_struct(Result *result, const char *group, const Layout *layout,
                                const void *bytes, Error *err);

// Stores the model's files as root attributes: model_file, model_source, include_1_file...
MUST_USE bool result_put_model(Result *result, const Model *model, Error *err);

// Closes the file, whatever happens. result_abandon reports nothing, and accepts NULL and a
// result that is already closed.
MUST_USE bool result_close(Result *result, Error *err);
void result_abandon(Result *result);
