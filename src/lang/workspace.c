#include "lang/workspace.h"

#include <setjmp.h>

typedef struct {
    Arena *arena;
    ScalarType real;
    Error *err;
    jmp_buf *way_out;
    Map notes; // from a pass to its own Map
} Workspace;

static _Thread_local Workspace workspace;

static bool finishes(Task *task, void *context) {
    jmp_buf way_out, *outer = workspace.way_out;
    workspace.way_out = &way_out;
    if (setjmp(way_out)) {
        workspace.way_out = outer;
        return false;
    }
    task(context);
    workspace.way_out = outer;
    return true;
}

bool workspace_run(Arena *arena, ScalarType real, Task *task, void *context, Error *err) {
    Workspace outer = workspace;
    Arena scratch = {0};
    workspace = (Workspace){.arena = arena ? arena : &scratch, .real = real, .err = err};
    bool ok = finishes(task, context);
    arena_free(&scratch);
    workspace = outer;
    return ok;
}

bool attempt(Task *task, void *context) {
    bool ok = finishes(task, context);
    if (!ok && workspace.err->status != STATUS_BAD_INPUT)
        abandon();
    return ok;
}

Arena *workspace_arena(void) {
    return workspace.arena;
}

Error *workspace_error(void) {
    return workspace.err;
}

ScalarType workspace_real(void) {
    return workspace.real;
}

void abandon(void) {
    longjmp(*workspace.way_out, 1);
}

void *allocate(size_t count, size_t item_size) {
    void *memory = arena_alloc(workspace.arena, count, item_size, workspace.err);
    REQUIRE(memory);
    return memory;
}

const char *checked_text(const char *text) {
    REQUIRE(text);
    return text;
}

void bind_name(NameTable *table, const char *name, const void *value) {
    REQUIRE(table_set(workspace.arena, table, name, (void *)value, workspace.err));
}

void note_name(NameTable *table, const char *name) {
    bind_name(table, name, name);
}

// A removed key keeps its slot, with no value, until the table is rebuilt.
struct MapTable {
    struct MapSlot {
        const void *key, *value;
    } * slots;
    size_t count, used, capacity;
};

// Fibonacci hashing, then linear probing.
static struct MapSlot *find_slot(const struct MapTable *table, const void *key) {
    for (size_t i = (uintptr_t)key * 0x9e3779b97f4a7c15U >> 32;; i++) {
        struct MapSlot *slot = &table->slots[i & (table->capacity - 1)];
        if (!slot->key || slot->key == key)
            return slot;
    }
}

static void rebuild(struct MapTable *table) {
    struct MapTable old = *table;
    *table = (struct MapTable){.count = old.count, .used = old.count, .capacity = 4};
    while (table->capacity < 4 * old.count)
        table->capacity *= 2;
    table->slots = allocate(table->capacity, sizeof *table->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *find_slot(table, old.slots[i].key) = old.slots[i];
}

void *map_find(Map map, const void *key) {
    return map.table ? (void *)find_slot(map.table, key)->value : NULL;
}

void map_set(Map *map, const void *key, const void *value) {
    if (map_find(*map, key) == value)
        return;
    struct MapTable *table = map->table = map->table ? map->table : allocate(1, sizeof *table);
    if (4 * table->used >= 3 * table->capacity)
        rebuild(table);
    struct MapSlot *slot = find_slot(table, key);
    table->used += !slot->key;
    table->count += (size_t)(value != NULL) - (slot->value != NULL);
    *slot = (struct MapSlot){key, value};
}

void *map_entry(Map *map, const void *key, size_t bytes) {
    void *value = map_find(*map, key);
    if (!value)
        map_set(map, key, value = allocate(1, bytes));
    return value;
}

size_t map_count(Map map) {
    return map.table ? map.table->count : 0;
}

void *map_next(Map map, size_t *place) {
    while (map.table && *place < map.table->capacity)
        if (map.table->slots[(*place)++].value)
            return (void *)map.table->slots[*place - 1].key;
    return NULL;
}

void *notes_on(const void *pass, const void *node, size_t bytes) {
    return map_entry(map_entry(&workspace.notes, pass, sizeof(Map)), node, bytes);
}
