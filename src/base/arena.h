// Memory that is released all at once. What describes a run lives in the run's arena; bulky
// scratch work takes an arena of its own. A zeroed Arena is empty and ready.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
    struct ArenaBlock *blocks;
} Arena;

// Zeroed memory for `count` items, or NULL with `err` set.
MUST_USE void *arena_alloc(Arena *arena, size_t count, size_t item_size, Error *err);
MUST_USE char *arena_strndup(Arena *arena, const char *text, size_t length, Error *err);
MUST_USE char *arena_printf(Arena *arena, Error *err, const char *format, ...) PRINTF_LIKE(3);
void arena_free(Arena *arena);

// Points `pointer` at `count` new zeroed items, as in TRY(NEW(arena, fields, 3, err)).
#define NEW(arena, pointer, count, err) \
    (((pointer) = arena_alloc(arena, count, sizeof *(pointer), err)) != NULL)

// A growing array; zeroed, it is empty. Pushing may move the items.
#define LIST(Type)              \
    struct {                    \
        Type *items;            \
        size_t count, capacity; \
    }

// Just past the last item. An empty list may have no memory, and C adds nothing to a null pointer.
#define LIST_END(list) ((list).count ? (list).items + (list).count : (list).items)

#define LIST_PUSH(arena, list, item, err)                                    \
    (list_make_room(arena, &(list)->items, (list)->count, &(list)->capacity, \
                    sizeof *(list)->items, err) &&                           \
     ((list)->items[(list)->count] = (item), ++(list)->count))

MUST_USE bool list_make_room(Arena *arena, void *items_address, size_t count, size_t *capacity,
                             size_t item_size, Error *err);

typedef LIST(const char *) StringList;
