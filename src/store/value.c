#include "store/value.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/parse.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

Value attribute_named(const AttributeList *list, const char *name) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, name) == 0)
            return list->items[i].value;
    return (Value){0};
}

int value_compare(Value a, Value b) {
    if (a.type != b.type || a.type == VALUE_NONE)
        return COMPARE(a.type, b.type);
    if (a.type == VALUE_TEXT)
        return strcmp(a.text, b.text);
    if (a.type != VALUE_NUMBER)
        return a.type == VALUE_COUNT ? COMPARE(a.count, b.count) : COMPARE(a.whole, b.whole);
    return isnan(a.number) || isnan(b.number) ? !isnan(b.number) - !isnan(a.number)
                                              : COMPARE(a.number, b.number);
}

const char *value_text(Arena *arena, Value value, Error *err) {
    switch (value.type) {
    case VALUE_COUNT:
        return arena_printf(arena, err, "%ju", (uintmax_t)value.count);
    case VALUE_WHOLE:
        return arena_printf(arena, err, "%jd", (intmax_t)value.whole);
    case VALUE_NUMBER:
        return arena_printf(arena, err, "%s", number_text(value.number).chars);
    default:
        return value.type == VALUE_TEXT ? value.text : "";
    }
}

bool value_is_storable(Value value) {
    json_t *text = value.type == VALUE_TEXT ? json_string(value.text) : json_null();
    bool is_storable = text != NULL;
    json_decref(text);
    return is_storable;
}

// The integers are netCDF's own fill values.
Value value_gap(ValueType type) {
    switch (type) {
    case VALUE_COUNT:
        return (Value){type, .count = UINT64_MAX - 1};
    case VALUE_WHOLE:
        return (Value){type, .whole = INT64_MIN + 2};
    case VALUE_NUMBER:
        return (Value){type, .number = NAN};
    default:
        return (Value){type, .text = ""};
    }
}

bool hold_value_type(Handles *handles, ValueType type, hid_t *id) {
    if (type == VALUE_TEXT)
        return hold_text_type(handles, id);
    *id = type == VALUE_COUNT   ? H5T_NATIVE_UINT64
          : type == VALUE_WHOLE ? H5T_NATIVE_INT64
                                : H5T_NATIVE_DOUBLE;
    return true;
}

ValueType value_type_of(hid_t stored) {
    switch (H5Tget_class(stored)) {
    case H5T_INTEGER:
        return H5Tget_sign(stored) == H5T_SGN_NONE ? VALUE_COUNT : VALUE_WHOLE;
    case H5T_FLOAT:
        return VALUE_NUMBER;
    default:
        return H5Tis_variable_str(stored) > 0 ? VALUE_TEXT : VALUE_NONE;
    }
}
