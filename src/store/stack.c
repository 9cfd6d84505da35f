#include "store/stack.h"

#include <string.h>

#include "base/numbers.h"
#include "base/text.h"
#include "store/reading.h"

size_t stack_layers(const Stack *stack) {
    size_t layers = 1;
    for (int k = 0; k < stack->rank; k++)
        layers *= stack->axes[k].length;
    return layers;
}

size_t stack_position(const Stack *stack, size_t layer, int axis) {
    for (int k = axis + 1; k < stack->rank; k++)
        layer /= stack->axes[k].length;
    return layer % stack->axes[axis].length;
}

Value stack_value(const Stack *stack, size_t layer, int axis) {
    return stack->axes[axis].values[stack_position(stack, layer, axis)];
}

const char *stack_layer_name(Arena *arena, const Stack *stack, size_t layer, Error *err) {
    Text text = {.arena = arena};
    for (int k = 0; k < stack->rank; k++) {
        const char *value = value_text(arena, stack_value(stack, layer, k), err);
        if (!value)
            return NULL;
        text_printf(&text, "%s%s = %s", k ? "; " : "", stack->axes[k].key, value);
    }
    return text_finish(&text, err);
}

bool hold_slab(Handles *handles, hid_t dataset, const Stack *stack, size_t layer, int depth,
               const Slab *slab, hid_t *file, hid_t *memory) {
    hsize_t start[H5S_MAX_RANK], shape[H5S_MAX_RANK];
    TRY(hold(handles, file, H5Dget_space(dataset)));
    int rank = H5Sget_simple_extent_ndims(*file);
    for (int k = 0; k < rank; k++) {
        start[k] = k < depth ? stack_position(stack, layer, k) : slab->start[k - depth];
        shape[k] = k < depth ? 1 : slab->shape[k - depth];
    }
    return checked(handles, rank) && hold_space(handles, rank, shape, memory) &&
           (rank == 0 ||
            checked(handles, H5Sselect_hyperslab(*file, H5S_SELECT_SET, start, NULL, shape, NULL)));
}

const Stack *reader_stack(const Reader *reader) {
    return &reader->stack;
}

void reader_select(Reader *reader, size_t layer) {
    reader->layer = layer;
}

bool reader_select_filled(Reader *reader, size_t *layer, Error *err) {
    for (; *layer < stack_layers(&reader->stack); ++*layer) {
        Value runs = {VALUE_COUNT, .count = 1};
        reader_select(reader, *layer);
        TRY(stack_read_attribute(reader, LAYER_RUNS, &runs, err));
        if (runs.count > 0)
            break;
    }
    return true;
}

static bool refuse_table(const Reader *reader, const char *name, Error *err) {
    return refuse(err, (Origin){.file = reader->path},
                  "/" STACK_GROUP "/%s does not fit the attribute " STACKED_AXES
                  "; merge the runs again",
                  name);
}

// An open dataset of /stack.
typedef struct {
    hid_t dataset, space, item_space, memory_type;
    ValueType type; // VALUE_NONE if there is no such dataset
} Table;

static bool open_table(Handles *handles, const Reader *reader, const char *name, int rank,
                       Table *table) {
    hid_t group, stored;
    *table = (Table){0};
    TRY(hold(handles, &group, H5Gopen2(reader->file, STACK_GROUP, H5P_DEFAULT)));
    htri_t exists = H5Lexists(group, name, H5P_DEFAULT);
    if (exists <= 0)
        return checked(handles, exists);
    TRY(hold(handles, &table->dataset, H5Dopen2(group, name, H5P_DEFAULT)));
    TRY(hold(handles, &table->space, H5Dget_space(table->dataset)));
    TRY(hold(handles, &stored, H5Dget_type(table->dataset)));
    table->type = value_type_of(stored);
    if (table->type == VALUE_NONE || H5Sget_simple_extent_ndims(table->space) != rank)
        return refuse_table(reader, name, handles->err);
    return hold_space(handles, 0, NULL, &table->item_space) &&
           hold_value_type(handles, table->type, &table->memory_type);
}

static bool read_item(Handles *handles, Arena *arena, const Table *table, const hsize_t *position,
                      Value *value) {
    *value = (Value){.type = table->type};
    TRY(checked(handles, H5Sselect_elements(table->space, H5S_SELECT_SET, 1, position)));
    TRY(checked(handles, H5Dread(table->dataset, table->memory_type, table->item_space,
                                 table->space, H5P_DEFAULT, &value->count)));
    return table->type != VALUE_TEXT ||
           (value->text = adopt_text(arena, (char *)value->text, handles->err));
}

static bool read_axis(Handles *handles, Reader *reader, StackedAxis *axis) {
    Table table;
    TRY(open_table(handles, reader, axis->name, 1, &table));
    hssize_t length = table.type ? H5Sget_simple_extent_npoints(table.space) : 0;
    if (length <= 0)
        return refuse_table(reader, axis->name, handles->err);
    axis->length = (size_t)length;
    TRY(NEW(reader->arena, axis->values, axis->length, handles->err));
    for (hsize_t i = 0; i < axis->length; i++)
        TRY(read_item(handles, reader->arena, &table, &i, &axis->values[i]));
    return true;
}

bool stack_open(Reader *reader, Error *err) {
    const char *names = "";
    TRY(reader_get_text(reader, STACKED_AXES, &names, err));
    for (size_t length; (length = strcspn(names, " ")); names += length + (names[length] == ' ')) {
        if (reader->stack.rank == MAX_STACKED_AXES)
            return refuse_table(reader, names, err);
        StackedAxis *axis = &reader->stack.axes[reader->stack.rank++];
        TRY(axis->name = arena_strndup(reader->arena, names, length, err));
        int section = (int)strcspn(axis->name, "_");
        TRY(axis->key = arena_printf(reader->arena, err, "%.*s.%s", section, axis->name,
                                     axis->name + min_size(length, (size_t)section + 1)));
        Handles handles = handles_for_reading(reader->path, err);
        TRY(handles_close(&handles, read_axis(&handles, reader, axis)));
    }
    return true;
}

bool stack_find_depth(Handles *handles, const Reader *reader, hid_t dataset, int *depth) {
    for (; *depth > 0; --*depth) {
        Axis axis = {0};
        TRY(describe_axis(handles, reader->arena, dataset, *depth - 1, &axis));
        if (axis.name && strcmp(axis.name, reader->stack.axes[*depth - 1].name) == 0)
            break;
    }
    return true;
}

static bool read_attribute(Handles *handles, const Reader *reader, const char *name, Value *value) {
    Table table;
    TRY(open_table(handles, reader, name, reader->stack.rank, &table));
    if (table.type == VALUE_NONE)
        return true;
    hsize_t position[MAX_STACKED_AXES];
    for (int k = 0; k < reader->stack.rank; k++)
        position[k] = stack_position(&reader->stack, reader->layer, k);
    Value found;
    TRY(read_item(handles, reader->arena, &table, position, &found));
    if (value_compare(found, value_gap(found.type)) != 0)
        *value = found;
    return true;
}

bool stack_read_attribute(const Reader *reader, const char *name, Value *value, Error *err) {
    if (reader->stack.rank == 0)
        return true;
    Handles handles = handles_for_reading(reader->path, err);
    return handles_close(&handles, read_attribute(&handles, reader, name, value));
}

bool stack_trim(const Reader *reader, const char *group, Axis *axis, Error *err) {
    if (reader->stack.rank == 0 || !axis->name)
        return true;
    const char *name = arena_printf(reader->arena, err, PADDED_LENGTH, group, axis->name);
    Value length = {VALUE_COUNT, .count = axis->length};
    TRY(name && stack_read_attribute(reader, name, &length, err));
    axis->length = min_size(axis->length, length.count);
    return true;
}
