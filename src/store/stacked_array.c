#include "store/stacked_array.h"

#include <math.h>
#include <string.h>

#include "store/gaps.h"
#include "store/pieces.h"
#include "store/result_file.h"

struct StackedArray {
    const char *path;
    const Stack *stack;
    hid_t dataset;
    ScalarType type;
    int depth, rank; // the stacked axes, and its own
};

// A Value's members all take 8 bytes, so the bits of any go into one array.
static bool write_values(Arena *scratch, Handles *handles, hid_t dataset, hid_t type,
                         const Value *values, size_t count, Value gap) {
    uint64_t *items;
    TRY(NEW(scratch, items, count, handles->err));
    for (size_t i = 0; i < count; i++)
        items[i] = values[i].type ? values[i].count : gap.count;
    return checked(handles, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, items));
}

static bool put_values(Handles *handles, hid_t dataset, hid_t type, const Value *values,
                       size_t count, Value gap) {
    Arena scratch = {0};
    bool ok = write_values(&scratch, handles, dataset, type, values, count, gap);
    arena_free(&scratch);
    return ok;
}

static bool add_axis(Handles *handles, Group *group, const StackedAxis *axis) {
    Declaration coordinate = {
        .name = axis->name, .rank = 1, .axes = {{.name = axis->name, .length = axis->length}}};
    hid_t dataset;
    TRY(hold_value_type(handles, axis->values[0].type, &coordinate.type));
    TRY(group_add_axis(handles, group, &coordinate, &dataset));
    return attribute_write_text(handles, dataset, "long_name", axis->key) &&
           put_values(handles, dataset, coordinate.type, axis->values, axis->length, (Value){0});
}

// Gives the declaration its stacked axes, and the group their coordinates.
static Group *begin(Handles *handles, Result *result, const char *name, const Stack *stack,
                    int depth, Declaration *declaration) {
    Group *group = result_group(handles, result, name);
    for (int k = 0; group && k < depth; k++) {
        const StackedAxis *axis = &stack->axes[k];
        Handles inner = handles_for_writing(handles->path, handles->err);
        if (!group_has(group, axis->name) && !handles_close(&inner, add_axis(&inner, group, axis)))
            return NULL;
        declaration->axes[declaration->rank++] = (Axis){.name = axis->name, .length = axis->length};
    }
    return group;
}

static bool write_slab(Handles *handles, const StackedArray *array, size_t layer, const Slab *slab,
                       ScalarType type, const void *values) {
    hid_t file, memory;
    return hold_slab(handles, array->dataset, array->stack, layer, array->depth, slab, &file,
                     &memory) &&
           checked(handles,
                   H5Dwrite(array->dataset, native_type(type), memory, file, H5P_DEFAULT, values));
}

static bool put_slab(const StackedArray *array, size_t layer, const Slab *slab, ScalarType type,
                     const void *values, Error *err) {
    Handles handles = handles_for_writing(array->path, err);
    return handles_close(&handles, write_slab(&handles, array, layer, slab, type, values));
}

// A bool that can be missing reads as a real, so one that only lacks part of its shape is padded
// with false. Where runs are missing, that would pass for a result.
static bool add_array(Handles *handles, Result *result, const char *group_name, const Field *field,
                      Padding padding, StackedArray *array) {
    ScalarType type = field->type;
    bool has_gaps = field->marks.missing ||
                    (type == SCALAR_BOOL ? padding == PADDING_HOLES : padding != PADDING_NONE);
    uint64_t fill;
    scalar_store(type == SCALAR_BOOL ? SCALAR_CHAR : type, &fill, has_gaps ? gap_value(type) : 0);
    Declaration declaration = {
        .name = field->name, .type = native_type(type), .fill = padding ? &fill : NULL};
    Group *group = begin(handles, result, group_name, array->stack, array->depth, &declaration);
    for (int k = 0; k < field->rank; k++)
        declaration.axes[declaration.rank++] = field->axes[k];
    TRY(group && group_add(handles, group, &declaration, &array->dataset));
    return describe_values(handles, array->dataset, type, has_gaps);
}

bool stacked_add(Result *result, const char *group, const Stack *stack, int depth,
                 const Field *field, Padding padding, StackedArray **array, Error *err) {
    TRY(NEW(result->arena, *array, 1, err));
    **array = (StackedArray){result->path, stack, H5I_INVALID_HID, field->type, depth, field->rank};
    Handles handles = handles_for_writing(result->path, err);
    return handles_close(&handles, add_array(&handles, result, group, field, padding, *array));
}

static bool copy_pieces(Arena *scratch, const StackedArray *array, size_t layer, size_t offset,
                        const StoredArray *from, const size_t *shape, Error *err) {
    Pieces pieces = pieces_of(array->rank, shape);
    void *values = arena_alloc(scratch, pieces.count, scalar_size(array->type), err);
    TRY(values);
    for (; pieces.count; pieces_advance(&pieces)) {
        Slab place = pieces.slab;
        place.start[0] += offset;
        TRY(reader_read_slab(from, &pieces.slab, array->type, values, err));
        TRY(put_slab(array, layer, &place, array->type, values, err));
    }
    return true;
}

bool stacked_copy(const StackedArray *array, size_t layer, size_t offset, const StoredArray *from,
                  const size_t *shape, Error *err) {
    Arena scratch = {0};
    bool ok = copy_pieces(&scratch, array, layer, offset, from, shape, err);
    arena_free(&scratch);
    return ok;
}

bool stacked_write(const StackedArray *array, size_t layer, const size_t *shape,
                   const double *values, Error *err) {
    Slab slab = {0};
    memcpy(slab.shape, shape, (size_t)array->rank * sizeof *shape);
    return put_slab(array, layer, &slab, SCALAR_DOUBLE, values, err);
}

bool stacked_put_axes(Result *result, const char *group, const Stack *stack, Error *err) {
    Handles handles = handles_for_writing(result->path, err);
    return handles_close(&handles,
                         begin(&handles, result, group, stack, stack->rank, &(Declaration){0}));
}

static bool put_table(Handles *handles, Result *result, const char *group_name, const Stack *stack,
                      const char *name, const Value *values) {
    size_t count = stack_layers(stack), gaps = 0;
    ValueType type = VALUE_COUNT;
    for (size_t i = 0; i < count; i++) {
        gaps += values[i].type == VALUE_NONE;
        type = values[i].type ? values[i].type : type;
    }
    Value gap = value_gap(type);
    bool names_gap = gaps > 0 && type != VALUE_TEXT;
    Declaration declaration = {.name = name, .fill = names_gap ? &gap.count : NULL};
    hid_t dataset;
    Group *group = begin(handles, result, group_name, stack, stack->rank, &declaration);
    TRY(group && hold_value_type(handles, type, &declaration.type));
    TRY(group_add(handles, group, &declaration, &dataset));
    TRY(!names_gap ||
        attribute_write(handles, dataset, "_FillValue", declaration.type, &gap.count));
    return put_values(handles, dataset, declaration.type, values, count, gap);
}

bool stacked_put_table(Result *result, const char *group, const Stack *stack, const char *name,
                       const Value *values, Error *err) {
    Handles handles = handles_for_writing(result->path, err);
    return handles_close(&handles, put_table(&handles, result, group, stack, name, values));
}

bool result_set_value(Result *result, const char *name, Value value, Error *err) {
    Handles handles = handles_for_writing(result->path, err);
    hid_t type;
    return handles_close(&handles,
                         hold_value_type(&handles, value.type, &type) &&
                             attribute_write(&handles, result->file, name, type, &value.count));
}
