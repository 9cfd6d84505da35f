#include "lang/table.h"

#include <string.h>

#include "base/numbers.h"

struct NameSlot {
    const char *name;
    void *value;
};

// The name's slot or the free one where it belongs: FNV-1a, then linear probing.
static struct NameSlot *find_slot(const NameTable *table, const char *name) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (const char *letter = name; *letter; letter++)
        hash = (hash ^ (unsigned char)*letter) * 0x100000001b3U;
    for (size_t i = hash ^ hash >> 32;; i++) {
        struct NameSlot *slot = &table->slots[i & (table->capacity - 1)];
        if (!slot->name || strcmp(slot->name, name) == 0)
            return slot;
    }
}

void *table_find(const NameTable *table, const char *name) {
    return table->capacity ? find_slot(table, name)->value : NULL;
}

static bool grow(Arena *arena, NameTable *table, Error *err) {
    NameTable larger = {.count = table->count, .capacity = max_size(16, 2 * table->capacity)};
    TRY(NEW(arena, larger.slots, larger.capacity, err));
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].name)
            *find_slot(&larger, table->slots[i].name) = table->slots[i];
    *table = larger;
    return true;
}

bool table_set(Arena *arena, NameTable *table, const char *name, void *value, Error *err) {
    if (2 * table->count >= table->capacity)
        TRY(grow(arena, table, err));
    struct NameSlot *slot = find_slot(table, name);
    table->count += !slot->name;
    *slot = (struct NameSlot){name, value};
    return true;
}

const char *table_next(const NameTable *table, size_t *place) {
    while (*place < table->capacity)
        if (table->slots[(*place)++].value)
            return table->slots[*place - 1].name;
    return NULL;
}
