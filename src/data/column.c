#include "data/column.h"

#include <string.h>

#include "base/spelling.h"
#include "data/input.h"
#include "data/labels.h"

typedef struct {
    Labels labels;
    int *codes;
} Coding;

static bool add_label(void *context, const Array *array, size_t index, const Cell *cell,
                      Error *err) {
    (void)index;
    return labels_add(&((Coding *)context)->labels, cell, array->name, err);
}

static bool store_code(void *context, const Array *array, size_t index, const Cell *cell,
                       Error *err) {
    (void)array;
    const Coding *coding = context;
    Cell code = *cell;
    TRY(labels_encode(&coding->labels, &code, err));
    coding->codes[index] = (int)code.number;
    return true;
}

// `blank` has the arena and the layout, whose only field is the column.
static bool find_column(const Config *config, Input blank, Origin named_at, Input *input,
                        Error *err) {
    const Field *field = blank.layout->fields.items;
    Array array = {.name = field->name, .field = field};
    for (const Entry *entry = config->data.items; entry != LIST_END(config->data); entry++) {
        *input = blank;
        if (strcmp(entry->name, field->name) == 0)
            return LIST_PUSH(blank.arena, &input->arrays, array, err) &&
                   input_read_entry(blank.arena, input, entry, err);
    }
    Nearest nearest = {.wanted = field->name};
    for (size_t i = 0; i < config->model.data.count; i++) {
        *input = blank;
        input->path = config->model.data.items[i];
        input->named_at = config_origin(config, "model.data");
        TRY(LIST_PUSH(blank.arena, &input->arrays, array, err) && input_read_file(input, err));
        if (input->arrays.items[0].found)
            return true;
        for (size_t k = 0; k < input->names.count; k++)
            nearest_offer(&nearest, input->names.items[k]);
    }
    refuse(err, named_at, "there is no column %s in [model] data, or under [data]", field->name);
    if (nearest.name)
        error_append(err, "; the nearest name is %s",
                     cell_text(&(Cell){.text = nearest.name}).chars);
    return false;
}

static bool read_codes(Arena *arena, const Input *input, Coding *coding, LabelColumn *column,
                       Error *err) {
    const Array *array = input->arrays.items;
    if (array->count == 0 || (array->rank > 1 && array->shape[0] != array->count))
        return refuse(err, array->origin, "%s must be one column, with a label for each row",
                      array->name);
    *column = (LabelColumn){.rows = array->count};
    TRY(NEW(arena, column->codes, column->rows, err) && input_scan(input, add_label, coding, err));
    coding->codes = column->codes;
    return labels_sort(arena, &coding->labels, &column->labels, err) &&
           input_scan(input, store_code, coding, err);
}

bool data_read_column(Arena *arena, const Config *config, const char *name, Origin named_at,
                      LabelColumn *column, Error *err) {
    Arena scratch = {0};
    Field field = {
        .name = name, .type = SCALAR_INT, .rank = 1, .marks.category = name, .origin = named_at};
    Layout layout = {"Data", .fields = {&field, 1, 1}};
    Coding coding = {.labels.size = name};
    Input input;
    bool ok = find_column(config, (Input){&scratch, .layout = &layout}, named_at, &input, err) &&
              read_codes(arena, &input, &coding, column, err);
    labels_free(&coding.labels);
    arena_free(&scratch);
    return ok;
}
