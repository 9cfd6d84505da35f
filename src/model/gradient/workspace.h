// The memory and the way out that every pass shares. Trees are built by deeply nested calls, so
// a failure jumps back to the nearest `attempt`, which returns it as a value. The one arena holds
// everything, so nothing leaks on the way.
#pragma once

#include "base/arena.h"

typedef void Task(void *context);

// Runs a task in a workspace of its own, which is released afterwards.
MUST_USE bool workspace_run(Task *task, void *context, Error *err);

// Within a workspace: whether the task ended without a refusal. Other failures pass on.
bool attempt(Task *task, void *context);

Arena *workspace_arena(void);
Error *workspace_error(void);

// Ends the task with the error that is already set.
_Noreturn void abandon(void);

// Ends the task because the code at `origin` cannot be differentiated.
_Noreturn void give_up(Origin origin, const char *format, ...) PRINTF_LIKE(2);

void *allocate(size_t count, size_t item_size);
const char *joined(const char *first, const char *second);

#define REQUIRE(call) ((call) ? (void)0 : abandon())
#define PUSH(list, item) REQUIRE(LIST_PUSH(workspace_arena(), list, item, workspace_error()))

// Visits an array of pointers that ends with NULL.
#define EACH(Type, item, array) \
    for (Type *const *item##_at = (array), *item; (item = *item##_at); item##_at++)
