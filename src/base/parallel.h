// Independent tasks, shared among threads.
#pragma once

#include <stddef.h>

#include "base/error.h"

enum { MAX_THREADS = 32 };

// The processors that this process may use, up to MAX_THREADS.
size_t available_threads(void);

// Those that are worth starting for one pass over so many numbers.
size_t threads_for_pass(size_t numbers);

// `thread` counts from 0, and lets each thread have its own scratch memory.
typedef bool Task(void *context, size_t thread, size_t index, Error *err);

// Runs tasks 0 to count - 1 on at most `threads` threads, and stops at the first failure.
MUST_USE bool parallel_for(size_t threads, size_t count, Task *task, void *context, Error *err);
