// A function that can be left in the middle and taken up again, on a stack of its own. All fibers
// run in the thread that resumes them.
#pragma once

#include "base/arena.h"

typedef struct Fiber Fiber;

MUST_USE bool fiber_new(Arena *arena, Fiber **fiber, Error *err);

// Accepts NULL.
void fiber_free(Fiber *fiber);

// The next fiber_resume calls `work`. Any earlier work must have returned.
MUST_USE bool fiber_begin(Fiber *fiber, void (*work)(void *context), void *context, Error *err);

// Returns when the fiber yields, or when its work ends.
MUST_USE bool fiber_resume(Fiber *fiber, Error *err);
MUST_USE bool fiber_yield(Fiber *fiber, Error *err);
