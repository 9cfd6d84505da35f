// The memory and the way out that the whole compiler shares. Trees are built by deeply nested
// calls, so a failure jumps back to the nearest `attempt` or workspace_run, which returns it as a
// value. One arena holds everything, so nothing leaks on the way.
#pragma once

#include <string.h>

#include "base/arena.h"
#include "base/scalar.h"
#include "lang/table.h"

typedef void Task(void *context);

// Runs a task whose memory stays in `arena`, or is released afterwards if that is NULL. `real` is
// the model's precision. Workspaces may nest.
MUST_USE bool workspace_run(Arena *arena, ScalarType real, Task *task, void *context, Error *err);

// Within a workspace: whether the task ended without a refusal. Other failures pass on.
bool attempt(Task *task, void *context);

Arena *workspace_arena(void);
Error *workspace_error(void);
ScalarType workspace_real(void);

// Ends the task with the error that is already set.
_Noreturn void abandon(void);

// Ends the task because of the code at an origin: give_up(origin, format, ...).
#define give_up(...) (error_set(workspace_error(), STATUS_BAD_INPUT, __VA_ARGS__), abandon())

#define REQUIRE(call) ((call) ? (void)0 : abandon())

void *allocate(size_t count, size_t item_size);
const char *checked_text(const char *text);

#define MAKE(Type, ...) \
    ((Type *)memcpy(allocate(1, sizeof(Type)), &(Type){__VA_ARGS__}, sizeof(Type)))
#define FORMAT(...) checked_text(arena_printf(workspace_arena(), workspace_error(), __VA_ARGS__))

// The item is made first, since making it may push to the same list.
#define PUSH(list, item)                                                        \
    do {                                                                        \
        __typeof__(*(list)->items) pushed = (item);                             \
        REQUIRE(LIST_PUSH(workspace_arena(), list, pushed, workspace_error())); \
    } while (0)

// These visit an array of pointers that ends with NULL, and a LIST of pointers.
#define EACH(Type, item, array) \
    for (Type *const *item##_at = (array), *item; (item = *item##_at); item##_at++)
#define EACH_ITEM(Type, item, list)                                                      \
    for (Type *const *item##_at = (list).items, *item;                                   \
         (list).count && item##_at < (list).items + (list).count && (item = *item##_at); \
         item##_at++)

// A NULL value removes the name. note_name only makes table_find true for it.
void bind_name(NameTable *table, const char *name, const void *value);
void note_name(NameTable *table, const char *name);

// A hash table from addresses to addresses. Zeroed, it is empty. Once it holds anything, its copies
// share it.
typedef struct {
    struct MapTable *table;
} Map;

// NULL if the key has no value.
void *map_find(Map map, const void *key);

// A NULL value removes the key.
void map_set(Map *map, const void *key, const void *value);

// The key's value, which starts as so many zeroed bytes.
void *map_entry(Map *map, const void *key, size_t bytes);

size_t map_count(Map map);

// Steps through the keys, in no fixed order, from `*place` = 0. NULL after the last.
void *map_next(Map map, size_t *place);

// What one pass knows of a node, kept apart from the tree for as long as the workspace lasts. Any
// address of the pass's own serves as `pass`.
void *notes_on(const void *pass, const void *node, size_t bytes);
