// The files in FILE.part/, where a run works.
#pragma once

#include "base/arena.h"

enum { CHECKPOINT_SLOTS = 2 };

typedef struct {
    const char *folder;
    const char *lock;                          // the system locks it for as long as the run lives
    const char *owner;                         // made anew by each run that takes the folder over
    const char *result;                        // the result so far
    const char *checkpoints[CHECKPOINT_SLOTS]; // written in turn
    const char *undo;                          // the head of `result`, while that is being finished
    const char *draft;     // this process's checkpoint or `undo`, until it is whole
    const char *successor; // likewise a new `result`, until it has all that the old one committed
} Workplace;

MUST_USE bool workplace_name(Arena *arena, const char *folder, Workplace *place, Error *err);

bool workplace_has_checkpoint(const Workplace *place);

// Removes every process's draft, so that an ousted run has nothing to rename. False with errno set.
MUST_USE bool workplace_remove_drafts(const Workplace *place);

// Removes the work, but not `lock` or `owner`. False with errno set.
MUST_USE bool workplace_clear(const Workplace *place);
