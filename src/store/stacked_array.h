// Writes the datasets of a merged result. store/stack.h describes their leading axes.
#pragma once

#include "store/result.h"
#include "store/stack.h"

typedef struct StackedArray StackedArray;

// Why parts of a dataset may never be written.
typedef enum {
    PADDING_NONE,
    PADDING_SHAPES, // layers differ in shape
    PADDING_HOLES,  // runs are missing
} Padding;

// Declares /GROUP/FIELD with the first `depth` of the stack's axes before its own. One that is
// padded starts full of NaN, or of the integer that its _FillValue names.
MUST_USE bool stacked_add(Result *result, const char *group, const Stack *stack, int depth,
                          const Field *field, Padding padding, StackedArray **array, Error *err);

// Copies the first `shape` of another result's array into a layer, `offset` along the first axis.
MUST_USE bool stacked_copy(const StackedArray *array, size_t layer, size_t offset,
                           const StoredArray *from, const size_t *shape, Error *err);

MUST_USE bool stacked_write(const StackedArray *array, size_t layer, const size_t *shape,
                            const double *values, Error *err);

// Makes a group that has the stack's axes, for tables.
MUST_USE bool stacked_put_axes(Result *result, const char *group, const Stack *stack, Error *err);

// Stores a value for each layer. All are of one type, or VALUE_NONE.
MUST_USE bool stacked_put_table(Result *result, const char *group, const Stack *stack,
                                const char *name, const Value *values, Error *err);

MUST_USE bool result_set_value(Result *result, const char *name, Value value, Error *err);
