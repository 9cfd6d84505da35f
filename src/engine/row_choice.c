#include "engine/row_choice.h"

#include <string.h>

bool row_choice_of(Arena *arena, const Axis *whole, const bool *flags, bool wanted,
                   RowChoice *choice, Error *err) {
    size_t *rows, count = 0;
    const char **labels;
    TRY(NEW(arena, rows, whole->length, err) && NEW(arena, labels, whole->length, err));
    for (size_t i = 0; i < whole->length; i++) {
        if (flags[i] != wanted)
            continue;
        TRY(labels[count] = whole->labels ? whole->labels[i] : arena_printf(arena, err, "%zu", i));
        rows[count++] = i;
    }
    *choice = (RowChoice){{.name = whole->name,
                           .labels = count ? labels : NULL,
                           .label_kind = whole->labels ? whole->label_kind : LABELS_OF_ROWS,
                           .length = count},
                          rows};
    return true;
}

// The field's rank if it lacks the axis.
static int place_of(const RowChoice *choice, const Field *field) {
    int k = 0;
    while (k < field->rank &&
           !(choice->rows && strcmp(field->axes[k].name, choice->axis.name) == 0))
        k++;
    return k;
}

bool row_choice_cuts(const RowChoice *choice, const Field *field) {
    return place_of(choice, field) < field->rank;
}

Field row_choice_field(const RowChoice *choice, const Field *field) {
    Field left = *field;
    if (row_choice_cuts(choice, field))
        left.axes[place_of(choice, field)] = choice->axis;
    field_make_dense(&left);
    return left;
}

void row_choice_copy(const RowChoice *choice, const Field *field, size_t items, const char *from,
                     char *to) {
    int place = place_of(choice, field);
    size_t bytes = scalar_size(field->type);
    for (int k = 0; k < field->rank; k++) {
        items *= k < place ? field->axes[k].length : 1;
        bytes *= k > place ? field->axes[k].length : 1;
    }
    for (size_t item = 0; item < items; item++, from += field->axes[place].length * bytes)
        for (size_t i = 0; i < choice->axis.length; i++, to += bytes)
            memcpy(to, from + choice->rows[i] * bytes, bytes);
}
