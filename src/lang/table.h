// A hash table from names to pointers. Zeroed, it is empty. It keeps the caller's strings.
#pragma once

#include "base/arena.h"

typedef struct {
    struct NameSlot *slots;
    size_t count, capacity;
} NameTable;

// NULL if the name has no value.
void *table_find(const NameTable *table, const char *name);

// A NULL value removes the name.
MUST_USE bool table_set(Arena *arena, NameTable *table, const char *name, void *value, Error *err);

// Steps through the names, in no fixed order, from `*place` = 0. NULL after the last.
const char *table_next(const NameTable *table, size_t *place);
