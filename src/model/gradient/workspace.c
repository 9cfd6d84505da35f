#include "model/gradient/workspace.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

static _Thread_local struct {
    Arena arena;
    Error *err;
    jmp_buf *way_out;
} workspace;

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

bool workspace_run(Task *task, void *context, Error *err) {
    workspace.err = err;
    bool ok = finishes(task, context);
    arena_free(&workspace.arena);
    workspace.err = NULL;
    return ok;
}

bool attempt(Task *task, void *context) {
    bool ok = finishes(task, context);
    if (!ok && workspace.err->status != STATUS_BAD_INPUT)
        abandon();
    return ok;
}

Arena *workspace_arena(void) {
    return &workspace.arena;
}

Error *workspace_error(void) {
    return workspace.err;
}

void abandon(void) {
    longjmp(*workspace.way_out, 1);
}

void give_up(Origin origin, const char *format, ...) {
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    error_set(workspace.err, STATUS_BAD_INPUT, origin, "cannot derive a gradient: %s", reason);
    abandon();
}

void *allocate(size_t count, size_t item_size) {
    void *memory = arena_alloc(&workspace.arena, count, item_size, workspace.err);
    REQUIRE(memory);
    return memory;
}

const char *joined(const char *first, const char *second) {
    const char *text = arena_printf(&workspace.arena, workspace.err, "%s%s", first, second);
    REQUIRE(text);
    return text;
}
