#include "model/layout.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/text.h"

const Field *layout_field(const Layout *layout, const char *name) {
    for (size_t i = 0; i < layout->fields.count; i++)
        if (strcmp(layout->fields.items[i].name, name) == 0)
            return &layout->fields.items[i];
    return NULL;
}

void field_split_index(const Field *field, size_t index, size_t *indices) {
    for (int k = field->rank - 1; k >= 0; k--) {
        indices[k] = index % field->axes[k].length;
        index /= field->axes[k].length;
    }
}

bool layout_has_controls(const Layout *layout) {
    for (size_t i = 0; i < layout->fields.count; i++)
        if (layout->fields.items[i].marks.control)
            return true;
    return false;
}

// The name of a nested struct chooses all its fields.
static bool names_field(const char *name, const Field *field) {
    size_t length = strcspn(field->access, "[.");
    return strcmp(name, field->name) == 0 ||
           (strlen(name) == length && strncmp(name, field->access, length) == 0);
}

bool field_is_chosen(const StringList *names, const Field *field) {
    for (size_t i = 0; i < names->count; i++)
        if (names_field(names->items[i], field))
            return true;
    return names->count == 0;
}

bool layouts_check_names(const Layout *const *layouts, size_t count, const StringList *names,
                         Origin origin, const char *purpose, Error *err) {
    size_t numbers = 0;
    for (size_t i = 0; i < names->count; i++) {
        Nearest nearest = {.wanted = names->items[i]};
        bool found = false;
        for (size_t k = 0; k < count; k++) {
            for (size_t f = 0; layouts[k] && f < layouts[k]->fields.count; f++) {
                const Field *field = &layouts[k]->fields.items[f];
                found |= names_field(nearest.wanted, field);
                numbers += names_field(nearest.wanted, field) ? field->count : 0;
                nearest_offer(&nearest, field->name);
            }
        }
        if (!found)
            return refuse(err, origin, "there is no field '%s' %s; did you mean '%s'?",
                          nearest.wanted, purpose, nearest.name);
    }
    return names->count == 0 || numbers > 0 ||
           refuse(err, origin, "'%s' is an empty array; name another field %s", names->items[0],
                  purpose);
}

size_t field_offset(const Field *field, size_t index) {
    size_t indices[MAX_RANK] = {0}, offset = field->offset;
    field_split_index(field, index, indices);
    for (int k = 0; k < field->rank; k++)
        offset += indices[k] * field->axes[k].stride;
    return offset;
}

const char *field_element_name(Arena *arena, const Field *field, size_t index, Error *err) {
    size_t indices[MAX_RANK] = {0};
    field_split_index(field, index, indices);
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

const char *field_labels_json(Arena *arena, const Field *field, Error *err) {
    json_t *labels = json_array();
    bool ok = labels != NULL;
    for (size_t i = 0; ok && i < field->label_count; i++)
        ok = json_array_append_new(labels, json_string(field->labels[i])) == 0;
    size_t length = ok ? json_dumpb(labels, NULL, 0, 0) : 0;
    char *text = arena_alloc(arena, length + 1, 1, err);
    ok = text && ((length && json_dumpb(labels, text, length, 0) == length) ||
                  fail(err, "out of memory for the labels of %s", field->name));
    json_decref(labels);
    return ok ? text : NULL;
}

Field field_without_first_axis(const Field *field) {
    Field rest = *field;
    rest.count /= field->axes[0].length;
    memmove(rest.axes, rest.axes + 1, (size_t)--rest.rank * sizeof *rest.axes);
    return rest;
}

bool field_lacks(const Field *field, double value) {
    return field->marks.missing &&
           (field->type == SCALAR_INT ? value == MISSING_INT : isnan(value));
}

bool field_is_dense(const Field *field) {
    return field->count == 0 || field_offset(field, field->count - 1) ==
                                    field->offset + (field->count - 1) * scalar_size(field->type);
}

void field_make_dense(Field *field) {
    field->offset = 0;
    field->count = 1;
    for (int k = field->rank - 1; k >= 0; field->count *= field->axes[k--].length)
        field->axes[k].stride = field->count * scalar_size(field->type);
}

void field_gather(const Field *field, const void *bytes, void *dense) {
    size_t size = scalar_size(field->type), run = field_is_dense(field) ? field->count : 1;
    for (size_t i = 0; i < field->count; i += run)
        memcpy((char *)dense + i * size, (const char *)bytes + field_offset(field, i), run * size);
}
