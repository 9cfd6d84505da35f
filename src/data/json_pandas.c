#include "data/json_pandas.h"

#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "config/value.h"

static bool out_of_memory(const Array *array, Error *err) {
    return fail(err, "out of memory for the values of %s", array->name);
}

static json_t *keep_if(bool ok, json_t *value) {
    if (!ok)
        json_decref(value);
    return ok ? value : NULL;
}

// Whether the root is a whole Series or DataFrame, and no file of named inputs that lacks this one.
static bool is_whole(const Input *input, json_t *root, bool as_frame) {
    const Array *array = input->arrays.items;
    TRY(!array->part && array->field && array->field->rank > 0);
    TRY(!as_frame || array->field->rank > 1 || json_object_size(root) == 1);
    for (void *at = json_object_iter(root); at; at = json_object_iter_next(root, at)) {
        const char *key = json_object_iter_key(at);
        const json_t *value = json_object_iter_value(at);
        TRY(json_is_object(value) == as_frame && !json_is_array(value));
        TRY(as_frame || strspn(key, "-0123456789") ||
            (!input_has_use_for(input, key) && json_object_size(root) > 1));
    }
    return true;
}

// With orient="index", pandas writes the rows where it otherwise writes the columns. Then numbers
// are outside and names inside.
static bool may_be_by_rows(json_t *root) {
    void *outer = json_object_iter(root);
    void *inner = outer ? json_object_iter(json_object_iter_value(outer)) : NULL;
    return inner && word_among(json_object_iter_key(outer), "0 1") &&
           !strspn(json_object_iter_key(inner), "-0123456789");
}

static bool list_columns(const Input *input, json_t *root, json_t *columns, Error *err) {
    const Array *array = input->arrays.items;
    StringList names = input->names;
    if (!is_whole(input, root, true)) {
        names = (StringList){0};
        TRY(value_split(input->arena, array->part ? array->part : array->name, input->named_at,
                        &names, err));
    } else if (may_be_by_rows(root)) {
        return refuse(err, input->named_at,
                      "the numbered members of '%s' may be rows or columns; for rows, save it with "
                      "to_json's default orient, and for columns, name them, as in @FILE:0,1",
                      input->path);
    }
    for (size_t i = 0; i < names.count; i++) {
        json_t *column = json_object_get(root, names.items[i]);
        TRY(column || input_refuse_name(input, names.items[i], err));
        if (!json_is_object(column))
            return refuse(err, input->named_at,
                          "'%s' in '%s' is no column of a DataFrame, so it must be named alone",
                          names.items[i], input->path);
        TRY(json_array_append(columns, column) == 0 || out_of_memory(array, err));
    }
    return true;
}

json_t *pandas_columns(const Input *input, json_t *root, Error *err) {
    if (is_whole(input, root, false))
        return json_incref(root);
    json_t *columns = json_array();
    return keep_if(columns ? list_columns(input, root, columns, err)
                           : out_of_memory(input->arrays.items, err),
                   columns);
}

bool pandas_check_index(const Array *array, json_t *first, json_t *other, Error *err) {
    void *a = json_object_iter(first), *b = json_object_iter(other);
    while (a && b && strcmp(json_object_iter_key(a), json_object_iter_key(b)) == 0)
        a = json_object_iter_next(first, a), b = json_object_iter_next(other, b);
    return (!a && !b) ||
           refuse(err, array->origin,
                  "the rows of %s do not line up with another column's, from the key '%.40s' on; "
                  "give all columns the same keys in the same order, or write them as arrays",
                  array->name, json_object_iter_key(b ? b : a));
}

// A tool that sorts keys turns pandas' 0, 1, 2... into 0, 1, 10, 11, 2...
static bool has_positions_sorted_as_text(json_t *column) {
    const char *previous = "";
    for (void *at = json_object_iter(column); at; at = json_object_iter_next(column, at)) {
        const char *key = json_object_iter_key(at);
        TRY(strcmp(previous, key) < 0 && !key[strspn(key, "0123456789")] &&
            (*key != '0' || !key[1]));
        TRY(strtoul(key, NULL, 10) < json_object_size(column));
        previous = key;
    }
    return true;
}

static json_t *row_at(json_t *columns, const char *key) {
    if (json_is_object(columns))
        return json_incref(json_object_get(columns, key));
    json_t *row = json_array();
    bool ok = row != NULL;
    for (size_t k = 0; ok && k < json_array_size(columns); k++)
        ok = json_array_append(row, json_object_get(json_array_get(columns, k), key)) == 0;
    return keep_if(ok, row);
}

static bool add_rows(const Array *array, json_t *columns, json_t *rows, Error *err) {
    json_t *first = json_is_object(columns) ? columns : json_array_get(columns, 0);
    for (size_t k = 1; k < json_array_size(columns); k++)
        TRY(pandas_check_index(array, first, json_array_get(columns, k), err));
    bool by_position = has_positions_sorted_as_text(first);
    for (void *at = json_object_iter(first); at; at = json_object_iter_next(first, at)) {
        ShortText position;
        snprintf(position.chars, sizeof position.chars, "%zu", json_array_size(rows));
        json_t *row = row_at(columns, by_position ? position.chars : json_object_iter_key(at));
        TRY(json_array_append_new(rows, row) == 0 || out_of_memory(array, err));
    }
    return true;
}

json_t *pandas_rows(const Array *array, json_t *columns, Error *err) {
    json_t *rows = json_array();
    return keep_if(rows ? add_rows(array, columns, rows, err) : out_of_memory(array, err), rows);
}
