// The tasks of a [sweep]: all combinations of its values, numbered so that the last key varies
// fastest. A configuration without one has a single task, which is itself.
#pragma once

#include "config/config.h"

enum { MAX_TASKS = 1000000 };

typedef struct {
    Entry line;        // named "section.key"
    StringList values; // each as it would follow the key's =
} SweptKey;

typedef struct {
    const Config *config;
    LIST(SweptKey) keys;
    size_t tasks;
} Sweep;

// Refuses a value that its key cannot take, whichever task it belongs to.
MUST_USE bool sweep_read(Arena *arena, const Config *config, Sweep *sweep, Error *err);

const char *sweep_value_in_task(const Sweep *sweep, size_t key, size_t task);

// The configuration of one task. Its output is STEM.taskK.h5.
MUST_USE bool sweep_task(Arena *arena, const Sweep *sweep, size_t task, Config *config, Error *err);

// Whether an earlier task differs from this one only in its seed.
bool sweep_only_reseeds(const Sweep *sweep, size_t task);

// A task's swept settings, each as KEY, `equals` and VALUE, with `between` from one to the next.
MUST_USE const char *task_settings_text(Arena *arena, const Config *config, const char *equals,
                                        const char *between, Error *err);

// The whole sweep of a task, with a line of "KEY<TAB>VALUES" for each key, as the user wrote them.
MUST_USE const char *task_lines_text(Arena *arena, const Config *config, Error *err);

// Reads that text back. The sweep has no configuration, and its values have lost their quotes.
MUST_USE bool sweep_of_lines(Arena *arena, const char *lines, Origin origin, Sweep *sweep,
                             Error *err);
