// One attribute of a result, or one item of a table that holds an attribute of many.
#pragma once

#include "store/library.h"

typedef enum { VALUE_NONE, VALUE_COUNT, VALUE_WHOLE, VALUE_NUMBER, VALUE_TEXT } ValueType;

typedef struct {
    ValueType type;
    union {
        uint64_t count;
        int64_t whole;
        double number;
        const char *text;
    };
} Value;

typedef struct {
    const char *name;
    Value value;
} Attribute;

typedef LIST(Attribute) AttributeList;

// VALUE_NONE if the list has none of that name.
Value attribute_named(const AttributeList *list, const char *name);

// Like strcmp. Values of one type go by size, and NaN equals itself.
int value_compare(Value a, Value b);

MUST_USE const char *value_text(Arena *arena, Value value, Error *err);

// Whether xarray can read it from a dataset, which it cannot if text is not UTF-8.
bool value_is_storable(Value value);

// What stands in a table for a value that is absent.
Value value_gap(ValueType type);

// The type in memory of the union's member.
MUST_USE bool hold_value_type(Handles *handles, ValueType type, hid_t *id);

// The type that reads a stored one, or VALUE_NONE.
ValueType value_type_of(hid_t stored);
