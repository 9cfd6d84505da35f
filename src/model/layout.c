#include "model/layout.h"

#include <string.h>

#include "base/text.h"

const Field *layout_field(const Layout *layout, const char *name) {
    for (size_t i = 0; i < layout->fields.count; i++)
        if (strcmp(layout->fields.items[i].name, name) == 0)
            return &layout->fields.items[i];
    return NULL;
}

static void split_index(const Field *field, size_t index, size_t indices[MAX_RANK]) {
    for (int k = field->rank - 1; k >= 0; k--) {
        indices[k] = index % field->axes[k].length;
        index /= field->axes[k].length;
    }
}

size_t field_offset(const Field *field, size_t index) {
    size_t indices[MAX_RANK] = {0}, offset = field->offset;
    split_index(field, index, indices);
    for (int k = 0; k < field->rank; k++)
        offset += indices[k] * field->axes[k].stride;
    return offset;
}

const char *field_element_name(Arena *arena, const Field *field, size_t index, Error *err) {
    size_t indices[MAX_RANK] = {0};
    split_index(field, index, indices);
    Text name = {.arena = arena};
    text_printf(&name, "%s", field->name);
    for (int k = 0; k < field->rank; k++) {
        if (field->axes[k].labels)
            text_printf(&name, "[%s]", field->axes[k].labels[indices[k]]);
        else
            text_printf(&name, "[%zu]", indices[k]);
    }
    return text_finish(&name, err);
}
