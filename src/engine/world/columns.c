#include "engine/world/columns.h"

#include <math.h>
#include <string.h>

static ScalarType stored_type(const Columns *columns, const Field *field) {
    return columns->has_gaps && !scalar_is_real(field->type) ? SCALAR_DOUBLE : field->type;
}

bool columns_add(Arena *arena, Result *result, Placing placing, const Layout *layout,
                 Columns *columns, Error *err) {
    *columns = (Columns){.layout = layout, .places = 1, .has_gaps = placing.has_gaps};
    for (int k = 0; k < placing.rank; k++)
        columns->places *= placing.axes[k].length;
    TRY(!result || NEW(arena, columns->variables, layout->fields.count, err));
    for (size_t i = 0; result && i < layout->fields.count; i++) {
        const Field *own = &layout->fields.items[i];
        Field field = {.name = own->name,
                       .type = stored_type(columns, own),
                       .rank = placing.rank + own->rank,
                       .origin = own->origin};
        if (field.rank > MAX_RANK)
            return refuse(err, own->origin,
                          "/%s/%s would have %d axes, over the limit of %d; give the field fewer",
                          placing.group, own->name, field.rank, MAX_RANK);
        for (int k = 0; k < field.rank; k++)
            field.axes[k] = k < placing.rank ? placing.axes[k] : own->axes[k - placing.rank];
        TRY(result_add(result, placing.group, placing.batched, &field, &columns->variables[i],
                       err));
    }
    return true;
}

static void gather(const Field *field, ScalarType type, Rows rows, size_t places, char *values) {
    size_t size = scalar_size(type);
    bool is_ready = type == field->type && field_is_dense(field);
    for (size_t place = 0; place < places; place++, values += field->count * size) {
        size_t row = rows.order ? rows.order[place] : place;
        const char *from = row == NO_ROW ? NULL : (const char *)rows.bytes + row * rows.stride;
        if (from && is_ready) {
            memcpy(values, from + field->offset, field->count * size);
            continue;
        }
        for (size_t i = 0; i < field->count; i++)
            scalar_store(type, values + i * size,
                         from ? scalar_load(field->type, from + field_offset(field, i)) : NAN);
    }
}

bool columns_write(const Columns *columns, size_t first, size_t count, Rows rows, Error *err) {
    size_t places = count * columns->places;
    for (size_t i = 0; columns->variables && i < columns->layout->fields.count; i++) {
        const Field *field = &columns->layout->fields.items[i];
        ScalarType type = stored_type(columns, field);
        Arena scratch = {0};
        char *values = arena_alloc(&scratch, places * field->count, scalar_size(type), err);
        TRY(values);
        gather(field, type, rows, places, values);
        bool is_written = result_write(columns->variables[i], first, count, values, err);
        arena_free(&scratch);
        TRY(is_written);
    }
    return true;
}

bool columns_put(Arena *arena, Result *result, Placing placing, const Layout *layout, Rows rows,
                 Error *err) {
    Columns columns;
    return columns_add(arena, result, placing, layout, &columns, err) &&
           columns_write(&columns, 0, 1, rows, err);
}
